//! The live analysis: a thread of the recorder that follows the run, however far behind it is.

use std::io;
use std::thread::JoinHandle;
use std::time::Instant;

use super::plan::{Analyses, LivePlan};
use super::protocol::Conclusion;
use crate::align::Selection;
use crate::analysis::watch::{Alarm, Watch};
use crate::analysis::{Analysis, Analyzer};
use crate::format::{Item, Record};
use crate::record::budgets;
use crate::record::feed::{Backlog, Feed, RecordBatch};
use crate::record::threads::spawn;

/// Twice the marks that the sampler can write at one go. Only a queue in use takes memory.
const PRESENT_BATCHES: usize = 1024;
/// The past is fed at the analysis' own pace, so this only keeps both threads busy.
const PAST_BATCHES: usize = 4;

pub(super) struct Live<T> {
    thread: JoinHandle<T>,
}

/// The analysis takes all of the one, until that is closed, and then all of the other.
/// Each has a queue of its own, so a long past leaves the present all its room.
pub(super) struct Feeds {
    /// For what a recorder that died had written.
    pub(super) past: Feed,
    pub(super) present: Feed,
    /// Of the present.
    pub(super) backlog: Backlog,
}

impl<T: Conclusion> Live<T> {
    /// `name` is the recording's.
    pub(super) fn start(
        plan: &LivePlan<T>,
        name: &str,
        raise: impl Fn(Alarm) + Send + 'static,
    ) -> io::Result<(Live<T>, Feeds)> {
        let (past, past_batches) = Feed::new(PAST_BATCHES);
        let (mut present, present_batches) = Feed::new(PRESENT_BATCHES);
        present.is_prompt = !plan.watching.is_empty();
        let backlog = Backlog::of(&present_batches);
        let plan = plan.clone();
        let name = name.to_owned();
        let thread = spawn("analysis", move || {
            let mut analyzers = Analyzers::open(&plan, &name);
            for batch in past_batches {
                analyzers.push(&batch);
            }
            let mut lookout = Lookout::new(&plan);
            for batch in present_batches {
                analyzers.push(&batch);
                for alarm in lookout.look_if_due(&batch, analyzers.judged()) {
                    raise(alarm);
                }
            }
            (plan.conclude)(analyzers.finish())
        })?;
        Ok((
            Live { thread },
            Feeds {
                past,
                present,
                backlog,
            },
        ))
    }

    /// Returns once both feeds have ended and been analysed.
    pub(super) fn await_conclusion(self) -> Option<T> {
        self.thread.join().ok()
    }
}

struct Analyzers {
    whole_run: Analyzer,
    phase: Option<Analyzer>,
}

impl Analyzers {
    fn open<T>(plan: &LivePlan<T>, name: &str) -> Analyzers {
        let phase = plan.phase.clone();
        Analyzers {
            whole_run: open(plan, None, name),
            phase: phase.map(|phase| open(plan, Some(phase), name)),
        }
    }

    fn push(&mut self, batch: &RecordBatch) {
        push(&mut self.whole_run, batch);
        if let Some(phase) = &mut self.phase {
            push(phase, batch);
        }
    }

    fn judged(&self) -> &Analyzer {
        self.phase.as_ref().unwrap_or(&self.whole_run)
    }

    fn finish(self) -> Analyses {
        Analyses {
            whole_run: finish(self.whole_run),
            phase: self.phase.map(finish),
        }
    }
}

/// Concludes the run so far, every so often.
struct Lookout {
    watch: Option<Watch>,
    next_look: Instant,
    /// An event may be a fault, so it is looked at sooner.
    next_look_at_events: Instant,
}

impl Lookout {
    fn new<T>(plan: &LivePlan<T>) -> Lookout {
        let is_wanted = !plan.watching.is_empty();
        Lookout {
            watch: is_wanted.then(|| Watch::new(&plan.watching, &plan.thresholds)),
            next_look: Instant::now(),
            next_look_at_events: Instant::now(),
        }
    }

    fn look_if_due(&mut self, batch: &RecordBatch, analyzer: &Analyzer) -> Vec<Alarm> {
        let began = Instant::now();
        let has_event = batch
            .records
            .iter()
            .any(|it| matches!(it, Record::Event(_)));
        let is_due = began >= self.next_look || (has_event && began >= self.next_look_at_events);
        let Some(watch) = self.watch.as_mut().filter(|_| is_due) else {
            return Vec::new();
        };
        let alarms = analyzer.so_far().map(|analysis| watch.look(&analysis));
        self.next_look_at_events = began + began.elapsed().div_f64(budgets::LOOK_SHARE);
        self.next_look = self.next_look_at_events.max(began + budgets::LOOK_CADENCE);
        alarms.unwrap_or_default()
    }
}

fn open<T>(plan: &LivePlan<T>, phase: Option<String>, name: &str) -> Analyzer {
    let selection = Selection {
        phase,
        ..Selection::default()
    };
    let mut analyzer = Analyzer::new(selection, plan.thresholds.clone(), None);
    let _ = analyzer.push(Item::Open(name));
    analyzer
}

fn push(analyzer: &mut Analyzer, batch: &RecordBatch) {
    if batch.missed > 0 {
        analyzer.note_missed(batch.missed);
    }
    for record in &batch.records {
        // The only error is for more GPUs than a host can have.
        let _ = analyzer.push(Item::Record(record));
    }
}

fn finish(analyzer: Analyzer) -> Result<Analysis, String> {
    Ok(analyzer.finish()?.analysis)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::analysis::Verdict;
    use crate::format::{Metric, Run, RunSummary, Sample};
    use crate::record::feed::BATCH_RECORDS;

    /// More ticks than the present's queue holds.
    const LONG_RUN: u64 = ((PRESENT_BATCHES + 3) * BATCH_RECORDS) as u64;

    fn start() -> (Live<String>, Feed, Feed) {
        let verdict = |analyses: Analyses| format!("{:?}", analyses.whole_run.unwrap().verdict);
        let plan = LivePlan {
            phase: None,
            watching: Default::default(),
            thresholds: Default::default(),
            conclude: Arc::new(verdict),
        };
        let (live, feeds) = Live::start(&plan, "run.jsonl", |_| {}).unwrap();
        (live, feeds.past, feeds.present)
    }

    fn first_line() -> Record {
        Record::Run(Box::new(Run {
            interval_s: Some(1.0),
            ..Run::default()
        }))
    }

    /// Of one GPU under a steady load. They come so fast that missing some leaves no gap.
    fn tick(seq: u64) -> Record {
        let elapsed_s = seq as f64 / 1000.0;
        let mut sample = Sample {
            gpu_index: Some(0),
            seq: Some(seq),
            unix: Some(1e9 + elapsed_s),
            elapsed_s: Some(elapsed_s),
            gpu_throttle_reasons: Some(0),
            ..Sample::default()
        };
        sample.readings.set_rounded(Metric::Utilization, 98.0);
        sample.readings.set_rounded(Metric::Power, 500_000.0);
        Record::Sample(sample)
    }

    fn verdict_of(live: Live<String>, mut present: Feed) -> String {
        present.deliver(Record::Summary(Box::<RunSummary>::default()));
        present.close();
        live.await_conclusion().unwrap()
    }

    #[test]
    fn an_analysis_that_fell_behind_cannot_tell() {
        let (live, past, mut present) = start();
        // Until the past has ended, nothing of the present is taken.
        present.offer(first_line());
        for seq in 0..LONG_RUN {
            present.offer(tick(seq));
        }
        past.close();
        assert_eq!(verdict_of(live, present), format!("{:?}", Verdict::Unknown));
    }

    #[test]
    fn a_backlog_shows_long_before_anything_is_missed() {
        let (mut feed, batches) = Feed::new(PRESENT_BATCHES);
        let backlog = Backlog::of(&batches);
        let mut seq = 0;
        while !backlog.is_long() {
            feed.offer(tick(seq));
            seq += 1;
            assert!(seq < LONG_RUN / 4);
        }
        batches.recv().unwrap();
        assert!(!backlog.is_long());
    }

    #[test]
    fn a_long_past_is_no_overflow() {
        let (live, mut past, mut present) = start();
        past.deliver(first_line());
        for seq in 0..LONG_RUN {
            past.deliver(tick(seq));
        }
        past.close();
        for seq in LONG_RUN..LONG_RUN + 1000 {
            present.offer(tick(seq));
        }
        assert_eq!(verdict_of(live, present), format!("{:?}", Verdict::Clean));
    }
}

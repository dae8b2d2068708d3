//! Takes a job's records, and gives its analysis.

use super::collect::Collector;
use super::conclude::conclude;
use super::result::Analysis;
use super::series::{Charts, Focus, Series};
use super::thresholds::Thresholds;
use crate::align::{Aligner, LateMarks, Selection, Settings};
use crate::format::{Account, Condition, Item};

/// Each has statistics and rule state of its own, so this bounds the memory.
const MOST_GPUS: usize = 4096;

#[derive(Clone)]
pub(crate) struct Analyzer {
    aligner: Aligner,
    collector: Collector,
}

pub(crate) struct Analyzed {
    pub(crate) analysis: Analysis,
    /// Only from an analyzer that kept series.
    pub(crate) charts: Option<Charts>,
    /// If they matter, an analyzer that foresees them gives a better answer.
    pub(crate) late_marks: LateMarks,
}

impl Analyzer {
    /// `first_unix` is the time of the job's first sample, if that may not be the first one pushed.
    pub(crate) fn new(
        selection: Selection,
        thresholds: Thresholds,
        first_unix: Option<f64>,
    ) -> Analyzer {
        let settings = Settings {
            selection,
            gap_rule: thresholds.gap_rule(),
            first_unix,
            most_gpus: MOST_GPUS,
        };
        Analyzer {
            aligner: Aligner::new(settings),
            collector: Collector::new(thresholds),
        }
    }

    /// Also keeps what charts need.
    pub(crate) fn with_series(mut self, focus: Focus) -> Analyzer {
        self.collector.ledgers.series = Some(Series::with_focus(focus));
        self
    }

    /// Before the first push: the late marks that an earlier analysis of the job found.
    pub(crate) fn foresee(&mut self, late_marks: LateMarks) {
        self.aligner.foresee(late_marks);
    }

    /// An error if the job has more GPUs than can be analysed.
    pub(crate) fn push(&mut self, item: Item) -> Result<(), String> {
        self.aligner
            .push(item, &mut |step| self.collector.take(step))
    }

    /// Says what became of the files that are not pushed.
    pub(crate) fn take_account(&mut self, account: Account) {
        self.collector.ledgers.facts.account = account;
    }

    /// Says that `records` were never pushed, because this analysis fell behind the recording.
    pub(crate) fn note_missed(&mut self, records: u64) {
        self.collector.ledgers.facts.missed_records += records;
    }

    /// Of a run that is still being recorded. `None` until the selected phase has come.
    pub(crate) fn so_far(&self) -> Option<Analysis> {
        let mut copy = self.clone();
        let growing = Condition {
            is_growing: true,
            ..Condition::default()
        };
        copy.push(Item::Close(&growing)).ok()?;
        Some(copy.finish().ok()?.analysis)
    }

    /// An error if the selection names a GPU or a phase that the job does not have.
    pub(crate) fn finish(mut self) -> Result<Analyzed, String> {
        let outline = self.aligner.finish(&mut |step| self.collector.take(step))?;
        let mut ledgers = self.collector.ledgers;
        ledgers.facts.unselected_gpus = outline.unselected_gpus;
        ledgers.facts.extend_views();
        let series = ledgers.series.take();
        let charts = series.map(|series| series.into_charts(&ledgers.facts, &outline));
        let analysis = conclude(ledgers, &outline);
        Ok(Analyzed {
            analysis,
            charts,
            late_marks: outline.late_marks,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::Verdict;
    use crate::format::{Metric, Reasons, Record, Sample};

    /// One GPU at work, which is too hot from second 20 on.
    fn push_seconds(analyzer: &mut Analyzer, seconds: std::ops::Range<u32>) {
        for second in seconds {
            let reasons = if second < 20 {
                Reasons::empty()
            } else {
                Reasons::THERMAL
            };
            let mut sample = Sample {
                elapsed_s: Some(second.into()),
                gpu_index: Some(0),
                gpu_throttle_reasons: Some(reasons.bits()),
                ..Sample::default()
            };
            sample.readings.set(Metric::Utilization, 100.0);
            sample.readings.set(Metric::Power, 100e3);
            analyzer
                .push(Item::Record(&Record::Sample(sample)))
                .unwrap();
        }
    }

    fn analyzer() -> Analyzer {
        Analyzer::new(Selection::default(), Thresholds::default(), None)
    }

    #[test]
    fn asking_for_the_answer_so_far_does_not_change_the_last_one() {
        let mut asked = analyzer();
        push_seconds(&mut asked, 0..11);
        let so_far = asked.clone().finish().unwrap().analysis;
        assert_eq!(
            (so_far.verdict, so_far.energy_j),
            (Verdict::Clean, Some(1000.0))
        );

        push_seconds(&mut asked, 11..41);
        let whole = asked.finish().unwrap().analysis;
        assert_eq!(
            (whole.verdict, whole.energy_j),
            (Verdict::Invalid, Some(4000.0))
        );
    }

    #[test]
    fn an_analysis_that_missed_records_gives_no_verdict() {
        for seconds in [11, 41] {
            let mut behind = analyzer();
            push_seconds(&mut behind, 0..seconds);
            behind.note_missed(3);
            let analysis = behind.finish().unwrap().analysis;
            assert_eq!(analysis.verdict, Verdict::Unknown);
            assert!(analysis.unknown_reasons[0].contains("missed 3 lines"));
        }
    }
}

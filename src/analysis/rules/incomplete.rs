//! Part of the evidence is missing: an end, a stretch of time, or lines.

use std::collections::BTreeMap;

use super::judgement::Judgement;
use super::rule::{Occurrence, Rule, Spec};
use crate::align::HostId;
use crate::analysis::facts::{Facts, Holes, Host, RunFacts, Seen};
use crate::analysis::findings::gaps::{Flaw, Gaps, LastSample, Trouble};
use crate::analysis::findings::{HostEvidence, Level, RuleId};
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::EventKind;
use crate::format::event::DENIED_CODE;

const MISSING_PCT: Threshold = Threshold::new("incomplete.missing_pct", 5.0);
const DAMAGED_PCT: Threshold = Threshold::new("incomplete.damaged_pct", 1.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Incomplete,
    thresholds: &[MISSING_PCT, DAMAGED_PCT],
    build: |_| Box::<IncompleteRule>::default(),
};

#[derive(Clone, Default)]
struct IncompleteRule {
    hosts: BTreeMap<HostId, Reported>,
}

/// What one host's recorders said.
#[derive(Clone, Default)]
struct Reported {
    dropped_ticks: u64,
    /// One of our own processes died.
    death: Option<String>,
    is_death_in_window: bool,
    /// A GPU that should have been read, and never was.
    missing_gpu: Option<String>,
    /// One that has samples is judged by its gaps, and one that is denied to us is not the job's.
    excused_gpu: Option<String>,
}

impl Rule for IncompleteRule {
    fn notice(&mut self, occurrence: &Occurrence) {
        let reported = self.hosts.entry(occurrence.host).or_default();
        let event = occurrence.event;
        match occurrence.kind {
            EventKind::SamplesDropped => {
                let ticks = event.code.unwrap_or(1).unsigned_abs();
                reported.dropped_ticks = reported.dropped_ticks.saturating_add(ticks);
            }
            EventKind::RecorderDied | EventKind::WrapperDied => {
                reported.death = Some(event.message.clone());
                reported.is_death_in_window |= occurrence.is_in_window;
            }
            EventKind::GpuUnavailable if event.gpu_index.is_some() => {
                if occurrence.gpu.is_some() || event.code == Some(DENIED_CODE) {
                    reported.excused_gpu = Some(event.message.clone());
                } else {
                    reported.missing_gpu = Some(event.message.clone());
                }
            }
            _ => {}
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let Judgement {
            facts, thresholds, ..
        } = *judgement;
        for host in &facts.hosts {
            let mut audit = Audit {
                thresholds,
                has_several_runs: facts.runs.len() > 1,
                gaps: Gaps::default(),
                ticks: 0,
                missed_ticks: 0,
                spans_a_run: false,
            };
            for run in facts.runs.iter().filter(|run| run.host == host.id) {
                audit.check_end(run);
                audit.check_lines(run);
                audit.check_ticks(run);
            }
            let mut seen = Seen::NEVER;
            let mut worst_gpu = None;
            if let Some(worst) = worst_holes(host, facts) {
                worst_gpu = facts.gpus.iter().find(|gpu| {
                    gpu.host == host.id && Some(gpu.device.gpu_index) == worst.gpu_index
                });
                audit.check_holes(&worst);
                seen = worst.holes.span.into();
            }
            if let Some(reported) = self.hosts.get(&host.id) {
                audit.check_reports(reported, seen.stretch().is_some());
            }

            let level = if !audit.gaps.serious.is_empty() {
                Level::Suspect
            } else if !audit.gaps.minor.is_empty() || !audit.gaps.outside.is_empty() {
                Level::Info
            } else {
                continue;
            };
            judgement.on_host(host.id, level, seen, HostEvidence::Gaps(audit.gaps));
            if let Some(gpu) = worst_gpu {
                judgement.point_at(gpu.id);
            }
        }
    }
}

/// Gathers one host's flaws.
struct Audit<'a> {
    thresholds: &'a Thresholds,
    has_several_runs: bool,
    gaps: Gaps,
    /// In the window, over the runs so far.
    ticks: u64,
    missed_ticks: u64,
    spans_a_run: bool,
}

impl Audit<'_> {
    /// It is serious if `part` is the threshold's share of `whole`, or more.
    fn weigh(&mut self, flaw: Flaw, part: f64, whole: f64, threshold: Threshold) {
        if part == 0.0 {
            self.gaps.outside.push(flaw);
        } else if part >= whole * self.thresholds.share(threshold) {
            self.gaps.serious.push(flaw);
        } else {
            self.gaps.minor.push(flaw);
        }
    }

    fn add_serious(&mut self, flaw: Flaw, is_in_window: bool) {
        if is_in_window {
            self.gaps.serious.push(flaw);
        } else {
            self.gaps.outside.push(flaw);
        }
    }

    fn name_of(&self, run: &RunFacts) -> Option<String> {
        if self.has_several_runs {
            Some(run.overview.path.clone())
        } else {
            None
        }
    }

    fn check_end(&mut self, run: &RunFacts) {
        if !run.lacks_end {
            return;
        }
        let last_sample = run.span.map(|span| LastSample {
            time: span.to,
            unix: run.overview.unix.map(|first| first + span.to - span.from),
        });
        let last_trouble = run.last_trouble.as_ref().map(|happening| Trouble {
            time: happening.at_s,
            message: happening.event.message.clone(),
        });
        let flaw = Flaw::NoEnd {
            run: self.name_of(run),
            last_sample,
            last_trouble,
        };
        self.add_serious(flaw, run.view.reaches_end);
    }

    fn check_lines(&mut self, run: &RunFacts) {
        let condition = &run.condition;
        if let Some(first_line) = condition.first_skipped_line {
            let mut file = None;
            if self.has_several_runs || run.first_part != run.last_part {
                file = Some(run.damaged_file.clone());
            }
            let lines = condition.skipped_lines;
            let share = damaged_share(run);
            self.weigh(
                Flaw::DamagedLines {
                    lines,
                    first_line,
                    file,
                },
                share,
                1.0,
                DAMAGED_PCT,
            );
        }
        if condition.is_cut {
            let flaw = Flaw::CutOff {
                run: self.name_of(run),
            };
            self.add_serious(flaw, run.view.reaches_end);
        }
        let sweeps = condition.short_sweeps;
        if sweeps > 0 {
            let ticks = run.overview.samples as f64;
            self.weigh(Flaw::ShortSweeps(sweeps), sweeps as f64, ticks, DAMAGED_PCT);
        }
    }

    fn check_ticks(&mut self, run: &RunFacts) {
        let missed_in_window = missed_in_window(run);
        self.ticks += run.overview.samples;
        self.missed_ticks = self.missed_ticks.saturating_add(missed_in_window);
        self.spans_a_run |= run.view.spans_run();

        let dropped = run.errors.get(EventKind::SamplesDropped.name());
        let accounted = run.ticks_read.saturating_add(dropped.copied().unwrap_or(0));
        let counted = run.ticks_taken;
        let missing = counted.saturating_sub(accounted);
        // The summary line counts the ticks of earlier parts too.
        if missing > 0 && run.first_part == 0 {
            let flaw = Flaw::MissingTicks {
                run: self.name_of(run),
                missing,
                counted,
            };
            if run.view.spans_run() {
                self.weigh(flaw, missing as f64, counted as f64, MISSING_PCT);
            } else {
                let part = missing.min(missed_in_window) as f64;
                self.weigh(flaw, part, part + run.overview.samples as f64, MISSING_PCT);
            }
        }
        if run.lacks_start()
            && let Some(span) = run.span
        {
            self.gaps.minor.push(Flaw::StartIsGone {
                run: self.name_of(run),
                missing_s: run.earlier_s,
                left_s: span.seconds(),
                first_unix: run.overview.unix,
            });
        }
        if run.skips_parts || run.continues {
            self.gaps.minor.push(Flaw::SomePartsOnly {
                run: self.name_of(run),
            });
        }
    }

    fn check_holes(&mut self, worst: &WeighedHoles) {
        let WeighedHoles {
            gpu_index,
            holes,
            share,
        } = *worst;
        if let Some(span) = holes.span {
            let flaw = Flaw::Holes {
                gpu_index,
                seconds: holes.seconds,
                share,
                holes: holes.count,
                since: span.from,
            };
            self.weigh(flaw, share, 1.0, MISSING_PCT);
        }
        if holes.ran_back {
            self.gaps.serious.push(Flaw::TimeRunsBack);
        }
    }

    fn check_reports(&mut self, reported: &Reported, has_holes: bool) {
        let dropped = reported.dropped_ticks;
        if dropped > 0 {
            let in_window = if self.spans_a_run {
                dropped
            } else {
                dropped.min(self.missed_ticks)
            };
            let flaw = Flaw::DroppedTicks(dropped);
            self.weigh(flaw, in_window as f64, self.ticks as f64, DAMAGED_PCT);
        }
        if let Some(message) = &reported.death {
            // Its event comes after the time that it cost.
            let is_in_window = reported.is_death_in_window || has_holes || self.spans_a_run;
            self.add_serious(Flaw::Reported(message.clone()), is_in_window);
        }
        if let Some(message) = &reported.missing_gpu {
            self.gaps.serious.push(Flaw::Reported(message.clone()));
        } else if let Some(message) = &reported.excused_gpu {
            self.gaps.minor.push(Flaw::Reported(message.clone()));
        }
    }
}

/// Of the window's lines.
fn damaged_share(run: &RunFacts) -> f64 {
    let damage = run.view.damage;
    let (damaged, good) = if run.view.spans_run() {
        (run.condition.skipped_lines, run.condition.good_lines)
    } else if run.view.reaches_end {
        (
            damage.lines_in_window + damage.lines_at_end,
            damage.records_in_window,
        )
    } else {
        (damage.lines_in_window, damage.records_in_window)
    };
    damaged as f64 / (damaged + good).max(1) as f64
}

/// Ticks that were taken, and are not in the files.
fn missed_in_window(run: &RunFacts) -> u64 {
    let view = run.view;
    let read_up_to = view
        .last_seq
        .map_or(run.ticks_read, |seq| seq.saturating_add(1));
    if view.reaches_end {
        view.missed_ticks
            .saturating_add(run.ticks_taken.saturating_sub(read_up_to))
    } else {
        view.missed_ticks
    }
}

struct WeighedHoles {
    /// `None` for the host's own readings.
    gpu_index: Option<u32>,
    holes: Holes,
    /// Of the time.
    share: f64,
}

impl WeighedHoles {
    fn new(gpu_index: Option<u32>, holes: Holes, whole_s: f64) -> WeighedHoles {
        WeighedHoles {
            gpu_index,
            holes,
            share: holes.seconds / whole_s.max(1e-9),
        }
    }
}

/// On this host, whose readings lack the largest share of time. Of equals, the host comes first,
/// since a pause of the whole recording is no one GPU's.
fn worst_holes(host: &Host, facts: &Facts) -> Option<WeighedHoles> {
    const ROUNDING: f64 = 1e-9;
    let mut candidates = vec![WeighedHoles::new(None, host.holes, host.observed_s)];
    for gpu in facts.gpus.iter().filter(|gpu| gpu.host == host.id) {
        let whole_s = gpu.observed_s + gpu.holes.seconds;
        candidates.push(WeighedHoles::new(
            Some(gpu.device.gpu_index),
            gpu.holes,
            whole_s,
        ));
    }
    let mut worst: Option<WeighedHoles> = None;
    for candidate in candidates {
        let is_flawed = candidate.holes.count > 0 || candidate.holes.ran_back;
        if is_flawed
            && worst
                .as_ref()
                .is_none_or(|worst| candidate.share > worst.share + ROUNDING)
        {
            worst = Some(candidate);
        }
    }
    worst
}

//! Whether the sides did the same work. If not, a longer time is no loss, and only rates compare.

use std::collections::BTreeMap;

use super::changes::Change;
use super::measure_id::MeasureId;
use super::phrases::went;
use super::sides::{Runs, Sides};
use crate::analysis::result::Analysis;
use crate::format::UNMARKED_NAME;
use crate::text::duration;

/// By convention the count that stands for the work, where there is one.
pub(super) const MAIN_COUNT: &str = "tokens";

pub(super) struct WorkDone<'a> {
    phases: BTreeMap<Option<&'a str>, Phase<'a>>,
    /// Some phase was repeated more often in one run than in another.
    has_other_repeats: bool,
}

#[derive(Default)]
struct Phase<'a> {
    has_rates: bool,
    has_time_changed: bool,
    counts: Vec<&'a Change>,
}

impl Phase<'_> {
    /// Those that changed along with the time. In a time that held, rates say it all.
    fn moved_counts(&self) -> impl Iterator<Item = &Change> {
        let matters = self.has_rates && self.has_time_changed;
        let counts = self.counts.iter().copied();
        counts.filter(move |count| matters && count.significant)
    }

    fn is_other_work(&self) -> bool {
        let moved = self.moved_counts().count();
        let has_main_moved = self.moved_counts().any(|count| count.name == MAIN_COUNT);
        has_main_moved || (moved > 0 && moved == self.counts.len())
    }
}

impl<'a> WorkDone<'a> {
    pub(super) fn of(changes: &'a [Change], sides: Sides<Runs>) -> WorkDone<'a> {
        let mut phases: BTreeMap<_, Phase> = BTreeMap::new();
        for change in changes {
            let phase = phases.entry(change.phase.as_deref()).or_default();
            match change.id {
                MeasureId::Duration => phase.has_time_changed = change.significant,
                MeasureId::Count(_) => phase.counts.push(change),
                MeasureId::Rate(_) => phase.has_rates = true,
                _ => {}
            }
        }
        // Unmarked time is no measure of its own, so the run's stands for it.
        let has_run_changed = phases.get(&None).is_some_and(|run| run.has_time_changed);
        if let Some(unmarked) = phases.get_mut(&Some(UNMARKED_NAME)) {
            unmarked.has_time_changed = has_run_changed;
        }
        let usual_repeats = repeated_phases(sides.a[0]);
        let mut jobs = sides.a.iter().chain(sides.b);
        let do_both_repeat = !usual_repeats.is_empty() && !repeated_phases(sides.b[0]).is_empty();
        WorkDone {
            phases,
            has_other_repeats: do_both_repeat
                && jobs.any(|job| repeated_phases(job) != usual_repeats),
        }
    }

    /// Whether a change says how fast or how good the code is.
    pub(super) fn is_telling(&self, change: &Change) -> bool {
        let Some(phase) = self.phases.get(&change.phase.as_deref()) else {
            return false;
        };
        match &change.id {
            MeasureId::Duration if change.phase.is_none() => self.is_the_run_alike(),
            MeasureId::Duration => !phase.is_other_work(),
            // Its rate and its time say all that it does, and which way is better.
            MeasureId::Count(_) => !phase.has_rates,
            // Fewer, larger steps for the same tokens are no loss.
            MeasureId::Rate(key) => {
                phase.is_other_work() || !phase.moved_counts().any(|count| count.name == *key)
            }
            MeasureId::Result(_) => true,
            MeasureId::Energy | MeasureId::EnergyPerCount(_) | MeasureId::Reading(_) => false,
        }
    }

    /// A tool like hyperfine picks the number of repeats itself.
    fn is_the_run_alike(&self) -> bool {
        !self.has_other_repeats && !self.phases.values().any(Phase::is_other_work)
    }

    /// What differs among the things that do not decide, in sentences.
    pub(super) fn doubts(&self, sides: Sides<Runs>, tolerance: f64) -> Vec<String> {
        let mut sentences = Vec::new();
        if let Some(count) = self.phases.values().flat_map(Phase::moved_counts).next() {
            sentences.push(format!(
                "The work differs: {}. If that is meant, name a rate with --score.",
                went(count)
            ));
        }
        if !self.is_the_run_alike() {
            sentences.extend(self.time_left_out(sides, tolerance));
        }
        sentences
    }

    /// Where the run's time does not decide, nothing else looks at the time outside shared phases.
    fn time_left_out(&self, sides: Sides<Runs>, tolerance: f64) -> Option<String> {
        let outside_s = sides.map(|runs| mean(runs, |job| self.outside_s(job)));
        let run_s = mean(sides.a, |job| job.duration_s.unwrap_or(0.0));
        let more_s = (outside_s.b - outside_s.a).abs();
        if more_s <= run_s * tolerance {
            return None;
        }
        Some(format!(
            "{} spent {} more outside the phases that both have.",
            outside_s.higher(),
            duration(more_s)
        ))
    }

    fn outside_s(&self, job: &Analysis) -> f64 {
        let mut seconds = job.duration_s.unwrap_or(0.0);
        for phase in &job.phases {
            let shared = self.phases.get(&Some(phase.name.as_str()));
            if shared.is_some_and(|shared| phase.name != UNMARKED_NAME || shared.has_rates) {
                seconds -= phase.duration_s;
            }
        }
        seconds
    }
}

fn mean(runs: Runs, value_of: impl Fn(&Analysis) -> f64) -> f64 {
    runs.iter().map(|job| value_of(job)).sum::<f64>() / runs.len() as f64
}

fn repeated_phases(job: &Analysis) -> BTreeMap<&str, u64> {
    let repeated = job.phases.iter().filter(|phase| phase.repeats > 1);
    repeated
        .map(|phase| (phase.name.as_str(), phase.repeats))
        .collect()
}

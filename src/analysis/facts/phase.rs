//! All repeats of one phase, over all runs.

use std::collections::{BTreeMap, BTreeSet};

use super::observation::Observation;
use super::work::WorkDone;
use crate::align::PhaseId;
use crate::analysis::result::PhaseSummary;
use crate::analysis::stats::{LEAST_WEIGHT, Range, Repeats, tidy};
use crate::format::Metric;

const MOST_REPEATS_NAMED: usize = 100;
/// A repeat is throttled from this share of its length. Less may be a neighbour's, from a shared tick.
const THROTTLED_SHARE: f64 = 0.05;
/// From this many, counts come often enough to be cut along with the time.
const STEADY_COUNT_MARKS: u64 = 50;
const GAUGES: [Metric; 5] = [
    Metric::Utilization,
    Metric::ClockSm,
    Metric::Power,
    Metric::Temperature,
    Metric::MemoryUsed,
];

/// What a run used, summed over its GPUs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Spent {
    pub(crate) time: f64,
    pub(crate) joules: f64,
    /// By heat or the hardware.
    pub(crate) slowed_s: f64,
    pub(crate) capped_s: f64,
}

/// One stay in a phase.
pub(crate) struct Repeat {
    pub(crate) phase: PhaseId,
    pub(crate) from: f64,
    pub(crate) spent: Spent,
    /// It began before the window, or ended after it.
    pub(crate) is_cut: bool,
}

#[derive(Clone, Copy, Default)]
struct Stays {
    seconds: f64,
    repeats: u64,
}

/// A count or a result.
#[derive(Clone, Copy, Default)]
pub(super) struct Reported {
    /// A count's sum, or a result's last value.
    pub(super) value: f64,
    /// What each mark gave.
    pub(super) marks: Repeats,
}

#[derive(Clone, Default)]
pub(super) struct Phase {
    /// Some of its time is out of view, while a count may be for all of it.
    pub(super) is_cut: bool,
    /// Marks in the window that added to its counts.
    pub(super) count_marks: u64,
    pub(super) counts: BTreeMap<String, Reported>,
    /// The counts that lack a malformed mark.
    pub(super) short_counts: BTreeSet<String>,
    pub(super) results: BTreeMap<String, Reported>,
    pub(super) joules: f64,
    pub(super) work: WorkDone,
    gauges: [Range; GAUGES.len()],
    /// In the runs that are over.
    earlier: Stays,
    /// The most in any run that is side by side with the current one.
    beside: Stays,
    /// In the current run.
    own: Stays,
    durations: Repeats,
    energies: Repeats,
    /// Numbers of repeats, from 1 and in order.
    slowed: Vec<u64>,
    capped: Vec<u64>,
}

impl Phase {
    pub(super) fn add_gauges(&mut self, observation: &Observation) {
        self.work.add(observation);
        for (range, metric) in self.gauges.iter_mut().zip(GAUGES) {
            if let Some(value) = observation.get(metric) {
                range.add(value, observation.weight.max(LEAST_WEIGHT));
            }
        }
    }

    pub(super) fn add_repeat(&mut self, repeat: &Repeat) {
        let spent = repeat.spent;
        self.joules += spent.joules;
        self.is_cut |= repeat.is_cut;
        self.own.seconds += spent.time;
        self.own.repeats += 1;
        // Where ranks repeat a phase together, the first rank's repeats give the spread.
        if self.own.repeats > self.beside.repeats {
            self.durations.add(tidy(spent.time));
            self.energies.add(tidy(spent.joules));
        }
        let number = self.earlier.repeats + self.own.repeats;
        if spent.slowed_s > spent.time * THROTTLED_SHARE {
            name_repeat(&mut self.slowed, number);
        }
        if spent.capped_s > spent.time * THROTTLED_SHARE {
            name_repeat(&mut self.capped, number);
        }
    }

    /// Runs side by side share their time; runs one after another add it up.
    pub(super) fn end_run(&mut self, is_next_beside_it: bool) {
        let own = std::mem::take(&mut self.own);
        self.beside.seconds = self.beside.seconds.max(own.seconds);
        self.beside.repeats = self.beside.repeats.max(own.repeats);
        if !is_next_beside_it {
            let beside = std::mem::take(&mut self.beside);
            self.earlier.seconds += beside.seconds;
            self.earlier.repeats += beside.repeats;
        }
    }

    pub(super) fn has_content(&self) -> bool {
        self.earlier.repeats > 0 || !self.counts.is_empty() || !self.results.is_empty()
    }

    pub(super) fn has_rates(&self) -> bool {
        !self.is_cut || self.count_marks >= STEADY_COUNT_MARKS
    }

    /// Once the last run has ended.
    pub(super) fn summary(&self, name: &str, has_energy: bool) -> PhaseSummary {
        let mut summary = PhaseSummary {
            name: name.to_owned(),
            repeats: self.earlier.repeats,
            duration_s: tidy(self.earlier.seconds),
            energy_j: None,
            counts: by_key(&self.counts, |count| count.value),
            results: by_key(&self.results, |result| result.value),
            counts_per_s: BTreeMap::new(),
            energy_per_count_j: BTreeMap::new(),
            spread: BTreeMap::new(),
            throttled_repeats: self.slowed.clone(),
            power_capped_repeats: self.capped.clone(),
            metrics: BTreeMap::new(),
            has_short_counts: !self.short_counts.is_empty(),
            count_marks: by_key(&self.counts, |count| count.marks),
            result_values: by_key(&self.results, |result| result.marks),
            pace: self.work.pace(),
            is_cut: self.is_cut,
        };
        if let Some(spread) = self.durations.spread() {
            summary
                .spread
                .insert(PhaseSummary::DURATION_KEY.into(), spread);
        }
        if has_energy {
            summary.energy_j = Some(tidy(self.joules));
            if let Some(spread) = self.energies.spread() {
                summary
                    .spread
                    .insert(PhaseSummary::ENERGY_KEY.into(), spread);
            }
        }
        if self.has_rates() {
            add_rates(&mut summary);
            summary.drop_rates(|key| self.short_counts.contains(key));
        }
        for (metric, range) in GAUGES.iter().zip(self.gauges) {
            if let Some(statistics) = range.statistics() {
                summary.metrics.insert(metric.key().to_owned(), statistics);
            }
        }
        summary
    }
}

fn by_key<T>(
    numbers: &BTreeMap<String, Reported>,
    part: fn(&Reported) -> T,
) -> BTreeMap<String, T> {
    let mut parts = BTreeMap::new();
    for (key, number) in numbers {
        parts.insert(key.clone(), part(number));
    }
    parts
}

/// Ranks can name the same repeat, and in any order.
fn name_repeat(named: &mut Vec<u64>, number: u64) {
    if named.len() < MOST_REPEATS_NAMED
        && let Err(place) = named.binary_search(&number)
    {
        named.insert(place, number);
    }
}

fn add_rates(summary: &mut PhaseSummary) {
    if summary.duration_s <= 0.0 {
        return;
    }
    for (key, count) in &summary.counts {
        let rate = count / summary.duration_s;
        if rate.is_finite() {
            summary.counts_per_s.insert(key.clone(), rate);
        }
        if let Some(joules) = summary.energy_j
            && (joules / count).is_finite()
        {
            summary
                .energy_per_count_j
                .insert(key.clone(), joules / count);
        }
    }
}

//! What a history keeps of a phase.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::result::{Pace, PhaseSummary, Spread};
use crate::analysis::stats::Repeats;

/// Its fields are those of [`PhaseSummary`], unless they say otherwise.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct KeptPhase {
    name: String,
    repeats: u64,
    duration_s: f64,
    energy_j: Option<f64>,
    counts: BTreeMap<String, f64>,
    counts_per_s: BTreeMap<String, f64>,
    energy_per_count_j: BTreeMap<String, f64>,
    spread: BTreeMap<String, Spread>,
    /// Only of counts that came in several marks.
    count_marks: BTreeMap<String, Values>,
    /// All values of each.
    results: BTreeMap<String, Values>,
    pace: Option<Pace>,
    short_counts: bool,
    cut: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Values {
    count: u64,
    mean: Option<f64>,
    /// The sum of the squared distances from the mean.
    squares: Option<f64>,
}

impl KeptPhase {
    pub(super) fn of(phase: &PhaseSummary) -> KeptPhase {
        let mut count_marks = kept(&phase.count_marks);
        count_marks.retain(|_, marks| marks.count > 1);
        KeptPhase {
            name: phase.name.clone(),
            repeats: phase.repeats,
            duration_s: phase.duration_s,
            energy_j: phase.energy_j,
            counts: phase.counts.clone(),
            counts_per_s: phase.counts_per_s.clone(),
            energy_per_count_j: phase.energy_per_count_j.clone(),
            spread: phase.spread.clone(),
            count_marks,
            results: kept(&phase.result_values),
            pace: phase.pace,
            short_counts: phase.has_short_counts,
            cut: phase.is_cut,
        }
    }

    pub(super) fn into_summary(self) -> PhaseSummary {
        let means = self
            .results
            .iter()
            .map(|(key, values)| (key.clone(), values.mean.unwrap_or(f64::NAN)));
        PhaseSummary {
            name: self.name,
            repeats: self.repeats,
            duration_s: self.duration_s,
            energy_j: self.energy_j,
            counts: self.counts,
            results: means.collect(),
            counts_per_s: self.counts_per_s,
            energy_per_count_j: self.energy_per_count_j,
            spread: self.spread,
            throttled_repeats: Vec::new(),
            power_capped_repeats: Vec::new(),
            metrics: BTreeMap::new(),
            has_short_counts: self.short_counts,
            count_marks: restored(self.count_marks),
            result_values: restored(self.results),
            pace: self.pace,
            is_cut: self.cut,
        }
    }
}

fn kept(by_key: &BTreeMap<String, Repeats>) -> BTreeMap<String, Values> {
    let mut kept = BTreeMap::new();
    for (key, repeats) in by_key {
        let values = Values {
            count: repeats.count(),
            mean: repeats.mean(),
            squares: Some(repeats.squares()).filter(|_| repeats.count() > 1),
        };
        kept.insert(key.clone(), values);
    }
    kept
}

/// JSON has no infinity, so a figure that overflowed comes back as not known.
fn restored(by_key: BTreeMap<String, Values>) -> BTreeMap<String, Repeats> {
    let mut restored = BTreeMap::new();
    for (key, values) in by_key {
        let [mean, squares] = [values.mean, values.squares].map(|it| it.unwrap_or(f64::NAN));
        restored.insert(key, Repeats::from_moments(values.count, mean, squares));
    }
    restored
}

//! The numbers that `--threshold` adjusts. A rule's own stand in its file.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::align::GapRule;

/// Under this, the sensor's own steps and averaging are a large part of an energy figure.
pub(crate) const RELIABLE_ENERGY_S: f64 = 5.0;

#[derive(Clone, Copy)]
pub(crate) struct Threshold {
    /// It ends in its unit. Frozen: scripts name it.
    pub(crate) name: &'static str,
    pub(crate) default: f64,
}

impl Threshold {
    pub(super) const fn new(name: &'static str, default: f64) -> Threshold {
        Threshold { name, default }
    }
}

pub(super) const LOADED_PCT: Threshold = Threshold::new("loaded_pct", 10.0);
pub(super) const STEADY_PCT: Threshold = Threshold::new("steady_pct", 50.0);
pub(super) const BUSY_PCT: Threshold = Threshold::new("busy_pct", 80.0);
pub(super) const BRIEF_PCT: Threshold = Threshold::new("brief_pct", 5.0);
pub(super) const BRIEF_S: Threshold = Threshold::new("brief_s", 60.0);
pub(super) const SUSPECT_HARM_PCT: Threshold = Threshold::new("harm.suspect_pct", 0.2);
pub(super) const INVALID_HARM_PCT: Threshold = Threshold::new("harm.invalid_pct", 1.0);
pub(super) const CLEAN_SAMPLES: Threshold = Threshold::new("clean.loaded_samples", 5.0);
const CLEAN_WATCHED_PCT: Threshold = Threshold::new("clean.watched_pct", 90.0);
pub(super) const ABORT_HELD_S: Threshold = Threshold::new("abort.held_s", 60.0);
const ABORT_GRACE_S: Threshold = Threshold::new("abort.grace_s", 30.0);
const GAP_INTERVALS: Threshold = Threshold::new("gap.intervals", 5.0);
const GAP_S: Threshold = Threshold::new("gap.least_s", 2.0);

/// Those that belong to no one rule.
pub(super) const COMMON: &[Threshold] = &[
    LOADED_PCT,
    STEADY_PCT,
    BUSY_PCT,
    BRIEF_PCT,
    BRIEF_S,
    SUSPECT_HARM_PCT,
    INVALID_HARM_PCT,
    CLEAN_SAMPLES,
    CLEAN_WATCHED_PCT,
    GAP_INTERVALS,
    GAP_S,
    ABORT_HELD_S,
    ABORT_GRACE_S,
];

/// The defaults, with the user's changes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Thresholds {
    changed: BTreeMap<&'static str, f64>,
}

impl Thresholds {
    pub(crate) fn are_usual(&self) -> bool {
        self.changed.is_empty()
    }

    pub(super) fn set(&mut self, name: &'static str, value: f64) {
        self.changed.insert(name, value);
    }

    pub(super) fn get(&self, threshold: Threshold) -> f64 {
        match self.changed.get(threshold.name) {
            Some(&value) => value,
            None => threshold.default,
        }
    }

    /// A percentage as a share from 0 to 1.
    pub(super) fn share(&self, threshold: Threshold) -> f64 {
        self.get(threshold) / 100.0
    }

    /// Whether something that was observed for this share of the load counts as observed.
    pub(super) fn is_enough_seen(&self, share: f64) -> bool {
        const ROUNDING: f64 = 1e-9;
        share > 0.0 && share + ROUNDING >= self.share(CLEAN_WATCHED_PCT)
    }

    /// From SIGTERM to SIGKILL.
    pub(crate) fn abort_grace(&self) -> Duration {
        const DAY_S: f64 = 86_400.0;
        Duration::from_secs_f64(self.get(ABORT_GRACE_S).min(DAY_S))
    }

    pub(crate) fn gap_rule(&self) -> GapRule {
        GapRule {
            intervals: self.get(GAP_INTERVALS),
            least_s: self.get(GAP_S),
        }
    }
}

//! The time for which a GPU was held back under load, by cause.

use super::observation::Observation;
use super::seen::Seen;
use super::signs::{ByCause, Sign};
use crate::analysis::stats::LEAST_WEIGHT;

/// A counter that shows under one part in this many of the flagged time is standing still.
/// Flags that are made from a counter show for at most 20 times as long.
const MOST_FLAGGED_PER_COUNTED: f64 = 25.0;

impl ByCause<Tally> {
    /// Returns the observation's own throttled seconds.
    pub(super) fn add(&mut self, observation: &Observation) -> ByCause<f64> {
        let signs = observation.signs;
        ByCause {
            power: self.power.add(observation, signs.power),
            thermal: self.thermal.add(observation, signs.thermal),
            hardware: self.hardware.add(observation, signs.hardware),
        }
    }
}

/// Of one cause, by its flag and by its counter.
#[derive(Clone, Copy, Default)]
pub(crate) struct Tally {
    pub(crate) is_observable: bool,
    pub(crate) samples: u64,
    pub(crate) seen: Seen,
    /// It also showed while the GPU was not seen to work.
    pub(crate) showed_at_rest: bool,
    /// The time in which it would have shown: while the GPU may have worked, and at any time.
    pub(super) watched_at_work_s: f64,
    pub(super) watched_s: f64,
    flagged_s: f64,
    counted_s: f64,
    /// Flagged while the counter did not rise.
    uncounted_s: f64,
}

impl Tally {
    fn add(&mut self, observation: &Observation, sign: Sign) -> f64 {
        self.is_observable |= sign.flag.is_some() || sign.counted_s.is_some();
        self.add_watch(observation, sign);

        // A counter also saw the time since the last sample, which may have been the loaded one.
        let counts_rise = observation.is_loaded() || observation.follows_load;
        let is_counted = sign.has_risen && counts_rise;
        let is_flagged = sign.is_flagged() && observation.is_loaded();
        if !is_flagged && !is_counted {
            self.showed_at_rest |= sign.shows();
            return 0.0;
        }
        let counted_s = sign.counted_s.unwrap_or(0.0);
        self.samples += 1;
        self.seen.include(observation.stretch);
        self.counted_s += counted_s;
        if is_flagged {
            self.flagged_s += observation.weight;
        }
        if !is_counted {
            self.uncounted_s += observation.weight;
        }
        if self.trusts_counter() {
            counted_s
        } else {
            observation.weight
        }
    }

    fn add_watch(&mut self, observation: &Observation, sign: Sign) {
        if !sign.is_watched {
            return;
        }
        let mut seconds = observation.weight.max(LEAST_WEIGHT);
        if sign.counted_s.is_some() {
            seconds += observation.gap_s;
        }
        self.watched_s += seconds;
        if observation.may_work {
            self.watched_at_work_s += seconds;
        }
    }

    /// A counter is exact where flags are coarse, but some drivers' stand still.
    pub(super) fn trusts_counter(&self) -> bool {
        self.counted_s >= self.flagged_s / MOST_FLAGGED_PER_COUNTED
            && self.counted_s >= self.uncounted_s
    }

    pub(crate) fn seconds(&self) -> f64 {
        if self.trusts_counter() {
            self.counted_s
        } else {
            self.flagged_s
        }
    }
}

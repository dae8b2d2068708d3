//! A GPU's steady work, sorted by clock. So a slow time is found wherever it lies in the run, and
//! however small a part of it.

use std::collections::BTreeMap;

use super::work_time::WorkTime;
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::{Expected, LowClock};
use crate::format::{Metric, Reasons};

const LEVEL_MHZ: f64 = 25.0;
/// A GPU's own clock is the mean of this much of its fastest time, or of this share if more.
const LEAST_FAST_S: f64 = 5.0;
const FAST_SHARE: f64 = 0.02;
/// A heavier kernel at the cap lowers the clock, and draws at least this share of the power.
const AS_MUCH_POWER: f64 = 0.9;
/// With no cap to blame, a clock is low from this many times the usual share of the top.
const STRICTER: f64 = 1.25;
/// Beside the flag, this share of its limit shows that a GPU is far from capped.
const FAR_FROM_LIMIT: f64 = 0.6;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) share_of_top: f64,
    pub(super) least_fall: f64,
}

/// What else could explain a low clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Excuse {
    /// Busy, not flagged as capped, and not known to draw much.
    None,
    /// Not flagged as capped, though it draws much of its limit.
    HighPower,
    /// No flag could show a cap.
    UnseenCap,
    /// Steady, but not busy.
    PartLoad,
    /// At its power limit, or held to the clock of its group.
    Held,
}

#[derive(Clone, Default)]
pub(super) struct Levels {
    /// By the clock in steps of `LEVEL_MHZ`.
    times: BTreeMap<(u32, Excuse), WorkTime>,
}

impl Levels {
    pub(super) fn add(&mut self, observation: &Observation) {
        // AMD's governor lowers the clock on purpose under a part load.
        let should_be_fast = observation.is_busy() || !observation.device.is_amd();
        if observation.work.is_settled
            && should_be_fast
            && let Some(clock_mhz) = observation.get(Metric::ClockSm)
        {
            let key = ((clock_mhz / LEVEL_MHZ) as u32, Excuse::of(observation));
            self.times.entry(key).or_default().add(observation);
        }
    }

    pub(super) fn slow_time(&self, gpu: &Gpu, bounds: Bounds) -> Option<(LowClock, Seen)> {
        let fast = self.fastest_time();
        let mut slow = WorkTime::default();
        for (&(_, excuse), time) in &self.times {
            if excuse.is_too_slow(time, &fast, gpu, bounds) {
                slow.merge(time);
            }
        }
        let expected = match fast.clock.get() {
            Some(own_mhz) if has_fallen(&slow, &fast, bounds.least_fall) => Expected::Own(own_mhz),
            _ => Expected::Top(gpu.top_mhz()?),
        };
        slow.against(expected, gpu)
    }

    fn fastest_time(&self) -> WorkTime {
        let total_s: f64 = self.times.values().map(|time| time.clock.weight()).sum();
        let enough_s = LEAST_FAST_S.max(total_s * FAST_SHARE);
        let mut fast = WorkTime::default();
        for time in self.times.values().rev() {
            fast.merge(time);
            if fast.clock.weight() >= enough_s {
                break;
            }
        }
        fast
    }
}

impl Excuse {
    fn of(observation: &Observation) -> Excuse {
        let draws_much = match (observation.get(Metric::Power), observation.power_limit()) {
            (Some(power_mw), Some(limit_mw)) => power_mw >= limit_mw * FAR_FROM_LIMIT,
            _ => false,
        };
        if observation.may_be_capped() || observation.sample.flags(Reasons::SYNC_BOOST) {
            Excuse::Held
        } else if !observation.is_busy() {
            Excuse::PartLoad
        } else if !observation.signs.power.is_watched {
            Excuse::UnseenCap
        } else if draws_much {
            Excuse::HighPower
        } else {
            Excuse::None
        }
    }

    fn is_too_slow(self, time: &WorkTime, fast: &WorkTime, gpu: &Gpu, bounds: Bounds) -> bool {
        let is_low = time.is_under(bounds.share_of_top, gpu);
        let has_fallen = has_fallen(time, fast, bounds.least_fall);
        let draws_less = match (time.power.get(), fast.power.get()) {
            (Some(slow_mw), Some(fast_mw)) => slow_mw < fast_mw * AS_MUCH_POWER,
            _ => false,
        };
        match self {
            Excuse::None => has_fallen || time.is_under(bounds.share_of_top * STRICTER, gpu),
            Excuse::HighPower => has_fallen || is_low,
            Excuse::UnseenCap => has_fallen && draws_less,
            Excuse::PartLoad => is_low || has_fallen_far(time, fast, bounds),
            Excuse::Held => false,
        }
    }
}

fn has_fallen(time: &WorkTime, fast: &WorkTime, least_fall: f64) -> bool {
    match (time.clock.get(), fast.clock.get()) {
        (Some(clock_mhz), Some(fast_mhz)) => clock_mhz <= fast_mhz * (1.0 - least_fall),
        _ => false,
    }
}

/// A clock that follows a part load falls a little by itself.
fn has_fallen_far(time: &WorkTime, fast: &WorkTime, bounds: Bounds) -> bool {
    has_fallen(time, fast, 2.0 * bounds.least_fall)
}

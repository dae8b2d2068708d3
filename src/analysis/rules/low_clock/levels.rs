//! A GPU's steady work, sorted by clock. So a slow time is found wherever it lies in the run, and
//! however small a part of it.

use std::collections::BTreeMap;

use super::excuse::{Bounds, Excuse};
use super::work_time::{WorkTime, top_of};
use crate::align::Stretch;
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::{Expected, LowClock};
use crate::format::Metric;

const LEVEL_MHZ: f64 = 25.0;
/// A GPU's own clock is the mean of this much of its fastest time, or of this share if more.
const LEAST_FAST_S: f64 = 5.0;
const FAST_SHARE: f64 = 0.02;
/// The cap's flag comes and goes while the cap holds.
const CAP_LINGERS_S: f64 = 5.0;

#[derive(Clone, Default)]
pub(super) struct Levels {
    /// By the clock in steps of `LEVEL_MHZ`.
    times: BTreeMap<(u32, Excuse), WorkTime>,
    /// When the cap last showed.
    capped_at: Option<f64>,
}

impl Levels {
    pub(super) fn add(&mut self, observation: &Observation) {
        let Stretch { from, to } = observation.stretch;
        if observation.signs.power.shows() {
            self.capped_at = Some(to);
        }
        if observation.work.is_settled
            && let Some(clock_mhz) = observation.get(Metric::ClockSm)
        {
            let shows_cap = self
                .capped_at
                .is_some_and(|time| from - time < CAP_LINGERS_S);
            let key = (
                (clock_mhz / LEVEL_MHZ) as u32,
                Excuse::of(observation, shows_cap),
            );
            self.times.entry(key).or_default().add(observation);
        }
    }

    pub(super) fn slow_time(
        &self,
        outside: &Levels,
        gpu: &Gpu,
        bounds: Bounds,
    ) -> Option<(LowClock, Seen)> {
        let mut fast = self.fastest_time();
        let fast_outside = outside.fastest_time();
        if fast_outside.clock.weight() >= LEAST_FAST_S
            && fast_outside.clock.get() > fast.clock.get()
        {
            fast = fast_outside;
        }
        let mut slow = WorkTime::default();
        for (&(_, excuse), time) in &self.times {
            if excuse.falls_short(time, &fast, gpu, bounds) {
                slow.merge(time);
            }
        }
        let expected = match fast.clock.get() {
            Some(own_mhz) if slow.has_fallen(&fast, bounds.least_fall) => Expected::Own(own_mhz),
            _ => top_of(gpu),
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

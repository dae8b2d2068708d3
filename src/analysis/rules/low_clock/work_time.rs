//! Some of a GPU's time at work, and the evidence that it makes if its clock was low.

use crate::align::Stretch;
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::Harm;
use crate::analysis::findings::clocks::{Expected, LowClock};
use crate::analysis::stats::Mean;
use crate::format::Metric;

#[derive(Clone, Copy, Default)]
pub(super) struct WorkTime {
    pub(super) clock: Mean,
    pub(super) power: Mean,
    pub(super) seen: Seen,
}

impl WorkTime {
    pub(super) fn add(&mut self, observation: &Observation) {
        self.clock
            .add(observation.get(Metric::ClockSm), observation.weight);
        self.power
            .add(observation.get(Metric::Power), observation.weight);
        self.seen.include(Stretch::instant(observation.stretch.to));
    }

    pub(super) fn merge(&mut self, other: &WorkTime) {
        self.clock.merge(other.clock);
        self.power.merge(other.power);
        self.seen.merge(other.seen);
    }

    /// Under this share of the top clock. Small cards such as the T4 are rated far under theirs.
    pub(super) fn is_under(&self, share_of_top: f64, gpu: &Gpu) -> bool {
        let (Some(clock_mhz), Some(top_mhz)) = (self.clock.get(), gpu.top_mhz()) else {
            return false;
        };
        let rated_mhz = gpu.device.gpu_clock_sm_default_mhz;
        let is_as_rated = rated_mhz.is_some_and(|rated| clock_mhz >= rated as f64);
        clock_mhz < top_mhz * share_of_top && !is_as_rated
    }

    pub(super) fn against(&self, expected: Expected, gpu: &Gpu) -> Option<(LowClock, Seen)> {
        let clock_mhz = self.clock.get()?;
        let seconds = self.clock.weight();
        let low = LowClock {
            seconds,
            since: self.seen.first()?,
            clock_mhz,
            expected,
            harm: Harm::of(seconds * (1.0 - clock_mhz / expected.mhz()), gpu.loaded_s),
        };
        Some((low, self.seen))
    }
}

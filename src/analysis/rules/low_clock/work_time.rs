//! Some of a GPU's time at work, and the evidence that it makes if its clock was low.

use crate::align::Stretch;
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::Harm;
use crate::analysis::findings::clocks::{Expected, LowClock};
use crate::analysis::stats::Mean;
use crate::format::Metric;

/// A limit under this share of the default, or of the highest seen, was lowered on purpose.
pub(super) const LOWERED_LIMIT: f64 = 0.95;
/// Every GPU of the last ten years has a top clock of at least this.
const LEAST_TOP_MHZ: f64 = 1000.0;

/// What its clock is held against if it has not fallen.
pub(super) fn top_of(gpu: &Gpu) -> Expected {
    match gpu.top_mhz() {
        Some(top_mhz) if top_mhz >= LEAST_TOP_MHZ || gpu.stated_top_mhz().is_some() => {
            Expected::Top(top_mhz)
        }
        _ => Expected::OfAnyGpu(LEAST_TOP_MHZ),
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct WorkTime {
    pub(super) clock: Mean,
    pub(super) power: Mean,
    limit: Mean,
    seen: Seen,
}

impl WorkTime {
    pub(super) fn add(&mut self, observation: &Observation) {
        self.clock
            .add(observation.get(Metric::ClockSm), observation.weight);
        self.power
            .add(observation.get(Metric::Power), observation.weight);
        self.limit
            .add(observation.power_limit(), observation.weight);
        self.seen.include(Stretch::instant(observation.stretch.to));
    }

    pub(super) fn merge(&mut self, other: &WorkTime) {
        self.clock.merge(other.clock);
        self.power.merge(other.power);
        self.limit.merge(other.limit);
        self.seen.merge(other.seen);
    }

    /// Under this share of the top clock. Small cards such as the T4 are rated far under theirs.
    pub(super) fn is_under(&self, share_of_top: f64, gpu: &Gpu) -> bool {
        let Some(clock_mhz) = self.clock.get() else {
            return false;
        };
        let rated_mhz = gpu.device.gpu_clock_sm_default_mhz;
        let is_as_rated = rated_mhz.is_some_and(|rated| clock_mhz >= rated as f64);
        clock_mhz < top_of(gpu).mhz() * share_of_top && !is_as_rated
    }

    pub(super) fn has_fallen(&self, fast: &WorkTime, least_fall: f64) -> bool {
        match (self.clock.get(), fast.clock.get()) {
            (Some(clock_mhz), Some(fast_mhz)) => clock_mhz <= fast_mhz * (1.0 - least_fall),
            _ => false,
        }
    }

    pub(super) fn had_lowered_limit(&self, gpu: &Gpu) -> bool {
        match (self.limit.get(), gpu.load.highest_limit_mw()) {
            (Some(limit_mw), Some(highest_mw)) => limit_mw < highest_mw * LOWERED_LIMIT,
            _ => false,
        }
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

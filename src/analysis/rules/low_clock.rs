//! Busy far under the top clock, though nobody asked for that.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::LowClock;
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::stats::Mean;
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::{Metric, Reasons};

const TOP_PCT: Threshold = Threshold::new("low-clock.top_pct", 40.0);
const BUSY_S: Threshold = Threshold::new("low-clock.busy_s", 10.0);
/// A limit under this share of the default, or of the highest seen, was lowered on purpose.
const LOWERED_LIMIT: f64 = 0.95;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::LowClock,
    thresholds: &[TOP_PCT, BUSY_S],
    build: |_| Box::<LowClockRule>::default(),
};

#[derive(Clone, Default)]
struct LowClockRule {
    gpus: PerGpu<Clocks>,
}

#[derive(Clone, Default)]
struct Clocks {
    /// While busy, and not held down on purpose.
    free: Mean,
    seen: Seen,
    highest_mhz: f64,
    highest_limit_mw: f64,
}

impl Rule for LowClockRule {
    fn observe(&mut self, observation: &Observation) {
        let clocks = self.gpus.of(observation.gpu);
        if let Some(clock) = observation.get(Metric::ClockSm) {
            clocks.highest_mhz = clocks.highest_mhz.max(clock);
        }
        let is_limit_lowered = clocks.follow_limit(observation);
        let is_held_on_purpose = is_limit_lowered
            || observation.is_locked
            || observation.sample.flags(Reasons::CLOCKS_SETTING);
        if !is_held_on_purpose && let Some(clock) = observation.busy_clock() {
            clocks.free.add(Some(clock), observation.weight);
            clocks.seen.include(observation.stretch);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        judgement.needs("clock", |gpu| gpu.share_read(Metric::ClockSm));
        for (gpu, clocks) in self.gpus.beside(judgement.facts) {
            if let Some(low) = clocks.low_clock(gpu, judgement.thresholds) {
                judgement.on_gpu(gpu, Level::Suspect, clocks.seen, GpuEvidence::LowClock(low));
            }
        }
    }
}

impl Clocks {
    /// Whether the power limit is now lowered.
    fn follow_limit(&mut self, observation: &Observation) -> bool {
        let Some(limit_mw) = observation.power_limit() else {
            return false;
        };
        self.highest_limit_mw = self.highest_limit_mw.max(limit_mw);
        let usual_mw = match observation.device.gpu_power_limit_default_mw {
            Some(default) => default as f64,
            None => self.highest_limit_mw,
        };
        limit_mw < usual_mw * LOWERED_LIMIT
    }

    fn low_clock(&self, gpu: &Gpu, thresholds: &Thresholds) -> Option<LowClock> {
        let clock_mhz = self.free.get()?;
        let busy_s = self.free.weight();
        let top_mhz = match gpu.device.gpu_clock_sm_max_mhz {
            Some(top) => top as f64,
            None => self.highest_mhz,
        };
        // Small cards such as the T4 are rated far under their top clock.
        let rated_mhz = gpu.device.gpu_clock_sm_default_mhz;
        let is_as_rated = rated_mhz.is_some_and(|rated| clock_mhz >= rated as f64);
        let is_low = clock_mhz < top_mhz * thresholds.share(TOP_PCT);
        if !is_low || is_as_rated || busy_s < thresholds.get(BUSY_S) {
            return None;
        }
        Some(LowClock {
            busy_s,
            clock_mhz,
            top_mhz,
        })
    }
}

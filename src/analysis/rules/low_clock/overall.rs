//! The mean clock of all busy time, capped or not. A sick card can sit at its full power limit
//! with a quarter of its clock.

use super::work_time::{LOWERED_LIMIT, WorkTime, top_of};
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::LowClock;

#[derive(Clone, Default)]
pub(super) struct Overall {
    /// At the full power limit.
    busy: WorkTime,
    highest_limit_mw: f64,
}

impl Overall {
    pub(super) fn add(&mut self, observation: &Observation) {
        let is_lowered = self.follow_limit(observation);
        if !is_lowered && observation.busy_clock().is_some() {
            self.busy.add(observation);
        }
    }

    /// Whether the power limit is now lowered.
    fn follow_limit(&mut self, observation: &Observation) -> bool {
        let Some(limit_mw) = observation.power_limit() else {
            return false;
        };
        if let Some(default_mw) = observation.device.gpu_power_limit_default_mw {
            return limit_mw < default_mw as f64 * LOWERED_LIMIT;
        }
        if self.highest_limit_mw < limit_mw * LOWERED_LIMIT {
            // What seemed the full limit was a lowered one.
            self.busy = WorkTime::default();
            self.highest_limit_mw = limit_mw;
        }
        limit_mw < self.highest_limit_mw * LOWERED_LIMIT
    }

    pub(super) fn slow_time(&self, gpu: &Gpu, share_of_top: f64) -> Option<(LowClock, Seen)> {
        if !self.busy.is_under(share_of_top, gpu) {
            return None;
        }
        self.busy.against(top_of(gpu), gpu)
    }
}

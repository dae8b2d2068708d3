//! Whether a GPU signals heat while it is idle and cool, as many laptops' do.

use super::load::Load;
use super::signs::{ByCause, Sign, is_cool};
use crate::format::{Reasons, Sample};

/// After work, memory that the core's sensor does not see may take this long to cool.
const COOLING_S: f64 = 5.0;

/// Follows one GPU, in and out of the window.
#[derive(Clone, Default)]
pub(crate) struct FalseHeat {
    /// `None` until it has worked.
    idle_s: Option<f64>,
    was_seen: bool,
}

impl FalseHeat {
    pub(crate) fn follow(
        &mut self,
        sample: &Sample,
        signs: &ByCause<Sign>,
        load: Load,
        seconds: f64,
    ) {
        if load != Load::Idle {
            self.idle_s = Some(0.0);
            return;
        }
        if let Some(idle_s) = &mut self.idle_s {
            *idle_s += seconds;
        }
        let has_rested = self.idle_s.is_none_or(|idle_s| idle_s >= COOLING_S);
        self.was_seen |= has_rested && signs.thermal.shows() && is_soft_and_cool(sample);
    }

    pub(crate) fn was_seen(&self) -> bool {
        self.was_seen
    }

    /// Whether heat that this sample signals is likely to be false too.
    pub(crate) fn discredits(&self, sample: &Sample) -> bool {
        self.was_seen && is_soft_and_cool(sample)
    }
}

fn is_soft_and_cool(sample: &Sample) -> bool {
    is_cool(sample) && !sample.flags(Reasons::HW_THERMAL)
}

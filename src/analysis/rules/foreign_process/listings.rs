//! For how much of a GPU's load its processes were listed.

use crate::analysis::facts::{Observation, Watch};
use crate::format::List;

#[derive(Clone, Default)]
pub(super) struct Listings {
    /// In which the GPU may have worked.
    whole_s: f64,
    watch: Watch,
}

impl Listings {
    pub(super) fn follow(&mut self, observation: &Observation) {
        match observation.sample.processes {
            List::Of(_) => self.watch.resume(self.whole_s, true),
            List::Failed => self.watch.pause(self.whole_s, true),
            List::Absent => self.watch.pause(self.whole_s, false),
        }
        if observation.may_work {
            self.whole_s += observation.weight;
        }
    }

    pub(super) fn share(&self) -> f64 {
        if self.whole_s == 0.0 {
            return 1.0;
        }
        1.0 - self.watch.unread_s(self.whole_s, true) / self.whole_s
    }
}

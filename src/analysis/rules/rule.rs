//! What a rule is, and what it is shown.

use super::judgement::Judgement;
use crate::align::{GpuId, HostId, Stretch};
use crate::analysis::facts::Observation;
use crate::analysis::findings::RuleId;
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::{Event, EventKind, GpuProcess};

pub(crate) struct Spec {
    pub(crate) id: RuleId,
    pub(crate) thresholds: &'static [Threshold],
    pub(super) build: fn(&Thresholds) -> Box<dyn Rule>,
}

/// It keeps what the facts do not, in memory that does not grow with time.
pub(super) trait Rule: CloneRule + Send {
    /// Each sample in the window, once, however many runs recorded that GPU.
    fn observe(&mut self, _: &Observation) {}

    /// Each sample outside the window, with its whole weight. It can show what the GPU is able
    /// to do, but is not itself judged. Its counters say nothing.
    fn overhear(&mut self, _: &Observation) {}

    /// Every run's every sample that lists processes, in or out of the window.
    fn list(&mut self, _: &ProcessList) {}

    /// Each event of a host or a selected GPU, in or out of the window.
    fn notice(&mut self, _: &Occurrence) {}

    /// Gives at most one finding for each GPU or host.
    fn judge(&self, judgement: &mut Judgement);
}

/// Comes with `#[derive(Clone)]`.
pub(super) trait CloneRule {
    fn clone_boxed(&self) -> Box<dyn Rule>;
}

impl<T: Rule + Clone + 'static> CloneRule for T {
    fn clone_boxed(&self) -> Box<dyn Rule> {
        Box::new(self.clone())
    }
}

impl Clone for Box<dyn Rule> {
    fn clone(&self) -> Self {
        self.clone_boxed()
    }
}

/// An observation that lists processes. Lists can be further apart than observations.
pub(crate) struct ProcessList<'a> {
    pub(crate) observation: &'a Observation<'a>,
    /// The host that its pids are of.
    pub(crate) host: HostId,
    /// The list stands for the time from here, for a process that was in the one before too.
    pub(crate) since: f64,
    /// Even if another run has counted that time, since each run sees owners of its own.
    pub(crate) is_in_window: bool,
}

impl ProcessList<'_> {
    pub(super) fn processes(&self) -> &[GpuProcess] {
        self.observation.sample.processes().unwrap_or_default()
    }

    /// Since the list before.
    pub(super) fn stretch(&self) -> Stretch {
        Stretch::new(self.since, self.observation.stretch.to)
    }
}

pub(crate) struct Occurrence<'a> {
    pub(crate) kind: EventKind,
    pub(crate) event: &'a Event,
    pub(crate) host: HostId,
    pub(crate) gpu: Option<GpuId>,
    pub(crate) time: f64,
    pub(crate) is_in_window: bool,
}

//! Marks that arrived after the samples of their stamp. One reading of a job finds them, and a
//! second that foresees them puts those samples into their phases.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

/// Any mark may be overtaken by a tick. Up to this, that is not worth a second reading.
const HARMLESS_S: f64 = 0.25;
/// Later ones are not kept, and stay late in a second reading.
const MOST_KEPT: usize = 100_000;

#[derive(Clone, Debug)]
pub(super) struct LateMark {
    pub(super) time: f64,
    pub(super) phase: Arc<str>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct LateMarks {
    /// By the run's number, each in order of time.
    by_run: BTreeMap<u64, VecDeque<LateMark>>,
    kept: usize,
    latest_s: f64,
}

impl LateMarks {
    pub(super) fn add(&mut self, run: u64, mark: LateMark, late_s: f64) {
        self.latest_s = self.latest_s.max(late_s);
        if self.kept < MOST_KEPT {
            self.kept += 1;
            self.by_run.entry(run).or_default().push_back(mark);
        }
    }

    pub(super) fn take_those_of(&mut self, run: u64) -> VecDeque<LateMark> {
        self.by_run.remove(&run).unwrap_or_default()
    }

    /// Some sample may have been given to the wrong phase.
    pub(crate) fn matter(&self) -> bool {
        self.latest_s > HARMLESS_S
    }
}

//! A reading of power or energy, at its own time.

use crate::format::{Metric, Sample};

#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub(super) time: f64,
    pub(super) value: f64,
}

impl Reading {
    /// At the time at which it was taken, which may be well after its tick.
    pub(super) fn of(sample: &Sample, metric: Metric, tick: f64) -> Option<Reading> {
        Some(Reading {
            time: tick + sample.late_s,
            value: sample.get(metric)?,
        })
    }

    /// The value at `time`, on the straight line from `earlier` to this.
    pub(super) fn back_at(self, time: f64, earlier: Reading) -> f64 {
        let share = ((self.time - time) / (self.time - earlier.time)).clamp(0.0, 1.0);
        self.value - (self.value - earlier.value) * share
    }
}

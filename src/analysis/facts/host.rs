//! One host over the whole job.

use super::coverage::Coverage;
use super::holes::Holes;
use crate::align::HostId;
use crate::format::{MetricSet, Readings};

#[derive(Clone)]
pub(crate) struct Host {
    pub(crate) id: HostId,
    /// For a log that names no host, its file stands for one.
    pub(crate) name: String,
    pub(crate) is_named: bool,
    pub(crate) cpu_count: Option<u64>,
    pub(crate) observed_s: f64,
    /// What its counters gained.
    pub(crate) totals: Readings,
    pub(crate) holes: Holes,
    pub(crate) coverage: Coverage,
}

impl Host {
    pub(crate) fn add_rises(&mut self, rises: &Readings) {
        for (metric, rise) in rises.among(MetricSet::COUNTERS) {
            let total = self.totals.get(metric).unwrap_or(0.0);
            self.totals.set(metric, total + rise);
        }
    }
}

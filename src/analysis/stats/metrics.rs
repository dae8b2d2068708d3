//! The statistics of every metric of one GPU, or of the hosts.

use std::collections::BTreeMap;

use super::histogram::Histogram;
use super::mean::{LEAST_WEIGHT, tidy};
use crate::analysis::result::Statistics;
use crate::format::{Kind, Metric, MetricSet, Readings};

/// A gauge's last value, and the weight that it has gathered. Most readings repeat the one before,
/// and need not reach the histogram one by one.
#[derive(Clone, Copy, Default)]
struct Held {
    value: f64,
    weight: f64,
}

/// Each list is by metric.
#[derive(Clone)]
pub(crate) struct MetricStats {
    held: [Held; Metric::COUNT],
    histograms: Vec<Histogram>,
    totals: [f64; Metric::COUNT],
    seen: MetricSet,
}

impl Default for MetricStats {
    fn default() -> Self {
        MetricStats {
            held: [Held::default(); Metric::COUNT],
            histograms: vec![Histogram::default(); Metric::COUNT],
            totals: [0.0; Metric::COUNT],
            seen: MetricSet::default(),
        }
    }
}

impl MetricStats {
    /// Adds the gauges among `part`.
    pub(crate) fn add_gauges(&mut self, readings: &Readings, part: MetricSet, weight: f64) {
        let gauges = part.without(MetricSet::COUNTERS);
        let weight = weight.max(LEAST_WEIGHT);
        self.seen = self.seen.or(readings.known().and(gauges));
        for (metric, value) in readings.among(gauges) {
            let held = &mut self.held[metric as usize];
            if held.value != value {
                if held.weight > 0.0 {
                    self.histograms[metric as usize].add(held.value, held.weight);
                }
                *held = Held { value, weight: 0.0 };
            }
            held.weight += weight;
        }
    }

    pub(crate) fn add_rises(&mut self, rises: &Readings) {
        self.seen = self.seen.or(rises.known());
        for (metric, rise) in rises.among(MetricSet::COUNTERS) {
            self.totals[metric as usize] += rise;
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.seen.is_empty()
    }

    pub(crate) fn has(&self, metric: Metric) -> bool {
        self.seen.has(metric)
    }

    /// By key.
    pub(crate) fn statistics(&self) -> BTreeMap<String, Statistics> {
        let mut all = BTreeMap::new();
        for metric in self.seen.iter() {
            if let Some(statistics) = self.statistics_of(metric) {
                all.insert(metric.key().to_owned(), statistics);
            }
        }
        all
    }

    fn statistics_of(&self, metric: Metric) -> Option<Statistics> {
        if metric.kind() == Kind::Counter {
            let total = Some(tidy(self.totals[metric as usize]));
            return Some(Statistics {
                total,
                ..Statistics::default()
            });
        }
        let held = self.held[metric as usize];
        let mut histogram = self.histograms[metric as usize].clone();
        histogram.add(held.value, held.weight);
        histogram.statistics()
    }
}

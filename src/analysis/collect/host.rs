//! The host through one run.

use super::counters::Counters;
use super::ledgers::Ledgers;
use crate::align::{HostId, HostStep};
use crate::analysis::stats::LEAST_WEIGHT;
use crate::format::{Metric, MetricSet, Readings};

/// Each run has a command of its own, while the rest of the host is shared.
const COMMAND_COUNTERS: MetricSet = MetricSet::of(&[
    Metric::CommandCpu,
    Metric::CommandDiskRead,
    Metric::CommandDiskWrite,
]);

#[derive(Clone)]
pub(super) struct HostTracker {
    id: HostId,
    counters: Counters,
}

impl HostTracker {
    pub(super) fn new(id: HostId) -> HostTracker {
        HostTracker {
            id,
            counters: Counters::default(),
        }
    }

    pub(super) fn reset(&mut self, metric: Metric) {
        self.counters.reset(metric);
    }

    pub(super) fn take(&mut self, step: &HostStep, ledgers: &mut Ledgers) {
        let readings = &step.sample.readings;
        let stretch = step.interval.stretch;
        let metrics = &mut ledgers.facts.host_metrics;
        let host = &mut ledgers.facts.hosts[self.id.index()];
        host.holes.follow(&step.interval, &step.window);
        host.observed_s += step.seconds;

        let own_rises =
            self.counters
                .follow(readings, COMMAND_COUNTERS, stretch.to, &step.own_window);
        metrics.add_rises(own_rises);
        let mut risen = own_rises.known();

        let shared_counters = MetricSet::HOST.without(COMMAND_COUNTERS);
        let rises = self
            .counters
            .follow(readings, shared_counters, stretch.to, &step.window);
        bound_held_time(step, rises);
        metrics.add_rises(rises);
        host.add_rises(rises);
        risen = risen.or(rises.known());

        if step.is_counted {
            let seconds = step.window.overlap(stretch);
            metrics.add_gauges(readings, MetricSet::HOST, seconds);
            host.coverage
                .add(readings, risen, seconds.max(LEAST_WEIGHT));
            host.coverage.add_gap((step.seconds - seconds).max(0.0));
            if let Some(series) = &mut ledgers.series {
                series.add_host(self.id, step);
            }
        }
    }
}

/// Where a recording has only the sum over CPUs, the job was held for no longer than the tick lasted.
fn bound_held_time(step: &HostStep, rises: &mut Readings) {
    if !step.sample.readings.offered().has(Metric::CgroupCpuHeld)
        && let Some(cpu_ms) = rises.get(Metric::CgroupThrottle)
    {
        rises.set(Metric::CgroupCpuHeld, cpu_ms.min(step.seconds * 1e3));
    }
}

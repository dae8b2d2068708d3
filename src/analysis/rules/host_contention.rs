//! The host kept the job waiting: for a CPU, for memory or for a disk.

use super::judgement::Judgement;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Host, Seen};
use crate::analysis::findings::host::{Contention, MachineStalls, Resource, Wait};
use crate::analysis::findings::{HostEvidence, Level, RuleId};
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::Metric;

const STEAL_PCT: Threshold = Threshold::new("host-contention.steal_pct", 10.0);
const THROTTLE_PCT: Threshold = Threshold::new("host-contention.throttle_pct", 10.0);
const MEMORY_PCT: Threshold = Threshold::new("host-contention.memory_pct", 10.0);
const IO_PCT: Threshold = Threshold::new("host-contention.io_pct", 25.0);
/// In a very short run, a moment's wait is a large share.
const LEAST_S: Threshold = Threshold::new("host-contention.least_s", 1.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::HostContention,
    thresholds: &[STEAL_PCT, THROTTLE_PCT, MEMORY_PCT, IO_PCT, LEAST_S],
    build: |_| Box::new(HostContentionRule),
};

/// The counters of the time spent waiting for one resource.
struct WaitCounters {
    resource: Resource,
    /// The job's.
    own: Metric,
    /// That of any job of the machine.
    machine_wide: Option<Metric>,
    threshold: Threshold,
}

/// CPU stalls are left out: a job that uses every core causes them itself.
const WAITS: [WaitCounters; 4] = [
    WaitCounters {
        resource: Resource::Hypervisor,
        own: Metric::HostSteal,
        machine_wide: None,
        threshold: STEAL_PCT,
    },
    WaitCounters {
        resource: Resource::CpuQuota,
        own: Metric::CgroupCpuHeld,
        machine_wide: None,
        threshold: THROTTLE_PCT,
    },
    WaitCounters {
        resource: Resource::Memory,
        own: Metric::CgroupMemoryStall,
        machine_wide: Some(Metric::HostMemoryStall),
        threshold: MEMORY_PCT,
    },
    WaitCounters {
        resource: Resource::Io,
        own: Metric::CgroupIoStall,
        machine_wide: Some(Metric::HostIoStall),
        threshold: IO_PCT,
    },
];

#[derive(Clone)]
struct HostContentionRule;

impl Rule for HostContentionRule {
    fn judge(&self, judgement: &mut Judgement) {
        let Judgement {
            facts, thresholds, ..
        } = *judgement;
        let mut counters = Vec::new();
        for wait in &WAITS {
            counters.push(wait.own);
            counters.extend(wait.machine_wide);
        }
        judgement.needs_on_hosts("host counters", &counters);
        for host in &facts.hosts {
            let own = of_the_job(host, thresholds);
            let anyones = of_the_machine(host, thresholds);
            if !own.waits.is_empty() {
                judgement.on_host(
                    host.id,
                    Level::Suspect,
                    Seen::NEVER,
                    HostEvidence::Contention(own),
                );
            } else if !anyones.waits.is_empty() {
                judgement.on_host(
                    host.id,
                    Level::Info,
                    Seen::NEVER,
                    HostEvidence::MachineStalls(anyones),
                );
            }
        }
    }
}

fn of_the_job(host: &Host, thresholds: &Thresholds) -> Contention {
    let mut waits = Vec::new();
    for counters in &WAITS {
        waits.extend(counters.long_wait(counters.own, host, thresholds));
    }
    Contention { waits }
}

fn of_the_machine(host: &Host, thresholds: &Thresholds) -> MachineStalls {
    let mut stalls = MachineStalls {
        waits: Vec::new(),
        is_job_spared: true,
    };
    for counters in &WAITS {
        if let Some(metric) = counters.machine_wide
            && let Some(wait) = counters.long_wait(metric, host, thresholds)
        {
            stalls.waits.push(wait);
            stalls.is_job_spared &= host.totals.get(counters.own).is_some();
        }
    }
    stalls
}

impl WaitCounters {
    /// The wait that `metric` shows, if it is past the thresholds.
    fn long_wait(&self, metric: Metric, host: &Host, thresholds: &Thresholds) -> Option<Wait> {
        let summed_s = host.totals.get(metric)? / 1e3;
        if summed_s <= 0.0 || summed_s < thresholds.get(LEAST_S) {
            return None;
        }
        // Steal is summed over the CPUs.
        let seconds = match metric {
            Metric::HostSteal => summed_s / host.cpu_count?.max(1) as f64,
            _ => summed_s,
        };
        let share = (seconds / host.observed_s).min(1.0);
        if share < thresholds.share(self.threshold) {
            return None;
        }
        Some(Wait {
            resource: self.resource,
            seconds,
            share,
        })
    }
}

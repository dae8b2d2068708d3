//! The limits and counters of a cgroup, version 1 or 2. Both can be mounted at once.

mod lineage;
mod quota;
mod several;
mod throttling;

use std::path::Path;

use self::lineage::Lineage;
use self::quota::Quota;
pub(super) use self::several::Cgroups;
use self::throttling::Throttling;
use super::membership::Membership;
use super::metric_file::{MetricFile, Parse, oom_kills, stall_ms};
use crate::format::{Metric, Readings};
use crate::sources::kernel_file::number;

/// Version 1 writes "no limit" as a number near 2^63.
const UNLIMITED_FROM: u64 = 1 << 60;

pub(super) struct Cgroup {
    pub(super) cpu_limit_cores: Option<f64>,
    pub(super) memory_limit_bytes: Option<u64>,
    throttling: Option<Throttling>,
    files: Vec<MetricFile>,
}

#[derive(Clone, Copy)]
struct MemoryLimit<'a> {
    bytes: u64,
    /// The one that sets it.
    group: &'a Path,
}

impl Cgroup {
    pub(super) fn find(membership: &Membership, sysfs: &Path) -> Cgroup {
        let membership = &membership.0;
        let mount = sysfs.join("fs/cgroup");
        let cpu = Lineage::of_controller(membership, &mount, "cpu");
        let memory = Lineage::of_controller(membership, &mount, "memory");
        let unified = Lineage::unified(membership, &mount);

        let quotas = Quota::all(&cpu.groups);
        let memory_limit = tightest_memory_limit(&memory);
        let mut cgroup = Cgroup {
            cpu_limit_cores: quotas.first().map(|quota| quota.cores),
            memory_limit_bytes: memory_limit.map(|limit| limit.bytes),
            throttling: Throttling::open(&quotas, &cpu.groups),
            files: Vec::new(),
        };

        // An ancestor may hold the limit, and then it is the one that counts what is used of it.
        if let Some(group) = memory_limit.map(|limit| limit.group).or(memory.own()) {
            let names = ["memory.current", "memory.usage_in_bytes"];
            cgroup.watch(Metric::CgroupMemoryUsed, group, &names, bytes);
        }
        // An ancestor's kills and stalls are other jobs' too, so only our own will do.
        if let Some(group) = memory.own() {
            let names = ["memory.events", "memory.oom_control"];
            cgroup.watch(Metric::CgroupOomKills, group, &names, oom_kills);
        }
        if let Some(group) = unified.own() {
            for (metric, name) in [
                (Metric::CgroupMemoryStall, "memory.pressure"),
                (Metric::CgroupIoStall, "io.pressure"),
            ] {
                cgroup.watch(metric, group, &[name], stall_ms);
            }
        }
        cgroup
    }

    pub(super) fn read(&mut self, readings: &mut Readings) {
        if let Some(throttling) = &mut self.throttling {
            throttling.read(readings);
        }
        for file in &mut self.files {
            file.read(readings);
        }
    }

    /// Takes the first of the `names` that can be read. They differ between the two versions.
    fn watch(&mut self, metric: Metric, group: &Path, names: &[&str], parse: Parse) {
        for name in names {
            if let Some(file) = MetricFile::open(metric, group.join(name), parse) {
                self.files.push(file);
                return;
            }
        }
    }
}

fn bytes(text: &str) -> Option<f64> {
    let bytes: u64 = text.parse().ok()?;
    Some(bytes as f64)
}

fn tightest_memory_limit(lineage: &Lineage) -> Option<MemoryLimit<'_>> {
    let limits = lineage.groups.iter().filter_map(|group| limit_of(group));
    limits.min_by_key(|limit| limit.bytes)
}

fn limit_of(group: &Path) -> Option<MemoryLimit<'_>> {
    let version_2 = number(group.join("memory.max"));
    let bytes = version_2.or_else(|| number(group.join("memory.limit_in_bytes")))?;
    if bytes >= UNLIMITED_FROM {
        return None;
    }
    Some(MemoryLimit { bytes, group })
}

//! The processes that the GPUs listed, each with its times.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::align::{GpuId, GpuStep, HostId, Stretch};
use crate::analysis::facts::Facts;
use crate::format::{GpuProcess, Owner};

/// Of the job's own, and again of the others, so that many workers hide no stranger.
const MOST_PROCESSES: usize = 250;

#[derive(Clone, Default)]
pub(super) struct Processes {
    seen: BTreeMap<(HostId, u32), Seen>,
    own: usize,
    others: usize,
    pub(super) is_cut: bool,
}

#[derive(Clone)]
struct Seen {
    name: Option<Arc<str>>,
    owner: Owner,
    gpus: BTreeSet<GpuId>,
    listed: Stretch,
    most_memory_bytes: Option<u64>,
    most_utilization_pct: Option<u32>,
}

/// One process, on all GPUs of its host.
pub(crate) struct ProcessUse {
    /// Only among several.
    pub(crate) host: Option<String>,
    pub(crate) pid: u32,
    pub(crate) name: Option<Arc<str>>,
    pub(crate) owner: Owner,
    pub(crate) gpu_indices: Vec<u32>,
    /// From the first sample that lists it to the last.
    pub(crate) listed: Stretch,
    /// These are on any one GPU.
    pub(crate) most_memory_bytes: Option<u64>,
    pub(crate) most_utilization_pct: Option<u32>,
}

impl Processes {
    pub(super) fn add(&mut self, host: HostId, step: &GpuStep) {
        for process in step.sample.processes().unwrap_or_default() {
            let key = (host, process.pid);
            if !self.seen.contains_key(&key) && !self.make_room(process) {
                continue;
            }
            let seen = self.seen.entry(key).or_insert_with(|| Seen::at(step.time));
            seen.add(process, step);
        }
    }

    fn make_room(&mut self, process: &GpuProcess) -> bool {
        let count = match process.owner {
            Owner::Own => &mut self.own,
            _ => &mut self.others,
        };
        if *count == MOST_PROCESSES {
            self.is_cut = true;
            return false;
        }
        *count += 1;
        true
    }

    /// Others' first, then as they came.
    pub(super) fn into_list(self, facts: &Facts) -> Vec<ProcessUse> {
        let mut list = Vec::new();
        for ((host, pid), seen) in self.seen {
            let index_of = |id: &GpuId| facts.gpus[id.index()].device.gpu_index;
            list.push(ProcessUse {
                host: facts.host_among_several(host).map(str::to_owned),
                pid,
                name: seen.name,
                owner: seen.owner,
                gpu_indices: seen.gpus.iter().map(index_of).collect(),
                listed: seen.listed,
                most_memory_bytes: seen.most_memory_bytes,
                most_utilization_pct: seen.most_utilization_pct,
            });
        }
        list.sort_by(|a, b| a.listed.from.total_cmp(&b.listed.from));
        list.sort_by_key(|process| process.owner == Owner::Own);
        list
    }
}

impl Seen {
    fn at(time: f64) -> Seen {
        Seen {
            name: None,
            owner: Owner::Unknown,
            gpus: BTreeSet::new(),
            listed: Stretch::instant(time),
            most_memory_bytes: None,
            most_utilization_pct: None,
        }
    }

    fn add(&mut self, process: &GpuProcess, step: &GpuStep) {
        if process.name.is_some() {
            self.name.clone_from(&process.name);
        }
        // One rank's process is a stranger to the next, but is the job's.
        if self.owner != Owner::Own && process.owner != Owner::Unknown {
            self.owner = process.owner;
        }
        self.gpus.insert(step.id);
        self.listed = self.listed.joined(Stretch::instant(step.time));
        self.most_memory_bytes = self.most_memory_bytes.max(process.memory_bytes);
        self.most_utilization_pct = self.most_utilization_pct.max(process.utilization_pct);
    }
}

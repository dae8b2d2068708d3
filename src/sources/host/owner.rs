//! Says whose each GPU process is, and claims no more than can be known.
//!
//! In a pid namespace the driver may give the host's pids, which name nothing here or, worse,
//! something else. There, only a match with the job's own tree is believed.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::containers::Containers;
use super::job::JobProcesses;
use super::process::{Stat, is_in_pid_namespace};
use crate::format::{GpuProcess, Owner, ProcessKind};
use crate::sources::kernel_file::text;

/// How many listings a pid may be missing from before it is forgotten.
const REMEMBERED_FOR: u64 = 30;
/// Pids that are reused while we follow them could lead in a circle.
const MOST_ANCESTORS: usize = 4096;

pub(crate) struct Owners {
    roots: Vec<u32>,
    /// Some process can be the job's, so the others are not.
    has_job: bool,
    sees_every_pid: bool,
    job_starts_at_launch: bool,
    known: BTreeMap<u32, Known>,
    listings: u64,
}

struct Known {
    name: Option<Arc<str>>,
    owner: Owner,
    last_listing: u64,
    /// How many containers had been claimed when it was judged.
    claims: u64,
}

impl Owners {
    pub(crate) fn new(job: &JobProcesses) -> Owners {
        let roots = match Stat::of_this_process() {
            Some(us) => job.roots(&us),
            None => job.adopted.clone(),
        };
        Owners {
            has_job: !roots.is_empty() || job.names_cgroups(),
            roots,
            sees_every_pid: is_in_pid_namespace() == Some(false),
            job_starts_at_launch: job.starts_at_launch(),
            known: BTreeMap::new(),
            listings: 0,
        }
    }

    /// Fills in the names and owners of one GPU's processes.
    pub(crate) fn assign(
        &mut self,
        processes: &mut [GpuProcess],
        before_launch: bool,
        containers: &mut Containers,
    ) {
        let has_mps_clients = processes
            .iter()
            .any(|process| process.kind == ProcessKind::Mps);
        for process in processes {
            let mut known = match self.known.remove(&process.pid) {
                Some(known) => known,
                None => self.identify(process.pid, before_launch, containers),
            };
            if known.claims != containers.claims
                && containers.owner_of(process.pid) == Some(Owner::Own)
            {
                known.owner = Owner::Own;
            }
            known.claims = containers.claims;
            known.last_listing = self.listings;
            process.name.clone_from(&known.name);
            process.owner = known.owner;
            // The server works for whoever its clients are.
            if may_be_mps_server(process, has_mps_clients) {
                process.owner = Owner::Unknown;
            }
            self.known.insert(process.pid, known);
        }
    }

    /// To be called after each tick at which processes were listed.
    pub(crate) fn forget_the_gone(&mut self) {
        self.listings += 1;
        self.known
            .retain(|_, known| self.listings - known.last_listing <= REMEMBERED_FOR);
    }

    fn identify(&self, pid: u32, before_launch: bool, containers: &mut Containers) -> Known {
        let owner = self.owner_of(pid, before_launch, containers);
        let pid_means_the_same_here = self.sees_every_pid || owner == Owner::Own;
        let mut name = None;
        if pid_means_the_same_here {
            name = text(format!("/proc/{pid}/comm")).map(Arc::from);
        }
        Known {
            name,
            owner,
            last_listing: self.listings,
            claims: containers.claims,
        }
    }

    fn owner_of(&self, pid: u32, before_launch: bool, containers: &mut Containers) -> Owner {
        let by_cgroup = containers.owner_of(pid);
        if by_cgroup == Some(Owner::Own) {
            return Owner::Own;
        }
        if before_launch && self.job_starts_at_launch {
            return Owner::Foreign;
        }
        let Some(stat) = Stat::of(pid) else {
            return Owner::Unknown;
        };
        if self.descends_from_root(stat) {
            containers.meet_descendant(pid);
            return Owner::Own;
        }
        // A container that was at work before the job did not merely appear.
        let may_be_ours = by_cgroup.is_some() && !before_launch;
        if self.sees_every_pid && self.has_job && !may_be_ours {
            Owner::Foreign
        } else {
            Owner::Unknown
        }
    }

    fn descends_from_root(&self, mut process: Stat) -> bool {
        for _ in 0..MOST_ANCESTORS {
            if self.roots.contains(&process.pid) || self.roots.contains(&process.parent) {
                return true;
            }
            match Stat::of(process.parent) {
                Some(parent) => process = parent,
                None => break,
            }
        }
        false
    }
}

/// Without a name, any compute process beside MPS clients could be.
fn may_be_mps_server(process: &GpuProcess, has_mps_clients: bool) -> bool {
    match &process.name {
        Some(name) => name.starts_with("nvidia-cuda-mps"),
        None => has_mps_clients && process.kind == ProcessKind::Compute,
    }
}

//! Which processes are the job's.

use super::membership::CgroupPath;
use super::process::Stat;

/// The job is some processes, its roots, with all their descendants.
#[derive(Clone, Debug, Default)]
pub(crate) struct JobProcesses {
    /// Our parent is the wrapper, so neither it nor we are part of the job.
    pub(crate) under_wrapper: bool,
    /// The wrapper runs a command: its other descendants are the job.
    pub(crate) has_command: bool,
    /// These and their descendants are the job too.
    pub(crate) adopted: Vec<u32>,
    /// So is all that runs in these.
    pub(crate) containers: Vec<String>,
    pub(crate) cgroups: Vec<CgroupPath>,
}

// `us` is our own process as /proc shows it, whose pids may be another namespace's than ours.
impl JobProcesses {
    /// The wrapper, if it runs a command.
    pub(super) fn commands_parent(&self, us: &Stat) -> Option<u32> {
        self.has_command.then_some(us.parent)
    }

    pub(super) fn roots(&self, us: &Stat) -> Vec<u32> {
        let mut roots = Vec::from_iter(self.commands_parent(us));
        roots.extend(&self.adopted);
        roots
    }

    /// Our own processes, which may descend from a root without being the job's.
    pub(super) fn left_out(&self, us: &Stat) -> Vec<u32> {
        if !self.under_wrapper {
            Vec::new()
        } else if self.has_command {
            vec![us.pid]
        } else {
            vec![us.pid, us.parent]
        }
    }

    pub(super) fn names_cgroups(&self) -> bool {
        !self.containers.is_empty() || !self.cgroups.is_empty()
    }

    /// All of it descends from a command, so none of it runs before that is launched.
    pub(super) fn starts_at_launch(&self) -> bool {
        self.has_command && self.adopted.is_empty() && !self.names_cgroups()
    }
}

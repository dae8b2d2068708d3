//! Evidence that the host got in the job's way.

use super::calendar::Calendar;
use crate::text::{clause, count, duration, percent};

/// Of a process in the job's cgroup.
#[derive(Clone, Debug)]
pub(crate) struct OomKill {
    /// Of the first. `None` if only the counter shows it.
    pub(crate) time: Option<f64>,
}

impl OomKill {
    pub(super) fn message(&self, host: Option<&str>, calendar: Calendar) -> String {
        format!(
            "The kernel killed a process of the job{}{} for lack of memory. Raise the memory \
             limit, or use less.",
            clause(" on ", host),
            calendar.clause(" at ", self.time),
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct MachineOutOfMemory {
    pub(crate) kills: u64,
    /// The job's own cgroup was read, and had none.
    pub(crate) is_job_spared: bool,
}

impl MachineOutOfMemory {
    pub(super) fn message(&self, host: Option<&str>) -> String {
        let whose = if self.is_job_spared {
            "outside the job's cgroup"
        } else {
            "and the recording cannot tell in which job"
        };
        format!(
            "The machine ran out of memory{}: {}, {whose}.",
            clause(" on ", host),
            count(self.kills, "OOM kill")
        )
    }
}

/// What tasks can wait for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Resource {
    Hypervisor,
    CpuQuota,
    Memory,
    Io,
}

impl Resource {
    fn advice(self) -> &'static str {
        match self {
            Resource::Hypervisor => "use a quieter or dedicated machine",
            Resource::CpuQuota => "raise the CPU limit",
            Resource::Memory => "free some memory",
            Resource::Io => "keep disk work out of the measured phase",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wait {
    pub(crate) resource: Resource,
    pub(crate) seconds: f64,
    /// Of the time in which the host was read.
    pub(crate) share: f64,
}

impl Wait {
    fn in_words(&self) -> String {
        let lead = match self.resource {
            Resource::Hypervisor => "the hypervisor took its CPUs for",
            Resource::CpuQuota => "the cgroup's CPU quota held it back for up to",
            Resource::Memory => "tasks waited for memory for",
            Resource::Io => "tasks waited for I/O for",
        };
        format!(
            "{lead} {} ({} of the time)",
            duration(self.seconds),
            percent(self.share)
        )
    }
}

fn list(waits: &[Wait]) -> String {
    let waits: Vec<String> = waits.iter().map(Wait::in_words).collect();
    waits.join("; ")
}

/// The job itself waited.
#[derive(Clone, Debug)]
pub(crate) struct Contention {
    pub(crate) waits: Vec<Wait>,
}

impl Contention {
    pub(super) fn message(&self, host: Option<&str>) -> String {
        let advice: Vec<&str> = self
            .waits
            .iter()
            .map(|wait| wait.resource.advice())
            .collect();
        format!(
            "The host{} was contended: {}. To fix it, {}.",
            clause(" ", host),
            list(&self.waits),
            advice.join("; ")
        )
    }
}

/// Some job of the machine waited.
#[derive(Clone, Debug)]
pub(crate) struct MachineStalls {
    pub(crate) waits: Vec<Wait>,
    /// The job's own cgroup was read for each of them, and waited little.
    pub(crate) is_job_spared: bool,
}

impl MachineStalls {
    pub(super) fn message(&self, host: Option<&str>) -> String {
        let whose = if self.is_job_spared {
            "The job's own cgroup waited little."
        } else {
            "They may be another job's: the recording has no figure for this one alone."
        };
        format!(
            "Somewhere on the host{}, {}. {whose}",
            clause(" ", host),
            list(&self.waits)
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NotIdle {
    /// The recorder's own words.
    pub(crate) reason: String,
}

impl NotIdle {
    pub(super) fn message(&self, host: Option<&str>) -> String {
        format!(
            "The run{} did not start from rest ({}). Wait longer, or free the GPU.",
            clause(" on ", host),
            self.reason
        )
    }
}

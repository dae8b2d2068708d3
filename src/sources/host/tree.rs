//! CPU time, memory and disk use of the job's whole tree of processes.
//!
//! Only those that have run are read. If a large tree still costs too much, some ticks go without.

mod member;
mod members;
mod pace;
mod totals;

use nix::sys::resource::{Resource, getrlimit};

use self::members::Members;
use self::pace::{Extent, MOST_THREADS_WHEN_SMALL, Pace};
use self::totals::Totals;
use super::job::JobProcesses;
use super::process::{Stat, cpu_clock};
use crate::format::Readings;
use crate::sources::kernel_file::KernelFile;
use crate::sources::sweep::Sweep;

/// Members past this many have their files opened anew at each tick. In a library the descriptors
/// are the caller's to spare, so fewer are kept.
const MOST_KEPT_OPEN: u64 = 4096;
const MOST_KEPT_OPEN_AS_GUEST: usize = 16;
const FILES_PER_MEMBER: u64 = 2;

/// Trying this many pids costs about as much as walking one thread.
const PIDS_PER_THREAD: u64 = 16;
/// A pid is handed out a moment before its process can be seen, so the last few are tried again.
const PIDS_TRIED_AGAIN: u32 = 16;

pub(super) struct Tree {
    members: Members,
    pace: Pace,
    totals: Totals,
    /// System calls take the pids that /proc shows, and tell a process's CPU time.
    has_clocks: bool,
    /// Its last word is the newest pid.
    loadavg: KernelFile,
    newest_pid: Option<u32>,
}

impl Tree {
    pub(super) fn of(job: &JobProcesses) -> Option<Tree> {
        let us = Stat::of_this_process()?;
        let roots = job.roots(&us);
        if roots.is_empty() {
            return None;
        }
        // A parent outside our pid namespace shows as 0, so init stands in for it.
        let another_process = us.parent.max(1);
        Some(Tree {
            members: Members::new(&roots, job.left_out(&us), most_kept_open(job)),
            pace: Pace::new(),
            totals: Totals::new(job.commands_parent(&us)),
            has_clocks: us.pid == std::process::id() && cpu_clock(another_process).is_some(),
            loadavg: KernelFile::new("/proc/loadavg".into()),
            newest_pid: None,
        })
    }

    pub(super) fn read(&mut self, sweep: &Sweep, readings: &mut Readings) {
        let Some(extent) = self.pace.begin_tick(self.members.threads(), sweep) else {
            return;
        };
        // Finding a process is paid for once only, so it does not count against later ticks.
        self.find_newcomers(extent);
        let reads_all = extent == Extent::Whole || !self.has_clocks;
        self.pace.charge(|| self.members.read(reads_all));
        self.totals.add_up(&self.members.all, readings);
    }

    pub(super) fn container_clients(&self) -> impl Iterator<Item = &Stat> {
        let processes = self.members.all.iter().map(|member| &member.stat);
        processes.filter(|process| process.is_container_client)
    }

    fn find_newcomers(&mut self, extent: Extent) {
        let before = self.newest_pid;
        self.newest_pid = self.loadavg.find(newest_pid);
        if extent == Extent::Whole {
            self.members.walk();
            return;
        }
        if self.newest_pid == before {
            return;
        }
        match (before, self.newest_pid) {
            (Some(before), Some(newest)) if before < newest && self.has_clocks => {
                self.find_by_the_cheaper_way(before, newest);
            }
            // Pids have wrapped around, or cannot be tried.
            _ => self.members.walk(),
        }
    }

    /// By walking the tree, or by trying the pids that were handed out after `before`.
    fn find_by_the_cheaper_way(&mut self, before: u32, newest: u32) {
        let threads_of_equal_cost = u64::from(newest - before) / PIDS_PER_THREAD;
        let most_threads = threads_of_equal_cost.max(MOST_THREADS_WHEN_SMALL);
        let has_walked_all = self.members.walk_up_to(most_threads);
        if !has_walked_all {
            let first = before.saturating_sub(PIDS_TRIED_AGAIN).max(1);
            self.members.try_pids(first..=newest);
        }
    }
}

fn newest_pid(loadavg: &str) -> Option<u32> {
    loadavg.rsplit(' ').next()?.parse().ok()
}

/// The recorder's own process gives them half of its descriptors.
fn most_kept_open(job: &JobProcesses) -> usize {
    if job.under_wrapper
        && let Ok((soft_limit, _)) = getrlimit(Resource::RLIMIT_NOFILE)
    {
        let members = soft_limit / 2 / FILES_PER_MEMBER;
        return members.min(MOST_KEPT_OPEN) as usize;
    }
    MOST_KEPT_OPEN_AS_GUEST
}

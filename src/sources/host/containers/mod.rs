//! The job's processes that do not descend from it: those of its containers, and of other steps of
//! its Slurm job. Each is claimed by its cgroup, and only on proof.

mod client;
mod finder;

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use nix::unistd::geteuid;

use self::client::Client;
use self::finder::{Finder, Found, Wanted};
use super::job::JobProcesses;
use super::membership::{CgroupPath, Membership};
use super::process::Stat;
use crate::format::{Event, EventKind, Owner};
use crate::sources::options::Options;
use crate::text::shorten;

/// So that a job which starts containers for a week costs no more and more.
const MOST_REMEMBERED: usize = 4096;
const LONGEST_NAME: usize = 80;
const SHORT_ID_DIGITS: usize = 12;

pub(crate) struct Containers {
    procfs: PathBuf,
    mount: PathBuf,
    ours: Membership,
    slurm_job: Option<String>,
    groups: Vec<CgroupPath>,
    /// Of `--own-cgroup` and `--own-container`: those that have not shown yet.
    awaited_groups: Vec<CgroupPath>,
    awaited_names: BTreeSet<String>,
    claimed_ids: BTreeSet<String>,
    /// By pid and start.
    seen_clients: BTreeSet<(u32, u64)>,
    finder: Option<Finder>,
    /// Rises with each claim, which may change whose a process is.
    pub(super) claims: u64,
    /// For the caller to take.
    pub(super) cgroups_to_read: Vec<Membership>,
    pub(crate) events: Vec<Event>,
}

impl Containers {
    pub(crate) fn new(options: &Options, job: &JobProcesses) -> Containers {
        let ours = Membership::of(&options.procfs, "self");
        let mut containers = Containers {
            procfs: options.procfs.clone(),
            mount: options.sysfs.join("fs/cgroup"),
            slurm_job: ours.slurm_job(),
            ours,
            groups: job.cgroups.clone(),
            awaited_groups: job.cgroups.clone(),
            awaited_names: job.containers.iter().cloned().collect(),
            claimed_ids: BTreeSet::new(),
            seen_clients: BTreeSet::new(),
            finder: None,
            claims: 0,
            cgroups_to_read: Vec::new(),
            events: Vec::new(),
        };
        for name in &job.containers {
            containers.look_for(Wanted::ByName(name.clone()));
        }
        containers
    }

    fn look_for(&mut self, wanted: Wanted) {
        if self.finder.is_none() {
            self.finder = Finder::start(self.procfs.clone());
        }
        if let Some(finder) = &self.finder {
            finder.look_for(wanted);
        }
    }

    /// For each of the job's processes that is called like a client, at each tick.
    pub(super) fn meet_client(&mut self, process: &Stat) {
        if self.seen_clients.len() == MOST_REMEMBERED {
            self.seen_clients.clear();
        }
        let pid = process.pid;
        if !self.seen_clients.insert((pid, process.started)) {
            return;
        }
        let line = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let line = String::from_utf8_lossy(&line);
        if let Some(mut client) = Client::of(&Vec::from_iter(line.split_terminator('\0'))) {
            // They can name programs to run, which another user must not choose for us.
            let entry = std::fs::metadata(format!("/proc/{pid}"));
            if !entry.is_ok_and(|entry| entry.uid() == geteuid().as_raw()) {
                client.global_options.clear();
            }
            self.look_for(Wanted::ByClient {
                client,
                pid,
                started: process.started,
            });
        }
    }

    /// Takes in what has been found since the last tick.
    pub(crate) fn catch_up(&mut self) {
        let found = Vec::from_iter(
            self.finder
                .iter()
                .flat_map(|finder| finder.found.try_iter()),
        );
        for container in found {
            self.take(container);
        }
        self.awaited_groups.retain(|group| {
            let membership = Membership::in_group(group, &self.mount);
            let is_awaited = membership.is_none();
            self.cgroups_to_read.extend(membership);
            is_awaited
        });
    }

    fn take(&mut self, found: Found) {
        let id = &found.id;
        let short_id = id.get(..SHORT_ID_DIGITS).unwrap_or(id);
        let is_here = found.membership.is_some();
        let is_new = found.membership.is_some_and(|it| self.claim(id, it));
        match found.wanted {
            Wanted::ByName(name) if is_here => {
                self.awaited_names.remove(&name);
            }
            Wanted::ByClient { client, .. } if is_new && client.is_guest => self.tell(
                EventKind::Claimed,
                format!(
                    "the command ran `{} exec` in the container {short_id}, so all of that counts as \
                     the job's, whatever else runs in it",
                    client.program
                ),
            ),
            // Without cgroups, Podman's containers still descend from the command.
            Wanted::ByClient { client, .. } if !is_here && client.program == "docker" => self.tell(
                EventKind::ClaimFailed,
                format!(
                    "the command's container {short_id} is in no cgroup that shows here. If its \
                     daemon is on another machine, record there"
                ),
            ),
            _ => {}
        }
    }

    /// False if it was ours already.
    fn claim(&mut self, id: &str, membership: Membership) -> bool {
        let is_ours = self.claimed_ids.contains(id) || self.ours.container_ids().contains(&id);
        if is_ours {
            return false;
        }
        if self.claimed_ids.len() == MOST_REMEMBERED {
            self.claimed_ids.pop_first();
        }
        self.claimed_ids.insert(id.to_owned());
        self.claims += 1;
        self.cgroups_to_read.push(membership);
        true
    }

    /// A descendant on a GPU may be in a container of its own, as Podman's are.
    pub(super) fn meet_descendant(&mut self, pid: u32) {
        let membership = Membership::of(&self.procfs, pid);
        if let Some(&id) = membership.container_ids().last() {
            self.claim(id, membership.clone());
        }
    }

    /// Of a process that is no descendant: `Own` on proof, and `Unknown` if it is in a container
    /// that the job may have started or entered unseen.
    pub(super) fn owner_of(&self, pid: u32) -> Option<Owner> {
        let theirs = Membership::of(&self.procfs, pid);
        let ids = theirs.container_ids();
        let is_in_our_job = self.slurm_job.is_some() && theirs.slurm_job() == self.slurm_job;
        if is_in_our_job
            || self.groups.iter().any(|group| theirs.is_within(group))
            || ids.iter().any(|&id| self.claimed_ids.contains(id))
        {
            return Some(Owner::Own);
        }
        let is_in_another = !ids.is_empty() && ids != self.ours.container_ids();
        is_in_another.then_some(Owner::Unknown)
    }

    /// At the run's end: says what was named, and never showed.
    pub(crate) fn give_up(&mut self) {
        self.catch_up();
        let mut missing = Vec::new();
        for name in std::mem::take(&mut self.awaited_names) {
            missing.push(format!("--own-container {}", shorten(&name, LONGEST_NAME)));
        }
        for group in std::mem::take(&mut self.awaited_groups) {
            missing.push(format!("--own-cgroup {}", shorten(&group.0, LONGEST_NAME)));
        }
        if !missing.is_empty() {
            let missing = missing.join(" or ");
            let message = format!("nothing that ran on this machine was found for {missing}");
            self.tell(EventKind::ClaimFailed, message);
        }
    }

    fn tell(&mut self, kind: EventKind, message: String) {
        self.events.push(Event::new(kind, None, message));
    }
}

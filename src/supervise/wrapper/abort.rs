//! Ending a command that `--abort-on` has given up, with all that it has started.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::record::budgets;
use crate::wrap;

/// Stays beside each of Podman's containers, and removes it afterwards.
const CONTAINER_MONITOR: &str = "conmon";
const CONTAINER_CLIENT: &str = "podman";

pub(super) struct Abort {
    /// Our children that are not the job's.
    spared: Vec<Pid>,
    kill_at: Instant,
    /// Until then, Podman's own processes are left to tidy up.
    tidying_ends: Option<Instant>,
    has_killed: bool,
}

impl Abort {
    /// Every process gets the signal, since a shell does not pass it on. Podman would, and a second
    /// one can interrupt a checkpoint.
    pub(super) fn begin(command: Pid, spared: Vec<Pid>, grace: Duration) -> Abort {
        let abort = Abort {
            spared,
            kill_at: Instant::now() + grace,
            tidying_ends: None,
            has_killed: false,
        };
        let job = abort.job(Some(command), None);
        wrap::signal_all(&without_podman(&job), Signal::SIGTERM);
        abort
    }

    /// When [`Abort::go_on`] is next due.
    pub(super) fn next_look(&self) -> Instant {
        Instant::now() + budgets::ABORT_LOOK
    }

    /// Kills what has outlasted the grace. False once nothing is left to wait for.
    pub(super) fn go_on(&mut self, command: Option<Pid>, recorder: Option<Pid>) -> bool {
        let now = Instant::now();
        let job = self.job(command, recorder);
        if job.is_empty() || now < self.kill_at {
            return !job.is_empty();
        }
        let doomed = match self.tidying_ends {
            None => {
                let doomed = without_podman(&job);
                let has_podman = doomed.len() < job.len();
                self.tidying_ends = Some(if has_podman {
                    now + budgets::ABORT_TIDYING
                } else {
                    now
                });
                doomed
            }
            Some(end) if now < end => Vec::new(),
            // Again at each look, for one that forked meanwhile.
            Some(_) => job,
        };
        wrap::signal_all(&doomed, Signal::SIGKILL);
        self.has_killed |= !doomed.is_empty();
        now < self.kill_at + budgets::ABORT_DYING
    }

    pub(super) fn has_killed(&self) -> bool {
        self.has_killed
    }

    /// The command is named too, since /proc may be missing, or another namespace's.
    fn job(&self, command: Option<Pid>, recorder: Option<Pid>) -> Vec<Pid> {
        let mut spared = self.spared.clone();
        spared.extend(recorder);
        let mut job = wrap::descendants(&spared);
        job.extend(command.filter(|command| !job.contains(command)));
        job
    }
}

/// A client without a monitor among `job` has its container elsewhere, and must pass signals on.
fn without_podman(job: &[Pid]) -> Vec<Pid> {
    let is_called = |pid: Pid, name: &str| wrap::name_of(pid).as_deref() == Some(name);
    let mut others = job.to_vec();
    others.retain(|&pid| !is_called(pid, CONTAINER_MONITOR));
    if others.len() < job.len() {
        others.retain(|&pid| !is_called(pid, CONTAINER_CLIENT));
    }
    others
}

//! Ending a command that `--abort-on` has given up, with all that it has started.

use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use crate::record::budgets;
use crate::wrap;

pub(super) struct Abort {
    /// Our children that are not the job's.
    spared: Vec<Pid>,
    kill_at: Instant,
    has_killed: bool,
}

impl Abort {
    /// Every process gets the signal, since a shell does not pass it on.
    pub(super) fn begin(command: Pid, spared: Vec<Pid>, grace: Duration) -> Abort {
        let abort = Abort {
            spared,
            kill_at: Instant::now() + grace,
            has_killed: false,
        };
        abort.signal(Some(command), None, Signal::SIGTERM);
        abort
    }

    /// When [`Abort::go_on`] is next due.
    pub(super) fn next_look(&self) -> Instant {
        Instant::now() + budgets::ABORT_LOOK
    }

    /// Kills what has outlasted the grace. False once nothing is left to wait for.
    pub(super) fn go_on(&mut self, command: Option<Pid>, recorder: Option<Pid>) -> bool {
        let now = Instant::now();
        if now < self.kill_at {
            return command.is_some() || !self.job(None, recorder).is_empty();
        }
        // Again at each look, for one that forked meanwhile.
        let were_left = self.signal(command, recorder, Signal::SIGKILL);
        self.has_killed |= were_left;
        were_left && now < self.kill_at + budgets::ABORT_DYING
    }

    pub(super) fn has_killed(&self) -> bool {
        self.has_killed
    }

    /// False if there was nobody.
    fn signal(&self, command: Option<Pid>, recorder: Option<Pid>, signal: Signal) -> bool {
        let job = self.job(command, recorder);
        wrap::signal_all(&job, signal);
        !job.is_empty()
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

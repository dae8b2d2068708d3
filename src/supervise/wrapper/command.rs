//! The wrapper while the command runs: from its launch until its last output is passed on.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::time::Instant;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::Wrapper;
use super::abort::Abort;
use crate::analysis::watch::{Action, Alarm};
use crate::record::budgets;
use crate::record::marks::VARIABLE;
use crate::supervise::outcome::{Aborted, CommandEnd};
use crate::supervise::plan::Caller;
use crate::supervise::processes::Turn;
use crate::supervise::protocol::{Conclusion, Report};
use crate::supervise::reading::Tap;
use crate::text::duration;
use crate::wrap::{self, Launch, Received, Status, Streams, Waker};

/// Python holds back what it prints to a pipe, and a line is timed when it arrives.
const UNBUFFERED: &str = "PYTHONUNBUFFERED";

/// The command, while it or what it has started is waited for.
struct Running {
    pid: Pid,
    status: Option<Status>,
    waker: Option<Waker>,
    /// Our children from before the launch, which an abort leaves alone.
    earlier_children: Vec<Pid>,
    /// A recorder that takes over finds the same again.
    warned_of: BTreeSet<String>,
    abort: Option<Abort>,
}

impl<T: Conclusion> Wrapper<'_, T> {
    pub(super) fn run_command(&mut self, caller: &mut impl Caller) -> CommandEnd {
        let mut running = match self.launch(caller) {
            Ok(running) => running,
            Err(error) => return CommandEnd::NotStarted(error),
        };
        self.processes.command = Some(running.pid);
        self.settle_origin();
        if !self.attempt.may_be_followed {
            wrap::release_descriptors();
        }
        self.output.confirm();
        loop {
            let turn = self.next(running.abort.as_ref().map(Abort::next_look));
            self.take_turn(turn, &mut running, caller);
            if let Some(status) = self.status_when_over(&mut running) {
                self.await_last_output();
                return CommandEnd::Ran(status);
            }
        }
    }

    fn take_turn(&mut self, turn: Turn<T>, running: &mut Running, caller: &mut impl Caller) {
        match turn {
            Turn::Signal(signal) if running.waker.is_some_and(|it| it.has_sent(signal)) => {}
            Turn::Signal(signal) => {
                self.was_told_to_stop |= self.processes.signals.is_stop(signal);
                if let Some(command) = self.processes.command {
                    self.forward(signal, command);
                }
            }
            // Stopped, we could not kill it.
            Turn::CommandStopped { .. } if running.abort.is_some() => {}
            Turn::CommandStopped { signal } => running.waker = wrap::stop_with(running.pid, signal),
            Turn::HelperEnded(status) => self.replace_recorder(status),
            Turn::CommandEnded(status) => running.status = Some(status),
            Turn::Report(Report::Alarm(alarm)) => self.heed(alarm, running, caller),
            Turn::Report(_) | Turn::OutputNews | Turn::TimeUp => {}
        }
    }

    fn status_when_over(&mut self, running: &mut Running) -> Option<Status> {
        let Some(abort) = &mut running.abort else {
            return running.status;
        };
        let goes_on = abort.go_on(self.processes.command, self.processes.helper_pid());
        if let Some(aborted) = &mut self.aborted {
            aborted.was_killed = abort.has_killed();
        }
        if goes_on {
            return None;
        }
        // One that sleeps in a broken driver cannot even be killed.
        let unkillable = Status::Killed {
            signal: libc::SIGKILL,
            core_dumped: false,
        };
        running.status.or(Some(unkillable))
    }

    fn heed(&mut self, alarm: Alarm, running: &mut Running, caller: &mut impl Caller) {
        match alarm.action {
            Action::Warn if running.warned_of.insert(alarm.key) => caller.say(&alarm.text),
            Action::Abort { is_machines_doing } if running.abort.is_none() => {
                let grace = self.plan.abort_grace;
                let mut spared = running.earlier_children.clone();
                spared.extend(self.processes.helper_pid());
                running.abort = Some(Abort::begin(running.pid, spared, grace));
                caller.say(&format!(
                    "stopping the command, which has {} to end: {}",
                    duration(grace.as_secs_f64()),
                    alarm.text
                ));
                self.aborted = Some(Aborted {
                    finding: alarm.text,
                    is_machines_doing,
                    was_killed: false,
                });
            }
            _ => {}
        }
    }

    fn launch(&mut self, caller: &mut impl Caller) -> std::io::Result<Running> {
        let streams = self.open_tap(caller);
        let mut variables = Vec::new();
        if let Some(marks) = &self.marks {
            variables.push((VARIABLE, marks.path().as_os_str()));
        }
        let is_unbuffered = std::env::var_os(UNBUFFERED).is_some_and(|value| !value.is_empty());
        if self.processes.tap.is_some() && !is_unbuffered {
            variables.push((UNBUFFERED, OsStr::new("1")));
        }
        let mut earlier_children = Vec::new();
        if self.plan.may_abort() {
            earlier_children = wrap::descendants(&[]);
        }
        let launch = Launch {
            words: &self.plan.command,
            variables,
            streams,
            user: self.plan.user.as_ref(),
        };
        Ok(Running {
            pid: wrap::spawn(launch, self.processes.signals)?,
            status: None,
            waker: None,
            earlier_children,
            warned_of: BTreeSet::new(),
            abort: None,
        })
    }

    /// If that fails, the command has our own streams.
    fn open_tap(&mut self, caller: &mut impl Caller) -> Streams {
        if let Some(marks) = &self.marks
            && !self.plan.listening.is_empty()
        {
            match Tap::open(&self.plan.listening, marks.path()) {
                Ok((tap, streams)) => {
                    self.processes.tap = Some(tap);
                    return streams;
                }
                Err(error) => caller.say(&format!("the command's output is not read: {error}")),
            }
        }
        Streams::default()
    }

    fn forward(&self, signal: Received, command: Pid) {
        let is_resized = signal.number == libc::SIGWINCH
            && self.processes.tap.as_ref().is_some_and(Tap::follow_size);
        if is_resized {
            // It may have asked for the size before we had set it.
            wrap::signal_helper(command, Signal::SIGWINCH);
        } else {
            signal.forward_to(command);
        }
    }

    /// Without us, the command itself would have waited for a slow reader. It would not have waited
    /// for a daemon's output, or after a signal.
    fn await_last_output(&mut self) {
        let Some(tap) = &mut self.processes.tap else {
            return;
        };
        tap.flush();
        let soon = || Instant::now() + budgets::LAST_OUTPUT;
        let mut deadline =
            (self.was_told_to_stop || self.aborted.is_some() || tap.is_kept_by_others()).then(soon);
        while self
            .processes
            .tap
            .as_ref()
            .is_some_and(|tap| !tap.is_flushed())
        {
            match self.next(deadline) {
                Turn::Signal(signal) if self.processes.signals.is_stop(signal) => {
                    self.was_told_to_stop = true;
                    deadline.get_or_insert_with(soon);
                }
                Turn::HelperEnded(status) => self.replace_recorder(status),
                Turn::TimeUp => return,
                _ => {}
            }
        }
    }
}

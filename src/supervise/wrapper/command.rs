//! The wrapper while the command runs: from its launch until its last output is passed on.

use std::ffi::OsStr;
use std::time::Instant;

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::Wrapper;
use crate::record::budgets;
use crate::record::marks::VARIABLE;
use crate::supervise::outcome::CommandEnd;
use crate::supervise::plan::Caller;
use crate::supervise::processes::Turn;
use crate::supervise::protocol::Conclusion;
use crate::supervise::reading::Tap;
use crate::wrap::{self, Received, Streams, Waker};

/// Python holds back what it prints to a pipe, and a line is timed when it arrives.
const UNBUFFERED: &str = "PYTHONUNBUFFERED";

impl<T: Conclusion> Wrapper<'_, T> {
    pub(super) fn run_command(&mut self, caller: &mut impl Caller) -> CommandEnd {
        let command = match self.launch(caller) {
            Ok(command) => command,
            Err(error) => return CommandEnd::NotStarted(error),
        };
        self.processes.command = Some(command);
        self.settle_origin();
        wrap::release_descriptors();
        self.output.confirm();
        let mut waker: Option<Waker> = None;
        let mut is_told_to_stop = false;
        loop {
            match self.next(None) {
                Turn::Signal(signal) if waker.is_some_and(|waker| waker.has_sent(signal)) => {}
                Turn::Signal(signal) => {
                    is_told_to_stop |= self.processes.signals.is_stop(signal);
                    self.forward(signal, command);
                }
                Turn::CommandStopped { signal } => waker = wrap::stop_with(command, signal),
                Turn::HelperEnded(status) => self.replace_recorder(status),
                Turn::CommandEnded(status) => {
                    self.await_last_output(is_told_to_stop);
                    return CommandEnd::Ran(status);
                }
                Turn::Report(_) | Turn::OutputNews | Turn::TimeUp => {}
            }
        }
    }

    fn launch(&mut self, caller: &mut impl Caller) -> std::io::Result<Pid> {
        let streams = self.open_tap(caller);
        let mut variables = Vec::new();
        if let Some(marks) = &self.marks {
            variables.push((VARIABLE, marks.path().as_os_str()));
        }
        let is_unbuffered = std::env::var_os(UNBUFFERED).is_some_and(|value| !value.is_empty());
        if self.processes.tap.is_some() && !is_unbuffered {
            variables.push((UNBUFFERED, OsStr::new("1")));
        }
        wrap::spawn(
            &self.plan.command,
            &variables,
            streams,
            &self.processes.signals,
        )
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
    fn await_last_output(&mut self, is_told_to_stop: bool) {
        let Some(tap) = &mut self.processes.tap else {
            return;
        };
        tap.flush();
        let soon = || Instant::now() + budgets::LAST_OUTPUT;
        let mut deadline = (is_told_to_stop || tap.is_kept_by_others()).then(soon);
        while self
            .processes
            .tap
            .as_ref()
            .is_some_and(|tap| !tap.is_flushed())
        {
            match self.next(deadline) {
                Turn::Signal(signal) if self.processes.signals.is_stop(signal) => {
                    deadline.get_or_insert_with(soon);
                }
                Turn::HelperEnded(status) => self.replace_recorder(status),
                Turn::TimeUp => return,
                _ => {}
            }
        }
    }
}

//! The wrapper's children and its signals, as one stream of things that happen.

use std::io;
use std::os::fd::{AsFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use nix::unistd::Pid;

use super::link::Link;
use super::protocol::{Conclusion, Report};
use super::reading::Tap;
use crate::record::budgets;
use crate::record::messages::Ending;
use crate::record::settings::Change;
use crate::wrap::{self, Received, Signals, Status, Terminal};

pub(super) struct Processes<'a> {
    pub(super) signals: &'a Signals,
    /// Until it is reaped.
    pub(super) command: Option<Pid>,
    /// Readable once the process that the recording lasts for has ended.
    pub(super) awaited: Option<OwnedFd>,
    /// The settings that are changed, by the last report.
    pub(super) changes: Vec<Change>,
    /// When the first tick was.
    pub(super) origin: Option<Instant>,
    /// While the command's output is read.
    pub(super) tap: Option<Tap>,
    helper: Option<Helper>,
}

/// The recorder, or the process that restores settings.
struct Helper {
    pid: Pid,
    link: Link,
    /// Once it is reaped, while its last reports are still to be read.
    status: Option<Status>,
}

pub(super) enum Turn<T> {
    Signal(Received),
    Report(Report<T>),
    HelperEnded(Status),
    CommandEnded(Status),
    CommandStopped {
        signal: i32,
    },
    /// A stream of the command's has been closed or flushed.
    OutputNews,
    /// The deadline has passed, or the awaited process may have ended.
    TimeUp,
}

impl<'a> Processes<'a> {
    pub(super) fn new(signals: &'a Signals) -> Processes<'a> {
        Processes {
            signals,
            command: None,
            awaited: None,
            changes: Vec::new(),
            origin: None,
            tap: None,
            helper: None,
        }
    }

    /// Runs `work` in a new process, with only `keep` and its end of a socket open.
    pub(super) fn start_helper(
        &mut self,
        keep: &[RawFd],
        work: impl FnOnce(UnixStream),
    ) -> io::Result<()> {
        let (pid, socket) = wrap::fork_helper(Terminal::Detached, keep, work)?;
        self.helper = Some(Helper {
            pid,
            link: Link::new(socket),
            status: None,
        });
        Ok(())
    }

    pub(super) fn helper_pid(&self) -> Option<Pid> {
        Some(self.helper.as_ref()?.pid)
    }

    pub(super) fn has_helper(&self) -> bool {
        self.helper.is_some()
    }

    pub(super) fn send_ending(&self, ending: &Ending) {
        if let Some(helper) = &self.helper {
            helper.link.send(ending);
        }
        // In case somebody has stopped it.
        self.signal_helper(Signal::SIGCONT);
    }

    /// Gives the helper this long to end, and then kills it. One that hangs in the kernel is left.
    pub(super) fn dismiss_helper<T: Conclusion>(&mut self, patience: Duration) {
        self.await_helper::<T>(Instant::now() + patience);
        self.signal_helper(Signal::SIGKILL);
        self.await_helper::<T>(Instant::now() + budgets::REAPING);
        self.helper = None;
    }

    fn await_helper<T: Conclusion>(&mut self, deadline: Instant) {
        while self.has_helper() {
            if let Turn::TimeUp = self.next::<T>(Some(deadline)) {
                return;
            }
        }
    }

    fn signal_helper(&self, signal: Signal) {
        // Once it is reaped, its pid may be another's.
        if let Some(helper) = &self.helper
            && helper.status.is_none()
        {
            wrap::signal_helper(helper.pid, signal);
        }
    }

    /// Waits for the next thing to happen.
    pub(super) fn next<T: Conclusion>(&mut self, deadline: Option<Instant>) -> Turn<T> {
        let mut has_waited = false;
        loop {
            let is_overdue = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            // A flood of signals must not keep a deadline from being seen.
            if !is_overdue && let Some(signal) = self.signals.next() {
                return Turn::Signal(signal);
            }
            if let Some(turn) = self.reap() {
                return turn;
            }
            if let Some(turn) = self.hear_helper() {
                return turn;
            }
            if self.tap.as_mut().is_some_and(Tap::tend) {
                return Turn::OutputNews;
            }
            if is_overdue || (has_waited && self.awaited.is_some()) {
                return Turn::TimeUp;
            }
            self.sleep(deadline);
            has_waited = true;
        }
    }

    /// Reaps the children that have ended, adopted orphans too, up to and with the command.
    fn reap<T>(&mut self) -> Option<Turn<T>> {
        while let Some((pid, change)) = wrap::reap() {
            let is_command = self.command == Some(pid);
            match change {
                wrap::Change::Stopped { signal } if is_command => {
                    return Some(Turn::CommandStopped { signal });
                }
                wrap::Change::Stopped { .. } => {}
                wrap::Change::Ended(status) if is_command => {
                    self.command = None;
                    return Some(Turn::CommandEnded(status));
                }
                wrap::Change::Ended(status) => {
                    if let Some(helper) = &mut self.helper
                        && helper.pid == pid
                    {
                        helper.status = Some(status);
                    }
                }
            }
        }
        None
    }

    /// Its last reports come before the news of its end.
    fn hear_helper<T: Conclusion>(&mut self) -> Option<Turn<T>> {
        let helper = self.helper.as_mut()?;
        if let Some(report) = helper.link.receive() {
            self.remember(&report);
            return Some(Turn::Report(report));
        }
        let status = helper.status?;
        self.helper = None;
        Some(Turn::HelperEnded(status))
    }

    /// Keeps what the next helper must know, if this one dies.
    fn remember<T>(&mut self, report: &Report<T>) {
        match report {
            Report::Holding(changes) => self.changes.clone_from(changes),
            Report::Ready { since_first_tick } if self.origin.is_none() => {
                self.origin = Instant::now().checked_sub(*since_first_tick);
            }
            _ => {}
        }
    }

    fn sleep(&self, deadline: Option<Instant>) {
        let mut watched = vec![self.signals.descriptor()];
        if let Some(helper) = &self.helper {
            watched.extend(helper.link.descriptor());
        }
        if let Some(awaited) = &self.awaited {
            watched.push(awaited.as_fd());
        }
        watched.extend(self.tap.iter().flat_map(Tap::descriptors));
        wrap::wait_readable(&watched, deadline);
    }
}

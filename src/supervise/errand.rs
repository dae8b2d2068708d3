//! Work that may block for ever, done by a process that nobody has to wait for.
//!
//! A thread would not do: the wrapper must have only one, and a process cannot exit while one of
//! its threads sleeps on a stalled disk.

use std::io::{self, Read};
use std::marker::PhantomData;
use std::os::fd::RawFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use nix::unistd::Pid;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::link::{Link, send};
use crate::record::budgets;
use crate::record::threads::spawn;
use crate::wrap::{self, Terminal};

/// Its process ends, done or not, when this is dropped or we die.
pub(crate) struct Errand<T> {
    pid: Pid,
    link: Link,
    answer: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Errand<T> {
    /// `work` has no descriptor of ours but `keep`.
    pub(crate) fn start(keep: &[RawFd], work: impl FnOnce() -> T) -> io::Result<Errand<T>> {
        let (pid, socket) =
            wrap::fork_helper(Terminal::Shared, keep, |socket| serve(&socket, work))?;
        Ok(Errand::at(pid, socket))
    }

    /// `None` if the work is not done in that time.
    pub(crate) fn briefly(keep: &[RawFd], time: Duration, work: impl FnOnce() -> T) -> Option<T> {
        let deadline = Instant::now() + time;
        Errand::start(keep, work).ok()?.answer_by(deadline)
    }

    /// In a process that does not count as one of the job's.
    pub(crate) fn start_apart(
        terminal: Terminal,
        keep: &[RawFd],
        work: impl FnOnce() -> T,
    ) -> io::Result<Errand<T>> {
        let (pid, socket) = fork_apart(terminal, keep, |socket| serve(&socket, work))?;
        Ok(Errand::at(pid, socket))
    }

    fn at(pid: Pid, socket: UnixStream) -> Errand<T> {
        Errand {
            pid,
            link: Link::new(socket),
            answer: PhantomData,
        }
    }

    /// `None` if the work is not done by then.
    pub(crate) fn answer_by(&mut self, deadline: Instant) -> Option<T> {
        self.link.receive_by(deadline)
    }
}

impl<T> Drop for Errand<T> {
    fn drop(&mut self) {
        self.link.hang_up();
        wrap::reap_helper(self.pid, Instant::now() + budgets::REAPING);
    }
}

/// A helper that is no child of ours, if this is before the launch: from then on we adopt orphans.
pub(super) fn fork_apart(
    terminal: Terminal,
    keep: &[RawFd],
    work: impl FnOnce(UnixStream),
) -> io::Result<(Pid, UnixStream)> {
    let (pid, socket) = wrap::fork_helper(terminal, keep, |socket| {
        wrap::go_on_as_orphan();
        work(socket);
    })?;
    wrap::reap_helper(pid, Instant::now() + budgets::SIDE_FILE);
    Ok((pid, socket))
}

fn serve<T: Serialize>(socket: &UnixStream, work: impl FnOnce() -> T) {
    // Past a limit on threads, the work is done all the same: it seldom blocks.
    let _ = leave_on_hangup(socket);
    send(socket, &work());
}

fn leave_on_hangup(socket: &UnixStream) -> io::Result<()> {
    let mut socket = socket.try_clone()?;
    spawn("hangup", move || {
        // Nothing is ever sent, so this returns only when the other end is closed.
        let _ = socket.read_to_end(&mut Vec::new());
        wrap::leave();
    })?;
    Ok(())
}

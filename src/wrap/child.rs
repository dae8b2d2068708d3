//! Starting the command as `env` would, and learning how it ended.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd, RawFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::signal::SigSet;
use nix::unistd::Pid;

use super::descriptors::STANDARD_STREAMS;
use super::inherited::{was_closed, was_sigpipe_ignored};
use super::signals::Signals;
use super::user::User;

// What a shell gives for a command that could not be started.
const NOT_FOUND: u8 = 127;
const CANNOT_RUN: u8 = 126;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Status {
    Exited(i32),
    Killed { signal: i32, core_dumped: bool },
}

pub(crate) fn status_of_spawn_error(error: &io::Error) -> u8 {
    match error.kind() {
        io::ErrorKind::NotFound => NOT_FOUND,
        _ => CANNOT_RUN,
    }
}

impl Status {
    fn of_wait_status(raw: i32) -> Status {
        if libc::WIFSIGNALED(raw) {
            Status::Killed {
                signal: libc::WTERMSIG(raw),
                core_dumped: libc::WCOREDUMP(raw),
            }
        } else {
            Status::Exited(libc::WEXITSTATUS(raw))
        }
    }
}

/// In place of those that the command would inherit.
#[derive(Default)]
pub(crate) struct Streams {
    pub(super) stdout: Option<OwnedFd>,
    pub(super) stderr: Option<OwnedFd>,
}

pub(crate) struct Launch<'a> {
    pub(crate) words: &'a [OsString],
    /// They are added to the environment.
    pub(crate) variables: Vec<(&'a str, &'a OsStr)>,
    pub(crate) streams: Streams,
    pub(crate) user: Option<&'a User>,
}

/// Orphans then stay in our tree, and their CPU time is counted.
pub(crate) fn adopt_orphans(adopts: bool) {
    let _ = nix::sys::prctl::set_child_subreaper(adopts);
}

/// The child stays in our process group, so that the terminal treats the two as one job.
pub(crate) fn spawn(mut launch: Launch, signals: &Signals) -> io::Result<Pid> {
    adopt_orphans(true);
    signals.take_over_stops();
    let mut command = Command::new(&launch.words[0]);
    command.args(&launch.words[1..]);
    if let Some(user) = launch.user {
        launch.variables.extend(user.variables());
        launch.streams.give_to(user);
    }
    if let Some(stdout) = launch.streams.stdout {
        command.stdout(stdout);
    }
    if let Some(stderr) = launch.streams.stderr {
        command.stderr(stderr);
    }
    let user = launch.user.cloned();
    let mask = signals.inherited_mask;
    let was_sigchld_ignored = signals.was_sigchld_ignored;
    let prepare = move || {
        if let Some(user) = &user {
            user.assume()?;
        }
        restore_inheritance(mask, was_sigchld_ignored)
    };
    // SAFETY: we have one thread, so the child may make any call.
    unsafe { command.pre_exec(prepare) };
    let child = with_variables(&launch.variables, || command.spawn())?;
    Ok(Pid::from_raw(child.id() as i32))
}

/// `Command::env` would sort the child's environment. Ours is put back for a later attempt.
fn with_variables<T>(variables: &[(&str, &OsStr)], work: impl FnOnce() -> T) -> T {
    let mut earlier = Vec::new();
    for &(name, value) in variables {
        earlier.push((name, std::env::var_os(name)));
        set_variable(name, Some(value));
    }
    let done = work();
    for (name, value) in earlier {
        set_variable(name, value.as_deref());
    }
    done
}

fn set_variable(name: &str, value: Option<&OsStr>) {
    // SAFETY: we have one thread.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
}

impl Streams {
    /// Or the command could not open /dev/stdout.
    fn give_to(&self, user: &User) {
        for stream in self.stdout.iter().chain(&self.stderr) {
            let _ = std::os::unix::fs::fchown(stream, Some(user.uid), None);
        }
    }
}

/// Between fork and exec: undoes what we and the runtime have changed.
pub(super) fn restore_inheritance(mask: SigSet, was_sigchld_ignored: bool) -> io::Result<()> {
    if was_sigpipe_ignored() {
        ignore(libc::SIGPIPE);
    }
    if was_sigchld_ignored {
        ignore(libc::SIGCHLD);
    }
    for stream in STANDARD_STREAMS {
        if was_closed(stream) {
            // SAFETY: nothing uses a standard stream before the exec.
            unsafe { libc::close(stream) };
        }
    }
    mask.thread_set_mask()?;
    Ok(())
}

fn ignore(signal: i32) {
    // SAFETY: no handler is installed.
    unsafe { libc::signal(signal, libc::SIG_IGN) };
}

/// What has become of a child.
pub(crate) enum Change {
    Ended(Status),
    Stopped { signal: i32 },
}

/// Any child that has ended or stopped. Raw, because nix cannot tell of death by a real-time signal.
pub(crate) fn reap() -> Option<(Pid, Change)> {
    let mut raw = 0;
    // SAFETY: there is room for the one integer that it writes.
    let pid = unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG | libc::WUNTRACED) };
    if pid <= 0 {
        return None;
    }
    let change = if libc::WIFSTOPPED(raw) {
        Change::Stopped {
            signal: libc::WSTOPSIG(raw),
        }
    } else {
        Change::Ended(Status::of_wait_status(raw))
    };
    Some((Pid::from_raw(pid), change))
}

/// A descriptor that becomes readable when any process ends. Kernels before 5.3 have none.
pub(crate) fn end_of(pid: u32) -> Option<OwnedFd> {
    // SAFETY: pidfd_open takes two numbers.
    let descriptor = unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) };
    if descriptor < 0 {
        return None;
    }
    // SAFETY: it was just opened, and nothing else owns it.
    Some(unsafe { OwnedFd::from_raw_fd(descriptor as RawFd) })
}

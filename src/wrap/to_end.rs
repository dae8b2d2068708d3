//! Runs a program to its end, and passes on a request to stop.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::sys::prctl::set_pdeathsig;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::child::{Change, Status, reap, restore_inheritance};
use super::inherited::is_ignored;
use super::poll::wait_readable;
use super::signals::{Received, Signals};

/// Which process group a program runs in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Group {
    /// It can use the terminal.
    Ours,
    /// It cannot, but a stop reaches all that it has started.
    ItsOwn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Finish {
    Ended(Status),
    /// It succeeded, but some of what it started is still running.
    LeftProcesses,
    /// We were asked to stop. The program has ended, or was not started.
    Interrupted {
        signal: i32,
    },
    /// It was ended, since it would have waited for the terminal for ever.
    WantedTerminal,
}

/// A second request to stop kills the program.
pub(crate) fn run_to_end(
    command: &mut Command,
    group: Group,
    signals: &Signals,
) -> io::Result<Finish> {
    if let Some(stop) = next_stop(signals) {
        return Ok(Finish::Interrupted {
            signal: stop.number,
        });
    }
    let child = start(command, group, signals)?;
    let mut cut_short = None;
    loop {
        wait_readable(&[signals.descriptor()], None);
        while let Some(stop) = next_stop(signals) {
            match group {
                Group::Ours => stop.forward_to(child),
                Group::ItsOwn if cut_short.is_some() => end_group(child, Signal::SIGKILL),
                Group::ItsOwn => end_group(child, to_pass_on(stop)),
            }
            cut_short = Some(Finish::Interrupted {
                signal: stop.number,
            });
        }
        while let Some((pid, change)) = reap() {
            match change {
                _ if pid != child => {}
                Change::Ended(status) => return Ok(finish(child, group, status, cut_short)),
                Change::Stopped {
                    signal: libc::SIGTTIN | libc::SIGTTOU,
                } if group == Group::ItsOwn => {
                    end_group(child, Signal::SIGTERM);
                    cut_short.get_or_insert(Finish::WantedTerminal);
                }
                Change::Stopped { .. } => {}
            }
        }
    }
}

/// A group's id is not given out again while the group has members.
fn finish(leader: Pid, group: Group, status: Status, cut_short: Option<Finish>) -> Finish {
    let has_members = group == Group::ItsOwn && killpg(leader, None).is_ok();
    if let Some(finish) = cut_short {
        if has_members {
            // A shell's background jobs ignore Ctrl-C.
            end_group(leader, Signal::SIGTERM);
        }
        return finish;
    }
    if has_members && status == Status::Exited(0) {
        return Finish::LeftProcesses;
    }
    Finish::Ended(status)
}

fn start(command: &mut Command, group: Group, signals: &Signals) -> io::Result<Pid> {
    if group == Group::ItsOwn {
        command.process_group(0);
    }
    let mask = signals.inherited_mask;
    let was_sigchld_ignored = signals.was_sigchld_ignored;
    let prepare = move || {
        // Whoever kills us outright does not know of its group.
        set_pdeathsig(Signal::SIGTERM)?;
        restore_inheritance(mask, was_sigchld_ignored)
    };
    // SAFETY: the function makes only async-signal-safe calls.
    unsafe { command.pre_exec(prepare) };
    Ok(Pid::from_raw(command.spawn()?.id() as i32))
}

fn next_stop(signals: &Signals) -> Option<Received> {
    std::iter::from_fn(|| signals.next()).find(|&signal| signals.is_stop(signal))
}

/// Ctrl-C as it is, unless the program was started with that ignored.
fn to_pass_on(stop: Received) -> Signal {
    if stop.number == libc::SIGINT && !is_ignored(libc::SIGINT) {
        Signal::SIGINT
    } else {
        Signal::SIGTERM
    }
}

fn end_group(leader: Pid, signal: Signal) {
    let _ = killpg(leader, signal);
    let _ = killpg(leader, Signal::SIGCONT);
}

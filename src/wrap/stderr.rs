//! Writing to a stderr that may be closed, full, or another job's terminal.

use std::io;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::sys::signal::{SigSet, SigmaskHow, Signal};

use super::poll::wait_writable;
use super::signals::is_pending;

const PATIENCE: Duration = Duration::from_millis(200);
const LONG_PATIENCE: Duration = Duration::from_secs(10);
/// They are blocked, so a long wait has to look for them.
const ENDING_SIGNALS: [i32; 2] = [libc::SIGINT, libc::SIGTERM];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Urgency {
    /// It must not keep the job or its caller waiting.
    Passing,
    /// It is the reason for an exit status of our own.
    Needed,
}

/// Writes as much of `text` as stderr takes in time.
pub(crate) fn say(text: &str, urgency: Urgency) {
    let patience = match urgency {
        Urgency::Passing => PATIENCE,
        Urgency::Needed => LONG_PATIENCE,
    };
    // With SIGTTOU blocked, a write from the background does not stop us.
    let earlier_mask = SigSet::from(Signal::SIGTTOU).thread_swap_mask(SigmaskHow::SIG_BLOCK);
    write_until(text.as_bytes(), Instant::now() + patience);
    if let Ok(mask) = earlier_mask {
        let _ = mask.thread_set_mask();
    }
}

fn write_until(mut rest: &[u8], deadline: Instant) {
    let stderr = io::stderr();
    while !rest.is_empty() && await_room(deadline) {
        // A pipe that polls as writable takes this much without blocking.
        let piece = &rest[..rest.len().min(libc::PIPE_BUF)];
        match nix::unistd::write(&stderr, piece) {
            Ok(0) | Err(_) => return,
            Ok(written) => rest = &rest[written..],
        }
    }
}

fn await_room(deadline: Instant) -> bool {
    loop {
        if wait_writable(
            io::stderr().as_fd(),
            Some(deadline.min(Instant::now() + PATIENCE)),
        ) {
            return true;
        }
        if Instant::now() >= deadline || ENDING_SIGNALS.into_iter().any(is_pending) {
            return false;
        }
    }
}

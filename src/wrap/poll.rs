//! Waiting for descriptors, up to a deadline.

use std::os::fd::BorrowedFd;
use std::time::Instant;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

/// Sleeps until one of them can be read or is closed, or until `deadline`. True in the first case.
pub(crate) fn wait_readable(descriptors: &[BorrowedFd], deadline: Option<Instant>) -> bool {
    wait_for(PollFlags::POLLIN, descriptors, deadline)
}

pub(crate) fn wait_writable(descriptor: BorrowedFd, deadline: Option<Instant>) -> bool {
    wait_for(PollFlags::POLLOUT, &[descriptor], deadline)
}

fn wait_for(event: PollFlags, descriptors: &[BorrowedFd], deadline: Option<Instant>) -> bool {
    let mut watched: Vec<_> = descriptors
        .iter()
        .map(|&descriptor| PollFd::new(descriptor, event))
        .collect();
    let timeout = deadline.map_or(PollTimeout::NONE, timeout_until);
    poll(&mut watched, timeout).is_ok_and(|ready| ready > 0)
}

/// Rounded up, so that the deadline has passed when the wait is over.
fn timeout_until(deadline: Instant) -> PollTimeout {
    let left = deadline.saturating_duration_since(Instant::now());
    let milliseconds = left.as_micros().div_ceil(1000);
    PollTimeout::try_from(milliseconds).unwrap_or(PollTimeout::MAX)
}

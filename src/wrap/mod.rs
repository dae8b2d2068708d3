//! The child, its signals and its exit status. Knows nothing of GPUs.
//!
//! The wrapper has one thread and no signal handlers, so it may fork at any time.

mod channel;
mod child;
mod descriptors;
mod family;
mod flow;
mod helper;
mod inherited;
mod poll;
mod signals;
mod stat;
mod stderr;
mod stopping;
mod to_end;
mod user;

pub(crate) use channel::{Channel, open_channels};
pub(crate) use child::{
    Change, Launch, Status, Streams, adopt_orphans, end_of, reap, spawn, status_of_spawn_error,
};
pub(crate) use descriptors::{copy_inherited, release_descriptors};
pub(crate) use family::{descendants, signal_all};
pub(crate) use flow::{Awoken, PIECE_BYTES, Taken, Unwritten};
pub(crate) use helper::{
    Terminal, fork_helper, go_on_as_orphan, leave, reap_helper, signal_helper,
};
pub(crate) use poll::{wait_readable, wait_writable};
pub(crate) use signals::{Received, Signals, die_of};
pub(crate) use stat::name_of;
pub(crate) use stderr::{Urgency, say};
pub(crate) use stopping::{Waker, stop_with};
pub(crate) use to_end::{Finish, Group, run_to_end};
pub(crate) use user::User;

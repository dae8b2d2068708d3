//! Taking readings on schedule and writing them down.
//!
//! A [`session::Session`] is one recording. Its sampler reads the host, asks a thread per vendor
//! for the GPUs, and hands each record to two outlets, each behind a bounded queue of its own: the
//! file, and a feed for whoever analyses the run as it goes.

mod allowance;
pub(crate) mod budgets;
pub(crate) mod clock;
pub(crate) mod config;
mod counters;
pub(crate) mod feed;
pub(crate) mod file;
mod gpus;
pub(crate) mod handover;
pub(crate) mod header;
pub(crate) mod journal;
pub(crate) mod marks;
pub(crate) mod messages;
pub(crate) mod monitor;
pub(crate) mod recorder;
pub(crate) mod resume;
mod sampler;
pub(crate) mod secrets;
pub(crate) mod session;
pub(crate) mod settings;

mod surveyor;
pub(crate) mod threads;

// What the owner of a recording needs of the sources.
pub(crate) use crate::sources::Options as SourceOptions;
pub(crate) use crate::sources::host::is_running;

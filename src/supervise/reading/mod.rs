//! Reading the command's own numbers, from its output and its result files, into the marks file.
//!
//! The output passes through a *relay* for each stream, a process that does nothing but copy. It
//! offers each piece to the *listener*, another process, and goes on if that is dead or stuck. Neither
//! is a child of the wrapper, so they do not count as the job's, and the relays outlive it.

mod frames;
mod listener;
mod marks_so_far;
mod relay;
mod result_files;
mod tap;

pub(super) use self::result_files::ResultFiles;
pub(super) use self::tap::Tap;

use crate::record::clock::Moment;

/// Seconds since 1970.
fn now() -> f64 {
    Moment::now().unix
}

//! The one place that decides what we may replace or delete. It goes by what a file is, never by
//! its name alone.
//!
//! - A result never replaces readings. Only an export may replace an earlier export (`results`).
//! - A recording replaces a file only with `--force`, and never one that is being recorded (`lock`).
//! - Nothing is deleted that does not show itself to be a part of the run in question (`parts`).

pub(crate) mod owner;
#[cfg(target_os = "linux")]
pub(crate) mod parts;
pub(crate) mod results;

#[cfg(target_os = "linux")]
pub(crate) use crate::read::lock;

//! Reports: each is one HTML file that needs no network.

#[cfg(target_os = "linux")]
mod bench;
mod frame;
mod html;
mod jobs;
#[cfg(target_os = "linux")]
mod plot;
mod processes;
mod script;
mod timeline;

#[cfg(target_os = "linux")]
pub(crate) use self::bench::bench;
pub(crate) use self::jobs::{Repeat, overlay, report};

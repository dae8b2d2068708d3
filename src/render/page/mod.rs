//! Reports: each is one HTML file that needs no network.

#[cfg(target_os = "linux")]
mod bench;
mod frame;
mod html;
mod jobs;
mod plot;
mod processes;
mod script;
mod timeline;
mod trend;

#[cfg(target_os = "linux")]
pub(crate) use self::bench::bench;
pub(crate) use self::jobs::{Repeat, overlay, report};
pub(crate) use self::trend::trend;

//! A flight recorder for GPU benchmarks: it records GPU and host readings while something runs,
//! then says whether the result can be trusted.
//!
//! - [`Recorder`] records around a piece of Rust code.
//! - [`Monitor`] reads the GPUs now.
//! - [`Reader`] gives the records of a recording, or of another tool's log.
//! - [`analyze`] gives the verdict, the findings and the statistics. [`Analysis::builder`] does so
//!   for a phase, a window or other thresholds.
//! - [`Check`] passes or fails an analysis.
//! - [`compare`] says whether a change was the code or the machine, and [`Compare`] does so on other terms.
//!
//! The library installs no signal handlers and prints nothing. Turn off the default feature `cli`
//! to leave out what only the `gpu-record` program needs. The recorder and the monitor are there
//! only on Linux.

// Only the whole program on Linux uses everything.
#![cfg_attr(
    not(all(feature = "cli", target_os = "linux")),
    allow(dead_code, unused_imports)
)]

mod align;
mod analysis;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod bench;
#[cfg(feature = "cli")]
mod cli;
mod error;
#[cfg(feature = "cli")]
mod export;
mod files;
mod format;
#[cfg(test)]
mod manual;
mod offline;
mod read;
#[cfg(target_os = "linux")]
mod record;
#[cfg(feature = "cli")]
mod render;
#[cfg(feature = "cli")]
mod score;
#[cfg(target_os = "linux")]
mod sources;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod supervise;
mod text;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod wrap;

pub use analysis::{
    Analysis, Answer, Better, Change, Check, CheckCase, CheckOutcome, Compare, Comparison,
    Conclusion, EnergySource, Finding, GpuSummary, Happening, Level, NotChecked, PhaseSummary,
    RunOverview, Spread, Statistics, ThrottledTime, Verdict,
};
/// The program's entry point. Not part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as __main;
pub use error::{Error, ErrorKind};
pub use format::{
    Device, Event, GpuProcess, GpuStatus, HostInfo, Mark, MemoryPressure, Metric, MigInstance,
    Owner, ProcessKind, Record, Run, RunSummary, Sample, Snapshot,
};
pub use offline::{AnalysisBuilder, analyze, compare};
pub use read::Reader;
#[cfg(target_os = "linux")]
pub use record::monitor::{Monitor, MonitorBuilder};
#[cfg(target_os = "linux")]
pub use record::recorder::{Recorder, RecorderBuilder};

/// Property tests run the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}

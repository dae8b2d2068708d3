//! Puts the runs of a job onto one time axis: seconds after the job's first sample.
//!
//! An [`Aligner`] takes records and emits [`Step`]s, which say what time each sample stands for,
//! whether it is in the window and its phase, and whether an earlier run has counted it. The
//! analysis and the exports both work from these, so they cannot disagree. No I/O.

mod aligner;
mod axis;
mod cadence;
mod damage;
mod gpu_track;
mod host_track;
mod job;
mod late_marks;
mod phases;
mod roster;
mod run;
mod run_clock;
mod run_gpus;
mod schedule;
mod selection;
mod step;
mod stretch;
mod window;

pub(crate) use aligner::{Aligner, Outline};
pub(crate) use cadence::{GapRule, Interval};
pub(crate) use damage::Damage;
pub(crate) use job::Settings;
pub(crate) use late_marks::LateMarks;
pub(crate) use phases::{PhaseId, PhaseNames};
pub(crate) use roster::{GpuId, HostId};
pub(crate) use selection::{Bound, Selection};
pub(crate) use step::{
    EventStep, GpuEnd, GpuStep, HostStep, Placement, RunExtent, RunHeading, Step, Subject, Tick,
};
pub(crate) use stretch::Stretch;
pub(crate) use window::Window;

//! What alignment emits.

use super::cadence::Interval;
use super::damage::Damage;
use super::phases::PhaseId;
use super::roster::{GpuId, HostId};
use super::stretch::Stretch;
use super::window::Window;
use crate::format::{Condition, Device, Event, Mark, Run, RunSummary, Sample};

/// Takes each step as it is made.
pub(super) type Emit<'a> = &'a mut dyn FnMut(Step);

/// Runs come one after another, each from `RunBegins` to `RunEnds`. Lines keep their order.
pub(crate) enum Step<'a> {
    RunBegins(RunHeading<'a>),
    /// Once: at the run's first sample, or at its end if it has none.
    RunPlaced(Placement),
    /// The first line of each of its parts.
    RunLine(&'a Run),
    /// A `device` line of a selected GPU, with its id if it corrects an earlier one.
    DeviceLine(&'a Device, Option<GpuId>),
    /// A selected GPU has its first sample or event of this run. Nothing else of it comes earlier.
    GpuJoins(GpuId, &'a Device),
    TickOpens(Tick<'a>),
    /// The host's part of the open tick.
    Host(HostStep<'a>),
    Gpu(GpuStep<'a>),
    /// A sample of a host without GPUs, if it is in the window. `Host` has accounted for it.
    SampleWithoutGpu {
        sample: &'a Sample,
        time: f64,
    },
    /// No more samples of the tick at this time will come.
    TickCloses(f64),
    /// A phase was named, by a mark or by a sample's own key. `PhaseBegins` follows in due time.
    PhaseNamed {
        phase: PhaseId,
        /// It began before the file did, as in a later part of a rotated run.
        lacks_start: bool,
    },
    /// The tick that has just closed passed the phase's start. No time if no tick ever did.
    PhaseBegins {
        phase: PhaseId,
        time: Option<f64>,
    },
    Mark(MarkStep<'a>),
    Event(EventStep<'a>),
    SummaryLine(&'a RunSummary),
    /// One of the run's files has been read to its end.
    FileEnds {
        name: &'a str,
        condition: &'a Condition,
        damage: Damage,
    },
    GpuLeaves(GpuEnd<'a>),
    RunEnds(RunExtent),
}

pub(crate) struct RunHeading<'a> {
    /// Its first file.
    pub(crate) path: &'a str,
    /// `None` for another tool's log.
    pub(crate) line: Option<&'a Run>,
    pub(crate) host: HostId,
    /// For a log that names no host, its file stands for one.
    pub(crate) host_name: &'a str,
}

#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// Of its first sample.
    pub(crate) unix: Option<f64>,
    /// How long it had run by then. Earlier parts may be gone.
    pub(crate) earlier_s: f64,
    /// If not, each tick is taken as one second.
    pub(crate) is_timed: bool,
    /// It began before the earlier runs ended, as ranks do.
    pub(crate) is_beside_earlier: bool,
    /// `--from` and `--to`.
    pub(crate) bounds: Stretch,
}

pub(crate) struct Tick<'a> {
    pub(crate) time: f64,
    pub(crate) seq: Option<u64>,
    /// Some of the time since the last one is in the window.
    pub(crate) touches_window: bool,
    /// The name of its phase, in a run whose samples may name another, since marks came late.
    pub(crate) true_phase: Option<&'a str>,
}

pub(crate) struct HostStep<'a> {
    pub(crate) sample: &'a Sample,
    pub(crate) interval: Interval,
    /// For what belongs to this run alone, such as its command.
    pub(crate) own_window: Window<'a>,
    /// Less what an earlier run on this host has counted.
    pub(crate) window: Window<'a>,
    /// Time in `window` since the last sample, a gap included.
    pub(crate) seconds: f64,
    /// Its gauges count: it is in `window`.
    pub(crate) is_counted: bool,
}

pub(crate) struct GpuStep<'a> {
    pub(crate) id: GpuId,
    pub(crate) device: &'a Device,
    pub(crate) sample: &'a Sample,
    /// Its tick, by the log's own time.
    pub(crate) time: f64,
    /// From its last tick to this one. Phases and energy go by ticks.
    pub(crate) ticks: Interval,
    /// From the last reading of its gauges to this one, which a slow driver delays.
    pub(crate) read: Stretch,
    /// The start of the run, if this first sample comes a gap after it.
    pub(crate) missed_start: Option<Stretch>,
    /// Less what an earlier run has counted of this GPU.
    pub(crate) window: Window<'a>,
    /// For the phases' energy: every phase, less what an earlier run with marks has counted.
    pub(crate) phases_window: Window<'a>,
    /// The seconds of `read` that are in `window`.
    pub(crate) weight: f64,
    /// That of the middle of `read`.
    pub(crate) phase: PhaseId,
    /// It is in the window and the phase that were asked for.
    pub(crate) is_selected: bool,
    /// And no earlier run has counted that time.
    pub(crate) is_counted: bool,
}

pub(crate) struct MarkStep<'a> {
    pub(crate) mark: &'a Mark,
    pub(crate) time: f64,
    /// The one that it starts, or else reports on.
    pub(crate) phase: PhaseId,
    /// Between `--from` and `--to`.
    pub(crate) is_in_bounds: bool,
    /// And in the phase that was asked for.
    pub(crate) is_selected: bool,
}

pub(crate) struct EventStep<'a> {
    pub(crate) event: &'a Event,
    pub(crate) time: f64,
    pub(crate) subject: Subject<'a>,
    pub(crate) is_in_window: bool,
}

/// What an event is about.
#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    /// Also for a GPU that has neither a `device` line nor samples.
    Host,
    Gpu(GpuId, &'a Device),
    UnselectedGpu,
}

pub(crate) struct GpuEnd<'a> {
    pub(crate) id: GpuId,
    /// Its index in this run.
    pub(crate) gpu_index: u32,
    /// The end of the run, if the GPU dropped out of the log a gap before it.
    pub(crate) missed_end: Option<Stretch>,
    pub(crate) window: Window<'a>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct RunExtent {
    /// From its first sample to its last, in or out of the window.
    pub(crate) span: Option<Stretch>,
    pub(crate) ticks: u64,
    pub(crate) ticks_in_window: u64,
    /// The window goes on after its last sample.
    pub(crate) is_outlasted: bool,
}

//! What the lines of a log say, in the same terms for every format.

use super::faults::{ErrorLine, Fault};
use super::holds::Holds;
use crate::format::{Device, MetricSet, Sample};

/// What one line says.
pub(super) enum Observation {
    Row(Row),
    /// Readings of a row that takes several lines, and comes later.
    Part,
    /// The GPUs take their turns anew, as after a repeated header.
    SweepStart,
    /// The same, with the time of the rows that follow, as from `date` in a shell's loop.
    DateLine(Stamp),
    /// A blank line, a comment or the like.
    Nothing,
    /// A row that cannot be read. It still took a GPU's turn.
    DamagedRow,
    Error(ErrorLine),
    /// Any other line that does not belong.
    Stray,
}

impl Observation {
    pub(super) fn has_readings(&self) -> bool {
        matches!(self, Observation::Row(_) | Observation::Part)
    }
}

/// Readings that were taken together.
pub(super) struct Row {
    /// `None` if the row has no time of its own.
    pub(super) stamp: Option<Stamp>,
    /// The host or run that it names; empty if it names none.
    pub(super) origin: String,
    /// At least one.
    pub(super) gpus: Vec<GpuObservation>,
}

impl Row {
    /// `None` without any GPU.
    pub(super) fn of(stamp: Option<Stamp>, gpus: Vec<GpuObservation>) -> Option<Row> {
        (!gpus.is_empty()).then(|| Row {
            stamp,
            origin: String::new(),
            gpus,
        })
    }
}

/// One GPU's part of a row.
#[derive(Default)]
pub(super) struct GpuObservation {
    /// Without times, with counters as logged, and with an index only if one was logged.
    pub(super) sample: Sample,
    /// What the row says of the GPU itself: names and address as logged, and no index or time.
    pub(super) device: Device,
    /// A UUID, a bus id or a serial number, which tells it apart if it has no index.
    pub(super) identity: Option<String>,
    pub(super) fault: Option<Fault>,
    /// What the row says of throttling in terms that a sample does not have.
    pub(super) holds: Holds,
}

impl GpuObservation {
    /// As in our own export of a machine without a GPU.
    pub(super) fn is_of_host_alone(&self) -> bool {
        let offered = self.sample.readings.offered();
        let names_a_gpu = self.sample.gpu_index.is_some() || self.identity.is_some();
        !names_a_gpu
            && !offered.is_empty()
            && offered.and(MetricSet::GPU).is_empty()
            && self.sample.gpu_throttle_reasons.is_none()
    }
}

/// A time as a log gives it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stamp {
    pub(super) moment: Moment,
    /// It was written as hours and minutes, so several rows may share it.
    pub(super) lacks_seconds: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Moment {
    /// Seconds since 1970.
    Unix(f64),
    /// Seconds into a period that wraps: a day, or the hour that a spreadsheet's `mm:ss.0` leaves.
    Cyclic { seconds: f64, period_s: f64 },
    /// Seconds since the log's start.
    Elapsed(f64),
}

impl Stamp {
    pub(super) fn with_seconds(moment: Moment) -> Stamp {
        Stamp {
            moment,
            lacks_seconds: false,
        }
    }
}

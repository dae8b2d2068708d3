//! What a format to export must do. Times are seconds after the job's first sample.

use std::io;

use crate::align::Stretch;
use crate::format::{Device, Record, Sample};

/// The run that lines belong to.
#[derive(Default)]
#[cfg_attr(
    not(feature = "parquet"),
    expect(dead_code, reason = "only Parquet has them all")
)]
pub(super) struct Origin {
    pub(super) path: String,
    pub(super) run_id: Option<String>,
    pub(super) host: Option<String>,
    pub(super) commit: Option<String>,
    /// As a JSON object.
    pub(super) labels: Option<String>,
}

/// Where a line lies.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) origin: &'a Origin,
    /// The GPU that it is about, if any.
    pub(super) device: Option<&'a Device>,
    /// 0 for a line that has none.
    pub(super) time: f64,
}

pub(super) trait Sink {
    fn begin_run(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn write_sample(&mut self, sample: &Sample, place: Place) -> io::Result<()>;

    /// Every line but a sample. Formats that are rows have no room for them.
    fn write_other(&mut self, _record: &Record, _place: Place) -> io::Result<()> {
        Ok(())
    }

    /// A GPU gave no readings for this long. Rows show that by themselves.
    fn write_outage(&mut self, _gpu_index: u32, _stretch: Stretch, _: Place) -> io::Result<()> {
        Ok(())
    }

    /// The phase that was asked for ends here, at a mark that is not itself exported.
    fn leave_phase(&mut self, _time: f64) -> io::Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()>;
}

//! A sample as a row. The columns are the same for every file, so that exports can be joined.

use std::borrow::Cow;

use super::sink::Place;
use crate::format::{Metric, Sample};

pub(super) struct Column {
    pub(super) name: &'static str,
    pub(super) getter: Getter,
}

type TextGetter = for<'a> fn(&'a Sample, Place<'a>) -> Option<Cow<'a, str>>;

#[derive(Clone, Copy)]
pub(super) enum Getter {
    Text(TextGetter),
    Count(fn(&Sample) -> Option<u64>),
    /// Parquet has its 64 bits as a signed number, since Spark reads no unsigned one as an integer.
    Mask(fn(&Sample, Place) -> Option<u64>),
    Seconds(fn(&Sample) -> Option<f64>),
    Reading(Metric),
}

pub(super) fn columns() -> Vec<Column> {
    use Getter::{Count, Mask, Reading, Seconds, Text};
    let column = |name, getter| Column { name, getter };
    let mut columns = vec![
        column("run_id", Text(|_, place| text(&place.origin.run_id))),
        column("host", Text(|_, place| text(&place.origin.host))),
        column("unix", Seconds(|sample| sample.unix)),
        column("elapsed_s", Seconds(|sample| sample.elapsed_s)),
        column("seq", Count(|sample| sample.seq)),
        column("phase", Text(|sample, _| text(&sample.phase))),
        column("gpu_index", Count(|sample| sample.gpu_index.map(u64::from))),
        column("gpu_uuid", Text(|_, place| text(&place.device?.gpu_uuid))),
        column("gpu_name", Text(|_, place| text(&place.device?.gpu_name))),
        column(
            "gpu_throttle_reasons",
            Mask(|sample, _| sample.gpu_throttle_reasons),
        ),
    ];
    for &metric in Metric::ALL {
        columns.push(column(metric.key(), Reading(metric)));
    }
    columns.extend([
        column("gpu_throttle", Text(reason_names)),
        column("gpu_processes", Text(|sample, _| json(sample.processes()?))),
        column("gpu_mig", Text(|sample, _| json(sample.mig_instances()?))),
        // Without it, a log that shows only some reasons would read back as free of them all.
        column(
            "gpu_observable_throttle_reasons",
            Mask(|_, place| place.device?.gpu_observable_throttle_reasons),
        ),
    ]);
    columns
}

/// What tells a fleet's runs apart. Only Parquet stores such repeated text in little space.
#[cfg(feature = "parquet")]
pub(super) fn columns_of_runs() -> [Column; 3] {
    let column = |name, getter| Column {
        name,
        getter: Getter::Text(getter),
    };
    [
        column("commit", |_, place| text(&place.origin.commit)),
        column("labels", |_, place| text(&place.origin.labels)),
        column("gpu_driver_version", |_, place| {
            text(&place.device?.gpu_driver_version)
        }),
    ]
}

fn text(value: &Option<impl AsRef<str>>) -> Option<Cow<'_, str>> {
    Some(Cow::Borrowed(value.as_ref()?.as_ref()))
}

fn reason_names<'a>(sample: &'a Sample, _: Place<'a>) -> Option<Cow<'a, str>> {
    let names: Vec<_> = sample.reasons()?.names().collect();
    json(&names)
}

/// A list is a cell of JSON text.
fn json(list: &[impl serde::Serialize]) -> Option<Cow<'static, str>> {
    serde_json::to_string(list).ok().map(Cow::Owned)
}

//! The lines as the report's script reads them.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::bucket::Bucket;
use super::processes::ProcessUse;
use crate::format::number::plain_number;
use crate::format::{Metric, Unit};

const GIB: f64 = (1 << 30) as f64;

#[derive(Serialize)]
pub(crate) struct Charts {
    /// The job's time 0, in seconds since 1970.
    pub(crate) origin_unix: Option<f64>,
    pub(crate) is_timed: bool,
    /// The width of a bucket, if any holds several samples.
    #[serde(skip)]
    pub(crate) thinned_to_s: Option<f64>,
    /// Around findings it is not thinned.
    #[serde(skip)]
    pub(crate) has_focus: bool,
    /// By id.
    pub(super) gpus: Vec<Line>,
    pub(super) hosts: Vec<Line>,
    pub(super) phases: Vec<Band>,
    /// With `--phase`.
    #[serde(skip)]
    pub(crate) selected_phase: Option<String>,
    #[serde(skip)]
    pub(crate) has_more_phases: bool,
    #[serde(skip)]
    pub(crate) has_phases_side_by_side: bool,
    #[serde(skip)]
    pub(crate) processes: Vec<ProcessUse>,
    #[serde(skip)]
    pub(crate) has_more_processes: bool,
}

#[derive(Serialize)]
pub(super) struct Band {
    pub(super) name: String,
    pub(super) from_s: f64,
    pub(super) to_s: f64,
}

#[derive(Default, Serialize)]
pub(super) struct Line {
    name: String,
    /// From the first sample of the bucket before to each one's first.
    steps_ms: Vec<i64>,
    /// From each bucket's first sample to its last. Empty if all are 0.
    lengths_ms: Vec<i64>,
    /// The positions of buckets that follow a gap.
    gaps: Vec<usize>,
    /// Likewise of brief ones.
    briefs: Vec<usize>,
    /// A digit for each bucket.
    throttled: String,
    /// By key.
    values: BTreeMap<&'static str, Curve>,
}

/// A value for each bucket. Power is in W, and memory in GiB.
#[derive(Default, Serialize)]
struct Curve {
    mean: Vec<Value>,
    /// These are empty if they never differ from the mean.
    lowest: Vec<Value>,
    highest: Vec<Value>,
}

impl Charts {
    /// When the phase first began.
    pub(crate) fn start_of(&self, phase: &str) -> Option<f64> {
        let band = self.phases.iter().find(|band| band.name == phase)?;
        Some(band.from_s)
    }
}

impl Line {
    pub(super) fn new(name: String, buckets: &[Bucket], metrics: &[Metric]) -> Line {
        let mut line = Line {
            name,
            ..Line::default()
        };
        let mut last_ms = 0;
        for (position, bucket) in buckets.iter().enumerate() {
            let first_ms = milliseconds(bucket.times.from);
            line.steps_ms.push(first_ms.saturating_sub(last_ms));
            line.lengths_ms.push(milliseconds(bucket.times.seconds()));
            last_ms = first_ms;
            if bucket.follows_gap {
                line.gaps.push(position);
            }
            if bucket.is_brief {
                line.briefs.push(position);
            }
            line.throttled.push(char::from(b'0' + bucket.throttled));
        }
        if line.lengths_ms.iter().all(|&length| length == 0) {
            line.lengths_ms.clear();
        }
        for (place, &metric) in metrics.iter().enumerate() {
            if buckets.iter().any(|bucket| bucket.values[place].count > 0) {
                let curve = Curve::new(buckets, place, metric.unit());
                line.values.insert(metric.key(), curve);
            }
        }
        line
    }
}

impl Curve {
    fn new(buckets: &[Bucket], place: usize, unit: Unit) -> Curve {
        let all_values = || buckets.iter().map(|bucket| bucket.values[place]);
        let any_differ = all_values().any(|values| values.lowest < values.highest);
        let mut curve = Curve::default();
        for values in all_values() {
            curve.mean.push(shown(values.mean, unit));
            if any_differ {
                curve.lowest.push(shown(values.lowest, unit));
                curve.highest.push(shown(values.highest, unit));
            }
        }
        curve
    }
}

fn milliseconds(seconds: f64) -> i64 {
    (seconds * 1e3).round() as i64
}

/// With no more digits than a chart can show. NaN becomes null.
fn shown(value: f32, unit: Unit) -> Value {
    let value = f64::from(value);
    let rounded = match unit {
        Unit::Milliwatts => (value / 1e3 * 10.0).round() / 10.0,
        Unit::Bytes => (value / GIB * 100.0).round() / 100.0,
        _ => (value * 10.0).round() / 10.0,
    };
    plain_number(rounded)
}

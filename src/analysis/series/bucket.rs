//! One line's samples in one slice of time.

use crate::align::Stretch;
use crate::analysis::facts::ByCause;
use crate::format::{Metric, Sample};

pub(super) const GPU_METRICS: &[Metric] = &[
    Metric::Utilization,
    Metric::ClockSm,
    Metric::Power,
    Metric::PowerPeak,
    Metric::PowerLimit,
    Metric::Temperature,
    Metric::MemoryUsed,
    Metric::SmActivity,
    Metric::TensorActivity,
    Metric::DramActivity,
];
pub(super) const HOST_METRICS: &[Metric] = &[Metric::HostCpu, Metric::HostAvailable];
const MOST_METRICS: usize = GPU_METRICS.len();

/// The bits of [`Bucket::throttled`], as the page's script reads them.
const POWER_BIT: u8 = 1;
const THERMAL_BIT: u8 = 2;
const HARDWARE_BIT: u8 = 4;

#[derive(Clone, Copy)]
pub(super) struct Bucket {
    /// Which slice of the job's time it is.
    pub(super) number: u64,
    /// From its first sample to its last.
    pub(super) times: Stretch,
    /// In the order of the line's metrics.
    pub(super) values: [Values; MOST_METRICS],
    pub(super) throttled: u8,
    pub(super) follows_gap: bool,
    /// Only some gauges were asked for, so a missing value is no outage.
    pub(super) is_brief: bool,
    /// It lies around a finding, and is never merged.
    pub(super) is_in_focus: bool,
}

/// Those of one metric. Without any, each figure is NaN.
#[derive(Clone, Copy)]
pub(super) struct Values {
    pub(super) lowest: f32,
    pub(super) highest: f32,
    pub(super) mean: f32,
    pub(super) count: u32,
}

impl Values {
    fn of(value: Option<f64>) -> Values {
        let number = value.map_or(f32::NAN, |value| value as f32);
        Values {
            lowest: number,
            highest: number,
            mean: number,
            count: value.is_some().into(),
        }
    }

    fn absorb(&mut self, other: Values) {
        if self.count == 0 {
            *self = other;
        } else if other.count > 0 {
            self.lowest = self.lowest.min(other.lowest);
            self.highest = self.highest.max(other.highest);
            self.count = self.count.saturating_add(other.count);
            self.mean += (other.mean - self.mean) * other.count as f32 / self.count as f32;
        }
    }
}

impl Bucket {
    pub(super) fn new(number: u64, time: f64, sample: &Sample, metrics: &[Metric]) -> Bucket {
        let mut values = [Values::of(None); MOST_METRICS];
        for (place, &metric) in metrics.iter().enumerate() {
            values[place] = Values::of(sample.get(metric));
        }
        Bucket {
            number,
            times: Stretch::instant(time),
            values,
            throttled: 0,
            follows_gap: false,
            is_brief: sample.brief,
            is_in_focus: false,
        }
    }

    pub(super) fn add_throttling(&mut self, seconds: ByCause<f64>) {
        if seconds.power > 0.0 {
            self.throttled |= POWER_BIT;
        }
        if seconds.thermal > 0.0 {
            self.throttled |= THERMAL_BIT;
        }
        if seconds.hardware > 0.0 {
            self.throttled |= HARDWARE_BIT;
        }
    }

    fn takes_in(&self, later: &Bucket) -> bool {
        let is_no_later = later.times.from <= self.times.to;
        let is_thinned = !self.is_in_focus && !later.is_in_focus;
        is_no_later || (is_thinned && self.number >= later.number)
    }

    fn absorb(&mut self, later: &Bucket) {
        for (values, &others) in self.values.iter_mut().zip(&later.values) {
            values.absorb(others);
        }
        self.times.to = self.times.to.max(later.times.to);
        self.throttled |= later.throttled;
        self.is_brief &= later.is_brief;
    }
}

/// Appends `bucket`, or merges it into the last if that is of the same slice.
pub(super) fn append(line: &mut Vec<Bucket>, bucket: Bucket) {
    match line.last_mut() {
        Some(last) if last.takes_in(&bucket) => last.absorb(&bucket),
        _ => line.push(bucket),
    }
}

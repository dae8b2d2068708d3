//! Takes the readings that the others rule out from a sample, before anything is made of it.

use std::borrow::Cow;

use crate::align::GpuStep;
use crate::analysis::facts::{Gpu, Seen};
use crate::analysis::findings::sensors::Misreading;
use crate::format::{Device, Metric, MetricSet, Sample};

/// An H200's peaks reach 1.4 times its limit, and a limit can be set under what a GPU must draw.
const MOST_OVER_LIMIT: [(Metric, f64); 2] = [(Metric::Power, 2.0), (Metric::PowerPeak, 3.0)];
/// For a laptop that states no limit. The highest are 175 W, which stays under twice this.
const LAPTOP_LIMIT_MW: f64 = 100e3;
const FULL_UTILIZATION_PCT: f64 = 80.0;
/// Copies use no SM. They show in these, or leave the power under this share of the limit.
const COPY_BYTES_PER_S: f64 = 1e9;
const COPY_SHARE_OF_LIMIT: f64 = 0.3;

const ACTIVITIES: MetricSet = MetricSet::of(&[
    Metric::SmActivity,
    Metric::TensorActivity,
    Metric::DramActivity,
]);

/// Notes in `gpu` what it takes out inside the window.
pub(super) fn sift<'a>(step: &GpuStep<'a>, gpu: &mut Gpu) -> Cow<'a, Sample> {
    let sample = step.sample;
    let limit_mw = highest_limit_mw(sample, step.device, gpu);
    let mut believed = Cow::Borrowed(sample);
    for (misreading, metrics) in [
        (Misreading::Zeros, zeros(sample)),
        (Misreading::Power, impossible_power(sample, limit_mw)),
        (Misreading::Clock, stopped_clock(sample)),
        (Misreading::Activity, dead_activity(sample, limit_mw)),
    ] {
        for metric in metrics.iter() {
            believed.to_mut().readings.fail(metric);
        }
        if !metrics.is_empty() && step.is_counted {
            let seen = Seen::from(Some(step.read));
            gpu.misreadings
                .entry(misreading)
                .or_default()
                .add(step.weight, seen);
        }
    }
    if is_all_zeros(sample) {
        believed.to_mut().gpu_throttle_reasons = None;
    }
    believed
}

fn highest_limit_mw(sample: &Sample, device: &Device, gpu: &Gpu) -> Option<f64> {
    let limits = [
        sample.get(Metric::PowerLimit),
        device.gpu_power_limit_mw.map(|limit| limit as f64),
        device.gpu_power_limit_max_mw.map(|limit| limit as f64),
        gpu.load.highest_limit_mw(),
    ];
    let highest_mw = limits.into_iter().flatten().fold(0.0, f64::max);
    if highest_mw > 0.0 {
        Some(highest_mw)
    } else if device.is_of_laptop() {
        Some(LAPTOP_LIMIT_MW)
    } else {
        None
    }
}

/// As from Jetson's driver, which answers what it does not know with 0.
fn is_all_zeros(sample: &Sample) -> bool {
    let is_zero = |metric| sample.get(metric) == Some(0.0);
    if !is_zero(Metric::Power) && !is_zero(Metric::Temperature) {
        return false;
    }
    let signs_of_life = [
        Metric::Power,
        Metric::Temperature,
        Metric::ClockSm,
        Metric::Utilization,
    ];
    signs_of_life
        .iter()
        .all(|&metric| sample.get(metric).is_none_or(|value| value == 0.0))
}

/// No GPU that answers draws no power, and none is at exactly 0 °C.
fn zeros(sample: &Sample) -> MetricSet {
    let mut doubted = MetricSet::of(&[Metric::Power, Metric::Temperature]);
    if is_all_zeros(sample) {
        doubted = MetricSet::GPU;
    }
    let mut zeros = MetricSet::default();
    for (metric, value) in sample.readings.among(doubted) {
        if value == 0.0 {
            zeros.insert(metric);
        }
    }
    zeros
}

fn impossible_power(sample: &Sample, limit_mw: Option<f64>) -> MetricSet {
    let mut impossible = MetricSet::default();
    for (metric, factor) in MOST_OVER_LIMIT {
        if let (Some(power_mw), Some(limit_mw)) = (sample.get(metric), limit_mw)
            && power_mw > limit_mw * factor
        {
            impossible.insert(metric);
        }
    }
    impossible
}

/// Some GPUs' clocks do read 0 at rest.
fn stopped_clock(sample: &Sample) -> MetricSet {
    let is_at_work = sample.get(Metric::Utilization) >= Some(FULL_UTILIZATION_PCT);
    if is_at_work && sample.get(Metric::ClockSm) == Some(0.0) {
        return MetricSet::of(&[Metric::ClockSm]);
    }
    MetricSet::default()
}

/// Even one block on one SM shows as some activity.
fn dead_activity(sample: &Sample, limit_mw: Option<f64>) -> MetricSet {
    let is_contradicted = sample.get(Metric::SmActivity) == Some(0.0)
        && sample.get(Metric::Utilization) >= Some(FULL_UTILIZATION_PCT);
    if !is_contradicted || may_be_copying(sample, limit_mw) {
        return MetricSet::default();
    }
    let mut dead = MetricSet::default();
    for (metric, percent) in sample.readings.among(ACTIVITIES) {
        if percent == 0.0 {
            dead.insert(metric);
        }
    }
    dead
}

fn may_be_copying(sample: &Sample, limit_mw: Option<f64>) -> bool {
    if sample.get(Metric::TensorActivity) > Some(0.0) {
        return false;
    }
    let links = [
        Metric::PcieTx,
        Metric::PcieRx,
        Metric::NvlinkTx,
        Metric::NvlinkRx,
    ];
    let has_traffic = links
        .iter()
        .any(|&link| sample.get(link) >= Some(COPY_BYTES_PER_S));
    let draws_little = match (sample.get(Metric::Power), limit_mw) {
        (Some(power_mw), Some(limit_mw)) => power_mw < limit_mw * COPY_SHARE_OF_LIMIT,
        _ => false,
    };
    has_traffic || draws_little || sample.get(Metric::DramActivity) > Some(0.0)
}

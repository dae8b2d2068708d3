//! Each GPU's facts as its summary.

use crate::analysis::facts::{Facts, Gpu, Tally};
use crate::analysis::result::{GpuSummary, Holdback, ThrottledTime};
use crate::analysis::stats::tidy;
use crate::analysis::thresholds::Thresholds;
use crate::format::{MemoryPressure, Metric, MetricSet, Reasons};

/// By host, then index.
pub(super) fn summaries(facts: &Facts, thresholds: &Thresholds) -> Vec<GpuSummary> {
    let mut gpus = Vec::new();
    for gpu in &facts.gpus {
        gpus.push(summary(gpu, facts.host_name(gpu.host), thresholds));
    }
    // Shorter names first, so that node9 comes before node10.
    gpus.sort_by_cached_key(|gpu| {
        (
            gpu.host.as_ref().map(String::len),
            gpu.host.clone(),
            gpu.gpu_index,
        )
    });
    gpus
}

fn summary(gpu: &Gpu, host: Option<String>, thresholds: &Thresholds) -> GpuSummary {
    let mut summary = GpuSummary {
        host,
        gpu_index: gpu.device.gpu_index,
        gpu_uuid: gpu.device.gpu_uuid.clone(),
        gpu_name: gpu.device.gpu_name.clone(),
        samples: gpu.samples,
        covered_s: reported(gpu, gpu.observed_s),
        loaded_s: None,
        energy_j: None,
        energy_source: None,
        throttled_s: ThrottledTime {
            power: throttled_s(gpu, &gpu.throttled.power),
            thermal: throttled_s(gpu, &gpu.throttled.thermal),
            hardware: throttled_s(gpu, &gpu.throttled.hardware),
        },
        busy_clock_mhz: gpu.busy_clock.get().map(tidy),
        gpu_clock_locked_mhz: gpu.locked_mhz,
        memory_pressure: gpu
            .fullest
            .map(|peak| MemoryPressure::from_ratio(peak.share)),
        metrics: gpu.metrics.statistics(),
        device: gpu.device.clone(),
        holdback: holdback(gpu, thresholds),
        partly_read: partly_read(gpu, thresholds),
    };
    if gpu.shows_load() || gpu.has_worked() {
        summary.loaded_s = reported(gpu, gpu.loaded_s);
    }
    if gpu.energy.disbelieved_s() > 0.0 {
        summary.metrics.remove(Metric::Energy.key());
    }
    if gpu.energy.is_known() {
        summary.covered_s = reported(gpu, gpu.energy.covered_s);
        summary.energy_j = Some(tidy(gpu.energy.joules));
        summary.energy_source = Some(gpu.energy.source());
    }
    summary
}

fn reported(gpu: &Gpu, seconds: f64) -> Option<f64> {
    if gpu.is_timed {
        Some(tidy(seconds))
    } else {
        None
    }
}

fn throttled_s(gpu: &Gpu, tally: &Tally) -> Option<f64> {
    if tally.is_observable {
        reported(gpu, tally.seconds())
    } else {
        None
    }
}

fn holdback(gpu: &Gpu, thresholds: &Thresholds) -> Holdback {
    let tallies = &gpu.throttled;
    let all = [tallies.power, tallies.thermal, tallies.hardware];
    let with_a_tally =
        Reasons::POWER_CAP | Reasons::THERMAL | Reasons::HW_SLOWDOWN | Reasons::POWER_BRAKE;
    Holdback {
        by_power: tallies.power.samples > 0,
        by_heat: tallies.thermal.samples > 0,
        by_hardware: tallies.hardware.samples > 0,
        other_flags: gpu.flags_under_load - with_a_tally - Reasons::IDLE,
        showed_at_rest: all.iter().any(|tally| tally.showed_at_rest),
        was_watched: thresholds.is_enough_seen(gpu.share_watched_for_slowdowns()),
        was_idle: gpu.samples > 0 && !gpu.may_have_worked(),
    }
}

fn partly_read(gpu: &Gpu, thresholds: &Thresholds) -> Vec<(Metric, f64)> {
    let mut metrics = Vec::new();
    for metric in MetricSet::GPU.iter() {
        let share = gpu.share_read(metric);
        if gpu.metrics.has(metric) && !thresholds.is_enough_seen(share) {
            metrics.push((metric, share));
        }
    }
    metrics
}

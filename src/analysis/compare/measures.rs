//! Reads the measures off one repeat's analysis.

use std::collections::BTreeSet;

use super::measure_id::{MeasureId, Reading};
use crate::analysis::result::{Analysis, GpuSummary, PhaseSummary};
use crate::analysis::stats::Repeats;
use crate::format::Metric;
use crate::format::UNMARKED_NAME;

/// Starting a process varies by about this much.
const LEAST_TIME_S: f64 = 0.02;
/// A rate over less time would be mostly that variation.
pub(super) const LEAST_RATE_TIME_S: f64 = 10.0 * LEAST_TIME_S;

pub(super) struct Measure {
    pub(super) id: MeasureId,
    /// `None` for the whole run.
    pub(super) phase: Option<String>,
    pub(super) value: f64,
    pub(super) inner_spread: Option<InnerSpread>,
    /// By how much one run's value can be off, as far as that is known without repeats.
    pub(super) resolution: f64,
}

/// How the repeats within one run differ.
#[derive(Clone, Copy)]
pub(super) struct InnerSpread {
    pub(super) repeats: u64,
    pub(super) stddev: f64,
}

impl Measure {
    fn new(id: MeasureId, phase: Option<&PhaseSummary>, value: f64) -> Measure {
        Measure {
            id,
            phase: phase.map(|phase| phase.name.clone()),
            value,
            inner_spread: None,
            resolution: 0.0,
        }
    }

    /// For a quotient, whose parts each vary by some share from repeat to repeat.
    fn varying_by(mut self, repeats: u64, shares: [Option<f64>; 2]) -> Measure {
        if let Some(share) = shares.into_iter().flatten().reduce(f64::hypot) {
            self.inner_spread = Some(InnerSpread {
                repeats,
                stddev: share * self.value.abs(),
            });
        }
        self
    }
}

/// In the order in which they are shown. What was not recorded is left out.
pub(super) fn measures(job: &Analysis) -> Vec<Measure> {
    let mut measures = Vec::new();
    if let Some(seconds) = job.duration_s {
        measures.push(Measure {
            resolution: time_resolution_s(job),
            ..Measure::new(MeasureId::Duration, None, seconds)
        });
    }
    for phase in &job.phases {
        add_time_and_counts(&mut measures, phase);
        add_quotients(&mut measures, phase);
        add_results(&mut measures, phase);
    }
    if let Some(joules) = job.energy_j {
        measures.push(Measure::new(MeasureId::Energy, None, joules));
    }
    add_gpus(&mut measures, job);
    add_host(&mut measures, job);
    measures.retain(|measure| measure.value.is_finite());
    measures
}

/// Another tool's log does not see its job end, so it can be off by a tick.
fn time_resolution_s(job: &Analysis) -> f64 {
    let is_log = job.runs.iter().any(|run| run.run_id.is_none());
    match job.duration_s {
        Some(seconds) if is_log => LEAST_TIME_S.max(seconds / job.samples.max(1) as f64),
        _ => LEAST_TIME_S,
    }
}

/// Per repeat, since a tool like hyperfine picks the number of repeats itself.
fn add_time_and_counts(measures: &mut Vec<Measure>, phase: &PhaseSummary) {
    let repeats = phase.repeats.max(1) as f64;
    if phase.name != UNMARKED_NAME {
        let time = Measure {
            resolution: LEAST_TIME_S / repeats,
            ..Measure::new(MeasureId::Duration, Some(phase), phase.duration_s / repeats)
        };
        let varies = variation(phase, PhaseSummary::DURATION_KEY);
        measures.push(time.varying_by(phase.repeats, [varies, None]));
    }
    for (key, count) in &phase.counts {
        let id = MeasureId::count(key, |other| phase.counts.contains_key(other));
        let count = Measure::new(id, Some(phase), count / repeats);
        measures.push(count.varying_by(phase.repeats, [count_variation(phase, key), None]));
    }
}

fn add_quotients(measures: &mut Vec<Measure>, phase: &PhaseSummary) {
    if phase.duration_s <= LEAST_RATE_TIME_S {
        return;
    }
    let time_varies = variation(phase, PhaseSummary::DURATION_KEY);
    for (key, &per_s) in &phase.counts_per_s {
        let rate = Measure {
            resolution: per_s.abs() * LEAST_TIME_S / phase.duration_s,
            ..Measure::new(MeasureId::Rate(key.clone()), Some(phase), per_s)
        };
        measures.push(rate.varying_by(phase.repeats, [time_varies, count_variation(phase, key)]));
    }
    let energy_varies = variation(phase, PhaseSummary::ENERGY_KEY);
    for (key, &joules) in &phase.energy_per_count_j {
        let cost = Measure::new(MeasureId::EnergyPerCount(key.clone()), Some(phase), joules);
        measures.push(cost.varying_by(phase.repeats, [energy_varies, count_variation(phase, key)]));
    }
}

/// Each is the mean of all the values that it had.
fn add_results(measures: &mut Vec<Measure>, phase: &PhaseSummary) {
    for (key, values) in &phase.result_values {
        let Some(mean) = values.mean() else {
            continue;
        };
        measures.push(Measure {
            inner_spread: values.spread().map(|spread| InnerSpread {
                repeats: values.count(),
                stddev: spread.stddev,
            }),
            ..Measure::new(MeasureId::Result(key.clone()), Some(phase), mean)
        });
    }
}

/// The repeats' standard deviation, over their mean.
fn variation(phase: &PhaseSummary, key: &str) -> Option<f64> {
    let spread = phase.spread.get(key)?;
    Some(spread.stddev / spread.mean)
}

/// Likewise for a count, if each repeat gave it once.
fn count_variation(phase: &PhaseSummary, key: &str) -> Option<f64> {
    let marks = phase.count_marks.get(key)?;
    if marks.count() != phase.repeats {
        return None;
    }
    let spread = marks.spread()?;
    Some(spread.stddev / spread.mean.abs())
}

fn add_reading(measures: &mut Vec<Measure>, reading: Reading, value: Option<f64>) {
    if let Some(value) = value {
        measures.push(Measure::new(MeasureId::Reading(reading), None, value));
    }
}

/// A GPU that is known to have stayed idle does not count.
fn add_gpus(measures: &mut Vec<Measure>, job: &Analysis) {
    let mut gpus: Vec<&GpuSummary> = job.gpus.iter().collect();
    gpus.retain(|gpu| gpu.loaded_s.is_none_or(|seconds| seconds > 0.0));

    let clock = mean(&gpus, |gpu| gpu.busy_clock_mhz);
    add_reading(measures, Reading::BusyClock, clock);
    let power = mean(&gpus, |gpu| gpu.statistics(Metric::Power).mean);
    add_reading(measures, Reading::Power, power);
    let utilization = mean(&gpus, |gpu| gpu.statistics(Metric::Utilization).mean);
    add_reading(measures, Reading::Utilization, utilization);
    let activity = mean(&gpus, |gpu| gpu.statistics(Metric::DramActivity).mean);
    add_reading(measures, Reading::DramActivity, activity);
    let hottest = highest(&gpus, |gpu| gpu.statistics(Metric::Temperature).max);
    add_reading(measures, Reading::Temperature, hottest);

    // One throttled GPU holds back the rest, so the worst counts.
    let by_power = highest(&gpus, |gpu| percent_of_load(gpu, gpu.throttled_s.power?));
    add_reading(measures, Reading::PowerThrottled, by_power);
    let by_heat = highest(&gpus, |gpu| percent_of_load(gpu, gpu.throttled_s.thermal?));
    add_reading(measures, Reading::ThermalThrottled, by_heat);
    let by_hardware = highest(&gpus, |gpu| percent_of_load(gpu, gpu.throttled_s.hardware?));
    add_reading(measures, Reading::HardwareThrottled, by_hardware);
}

fn mean(gpus: &[&GpuSummary], value_of: fn(&GpuSummary) -> Option<f64>) -> Option<f64> {
    Repeats::from_iter(gpus.iter().filter_map(|gpu| value_of(gpu))).mean()
}

fn highest(gpus: &[&GpuSummary], value_of: fn(&GpuSummary) -> Option<f64>) -> Option<f64> {
    gpus.iter().filter_map(|gpu| value_of(gpu)).reduce(f64::max)
}

fn percent_of_load(gpu: &GpuSummary, seconds: f64) -> Option<f64> {
    let percent = 100.0 * seconds / gpu.loaded_s?;
    Some(percent.min(100.0))
}

fn add_host(measures: &mut Vec<Measure>, job: &Analysis) {
    let cpu = job.host_statistics(Metric::HostCpu).mean;
    add_reading(measures, Reading::HostCpu, cpu);
    add_reading(measures, Reading::HostSteal, steal_percent(job));
    for (reading, counter) in [
        (Reading::CgroupCpuHeld, Metric::CgroupCpuHeld),
        (Reading::CgroupMemoryStall, Metric::CgroupMemoryStall),
        (Reading::CgroupIoStall, Metric::CgroupIoStall),
        (Reading::HostMemoryStall, Metric::HostMemoryStall),
        (Reading::HostIoStall, Metric::HostIoStall),
    ] {
        add_reading(measures, reading, waited_percent(job, counter));
    }
}

/// The counter is summed over cores.
fn steal_percent(job: &Analysis) -> Option<f64> {
    let cores = job.runs.first()?.host_info.cpu_count?;
    Some(waited_percent(job, Metric::HostSteal)? / cores as f64)
}

/// Of one host's time, for a counter of milliseconds that is summed over hosts.
pub(super) fn waited_percent(job: &Analysis, counter: Metric) -> Option<f64> {
    const MS_PER_PERCENT_OF_A_SECOND: f64 = 10.0;
    let hosts: BTreeSet<_> = job.runs.iter().map(|run| &run.host).collect();
    let waited_ms = job.host_statistics(counter).total?;
    Some(waited_ms / MS_PER_PERCENT_OF_A_SECOND / job.duration_s? / hosts.len() as f64)
}

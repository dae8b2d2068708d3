//! Fully "busy" at low power with no memory traffic: a kernel that spins, as in a hung collective.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Observation, Seen};
use crate::analysis::findings::faults::Stall;
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::thresholds::Threshold;
use crate::format::Metric;

const LEAST_S: Threshold = Threshold::new("stall.least_s", 120.0);
const LEAST_SAMPLES: Threshold = Threshold::new("stall.least_samples", 10.0);
const UTILIZATION_PCT: Threshold = Threshold::new("stall.utilization_pct", 95.0);
const LIMIT_PCT: Threshold = Threshold::new("stall.limit_pct", 30.0);
/// Of the highest power so far, where the limit is unknown.
const PEAK_PCT: Threshold = Threshold::new("stall.peak_pct", 35.0);
/// GPM's figure is never quite 0.
const QUIET_DRAM_PCT: f64 = 0.2;
/// Of the top clock.
const LOW_CLOCK_SHARE: f64 = 0.4;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Stall,
    thresholds: &[LEAST_S, LEAST_SAMPLES, UTILIZATION_PCT, LIMIT_PCT, PEAK_PCT],
    build: |thresholds| {
        Box::new(StallRule {
            utilization_pct: thresholds.get(UTILIZATION_PCT),
            share_of_limit: thresholds.share(LIMIT_PCT),
            share_of_peak: thresholds.share(PEAK_PCT),
            gpus: PerGpu::default(),
        })
    },
};

#[derive(Clone)]
struct StallRule {
    utilization_pct: f64,
    share_of_limit: f64,
    share_of_peak: f64,
    gpus: PerGpu<Spins>,
}

#[derive(Clone, Default)]
struct Spins {
    peak_mw: f64,
    current: Spin,
    longest: Spin,
}

/// Observations in a row that all look stalled.
#[derive(Clone, Copy, Default)]
struct Spin {
    seconds: f64,
    samples: u64,
    seen: Seen,
    power_mw: f64,
    is_memory_quiet: bool,
}

impl Rule for StallRule {
    fn observe(&mut self, observation: &Observation) {
        let spins = self.gpus.of(observation.gpu);
        let Some(power_mw) = observation.get(Metric::Power) else {
            spins.current = Spin::default();
            return;
        };
        spins.peak_mw = spins.peak_mw.max(power_mw);
        let low_mw = match observation.power_limit() {
            Some(limit_mw) => limit_mw * self.share_of_limit,
            None => spins.peak_mw * self.share_of_peak,
        };
        let utilization = observation.get(Metric::Utilization);
        let is_full = utilization.is_some_and(|percent| percent >= self.utilization_pct);
        let memory_traffic = has_memory_traffic(observation);
        let is_quiet = power_mw <= low_mw && !has_low_clock(observation);
        if !is_full || !is_quiet || memory_traffic == Some(true) || observation.follows_gap {
            spins.current = Spin::default();
            return;
        }

        let spin = &mut spins.current;
        spin.seconds += observation.weight;
        spin.samples += 1;
        spin.seen.include(observation.stretch);
        spin.power_mw = spin.power_mw.max(power_mw);
        spin.is_memory_quiet = memory_traffic == Some(false);
        if spin.seconds > spins.longest.seconds {
            spins.longest = *spin;
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let Judgement {
            facts, thresholds, ..
        } = *judgement;
        judgement.needs("utilization and power", |gpu| {
            gpu.share_read(Metric::Utilization)
                .min(gpu.share_read(Metric::Power))
        });
        for (gpu, spins) in self.gpus.beside(facts) {
            let spin = spins.longest;
            let has_lasted = spin.seconds >= thresholds.get(LEAST_S)
                && spin.samples as f64 >= thresholds.get(LEAST_SAMPLES).max(1.0);
            if !has_lasted {
                continue;
            }
            // A lone GPU has no collective to hang in.
            let level = if spin.is_memory_quiet && facts.gpus.len() > 1 {
                Level::Suspect
            } else {
                Level::Info
            };
            let stall = Stall {
                seconds: spin.seconds,
                since: spin.seen.first(),
                power_mw: spin.power_mw,
                is_memory_quiet: spin.is_memory_quiet,
            };
            judgement.on_gpu(gpu, level, spin.seen, GpuEvidence::Stall(stall));
        }
    }
}

/// That explains a low power. A kernel that spins keeps the clock up.
fn has_low_clock(observation: &Observation) -> bool {
    match (
        observation.get(Metric::ClockSm),
        observation.device.gpu_clock_sm_max_mhz,
    ) {
        (Some(clock_mhz), Some(top_mhz)) => clock_mhz < top_mhz as f64 * LOW_CLOCK_SHARE,
        _ => false,
    }
}

/// `None` without a reading of it.
fn has_memory_traffic(observation: &Observation) -> Option<bool> {
    if let Some(percent) = observation.get(Metric::MemoryUtilization) {
        return Some(percent != 0.0);
    }
    Some(observation.get(Metric::DramActivity)? >= QUIET_DRAM_PCT)
}

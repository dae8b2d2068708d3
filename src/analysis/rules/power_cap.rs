//! The GPU ran at its power limit, as it should under heavy load.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Observation, Seen};
use crate::analysis::findings::throttling::{LimitRange, PowerCap};
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::thresholds::Threshold;
use crate::format::Metric;

const LEAST_PCT: Threshold = Threshold::new("power-cap.least_pct", 5.0);
const LEAST_SAMPLES: Threshold = Threshold::new("power-cap.least_samples", 3.0);
/// Without throttle reasons, this share of the limit stands in for the flag.
const NEAR_PCT: Threshold = Threshold::new("power-cap.near_pct", 95.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::PowerCap,
    thresholds: &[LEAST_PCT, LEAST_SAMPLES, NEAR_PCT],
    build: |thresholds| {
        Box::new(PowerCapRule {
            near_share: thresholds.share(NEAR_PCT),
            gpus: PerGpu::default(),
        })
    },
};

#[derive(Clone)]
struct PowerCapRule {
    near_share: f64,
    gpus: PerGpu<Draw>,
}

#[derive(Clone, Default)]
struct Draw {
    /// The last that was known.
    limit_mw: Option<f64>,
    near_limit: CappedTime,
    /// Those in force while the driver said that it was capped.
    signalled_limits: Option<LimitRange>,
}

#[derive(Clone, Copy, Default)]
struct CappedTime {
    samples: u64,
    seconds: f64,
    seen: Seen,
    limits: Option<LimitRange>,
}

impl Rule for PowerCapRule {
    fn observe(&mut self, observation: &Observation) {
        let draw = self.gpus.of(observation.gpu);
        draw.limit_mw = observation.power_limit().or(draw.limit_mw);
        let Some(limit_mw) = draw.limit_mw else {
            return;
        };
        if observation.is_held_by(observation.signs.power) {
            LimitRange::widen(&mut draw.signalled_limits, limit_mw);
        }
        if observation.is_loaded()
            && let Some(power_mw) = observation.get(Metric::Power)
            && power_mw >= limit_mw * self.near_share
        {
            LimitRange::widen(&mut draw.near_limit.limits, limit_mw);
            draw.near_limit.samples += 1;
            draw.near_limit.seconds += observation.weight;
            draw.near_limit.seen.include(observation.stretch);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let thresholds = judgement.thresholds;
        judgement.needs("throttle reasons or power limit", |gpu| {
            if gpu.throttled.power.is_observable {
                gpu.share_watched(&gpu.throttled.power)
            } else {
                gpu.share_read(Metric::PowerLimit)
                    .min(gpu.share_read(Metric::Power))
            }
        });
        for (gpu, draw) in self.gpus.beside(judgement.facts) {
            let tally = &gpu.throttled.power;
            let capped = if tally.is_observable {
                CappedTime {
                    samples: tally.samples,
                    seconds: tally.seconds(),
                    seen: tally.seen,
                    limits: draw.signalled_limits,
                }
            } else {
                draw.near_limit
            };
            let share = (capped.seconds / gpu.loaded_s).min(1.0);
            let is_often = capped.samples as f64 >= thresholds.get(LEAST_SAMPLES).max(1.0);
            if is_often && share >= thresholds.share(LEAST_PCT) {
                let cap = PowerCap {
                    is_flagged: tally.is_observable,
                    limits: capped.limits,
                    seconds: capped.seconds,
                    share,
                };
                judgement.on_gpu(gpu, Level::Info, capped.seen, GpuEvidence::PowerCap(cap));
            }
        }
    }
}

//! A GPU never worked.

use super::judgement::Judgement;
use super::rule::{Rule, Spec};
use crate::analysis::facts::Seen;
use crate::analysis::findings::usage::Idle;
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::thresholds::Threshold;
use crate::format::Metric;

const LEAST_S: Threshold = Threshold::new("idle-gpu.least_s", 5.0);
const LEAST_SAMPLES: Threshold = Threshold::new("idle-gpu.least_samples", 5.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::IdleGpu,
    thresholds: &[LEAST_S, LEAST_SAMPLES],
    build: |_| Box::new(IdleGpuRule),
};

#[derive(Clone)]
struct IdleGpuRule;

impl Rule for IdleGpuRule {
    fn judge(&self, judgement: &mut Judgement) {
        let thresholds = judgement.thresholds;
        judgement.needs("utilization", |gpu| gpu.share_read(Metric::Utilization));
        for gpu in &judgement.facts.gpus {
            let was_watched = gpu.metrics.has(Metric::Utilization)
                && gpu.observed_s >= thresholds.get(LEAST_S)
                && gpu.samples as f64 >= thresholds.get(LEAST_SAMPLES);
            // Some GPUs read 0 % while they work, so power must agree.
            let was_idle = !gpu.may_have_worked() && !gpu.load.drew_power;
            if was_watched && was_idle {
                let idle = Idle {
                    seconds: gpu.observed_s,
                };
                judgement.on_gpu(gpu, Level::Info, Seen::NEVER, GpuEvidence::Idle(idle));
            }
        }
    }
}

//! The hardware halved the clock, for a reason other than heat.

use super::judgement::Judgement;
use super::rule::{Rule, Spec};
use crate::analysis::findings::throttling::HardwareSlowdown;
use crate::analysis::findings::{GpuEvidence, Level, RuleId};

pub(super) const SPEC: Spec = Spec {
    id: RuleId::HardwareSlowdown,
    thresholds: &[],
    build: |_| Box::new(HardwareSlowdownRule),
};

#[derive(Clone)]
struct HardwareSlowdownRule;

impl Rule for HardwareSlowdownRule {
    fn judge(&self, judgement: &mut Judgement) {
        judgement.needs("throttle reasons", |gpu| {
            gpu.share_watched(&gpu.throttled.hardware)
        });
        for gpu in &judgement.facts.gpus {
            let tally = &gpu.throttled.hardware;
            if tally.samples == 0 {
                continue;
            }
            let level = if gpu.is_brief(tally, judgement.thresholds) {
                Level::Suspect
            } else {
                Level::Invalid
            };
            let evidence = HardwareSlowdown {
                throttling: gpu.throttling(tally),
            };
            judgement.on_gpu(
                gpu,
                level,
                tally.seen,
                GpuEvidence::HardwareSlowdown(evidence),
            );
        }
    }
}

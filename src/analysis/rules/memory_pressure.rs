//! A GPU's memory was nearly full.

use super::judgement::Judgement;
use super::rule::{Rule, Spec};
use crate::analysis::facts::Seen;
use crate::analysis::findings::usage::FullMemory;
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::thresholds::Threshold;
use crate::format::Metric;

/// Where the level `critical` starts.
const USED_PCT: Threshold = Threshold::new("memory-pressure.used_pct", 92.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::MemoryPressure,
    thresholds: &[USED_PCT],
    build: |_| Box::new(MemoryPressureRule),
};

#[derive(Clone)]
struct MemoryPressureRule;

impl Rule for MemoryPressureRule {
    fn judge(&self, judgement: &mut Judgement) {
        judgement.needs("memory used and total", |gpu| match gpu.fullest {
            Some(_) => gpu.share_read(Metric::MemoryUsed),
            None => 0.0,
        });
        for gpu in &judgement.facts.gpus {
            if let Some(peak) = gpu.fullest
                && peak.share >= judgement.thresholds.share(USED_PCT)
            {
                let evidence = GpuEvidence::FullMemory(FullMemory {
                    share: peak.share,
                    time: peak.time,
                });
                judgement.on_gpu(gpu, Level::Info, Seen::at(peak.time), evidence);
            }
        }
    }
}

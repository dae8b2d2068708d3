//! The power limit moved during the run.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Observation, Seen};
use crate::analysis::findings::clocks::LimitMoved;
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::thresholds::Threshold;
use crate::format::Metric;

const LEAST_PCT: Threshold = Threshold::new("settings-changed.least_pct", 1.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::SettingsChanged,
    thresholds: &[LEAST_PCT],
    build: |thresholds| {
        Box::new(SettingsChangedRule {
            least_share: thresholds.share(LEAST_PCT),
            gpus: PerGpu::default(),
        })
    },
};

#[derive(Clone)]
struct SettingsChangedRule {
    least_share: f64,
    gpus: PerGpu<Limits>,
}

#[derive(Clone, Default)]
struct Limits {
    first_mw: Option<f64>,
    /// The first limit that differed.
    moved_mw: Option<f64>,
    /// When any did.
    seen: Seen,
}

impl Rule for SettingsChangedRule {
    fn observe(&mut self, observation: &Observation) {
        let Some(limit_mw) = observation.get(Metric::PowerLimit) else {
            return;
        };
        let limits = self.gpus.of(observation.gpu);
        let first_mw = *limits.first_mw.get_or_insert(limit_mw);
        if (limit_mw - first_mw).abs() > first_mw * self.least_share {
            limits.moved_mw.get_or_insert(limit_mw);
            limits.seen.include(observation.stretch);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        judgement.needs("power limit", |gpu| gpu.share_read(Metric::PowerLimit));
        for (gpu, limits) in self.gpus.beside(judgement.facts) {
            if let Some(moved) = limits.first_move() {
                judgement.on_gpu(
                    gpu,
                    Level::Suspect,
                    limits.seen,
                    GpuEvidence::LimitMoved(moved),
                );
            }
        }
    }
}

impl Limits {
    fn first_move(&self) -> Option<LimitMoved> {
        Some(LimitMoved {
            from_mw: self.first_mw?,
            to_mw: self.moved_mw?,
            time: self.seen.first()?,
        })
    }
}

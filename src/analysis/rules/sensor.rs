//! Readings contradicted each other. The rest of the analysis has left out those that lost.

use super::judgement::Judgement;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Episode, Gpu, Seen};
use crate::analysis::findings::sensors::{Contradiction, Misreading, Sensors};
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::format::Metric;

/// Utilization and the other readings cover different times, so they can disagree where work begins or ends.
const LEAST_DISAGREEMENT_S: f64 = 5.0;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Sensor,
    thresholds: &[],
    build: |_| Box::new(SensorRule),
};

#[derive(Clone)]
struct SensorRule;

impl Rule for SensorRule {
    fn judge(&self, judgement: &mut Judgement) {
        for gpu in &judgement.facts.gpus {
            let mut sensors = Sensors {
                contradictions: Vec::new(),
                has_power: gpu.metrics.has(Metric::Power) && gpu.is_timed,
            };
            let mut seen = Seen::NEVER;
            for (contradiction, episode) in contradictions(gpu) {
                sensors
                    .contradictions
                    .push((contradiction, episode.seconds));
                seen.merge(episode.seen);
            }
            if !sensors.contradictions.is_empty() {
                judgement.on_gpu(gpu, Level::Info, seen, GpuEvidence::Sensors(sensors));
            }
        }
    }
}

fn contradictions(gpu: &Gpu) -> Vec<(Contradiction, Episode)> {
    let mut all = Vec::new();
    let miscount = gpu.energy.miscount;
    if miscount.time.seconds > 0.0 {
        let wrong = Contradiction::WrongCounter {
            counted_j: miscount.counted_j,
            integrated_j: Some(miscount.integrated_j).filter(|_| miscount.integrated_s > 0.0),
        };
        all.push((wrong, miscount.time));
    }
    if gpu.energy.standstill.seconds > 0.0 {
        all.push((Contradiction::StillCounter, gpu.energy.standstill));
    }
    for (&misreading, &episode) in &gpu.misreadings {
        let may_be_timing = !matches!(misreading, Misreading::Zeros | Misreading::Power)
            && episode.seconds < LEAST_DISAGREEMENT_S.min(gpu.loaded_s / 2.0);
        if !may_be_timing {
            all.push((Contradiction::Gauge(misreading), episode));
        }
    }
    all
}

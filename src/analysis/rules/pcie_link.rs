//! The PCIe link lost lanes or speed while the GPU was busy. At idle it steps down on purpose.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::align::Stretch;
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::{Link, SlowLink};
use crate::analysis::findings::{GpuEvidence, Harm, Level, RuleId};
use crate::analysis::thresholds::Threshold;
use crate::format::{Device, Metric};

/// A link takes a moment to come up, and one reading may catch it on the way.
const LEAST_SAMPLES: Threshold = Threshold::new("pcie-link.least_samples", 2.0);
/// This many generations under what card and slot can do is a fault, even from the start.
const MOST_GENERATIONS_SHORT: f64 = 2.0;
const AWAKE_MHZ: f64 = 1000.0;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::PcieLink,
    thresholds: &[LEAST_SAMPLES],
    build: |_| Box::<PcieLinkRule>::default(),
};

#[derive(Clone, Default)]
struct PcieLinkRule {
    gpus: PerGpu<History>,
}

#[derive(Clone, Default)]
struct History {
    /// So far, under load or not.
    best: Link,
    /// Since the last reading, which can be several ticks ago.
    busy_s: f64,
    /// Under its best, and under what it could do.
    fallen: SlowTime,
    short: SlowTime,
}

#[derive(Clone, Default)]
struct SlowTime {
    readings: u64,
    seconds: f64,
    /// Weighted by the share of the bandwidth that was missing.
    lost_s: f64,
    seen: Seen,
    /// The slowest state, and its share of the bandwidth.
    worst: Option<(Link, f64)>,
}

impl Rule for PcieLinkRule {
    fn observe(&mut self, observation: &Observation) {
        let history = self.gpus.of(observation.gpu);
        let is_busy = needs_its_link(observation);
        if is_busy {
            history.busy_s += observation.weight;
        }
        let link = link_of(observation);
        if link.generation.is_none() && link.lanes.is_none() {
            return;
        }
        let seconds = std::mem::take(&mut history.busy_s);
        if is_busy {
            let time = observation.stretch.to;
            history.fallen.add(link, history.best, seconds, time);
            history
                .short
                .add(link, possible(observation.device), seconds, time);
        }
        history.note_best(link);
    }

    fn overhear(&mut self, observation: &Observation) {
        self.gpus
            .of(observation.gpu)
            .note_best(link_of(observation));
    }

    fn judge(&self, judgement: &mut Judgement) {
        let thresholds = judgement.thresholds;
        judgement.needs("PCIe link", |gpu| {
            gpu.share_read(Metric::PcieGeneration)
                .max(gpu.share_read(Metric::PcieLanes))
        });
        for (gpu, history) in self.gpus.beside(judgement.facts) {
            let has_fallen =
                history.fallen.readings as f64 >= thresholds.get(LEAST_SAMPLES).max(1.0);
            let (time, best) = if has_fallen {
                (&history.fallen, history.best)
            } else {
                (&history.short, possible(&gpu.device))
            };
            if time.readings as f64 >= thresholds.get(LEAST_SAMPLES)
                && let Some(slow) = time.evidence(best, has_fallen, gpu)
            {
                let level = if has_fallen || is_far_short(&slow) {
                    slow.harm.level_up_to_suspect(thresholds)
                } else {
                    Level::Info
                };
                judgement.on_gpu(gpu, level, time.seen, GpuEvidence::SlowLink(slow));
            }
        }
    }
}

impl History {
    fn note_best(&mut self, link: Link) {
        if link.generation > self.best.generation {
            self.best.generation = link.generation;
        }
        if link.lanes > self.best.lanes {
            self.best.lanes = link.lanes;
        }
    }
}

fn link_of(observation: &Observation) -> Link {
    // A link that is down reads 0, if at all.
    let reading = |metric| observation.get(metric).filter(|&value| value > 0.0);
    Link {
        generation: reading(Metric::PcieGeneration),
        lanes: reading(Metric::PcieLanes),
    }
}

/// Under a part load, only a clock that is up shows that the GPU has left its states of rest.
fn needs_its_link(observation: &Observation) -> bool {
    let is_awake =
        observation.get(Metric::ClockSm) >= Some(AWAKE_MHZ) && !observation.device.is_amd();
    observation.work.is_settled && (observation.is_busy() || is_awake)
}

impl SlowTime {
    /// Adds the reading if it is slower than `best`.
    fn add(&mut self, link: Link, best: Link, seconds: f64, time: f64) {
        let share = share_of_bandwidth(link, best);
        if share >= 1.0 {
            return;
        }
        self.readings += 1;
        self.seconds += seconds;
        self.lost_s += seconds * (1.0 - share);
        self.seen.include(Stretch::instant(time));
        if self.worst.is_none_or(|(_, least)| share < least) {
            self.worst = Some((link, share));
        }
    }

    fn evidence(&self, best: Link, has_fallen: bool, gpu: &Gpu) -> Option<SlowLink> {
        Some(SlowLink {
            seconds: self.seconds,
            since: self.seen.first()?,
            worst: self.worst?.0,
            best,
            has_fallen,
            harm: Harm::of(self.lost_s, gpu.loaded_s),
        })
    }
}

fn possible(device: &Device) -> Link {
    Link {
        generation: device.gpu_pcie_max_generation.map(|number| number as f64),
        lanes: device.gpu_pcie_max_lanes.map(|lanes| lanes as f64),
    }
}

/// Each generation doubles the speed of a lane.
fn share_of_bandwidth(link: Link, best: Link) -> f64 {
    let mut share = 1.0;
    if let (Some(generation), Some(best)) = (link.generation, best.generation) {
        share *= (generation - best).min(0.0).exp2();
    }
    if let (Some(lanes), Some(best)) = (link.lanes, best.lanes) {
        share *= (lanes / best).min(1.0);
    }
    share
}

/// Many slots have fewer lanes than the card, so only the generation shows a fault.
fn is_far_short(slow: &SlowLink) -> bool {
    match (slow.worst.generation, slow.best.generation) {
        (Some(generation), Some(best)) => best - generation >= MOST_GENERATIONS_SHORT,
        _ => false,
    }
}

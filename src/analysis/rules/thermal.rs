//! Heat held the clock down under load.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Facts, Gpu, Observation};
use crate::analysis::findings::clocks::{Heat, UsualClock};
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::stats::Mean;
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::{Metric, Reasons};

/// A software flag that costs less clock than this counts one level lower.
const HARMLESS_PCT: Threshold = Threshold::new("thermal.harmless_pct", 2.0);
/// The unflagged busy time that it takes to say so.
const BASELINE_S: Threshold = Threshold::new("thermal.baseline_s", 5.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Thermal,
    thresholds: &[HARMLESS_PCT, BASELINE_S],
    build: |_| Box::<ThermalRule>::default(),
};

#[derive(Clone, Default)]
struct ThermalRule {
    gpus: PerGpu<Clocks>,
}

/// While busy, with a thermal flag and without.
#[derive(Clone, Default)]
struct Clocks {
    flagged: Mean,
    unflagged: Mean,
    /// While flagged.
    hottest_c: Option<f64>,
    hardware_stepped_in: bool,
}

impl Rule for ThermalRule {
    fn observe(&mut self, observation: &Observation) {
        let clocks = self.gpus.of(observation.gpu);
        if !observation.sample.flags(Reasons::THERMAL) {
            clocks
                .unflagged
                .add(observation.busy_clock(), observation.weight);
            return;
        }
        clocks
            .flagged
            .add(observation.busy_clock(), observation.weight);
        if let Some(celsius) = observation.get(Metric::Temperature) {
            clocks.hottest_c = Some(clocks.hottest_c.unwrap_or(celsius).max(celsius));
        }
        if observation.is_loaded() && observation.sample.flags(Reasons::HW_THERMAL) {
            clocks.hardware_stepped_in = true;
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let Judgement {
            facts, thresholds, ..
        } = *judgement;
        judgement.needs("throttle reasons", |gpu| {
            gpu.share_watched(&gpu.throttled.thermal)
        });
        for (gpu, clocks) in self.gpus.beside(facts) {
            let tally = &gpu.throttled.thermal;
            if tally.samples == 0 {
                continue;
            }
            let is_brief = gpu.is_brief(tally, thresholds);
            let is_harmless = clocks.is_harmless(thresholds);
            let level = if is_brief && is_harmless {
                Level::Info
            } else if is_brief || is_harmless {
                Level::Suspect
            } else {
                Level::Invalid
            };
            let peers_mhz = if is_harmless {
                None
            } else {
                clock_of_cool_peers(gpu, facts)
            };
            let heat = Heat {
                throttling: gpu.throttling(tally),
                is_harmless,
                clock_mhz: clocks.flagged.get(),
                usual_clock: clocks.usual(peers_mhz),
                hottest_c: clocks.hottest_c,
            };
            judgement.on_gpu(gpu, level, tally.seen, GpuEvidence::Heat(heat));
        }
    }
}

impl Clocks {
    /// It is known to have kept its clock under the flag.
    fn is_harmless(&self, thresholds: &Thresholds) -> bool {
        if self.hardware_stepped_in || self.unflagged.weight() < thresholds.get(BASELINE_S) {
            return false;
        }
        let (Some(flagged), Some(baseline)) = (self.flagged.get(), self.unflagged.get()) else {
            return false;
        };
        flagged >= baseline * (1.0 - thresholds.share(HARMLESS_PCT))
    }

    /// Its peers' clock if that shows a loss, else its own.
    fn usual(&self, peers_mhz: Option<f64>) -> Option<UsualClock> {
        let flagged_mhz = self.flagged.get()?;
        match peers_mhz {
            Some(peers_mhz) if peers_mhz > flagged_mhz => Some(UsualClock::OfPeers(peers_mhz)),
            _ => self.unflagged.get().map(UsualClock::OwnWhenCool),
        }
    }
}

/// The busy clock of the GPUs of its model that were never too hot.
fn clock_of_cool_peers(gpu: &Gpu, facts: &Facts) -> Option<f64> {
    let mut clock = Mean::default();
    for peer in &facts.gpus {
        if peer.throttled.thermal.samples == 0 && peer.device.gpu_name == gpu.device.gpu_name {
            clock.merge(peer.busy_clock);
        }
    }
    clock.get()
}

//! Near the thermal limit and well under the top clock, with no throttle reason that says why.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::Hot;
use crate::analysis::findings::{GpuEvidence, Harm, RuleId};
use crate::analysis::stats::Mean;
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::Metric;

const CORE_C: Threshold = Threshold::new("hot.core_c", 85.0);
const HOTSPOT_C: Threshold = Threshold::new("hot.hotspot_c", 100.0);
const TOP_PCT: Threshold = Threshold::new("hot.top_pct", 75.0);
const BUSY_S: Threshold = Threshold::new("hot.busy_s", 10.0);
/// The software slows a GPU a little before the limit that its driver states.
const MARGIN_C: f64 = 5.0;
/// From this share of the limit, power explains the clock.
const AT_LIMIT: f64 = 0.95;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Hot,
    thresholds: &[CORE_C, HOTSPOT_C, TOP_PCT, BUSY_S],
    build: |thresholds| {
        Box::new(HotRule {
            core_c: thresholds.get(CORE_C),
            hotspot_c: thresholds.get(HOTSPOT_C),
            gpus: PerGpu::default(),
        })
    },
};

#[derive(Clone)]
struct HotRule {
    core_c: f64,
    hotspot_c: f64,
    gpus: PerGpu<HotTime>,
}

/// Busy and hot, with no reason shown.
#[derive(Clone, Default)]
struct HotTime {
    clock: Mean,
    hottest_c: f64,
    seen: Seen,
}

impl Rule for HotRule {
    fn observe(&mut self, observation: &Observation) {
        let signs = observation.signs;
        if signs.thermal.shows() || signs.hardware.shows() || is_explained(observation) {
            return;
        }
        if let Some(clock_mhz) = observation.busy_clock()
            && let Some(celsius) = self.temperature_near_limit(observation)
        {
            let time = self.gpus.of(observation.gpu);
            time.clock.add(Some(clock_mhz), observation.weight);
            time.hottest_c = time.hottest_c.max(celsius);
            time.seen.include(observation.stretch);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let thresholds = judgement.thresholds;
        judgement.needs("throttle reasons, or temperature and clock", |gpu| {
            let own = gpu
                .share_read(Metric::Temperature)
                .min(gpu.share_read(Metric::ClockSm));
            own.max(gpu.share_watched(&gpu.throttled.thermal))
        });
        for (gpu, time) in self.gpus.beside(judgement.facts) {
            if let Some(hot) = time.evidence(gpu, thresholds) {
                let level = hot.harm.level_up_to_suspect(thresholds);
                judgement.on_gpu(gpu, level, time.seen, GpuEvidence::Hot(hot));
            }
        }
    }
}

impl HotRule {
    fn temperature_near_limit(&self, observation: &Observation) -> Option<f64> {
        let core_c = observation.get(Metric::Temperature);
        if let Some(hotspot_c) = observation.get(Metric::HotspotTemperature) {
            return Some(hotspot_c).filter(|&celsius| celsius >= self.hotspot_c);
        }
        let stated_c = observation.device.gpu_temperature_slowdown_c;
        let near_c = match stated_c {
            Some(limit_c) => self.core_c.min(limit_c as f64 - MARGIN_C),
            None => self.core_c,
        };
        core_c.filter(|&celsius| celsius >= near_c)
    }
}

fn is_explained(observation: &Observation) -> bool {
    let is_capped =
        observation.signs.power.shows() || observation.share_of_limit() >= Some(AT_LIMIT);
    is_capped || observation.is_clock_set()
}

impl HotTime {
    fn evidence(&self, gpu: &Gpu, thresholds: &Thresholds) -> Option<Hot> {
        let clock_mhz = self.clock.get()?;
        let top_mhz = gpu.top_mhz()?;
        let seconds = self.clock.weight();
        if seconds < thresholds.get(BUSY_S) || clock_mhz > top_mhz * thresholds.share(TOP_PCT) {
            return None;
        }
        Some(Hot {
            seconds,
            since: self.seen.first()?,
            hottest_c: self.hottest_c,
            clock_mhz,
            top_mhz,
            harm: Harm::of(seconds * (1.0 - clock_mhz / top_mhz), gpu.loaded_s),
        })
    }
}

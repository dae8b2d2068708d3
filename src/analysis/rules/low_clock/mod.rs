//! At work far under the clock that it ran at, or should, though nobody asked for that.

mod levels;
mod overall;
mod work_time;

use self::levels::Levels;
use self::overall::Overall;
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::LowClock;
use crate::analysis::findings::{GpuEvidence, RuleId};
use crate::analysis::rules::judgement::Judgement;
use crate::analysis::rules::per_gpu::PerGpu;
use crate::analysis::rules::rule::{Rule, Spec};
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::{Metric, Reasons};

const TOP_PCT: Threshold = Threshold::new("low-clock.top_pct", 40.0);
const FALL_PCT: Threshold = Threshold::new("low-clock.fall_pct", 20.0);
const BUSY_S: Threshold = Threshold::new("low-clock.busy_s", 10.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::LowClock,
    thresholds: &[TOP_PCT, FALL_PCT, BUSY_S],
    build: |_| Box::<LowClockRule>::default(),
};

#[derive(Clone, Default)]
struct LowClockRule {
    gpus: PerGpu<Clocks>,
}

#[derive(Clone, Default)]
struct Clocks {
    levels: Levels,
    overall: Overall,
}

impl Rule for LowClockRule {
    fn observe(&mut self, observation: &Observation) {
        let clocks = self.gpus.of(observation.gpu);
        let is_set = observation.is_locked || observation.sample.flags(Reasons::CLOCKS_SETTING);
        let signs = observation.signs;
        let is_reported =
            signs.hardware.shows() || (signs.thermal.shows() && !observation.is_heat_doubtful);
        if !is_set {
            clocks.overall.add(observation);
        }
        if !is_set && !is_reported {
            clocks.levels.add(observation);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let thresholds = judgement.thresholds;
        judgement.needs("clock", |gpu| gpu.share_read(Metric::ClockSm));
        for (gpu, clocks) in self.gpus.beside(judgement.facts) {
            if let Some((low, seen)) = clocks.worst(gpu, thresholds) {
                let level = low.harm.level_up_to_suspect(thresholds);
                judgement.on_gpu(gpu, level, seen, GpuEvidence::LowClock(low));
            }
        }
    }
}

impl Clocks {
    fn worst(&self, gpu: &Gpu, thresholds: &Thresholds) -> Option<(LowClock, Seen)> {
        let bounds = levels::Bounds {
            share_of_top: thresholds.share(TOP_PCT),
            least_fall: thresholds.share(FALL_PCT),
        };
        let found = [
            self.levels.slow_time(gpu, bounds),
            self.overall.slow_time(gpu, bounds.share_of_top),
        ];
        found
            .into_iter()
            .flatten()
            .find(|(low, _)| low.seconds >= thresholds.get(BUSY_S))
    }
}

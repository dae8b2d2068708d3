//! At work far under the clock that it ran at, or should, though nobody asked for that.

mod excuse;
mod levels;
mod overall;
mod work_time;

use self::excuse::Bounds;
use self::levels::Levels;
use self::overall::Overall;
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::clocks::LowClock;
use crate::analysis::findings::{GpuEvidence, RuleId};
use crate::analysis::rules::judgement::Judgement;
use crate::analysis::rules::per_gpu::PerGpu;
use crate::analysis::rules::rule::{Rule, Spec};
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::{MIB, Metric};

const TOP_PCT: Threshold = Threshold::new("low-clock.top_pct", 40.0);
const FALL_PCT: Threshold = Threshold::new("low-clock.fall_pct", 20.0);
const BUSY_S: Threshold = Threshold::new("low-clock.busy_s", 10.0);

/// A GPU with less memory in use, at less of its power limit, runs nothing.
const COLD_BYTES: f64 = 64.0 * MIB;
const COLD_SHARE_OF_LIMIT: f64 = 0.15;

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
    /// What it ran at outside the window.
    outside: Levels,
}

impl Rule for LowClockRule {
    fn observe(&mut self, observation: &Observation) {
        let clocks = self.gpus.of(observation.gpu);
        if !observation.is_clock_set() && !is_cold(observation) {
            clocks.overall.add(observation);
            if !is_reported(observation) {
                clocks.levels.add(observation);
            }
        }
    }

    fn overhear(&mut self, observation: &Observation) {
        if !observation.is_clock_set() {
            self.gpus.of(observation.gpu).outside.add(observation);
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
        let bounds = Bounds {
            share_of_top: thresholds.share(TOP_PCT),
            least_fall: thresholds.share(FALL_PCT),
        };
        let found = [
            self.levels.slow_time(&self.outside, gpu, bounds),
            self.overall.slow_time(gpu, bounds.share_of_top),
        ];
        found
            .into_iter()
            .flatten()
            .find(|(low, _)| low.seconds >= thresholds.get(BUSY_S))
    }
}

/// Another rule has the cause.
fn is_reported(observation: &Observation) -> bool {
    let signs = observation.signs;
    signs.hardware.shows() || (signs.thermal.shows() && !observation.is_heat_doubtful)
}

/// Without persistence mode, such a GPU can read 100 %.
fn is_cold(observation: &Observation) -> bool {
    let is_empty = observation
        .get(Metric::MemoryUsed)
        .is_some_and(|bytes| bytes < COLD_BYTES);
    is_empty
        && observation
            .share_of_limit()
            .is_some_and(|share| share < COLD_SHARE_OF_LIMIT)
}

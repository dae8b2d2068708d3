//! Heat held the clock down under load.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Facts, Gpu, Observation, is_cool};
use crate::analysis::findings::throttling::{Heat, HeatKind, UsualClock};
use crate::analysis::findings::{GpuEvidence, Harm, Level, RuleId};
use crate::analysis::stats::{LEAST_WEIGHT, Mean};
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::{Metric, Reasons};

/// A loss of clock under this is noise.
const HARMLESS_PCT: Threshold = Threshold::new("thermal.harmless_pct", 2.0);
/// The time without heat that it takes to know a GPU's own clock.
const BASELINE_S: Threshold = Threshold::new("thermal.baseline_s", 5.0);
/// The hardware halves the clock or worse.
const LEAST_LOSS_BY_HARDWARE: f64 = 0.5;
/// For heat that came and went between samples. Real logs lost 8 to 19 %.
const UNSEEN_LOSS: f64 = 0.1;
/// Healthy GPUs of one model differ by up to this share, and run up to this far under their top.
const SPREAD_OF_PEERS: f64 = 0.07;
const USUAL_SHORTFALL: f64 = 0.2;
/// Hot for this share of its load, a GPU may have been slowed between the flags too.
const LASTING_SHARE: f64 = 0.25;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Thermal,
    thresholds: &[HARMLESS_PCT, BASELINE_S],
    build: |_| Box::<ThermalRule>::default(),
};

#[derive(Clone, Default)]
struct ThermalRule {
    gpus: PerGpu<History>,
}

/// Of the time under load.
#[derive(Clone, Default)]
struct History {
    busy: Clocks,
    /// Apart, since a clock follows a lighter load.
    lighter: Clocks,
    /// Busy at the power cap while cool, when a low clock is the cap's doing.
    capped: Clocks,
    has_shown: bool,
    /// In which heat showed: at all, by a flag, and by the hardware's flag.
    hot_s: f64,
    flagged_s: f64,
    by_hardware_s: f64,
    hottest_c: Option<f64>,
    /// Some sample with heat was not known to be cool.
    was_warm: bool,
}

#[derive(Clone, Default)]
struct Clocks {
    with_heat: Mean,
    without: Mean,
    before_any: Mean,
}

impl Rule for ThermalRule {
    fn observe(&mut self, observation: &Observation) {
        let history = self.gpus.of(observation.gpu);
        if observation.is_loaded() {
            history.add(observation);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let Judgement {
            facts, thresholds, ..
        } = *judgement;
        judgement.needs("throttle reasons", |gpu| {
            gpu.share_watched(&gpu.throttled.thermal)
        });
        for (gpu, history) in self.gpus.beside(facts) {
            let tally = &gpu.throttled.thermal;
            if tally.samples > 0 {
                let heat = history.evidence(gpu, facts, thresholds);
                let level = history.level(&heat, gpu, thresholds);
                judgement.on_gpu(gpu, level, tally.seen, GpuEvidence::Heat(heat));
            }
        }
    }
}

impl History {
    fn add(&mut self, observation: &Observation) {
        let seconds = observation.weight.max(LEAST_WEIGHT);
        let clock = observation.get(Metric::ClockSm).filter(|&mhz| mhz > 0.0);
        let sign = observation.signs.thermal;
        let is_capped = observation.signs.power.shows() && is_cool(observation.sample);
        let clocks = if !observation.is_busy() {
            &mut self.lighter
        } else if is_capped && sign.shows() {
            &mut self.capped
        } else {
            &mut self.busy
        };
        if !sign.shows() {
            clocks.without.add(clock, seconds);
            if !self.has_shown {
                clocks.before_any.add(clock, seconds);
            }
            if is_capped && observation.is_busy() {
                self.capped.without.add(clock, seconds);
            }
            return;
        }
        clocks.with_heat.add(clock, seconds);
        self.has_shown = true;
        self.hot_s += seconds;
        if sign.is_flagged() {
            self.flagged_s += seconds;
        }
        if observation.sample.flags(Reasons::HW_THERMAL) {
            self.by_hardware_s += seconds;
        }
        if observation.get(Metric::Temperature) > self.hottest_c {
            self.hottest_c = observation.get(Metric::Temperature);
        }
        self.was_warm |= !is_cool(observation.sample);
    }

    /// Those in which most of the heat was seen.
    fn main_clocks(&self) -> &Clocks {
        let mut main = &self.busy;
        for clocks in [&self.capped, &self.lighter] {
            if clocks.with_heat.weight() > main.with_heat.weight() {
                main = clocks;
            }
        }
        main
    }

    fn evidence(&self, gpu: &Gpu, facts: &Facts, thresholds: &Thresholds) -> Heat {
        let throttling = gpu.throttling(&gpu.throttled.thermal);
        let clock_mhz = self.main_clocks().with_heat.get();
        let usual_clock = self.usual_clock(gpu, facts, thresholds);
        let seen_loss = match (clock_mhz, usual_clock) {
            (Some(clock), Some(usual)) => loss(clock, usual.mhz(), thresholds),
            // Nothing bounds it.
            _ => 1.0,
        };
        let harm = Harm(throttling.share * self.likely_loss(seen_loss, throttling.seconds));
        let kind = if gpu.false_heat.was_seen() && self.was_soft_and_cool() {
            HeatKind::Doubtful
        } else if harm.0 == 0.0 {
            HeatKind::Harmless
        } else {
            HeatKind::Slowed
        };
        Heat {
            throttling,
            harm,
            kind,
            clock_mhz,
            usual_clock,
            hottest_c: self.hottest_c,
        }
    }

    /// The share of the clock lost in `throttled_s`, of which the samples saw only a part.
    fn likely_loss(&self, seen_loss: f64, throttled_s: f64) -> f64 {
        if self.hot_s == 0.0 {
            return UNSEEN_LOSS;
        }
        let all = [&self.busy, &self.capped, &self.lighter];
        let clocked_s: f64 = all.iter().map(|clocks| clocks.with_heat.weight()).sum();
        let clocked = clocked_s / self.hot_s;
        let mut loss = seen_loss * clocked + (1.0 - clocked);
        // A sample shows the slowed clock if it is flagged, or if heat filled its interval.
        let was_sampled = self.flagged_s >= throttled_s / 2.0 || throttled_s >= self.hot_s * 0.9;
        if !was_sampled {
            loss = loss.max(UNSEEN_LOSS);
        }
        loss.max(LEAST_LOSS_BY_HARDWARE * self.by_hardware_s / self.hot_s)
    }

    /// Its peers' clock if that shows a loss, else its own, else its top.
    fn usual_clock(&self, gpu: &Gpu, facts: &Facts, thresholds: &Thresholds) -> Option<UsualClock> {
        let hot_mhz = self.main_clocks().with_heat.get()?;
        let own_mhz = [self.main_clocks(), &self.busy]
            .into_iter()
            .find_map(|clocks| clocks.baseline_mhz(thresholds));
        if let Some(peers_mhz) = clock_of_cool_peers(gpu, facts) {
            let has_lost = own_mhz.is_none_or(|own| loss(hot_mhz, own, thresholds) > 0.0);
            let is_far_under = hot_mhz < peers_mhz * (1.0 - SPREAD_OF_PEERS);
            let are_as_fast = own_mhz.is_none_or(|own| loss(peers_mhz, own, thresholds) == 0.0);
            if (has_lost || is_far_under) && are_as_fast && peers_mhz > hot_mhz {
                return Some(UsualClock::OfPeers(peers_mhz));
            }
        }
        match own_mhz {
            Some(own_mhz) => Some(UsualClock::OwnWhenCool(own_mhz)),
            None => gpu.stated_top_mhz().map(UsualClock::Top),
        }
    }

    fn was_soft_and_cool(&self) -> bool {
        self.by_hardware_s == 0.0 && !self.was_warm
    }

    fn level(&self, heat: &Heat, gpu: &Gpu, thresholds: &Thresholds) -> Level {
        // The rules of the clock judge such a GPU as if it had no flag.
        if heat.kind == HeatKind::Doubtful {
            return Level::Info;
        }
        let is_near_top = |shortfall: f64| match (heat.clock_mhz, gpu.stated_top_mhz()) {
            (Some(clock), Some(top)) => clock >= top * (1.0 - shortfall),
            _ => false,
        };
        let mut level = heat.harm.level(thresholds);

        let has_baseline = matches!(
            heat.usual_clock,
            Some(UsualClock::OfPeers(_) | UsualClock::OwnWhenCool(_))
        );
        let is_flag_unreliable = gpu.false_heat.was_seen() && self.by_hardware_s == 0.0;
        let was_capped = self.capped.with_heat.weight() >= self.hot_s / 2.0;
        let looks_healthy = self.flagged_s > 0.0
            && self.was_soft_and_cool()
            && (is_near_top(USUAL_SHORTFALL) || was_capped);
        let is_loss_unproved = !has_baseline && (is_flag_unreliable || looks_healthy);
        if is_loss_unproved || gpu.is_brief(&gpu.throttled.thermal, thresholds) {
            level = level.min(Level::Suspect);
        }
        let may_hide_loss = heat.throttling.share >= LASTING_SHARE
            && !self.was_soft_and_cool()
            && !is_near_top(thresholds.share(HARMLESS_PCT));
        if may_hide_loss {
            level = level.max(Level::Suspect);
        }
        level
    }
}

impl Clocks {
    /// Between flags a hot GPU may stay slow, so the clock before the first counts if it is higher.
    fn baseline_mhz(&self, thresholds: &Thresholds) -> Option<f64> {
        let known = [self.without, self.before_any]
            .into_iter()
            .filter(|clock| clock.weight() >= thresholds.get(BASELINE_S));
        known.filter_map(Mean::get).reduce(f64::max)
    }
}

/// The share by which `clock_mhz` is under `usual_mhz`, or 0 if that is noise.
fn loss(clock_mhz: f64, usual_mhz: f64, thresholds: &Thresholds) -> f64 {
    let loss = 1.0 - clock_mhz / usual_mhz;
    if loss > thresholds.share(HARMLESS_PCT) {
        loss
    } else {
        0.0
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

//! The power limit moved during the run.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::analysis::facts::{Gpu, Observation, Seen};
use crate::analysis::findings::throttling::{LimitMoved, LimitRange, MoveKind};
use crate::analysis::findings::{GpuEvidence, Level, RuleId};
use crate::analysis::thresholds::Threshold;
use crate::format::Metric;

const LEAST_PCT: Threshold = Threshold::new("settings-changed.least_pct", 1.0);
/// A GPU that never drew this share of its lowest limit did not feel the change.
const FELT_SHARE: f64 = 0.8;
/// A limit that turns round this often, and keeps above this share of its highest, is the
/// firmware's doing.
const DYNAMIC_TURNS: u32 = 3;
const DYNAMIC_SHARE: f64 = 0.65;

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
    range: Option<LimitRange>,
    /// Where it last moved to, and whether upwards.
    last_mw: f64,
    was_rising: Option<bool>,
    turns: u32,
    /// Those that were in force while it may have worked.
    at_work: Option<LimitRange>,
    /// Under load. Infinite if it was capped, or its power is unknown.
    most_drawn_mw: f64,
}

impl Rule for SettingsChangedRule {
    fn observe(&mut self, observation: &Observation) {
        if let Some(limit_mw) = observation.get(Metric::PowerLimit) {
            let limits = self.gpus.of(observation.gpu);
            limits.follow(limit_mw, observation, self.least_share);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        judgement.needs("power limit", |gpu| gpu.share_read(Metric::PowerLimit));
        for (gpu, limits) in self.gpus.beside(judgement.facts) {
            if let Some(moved) = limits.evidence(gpu, self.least_share) {
                let level = match moved.kind {
                    MoveKind::Felt => Level::Suspect,
                    MoveKind::Unfelt | MoveKind::AtRest | MoveKind::Dynamic => Level::Info,
                };
                judgement.on_gpu(gpu, level, limits.seen, GpuEvidence::LimitMoved(moved));
            }
        }
    }
}

impl Limits {
    fn follow(&mut self, limit_mw: f64, observation: &Observation, least_share: f64) {
        let differs_from = |other_mw: f64| (limit_mw - other_mw).abs() > other_mw * least_share;
        if self.first_mw.is_none() {
            self.first_mw = Some(limit_mw);
            self.last_mw = limit_mw;
        }
        if self.first_mw.is_some_and(differs_from) {
            self.moved_mw.get_or_insert(limit_mw);
            self.seen.include(observation.stretch);
        }
        if differs_from(self.last_mw) {
            let is_rising = limit_mw > self.last_mw;
            if self.was_rising == Some(!is_rising) {
                self.turns = self.turns.saturating_add(1);
            }
            self.was_rising = Some(is_rising);
            self.last_mw = limit_mw;
        }
        LimitRange::widen(&mut self.range, limit_mw);

        if observation.may_work {
            LimitRange::widen(&mut self.at_work, limit_mw);
            let drawn_mw = match observation.get(Metric::Power) {
                Some(power_mw) if !observation.signs.power.shows() => power_mw,
                _ => f64::INFINITY,
            };
            self.most_drawn_mw = self.most_drawn_mw.max(drawn_mw);
        }
    }

    fn evidence(&self, gpu: &Gpu, least_share: f64) -> Option<LimitMoved> {
        let range = self.range?;
        let wavers =
            self.turns >= DYNAMIC_TURNS && range.lowest_mw >= range.highest_mw * DYNAMIC_SHARE;
        let is_felt = self
            .at_work
            .is_some_and(|at_work| self.most_drawn_mw >= at_work.lowest_mw * FELT_SHARE);
        let moved_at_work = self
            .at_work
            .is_some_and(|at_work| at_work.highest_mw > at_work.lowest_mw * (1.0 + least_share));
        let kind = if wavers || gpu.device.is_of_laptop() {
            MoveKind::Dynamic
        } else if !moved_at_work {
            MoveKind::AtRest
        } else if is_felt {
            MoveKind::Felt
        } else {
            MoveKind::Unfelt
        };
        Some(LimitMoved {
            from_mw: self.first_mw?,
            to_mw: self.moved_mw?,
            time: self.seen.first()?,
            range,
            kind,
        })
    }
}

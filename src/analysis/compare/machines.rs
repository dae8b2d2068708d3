//! Gathers the causes that bear on one change.

use std::collections::BTreeSet;

use super::cause::{Cause, Origin, Slowdown};
use super::causes::{self, worst_finding};
use super::changes::{Change, reading};
use super::clock::{Clocks, Timed, is_idle, mean_pace};
use super::meaning::Kind;
use super::measure_id::{MeasureId, Reading};
use super::settings::{self, Effect, Setting, differs, lowest_power_limit_mw};
use super::sides::{Runs, Side, Sides};
use super::spoiled::spoiler;
use crate::analysis::findings::RuleId;
use crate::analysis::result::Pace;
use crate::format::UNMARKED_NAME;

/// From this loss, the clock shows what heat did.
const PLAIN_CLOCK_LOSS: f64 = 0.02;
/// From this share of its load at the power limit, the limit may be what lowered a clock.
const LEAST_CAPPED_PCT: f64 = 5.0;
/// A side that draws this much more power has heavier code.
const HEAVIER_BY_PCT: f64 = 3.0;
/// A lower power limit costs up to this many times as much of the clock.
const MOST_CLOCK_FOR_POWER: f64 = 3.0;

/// How the runs came about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Design {
    Separate,
    /// On one machine, which had no trouble. What differs for good is then the code's doing, even
    /// the clock.
    TookTurns,
    /// Likewise, with one command under two settings. What differs is the setting's doing.
    Sweep,
}

pub(super) struct Machines<'a> {
    sides: Sides<Runs<'a>>,
    pub(super) design: Design,
    /// Those that bear on every change.
    common: Vec<Cause>,
    are_other_models: bool,
    /// In their power limits or locks.
    are_set_differently: bool,
    /// The side whose own code may have lowered its clock, by reaching the power limit.
    self_capped: Option<Side>,
}

impl<'a> Machines<'a> {
    pub(super) fn new(
        sides: Sides<Runs<'a>>,
        settings: &[Setting],
        changes: &[Change],
        took_turns: bool,
    ) -> Machines<'a> {
        let mut machines = Machines {
            sides,
            design: design(sides, settings, took_turns),
            common: causes::in_settings(sides, settings),
            are_other_models: differs(settings, settings::GPU_NAME),
            are_set_differently: settings
                .iter()
                .any(|setting| setting.effect == Effect::Clock),
            self_capped: None,
        };
        if machines.design != Design::Separate {
            return machines;
        }
        let mut slowed_clock = None;
        if let Some(clocks) = machines.paces(None).and_then(Clocks::of) {
            let side = clocks.slower_side();
            slowed_clock = Some(side).filter(|_| clocks.loss() >= PLAIN_CLOCK_LOSS);
            machines.self_capped = Some(side).filter(|_| may_cap_itself(sides, &clocks, changes));
        }
        machines
            .common
            .extend(causes::in_findings(sides, slowed_clock));
        machines.common.extend(causes::on_hosts(sides, changes));
        machines.common.extend(causes::in_blind_spots(sides));
        machines
    }

    fn paces(&self, phase: Option<&str>) -> Option<Sides<Pace>> {
        self.sides.map(|runs| mean_pace(runs, phase)).both()
    }

    /// Of the time that a measure is about. A result is often given once its work is over.
    fn paces_behind(&self, change: &Change) -> Option<Sides<Pace>> {
        let phase = change.phase.as_deref();
        let is_unmarked_result =
            timed_by(change) == Timed::SomePart && phase == Some(UNMARKED_NAME);
        if is_unmarked_result || self.is_result_of_idle_phase(change) {
            return self.paces(None);
        }
        self.paces(phase)
    }

    /// It may be about that phase, or about work before it.
    fn is_result_of_idle_phase(&self, change: &Change) -> bool {
        let phase = change.phase.as_deref();
        let was_idle = |paces: Sides<Pace>| is_idle(&paces.a) || is_idle(&paces.b);
        timed_by(change) == Timed::SomePart
            && phase != Some(UNMARKED_NAME)
            && self.paces(phase).is_some_and(was_idle)
    }

    /// `None` unless both sides worked, at clocks that were read and can be compared.
    pub(super) fn clocks_behind(&self, change: &Change) -> Option<Clocks> {
        let paces = self.paces_behind(change)?;
        if is_idle(&paces.a) || is_idle(&paces.b) || self.are_other_models {
            return None;
        }
        Clocks::of(paces)
    }

    pub(super) fn causes_of(&self, change: &Change) -> Vec<Cause> {
        let mut causes = Vec::new();
        if self.design == Design::Separate {
            causes = self.clock_causes(change);
            if change.meaning.kind == Kind::Energy {
                causes.extend(self.other_power());
            }
        }
        causes.extend(self.common.iter().cloned());
        causes
    }

    fn clock_causes(&self, change: &Change) -> Vec<Cause> {
        let Some(clocks) = self.clocks_behind(change) else {
            return Vec::from_iter(self.unread_clock(change));
        };
        let timed = timed_by(change);
        let mut clock = clocks.cause(timed);
        let side = clocks.slower_side();
        if self.self_capped == Some(side) {
            clock.slowdown = clock.slowdown.or(Slowdown::NONE);
            clock.sentence += &format!(
                " {side} was at its power limit. New code can itself draw more power and so lower \
                 the clock, as can a leakier chip."
            );
        } else if clocks.is_slower_side_light() {
            clock.slowdown = clock.slowdown.or(Slowdown::NONE);
            clock.sentence += &format!(" {side} gave its GPU less to do, which can lower a clock.");
        } else if self.is_result_of_idle_phase(change) {
            clock.slowdown = clock.slowdown.or(Slowdown::NONE);
            clock.sentence +=
                " The GPU was idle in this result's phase, so it may not follow the clock.";
        } else if !clocks.has_memory_activity() {
            clock.sentence += " Without DRAM activity, it is not known whether this job's speed follows the clock.";
        }
        let mut causes = vec![clock];
        causes.extend(clocks.memory_cause(timed));
        causes
    }

    fn unread_clock(&self, change: &Change) -> Option<Cause> {
        let paces = self.paces_behind(change);
        let was_idle = paces.is_some_and(|paces| is_idle(&paces.a) || is_idle(&paces.b));
        if was_idle || self.are_other_models {
            return None;
        }
        let sentence = "The GPU's clock was not read on both sides.".to_owned();
        Some(Cause::new(Origin::BlindSpot, Slowdown::UNKNOWN, sentence))
    }

    /// What changes the power that the same work draws, by more than its clock shows.
    fn other_power(&self) -> Option<Cause> {
        let cards = self.sides.map(|runs| {
            let gpus = runs.iter().flat_map(|job| &job.gpus);
            BTreeSet::from_iter(gpus.map(|gpu| (&gpu.gpu_uuid, &gpu.host)))
        });
        let sentence = if cards.a != cards.b {
            "The sides ran on different cards, and no two draw the same power."
        } else if self.are_set_differently {
            "A power limit or a lock changes what the same work draws."
        } else {
            return None;
        };
        Some(Cause::new(
            Origin::Setting,
            Slowdown::UNKNOWN,
            sentence.to_owned(),
        ))
    }
}

pub(super) fn timed_by(change: &Change) -> Timed {
    match change.id {
        MeasureId::Result(_) => Timed::SomePart,
        _ => Timed::Everything,
    }
}

fn design(sides: Sides<Runs>, settings: &[Setting], took_turns: bool) -> Design {
    let has_trouble = sides
        .a
        .iter()
        .chain(sides.b)
        .any(|job| spoiler(job).is_some());
    let has_any = |effect| settings.iter().any(|setting| setting.effect == effect);
    if !took_turns || has_trouble || has_any(Effect::Anything) || has_any(Effect::HostSpeed) {
        Design::Separate
    } else if !has_any(Effect::Clock) {
        Design::TookTurns
    } else if differs(settings, settings::COMMAND) {
        Design::Separate
    } else {
        Design::Sweep
    }
}

/// The side with the lower clock was at its power limit, and no setting or heat accounts for that.
fn may_cap_itself(sides: Sides<Runs>, clocks: &Clocks, changes: &[Change]) -> bool {
    let side = clocks.slower_side();
    let draws_more = reading(changes, Reading::Power).is_some_and(|power| {
        let mw = power.values();
        *mw.of(side) > mw.of(side.other()) * (1.0 + HEAVIER_BY_PCT / 100.0)
    });
    let was_capped = match reading(changes, Reading::PowerThrottled) {
        Some(capped) => *capped.values().of(side) >= LEAST_CAPPED_PCT,
        None => draws_more,
    };
    if !was_capped || worst_finding(sides.of(side), RuleId::Thermal).is_some() {
        return false;
    }
    let Some(limit_mw) = sides.map(|runs| lowest_power_limit_mw(runs)).both() else {
        return true;
    };
    let limit_loss = (limit_mw.of(side.other()) / limit_mw.of(side)).ln();
    draws_more || limit_loss * MOST_CLOCK_FOR_POWER < clocks.loss()
}

//! Takes what the machine can have done from one change, which leaves the code's share.

use super::cause::{Cause, Origin, Slowdown};
use super::changes::Change;
use super::clock::{Timed, Traffic};
use super::machines::{Design, Machines, timed_by};
use super::meaning::{Better, Kind};
use crate::analysis::stats::tidy;

/// `same` and `machine` leave room for less than this many times the tolerance.
pub(super) const ROOM: f64 = 2.0;
/// A large change is known less exactly. `machine` may then leave this many times the tolerance,
/// if that is at most this part of the change.
const WIDER_ROOM: f64 = 2.5;
const MOST_OF_CHANGE: f64 = 1.0 / 3.0;
/// The machine must surely account for this part, so that it is known to matter at all.
const LEAST_EXPLAINED: f64 = 0.1;
/// Power can follow the clock to the third.
const ENERGY_FOR_SPEED: f64 = 3.0;
/// From this growth, as a logarithm, the memory traffic is not that of the same work.
const MORE_TRAFFIC: f64 = 0.05;

/// Shares of A's value. An end is infinite where nothing bounds it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Range {
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Range {
    fn around(share: f64, doubt: f64) -> Range {
        if !share.is_finite() {
            return Range {
                low: share,
                high: share,
            };
        }
        Range {
            low: share - doubt,
            high: share + doubt,
        }
    }

    /// What is left once a factor is divided out, whose logarithm lies in `effect`.
    fn without(self, effect: Slowdown) -> Range {
        let divide = |share: f64, log: f64| {
            if log.is_finite() {
                tidy((1.0 + share) * (-log).exp() - 1.0)
            } else {
                -log
            }
        };
        Range {
            low: divide(self.low, effect.high).min(divide(self.low, effect.low)),
            high: divide(self.high, effect.low).max(divide(self.high, effect.high)),
        }
    }

    /// The sign of all of it, if it is wholly further from 0 than `least`.
    fn beyond(self, least: f64) -> Option<f64> {
        if tidy(self.low) > least {
            Some(1.0)
        } else if tidy(self.high) < -least {
            Some(-1.0)
        } else {
            None
        }
    }

    /// How far it goes towards the sign of `direction`.
    fn reach(self, direction: f64) -> f64 {
        if direction > 0.0 {
            self.high
        } else {
            -self.low
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Answer {
    Same,
    Machine,
    Workload,
    /// But for the noise, it would be one of those three.
    TooNoisy,
    /// The machine could explain it all, and so could the code in part.
    CannotSplit,
    /// Nothing changed, though B had the better machine.
    MayHideLoss,
}

pub(super) struct Weighed {
    pub(super) answer: Answer,
    pub(super) causes: Vec<Cause>,
    /// The machine's effect on the measure's value, as a logarithm.
    pub(super) effect: Slowdown,
    pub(super) code: Range,
    /// By what share B's memory traffic grew, if it did.
    pub(super) more_traffic: Option<f64>,
    /// The code may have made it worse by more than the room allows.
    pub(super) may_be_loss: bool,
    /// The code made it better.
    pub(super) is_gain: bool,
}

struct Scales<'a> {
    change: &'a Change,
    tolerance: f64,
    /// Of all causes, and of those that can hide a loss.
    effect: Slowdown,
    hiding_effect: Slowdown,
    has_more_traffic: bool,
}

/// A time that `is_fixed` is set by the job, and follows no clock.
pub(super) fn weigh(
    change: &Change,
    machines: &Machines,
    tolerance: f64,
    is_fixed: bool,
) -> Weighed {
    let causes = if is_fixed {
        Vec::new()
    } else {
        machines.causes_of(change)
    };
    let traffic = traffic(change, machines, &causes);
    let mut slowdown = total(causes.iter());
    if let Some(least_cost) = traffic.and_then(|traffic| traffic.least_cost) {
        let left_for_the_clock = (slower_by(change) - least_cost).max(0.0);
        slowdown.high = slowdown.high.min(left_for_the_clock);
        slowdown.low = slowdown.low.min(slowdown.high);
    }
    let growth = traffic.map(|traffic| traffic.growth);
    let more_traffic = growth
        .filter(|&growth| growth > MORE_TRAFFIC)
        .map(f64::exp_m1);

    let hiding = total(causes.iter().filter(|cause| cause.can_hide_a_loss()));
    let scales = Scales {
        change,
        tolerance,
        effect: effect_on(change, slowdown),
        hiding_effect: effect_on(change, hiding),
        has_more_traffic: more_traffic.is_some(),
    };
    let mut answer = scales.answer(change.doubt);
    if answer == Answer::CannotSplit && scales.answer(0.0) != Answer::CannotSplit {
        answer = Answer::TooNoisy;
    }
    let mut code = Range::around(change.share, change.doubt).without(scales.effect);
    if change.noise_pct.is_none() && answer != Answer::TooNoisy {
        // The timing's resolution guards the answer, but is no measured noise.
        code = Range::around(change.share, 0.0).without(scales.effect);
    }
    if machines.design == Design::Sweep {
        code = Range::around(0.0, 0.0);
        if change.significant {
            answer = Answer::Machine;
        }
    }
    Weighed {
        answer,
        effect: scales.effect,
        code,
        more_traffic,
        may_be_loss: scales.worst_loss(code) >= tolerance * ROOM,
        is_gain: answer == Answer::Workload && change.is_loss(code.low + code.high) == Some(false),
        causes,
    }
}

fn total<'a>(causes: impl Iterator<Item = &'a Cause>) -> Slowdown {
    causes.fold(Slowdown::NONE, |sum, cause| sum.plus(cause.slowdown))
}

/// As a logarithm. For a time or a rate.
fn slower_by(change: &Change) -> f64 {
    match change.meaning.kind {
        Kind::Rate => -change.share.ln_1p(),
        _ => change.share.ln_1p(),
    }
}

/// Only where it is known how much work the time was for, and that the traffic was the job's.
fn traffic(change: &Change, machines: &Machines, causes: &[Cause]) -> Option<Traffic> {
    let is_of_a_clock = |cause: &Cause| {
        matches!(cause.origin, Origin::LowerClock | Origin::HigherClock)
            || cause.slowdown == Slowdown::NONE
    };
    let is_telling = change.meaning.kind.is_speed()
        && timed_by(change) == Timed::Everything
        && change.significant
        && slower_by(change).is_finite()
        && causes.iter().all(is_of_a_clock);
    if !is_telling || machines.design == Design::Sweep {
        return None;
    }
    machines.clocks_behind(change)?.traffic(slower_by(change))
}

/// What a slower machine does to a measure's value.
fn effect_on(change: &Change, slowdown: Slowdown) -> Slowdown {
    let if_a_speed = slowdown.or(Slowdown::NONE);
    match (change.meaning.kind, change.better) {
        (Kind::Time, _) => slowdown,
        (Kind::Rate, _) => slowdown.reversed(),
        (Kind::Size, _) => Slowdown::NONE,
        (Kind::Energy, _) => Slowdown::either_way(slowdown.largest() * ENERGY_FOR_SPEED),
        (_, Some(Better::Lower)) => if_a_speed,
        (_, Some(Better::Higher)) => if_a_speed.reversed(),
        (_, None) => Slowdown::either_way(slowdown.largest()),
    }
}

impl Scales<'_> {
    fn answer(&self, doubt: f64) -> Answer {
        let change = self.change;
        let seen = Range::around(change.share, doubt);
        let code = seen.without(self.effect);
        let has_changed =
            change.significant || tidy(change.share.abs()) > self.tolerance.max(doubt);
        // Not even a better machine makes that `workload`: a run can have a fixed length, and a
        // server a fixed load.
        if !has_changed {
            return self.answer_without_change(seen);
        }
        if self.is_workload(seen, code) {
            return Answer::Workload;
        }
        if self.is_machine(code) {
            Answer::Machine
        } else {
            Answer::CannotSplit
        }
    }

    fn is_workload(&self, seen: Range, code: Range) -> bool {
        let Some(direction) = code.beyond(self.tolerance) else {
            return false;
        };
        // If the change itself does not show it, the claim rests on the least that a clock does.
        // One kernel in twenty falls short of that, so it takes more.
        seen.beyond(self.tolerance) == Some(direction)
            || code.beyond(self.tolerance * ROOM).is_some()
    }

    fn answer_without_change(&self, seen: Range) -> Answer {
        if !self.is_within_room(seen.high.max(-seen.low)) {
            return Answer::TooNoisy;
        }
        let if_no_noise = Range::around(self.change.share, 0.0);
        let hidden_loss = self.worst_loss(if_no_noise.without(self.hiding_effect));
        if self.change.better.is_some() && !self.is_within_room(hidden_loss) {
            return Answer::MayHideLoss;
        }
        Answer::Same
    }

    fn is_machine(&self, code: Range) -> bool {
        let share = self.change.share;
        let explained = self.effect.surest() / share.ln_1p();
        let left = code.reach(share).max(self.worst_loss(code));
        let wider_room = (self.tolerance * WIDER_ROOM).min(share.abs() * MOST_OF_CHANGE);
        let leaves_little = self.is_within_room(left) || left < wider_room;
        explained >= LEAST_EXPLAINED && leaves_little && !self.has_more_traffic
    }

    fn is_within_room(&self, share: f64) -> bool {
        share <= 0.0 || tidy(share) < self.tolerance * ROOM
    }

    /// Without a direction, either may be a loss.
    fn worst_loss(&self, range: Range) -> f64 {
        match self.change.better {
            Some(Better::Lower) => range.high,
            Some(Better::Higher) => -range.low,
            None => range.high.max(-range.low),
        }
    }
}

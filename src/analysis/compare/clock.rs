//! How much of a change in speed a difference in clocks can explain.
//!
//! A job's sensitivity is its change in log time for each change in log clock: 1 if its time follows
//! the clock, and 0 if it waits for memory. docs/comparing.md says where the bounds come from.

use super::cause::{Cause, Origin, Slowdown};
use super::sides::{Runs, Side, Sides};
use crate::analysis::result::Pace;
use crate::analysis::stats::Repeats;
use crate::format::Unit;
use crate::text::quantity;

/// DRAM activity at the higher clock, and the sensitivity that 19 in 20 kernels reach with it.
const LEAST_SENSITIVITY: [(f64, f64); 6] = [
    (0.0, 0.96),
    (0.05, 0.88),
    (0.15, 0.68),
    (0.35, 0.35),
    (0.55, 0.2),
    (0.7, 0.0),
];
/// The upper bound is widened by this share of the clock's loss, and by this at most. The lower
/// one, which has some slack already, is widened by half as much.
const MARGIN_SHARE: f64 = 0.25;
const WIDEST_MARGIN: f64 = 0.01;
/// Utilization is sampled, so the GPU may have worked this much more than it shows.
const WORKING_SHARE_SLACK: f64 = 1.1;
/// Under this clock, a GPU can run at half of what the clock predicts.
const LOWEST_REGULAR_MHZ: f64 = 500.0;
/// A GPU that worked for less of the time has no clock to speak of.
const LEAST_WORKING_SHARE: f64 = 0.01;
/// A GPU that works for less of the time may lower its clock by itself, if the other works this
/// much more.
const LIGHT_SHARE: f64 = 0.5;
const LIGHTER_BY: f64 = 0.1;
/// Under this DRAM activity, the traffic of the same work is not steady enough to go by.
const LEAST_STEADY_ACTIVITY: f64 = 0.1;
/// From this, time follows the traffic.
const MEMORY_BOUND_ACTIVITY: f64 = 0.5;
/// The same work's traffic differs by up to this, and this share of the clock's loss.
const TRAFFIC_SLACK: f64 = 0.02;
const TRAFFIC_SLACK_SHARE: f64 = 0.2;
/// Memory clocks that differ by less are the same.
const LEAST_MEMORY_LOSS: f64 = 0.005;

/// The mean over a side's runs, in a phase or over all. `None` if one of them was not read.
pub(super) fn mean_pace(runs: Runs, phase: Option<&str>) -> Option<Pace> {
    let mut paces = Vec::new();
    for job in runs {
        let own = job
            .phases
            .iter()
            .find(|own| Some(own.name.as_str()) == phase);
        // A phase can be too short for a sample of its own.
        paces.push(own.and_then(|own| own.pace).or(job.pace)?);
    }
    let mean = |part: fn(&Pace) -> Option<f64>| {
        let parts: Option<Repeats> = paces.iter().map(part).collect();
        parts?.mean()
    };
    Some(Pace {
        working_gpus: paces.iter().map(|pace| pace.working_gpus).max()?,
        working_share: mean(|pace| Some(pace.working_share))?,
        highest_working_share: mean(|pace| Some(pace.highest_working_share))?,
        clock_mhz: mean(|pace| pace.clock_mhz),
        slowest_clock_mhz: mean(|pace| pace.slowest_clock_mhz),
        memory_clock_mhz: mean(|pace| pace.memory_clock_mhz),
        dram_activity: mean(|pace| pace.dram_activity),
    })
}

pub(super) fn is_idle(pace: &Pace) -> bool {
    pace.highest_working_share < LEAST_WORKING_SHARE
}

/// The clocks of two sides that both worked.
pub(super) struct Clocks {
    paces: Sides<Pace>,
    mean_mhz: Sides<f64>,
    slowest_mhz: Sides<f64>,
}

/// What a measure has timed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timed {
    /// The whole of its phase or run, with the time in which the GPU waited.
    Everything,
    /// Some part, which may be the GPU's work alone.
    SomePart,
}

impl Clocks {
    /// `None` if a clock was not read.
    pub(super) fn of(paces: Sides<Pace>) -> Option<Clocks> {
        Some(Clocks {
            paces,
            mean_mhz: paces.map(|pace| pace.clock_mhz).both()?,
            slowest_mhz: paces.map(|pace| pace.slowest_clock_mhz).both()?,
        })
    }

    /// The slowest GPU sets the pace if they wait for each other, and their mean if not.
    fn telling_mhz(&self) -> Sides<f64> {
        if loss(self.slowest_mhz).abs() > loss(self.mean_mhz).abs() {
            self.slowest_mhz
        } else {
            self.mean_mhz
        }
    }

    pub(super) fn slower_side(&self) -> Side {
        self.telling_mhz().lower()
    }

    /// By what the slower side's clock is lower, as a logarithm.
    pub(super) fn loss(&self) -> f64 {
        loss(self.telling_mhz()).abs()
    }

    pub(super) fn has_memory_activity(&self) -> bool {
        let faster = self.paces.of(self.slower_side().other());
        faster.dram_activity.is_some()
    }

    /// The slower side had so little to do that its GPU may have relaxed.
    pub(super) fn is_slower_side_light(&self) -> bool {
        let side = self.slower_side();
        let share = self.paces.of(side).working_share;
        share < LIGHT_SHARE && share + LIGHTER_BY < self.paces.of(side.other()).working_share
    }

    pub(super) fn cause(&self, timed: Timed) -> Cause {
        let origin = match self.slower_side() {
            Side::A => Origin::HigherClock,
            Side::B => Origin::LowerClock,
        };
        let subject =
            if self.telling_mhz().a == self.mean_mhz.a && self.telling_mhz().b == self.mean_mhz.b {
                "The clock"
            } else {
                "The slowest GPU's clock"
            };
        let by_mean = self.slowdown(self.mean_mhz, timed);
        let by_slowest = self.slowdown(self.slowest_mhz, timed);
        let sentence = went(subject, self.telling_mhz());
        Cause::new(origin, by_mean.or(by_slowest), sentence)
    }

    /// What the faster side's code would lose at the slower clock.
    fn slowdown(&self, mhz: Sides<f64>, timed: Timed) -> Slowdown {
        let slower = mhz.lower();
        let faster = self.paces.of(slower.other());
        let loss = loss(mhz).abs();
        let margin = WIDEST_MARGIN.min(loss * MARGIN_SHARE);

        let sensitivity = faster.dram_activity.map_or(0.0, least_sensitivity);
        let least = diluted(sensitivity * loss, faster.working_share);
        let mut steepest = loss;
        if *mhz.of(slower) < LOWEST_REGULAR_MHZ {
            steepest += std::f64::consts::LN_2.min(loss * 4.0);
        }
        let most = diluted(steepest, most_working_share(faster, timed));
        Slowdown::of(slower, least - margin / 2.0, most + margin)
    }

    /// `None` unless the memory's clock differs too.
    pub(super) fn memory_cause(&self, timed: Timed) -> Option<Cause> {
        let mhz = self.paces.map(|pace| pace.memory_clock_mhz).both()?;
        let loss = loss(mhz).abs();
        if loss < LEAST_MEMORY_LOSS {
            return None;
        }
        let faster = self.paces.of(mhz.higher());
        let most = diluted(loss, most_working_share(faster, timed));
        let slowdown = Slowdown::of(mhz.lower(), 0.0, most);
        let sentence = went("The memory's clock", mhz);
        Some(Cause::new(Origin::Trouble, slowdown, sentence))
    }

    /// `slower_by` is how much longer B took for the same work, as a logarithm.
    pub(super) fn traffic(&self, slower_by: f64) -> Option<Traffic> {
        let activity = self.paces.map(|pace| pace.dram_activity).both()?;
        if activity.a <= LEAST_STEADY_ACTIVITY || activity.b <= 0.0 {
            return None;
        }
        let per_second = |side| activity.of(side) * self.paces.of(side).working_share;
        let growth = slower_by + (per_second(Side::B) / per_second(Side::A)).ln();
        let slack = TRAFFIC_SLACK + TRAFFIC_SLACK_SHARE * self.loss();
        let mut least_cost = None;
        if activity.a >= MEMORY_BOUND_ACTIVITY && growth > slack {
            least_cost = Some(diluted(growth - slack, self.paces.a.working_share));
        }
        Some(Traffic { growth, least_cost })
    }
}

/// The memory traffic for the same work, which a clock leaves as it is. Both are logarithms.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    /// B's against A's.
    pub(super) growth: f64,
    /// The least time that the growth costs, if the job waits for memory.
    pub(super) least_cost: Option<f64>,
}

fn loss(mhz: Sides<f64>) -> f64 {
    (mhz.a / mhz.b).ln()
}

fn went(subject: &str, mhz: Sides<f64>) -> String {
    let Sides { a, b } = mhz.map(|&mhz| quantity(Unit::Megahertz, mhz));
    format!("{subject} went from {a} to {b}.")
}

fn most_working_share(pace: &Pace, timed: Timed) -> f64 {
    match timed {
        Timed::Everything => (pace.highest_working_share * WORKING_SHARE_SLACK).min(1.0),
        Timed::SomePart => 1.0,
    }
}

/// The slowdown of the whole, if only `share` of its time is slowed. Idle time has no clock.
fn diluted(slowdown: f64, share: f64) -> f64 {
    (share * slowdown.exp_m1()).ln_1p()
}

fn least_sensitivity(activity: f64) -> f64 {
    for pair in LEAST_SENSITIVITY.windows(2) {
        let (from, at_from) = pair[0];
        let (to, at_to) = pair[1];
        if activity <= to {
            return at_from + (at_to - at_from) * (activity - from) / (to - from);
        }
    }
    0.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pace(mhz: f64, working_share: f64, dram_activity: Option<f64>) -> Pace {
        Pace {
            working_gpus: 1,
            working_share,
            highest_working_share: working_share,
            clock_mhz: Some(mhz),
            slowest_clock_mhz: Some(mhz),
            memory_clock_mhz: None,
            dram_activity,
        }
    }

    /// In whole percents of time.
    fn explained(a: Pace, b: Pace) -> (f64, f64) {
        let slowdown = Clocks::of(Sides { a, b })
            .unwrap()
            .cause(Timed::Everything)
            .slowdown;
        let percent = |end: f64| (100.0 * end.exp_m1()).round();
        (percent(slowdown.low), percent(slowdown.high))
    }

    #[test]
    fn a_clock_explains_no_more_than_it_lost_and_memory_says_how_much_less() {
        for (share, activity, expected) in [
            (1.0, Some(0.0), (23.0, 26.0)),
            (1.0, Some(0.35), (8.0, 26.0)),
            (1.0, Some(0.9), (0.0, 26.0)),
            (1.0, None, (0.0, 26.0)),
            (0.5, Some(0.0), (11.0, 15.0)),
        ] {
            let bounds = explained(pace(2000.0, share, activity), pace(1600.0, share, None));
            assert_eq!(bounds, expected, "{share} {activity:?}");
        }
    }

    #[test]
    fn equal_clocks_explain_nothing() {
        let both = pace(400.0, 1.0, Some(0.1));
        assert_eq!(explained(both, both), (0.0, 0.0));
    }

    #[test]
    fn one_slow_gpu_may_hold_back_all_or_only_itself() {
        let straggling = Pace {
            slowest_clock_mhz: Some(1600.0),
            ..pace(1950.0, 1.0, None)
        };
        let bounds = explained(pace(2000.0, 1.0, Some(0.0)), straggling);
        assert_eq!(bounds, (2.0, 26.0));
    }
}

//! The answer of `compare`, and the steps to it.

use serde::Serialize;

use super::changes::{Change, changes, in_percent};
use super::conclusion::{Conclusion, FailOn};
use super::deciding::deciding;
use super::doubts;
use super::machines::Machines;
use super::outcomes::Outcomes;
use super::phrases::went_by;
use super::reasons::Grounds;
use super::rounds::{Rounds, are_of_a_bench};
use super::settings::{Setting, differences};
use super::sides::{Runs, Side, Sides};
use super::spoiled::{self, SetAside, Sorted};
use super::terms::Compare;
use super::weighing::{Answer, weigh};
use super::work_done::WorkDone;
use crate::Error;
use crate::analysis::result::{Analysis, Verdict};
use crate::analysis::stats::tidy;
use crate::format::FORMAT;
use crate::text::{listed, sentence};

const MOST_SET_ASIDE_NAMED: usize = 10;

/// The repeats of one side. There is at least one.
#[derive(Clone, Copy)]
pub(crate) struct Repeated<'a> {
    pub(crate) path: &'a str,
    pub(crate) repeats: &'a [Analysis],
}

/// What changed from A to B, and whether it was the code. Serialised, it is `compare --format json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    format: u64,
    /// The answer.
    pub conclusion: Conclusion,
    /// The conclusion is `workload`, and not known to be an improvement.
    pub regression: bool,
    /// Why, in sentences for people.
    pub reasons: Vec<String>,
    /// Only those that differ.
    pub(crate) settings: Vec<Setting>,
    /// Every measure that both sides have.
    pub changes: Vec<Change>,
    pub(crate) sides: Sides<SideOverview>,
    tolerance_pct: f64,
    /// The index of the change that gave the conclusion.
    #[serde(skip)]
    lead: Option<usize>,
    /// More repeats could settle it.
    #[serde(skip)]
    pub(crate) is_too_noisy: bool,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct SideOverview {
    pub(crate) path: String,
    /// Those that count.
    pub(crate) repeats: usize,
    /// The worst of theirs.
    pub(crate) verdict: Verdict,
    pub(crate) set_aside: Vec<SetAside>,
}

impl Compare {
    /// Each side is the repeats of one benchmark, and A is the baseline.
    ///
    /// It is an error if a side is empty, or if no repeat has a measure that was named.
    pub fn apply(&self, a: &[Analysis], b: &[Analysis]) -> Result<Comparison, Error> {
        let sides = Sides { a, b };
        let firsts = sides.map(|repeats| repeats.first()).both();
        let firsts = firsts.ok_or_else(|| Error::invalid_input("each side needs a run"))?;
        self.check_names(a.iter().chain(b))?;
        let side = |side| Repeated {
            path: &firsts.of(side).path,
            repeats: sides.of(side),
        };
        Ok(self.of(Sides {
            a: side(Side::A),
            b: side(Side::B),
        }))
    }

    pub(crate) fn of(&self, given: Sides<Repeated>) -> Comparison {
        let sorted = given.map(|side| spoiled::sort(side.repeats));
        let sides = sorted.map(|side| side.kept.as_slice());
        let rounds = Rounds::of(sides);
        let mut changes = changes(sides, rounds.as_ref(), self.tolerance);
        self.direct(&mut changes);

        let mut comparison = Comparison {
            format: FORMAT,
            conclusion: Conclusion::Unclear,
            regression: false,
            reasons: doubts::obstacles(sides),
            settings: differences(sides),
            changes,
            sides: Sides {
                a: overview(given.a.path, &sorted.a),
                b: overview(given.b.path, &sorted.b),
            },
            tolerance_pct: tidy(self.tolerance * 100.0),
            lead: None,
            is_too_noisy: false,
        };
        let deciding = deciding(&comparison.changes, sides, self);
        comparison.lead = deciding.first().copied();
        match comparison.lead {
            None => comparison.reasons.push(self.nothing_to_compare()),
            Some(_) if comparison.reasons.is_empty() => {
                comparison.conclude(sides, &deciding, rounds.is_some(), self.tolerance);
            }
            Some(lead) => {
                let seen = sentence(&went_by(&comparison.changes[lead]));
                comparison.reasons.push(seen);
            }
        }
        if self.score.is_none() {
            let work = WorkDone::of(&comparison.changes, sides);
            comparison.mind(work.doubts(sides, self.tolerance));
        }
        if self.score.is_none() || comparison.lead.is_none() {
            comparison.mind(doubts::one_sided(sides));
        }
        comparison.mind(doubts::partly_measured(&comparison.changes, &deciding));
        comparison.name_set_aside();
        comparison
    }

    fn nothing_to_compare(&self) -> String {
        match &self.score {
            Some(name) => format!("The sides do not both have {name} for the whole of a run or phase."),
            None => "The sides have no time, count or result in common. A time that the window cuts short says nothing.".to_owned(),
        }
    }
}

impl Comparison {
    /// The change that gave the conclusion.
    pub(crate) fn lead(&self) -> Option<&Change> {
        self.changes.get(self.lead?)
    }

    pub(crate) fn fails_on(&self, gates: &[FailOn]) -> bool {
        let is_met = |gate: &FailOn| gate.is_met_by(self.conclusion, self.regression);
        gates.iter().any(is_met)
    }

    fn conclude(
        &mut self,
        sides: Sides<Runs>,
        deciding: &[usize],
        took_turns: bool,
        tolerance: f64,
    ) {
        let machines = Machines::new(sides, &self.settings, &self.changes, took_turns);
        let outcomes = Outcomes::weigh(&self.changes, deciding, &machines, tolerance);
        let Some((rank, lead)) = outcomes.lead() else {
            return;
        };
        let grounds = Grounds {
            sides,
            changes: &self.changes,
            machines: &machines,
            is_of_a_bench: are_of_a_bench(sides),
            tolerance,
        };
        self.reasons = grounds.reasons(&outcomes, lead);
        self.conclusion = lead.conclusion();
        self.regression = lead.is_regression();
        self.is_too_noisy = lead.weighed.answer == Answer::TooNoisy;
        self.lead = Some(deciding[rank]);

        let mut shares = vec![None; self.changes.len()];
        for (&index, outcome) in deciding.iter().zip(&outcomes.all) {
            shares[index] = Some(outcome.weighed.code);
        }
        for (change, share) in self.changes.iter_mut().zip(shares) {
            if change.meaning.kind.is_outcome() {
                let code = share.unwrap_or_else(|| weigh(change, &machines, tolerance, false).code);
                change.workload_low_pct = in_percent(code.low);
                change.workload_high_pct = in_percent(code.high);
            }
        }
    }

    /// With such doubts, nothing reassuring can be said.
    fn mind(&mut self, sentences: Vec<String>) {
        let is_reassuring = matches!(self.conclusion, Conclusion::Same | Conclusion::Machine);
        if is_reassuring && !sentences.is_empty() {
            self.conclusion = Conclusion::Unclear;
        }
        self.reasons.extend(sentences);
    }

    fn name_set_aside(&mut self) {
        for side in Side::BOTH {
            let set_aside = &self.sides.of(side).set_aside;
            let mut names = Vec::new();
            for repeat in set_aside.iter().take(MOST_SET_ASIDE_NAMED) {
                names.push(format!("{} ({})", repeat.path, repeat.rule));
            }
            if set_aside.len() > names.len() {
                names.push(format!("{} more", set_aside.len() - names.len()));
            }
            if !names.is_empty() {
                let names = listed(&names);
                self.reasons
                    .push(format!("Set aside in {side}, as spoiled: {names}."));
            }
        }
    }
}

fn overview(path: &str, sorted: &Sorted) -> SideOverview {
    let verdicts = sorted.kept.iter().map(|repeat| repeat.verdict);
    // Verdicts are declared from best to worst.
    let worst = verdicts.max_by_key(|&verdict| verdict as u8);
    SideOverview {
        path: path.to_owned(),
        repeats: sorted.kept.len(),
        verdict: worst.unwrap_or(Verdict::Unknown),
        set_aside: sorted.set_aside.clone(),
    }
}

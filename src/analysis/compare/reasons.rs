//! Why a comparison concludes as it does, in sentences.

use super::alike;
use super::cause::{Cause, Origin};
use super::changes::Change;
use super::conclusion::Conclusion;
use super::machines::{Design, Machines};
use super::measure_id::MeasureId;
use super::outcomes::{Outcome, Outcomes};
use super::phrases::{code_share, headline, size, span, subject, went_by};
use super::sides::{Runs, Sides};
use super::weighing::{Answer, ROOM};
use crate::text::{listed, sentence, significant};

const MOST_OTHERS_NAMED: usize = 3;
/// A cause that can have done less than this would be said to explain 0 %.
const LEAST_EFFECT: f64 = 0.005;

pub(super) struct Grounds<'a> {
    pub(super) sides: Sides<Runs<'a>>,
    pub(super) changes: &'a [Change],
    pub(super) machines: &'a Machines<'a>,
    pub(super) is_of_a_bench: bool,
    pub(super) tolerance: f64,
}

impl Grounds<'_> {
    pub(super) fn reasons(&self, outcomes: &Outcomes, lead: &Outcome) -> Vec<String> {
        let mut reasons = match lead.weighed.answer {
            Answer::Same => self.for_no_change(lead),
            Answer::MayHideLoss => self.for_hidden_loss(lead),
            Answer::TooNoisy => self.for_noise(lead),
            Answer::CannotSplit => self.for_doubt(lead),
            Answer::Machine | Answer::Workload => self.for_change(lead),
        };
        reasons.extend(others(outcomes, lead));
        reasons.extend(self.energy(lead));
        reasons
    }

    fn tolerance_pct(&self) -> String {
        significant(self.tolerance * 100.0)
    }

    fn remedy(&self) -> &'static str {
        if self.is_of_a_bench {
            "To settle it, give the bench more rounds, on a machine that spoils none."
        } else {
            "To settle it, let both take turns on one machine with `gpu-record bench`."
        }
    }

    fn remedy_for_noise(&self, change: &Change) -> &'static str {
        if self.tolerance == 0.0 {
            "No number of repeats rules that out. Give a tolerance above 0."
        } else if self.is_of_a_bench {
            "More rounds would settle it, or a wider --tolerance."
        } else if change.noise_pct.is_some() {
            "More repeats would settle it: `gpu-record bench` goes on until it is clear."
        } else {
            "Longer runs would settle it, or repeats with `gpu-record bench`."
        }
    }

    fn for_no_change(&self, lead: &Outcome) -> Vec<String> {
        let change = lead.change;
        let tolerance = self.tolerance_pct();
        let remark = match change.noise_pct {
            None => format!(
                "under the tolerance of {tolerance} %. Without repeats, the noise is not known"
            ),
            Some(_) if change.share.abs() <= change.doubt => "within the noise".to_owned(),
            Some(_) => format!("real, but under the tolerance of {tolerance} %"),
        };
        let mut reasons = vec![sentence(&format!("{}, which is {remark}", went_by(change)))];
        let mut differences = told_causes(lead);
        differences.retain(|cause| cause.origin != Origin::BlindSpot);
        if !differences.is_empty() {
            reasons.push("That is so although the machines differed.".to_owned());
            reasons.extend(differences.iter().map(|cause| cause.sentence.clone()));
        }
        reasons
    }

    fn for_hidden_loss(&self, lead: &Outcome) -> Vec<String> {
        let mut reasons = vec![
            sentence(&went_by(lead.change)),
            "But the machine may have favoured B, which would hide a loss in the code.".to_owned(),
        ];
        reasons.extend(cause_sentences(lead));
        reasons.push(self.remedy().to_owned());
        reasons
    }

    fn for_noise(&self, lead: &Outcome) -> Vec<String> {
        let change = lead.change;
        let trouble = match change.noise_pct {
            Some(_) => "the repeats differ too much",
            None => "so short a run is not timed well enough",
        };
        let mut reasons = Vec::new();
        if change.significant {
            reasons.push(headline(change));
            reasons.push(format!(
                "That is real, but {trouble} to tell whether the code's share is beyond the tolerance of {} %.",
                self.tolerance_pct()
            ));
        } else {
            let room = significant(self.tolerance * ROOM * 100.0);
            reasons.push(sentence(&went_by(change)));
            reasons.push(format!(
                "That is within the noise, but {trouble} to rule out a change of {room} %."
            ));
        }
        reasons.extend(cause_sentences(lead));
        reasons.push(self.remedy_for_noise(change).to_owned());
        reasons
    }

    fn for_doubt(&self, lead: &Outcome) -> Vec<String> {
        let code = lead.weighed.code;
        let mut verdict = format!("{} could explain it all", culprit(lead));
        if code.low > LEAST_EFFECT || code.high < -LEAST_EFFECT {
            verdict += ", within the tolerance";
        }
        verdict += &match code_share(lead.change, code) {
            Some(share) => format!(": {share}."),
            None => ", and so could the code.".to_owned(),
        };
        let mut reasons = vec![headline(lead.change), verdict];
        reasons.extend(cause_sentences(lead));
        reasons.extend(traffic(lead));
        reasons.push(self.remedy().to_owned());
        reasons
    }

    fn for_change(&self, lead: &Outcome) -> Vec<String> {
        let change = lead.change;
        let mut reasons = vec![headline(change)];
        match self.machines.design {
            Design::Sweep => {
                reasons.push("The command was the same, and took turns with each setting.".into());
                reasons.extend(
                    lead.weighed
                        .causes
                        .iter()
                        .map(|cause| cause.sentence.clone()),
                );
            }
            Design::TookTurns => {
                let turns = "The two took turns on one machine";
                reasons.push(with_code_share(turns.to_owned(), lead));
            }
            Design::Separate if lead.weighed.effect.largest() < LEAST_EFFECT => {
                reasons.push(with_code_share(
                    "The machine explains none of it".to_owned(),
                    lead,
                ));
                reasons.extend(self.without_effect(lead));
            }
            Design::Separate => {
                reasons.push(with_code_share(machine_share(lead), lead));
                reasons.extend(cause_sentences(lead));
            }
        }
        reasons.extend(traffic(lead));
        reasons
    }

    /// The machines were alike, or differed in what does not bear on this measure.
    fn without_effect(&self, lead: &Outcome) -> Vec<String> {
        let differences = cause_sentences(lead);
        if !differences.is_empty() {
            return differences;
        }
        let has_clocks = self.machines.clocks_behind(lead.change).is_some();
        alike::sentences(self.sides, self.changes, has_clocks)
    }

    /// What the work cost, if that changed while its speed did not.
    fn energy(&self, lead: &Outcome) -> Option<String> {
        if lead.conclusion() != Conclusion::Same {
            return None;
        }
        let is_cost = |change: &&Change| matches!(change.id, MeasureId::EnergyPerCount(_));
        let mut costs = self.changes.iter().filter(is_cost);
        let cost = costs.find(|cost| cost.significant && cost.phase == lead.change.phase)?;
        Some(format!(
            "{}. Energy decides only as the score.",
            went_by(cost)
        ))
    }
}

/// Those that are worth a sentence. A setting that works through the clock is, if the clock moved.
fn told_causes<'a>(lead: &'a Outcome) -> Vec<&'a Cause> {
    let causes = &lead.weighed.causes;
    let has_effect = |cause: &Cause| cause.slowdown.largest() >= LEAST_EFFECT;
    let has_any = causes.iter().any(has_effect);
    let mut told = Vec::new();
    for cause in causes {
        let is_told = match cause.origin {
            Origin::LowerClock | Origin::HigherClock => has_effect(cause),
            Origin::Trouble | Origin::OtherGpus => true,
            Origin::Setting | Origin::BlindSpot => has_any,
        };
        if is_told {
            told.push(cause);
        }
    }
    told
}

pub(super) fn cause_sentences(lead: &Outcome) -> Vec<String> {
    let causes = told_causes(lead);
    causes.iter().map(|cause| cause.sentence.clone()).collect()
}

fn culprit(lead: &Outcome) -> &'static str {
    let mut causes = told_causes(lead);
    causes.retain(|cause| cause.slowdown.largest() >= LEAST_EFFECT);
    match causes[..] {
        [cause] if cause.origin == Origin::LowerClock => "The lower clock",
        [cause] if cause.origin == Origin::HigherClock => "The higher clock",
        _ => "The machine",
    }
}

/// `The lower clock explains 4 to 7 %`.
fn machine_share(lead: &Outcome) -> String {
    let effect = lead.weighed.effect;
    let (low, high) = (effect.low.exp_m1(), effect.high.exp_m1());
    // A rate that may have lost everything has no bound either.
    let low = if effect.low.is_finite() {
        low
    } else {
        effect.low
    };
    let raises = high >= -low;
    let amount = if raises {
        span(low, high)
    } else {
        span(-high, -low)
    };
    let change = lead.change;
    let culprit = culprit(lead);
    let is_along_the_change = raises == (change.share > 0.0);
    if is_along_the_change
        && effect.surest().exp_m1().abs() > change.share.abs()
        && lead.weighed.answer == Answer::Workload
    {
        format!("{culprit} alone would account for {amount}")
    } else if is_along_the_change {
        format!("{culprit} explains {amount}")
    } else if effect.largest().is_finite() {
        format!("{culprit} works the other way, by {amount}")
    } else {
        "The machine can only have worked the other way".to_owned()
    }
}

fn with_code_share(start: String, lead: &Outcome) -> String {
    match code_share(lead.change, lead.weighed.code) {
        Some(code) => format!("{start}, so {code}."),
        None => start + ".",
    }
}

fn traffic(lead: &Outcome) -> Option<String> {
    let growth = size(lead.weighed.more_traffic?);
    Some(format!(
        "B had {growth} % more memory traffic for its work, which points to the code."
    ))
}

/// What else changed, unless it only says the same again, and what was too noisy to tell.
fn others(outcomes: &Outcomes, lead: &Outcome) -> Vec<String> {
    let mut sentences = Vec::new();
    let mut waived = Vec::new();
    for outcome in &outcomes.all {
        let change = outcome.change;
        if outcome.is_waived {
            waived.push(subject(change));
        } else if change.significant && tells_more(change, lead.change) {
            sentences.push(format!("Also, {}.", went_by(change)));
        }
    }
    sentences.truncate(MOST_OTHERS_NAMED);
    if lead.conclusion() == Conclusion::Same && !waived.is_empty() {
        waived.truncate(MOST_OTHERS_NAMED);
        sentences.push(format!("Too short or noisy to tell: {}.", listed(&waived)));
    }
    sentences
}

/// Times and rates that move together are one piece of news.
fn tells_more(change: &Change, lead: &Change) -> bool {
    if std::ptr::eq(change, lead) {
        return false;
    }
    let is_timing = matches!(change.id, MeasureId::Duration | MeasureId::Rate(_));
    !is_timing || change.is_loss(change.share) != lead.is_loss(lead.share)
}

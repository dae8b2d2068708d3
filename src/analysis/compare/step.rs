//! Weighs one measure across a step in a history, as a comparison of the runs before and after it.

use super::cause::Origin;
use super::changes::{Change, changes, of_values};
use super::conclusion::Conclusion;
use super::machines::Machines;
use super::outcomes::Outcome;
use super::phrases::{code_share, went_by};
use super::reasons::cause_sentences;
use super::score::Score;
use super::settings::differences;
use super::sides::{Runs, Sides};
use super::terms::Compare;
use super::weighing::{Answer, Weighed, weigh};
use super::work_done::WorkDone;
use crate::text::sentence;

/// From this, as a logarithm, the machine's part in a step is worth giving the code's beside it.
const NOTABLE_EFFECT: f64 = 0.02;

pub(crate) struct Step {
    pub(crate) change_pct: Option<f64>,
    /// Never `Same`.
    pub(crate) conclusion: Conclusion,
    /// `None` if it is not known which way is better.
    pub(crate) is_loss: Option<bool>,
    /// A difference of the machines was measured, and can account for all of it.
    pub(crate) has_measured_cause: bool,
    /// The least size of the code's share.
    pub(crate) least_code_share: f64,
    /// How the value went, as a sentence.
    pub(crate) went: String,
    /// What differed between the machines, in sentences. A is before the step, and B after.
    pub(crate) causes: Vec<String>,
}

impl Step {
    /// `values` stand in for the runs' own. `None` if they do not differ beyond the tolerance and
    /// the noise, or if the measure says nothing since the work changed with it.
    pub(crate) fn weigh(
        score: &Score,
        sides: Sides<Runs>,
        values: Sides<&[f64]>,
        terms: &Compare,
    ) -> Option<Step> {
        let changes = changes(sides, None, terms.tolerance);
        let own = changes.iter().find(|change| score.is_of(change))?;
        if terms.score.is_none() && !WorkDone::of(&changes, sides).is_telling(own) {
            return None;
        }
        let mut change = of_values(own, values, terms.tolerance)?;
        change.meaning = score.meaning;
        change.better = score.better;
        if !change.significant || !own.is_past_resolution {
            return None;
        }

        let machines = Machines::new(sides, &differences(sides), &changes, false);
        let outcome = Outcome {
            change: &change,
            weighed: weigh(&change, &machines, terms.tolerance, false),
            is_waived: false,
        };
        let weighed = &outcome.weighed;
        let mut conclusion = outcome.conclusion();
        let least_code_share = weighed.code.low.max(-weighed.code.high).max(0.0);
        // More runs will not come for this step. It is real, and the machine cannot have made it.
        let is_machine_ruled_out =
            least_code_share > 0.0 && weighed.effect.largest() < terms.tolerance;
        if weighed.answer == Answer::TooNoisy && is_machine_ruled_out {
            conclusion = Conclusion::Workload;
        }
        let mut causes = cause_sentences(&outcome);
        if conclusion == Conclusion::Workload && weighed.effect.largest() < NOTABLE_EFFECT {
            causes.clear();
        } else if conclusion == Conclusion::Workload {
            causes.extend(code_share(&change, weighed.code).map(|share| sentence(&share)));
        }
        Some(Step {
            change_pct: change.change_pct,
            conclusion,
            is_loss: change.is_loss(weighed_direction(&change, weighed, conclusion)),
            has_measured_cause: least_code_share <= terms.tolerance && has_cause(&change, weighed),
            least_code_share,
            went: sentence(&went_by(&change)),
            causes,
        })
    }
}

/// The code can have made it worse on a machine that made it better.
fn weighed_direction(change: &Change, weighed: &Weighed, conclusion: Conclusion) -> f64 {
    match conclusion {
        Conclusion::Workload => weighed.code.low + weighed.code.high,
        _ => change.share,
    }
}

/// One that was seen, and is large enough to matter to the change.
fn has_cause(change: &Change, weighed: &Weighed) -> bool {
    let half_of_it = change.share.ln_1p().abs() / 2.0;
    let mut seen = weighed
        .causes
        .iter()
        .filter(|cause| cause.origin != Origin::BlindSpot);
    seen.any(|cause| cause.slowdown.largest() >= half_of_it)
}

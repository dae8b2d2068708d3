//! A bound on one of the job's own numbers: a time, a count, a rate, a result or an energy.

use super::Objections;
use super::bound::Bound;
use crate::analysis::compare::{Outcome, outcomes_named};
use crate::analysis::result::Analysis;
use crate::text::{clause, count, duration, fine};

pub(super) fn test(name: &str, bound: Bound, analysis: &Analysis) -> Objections {
    let mut objections = Objections::default();
    match outcomes_named(name, analysis) {
        Ok(outcomes) => {
            for outcome in &outcomes {
                test_one(name, outcome, bound, &mut objections);
            }
        }
        Err(why) => objections.doubts.push(why),
    }
    objections
}

fn test_one(name: &str, outcome: &Outcome, bound: Bound, objections: &mut Objections) {
    let place = clause(" in ", outcome.phase.as_ref());
    let states = |value: f64| format!("{name} is {}{place}", bound.show_apart(value));
    if let Some(range) = outcome.range {
        let mut extremes = [range.min, range.max].into_iter();
        if let Some(worst) = extremes.find(|&value| !bound.holds(value)) {
            objections.failures.push(format!(
                "{}, once among {} whose mean is {}",
                states(worst),
                count(range.values, "value"),
                fine(outcome.value)
            ));
            return;
        }
    }
    let holds = outcome.range.is_some() || bound.holds(outcome.value);
    let mut errors = [-outcome.leeway, outcome.leeway].into_iter();
    if outcome.leeway > 0.0 && errors.any(|error| bound.holds(outcome.value + error) != holds) {
        objections.doubts.push(format!(
            "{}, but {} is too short for the power sensor to be sure of that",
            states(outcome.value),
            duration(outcome.seconds)
        ));
    } else if !holds {
        objections.failures.push(states(outcome.value));
    } else if outcome.may_be_short {
        let doubt = format!("{}, but marks may be missing", states(outcome.value));
        objections.doubts.push(doubt);
    }
}

//! A bound of `--require`, such as `gpu_temperature_c.max<85` or `tokens_per_s>100`.

mod bound;
mod measure;
mod reading;

use std::str::FromStr;

use self::bound::Bound;
use self::reading::Reading;
use super::outcome::{Answer, CheckCase};
use crate::analysis::result::Analysis;

const MALFORMED: &str = "write a name, a comparison and a number, in quotes: 'tokens_per_s>100' or \
    'gpu_temperature_c.max<85'";

#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    quantity: Quantity,
    bound: Bound,
}

#[derive(Clone, Debug)]
enum Quantity {
    Reading(Reading),
    /// Only the run can tell whether there is one of this name.
    Measure(String),
}

/// Why a bound is not known to hold, in sentences.
#[derive(Default)]
struct Objections {
    failures: Vec<String>,
    doubts: Vec<String>,
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Requirement, String> {
        let operator_at = text.find(['<', '>', '=', '!']).ok_or(MALFORMED)?;
        let (name, comparison) = text.split_at(operator_at);
        let name = name.trim();
        let bound = Bound::parse(comparison).ok_or(MALFORMED)?;
        if name.is_empty() || name.contains(char::is_whitespace) {
            return Err(MALFORMED.to_owned());
        }
        let quantity = match Reading::named(name)? {
            Some(reading) => Quantity::Reading(reading),
            None => Quantity::Measure(name.to_owned()),
        };
        Ok(Requirement { quantity, bound })
    }
}

impl Requirement {
    pub(super) fn is_on_the_machine(&self) -> bool {
        matches!(&self.quantity, Quantity::Reading(reading) if reading.is_of_the_machine())
    }

    pub(super) fn case(&self, analysis: &Analysis) -> CheckCase {
        let (name, objections) = match &self.quantity {
            Quantity::Reading(reading) => (reading.name(), reading.test(self.bound, analysis)),
            Quantity::Measure(name) => (name.clone(), measure::test(name, self.bound, analysis)),
        };
        let name = format!("{name}{}", self.bound);
        if objections.failures.is_empty() {
            CheckCase::passed_unless(&name, Answer::CannotTell, objections.doubts)
        } else {
            CheckCase::passed_unless(&name, Answer::Failed, objections.failures)
        }
    }
}

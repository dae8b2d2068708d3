//! The four answers, and what a gate can fail on.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::text::unknown_name;

/// Whether it was the code or the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Conclusion {
    /// A change of twice the tolerance is ruled out.
    Same,
    /// A measured cause accounts for the change, and leaves the code little room.
    Machine,
    /// Whatever the machine did, the code's share is beyond the tolerance.
    Workload,
    /// Anything else.
    Unclear,
}

impl fmt::Display for Conclusion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl Conclusion {
    /// Of several, the one with the highest stands for all.
    pub(crate) fn urgency(self, is_regression: bool) -> u8 {
        match self {
            Conclusion::Same => 0,
            Conclusion::Machine => 1,
            // A gain must not hide what could be a loss.
            Conclusion::Workload if !is_regression => 2,
            Conclusion::Unclear => 3,
            Conclusion::Workload => 4,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FailOn {
    Conclusion(Conclusion),
    /// `workload`, and not known to be an improvement.
    Regression,
}

/// Frozen: scripts name them.
const NAMES: [(&str, FailOn); 5] = [
    ("same", FailOn::Conclusion(Conclusion::Same)),
    ("machine", FailOn::Conclusion(Conclusion::Machine)),
    ("workload", FailOn::Conclusion(Conclusion::Workload)),
    ("unclear", FailOn::Conclusion(Conclusion::Unclear)),
    ("regression", FailOn::Regression),
];

impl FailOn {
    pub(crate) fn is_met_by(self, conclusion: Conclusion, is_regression: bool) -> bool {
        match self {
            FailOn::Conclusion(named) => named == conclusion,
            FailOn::Regression => is_regression,
        }
    }
}

impl FromStr for FailOn {
    type Err = String;

    fn from_str(name: &str) -> Result<FailOn, String> {
        match NAMES.iter().find(|(known, _)| *known == name) {
            Some(&(_, named)) => Ok(named),
            None => Err(unknown_name(
                "conclusion",
                name,
                NAMES.map(|(name, _)| name),
            )),
        }
    }
}

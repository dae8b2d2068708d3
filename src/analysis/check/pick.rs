//! An entry of `--fail-on` or `--ignore`.

use std::str::FromStr;

use crate::analysis::findings::{Finding, Level, RuleId};
use crate::analysis::rules::RULES;
use crate::text::unknown_name;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pick {
    Rule(RuleId),
    Level(Level),
}

impl Pick {
    /// A level to fail on takes in the worse ones.
    pub(crate) fn fails(self, finding: &Finding) -> bool {
        match self {
            Pick::Rule(rule) => finding.rule_id() == rule,
            Pick::Level(level) => finding.level >= level,
        }
    }

    /// A level to ignore takes in the milder ones.
    pub(super) fn ignores(self, finding: &Finding) -> bool {
        match self {
            Pick::Rule(rule) => finding.rule_id() == rule,
            Pick::Level(level) => finding.level <= level,
        }
    }

    fn name(self) -> String {
        match self {
            Pick::Rule(rule) => rule.name().to_owned(),
            Pick::Level(level) => level.to_string(),
        }
    }
}

impl FromStr for Pick {
    type Err = String;

    fn from_str(name: &str) -> Result<Pick, String> {
        let mut all = Vec::from(Level::WORST_FIRST.map(Pick::Level));
        all.extend(RULES.iter().map(|rule| Pick::Rule(rule.id)));
        match all.iter().find(|pick| pick.name() == name) {
            Some(&pick) => Ok(pick),
            None => Err(unknown_name(
                "rule or level",
                name,
                all.into_iter().map(Pick::name),
            )),
        }
    }
}

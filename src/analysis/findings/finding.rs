//! A finding, and a rule that could not look.

use serde::Serialize;

use super::evidence::Evidence;
use super::level::Level;
use super::rule_id::RuleId;
use crate::align::{GpuId, Stretch};

/// What a rule found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// How much it matters.
    pub level: Level,
    /// Where, if on one host.
    pub host: Option<String>,
    /// Where, if on one GPU.
    pub gpu_index: Option<u32>,
    /// That GPU's UUID, if it is known.
    pub gpu_uuid: Option<String>,
    /// When it was first seen.
    pub from_s: Option<f64>,
    /// The same in seconds since 1970, if the recording has dates.
    pub from_unix: Option<f64>,
    /// When it was last seen.
    pub to_s: Option<f64>,
    /// The evidence in numbers, then what to do.
    pub message: String,
    /// What `rule` and `message` were made from.
    #[serde(skip)]
    pub(crate) evidence: Evidence,
    #[serde(skip)]
    pub(crate) gpu: Option<GpuId>,
    /// Another finding of its GPU tells of the same slowdown.
    #[serde(skip)]
    pub(crate) is_echo: bool,
    /// The rules whose findings are echoes of this one.
    #[serde(skip)]
    pub(crate) echoes: Vec<RuleId>,
}

impl Finding {
    pub(crate) fn rule_id(&self) -> RuleId {
        self.evidence.rule()
    }

    /// From when it was first seen to when it was last.
    pub(crate) fn stretch(&self) -> Option<Stretch> {
        let from = self.from_s?;
        Some(Stretch::new(from, self.to_s.unwrap_or(from)))
    }

    /// `thermal`, or with its echoes `thermal, straggler`.
    pub(crate) fn rule_names(&self) -> String {
        let mut names = vec![self.rule.as_str()];
        names.extend(self.echoes.iter().map(|rule| rule.name()));
        names.join(", ")
    }

    /// It counts against the run.
    pub(crate) fn counts(&self) -> bool {
        self.level > Level::Info
    }
}

/// A rule that could not be applied.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NotChecked {
    /// The rule's id.
    pub rule: String,
    /// What it lacked.
    pub reason: String,
    #[serde(skip)]
    pub(crate) rule_id: RuleId,
}

//! How much a finding matters.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Level {
    /// Worth knowing; it does not count against the run.
    Info,
    /// It may have changed the number.
    Suspect,
    /// It did.
    Invalid,
}

impl Level {
    pub(crate) const WORST_FIRST: [Level; 3] = [Level::Invalid, Level::Suspect, Level::Info];
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

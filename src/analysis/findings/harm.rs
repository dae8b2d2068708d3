//! How much of a GPU's work in the window something can have cost.

use super::level::Level;
use crate::analysis::thresholds::{INVALID_HARM_PCT, SUSPECT_HARM_PCT, Thresholds};
use crate::text::percent;

/// Under this, a share would be printed as 0.
const LEAST_PRINTED: f64 = 0.001;

/// A share from 0 to 1. A clock that falls by some share costs at most that share of the work.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) struct Harm(pub(crate) f64);

impl Harm {
    /// `lost_s` of work, out of the GPU's `loaded_s`.
    pub(crate) fn of(lost_s: f64, loaded_s: f64) -> Harm {
        if lost_s <= 0.0 {
            return Harm(0.0);
        }
        Harm((lost_s / loaded_s).min(1.0))
    }

    pub(crate) fn level(self, thresholds: &Thresholds) -> Level {
        if self.0 >= thresholds.share(INVALID_HARM_PCT) {
            Level::Invalid
        } else if self.0 >= thresholds.share(SUSPECT_HARM_PCT) {
            Level::Suspect
        } else {
            Level::Info
        }
    }

    /// For a slowdown whose cause is not proved.
    pub(crate) fn level_up_to_suspect(self, thresholds: &Thresholds) -> Level {
        self.level(thresholds).min(Level::Suspect)
    }

    pub(super) fn sentence(self) -> String {
        let bound = if self.0 < LEAST_PRINTED { "" } else { "up to " };
        format!(
            "That can have cost {bound}{} of its throughput.",
            in_percent(self.0)
        )
    }
}

/// For a share that is not 0.
pub(super) fn in_percent(share: f64) -> String {
    if share < LEAST_PRINTED {
        return format!("under {}", percent(LEAST_PRINTED));
    }
    percent(share)
}

//! One GPU's energy over the job.

use super::seen::Seen;
use crate::analysis::result::EnergySource;

#[derive(Clone, Default)]
pub(crate) struct Energy {
    pub(crate) joules: f64,
    pub(crate) covered_s: f64,
    pub(crate) has_counter: bool,
    /// Over the intervals that have both: joules by the counter, and by integrating power.
    pub(crate) counted_j: f64,
    pub(crate) integrated_j: f64,
    pub(crate) standstill: Episode,
    pub(crate) miscount: Miscount,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Episode {
    pub(crate) seconds: f64,
    pub(crate) seen: Seen,
}

/// The time in which the counter was not believed.
#[derive(Clone, Copy, Default)]
pub(crate) struct Miscount {
    pub(crate) time: Episode,
    pub(crate) counted_j: f64,
    /// What stands in for that, and how much of the time it covers.
    pub(crate) integrated_j: f64,
    pub(crate) integrated_s: f64,
}

impl Episode {
    pub(crate) fn add(&mut self, seconds: f64, seen: Seen) {
        self.seconds += seconds;
        self.seen.merge(seen);
    }
}

impl Energy {
    pub(crate) fn is_known(&self) -> bool {
        self.covered_s > 1e-9
    }

    /// The time for which the counter's own total is wrong.
    pub(crate) fn disbelieved_s(&self) -> f64 {
        self.standstill.seconds + self.miscount.time.seconds
    }

    /// That of most of the time.
    pub(crate) fn source(&self) -> EnergySource {
        if self.has_counter && self.disbelieved_s() <= self.covered_s / 2.0 {
            EnergySource::Counter
        } else {
            EnergySource::Integrated
        }
    }

    /// How far the counter and integrated power are apart, as a share of the larger.
    pub(crate) fn disagreement(&self) -> f64 {
        let larger = self.counted_j.max(self.integrated_j);
        if larger == 0.0 {
            return 0.0;
        }
        (self.counted_j - self.integrated_j).abs() / larger
    }
}

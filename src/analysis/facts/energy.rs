//! One GPU's energy over the job.

use crate::analysis::result::EnergySource;

#[derive(Clone, Default)]
pub(crate) struct Energy {
    pub(crate) joules: f64,
    pub(crate) covered_s: f64,
    pub(crate) has_counter: bool,
    /// Over the intervals that have both: joules by the counter, and by integrating power.
    pub(crate) counted_j: f64,
    pub(crate) integrated_j: f64,
}

impl Energy {
    pub(crate) fn is_known(&self) -> bool {
        self.covered_s > 0.0
    }

    pub(crate) fn source(&self) -> EnergySource {
        if self.has_counter {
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

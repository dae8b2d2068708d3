//! Everything that outlasts a run.

use crate::align::{PhaseId, Stretch};
use crate::analysis::facts::{ByCause, Facts, Observation, Phases, Repeat};
use crate::analysis::rules::RuleSet;
use crate::analysis::series::Series;
use crate::analysis::thresholds::Thresholds;

#[derive(Clone)]
pub(crate) struct Ledgers {
    pub(crate) thresholds: Thresholds,
    pub(crate) facts: Facts,
    pub(crate) phases: Phases,
    pub(crate) rules: RuleSet,
    /// Only if charts are wanted.
    pub(crate) series: Option<Series>,
}

impl Ledgers {
    pub(super) fn new(thresholds: Thresholds) -> Ledgers {
        Ledgers {
            facts: Facts::default(),
            phases: Phases::default(),
            rules: RuleSet::new(&thresholds),
            series: None,
            thresholds,
        }
    }

    /// Returns its throttled seconds.
    pub(super) fn add_observation(&mut self, observation: &Observation) -> ByCause<f64> {
        let throttled_s = self.facts.gpu_mut(observation.gpu).add(observation);
        self.phases.add_gauges(observation);
        self.rules.observe(observation);
        throttled_s
    }

    pub(super) fn add_repeat(&mut self, repeat: &Repeat) {
        self.phases.add_repeat(repeat);
        if let Some(series) = &mut self.series
            && repeat.phase != PhaseId::UNMARKED
        {
            series.add_phase(
                repeat.phase,
                Stretch::new(repeat.from, repeat.from + repeat.spent.time),
            );
        }
    }
}

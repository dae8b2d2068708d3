//! All rules together.

use super::judgement::{Judged, Judgement};
use super::rule::{Occurrence, ProcessList, Rule, Spec};
use super::{
    clock_drift, foreign_process, gpu_error, hardware_slowdown, host_contention, hot, idle_gpu,
    incomplete, low_clock, memory_pressure, not_idle, oom, pcie_link, power_cap, sensor,
    settings_changed, stall, straggler, thermal,
};
use crate::analysis::facts::{Facts, Observation};
use crate::analysis::thresholds::Thresholds;

/// Findings of one level are listed in this order.
pub(crate) const RULES: &[Spec] = &[
    gpu_error::SPEC,
    oom::SPEC,
    thermal::SPEC,
    hardware_slowdown::SPEC,
    foreign_process::SPEC,
    stall::SPEC,
    straggler::SPEC,
    clock_drift::SPEC,
    low_clock::SPEC,
    hot::SPEC,
    pcie_link::SPEC,
    host_contention::SPEC,
    settings_changed::SPEC,
    not_idle::SPEC,
    incomplete::SPEC,
    sensor::SPEC,
    power_cap::SPEC,
    memory_pressure::SPEC,
    idle_gpu::SPEC,
];

#[derive(Clone)]
pub(crate) struct RuleSet {
    /// In the order of [`RULES`].
    rules: Vec<Box<dyn Rule>>,
}

impl RuleSet {
    pub(crate) fn new(thresholds: &Thresholds) -> RuleSet {
        let rules = RULES.iter().map(|spec| (spec.build)(thresholds)).collect();
        RuleSet { rules }
    }

    pub(crate) fn observe(&mut self, observation: &Observation) {
        for rule in &mut self.rules {
            rule.observe(observation);
        }
    }

    pub(crate) fn overhear(&mut self, observation: &Observation) {
        for rule in &mut self.rules {
            rule.overhear(observation);
        }
    }

    pub(crate) fn list(&mut self, list: &ProcessList) {
        for rule in &mut self.rules {
            rule.list(list);
        }
    }

    pub(crate) fn notice(&mut self, occurrence: &Occurrence) {
        for rule in &mut self.rules {
            rule.notice(occurrence);
        }
    }

    pub(crate) fn judge(&self, facts: &Facts, thresholds: &Thresholds) -> Judged {
        let mut judged = Judged::default();
        for (spec, rule) in RULES.iter().zip(&self.rules) {
            rule.judge(&mut Judgement::new(spec.id, facts, thresholds, &mut judged));
        }
        judged
    }
}

//! A bound on a statistic of a reading, which must hold on every GPU.

use super::Objections;
use super::bound::Bound;
use crate::analysis::findings::{Finding, RuleId};
use crate::analysis::result::{Analysis, Statistics};
use crate::format::{Kind, Metric, Scope};
use crate::text::{clause, nearest_names, percent_at_most, unknown_name};

#[derive(Clone, Debug)]
pub(super) struct Reading {
    metric: Metric,
    statistic: Statistic,
}

#[derive(Clone, Copy, Debug)]
struct Statistic {
    name: &'static str,
    value_in: fn(Statistics) -> Option<f64>,
}

const GAUGE_STATISTICS: &[Statistic] = &[
    Statistic::new("min", |of| of.min),
    Statistic::new("mean", |of| of.mean),
    Statistic::new("p50", |of| of.p50),
    Statistic::new("p95", |of| of.p95),
    Statistic::new("max", |of| of.max),
];
const COUNTER_STATISTICS: &[Statistic] = &[Statistic::new("total", |of| of.total)];

fn offered(metric: Metric) -> &'static [Statistic] {
    match metric.kind() {
        Kind::Counter => COUNTER_STATISTICS,
        Kind::Gauge | Kind::Decimal => GAUGE_STATISTICS,
    }
}

impl Statistic {
    const fn new(name: &'static str, value_in: fn(Statistics) -> Option<f64>) -> Statistic {
        Statistic { name, value_in }
    }

    fn of(metric: Metric, name: &str) -> Result<Statistic, String> {
        let offered = offered(metric);
        if let Some(&statistic) = offered.iter().find(|known| known.name == name) {
            return Ok(statistic);
        }
        let what = format!("statistic of {} called", metric.key());
        Err(unknown_name(
            &what,
            name,
            offered.iter().map(|known| known.name),
        ))
    }
}

/// A GPU or the host, with its statistics of one metric.
struct Subject {
    name: String,
    statistics: Statistics,
    /// The share of its time in which the metric was read, if that is too little.
    small_share: Option<f64>,
}

impl Reading {
    /// False for what the job decides, such as its memory, its load and its power.
    pub(super) fn is_of_the_machine(&self) -> bool {
        use Metric::*;
        let is_of_state = matches!(
            self.metric,
            ClockSm
                | ClockMemory
                | PowerLimit
                | Pstate
                | Fan
                | FanSpeed
                | PcieGeneration
                | PcieLanes
        );
        let is_of_trouble = matches!(
            self.metric,
            ThermalThrottle | PowerBrake | EccCorrected | EccUncorrected | PcieReplays | HostSteal
        );
        let is_of_heat = matches!(
            self.metric,
            Temperature | MemoryTemperature | HotspotTemperature
        );
        is_of_state || is_of_trouble || is_of_heat
    }

    /// `None` for a name that may be one of the job's own. An error for a reading that is misspelt.
    pub(super) fn named(name: &str) -> Result<Option<Reading>, String> {
        let (key, statistic) = name.split_once('.').unwrap_or((name, ""));
        if let Some(metric) = Metric::from_key(key) {
            if statistic.is_empty() {
                return Err(format!(
                    "write METRIC.STATISTIC, as in {key}.{}",
                    offered(metric)[0].name
                ));
            }
            let statistic = Statistic::of(metric, statistic)?;
            return Ok(Some(Reading { metric, statistic }));
        }
        let mut statistics = GAUGE_STATISTICS.iter().chain(COUNTER_STATISTICS);
        if key == "result" || !statistics.any(|known| known.name == statistic) {
            return Ok(None);
        }
        let nearest = nearest_names(key, Metric::ALL.iter().map(|metric| metric.key()));
        Err(format!(
            "there is no metric `{key}`. The nearest: {nearest}. For a result, write result.{name}"
        ))
    }

    pub(super) fn name(&self) -> String {
        format!("{}.{}", self.metric.key(), self.statistic.name)
    }

    pub(super) fn test(&self, bound: Bound, analysis: &Analysis) -> Objections {
        let key = self.metric.key();
        let quantity = self.name();
        let subjects = self.subjects(analysis);

        let mut rules = analysis.findings.iter().map(Finding::rule_id);
        let has_misreadings = rules.any(|rule| rule == RuleId::Sensor);
        let doubt = if has_misreadings {
            ", or not believed"
        } else {
            ""
        };

        let mut failures = Vec::new();
        let mut missing = Vec::new();
        if subjects.is_empty() {
            missing.push("no GPU was recorded".to_owned());
        }
        for subject in subjects {
            let name = &subject.name;
            let Some(value) = (self.statistic.value_in)(subject.statistics) else {
                missing.push(format!("{key} was not recorded for {name}{doubt}"));
                continue;
            };
            if !bound.holds(value) {
                let value = bound.show_apart(value);
                failures.push(format!("{quantity} is {value} for {name}"));
            } else if let Some(share) = subject.small_share {
                let share = percent_at_most(share);
                missing.push(format!(
                    "{key} was read for only {share} of the load of {name}"
                ));
            }
        }

        Objections {
            failures,
            doubts: missing,
        }
    }

    fn share_in(&self, partly_read: &[(Metric, f64)]) -> Option<f64> {
        let entry = partly_read
            .iter()
            .find(|(metric, _)| *metric == self.metric)?;
        Some(entry.1)
    }

    fn subjects(&self, analysis: &Analysis) -> Vec<Subject> {
        if self.metric.scope() == Scope::Host {
            return vec![Subject {
                name: "the host".to_owned(),
                statistics: analysis.host_statistics(self.metric),
                small_share: self.share_in(&analysis.partly_read),
            }];
        }
        let mut subjects = Vec::new();
        for gpu in &analysis.gpus {
            let on_host = clause(" on ", analysis.host_among_several(&gpu.host));
            subjects.push(Subject {
                name: format!("GPU {}{on_host}", analysis.name_of(gpu)),
                statistics: gpu.statistics(self.metric),
                small_share: self.share_in(&gpu.partly_read),
            });
        }
        subjects
    }
}

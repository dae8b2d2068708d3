//! A bound of `--require`, such as `gpu_temperature_c.max<85`.

use std::str::FromStr;

use super::outcome::{Answer, CheckCase};
use crate::analysis::findings::{Finding, RuleId};
use crate::analysis::result::{Analysis, Statistics};
use crate::format::{Kind, Metric, Scope};
use crate::text::{clause, percent_at_most, unknown_name};

const MALFORMED: &str =
    "write METRIC.STATISTIC, a comparison and a number, in quotes: 'gpu_temperature_c.max<85'";

#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    metric: Metric,
    statistic: Statistic,
    operator: Operator,
    bound: f64,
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

impl Statistic {
    const fn new(name: &'static str, value_in: fn(Statistics) -> Option<f64>) -> Statistic {
        Statistic { name, value_in }
    }

    fn of(metric: Metric, name: &str) -> Result<Statistic, String> {
        let offered = match metric.kind() {
            Kind::Counter => COUNTER_STATISTICS,
            Kind::Gauge | Kind::Decimal => GAUGE_STATISTICS,
        };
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

#[derive(Clone, Copy, Debug)]
struct Operator {
    symbol: &'static str,
    holds: fn(&f64, &f64) -> bool,
}

/// Longer ones first, so that `<=` is not read as `<`.
const OPERATORS: [Operator; 7] = [
    Operator::new("<=", f64::le),
    Operator::new(">=", f64::ge),
    Operator::new("==", f64::eq),
    Operator::new("!=", f64::ne),
    Operator::new("<", f64::lt),
    Operator::new(">", f64::gt),
    Operator::new("=", f64::eq),
];

impl Operator {
    const fn new(symbol: &'static str, holds: fn(&f64, &f64) -> bool) -> Operator {
        Operator { symbol, holds }
    }
}

impl FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Requirement, String> {
        let operator_at = text.find(['<', '>', '=', '!']).ok_or(MALFORMED)?;
        let (quantity, comparison) = text.split_at(operator_at);
        let operator = OPERATORS
            .into_iter()
            .find(|operator| comparison.starts_with(operator.symbol))
            .ok_or(MALFORMED)?;
        let number = comparison[operator.symbol.len()..].trim();
        let bound = match number.parse::<f64>() {
            Ok(bound) if bound.is_finite() => bound,
            _ => return Err(MALFORMED.to_owned()),
        };

        let (key, statistic) = quantity.trim().split_once('.').ok_or(MALFORMED)?;
        let Some(metric) = Metric::from_key(key) else {
            let keys = Metric::ALL.iter().map(|metric| metric.key());
            return Err(unknown_name("metric", key, keys));
        };
        Ok(Requirement {
            metric,
            statistic: Statistic::of(metric, statistic)?,
            operator,
            bound,
        })
    }
}

/// A GPU or the host, with its statistics of one metric.
struct Subject {
    name: String,
    statistics: Statistics,
    /// The share of its time in which the metric was read, if that is too little.
    small_share: Option<f64>,
}

impl Requirement {
    pub(super) fn case(&self, analysis: &Analysis) -> CheckCase {
        let key = self.metric.key();
        let quantity = format!("{key}.{}", self.statistic.name);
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
            if !(self.operator.holds)(&value, &self.bound) {
                failures.push(format!("{quantity} is {value} for {name}"));
            } else if let Some(share) = subject.small_share {
                let share = percent_at_most(share);
                missing.push(format!(
                    "{key} was read for only {share} of the load of {name}"
                ));
            }
        }

        let name = format!("{quantity}{}{}", self.operator.symbol, self.bound);
        if failures.is_empty() {
            CheckCase::passed_unless(&name, Answer::CannotTell, missing)
        } else {
            CheckCase::passed_unless(&name, Answer::Failed, failures)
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

//! Several benchmarks, each compared with its namesake.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::comparison::{Comparison, Repeated};
use super::conclusion::{Conclusion, FailOn};
use super::sides::{Side, Sides};
use super::terms::Compare;
use crate::analysis::result::Analysis;
use crate::format::FORMAT;

/// The repeats of each benchmark of one side, by its name.
pub(crate) type Benchmarks = BTreeMap<String, Vec<Analysis>>;

/// Serialised, it is `compare --by LABEL --format json`.
#[derive(Debug, Serialize)]
pub(crate) struct Suite {
    format: u64,
    /// The most urgent of the benchmarks'.
    pub(crate) conclusion: Conclusion,
    pub(crate) regression: bool,
    /// Of the benchmarks that only one side has.
    pub(crate) reasons: Vec<String>,
    pub(crate) comparisons: Vec<Named>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Named {
    pub(crate) benchmark: String,
    #[serde(flatten)]
    pub(crate) comparison: Comparison,
}

impl Suite {
    pub(crate) fn of(paths: Sides<&str>, sides: &Sides<Benchmarks>, terms: &Compare) -> Suite {
        let mut suite = Suite {
            format: FORMAT,
            conclusion: Conclusion::Same,
            regression: false,
            reasons: Vec::new(),
            comparisons: Vec::new(),
        };
        for name in BTreeSet::from_iter(sides.a.keys().chain(sides.b.keys())) {
            let repeated = |side| {
                Some(Repeated {
                    path: paths.of(side),
                    repeats: sides.of(side).get(name)?,
                })
            };
            match (repeated(Side::A), repeated(Side::B)) {
                (Some(a), Some(b)) => suite.add(name, terms.of(Sides { a, b })),
                (Some(_), None) => suite.add_one_sided(name, Side::A),
                (None, _) => suite.add_one_sided(name, Side::B),
            }
        }
        suite
    }

    fn add(&mut self, name: &str, comparison: Comparison) {
        self.take_in(comparison.conclusion, comparison.regression);
        self.comparisons.push(Named {
            benchmark: name.to_owned(),
            comparison,
        });
    }

    fn add_one_sided(&mut self, name: &str, side: Side) {
        self.take_in(Conclusion::Unclear, false);
        self.reasons
            .push(format!("Only {side} has the benchmark {name}."));
    }

    fn take_in(&mut self, conclusion: Conclusion, is_regression: bool) {
        if conclusion.urgency(is_regression) > self.conclusion.urgency(self.regression) {
            self.conclusion = conclusion;
            self.regression = is_regression;
        }
    }

    /// If any one benchmark does.
    pub(crate) fn fails_on(&self, gates: &[FailOn]) -> bool {
        let unclear = FailOn::Conclusion(Conclusion::Unclear);
        let fails = |named: &Named| named.comparison.fails_on(gates);
        self.comparisons.iter().any(fails) || (!self.reasons.is_empty() && gates.contains(&unclear))
    }
}

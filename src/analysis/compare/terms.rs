//! What a comparison is asked.

use std::collections::BTreeSet;
use std::str::FromStr;

use super::changes::Change;
use super::meaning::{Better, Meaning};
use super::measure_id::MeasureId;
use super::measures::measures;
use crate::Error;
use crate::analysis::result::Analysis;
use crate::text::nearest_names;

const USUAL_TOLERANCE: f64 = 0.03;

/// Compares two sets of runs, as `gpu-record compare` does.
///
/// ```
/// use gpu_record::{Analysis, Compare, Conclusion};
/// let measured = Analysis::builder().phase("measure");
/// let before = measured.repeats("samples/before.jsonl")?;
/// let after = measured.repeats("samples/after.jsonl")?;
/// let comparison = Compare::new()
///     .tolerance_pct(5.0)?
///     .score("tokens_per_s")
///     .apply(&before, &after)?;
/// // The second ran under a lower power limit.
/// assert_eq!(comparison.conclusion, Conclusion::Machine);
/// assert!(!comparison.regression);
/// # Ok::<(), gpu_record::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Compare {
    /// A share from 0 to 1.
    pub(crate) tolerance: f64,
    pub(crate) score: Option<String>,
    pub(crate) directions: Vec<Direction>,
}

/// `NAME=higher` or `NAME=lower`.
#[derive(Clone, Debug)]
pub(crate) struct Direction {
    name: String,
    better: Better,
}

impl FromStr for Direction {
    type Err = String;

    fn from_str(text: &str) -> Result<Direction, String> {
        let (name, word) = text
            .rsplit_once('=')
            .ok_or("write it as NAME=higher or NAME=lower")?;
        Ok(Direction {
            name: name.trim().to_owned(),
            better: word.parse()?,
        })
    }
}

impl Default for Compare {
    fn default() -> Compare {
        Compare {
            tolerance: USUAL_TOLERANCE,
            score: None,
            directions: Vec::new(),
        }
    }
}

impl Compare {
    /// With a tolerance of 3 %, and every time, rate and result deciding.
    pub fn new() -> Compare {
        Compare::default()
    }

    /// Smaller changes than this count as none.
    pub fn tolerance_pct(mut self, percent: f64) -> Result<Compare, Error> {
        if !percent.is_finite() || percent < 0.0 {
            return Err(Error::invalid_input("the tolerance must be 0 or more"));
        }
        self.tolerance = percent / 100.0;
        Ok(self)
    }

    /// Names the one measure that decides, as for `--score`.
    pub fn score(mut self, name: &str) -> Compare {
        self.score = Some(name.to_owned());
        self
    }

    /// Gives a measure's direction, as for `--better`.
    pub fn better(mut self, name: &str, better: Better) -> Compare {
        let name = name.to_owned();
        self.directions.push(Direction { name, better });
        self
    }

    /// Refuses a name that none of the jobs has, since it is most likely misspelt.
    pub(crate) fn check_names<'a>(
        &self,
        jobs: impl IntoIterator<Item = &'a Analysis>,
    ) -> Result<(), Error> {
        let mut known = BTreeSet::new();
        for measure in jobs.into_iter().flat_map(measures) {
            if measure.id.meaning().kind.is_outcome() {
                known.insert(measure.id.to_string());
            }
        }
        let directed = self.directions.iter().map(|direction| &direction.name);
        for name in self.score.iter().chain(directed) {
            if !known.contains(name) && !known.contains(&as_result(name)) {
                return Err(Error::invalid_input(no_such_measure(name, &known)));
            }
        }
        Ok(())
    }

    pub(super) fn direct(&self, changes: &mut [Change]) {
        for direction in &self.directions {
            for index in named(changes, &direction.name) {
                let change = &mut changes[index];
                let is_guessed = matches!(change.id, MeasureId::Result(_));
                // Its name has misled us, so about its kind and unit too.
                if is_guessed && change.better != Some(direction.better) {
                    change.meaning = Meaning::directed(direction.better);
                }
                change.better = Some(direction.better);
            }
        }
    }
}

/// The error for a misspelt name. A result is offered by its key, unless that is taken.
pub(super) fn no_such_measure(name: &str, known: &BTreeSet<String>) -> String {
    if known.is_empty() {
        return format!("there is no measure `{name}`, nor any other");
    }
    let offered = known.iter().map(|full| match full.strip_prefix("result.") {
        Some(key) if !known.contains(key) && !name.starts_with("result.") => key,
        _ => full,
    });
    let nearest = nearest_names(name, offered);
    format!("there is no measure `{name}`. The nearest: {nearest}")
}

fn as_result(key: &str) -> String {
    format!("result.{key}")
}

/// The indices of the outcomes of that name. A result also goes by its key, unless that is taken.
pub(super) fn named(changes: &[Change], name: &str) -> Vec<usize> {
    let with_name = |name: &str| {
        let mut indices = Vec::from_iter(0..changes.len());
        indices.retain(|&index| {
            changes[index].name == name && changes[index].meaning.kind.is_outcome()
        });
        indices
    };
    let exact = with_name(name);
    if exact.is_empty() {
        with_name(&as_result(name))
    } else {
        exact
    }
}

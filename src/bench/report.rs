//! What a bench found. Serialised, it is `bench --format json`.

use serde::{Serialize, Serializer};

use super::ending::Ending;
use super::ranking::Best;
use super::standing::{Standing, Variant};
use crate::analysis::Analysis;
use crate::analysis::compare::{
    Better, Compare, Comparison, FailOn, Figures, Interval, Repeated, RunFigures, Score, Sides,
};
use crate::format::FORMAT;

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    format: u64,
    #[serde(serialize_with = "by_name")]
    pub(crate) ending: Ending,
    /// `None` without a run.
    #[serde(serialize_with = "about_score")]
    pub(crate) score: Option<Score>,
    pub(crate) variants: Vec<Standing>,
    /// Of each later variant against the first. Empty unless every variant has a run.
    pub(crate) comparisons: Vec<Comparison>,
    /// Only for a sweep.
    pub(crate) best: Option<Best>,
}

impl Report {
    /// `runs` is by variant.
    pub(super) fn new(
        variants: &[Variant],
        runs: &[Vec<Analysis>],
        terms: &Compare,
        ending: Ending,
    ) -> Report {
        let score = runs.iter().find_map(|repeats| Score::of(repeats, terms));
        let mut standings = Vec::new();
        for (variant, repeats) in variants.iter().zip(runs) {
            let figures = Figures::of(repeats, score.as_ref());
            let each_run = score
                .as_ref()
                .map(|score| RunFigures::of_each(repeats, score));
            standings.push(Standing {
                variant: variant.clone(),
                runs: figures.repeats,
                spoiled_runs: repeats.len() - figures.repeats,
                figures,
                each_run: each_run.unwrap_or_default(),
            });
        }
        let mut best = None;
        if is_sweep(variants) {
            best = Some(Best::of(
                &standings,
                score.as_ref().and_then(|score| score.better),
            ));
        }
        Report {
            format: FORMAT,
            ending,
            score,
            variants: standings,
            comparisons: comparisons(variants, runs, terms),
            best,
        }
    }

    /// More runs would not change the answer.
    pub(super) fn is_clear(&self, terms: &Compare) -> bool {
        if let [alone] = &self.variants[..] {
            let is_narrow =
                |score: Interval| score.noise <= Some(score.mean.abs() * terms.tolerance);
            return alone.figures.score.is_none_or(is_narrow);
        }
        !self
            .comparisons
            .iter()
            .any(|comparison| comparison.is_too_noisy)
    }

    pub(crate) fn fails_on(&self, gates: &[FailOn]) -> bool {
        self.comparisons
            .iter()
            .any(|comparison| comparison.fails_on(gates))
    }
}

fn is_sweep(variants: &[Variant]) -> bool {
    let settings = |variant: &Variant| (variant.gpu_power_limit_mw, variant.gpu_clock_locked_mhz);
    variants
        .windows(2)
        .any(|pair| settings(&pair[0]) != settings(&pair[1]))
}

fn comparisons(variants: &[Variant], runs: &[Vec<Analysis>], terms: &Compare) -> Vec<Comparison> {
    if runs.iter().any(Vec::is_empty) {
        return Vec::new();
    }
    let side = |index: usize| Repeated {
        path: &variants[index].path,
        repeats: &runs[index],
    };
    let mut comparisons = Vec::new();
    for index in 1..variants.len() {
        comparisons.push(terms.of(Sides {
            a: side(0),
            b: side(index),
        }));
    }
    comparisons
}

fn by_name<S: Serializer>(ending: &Ending, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(ending.name())
}

fn about_score<S: Serializer>(score: &Option<Score>, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Keys<'a> {
        name: String,
        phase: Option<&'a str>,
        better: Option<Better>,
    }
    let keys = score.as_ref().map(|score| Keys {
        name: score.name(),
        phase: score.phase.as_deref(),
        better: score.better,
    });
    keys.serialize(serializer)
}

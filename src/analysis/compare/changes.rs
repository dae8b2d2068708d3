//! Each measure on both sides, and whether it changed by more than noise.

use std::collections::BTreeMap;

use serde::Serialize;

use super::meaning::{Better, Kind, Meaning};
use super::measure_id::{MeasureId, Reading};
use super::measures::{Measure, measures};
use super::noise::{Estimate, noise, paired};
use super::rounds::Rounds;
use super::sides::{Runs, Side, Sides};
use crate::analysis::stats::tidy;

/// For shares of time, in points.
const LEAST_SHARE_PCT: f64 = 5.0;

/// One measure on both sides.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Such as `duration_s`, `tokens_per_s` or `result.p99_ms`.
    pub name: String,
    /// `None` for the whole run.
    pub phase: Option<String>,
    /// The mean over A's repeats.
    pub a_value: f64,
    /// The mean over B's.
    pub b_value: f64,
    /// `None` from 0.
    pub change_pct: Option<f64>,
    /// How large a change the spread of the repeats could fake, at 95 % confidence.
    pub noise_pct: Option<f64>,
    /// Beyond both the tolerance and the noise.
    pub significant: bool,
    /// `None` if that is not known, and for the machine's readings.
    pub better: Option<Better>,
    /// The least that the code's share can be, signed like `change_pct`. `None` if nothing bounds
    /// it, and for the machine's readings.
    pub workload_low_pct: Option<f64>,
    /// The most that it can be.
    pub workload_high_pct: Option<f64>,
    #[serde(skip)]
    pub(crate) id: MeasureId,
    #[serde(skip)]
    pub(crate) meaning: Meaning,
    /// `change_pct` as a share. Infinite from 0.
    #[serde(skip)]
    pub(super) share: f64,
    /// By how much that can be off: the noise, or without repeats what the timing allows.
    #[serde(skip)]
    pub(super) doubt: f64,
    /// The difference is more than one run's timing can be off by.
    #[serde(skip)]
    pub(super) is_past_resolution: bool,
    /// How many runs of both sides lack it.
    #[serde(skip)]
    pub(super) runs_without: usize,
}

impl Change {
    pub(super) fn values(&self) -> Sides<f64> {
        Sides {
            a: self.a_value,
            b: self.b_value,
        }
    }

    pub(crate) fn values_in_units(&self) -> Sides<String> {
        self.values().map(|&value| self.meaning.in_units(value))
    }

    /// Whether a change by `share` is for the worse. `None` without a direction.
    pub(super) fn is_loss(&self, share: f64) -> Option<bool> {
        Some(match self.better? {
            Better::Higher => share < 0.0,
            Better::Lower => share > 0.0,
        })
    }
}

pub(super) fn reading(changes: &[Change], reading: Reading) -> Option<&Change> {
    let id = MeasureId::Reading(reading);
    changes.iter().find(|change| change.id == id)
}

/// Of each measure that both sides have, in the order in which A has them.
pub(super) fn changes(sides: Sides<Runs>, rounds: Option<&Rounds>, tolerance: f64) -> Vec<Change> {
    let measured = sides.map(|runs| Vec::from_iter(runs.iter().map(|job| measures(job))));
    let mut by_measure = BTreeMap::new();
    for side in Side::BOTH {
        for (run, measures) in measured.of(side).iter().enumerate() {
            for measure in measures {
                let in_each_run = by_measure
                    .entry((&measure.id, &measure.phase))
                    .or_insert_with(|| sides.map(|runs| vec![None; runs.len()]));
                in_each_run.of_mut(side)[run] = Some(measure);
            }
        }
    }

    let mut changes = Vec::new();
    for measure in measured.a.iter().flatten() {
        if let Some(in_each_run) = by_measure.remove(&(&measure.id, &measure.phase)) {
            let runs = in_each_run.map(Vec::as_slice);
            changes.extend(change(measure, runs, rounds, tolerance));
        }
    }
    changes
}

/// Of the same measure as `like`, with these values for the runs.
pub(super) fn of_values(like: &Change, values: Sides<&[f64]>, tolerance: f64) -> Option<Change> {
    let measure = |&value: &f64| Measure {
        id: like.id.clone(),
        phase: like.phase.clone(),
        value,
        inner_spread: None,
        resolution: 0.0,
    };
    let measures = values.map(|values| Vec::from_iter(values.iter().map(measure)));
    let runs = measures.map(|measures| Vec::from_iter(measures.iter().map(Some)));
    change(
        measures.a.first()?,
        runs.map(Vec::as_slice),
        None,
        tolerance,
    )
}

/// `first` is the measure in the first run that has it.
fn change(
    first: &Measure,
    runs: Sides<&[Option<&Measure>]>,
    rounds: Option<&Rounds>,
    tolerance: f64,
) -> Option<Change> {
    let Sides { a, b } = runs.map(|runs| Estimate::of(runs)).both()?;
    let meaning = first.id.meaning();
    let difference = b.mean - a.mean;
    let absolute_noise = noise(&a, &b);

    let mut share = share_of(a.mean, difference);
    let mut noise = absolute_noise.map(|noise| share_of(a.mean, noise));
    if meaning.kind != Kind::Share
        && let Some(by_rounds) = rounds.and_then(|rounds| paired(rounds, runs))
    {
        share = by_rounds.mean;
        noise = by_rounds.noise;
    }
    let doubt = noise.unwrap_or(share_of(a.mean, first.resolution));

    let significant = if meaning.kind == Kind::Share {
        difference.abs() > absolute_noise.unwrap_or(0.0).max(LEAST_SHARE_PCT)
    } else if a.mean == 0.0 {
        difference.abs() > absolute_noise.unwrap_or(first.resolution)
    } else {
        tidy(share.abs()) > tolerance.max(doubt)
    };
    Some(Change {
        name: first.id.to_string(),
        phase: first.phase.clone(),
        a_value: a.mean,
        b_value: b.mean,
        change_pct: in_percent(share).filter(|_| a.mean != 0.0),
        noise_pct: noise.and_then(in_percent).filter(|_| a.mean != 0.0),
        significant,
        better: meaning.better,
        workload_low_pct: None,
        workload_high_pct: None,
        id: first.id.clone(),
        meaning,
        share,
        doubt,
        is_past_resolution: difference.abs() > first.resolution,
        runs_without: runs
            .a
            .iter()
            .chain(runs.b)
            .filter(|run| run.is_none())
            .count(),
    })
}

fn share_of(baseline: f64, amount: f64) -> f64 {
    if amount == 0.0 {
        return 0.0;
    }
    amount / baseline.abs()
}

/// `None` for what is not finite.
pub(super) fn in_percent(share: f64) -> Option<f64> {
    Some(tidy(100.0 * share)).filter(|percent| percent.is_finite())
}

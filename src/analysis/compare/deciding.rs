//! Which changes decide a comparison, and which of them matters most.

use super::changes::Change;
use super::meaning::{Kind, Meaning};
use super::measure_id::MeasureId;
use super::sides::{Runs, Sides};
use super::terms::{Compare, named};
use super::work_done::{MAIN_COUNT, WorkDone};
use crate::analysis::result::Analysis;
use crate::format::MEASURED_PHASE;
use crate::format::UNMARKED_NAME;

/// Among the rates that an LLM benchmark states, the one that it is about.
const MAIN_RESULT: &str = "output_tokens_per_s";

/// Indices into `changes`, the one that matters most first.
pub(super) fn deciding(changes: &[Change], sides: Sides<Runs>, terms: &Compare) -> Vec<usize> {
    let mut indices = match &terms.score {
        Some(name) => scored(changes, name),
        None => usual(changes, sides),
    };
    indices.retain(|&index| !is_set_by_the_window(&changes[index], sides));
    indices.sort_by_cached_key(|&index| {
        let change = &changes[index];
        rank(
            &change.id,
            change.meaning,
            change.phase.as_deref(),
            sides.a[0],
        )
    });
    indices
}

/// A name can stand in several phases. The whole run's is meant, else the measured phase's, else all.
fn scored(changes: &[Change], name: &str) -> Vec<usize> {
    let all = named(changes, name);
    for phase in [None, Some(MEASURED_PHASE)] {
        if let Some(&index) = all
            .iter()
            .find(|&&index| changes[index].phase.as_deref() == phase)
        {
            return vec![index];
        }
    }
    all
}

fn usual(changes: &[Change], sides: Sides<Runs>) -> Vec<usize> {
    let work = WorkDone::of(changes, sides);
    let mut indices = Vec::from_iter(0..changes.len());
    indices.retain(|&index| work.is_telling(&changes[index]));
    indices
}

/// A time that `--to` cut short on both sides is the same whatever the job did.
fn is_set_by_the_window(change: &Change, sides: Sides<Runs>) -> bool {
    let is_cut = |job: &&Analysis| {
        let Some(name) = &change.phase else {
            return job.outlasts_window;
        };
        job.outlasts_window
            && job
                .phases
                .iter()
                .any(|phase| phase.name == *name && phase.is_cut)
    };
    change.id == MeasureId::Duration && sides.a.iter().any(is_cut) && sides.b.iter().any(is_cut)
}

/// Lower comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    is_outside_the_measured_phase: bool,
    by_kind: u8,
    by_shortness: std::cmp::Reverse<u64>,
}

pub(super) fn rank(id: &MeasureId, meaning: Meaning, phase: Option<&str>, job: &Analysis) -> Rank {
    let is_speed = meaning.kind.is_speed();
    let is_result = matches!(id, MeasureId::Result(_));
    let is_measured = phase == Some(MEASURED_PHASE);
    let by_kind = match id {
        MeasureId::Rate(key) if key == MAIN_COUNT => 0,
        MeasureId::Rate(_) => 1,
        MeasureId::Result(key) if key == MAIN_RESULT => 2,
        MeasureId::Result(_) if meaning.kind == Kind::Rate => 3,
        MeasureId::Result(_) if is_speed => 4,
        MeasureId::Duration if is_measured => 5,
        MeasureId::Duration if phase.is_none() => 6,
        MeasureId::Duration => 7,
        _ => 8,
    };
    let own = job
        .phases
        .iter()
        .find(|own| Some(own.name.as_str()) == phase);
    let is_given_afterwards = is_result && is_speed && phase == Some(UNMARKED_NAME);
    Rank {
        is_outside_the_measured_phase: !is_measured && !is_given_afterwards,
        by_kind,
        by_shortness: std::cmp::Reverse(own.map_or(0, |own| (own.duration_s * 1e3) as u64)),
    }
}

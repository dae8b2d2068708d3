//! Whether a home-made table's index is one of GPUs.

use std::collections::BTreeSet;

use super::column::{Column, Heading, Source};
use super::guess::meaning_of_words;
use super::meaning::Meaning;
use super::name::Name;
use super::specimen::{Specimen, nearly_all};
use crate::read::log::clock::seconds_of;
use crate::read::log::values::gpu_index;
use crate::text::shell_word;

/// One sweep of more rows is rarer than a table that numbers its rows.
const MOST_GPUS_IN_A_SWEEP: usize = 16;
/// Such a sweep is believed only if it took no longer.
const LONGEST_WIDE_SWEEP_S: f64 = 0.1;
/// Rows that are further apart are of two sweeps.
const LONGEST_STEP_IN_A_SWEEP_S: f64 = 0.45;

/// Drops an index that numbers the rows or is a reading, and sees through one that holds names.
pub(super) fn check(
    columns: &mut Vec<Column>,
    headings: &[Heading],
    specimen: &Specimen,
    notes: &mut Vec<String>,
) {
    let all = columns.clone();
    let is_home_made = all.iter().any(|it| it.source == Source::Guessed);
    columns.retain_mut(|column| {
        if column.meaning != Meaning::Index || column.source == Source::Asked {
            return true;
        }
        let heading = &headings[column.cell];
        let name = Name::of(heading);
        let values = specimen.values(column.cell);
        let indices = Vec::from_iter(values.iter().filter_map(|value| gpu_index(value)));
        let mut assume = |what: &str, otherwise: &str| {
            let name = heading.shown();
            let option = shell_word(&format!("{name}={otherwise}"));
            notes.push(format!(
                "`{name}` is read as {what}; --columns {option} says otherwise"
            ));
        };
        if name.unit.is_some() {
            assume("no index, since it has a unit", "gpu_index");
            return false;
        }
        if let Some(value) = values.first().filter(|_| indices.is_empty()) {
            column.meaning = meaning_of_words(value);
            return name.is_of_gpu;
        }
        if name.is_of_gpu {
            let is_reading = name.words.is_empty() && !can_number_gpus(&indices);
            if is_reading {
                assume("no index, by its values", "gpu_index");
            }
            return !is_reading;
        }
        if counts_rows(column, &indices, &all, specimen) {
            assume("the row's number", "gpu_index");
            return false;
        }
        if is_home_made && only_rises(&indices) {
            assume("the GPU's number, not the row's", "-");
        }
        true
    });
}

/// They are low, or take turns from 0. A column called only `gpu` is as often a load or a heat.
fn can_number_gpus(indices: &[u32]) -> bool {
    let gpus = indices.iter().max().map_or(0, |highest| highest + 1);
    if gpus as usize <= MOST_GPUS_IN_A_SWEEP {
        return true;
    }
    let pairs = Vec::from_iter(indices.windows(2));
    indices.contains(&0) && nearly_all(&pairs, |pair| pair[1] == (pair[0] + 1) % gpus)
}

fn only_rises(indices: &[u32]) -> bool {
    indices.len() > 1 && indices.is_sorted_by(|before, after| before < after)
}

/// Whether an index that only rises is spread over too much time for one sweep.
fn counts_rows(index: &Column, indices: &[u32], columns: &[Column], specimen: &Specimen) -> bool {
    if !only_rises(indices) {
        return false;
    }
    let is_another_name = |it: &&Column| it.meaning.names_a_gpu() && it.cell != index.cell;
    if let Some(other) = columns.iter().find(is_another_name) {
        let names = specimen.values(other.cell);
        let repeats = BTreeSet::from_iter(&names).len() < names.len();
        // People blank out UUIDs, so that those repeat too.
        if !repeats || other.meaning == Meaning::Index {
            return repeats;
        }
    }
    let is_long = indices.len() > MOST_GPUS_IN_A_SWEEP;
    let Some(time) = columns
        .iter()
        .find(|it| matches!(it.meaning, Meaning::Time | Meaning::Elapsed))
    else {
        return is_long;
    };
    let steps = specimen.steps(time.cell, None, seconds_of);
    let pauses = steps
        .iter()
        .filter(|&&step| step > LONGEST_STEP_IN_A_SWEEP_S)
        .count();
    // Times in whole seconds can tick once within a sweep.
    pauses > 1
        || (is_long && steps.iter().sum::<f64>() > LONGEST_WIDE_SWEEP_S)
        || (pauses == 1 && steps.len() == 1)
}

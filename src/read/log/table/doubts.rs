//! Columns of a home-made table that are not what their names suggest.

use std::collections::BTreeSet;

use super::column::{Column, Heading, Source};
use super::guess::meaning_of_words;
use super::meaning::Meaning;
use super::name::Name;
use super::specimen::{Specimen, nearly_all};
use crate::format::Metric;
use crate::read::log::clock::seconds_of;
use crate::read::log::digits::{number, split_unit};
use crate::read::log::values::gpu_index;

/// One sweep of more rows is rarer than a table that numbers its rows.
const MOST_GPUS_IN_A_SWEEP: usize = 16;
/// Rows that are further apart are of two sweeps.
const LONGEST_STEP_IN_A_SWEEP_S: f64 = 0.45;
/// A column called only `gpu` that has higher numbers is some reading.
const HIGHEST_INDEX: u32 = 63;

/// Drops an index that numbers the rows, and sees through one that holds names.
pub(super) fn check_indices(
    columns: &mut Vec<Column>,
    headings: &[Heading],
    specimen: &Specimen,
    notes: &mut Vec<String>,
) {
    let all = columns.clone();
    columns.retain_mut(|column| {
        if column.meaning != Meaning::Index || column.source == Source::Asked {
            return true;
        }
        let heading = &headings[column.cell];
        let name = Name::of(heading);
        let values = specimen.values(column.cell);
        let indices = Vec::from_iter(values.iter().filter_map(|value| gpu_index(value)));
        if let Some(value) = values.first().filter(|_| indices.is_empty()) {
            column.meaning = meaning_of_words(value);
            return name.is_of_gpu;
        }
        if name.is_of_gpu {
            return !name.words.is_empty() || indices.iter().all(|&it| it <= HIGHEST_INDEX);
        }
        let is_row_number = counts_rows(column, &indices, &all, specimen);
        if is_row_number {
            let name = heading.shown();
            notes.push(format!(
                "`{name}` is read as the row's number; --columns {name}=gpu_index says otherwise"
            ));
        }
        !is_row_number
    });
}

fn counts_rows(index: &Column, indices: &[u32], columns: &[Column], specimen: &Specimen) -> bool {
    if indices.len() < 2 || !indices.is_sorted_by(|before, after| before < after) {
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
    pauses > 1 || (is_long && steps.iter().sum::<f64>() > 1.0) || (pauses == 1 && steps.len() == 1)
}

/// Those that may be the host's, that do not move as their kind does, or that something surer covers.
pub(super) fn drop_weak_guesses(columns: &mut Vec<Column>, names: &[Name], specimen: &Specimen) {
    let gpu_cell = cell_that_names_gpus(columns);
    let may_be_the_hosts = gpu_cell.is_none() && names.iter().any(|name| name.is_of_host);
    let mut sure = columns.clone();
    sure.retain(|column| column.source != Source::Guessed);
    let is_power = |it: &Column| it.meaning.metric() == Some(Metric::Power);
    let was_power_asked_for = sure
        .iter()
        .any(|it| is_power(it) && it.source == Source::Asked);

    columns.retain(|column| {
        if column.source != Source::Guessed {
            return true;
        }
        let steps = || specimen.steps(column.cell, gpu_cell, |it| number(split_unit(it).0));
        let rises = |steps: &[f64]| nearly_all(steps, |&step| step >= 0.0);
        let is_sound = match column.meaning {
            // A step's duration is called a time too.
            Meaning::Time if specimen.is_mostly_blank(column.cell) => false,
            Meaning::Time => rises(&steps()) || steps().iter().all(|&step| step <= 0.0),
            // So is each interval's energy. A counter would also overrule the power.
            Meaning::Reading(Metric::Energy, _) => {
                let steps = steps();
                let moves = steps.iter().any(|&step| step > 0.0);
                moves && steps.iter().all(|&step| step >= 0.0) && !was_power_asked_for
            }
            _ => true,
        };
        let is_unqualified = column.meaning.is_reading() && !names[column.cell].is_of_gpu;
        let is_covered = sure.iter().any(|other| other.competes_with(column));
        is_sound && !is_covered && !(is_unqualified && may_be_the_hosts)
    });
}

/// Of guesses at one meaning, the best stays. Of two that have an equal claim and differ, neither.
pub(super) fn drop_rivals(
    columns: &mut Vec<Column>,
    headings: &[Heading],
    specimen: &Specimen,
    notes: &mut Vec<String>,
) {
    let all = columns.clone();
    let mut twins = BTreeSet::new();
    columns.retain(|column| {
        let is_rival = |it: &&Column| {
            it.cell != column.cell && it.source == column.source && it.competes_with(column)
        };
        for rival in all.iter().filter(is_rival) {
            if column.source == Source::Guessed && rival.rank < column.rank {
                return false;
            }
            let heading = &headings[column.cell];
            let has_its_name = headings[rival.cell].is_like(heading);
            let has_equal_claim = match column.source {
                Source::Guessed => rival.rank == column.rank,
                Source::Known => has_its_name,
                Source::Asked => false,
            };
            let differs = || !specimen.are_alike(rival.cell, column.cell);
            if has_equal_claim && column.meaning.is_reading() && differs() {
                twins.extend(has_its_name.then(|| heading.shown()));
                return false;
            }
        }
        true
    });
    for name in twins {
        notes.push(format!(
            "two columns are called `{name}`, so neither is read; name each column in order with --columns"
        ));
    }
}

pub(super) fn cell_that_names_gpus(columns: &[Column]) -> Option<usize> {
    let naming = columns.iter().filter(|column| column.meaning.names_a_gpu());
    naming
        .min_by_key(|column| column.precedence())
        .map(|column| column.cell)
}

//! Which GPU a column is of, where a row holds several.

use std::collections::BTreeSet;

use super::column::{Column, Heading, Source};
use super::meaning::Meaning;
use super::specimen::Specimen;
use crate::read::refusal::Refusal;

/// Of outputs that were pasted side by side: each repeat of the first index's name starts one.
pub(super) fn number_pasted_outputs(columns: &mut [Column], headings: &[Heading]) {
    let indices = columns.iter().filter(|it| it.meaning == Meaning::Index);
    let mut starts = Vec::from_iter(indices.map(|column| column.cell));
    let Some(&first) = starts.first() else {
        return;
    };
    starts.retain(|&cell| cell != first && headings[cell].name == headings[first].name);
    if starts.is_empty() {
        return;
    }
    for column in columns.iter_mut().filter(|it| it.meaning.is_of_a_gpu()) {
        column.gpu = Some(starts.partition_point(|&start| start <= column.cell) as u32);
    }
}

/// Afterwards either every column of a GPU has its number, or none has.
pub(super) fn number_gpus(
    columns: &mut Vec<Column>,
    headings: &[Heading],
    specimen: &Specimen,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let has_own_index = columns
        .iter()
        .any(|it| it.meaning.names_a_gpu() && it.gpu.is_none());
    if has_own_index {
        columns.retain(|it| it.gpu.is_none() || it.source == Source::Asked);
        for column in columns.iter_mut() {
            column.gpu = None;
        }
    }
    if let Some(repeat) = number_repeats(columns, specimen) {
        let name = headings[repeat].shown();
        if has_own_index {
            return Err(Refusal::Columns(format!(
                "--columns gives the meaning of `{name}` to another column too, though each row is \
                 of one GPU. Skip one with -"
            )));
        }
        notes.push("columns that were given one name are read as GPU 0, 1 and so on".into());
    }

    let is_loose = |it: &Column| it.gpu.is_none() && it.meaning.is_of_a_gpu();
    let is_sure_reading = |it: &Column| it.source != Source::Guessed && it.meaning.is_reading();
    let is_asked_wide = columns
        .iter()
        .any(|it| it.gpu.is_some() && it.source == Source::Asked);
    let numbers = BTreeSet::from_iter(columns.iter().filter_map(|column| column.gpu));
    if numbers.len() == 1 {
        for column in columns
            .iter_mut()
            .filter(|it| is_loose(it) && it.source != Source::Guessed)
        {
            column.gpu = numbers.first().copied();
        }
    } else if !is_asked_wide && columns.iter().any(|it| is_loose(it) && is_sure_reading(it)) {
        columns.retain(|column| column.gpu.is_none());
        return Ok(());
    }
    if numbers.is_empty() {
        return Ok(());
    }
    if let Some(loose) = columns
        .iter()
        .find(|it| is_loose(it) && it.source == Source::Asked)
    {
        return Err(Refusal::Columns(format!(
            "--columns: a row holds several GPUs, and `{}` does not say which one it is of. \
             Map such a column for each GPU, or for none",
            headings[loose.cell].shown()
        )));
    }
    columns.retain(|column| !is_loose(column));
    Ok(())
}

/// Readings that `--columns` gives one name are of one GPU each. Returns the cell of a repeat.
fn number_repeats(columns: &mut [Column], specimen: &Specimen) -> Option<usize> {
    let all = columns.to_vec();
    let mut repeat = None;
    for column in columns.iter_mut() {
        let is_namesake = |it: &&Column| {
            it.source == Source::Asked && it.rank == column.rank && it.competes_with(column)
        };
        let is_wanted = column.source == Source::Asked
            && column.gpu.is_none()
            && column.meaning.is_reading()
            && column.meaning.is_of_a_gpu();
        let cells = Vec::from_iter(all.iter().filter(is_namesake).map(|it| it.cell));
        // A query can name a field twice, beside its index.
        let has_index = all.iter().any(|it| it.meaning.names_a_gpu());
        let is_copy = has_index && cells.iter().all(|&it| specimen.are_alike(it, column.cell));
        if is_wanted && cells.len() > 1 && !is_copy {
            column.gpu = cells
                .iter()
                .position(|&it| it == column.cell)
                .map(|at| at as u32);
            repeat = Some(column.cell);
        }
    }
    repeat
}

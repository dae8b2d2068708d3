//! From a header, `--columns` and the first rows to what each column means.

use std::collections::BTreeMap;

use super::column::{Column, Heading, Source};
use super::dialect::{Dialect, REDUNDANT_COLUMNS};
use super::dialects::nvidia_smi::is_field_name;
use super::guess::guess;
use super::habits::{self, Writing};
use super::layout::Layout;
use super::name::Name;
use super::overrides::Overrides;
use super::specimen::Specimen;
use super::{doubts, indices, spread};
use crate::format::Metric;
use crate::read::limits::LISTED;
use crate::read::refusal::Refusal;
use crate::text::shorten;

/// A home-made column with one of these in its name is likely a reading.
const WORDS_OF_READINGS: [&str; 8] = [
    "power", "watt", "temp", "util", "clock", "mem", "throttl", "energy",
];
/// How many characters a note spends on all of a list of headings.
const HEADINGS_SHOWN: usize = 400;

/// A table before anything is decided.
pub(super) struct Table<'a> {
    pub(super) headings: &'a [Heading],
    pub(super) dialect: &'static Dialect,
    pub(super) overrides: &'a Overrides,
    pub(super) specimen: &'a Specimen<'a>,
    pub(super) writing: Writing,
}

pub(super) struct Choice {
    pub(super) layout: Layout,
    /// What was assumed or left out.
    pub(super) notes: Vec<String>,
    /// No reading has a name of a tool's, or of `--columns`.
    pub(super) is_guessed: bool,
}

/// `None` if the headings are no header of a GPU's log.
pub(super) fn choose(table: &Table) -> Result<Option<Choice>, Refusal> {
    let names = Vec::from_iter(table.headings.iter().map(Name::of));
    let mut columns = candidates(table, &names);
    if !columns.iter().any(|column| column.meaning.is_reading()) {
        return Ok(None);
    }
    table.overrides.check_against(table.headings)?;
    check_repeats(table.headings, &columns)?;

    let mut notes = Vec::new();
    spread::number_pasted_outputs(&mut columns, table.headings);
    if table.dialect.may_be_home_made {
        indices::check(&mut columns, table.headings, table.specimen, &mut notes);
        spread::number_gpus(&mut columns, table.headings, table.specimen, &mut notes)?;
        doubts::drop_weak_guesses(&mut columns, &names, table.specimen);
        doubts::drop_rivals(&mut columns, table.headings, table.specimen, &mut notes);
    }
    let mut readings = columns.iter().filter(|column| column.meaning.is_reading());
    let is_guessed = readings.all(|column| column.source == Source::Guessed);
    if is_guessed && !is_of_gpus(&columns, &names) {
        return Ok(None);
    }
    habits::decide_grouping(
        &mut columns,
        table.headings,
        table.specimen,
        table.writing,
        &mut notes,
    );
    habits::decide_time_scale(&mut columns, table.headings, table.specimen, &mut notes)
        .map_err(|refusal| refusal.unless_incidental(is_guessed))?;

    let mut lists = taken_and_left(table, &columns);
    lists.append(&mut notes);
    Ok(Some(Choice {
        layout: Layout::new(table.headings.len(), columns, table.dialect.vendor),
        notes: lists,
        is_guessed,
    }))
}

fn candidates(table: &Table, names: &[Name]) -> Vec<Column> {
    let mut columns = Vec::new();
    for (cell, (heading, name)) in table.headings.iter().zip(names).enumerate() {
        if let Some(asked) = table.overrides.columns(heading, name, cell) {
            columns.extend(asked);
            continue;
        }
        let known = heading.columns(table.dialect, cell);
        if known.is_empty() && table.dialect.may_be_home_made && !is_left_on_purpose(heading) {
            columns.extend(guess(name, cell, table.specimen));
        }
        columns.extend(known);
    }
    columns
}

/// Columns of one name are compared in pairs, which for thousands would take minutes.
fn check_repeats(headings: &[Heading], columns: &[Column]) -> Result<(), Refusal> {
    let mut counts = BTreeMap::new();
    for column in columns {
        let heading = &headings[column.cell];
        let count = counts.entry(&heading.name).or_insert(0);
        *count += 1;
        if *count > LISTED {
            let name = heading.shown();
            let reason = format!("over {LISTED} of its columns are called `{name}`");
            return Err(Refusal::Content(reason));
        }
    }
    Ok(())
}

/// A weather station logs a temperature too, and a table of results has a power but no time.
fn is_of_gpus(columns: &[Column], names: &[Name]) -> bool {
    let readings = Vec::from_iter(columns.iter().filter(|it| it.meaning.is_reading()));
    if readings.is_empty() {
        return false;
    }
    let has_time = columns.iter().any(|column| column.meaning.is_time());
    let is_telling = |column: &&Column| {
        let metric = column.meaning.metric();
        !matches!(
            metric,
            Some(Metric::Temperature | Metric::MemoryUsed | Metric::MemoryTotal)
        )
    };
    let names_a_gpu = columns.iter().any(|column| names[column.cell].is_of_gpu);
    names_a_gpu || (readings.iter().any(is_telling) && (has_time || readings.len() == names.len()))
}

fn taken_and_left(table: &Table, columns: &[Column]) -> Vec<String> {
    let has_guesses = columns.iter().any(|it| it.source == Source::Guessed);
    let mut taken = Vec::new();
    let mut left = Vec::new();
    for (cell, heading) in table.headings.iter().enumerate() {
        match columns.iter().find(|column| column.cell == cell) {
            Some(column) if column.source != Source::Guessed => {}
            Some(column) => taken.push(match column.assumed_unit {
                Some(unit) => format!("{} (as {unit})", heading.shown()),
                None => heading.shown(),
            }),
            None if table.overrides.skips(heading) || !table.dialect.may_be_home_made => {}
            None if has_guesses
                || looks_like_reading(heading)
                || table.overrides.renames(heading) =>
            {
                left.push(heading.shown());
            }
            None => {}
        }
    }
    left.retain(|heading| !heading.is_empty());
    let mut notes = Vec::new();
    let shown = |list: &[String]| shorten(&list.join(", "), HEADINGS_SHOWN);
    if !taken.is_empty() {
        notes.push(format!(
            "these columns were read by their names: {}",
            shown(&taken)
        ));
    }
    if !left.is_empty() {
        let left = shown(&left);
        notes.push(format!(
            "these columns were not read; map them with --columns: {left}"
        ));
    }
    notes
}

fn is_left_on_purpose(heading: &Heading) -> bool {
    REDUNDANT_COLUMNS.contains(&heading.name.as_str())
}

fn looks_like_reading(heading: &Heading) -> bool {
    let name = &heading.name;
    let is_foreign = !is_field_name(name) && !is_left_on_purpose(heading);
    is_foreign && WORDS_OF_READINGS.iter().any(|word| name.contains(word))
}

//! How each column writes its numbers and its times, decided once from the first rows.

use super::column::{Column, Heading, Source};
use super::doubts::cell_that_names_gpus;
use super::meaning::Meaning;
use super::specimen::Specimen;
use crate::read::hints::DecimalMark;
use crate::read::log::digits::{Form, Grouping, split_unit};
use crate::read::log::scale::TimeScale;
use crate::read::log::values::quantity;
use crate::read::refusal::Refusal;
use crate::text::shell_word;

/// What is known of a file's decimal mark before its numbers are looked at.
#[derive(Clone, Copy)]
pub(super) struct Writing {
    /// With `--decimal`.
    pub(super) given: Option<DecimalMark>,
    /// What files of its kind have.
    pub(super) usual: Option<DecimalMark>,
}

pub(super) fn decide_grouping(
    columns: &mut [Column],
    headings: &[Heading],
    specimen: &Specimen,
    writing: Writing,
    notes: &mut Vec<String>,
) {
    let is_numeric = |column: &&mut Column| column.meaning.is_numeric();
    let mut numeric = Vec::from_iter(columns.iter_mut().filter(is_numeric));
    let numbers_of = |column: &Column| numbers_in(specimen.values(column.cell));
    let all = Vec::from_iter(numeric.iter().flat_map(|column| numbers_of(column)));
    let of_the_file = mark_shown_by(&all).or(writing.usual);

    let mut example = None;
    for column in &mut numeric {
        let numbers = numbers_of(column);
        let is_ungrouped = numbers.iter().any(|it| Form::of(it) == Form::Ungrouped);
        column.grouping = if let Some(mark) = writing.given.or(mark_shown_by(&numbers)) {
            Grouping::Beside(mark)
        } else if is_ungrouped {
            Grouping::Neither
        } else if let Some(mark) = of_the_file.filter(|&it| is_possible(column, &numbers, it)) {
            Grouping::Beside(mark)
        } else {
            let mut unclear = numbers;
            unclear.retain(|number| matches!(Form::of(number), Form::Unclear(_)));
            let grouping = likelier_grouping(column, &unclear);
            example = example.or(unclear
                .first()
                .map(|&number| (column.cell, number, grouping)));
            grouping
        };
    }
    if let Some((cell, number, grouping)) = example
        && let Some(value) = grouping.read(number)
    {
        notes.push(format!(
            "nothing shows the decimal mark, and {number} in `{}` is read as {value}; \
             --decimal point or comma settles that",
            headings[cell].shown()
        ));
    }
}

/// Whether a GPU can have read one of these numbers, if the decimal mark is `mark`.
fn is_possible(column: &Column, numbers: &[&str], mark: DecimalMark) -> bool {
    let Some(metric) = column.meaning.metric() else {
        return true;
    };
    let is_admitted = |number: &&str| {
        let value = quantity(number, metric, column.unit, Grouping::Beside(mark));
        value.is_none_or(|value| metric.admits(value))
    };
    numbers.iter().any(is_admitted)
}

/// Without their units. A date is none.
fn numbers_in(values: Vec<&str>) -> Vec<&str> {
    let values = values
        .into_iter()
        .filter(|value| !value.contains([':', '/']));
    values.map(|value| split_unit(value).0).collect()
}

/// `None` if they show none, or both.
fn mark_shown_by(numbers: &[&str]) -> Option<DecimalMark> {
    let mut marks = numbers.iter().filter_map(|number| match Form::of(number) {
        Form::Shows(mark) => Some(mark),
        _ => None,
    });
    let first = marks.next()?;
    marks.all(|mark| mark == first).then_some(first)
}

/// Tools write clocks and memory as whole numbers, which a program may have padded with zeros.
fn likelier_grouping(column: &Column, unclear: &[&str]) -> Grouping {
    let is_whole =
        column.meaning == Meaning::AllCycles || column.unit.is_some_and(|it| it.is_whole);
    let is_padded = !unclear.is_empty() && unclear.iter().all(|number| number.ends_with("000"));
    if is_whole && !is_padded {
        Grouping::Either
    } else {
        Grouping::Neither
    }
}

/// Refuses a time whose unit is neither named nor evident.
pub(super) fn decide_time_scale(
    columns: &mut [Column],
    headings: &[Heading],
    specimen: &Specimen,
    notes: &mut Vec<String>,
) -> Result<(), Refusal> {
    let gpu_cell = cell_that_names_gpus(columns);
    // A date beside a time, and `elapsed_s` beside `unix`, are read only if that is missing.
    let times = columns.iter_mut().filter(|column| column.meaning.is_time());
    let used = times.min_by_key(|it| (it.meaning != Meaning::Time, it.precedence()));
    let Some(column) = used else {
        return Ok(());
    };
    let grouping = column.grouping;
    let values = specimen.values(column.cell);
    let heading = &headings[column.cell];
    let name = heading.shown();
    let Some(first) = values.iter().find_map(|value| grouping.read(value)) else {
        if !column.is_duration && values.first().is_some_and(|it| may_be_minutes(it)) {
            let option = shell_word(&format!("{name}=elapsed_s"));
            notes.push(format!(
                "`{name}` is read as hours and minutes; --columns {option} makes it minutes and seconds"
            ));
        }
        return Ok(());
    };
    let step = usual_step(specimen.steps(column.cell, gpu_cell, |it| grouping.read(it)));
    column.scale = column.time_scale(first, step);
    let has_strange_unit = heading.unit.is_some() && column.ticks_per_s().is_none();
    if has_strange_unit && matches!(column.scale, Some(TimeScale::SinceStart { .. })) {
        column.scale = None;
    }

    let option = shell_word(&format!("{name}=timestamp[ms]"));
    let Some(scale) = column.scale else {
        let steps = step
            .map(|step| format!(" in steps of {step}"))
            .unwrap_or_default();
        let remedy = match column.source {
            Source::Asked => "Add it in --columns, as in timestamp[ms]".to_owned(),
            _ => format!("Give it, as in --columns {option}"),
        };
        return Err(Refusal::Content(format!(
            "`{name}` goes from {first}{steps}, which does not show its unit. {remedy} (h, min, s, ms, us or ns)"
        )));
    };
    if column.ticks_per_s().is_none()
        && let Some(reading) = scale.as_assumption(step)
    {
        notes.push(format!(
            "`{name}` is read as {reading}; --columns {option} gives it another unit"
        ));
    }
    Ok(())
}

/// As `01:30`.
fn may_be_minutes(text: &str) -> bool {
    text.matches(':').count() == 1 && text.chars().all(|c| c == ':' || c.is_ascii_digit())
}

/// A long one, since GPUs without an index follow each other closely; but not a rare gap.
fn usual_step(mut steps: Vec<f64>) -> Option<f64> {
    steps.retain(|&step| step != 0.0);
    steps.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    let at = steps.len().checked_sub(1)? * 9 / 10;
    Some(steps[at].abs())
}

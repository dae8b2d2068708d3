//! Finds where a table starts: at its header, or at the first row that fits a list of names.

use super::block::observe_gpu;
use super::cells::{Separator, Splitter, drop_empty_tail};
use super::choice::Choice;
use super::column::Heading;
use super::dialects::nvidia_smi::NVIDIA_SMI;
use super::header::{Header, Wishes};
use super::overrides::Overrides;
use super::rows::TableRows;
use super::{headerless, objects, vocabulary};
use crate::read::hints::Hints;
use crate::read::limits::LINES_BEFORE_DATA;
use crate::read::log::format::Recognised;
use crate::read::refusal::Refusal;
use crate::text::{shell_word, shorten};

/// How many characters a message spends on a row, or on a list of names.
const ROW_SHOWN: usize = 120;
const LIST_SHOWN: usize = 400;

pub(in crate::read::log) fn with_header(
    head: &[String],
    hints: &Hints,
) -> Result<Option<Recognised>, Refusal> {
    let wishes = Wishes::of(hints)?;
    if objects::are_objects(head) {
        return Ok(None);
    }
    if let Overrides::Listed(_) = wishes.overrides {
        return with_list(head, wishes).map(Some);
    }
    let mut splitter = Splitter::default();
    for (at, line) in head.iter().enumerate().take(LINES_BEFORE_DATA as usize) {
        for header in Header::all_in(line, &mut splitter)? {
            if header.may_name_a_reading(&wishes)
                && let Some(choice) = header.choose(&head[at + 1..], &wishes, &mut splitter)?
            {
                return Ok(Some(recognised(header, choice, wishes, at)));
            }
        }
    }
    Ok(None)
}

/// nvidia-smi's `--format=csv,noheader`.
pub(in crate::read::log) fn without_header(
    head: &[String],
    hints: &Hints,
) -> Result<Option<Recognised>, Refusal> {
    let list = headerless::names_by_units(head).filter(|_| hints.columns.is_none());
    let Some(list) = list else {
        return Ok(None);
    };
    let wishes = Wishes {
        overrides: Overrides::parse(Some(&list))?,
        decimal: hints.decimal,
    };
    let Ok(mut log) = with_list(head, wishes) else {
        return Ok(None);
    };
    let list = shell_word(&shorten(&list, LIST_SHOWN));
    let note = format!(
        "it has no header, so only what its units tell is read, as with --columns {list} (a - is left out)"
    );
    log.notes.insert(0, note);
    log.is_headerless = true;
    log.is_incidental = true;
    Ok(Some(log))
}

fn with_list(head: &[String], wishes: Wishes) -> Result<Recognised, Refusal> {
    let no_reading = || Refusal::Columns("--columns names no reading".into());
    let headings = wishes.overrides.listed();
    let (at, separator) = find_fitting_row(head, headings)?;
    let header = Header::new(headings.to_vec(), &NVIDIA_SMI, separator);
    let choice = header.choose(&head[at..], &wishes, &mut Splitter::default())?;
    Ok(recognised(
        header,
        choice.ok_or_else(no_reading)?,
        wishes,
        at,
    ))
}

fn recognised(header: Header, choice: Choice, wishes: Wishes, title_lines: usize) -> Recognised {
    let throttle_advice = if choice.is_guessed {
        Some(vocabulary::THROTTLE_ADVICE)
    } else {
        header.dialect.throttle_advice
    };
    Recognised {
        title_lines: title_lines as u64,
        names_its_gpus: choice.layout.names_its_gpus(),
        notes: choice.notes,
        throttle_advice,
        is_incidental: choice.is_guessed,
        ..Recognised::new(Box::new(TableRows::new(header, choice.layout, wishes)))
    }
}

fn find_fitting_row(head: &[String], headings: &[Heading]) -> Result<(usize, Separator), Refusal> {
    let mut columns = Vec::new();
    for (cell, heading) in headings.iter().enumerate() {
        columns.extend(heading.columns(&NVIDIA_SMI, cell));
    }
    let mut splitter = Splitter::default();
    let mut misfits = Vec::new();
    for (at, line) in head.iter().enumerate().take(LINES_BEFORE_DATA as usize) {
        if !line.contains(|c: char| c.is_ascii_digit()) {
            continue;
        }
        for separator in [Separator::delimiter_of(line), Separator::Spaces] {
            let mut cells = splitter.split(line, separator);
            drop_empty_tail(&mut cells, headings.len());
            if cells.len() == headings.len() && observe_gpu(&columns, &cells).is_some() {
                return Ok((at, separator));
            }
        }
        misfits.push(line.as_str());
    }
    // One from the middle is least likely to be a title or a header.
    let example = misfits.get(misfits.len() / 2).copied();
    Err(list_does_not_fit(headings.len(), example))
}

fn list_does_not_fit(listed: usize, row: Option<&str>) -> Refusal {
    let width = match row {
        Some(row) => Splitter::default()
            .split(row, Separator::delimiter_of(row))
            .len(),
        None => 0,
    };
    let advice = if width == listed {
        "whose units do not fit them. Check their order"
    } else {
        "Name each, with - for one to skip"
    };
    let row = shorten(row.unwrap_or_default(), ROW_SHOWN);
    Refusal::Columns(format!(
        "--columns names {listed} columns, and a row has {width} cells: `{row}`. {advice}"
    ))
}

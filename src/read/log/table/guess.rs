//! Takes a home-made column if its name, its unit and its first values agree on what it is.

use super::block::observe_gpu;
use super::cells::Cell;
use super::column::{Column, Heading, Source};
use super::dialects::nvidia_smi::NVIDIA_SMI;
use super::meaning::Meaning;
use super::name::Name;
use super::specimen::{Specimen, nearly_all};
use super::vocabulary::{Needs, Sense, senses_of};
use crate::format::Device;
use crate::read::hints::DecimalMark;
use crate::read::log::clock::{is_time, parse_duration};
use crate::read::log::digits::{Grouping, split_unit};
use crate::read::log::units::LogUnit;

/// Added to the rank of a name that does not say that it is a GPU's.
const UNQUALIFIED: usize = 1000;
const WORDS_OF_DURATIONS: [&str; 3] = ["elapsed", "rel", "relative"];

pub(super) fn guess(name: &Name, cell: usize, specimen: &Specimen) -> Option<Column> {
    if name.has_strange_unit {
        return None;
    }
    let values = specimen.values(cell);
    let mut senses = senses_of(name).into_iter();
    senses.find_map(|sense| column_in_sense(name, &sense, cell, &values))
}

fn column_in_sense(name: &Name, sense: &Sense, cell: usize, values: &[&str]) -> Option<Column> {
    let mut column = Heading::parse(&sense.field)
        .columns(&NVIDIA_SMI, cell)
        .pop()?;
    column.source = Source::Guessed;
    column.gpu = name.gpu;
    column.is_duration = WORDS_OF_DURATIONS.iter().any(|word| name.has(word));
    // Beside `gpu_temp`, a mere `temp` is something else's.
    column.rank = sense.rank + if name.is_of_gpu { 0 } else { UNQUALIFIED };

    let is_bare = name.words.is_empty();
    match sense.needs {
        Needs::Gpu if !name.is_of_gpu || (is_bare && name.gpu.is_some()) => return None,
        Needs::Unit if name.unit.is_none() && (is_bare || column.meaning.is_time()) => return None,
        Needs::Unit | Needs::UnitOr(..) => column.unit = name.unit,
        _ => column.unit = name.unit.or(column.unit),
    }
    if name
        .unit
        .is_some_and(|unit| !column.meaning.can_be_in(unit))
    {
        return None;
    }
    if values.is_empty() {
        // A mask may yet turn out to be words.
        return (name.unit.is_some() || !column.meaning.is_reading()).then_some(column);
    }
    if nearly_all(values, |value| fits(&column, value)) {
        return Some(column);
    }
    let Needs::UnitOr(spelling, lowest, highest) = sense.needs else {
        return None;
    };
    column.unit = LogUnit::spelt(spelling);
    column.assumed_unit = Some(spelling);
    let is_usual = nearly_all(values, |value| fits(&column, value))
        && (lowest..=highest).contains(&peak_of(values))
        && !(spelling == "%" && looks_like_ratio(values));
    (name.unit.is_none() && is_usual).then_some(column)
}

fn fits(column: &Column, value: &str) -> bool {
    if column.meaning.is_time() {
        return is_time(value) || (column.is_duration && parse_duration(value).is_some());
    }
    let alone = Column {
        cell: 0,
        ..column.clone()
    };
    observe_gpu(&[alone], &[Cell::Borrowed(value)]).is_some()
}

/// Its separators are not decided yet, so `1,410` counts as what a locale of points means by it.
fn peak_of(values: &[&str]) -> f64 {
    let read = |value: &&str| Grouping::Beside(DecimalMark::Point).read(split_unit(value).0);
    values.iter().filter_map(read).fold(0.0, f64::max)
}

fn looks_like_ratio(values: &[&str]) -> bool {
    let peak = peak_of(values);
    peak > 0.0 && peak <= 1.0 && values.iter().any(|value| value.contains(['.', ',']))
}

/// What a column that was taken for an index holds instead, such as `NVIDIA A100`.
pub(super) fn meaning_of_words(value: &str) -> Meaning {
    if value.starts_with("GPU-") {
        Meaning::Uuid
    } else if Device::pci_address(value).is_some() {
        Meaning::PciAddress
    } else {
        Meaning::Name
    }
}

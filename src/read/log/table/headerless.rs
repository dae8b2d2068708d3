//! Names the columns of a log without a header, as far as their units and forms tell them apart.

use super::cells::{Cell, Separator, Splitter, drop_empty_tail};
use super::specimen::{Specimen, nearly_all};
use crate::format::Device;
use crate::read::log::clock::is_time;
use crate::read::log::digits::{number, split_unit};
use crate::read::log::values::mask;

pub(super) const SKIP: &str = "-";
/// No SM runs as fast. A column that does is the memory's clock.
const HIGHEST_SM_CLOCK_MHZ: f64 = 4000.0;
/// With all of these set, a mask lists the reasons that are supported.
const FIRST_REASONS: u64 = 0x1f;
/// `0x` and 16 digits.
const MASK_LENGTH: usize = 18;

/// As a value of `--columns`. `None` unless some column is a reading with a unit.
pub(super) fn names_by_units(head: &[String]) -> Option<String> {
    let names = names_of_columns(head)?;
    let is_reading = |name: &&str| ["power.draw", "clocks.sm"].contains(name);
    names.iter().any(is_reading).then(|| names.join(","))
}

/// `None` if the lines are no rows, or have a header.
pub(super) fn names_of_columns(head: &[String]) -> Option<Vec<&'static str>> {
    let lines = Vec::from_iter(
        head.iter()
            .filter(|line| line.contains(|c: char| c.is_ascii_digit())),
    );
    let separator = Separator::delimiter_of(lines.get(lines.len() / 2)?);
    let mut splitter = Splitter::default();
    let mut rows = Vec::new();
    for line in head {
        let mut cells = splitter.split(line, separator);
        drop_empty_tail(&mut cells, 0);
        rows.extend((cells.len() > 1).then_some(cells));
    }
    let width = rows.get(rows.len() / 2)?.len();
    rows.retain(|cells| cells.len() == width);
    let is_numeric = |cell: &Cell| cell.starts_with(|c: char| c.is_ascii_digit());
    if !rows[0].iter().any(is_numeric) || rows.len() * 3 < lines.len() {
        return None;
    }
    let specimen = Specimen::new(rows.into_iter());
    let mut names = Vec::from_iter((0..width).map(|cell| name_for(&specimen.values(cell))));
    // Of two columns in watts, either could be the limit.
    let all = names.clone();
    for name in &mut names {
        if all.iter().filter(|other| *other == name).count() > 1 {
            *name = SKIP;
        }
    }
    Some(names)
}

/// A share could be any load or a fan's, and a bare number a temperature or a count.
fn name_for(values: &[&str]) -> &'static str {
    let all =
        |holds: &dyn Fn(&str) -> bool| !values.is_empty() && nearly_all(values, |it| holds(it));
    let is_in =
        |unit: &'static str| move |value: &str| split_unit(value).1.eq_ignore_ascii_case(unit);
    let is_below_memorys = |value: &&str| number(split_unit(value).0) < Some(HIGHEST_SM_CLOCK_MHZ);
    let lists_active_reasons = |value: &str| {
        let is_mask = value.len() == MASK_LENGTH && value.to_lowercase().starts_with("0x");
        is_mask && mask(value).is_some_and(|bits| bits & FIRST_REASONS != FIRST_REASONS)
    };
    if all(&is_in("W")) {
        "power.draw"
    } else if all(&is_in("MHz")) && values.iter().all(is_below_memorys) {
        "clocks.sm"
    } else if all(&|value| value.contains(':') && is_time(value)) {
        "timestamp"
    } else if all(&|value| value.starts_with("GPU-")) {
        "uuid"
    } else if all(&|value| Device::pci_address(value).is_some()) {
        "pci.bus_id"
    } else if all(&|value| value.starts_with("NVIDIA ") || value.starts_with("Tesla ")) {
        "name"
    } else if all(&|value| {
        value
            .strip_prefix('P')
            .is_some_and(|it| it.parse::<u8>().is_ok())
    }) {
        "pstate"
    } else if all(&lists_active_reasons) {
        "clocks_event_reasons.active"
    } else if takes_turns(values) {
        "index"
    } else if all(&|value| {
        value.len() >= 10 && number(value).is_some_and(|it| (1e9..4e9).contains(&it))
    }) {
        "timestamp"
    } else {
        SKIP
    }
}

/// 0, 1, 2, 0, 1, 2.
fn takes_turns(values: &[&str]) -> bool {
    const MOST_GPUS: usize = 16;
    let numbers = Vec::from_iter(values.iter().map_while(|value| value.parse::<usize>().ok()));
    let sweeps = Vec::from_iter(numbers.chunk_by(|before, after| before < after));
    let Some(first) = sweeps.first().filter(|_| numbers.len() == values.len()) else {
        return false;
    };
    let is_sweep = first.len() > 1 && first.iter().all(|&index| index < MOST_GPUS);
    let starts_as_one = sweeps.len() > 1 || first[0] == 0;
    is_sweep && starts_as_one && nearly_all(&sweeps, |sweep| first.starts_with(sweep))
}

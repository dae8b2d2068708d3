//! Home-made JSON Lines, as a table whose headings are their keys.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::cells::Cell;
use super::choice::{Table, choose};
use super::column::Heading;
use super::dialects::nvidia_smi::NVIDIA_SMI;
use super::guess::guess;
use super::habits::Writing;
use super::header::Wishes;
use super::layout::Layout;
use super::meaning::Meaning;
use super::name::Name;
use super::overrides::Overrides;
use super::specimen::Specimen;
use super::vocabulary::THROTTLE_ADVICE;
use crate::format::Metric;
use crate::read::hints::{DecimalMark, Hints};
use crate::read::json::tolerance::{LineFault, as_strict_json};
use crate::read::limits::{COLUMNS, HEAD_BYTES, LONGEST_NAME};
use crate::read::log::clock::Clock;
use crate::read::log::format::{LogFormat, Recognised};
use crate::read::log::observation::Observation;
use crate::read::refusal::Refusal;
use crate::text::shorten;

/// A title may come before the first object.
const LINES_SEARCHED: usize = 20;
/// How many a note lists.
const KEYS_SHOWN: usize = 10;

pub(super) fn are_objects(head: &[String]) -> bool {
    let mut lines = head.iter().take(LINES_SEARCHED);
    lines.any(|line| matches!(values_of(line), Ok(Some(_))))
}

pub(in crate::read::log) fn recognise(
    head: &[String],
    hints: &Hints,
) -> Result<Option<Recognised>, Refusal> {
    let wishes = Wishes::of(hints)?;
    if !are_objects(head) || matches!(wishes.overrides, Overrides::Listed(_)) {
        return Ok(None);
    }
    let keys = Keys::of(head);
    let rows = head.iter().filter_map(|line| values_of(line).ok()?);
    let choice = choose(&Table {
        headings: &keys.headings(),
        dialect: &NVIDIA_SMI,
        overrides: &wishes.overrides,
        specimen: &Specimen::new(rows.map(|values| keys.cells(values))),
        writing: Writing {
            given: wishes.decimal,
            usual: Some(DecimalMark::Point),
        },
    })?;
    // Without a time, it is more likely a table of results.
    let is_log =
        |layout: &Layout| layout.has_time() || hints.columns.is_some() || hints.interval.is_some();
    let Some(choice) = choice.filter(|choice| is_log(&choice.layout)) else {
        return Ok(None);
    };
    Ok(Some(Recognised {
        names_its_gpus: choice.layout.names_its_gpus(),
        notes: choice.notes,
        throttle_advice: Some(THROTTLE_ADVICE),
        is_incidental: hints.columns.is_none(),
        ..Recognised::new(Box::new(Objects {
            keys,
            layout: choice.layout,
            late_keys: BTreeSet::new(),
        }))
    }))
}

/// Where lines have our own keys, only those are read. This names the readings beside them.
pub(in crate::read) fn note_on_other_keys(head: &[u8]) -> Option<String> {
    let first_line = head.split(|&byte| byte == b'\n').next()?;
    let values = values_of(&String::from_utf8_lossy(first_line)).ok()??;
    if values.iter().any(|(key, _)| key == "type") {
        return None;
    }
    let mut others = Vec::new();
    for (key, value) in values {
        let is_ours = ["gpu_index", "gpu_throttle_reasons"].contains(&key.as_str());
        if is_ours || Metric::from_key(&key).is_some() {
            continue;
        }
        let specimen = Specimen::new(std::iter::once(vec![Cell::Owned(value)]));
        let column = guess(&Name::of(&Heading::parse(&key)), 0, &specimen);
        if column.is_some_and(|it| it.meaning.is_reading() || it.meaning == Meaning::Index) {
            others.push(shorten(&key, LONGEST_NAME));
        }
    }
    others.truncate(KEYS_SHOWN);
    (!others.is_empty()).then(|| {
        format!(
            "beside gpu-record's own keys, these were not read; give them its keys and units: {}",
            others.join(", ")
        )
    })
}

/// Each key of the first lines, and its cell.
#[derive(Clone, Default)]
pub(super) struct Keys(BTreeMap<String, usize>);

impl Keys {
    pub(super) fn of(head: &[String]) -> Keys {
        let mut keys = BTreeMap::new();
        for values in head.iter().filter_map(|line| values_of(line).ok()?) {
            for (key, _) in values.into_iter().take(COLUMNS - keys.len()) {
                let cell = keys.len();
                keys.entry(key).or_insert(cell);
            }
        }
        Keys(keys)
    }

    pub(super) fn headings(&self) -> Vec<Heading> {
        let mut keys = Vec::from_iter(&self.0);
        keys.sort_by_key(|&(_, cell)| cell);
        keys.iter().map(|(key, _)| Heading::parse(key)).collect()
    }

    fn cells(&self, values: Vec<(String, String)>) -> Vec<Cell<'static>> {
        let mut cells = vec![Cell::Borrowed(""); self.0.len()];
        for (key, value) in values {
            if let Some(&cell) = self.0.get(&key) {
                cells[cell] = Cell::Owned(value);
            }
        }
        cells
    }
}

#[derive(Clone)]
struct Objects {
    keys: Keys,
    layout: Layout,
    /// Some of those that first came after the head.
    late_keys: BTreeSet<String>,
}

impl LogFormat for Objects {
    fn observe(&mut self, line: &str, _: bool, clock: &mut Clock) -> Result<Observation, Refusal> {
        if line.trim().is_empty() || line.starts_with('#') || line.starts_with("//") {
            return Ok(Observation::Nothing);
        }
        let Some(values) = values_of(line)? else {
            return Ok(Observation::DamagedRow);
        };
        for (key, _) in &values {
            if !self.keys.0.contains_key(key) && self.late_keys.len() < KEYS_SHOWN {
                self.late_keys.insert(shorten(key, LONGEST_NAME));
            }
        }
        let cells = self.keys.cells(values);
        // Scripts log their settings and events in between.
        if self.layout.is_empty_in(&cells) {
            return Ok(Observation::Nothing);
        }
        let row = self.layout.read(&cells, clock)?;
        Ok(row.map_or(Observation::DamagedRow, Observation::Row))
    }

    fn late_note(&self) -> Option<String> {
        let keys = Vec::from_iter(self.late_keys.iter().map(String::as_str)).join(", ");
        let limit_kib = HEAD_BYTES >> 10;
        (!keys.is_empty()).then(|| {
            format!("these keys first come after {limit_kib} KiB, and were not read: {keys}")
        })
    }

    fn for_trial(&self) -> Box<dyn LogFormat> {
        Box::new(self.clone())
    }

    fn no_row_fits(&self, line: u64) -> Refusal {
        Refusal::Content(format!(
            "no line's values fit their keys, from line {line} on. Map the keys with --columns"
        ))
    }
}

/// Each value as text, under a key such as `gpus.0.power_w`. `None` if the line is no object.
fn values_of(line: &str) -> Result<Option<Vec<(String, String)>>, Refusal> {
    let line = line.trim().trim_end_matches(',');
    if !line.starts_with('{') {
        return Ok(None);
    }
    let object = match as_strict_json(line) {
        Ok(strict) => serde_json::from_str(&strict).ok(),
        Err(LineFault::Damaged) => None,
        Err(LineFault::Refused(refusal)) => return Err(refusal),
    };
    Ok(object.map(|object| {
        let mut values = Vec::new();
        flatten("", object, &mut values);
        values
    }))
}

fn flatten(path: &str, value: Value, values: &mut Vec<(String, String)>) {
    /// In bytes. Each value below would repeat a longer one.
    const LONGEST_PATH: usize = 200;
    let below = |key: &str| {
        if path.is_empty() {
            key.to_owned()
        } else {
            format!("{path}.{key}")
        }
    };
    match value {
        _ if path.len() > LONGEST_PATH => {}
        Value::Object(entries) => {
            for (key, entry) in entries {
                flatten(&below(&key), entry, values);
            }
        }
        Value::Array(entries) => {
            for (at, entry) in entries.into_iter().enumerate() {
                flatten(&below(&at.to_string()), entry, values);
            }
        }
        Value::String(text) => values.push((path.to_owned(), text.trim().to_owned())),
        other => values.push((path.to_owned(), other.to_string())),
    }
}

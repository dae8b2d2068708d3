//! Any JSON: each number is a result, named by its path.

use serde_json::Value;

use super::json::{NON_FINITE, number_in};
use crate::score::measurement::Measurement;
use crate::score::names::key_part;

/// An object in a list goes by the first of these that it has, or else by its place.
const NAME_KEYS: [&str; 2] = ["name", "label"];

/// A string of digits is a version or a date, unless its key ends in one of these.
const UNIT_ENDINGS: [&str; 6] = ["_s", "_ms", "_us", "_ns", "_second", "_bytes"];

/// `row` comes first in each name.
pub(super) fn all_of(document: &Value, row: &str) -> Measurement {
    let mut measurement = Measurement::default();
    collect(document, row, &mut measurement);
    measurement
}

pub(super) fn name_of(object: &Value) -> Option<&str> {
    NAME_KEYS.iter().find_map(|key| object[key].as_str())
}

fn collect(value: &Value, path: &str, into: &mut Measurement) {
    let below = |name: &str| match path {
        "" => name.to_owned(),
        _ => format!("{path}.{name}"),
    };
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                collect(field, &below(key), into);
            }
        }
        // A list of plain numbers holds single timings, which the file's other numbers sum up.
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().filter(|it| it.1.is_object()) {
                let name = name_of(item).map_or_else(|| index.to_string(), str::to_owned);
                collect(item, &below(&name), into);
            }
        }
        _ => add(&key_part(path), value, into),
    }
}

fn add(key: &str, value: &Value, into: &mut Measurement) {
    let has_unit = UNIT_ENDINGS.iter().any(|ending| key.ends_with(ending));
    if value == NON_FINITE {
        into.non_finite.insert(key.to_owned());
    } else if let Some(number) = number_in(value)
        && (value.is_number() || has_unit)
        && !key.is_empty()
    {
        into.another_result(key, number);
    }
}

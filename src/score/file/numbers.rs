//! Any JSON: each number is a result, named by its path.

use serde_json::Value;

use super::json::number_in;
use crate::score::measurement::Measurement;
use crate::score::names::key_part;

/// An object in a list goes by the first of these that it has, or else by its place.
const NAME_KEYS: [&str; 2] = ["name", "label"];

pub(super) fn all_of(document: &Value) -> Measurement {
    let mut measurement = Measurement::default();
    collect(document, "", Value::as_f64, &mut measurement);
    // Beside real numbers, a string of digits is a version or a date.
    if measurement.results.is_empty() {
        collect(document, "", number_in, &mut measurement);
    }
    measurement
}

fn name_of(object: &Value) -> Option<&str> {
    NAME_KEYS.iter().find_map(|key| object[key].as_str())
}

fn collect(value: &Value, path: &str, read: fn(&Value) -> Option<f64>, into: &mut Measurement) {
    let below = |name: &str| match path {
        "" => name.to_owned(),
        _ => format!("{path}.{name}"),
    };
    match value {
        Value::Object(fields) => {
            for (key, field) in fields {
                collect(field, &below(key), read, into);
            }
        }
        // A list of plain numbers holds single timings, which the file's other numbers sum up.
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().filter(|it| it.1.is_object()) {
                let name = name_of(item).map_or_else(|| index.to_string(), str::to_owned);
                collect(item, &below(&name), read, into);
            }
        }
        _ => {
            let key = key_part(path);
            if let Some(number) = read(value)
                && !key.is_empty()
            {
                into.another_result(&key, number);
            }
        }
    }
}

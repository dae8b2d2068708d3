//! Undoes what Python, jq and pandas do to a line, and checks its limits before serde sees it.

use std::borrow::Cow;

use serde_json::Value;

use crate::format::number::whole;
use crate::read::limits::{JSON_VALUES, NESTING};
use crate::read::refusal::Refusal;

/// Python writes these bare, though JSON has no such numbers.
const NOT_NUMBERS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// Why a line gives no record.
#[derive(Debug)]
pub(in crate::read) enum LineFault {
    /// It is skipped and counted.
    Damaged,
    /// The whole file is refused.
    Refused(Refusal),
}

/// `line` with null for each of Python's words, if it keeps to the limits.
pub(in crate::read) fn as_strict_json(line: &str) -> Result<Cow<'_, str>, LineFault> {
    let bytes = line.as_bytes();
    let mut repaired = String::new();
    let mut copied = 0;
    let mut depth: usize = 0;
    let mut commas = 0;
    let mut at = 0;
    while at < bytes.len() {
        match bytes[at] {
            b'"' => at = closing_quote(bytes, at).ok_or(LineFault::Damaged)?,
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => commas += 1,
            b'N' | b'I' | b'-' if at >= copied => {
                if let Some(word) = not_a_number(&line[at..]) {
                    repaired += &line[copied..at];
                    repaired += "null";
                    copied = at + word.len();
                }
            }
            _ => {}
        }
        if depth > NESTING || commas > JSON_VALUES {
            let reason =
                format!("a line nests over {NESTING} deep, or has over {JSON_VALUES} values");
            return Err(LineFault::Refused(Refusal::Content(reason)));
        }
        at += 1;
    }
    if repaired.is_empty() {
        return Ok(Cow::Borrowed(line));
    }
    Ok(Cow::Owned(repaired + &line[copied..]))
}

fn not_a_number(text: &str) -> Option<&'static str> {
    NOT_NUMBERS.into_iter().find(|word| text.starts_with(word))
}

fn closing_quote(bytes: &[u8], opening: usize) -> Option<usize> {
    let mut at = opening + 1;
    loop {
        match bytes.get(at)? {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

/// Drops null keys, and makes `3.0` an integer again.
pub(super) fn tidy(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, entry| !entry.is_null());
            for entry in entries.values_mut() {
                tidy(entry);
            }
        }
        Value::Array(entries) => {
            for entry in entries {
                tidy(entry);
            }
        }
        Value::Number(number) if number.is_f64() => {
            if let Some(integer) = number.as_f64().and_then(whole) {
                *value = integer.into();
            }
        }
        _ => {}
    }
}

#[derive(Clone, Copy)]
enum ValueType {
    Text,
    Flag,
}

/// The keys that pandas can turn into numbers: text that looks like one, and flags as 0 and 1.
const TURNED_INTO_NUMBERS: [(&str, ValueType); 11] = [
    ("phase", ValueType::Text),
    ("host", ValueType::Text),
    ("run_id", ValueType::Text),
    ("version", ValueType::Text),
    ("gpu_driver_version", ValueType::Text),
    ("path", ValueType::Text),
    ("core_dumped", ValueType::Flag),
    ("gpu_auto_boost", ValueType::Flag),
    ("gpu_persistence_mode", ValueType::Flag),
    ("gpu_ecc_mode", ValueType::Flag),
    ("gpu_mig_mode", ValueType::Flag),
];

/// Gives those keys of a tidied line their own types again.
pub(super) fn restore_types(line: &mut Value) {
    for (key, own_type) in TURNED_INTO_NUMBERS {
        if let Some(entry) = line.get_mut(key)
            && entry.is_number()
        {
            *entry = match own_type {
                ValueType::Text => Value::String(entry.to_string()),
                ValueType::Flag => Value::Bool(*entry != 0),
            };
        }
    }
}

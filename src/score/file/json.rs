//! JSON as Python writes it, one document or many.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use serde_json::{Deserializer, Value};

use crate::score::names::number;
use crate::score::pattern;

/// The string that takes the place of each of Python's bare words.
pub(super) const NON_FINITE: &str = "NaN";
const MOST_DOCUMENTS: usize = 10_000;

/// A string, so that its words are left alone, or one of Python's bare words.
static STRING_OR_NON_FINITE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(?:[^"\\]|\\.)*"|-?Infinity|NaN"#));

pub(super) struct Documents {
    pub(super) values: Vec<Value>,
    /// Why the rest of the text was not read.
    pub(super) damage: Option<String>,
}

pub(super) fn documents(text: &[u8]) -> Documents {
    let strict = STRING_OR_NON_FINITE.replace_all(text, |found: &Captures| {
        let is_string = found[0].starts_with(b"\"");
        if is_string {
            found[0].to_vec()
        } else {
            format!("\"{NON_FINITE}\"").into_bytes()
        }
    });
    let mut values = Vec::new();
    let mut damage = None;
    for document in Deserializer::from_slice(&strict).into_iter::<Value>() {
        match document {
            Ok(_) if values.len() == MOST_DOCUMENTS => {
                damage = Some(format!("only its first {MOST_DOCUMENTS} lines are taken"));
                break;
            }
            Ok(value) if value.is_object() || value.is_array() => values.push(value),
            Ok(_) => {
                damage = Some("it holds a bare value. Give each number a name, in {}".to_owned());
                break;
            }
            Err(error) if values.is_empty() => {
                damage = Some(format!(
                    "it is neither whole JSON nor output that --parse knows ({error})"
                ));
                break;
            }
            Err(error) => {
                damage = Some(format!(
                    "it is damaged, and is read only up to there ({error})"
                ));
                break;
            }
        }
    }
    Documents { values, damage }
}

/// Some programs write their numbers as strings.
pub(super) fn number_in(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| number(value.as_str()?))
}

/// None if it is no array.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

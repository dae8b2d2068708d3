//! The benchmark's own number, which leads a summary.

use crate::analysis::Analysis;
use crate::analysis::compare::{Meaning, MeasureId, Outcome, leading_outcomes};
use crate::format::Unit;
use crate::render::document::Document;
use crate::text::{clause, count, exact_quantity, fine, measured_time};

/// Of a table's rows.
const MOST_NAMED: usize = 6;
const RATE_ENDING: &str = "_per_s";

pub(super) fn lead(analysis: &Analysis) -> Document {
    let outcomes = leading_outcomes(analysis);
    let mut document = Document::default();
    let Some(first) = outcomes.first() else {
        return document;
    };
    let mut parts = Vec::from_iter(outcomes.iter().take(MOST_NAMED).map(in_words));
    if outcomes.len() > MOST_NAMED {
        parts.push(format!("and {} more", outcomes.len() - MOST_NAMED));
    }
    let mut text = parts.join("; ");
    if let MeasureId::Rate(_) = first.id {
        text += &format!(", over {}", measured_time(first.seconds));
        text += &clause(" of ", first.phase.as_ref());
    }
    document.result(text);
    document
}

fn in_words(outcome: &Outcome) -> String {
    let mut text = match &outcome.id {
        MeasureId::Rate(key) => rate(key, outcome),
        MeasureId::Result(key) => result(key, outcome),
        _ => String::new(),
    };
    if let Some(joules) = outcome.joules_each {
        text += &format!(" at {} each", exact_quantity(Unit::Joules, joules));
    }
    if let Some(range) = outcome.range {
        text += &format!(" (the mean of {})", count(range.values, "value"));
    }
    text
}

fn rate(key: &str, outcome: &Outcome) -> String {
    match outcome.meaning().with_unit(outcome.value) {
        Some(bandwidth) => format!("{key} {bandwidth}"),
        None => format!("{} {key}/s", fine(outcome.value)),
    }
}

/// `tg128 93.89 tokens/s`, `p99_ms 12.5 ms`, `loss 0.1378`.
fn result(key: &str, outcome: &Outcome) -> String {
    if let Some(quantity) = outcome.meaning().with_unit(outcome.value) {
        return format!("{} {quantity}", without_unit(key));
    }
    let Some(things) = key.strip_suffix(RATE_ENDING) else {
        return format!("{key} {}", fine(outcome.value));
    };
    let value = fine(outcome.value);
    match things.rsplit_once('.') {
        Some((row, things)) => format!("{row} {value} {}/s", things.replace('_', " ")),
        None => format!("{value} {}/s", things.replace('_', " ")),
    }
}

fn without_unit(key: &str) -> &str {
    let endings = [
        ".time_s",
        "_bytes_per_s",
        "_bytes",
        "_s",
        "_ms",
        "_us",
        "_ns",
        "_j",
    ];
    let mut stems = endings.iter().filter_map(|ending| key.strip_suffix(ending));
    stems.find(|stem| !stem.is_empty()).unwrap_or(key)
}

/// For the list under the phases, where a key is as `--require` takes it.
pub(super) fn keyed(key: &str, value: f64) -> String {
    let is_easy_to_read = value == 0.0 || (1e-3..1e6).contains(&value.abs());
    match Meaning::of_result(key).with_unit(value) {
        Some(quantity) if !is_easy_to_read => format!("{key} = {value:.3e} ({quantity})"),
        _ => format!("{key} = {}", fine(value)),
    }
}

//! Numbers, masks and flags as tools and spreadsheets spell them.

use super::digits::{Grouping, number, split_unit};
use super::units::LogUnit;
use crate::format::Metric;

/// The ways in which tools say that they have no value, beside any words in brackets.
const BLANKS: [&str; 16] = [
    "",
    "-",
    "n/a",
    "#n/a",
    "na",
    "nan",
    "null",
    "none",
    "err!",
    "not supported",
    "unknown error",
    "insufficient permissions",
    "function not found",
    "requested functionality has been deprecated",
    "gpu is lost",
    "gpu requires reset",
];
/// A 64-bit mask in full.
const MASK_HEX_DIGITS: usize = 16;

pub(super) fn is_blank(text: &str) -> bool {
    text.starts_with('[') || BLANKS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A value such as `71.5 W`, in the metric's own unit. One that names no unit is in `implied_unit`.
/// `None` if it is no number, or its unit is unknown or of another kind.
pub(super) fn quantity(
    text: &str,
    metric: Metric,
    implied_unit: Option<LogUnit>,
    grouping: Grouping,
) -> Option<f64> {
    let text = match metric {
        Metric::Pstate => text.trim_start_matches(['P', 'p']),
        _ => text,
    };
    let (digits, unit) = match split_unit(text) {
        (digits, "") => (digits, implied_unit?),
        (digits, spelling) => (digits, LogUnit::spelt(spelling)?),
    };
    Some(grouping.read(digits)? * unit.factor_to(metric)?)
}

/// Hexadecimal as nvidia-smi writes it, or decimal.
pub(super) fn mask(text: &str) -> Option<u64> {
    match text.get(..2) {
        Some("0x" | "0X") => u64::from_str_radix(&text[2..], 16).ok(),
        // Nobody pads a decimal number like that.
        Some("00") if text.len() == MASK_HEX_DIGITS => u64::from_str_radix(text, 16).ok(),
        _ => text.strip_suffix(".0").unwrap_or(text).parse().ok(),
    }
}

/// Whether a reason was active: in words, or as a share of the time.
pub(super) fn flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().replace('\u{a0}', " ").as_str() {
        "active" | "true" | "yes" => Some(true),
        "not active" | "false" | "no" => Some(false),
        share => Some(number(share)? > 0.0),
    }
}

/// A GPU's index, perhaps after a word, as in `card3` or `cuda:0`.
pub(super) fn gpu_index(text: &str) -> Option<u32> {
    const WORDS: [&str; 7] = ["", "gpu", "card", "cuda", "device", "dev", "nvidia"];
    // Just short of what a `u32` holds.
    const INDICES: std::ops::Range<f64> = 0.0..4e9;
    let digits = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == ' ' || c == ':');
    // The number in `Tesla T4` is none.
    let word = text[..text.len() - digits.len()].trim_end_matches([' ', ':']);
    let is_of_index = WORDS.iter().any(|it| word.eq_ignore_ascii_case(it));
    let index = number(digits)?;
    if !is_of_index || index.fract() != 0.0 || !INDICES.contains(&index) {
        return None;
    }
    Some(index as u32)
}

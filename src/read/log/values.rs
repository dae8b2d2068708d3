//! Numbers, masks and flags as tools and spreadsheets spell them.

use super::units::LogUnit;
use crate::format::Metric;

/// The ways in which tools say that they have no value, beside any words in brackets.
const BLANKS: [&str; 13] = [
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
    "gpu is lost",
    "gpu requires reset",
];
/// Either may be the decimal one, and the other then groups thousands.
const SEPARATORS: [char; 2] = ['.', ','];
/// A 64-bit mask in full.
const MASK_HEX_DIGITS: usize = 16;

pub(super) fn is_blank(text: &str) -> bool {
    text.starts_with('[') || BLANKS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// A value such as `71.5 W`, in the metric's own unit. One that names no unit is in `implied_unit`.
/// `None` if it is no number, or its unit is unknown or of another kind.
pub(super) fn quantity(text: &str, metric: Metric, implied_unit: Option<LogUnit>) -> Option<f64> {
    let text = match metric {
        Metric::Pstate => text.trim_start_matches(['P', 'p']),
        _ => text,
    };
    let is_numeric = |c| matches!(c, '0'..='9' | '.' | ',' | '-' | '+' | 'e' | 'E');
    let after_digits = text.trim_start_matches(is_numeric);
    let digits = &text[..text.len() - after_digits.len()];
    let unit = match after_digits.trim() {
        "" => implied_unit?,
        spelling => LogUnit::spelt(spelling)?,
    };
    let value = if unit.is_whole {
        whole_number(digits)?
    } else {
        number(digits)?
    };
    Some(value * unit.factor_to(metric)?)
}

/// One that tools write without decimals, so that a separator may group its thousands.
pub(super) fn whole_number(digits: &str) -> Option<f64> {
    if has_thousands(digits) {
        finite(&digits.replace(SEPARATORS, ""))
    } else {
        number(digits)
    }
}

/// Whether a whole number is grouped: `1.410` is a spreadsheet's 1410, but `210.000` is 210.
fn has_thousands(digits: &str) -> bool {
    let Some((before, last_group)) = digits.rsplit_once(SEPARATORS) else {
        return false;
    };
    let is_zero_fraction = last_group == "000" && before.len() > 2;
    last_group.len() == 3 && !is_zero_fraction
}

/// A finite number, with a decimal point or a decimal comma.
pub(super) fn number(text: &str) -> Option<f64> {
    if text.contains(',')
        && let Some((whole, decimals)) = text.rsplit_once(SEPARATORS)
    {
        let whole = whole.replace(SEPARATORS, "");
        return finite(&format!("{whole}.{decimals}"));
    }
    finite(text)
}

fn finite(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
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
    match text.to_ascii_lowercase().as_str() {
        "active" | "true" | "yes" => Some(true),
        "not active" | "false" | "no" => Some(false),
        share => Some(number(share)? > 0.0),
    }
}

/// A GPU's index, perhaps after a word, as in `card3` or `cuda:0`.
pub(super) fn gpu_index(text: &str) -> Option<u32> {
    // Just short of what a `u32` holds.
    const INDICES: std::ops::Range<f64> = 0.0..4e9;
    let digits = text.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == ' ' || c == ':');
    let index = number(digits)?;
    if index.fract() != 0.0 || !INDICES.contains(&index) {
        return None;
    }
    Some(index as u32)
}

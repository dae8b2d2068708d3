//! A change and its shares in words.

use super::changes::Change;
use super::meaning::{Better, Kind};
use super::measure_id::MeasureId;
use super::sides::Sides;
use super::weighing::Range;
use crate::format::UNMARKED_NAME;
use crate::text::{shorten, significant};

const LONGEST_NAME: usize = 60;

/// `the time in measure`, `tokens_per_s`.
pub(super) fn subject(change: &Change) -> String {
    let name = match change.id {
        MeasureId::Duration => "the time".to_owned(),
        _ => shorten(&change.name, LONGEST_NAME),
    };
    match change.phase.as_deref() {
        None | Some(UNMARKED_NAME) => name,
        Some(phase) => format!("{name} in {}", shorten(phase, LONGEST_NAME)),
    }
}

/// `the time went from 30s to 36s`.
pub(super) fn went(change: &Change) -> String {
    let Sides { a, b } = change.values_in_units();
    format!("{} went from {a} to {b}", subject(change))
}

/// `B is 18 % slower (± 1.2): the time went from 30s to 35.4s.`
pub(super) fn headline(change: &Change) -> String {
    if !change.share.is_finite() {
        return format!("B differs: {}.", went(change));
    }
    let mut lead = format!(
        "B is {} % {}",
        size(change.share),
        word(change, change.share)
    );
    if change.noise_pct.is_some() {
        lead += &format!(" (± {})", size(change.doubt));
    }
    format!("{lead}: {}.", went(change))
}

/// `the time went from 30s to 30.1s (+0.4 % ± 1.1)`.
pub(super) fn went_by(change: &Change) -> String {
    let mut amount = match size(change.share).as_str() {
        "0" => "0 %".to_owned(),
        size if change.share < 0.0 => format!("-{size} %"),
        size => format!("+{size} %"),
    };
    if change.noise_pct.is_some() {
        amount += &format!(" ± {}", size(change.doubt));
    }
    if change.change_pct.is_none() {
        return went(change);
    }
    format!("{} ({amount})", went(change))
}

/// A share as a number of percent: whole from 10, and with a decimal under that.
pub(super) fn size(share: f64) -> String {
    let percent = share.abs() * 100.0;
    let steps = if percent < 9.95 { 10.0 } else { 1.0 };
    significant((percent * steps).round() / steps)
}

/// For a change with the sign of `direction`.
fn word(change: &Change, direction: f64) -> &'static str {
    let (up, down) = match (change.meaning.kind, change.better) {
        (Kind::Time, Some(Better::Lower)) => ("slower", "faster"),
        (Kind::Rate, Some(Better::Higher)) => ("faster", "slower"),
        (_, Some(Better::Lower)) => ("worse", "better"),
        (_, Some(Better::Higher)) => ("better", "worse"),
        (_, None) => ("higher", "lower"),
    };
    if direction > 0.0 { up } else { down }
}

fn whole(share: f64) -> f64 {
    (share * 100.0).round()
}

/// `4 to 7 %`, `up to 7 %` or `at least 4 %`, of two shares from 0 up.
pub(super) fn span(least: f64, most: f64) -> String {
    let (least, most) = (whole(least.max(0.0)), whole(most));
    let (from, to) = (significant(least), significant(most));
    if most.is_infinite() && least == 0.0 {
        "any amount".to_owned()
    } else if most.is_infinite() {
        format!("at least {from} %")
    } else if most == 0.0 {
        "under 1 %".to_owned()
    } else if least == most {
        format!("{to} %")
    } else if least == 0.0 {
        format!("up to {to} %")
    } else {
        format!("{from} to {to} %")
    }
}

/// `the code is 10 to 14 % slower`. `None` if nothing bounds it.
pub(super) fn code_share(change: &Change, code: Range) -> Option<String> {
    if !code.low.is_finite() && !code.high.is_finite() {
        return None;
    }
    let (up, down) = (word(change, 1.0), word(change, -1.0));
    let (low, high) = (whole(code.low), whole(code.high));
    let amount = if low == 0.0 && high == 0.0 {
        "within 1 %".to_owned()
    } else if low >= 0.0 {
        format!("{} {up}", span(code.low, code.high))
    } else if high <= 0.0 {
        format!("{} {down}", span(-code.high, -code.low))
    } else if low.is_infinite() {
        format!("at most {} % {up}", significant(high))
    } else if high.is_infinite() {
        format!("at most {} % {down}", significant(-low))
    } else {
        let (below, above) = (significant(-low), significant(high));
        format!("between {below} % {down} and {above} % {up}")
    };
    if change.better.is_none() {
        return Some(format!("the code makes it {amount}"));
    }
    Some(format!("the code is {amount}"))
}

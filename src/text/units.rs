//! Quantities as people read them.

use crate::format::Unit;

/// `0.25s`, `42s`, `4m10s`, `3h05m`, `2d04h`.
pub(crate) fn duration(seconds: f64) -> String {
    if seconds < 0.9995 {
        return format!("{}ms", (seconds * 1e3).round());
    }
    if seconds < 59.95 {
        return format!("{}s", significant(seconds));
    }
    let whole = seconds.round() as u64;
    match whole {
        ..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        3600..86_400 => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
        _ => format!("{}d{:02}h", whole / 86_400, whole / 3600 % 24),
    }
}

/// A benchmark's time, in which a change of 1 % must show: `42.3s`, `63.25s`, `3605s`.
pub(crate) fn measured_time(seconds: f64) -> String {
    if seconds < 59.95 {
        return duration(seconds);
    }
    format!("{}s", fine(seconds))
}

/// A time into the run: `02:51`, or `14h02m51s`, which cannot be taken for a time of day.
pub(crate) fn offset(seconds: f64) -> String {
    let whole = seconds as u64;
    match whole / 3600 {
        0 => format!("{:02}:{:02}", whole / 60, whole % 60),
        hours => format!("{hours}h{:02}m{:02}s", whole / 60 % 60, whole % 60),
    }
}

/// Three significant digits, or all of the whole ones.
pub(crate) fn significant(value: f64) -> String {
    to_digits(value, 3)
}

/// Four, for a benchmark's own number: people watch it for changes of under 1 %.
pub(crate) fn fine(value: f64) -> String {
    to_digits(value, 4)
}

fn to_digits(value: f64, digits: usize) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-5..1e12).contains(&size) {
        return format!("{value:.*e}", digits - 1);
    }
    let decimals = (digits as f64 - 1.0 - size.log10().floor()).clamp(0.0, 8.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 {
        text
    } else {
        text.trim_end_matches('0').trim_end_matches('.').to_owned()
    }
}

/// As `fine`, with the one of `units` that suits it. Each is a thousand of the one before.
pub(crate) fn fine_in_steps(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= 999.95 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    format!("{} {}", fine(value), units[unit])
}

fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= 999.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    format!("{} {}", significant(value), units[unit])
}

pub(crate) fn bytes(bytes: f64) -> String {
    scaled(bytes, 1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])
}

pub(crate) fn joules(joules: f64) -> String {
    scaled(joules, 1000.0, &["J", "kJ", "MJ", "GJ"])
}

pub(crate) fn watt_hours(joules: f64) -> String {
    scaled(joules / 3600.0, 1000.0, &["Wh", "kWh", "MWh"])
}

pub(crate) fn watts(milliwatts: f64) -> String {
    format!("{:.0} W", milliwatts / 1e3)
}

/// A share from 0 to 1.
pub(crate) fn percent(share: f64) -> String {
    let is_under_one_percent = share != 0.0 && share.abs() < 0.01;
    let decimals = if is_under_one_percent { 1 } else { 0 };
    format!("{:.decimals$} %", share * 100.0)
}

/// Rounded down, so that a share which misses a bound never reads as that bound.
pub(crate) fn percent_at_most(share: f64) -> String {
    if share < 0.01 {
        return percent(share);
    }
    percent((share * 100.0 + 1e-9).floor() / 100.0)
}

/// A value with its unit, scaled to suit its size.
pub(crate) fn quantity(unit: Unit, value: f64) -> String {
    match unit {
        Unit::Plain => significant(value),
        Unit::Celsius => format!("{value:.0} °C"),
        Unit::Milliwatts => watts(value),
        Unit::Millijoules => joules(value / 1e3),
        Unit::Joules => joules(value),
        Unit::Milliseconds => duration(value / 1e3),
        Unit::Seconds => duration(value),
        Unit::Megahertz => format!("{value:.0} MHz"),
        Unit::Percent => format!("{value:.0} %"),
        Unit::Bytes => bytes(value),
        Unit::BytesPerSecond => format!("{}/s", bytes(value)),
    }
}

/// As `quantity`, but a small or a huge value too keeps three digits that people can read.
pub(crate) fn exact_quantity(unit: Unit, value: f64) -> String {
    let is_small = value != 0.0 && value.abs() < 0.9995;
    match unit {
        Unit::Seconds if is_small => {
            scaled(value * 1e9, 1000.0, &["ns", "µs", "ms"]).replace(' ', "")
        }
        Unit::Seconds if value < 0.0 => format!("{}s", significant(value)),
        Unit::Seconds => measured_time(value),
        Unit::Joules if is_small => scaled(value * 1e9, 1000.0, &["nJ", "µJ", "mJ"]),
        Unit::Plain if value.abs() >= 1e6 => scaled(value / 1e6, 1000.0, &["M", "G", "T", "P"]),
        _ => quantity(unit, value),
    }
}

/// `2026-01-05`, in UTC.
pub(crate) fn day(unix: f64) -> String {
    let moment = jiff::Timestamp::from_second(unix as i64).unwrap_or_default();
    moment.strftime("%Y-%m-%d").to_string()
}

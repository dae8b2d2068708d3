//! What the user says of a log, because the log leaves it out.

use std::time::Duration;

use jiff::tz::TimeZone;

/// What a log leaves out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints {
    /// The value of `--columns`, as typed.
    pub(crate) columns: Option<String>,
    /// Of times that name no zone; UTC if `None`.
    pub(crate) timezone: Option<TimeZone>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) decimal: Option<DecimalMark>,
    /// Between one GPU's rows.
    pub(crate) interval: Option<Duration>,
    /// How many GPUs take turns, in a log that does not name them.
    pub(crate) rows_per_sweep: Option<u32>,
    /// Only so much of each run's end will be looked at.
    pub(crate) last: Option<Duration>,
    /// Runs that differ in this label are no one job, even if they ran side by side.
    pub(crate) benchmark_label: Option<String>,
    /// Nor are runs whose commands or other labels differ.
    pub(crate) tells_commands_apart: bool,
    /// Histories of jobs are read beside recordings.
    pub(crate) takes_histories: bool,
}

/// How to read a date like 03/04/2026.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// How to read a number like 1.410.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DecimalMark {
    Point,
    Comma,
}

impl DecimalMark {
    pub(super) fn sign(self) -> char {
        match self {
            DecimalMark::Point => '.',
            DecimalMark::Comma => ',',
        }
    }

    pub(super) fn other(self) -> DecimalMark {
        match self {
            DecimalMark::Point => DecimalMark::Comma,
            DecimalMark::Comma => DecimalMark::Point,
        }
    }
}

//! What a column of bare numbers says of the time.

use std::ops::{Range, RangeInclusive};

/// Seconds, milliseconds, microseconds and nanoseconds.
const TICKS_PER_SECOND: [f64; 4] = [1.0, 1e3, 1e6, 1e9];
/// From 1973 to 2286.
pub(super) const SECONDS_SINCE_1970: Range<f64> = 1e8..1e10;
/// From 2001 to 2096. Only then is a long step believed.
const OUR_CENTURY: Range<f64> = 1e9..4e9;
pub(super) const SECONDS_SINCE_START: Range<f64> = 0.0..SECONDS_SINCE_1970.start;
/// From 2006 to 2064.
const SPREADSHEET_DAYS: Range<f64> = 39_000.0..60_000.0;
/// Between two readings. A longer step is as likely a count of milliseconds.
const USUAL_STEP_S: RangeInclusive<f64> = 0.001..=90.0;
/// A daily job's, with some delay.
const LONGEST_STEP_S: f64 = 90_000.0;
const MINUTES_A_DAY: f64 = 1440.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TimeScale {
    Since1970 {
        ticks_per_s: f64,
    },
    /// Since the log's start, or the machine's.
    SinceStart {
        ticks_per_s: f64,
    },
    /// Since 1900, in the zone of the clock on the wall.
    SpreadsheetDays,
}

impl TimeScale {
    /// Of numbers like `first`, whose unit is known.
    pub(super) fn in_unit(first: f64, ticks_per_s: f64) -> TimeScale {
        if SECONDS_SINCE_1970.contains(&(first / ticks_per_s)) {
            TimeScale::Since1970 { ticks_per_s }
        } else {
            TimeScale::SinceStart { ticks_per_s }
        }
    }

    /// The one in which both the numbers and their usual `step` make sense.
    pub(super) fn evident(first: f64, step: Option<f64>) -> Option<TimeScale> {
        for ticks_per_s in TICKS_PER_SECOND {
            let (unix, step_s) = (first / ticks_per_s, step.unwrap_or(0.0) / ticks_per_s);
            let is_usual = SECONDS_SINCE_1970.contains(&unix) && step_s <= *USUAL_STEP_S.end();
            if is_usual || (OUR_CENTURY.contains(&unix) && step_s <= LONGEST_STEP_S) {
                return Some(TimeScale::Since1970 { ticks_per_s });
            }
        }
        if SPREADSHEET_DAYS.contains(&first) && step.is_none_or(is_step_in_days) {
            return Some(TimeScale::SpreadsheetDays);
        }
        let is_in_seconds = SECONDS_SINCE_START.contains(&first)
            && step.is_none_or(|step| USUAL_STEP_S.contains(&step));
        is_in_seconds.then_some(TimeScale::SinceStart { ticks_per_s: 1.0 })
    }

    /// `None` where nobody would doubt it.
    pub(super) fn as_assumption(self, step: Option<f64>) -> Option<&'static str> {
        match self {
            TimeScale::Since1970 { ticks_per_s } => {
                let is_rare = step? / ticks_per_s > *USUAL_STEP_S.end();
                is_rare.then_some("dates")
            }
            TimeScale::SinceStart { .. } => Some("seconds"),
            TimeScale::SpreadsheetDays => Some("a spreadsheet's days"),
        }
    }
}

/// Too short for a step in seconds, or a whole part of an hour.
fn is_step_in_days(step: f64) -> bool {
    let minutes = step * MINUTES_A_DAY;
    let is_round = (minutes - minutes.round()).abs() < 0.02 && 60.0 % minutes.round() == 0.0;
    step < USUAL_STEP_S.start() * 0.9 || is_round
}

#[cfg(test)]
mod tests {
    use super::TimeScale::*;
    use super::*;

    #[test]
    fn the_step_tells_the_unit() {
        for (first, step, scale) in [
            (45_000.0, 1.0, Some(SinceStart { ticks_per_s: 1.0 })),
            (45_000.0, 0.01, Some(SinceStart { ticks_per_s: 1.0 })),
            (45_000.0, 1.0 / 86_400.0, Some(SpreadsheetDays)),
            (45_000.0, 5.0 / 1440.0, Some(SpreadsheetDays)),
            (1.79e12, 500.0, Some(Since1970 { ticks_per_s: 1e3 })),
            (1.79e9, 3600.0, Some(Since1970 { ticks_per_s: 1.0 })),
            // Milliseconds since the start, and nanoseconds since the boot.
            (0.0, 500.0, None),
            (2e8, 1e8, None),
            (2e12, 1e9, None),
            // 20260115100000, and fractions of a day.
            (20_260_115_100_000.0, 1.0, None),
            (0.5, 1.0 / 86_400.0, None),
        ] {
            assert_eq!(
                TimeScale::evident(first, Some(step)),
                scale,
                "{first} {step}"
            );
        }
    }
}

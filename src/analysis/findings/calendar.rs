//! How a finding says when something was.

use jiff::Timestamp;

use crate::text::offset;

/// In a longer job, nobody can tell the time of day from the time since its start.
const DATED_FROM_S: f64 = 3600.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Calendar {
    /// The job's time 0, in seconds since 1970. `None` if times go without dates.
    origin_unix: Option<f64>,
}

impl Calendar {
    /// `age_s` is how long the job had run by its last sample.
    pub(crate) fn new(origin_unix: Option<f64>, age_s: f64) -> Calendar {
        Calendar {
            origin_unix: origin_unix.filter(|_| age_s > DATED_FROM_S),
        }
    }

    /// `02:51`, or `26h02m51s (2026-01-06 12:02:51 UTC)`.
    pub(super) fn at(self, time: f64) -> String {
        match self.origin_unix.and_then(|origin| date(origin + time)) {
            Some(date) => format!("{} ({date})", offset(time)),
            None => offset(time),
        }
    }

    /// `lead` and the time, or nothing without one.
    pub(super) fn clause(self, lead: &str, time: Option<f64>) -> String {
        time.map_or(String::new(), |time| format!("{lead}{}", self.at(time)))
    }
}

pub(super) fn date(unix: f64) -> Option<String> {
    let moment = Timestamp::from_second(unix as i64).ok()?;
    Some(moment.strftime("%Y-%m-%d %H:%M:%S UTC").to_string())
}

//! Times as tools, `date` and spreadsheets spell them.

use std::ops::Range;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};

use super::date::{TimeError, parse_date};
use super::digits::number;
use super::observation::{Moment, Stamp};
use super::scale::{SECONDS_SINCE_1970, SECONDS_SINCE_START, TimeScale};
use crate::read::hints::DateOrder;
use crate::read::refusal::Refusal;
use crate::text::shorten;

const MINUTE_S: f64 = 60.0;
const HOUR_S: f64 = 3600.0;
const DAY_S: f64 = 86_400.0;
/// Rows may be this far out of order. A longer step back is midnight, or the end of summer time.
pub(super) const MOST_STEP_BACK_S: f64 = 60.0;

/// In bytes. Anything longer is no time.
const LONGEST_TIME: usize = 64;
const LONGEST_ZONE_NAME: usize = 5;
/// How much of an ambiguous date an error shows.
const DATE_SHOWN: usize = 40;

const SPREADSHEET_DAY_ZERO: Date = Date::constant(1899, 12, 30);

/// Reads the times of one log, and learns from each how to read the next.
#[derive(Clone)]
pub(super) struct Clock {
    /// Of times that name none.
    zone: TimeZone,
    date_order: Option<DateOrder>,
    /// Settles the hour that repeats when summer time ends.
    last_unix: f64,
}

/// An ISO time, or another spelling with a date, as seconds since 1970.
pub(crate) fn parse_moment(text: &str, zone: Option<TimeZone>) -> Option<f64> {
    let stamp = Clock::new(zone, None).parse(text).ok()?;
    match stamp.moment {
        Moment::Unix(unix) => Some(unix),
        _ => None,
    }
}

/// Whether it is a number, or a time in some spelling.
pub(super) fn is_time(text: &str) -> bool {
    number(text).is_some() || !matches!(Clock::new(None, None).parse(text), Err(TimeError::NoTime))
}

/// A time since the start, as `mm:ss` or `h:mm:ss`.
pub(super) fn parse_duration(text: &str) -> Option<Stamp> {
    let parts = Vec::from_iter(text.splitn(4, ':').map(number));
    let seconds = match parts[..] {
        [minutes, seconds] => minutes? * MINUTE_S + seconds?,
        [hours, minutes, seconds] => hours? * HOUR_S + minutes? * MINUTE_S + seconds?,
        _ => return None,
    };
    let is_possible = SECONDS_SINCE_START.contains(&seconds);
    is_possible.then_some(Stamp::with_seconds(Moment::Elapsed(seconds)))
}

/// From some origin, for comparing with its neighbours in a column.
pub(super) fn seconds_of(text: &str) -> Option<f64> {
    let mut orders = [DateOrder::DayFirst, DateOrder::MonthFirst].into_iter();
    match orders.find_map(|order| Clock::new(None, Some(order)).parse(text).ok()) {
        Some(stamp) => match stamp.moment {
            Moment::Unix(seconds) | Moment::Elapsed(seconds) | Moment::Cyclic { seconds, .. } => {
                Some(seconds)
            }
        },
        None => number(text),
    }
}

pub(super) fn round_to_microseconds(seconds: f64) -> f64 {
    (seconds * 1e6).round() / 1e6
}

impl Clock {
    pub(super) fn new(zone: Option<TimeZone>, date_order: Option<DateOrder>) -> Clock {
        Clock {
            zone: zone.unwrap_or(TimeZone::UTC),
            date_order,
            last_unix: 0.0,
        }
    }

    /// As it was given, or as a date has shown.
    pub(super) fn date_order(&self) -> Option<DateOrder> {
        self.date_order
    }

    /// `None` if `text` is no time. The refusal of an ambiguous date quotes `context`.
    pub(super) fn read(&mut self, text: &str, context: &str) -> Result<Option<Stamp>, Refusal> {
        match self.parse(text) {
            Ok(stamp) => Ok(Some(stamp)),
            Err(TimeError::NoTime) => Ok(None),
            Err(TimeError::AmbiguousDate) => Err(Refusal::Content(format!(
                "in `{}` the day and the month could be either way round. \
                 Say which with --date-order dmy or mdy",
                shorten(context, DATE_SHOWN)
            ))),
        }
    }

    fn parse(&mut self, text: &str) -> Result<Stamp, TimeError> {
        if text.len() > LONGEST_TIME {
            return Err(TimeError::NoTime);
        }
        let Some(pieces) = Pieces::of(text) else {
            return self.lone_number(text).ok_or(TimeError::NoTime);
        };
        if pieces.is_minutes_and_seconds() {
            let moment = moment_in_hour(pieces.digits).ok_or(TimeError::NoTime)?;
            return Ok(Stamp::with_seconds(moment));
        }
        let wall = WallTime::of(&pieces).ok_or(TimeError::NoTime)?;
        Ok(Stamp {
            moment: self.moment_of(&wall)?,
            lacks_seconds: wall.lacks_seconds,
        })
    }

    /// A time from a column of bare numbers. `None` if it is out of any clock's range.
    pub(super) fn read_number(&mut self, number: f64, scale: TimeScale) -> Option<Stamp> {
        let seconds_in = |range: Range<f64>, ticks_per_s: f64| {
            Some(number / ticks_per_s).filter(|seconds| range.contains(seconds))
        };
        let moment = match scale {
            TimeScale::Since1970 { ticks_per_s } => {
                Moment::Unix(seconds_in(SECONDS_SINCE_1970, ticks_per_s)?)
            }
            TimeScale::SinceStart { ticks_per_s } => {
                Moment::Elapsed(seconds_in(SECONDS_SINCE_START, ticks_per_s)?)
            }
            TimeScale::SpreadsheetDays => {
                let days = jiff::Span::new().try_days(number as i64).ok()?;
                let date = SPREADSHEET_DAY_ZERO.checked_add(days).ok()?;
                let milliseconds = (number.fract() * DAY_S * 1e3).round();
                let unix = self.unix_of(date, milliseconds / 1e3, None)?;
                Moment::Unix(Some(unix).filter(|unix| SECONDS_SINCE_1970.contains(unix))?)
            }
        };
        Some(Stamp::with_seconds(moment))
    }

    /// Alone, only what `date +%s` prints is a time, in whatever unit.
    fn lone_number(&mut self, text: &str) -> Option<Stamp> {
        let number = number(text)?;
        match TimeScale::evident(number, None)? {
            scale @ TimeScale::Since1970 { .. } => self.read_number(number, scale),
            _ => None,
        }
    }

    fn moment_of(&mut self, wall: &WallTime) -> Result<Moment, TimeError> {
        if wall.date.trim().is_empty() {
            return Ok(Moment::Cyclic {
                seconds: wall.seconds,
                period_s: DAY_S,
            });
        }
        let date = parse_date(&wall.date, &mut self.date_order)?;
        let unix = self.unix_of(date, wall.seconds, wall.zone.as_ref());
        unix.map(Moment::Unix).ok_or(TimeError::NoTime)
    }

    /// When the clocks of `zone` showed `seconds` after midnight on `date`.
    fn unix_of(&mut self, date: Date, seconds: f64, zone: Option<&TimeZone>) -> Option<f64> {
        let whole_seconds = seconds.floor();
        let midnight = DateTime::from_parts(date, Time::midnight());
        let since_midnight = SignedDuration::from_secs(whole_seconds as i64);
        let wall = midnight.checked_add(since_midnight).ok()?;

        let candidates = zone.unwrap_or(&self.zone).to_ambiguous_timestamp(wall);
        let mut unix = candidates.compatible().ok()?.as_second() as f64;
        if unix < self.last_unix - MOST_STEP_BACK_S {
            unix = candidates.later().ok()?.as_second() as f64;
        }
        self.last_unix = unix.max(0.0);
        Some(round_to_microseconds(unix + seconds - whole_seconds))
    }
}

/// A text cut around its time of day: `Tue Mar 17 `, `13:05:04` and ` UTC 2026`.
struct Pieces<'a> {
    before: &'a str,
    digits: &'a str,
    after: &'a str,
}

impl Pieces<'_> {
    /// `None` without a colon.
    fn of(text: &str) -> Option<Pieces<'_>> {
        let colon = text.find(':')?;
        let before = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let rest = &text[before.len()..];
        let after = rest.trim_start_matches(|c| matches!(c, '0'..='9' | ':' | '.' | ','));
        let digits = &rest[..rest.len() - after.len()];
        Some(Pieces {
            before,
            digits: digits.trim_end_matches(','),
            after,
        })
    }

    /// A spreadsheet shows a time that has a fraction as `mm:ss.0`.
    fn is_minutes_and_seconds(&self) -> bool {
        self.before.is_empty()
            && self.digits.contains(['.', ','])
            && self.digits.matches(':').count() == 1
    }
}

fn moment_in_hour(digits: &str) -> Option<Moment> {
    let (minute, second) = digits.split_once(':')?;
    Some(Moment::Cyclic {
        seconds: seconds_after_midnight(0.0, number(minute)?, number(second)?)?,
        period_s: HOUR_S,
    })
}

fn seconds_after_midnight(hour: f64, minute: f64, second: f64) -> Option<f64> {
    // The 61st second is a leap second.
    if hour >= 24.0 || minute >= 60.0 || second >= 61.0 {
        return None;
    }
    Some(hour * HOUR_S + minute * MINUTE_S + second)
}

/// A time as a clock on the wall shows it.
struct WallTime {
    /// Not yet read; blank if there is none.
    date: String,
    /// After midnight.
    seconds: f64,
    lacks_seconds: bool,
    zone: Option<TimeZone>,
}

impl WallTime {
    fn of(pieces: &Pieces) -> Option<WallTime> {
        let mut numbers = Vec::new();
        for digits in pieces.digits.split(':') {
            numbers.push(number(digits)?);
        }
        let seconds = match numbers[..] {
            [hour, minute] => seconds_after_midnight(hour, minute, 0.0)?,
            [hour, minute, second] => seconds_after_midnight(hour, minute, second)?,
            _ => return None,
        };
        let mut wall = WallTime {
            date: pieces.before.trim_end_matches(['T', 't', '_']).to_owned(),
            seconds,
            lacks_seconds: numbers.len() == 2,
            zone: None,
        };
        for word in pieces.after.split_whitespace() {
            wall = wall.followed_by(&word.to_ascii_lowercase())?;
        }
        Some(wall)
    }

    /// `None` if `word` cannot follow a time.
    fn followed_by(mut self, word: &str) -> Option<WallTime> {
        const HALF_DAY_S: f64 = DAY_S / 2.0;
        match word {
            "am" => self.seconds %= HALF_DAY_S,
            "pm" => self.seconds = self.seconds % HALF_DAY_S + HALF_DAY_S,
            "z" | "utc" | "gmt" => self.zone = Some(TimeZone::UTC),
            offset if offset.starts_with(['+', '-']) => self.zone = Some(fixed_zone(offset)?),
            year if is_year(year) => self.date = format!("{} {year}", self.date),
            // An abbreviation such as CST names no one zone.
            name if is_zone_name(name) => {}
            _ => return None,
        }
        Some(self)
    }
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_zone_name(word: &str) -> bool {
    word.len() <= LONGEST_ZONE_NAME && word.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// `+02:00`, `-0500` or `+03`.
fn fixed_zone(text: &str) -> Option<TimeZone> {
    let sign = if text.starts_with('-') { -1 } else { 1 };
    let digits = text[1..].replace(':', "");
    let (hours, minutes) = digits.split_at_checked(2)?;
    let hours: u8 = hours.parse().ok()?;
    let minutes: u8 = match minutes {
        "" => 0,
        minutes => minutes.parse().ok()?,
    };
    let total_minutes = i32::from(hours) * 60 + i32::from(minutes);
    let offset = Offset::from_seconds(sign * total_minutes * 60).ok()?;
    Some(TimeZone::fixed(offset))
}

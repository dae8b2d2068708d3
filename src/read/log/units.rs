//! The units in which logs give numbers, and how they convert to ours.

use crate::format::{MIB, Metric, Unit};

const KIB: f64 = 1024.0;

/// A unit that a log may use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct LogUnit {
    /// The unit of ours that it converts to; `None` if it goes with any.
    target: Option<Unit>,
    /// How many of ours make one of it.
    factor: f64,
    /// The tools write only whole numbers in it.
    pub(super) is_whole: bool,
}

const fn unit(factor: f64, target: Unit) -> LogUnit {
    LogUnit {
        target: Some(target),
        factor,
        is_whole: false,
    }
}

const fn whole_unit(factor: f64, target: Unit) -> LogUnit {
    LogUnit {
        is_whole: true,
        ..unit(factor, target)
    }
}

/// Whatever unit the metric is recorded in.
pub(super) const AS_RECORDED: LogUnit = LogUnit {
    target: None,
    factor: 1.0,
    is_whole: false,
};
pub(super) const WATTS: LogUnit = unit(1e3, Unit::Milliwatts);
pub(super) const JOULES: LogUnit = unit(1e3, Unit::Millijoules);
pub(super) const MILLIJOULES: LogUnit = unit(1.0, Unit::Millijoules);
pub(super) const MEGAHERTZ: LogUnit = whole_unit(1.0, Unit::Megahertz);
pub(super) const PERCENT: LogUnit = unit(1.0, Unit::Percent);
/// From 0 to 1.
pub(super) const RATIO: LogUnit = unit(100.0, Unit::Percent);
pub(super) const SECONDS: LogUnit = unit(1e3, Unit::Milliseconds);
const MINUTES: LogUnit = unit(60e3, Unit::Milliseconds);
const HOURS: LogUnit = unit(3600e3, Unit::Milliseconds);
pub(super) const MICROSECONDS: LogUnit = unit(1e-3, Unit::Milliseconds);
pub(super) const NANOSECONDS: LogUnit = unit(1e-6, Unit::Milliseconds);
pub(super) const MEBIBYTES: LogUnit = whole_unit(MIB, Unit::Bytes);
pub(super) const BYTES_PER_S: LogUnit = unit(1.0, Unit::BytesPerSecond);
pub(super) const MEBIBYTES_PER_S: LogUnit = unit(MIB, Unit::BytesPerSecond);
pub(super) const CELSIUS: LogUnit = unit(1.0, Unit::Celsius);

/// How units are spelt, in any case. GPU tools write MB and GB for the binary units.
const SPELLINGS: &[(&str, LogUnit)] = &[
    ("", AS_RECORDED),
    ("W", WATTS),
    ("watt", WATTS),
    ("watts", WATTS),
    ("milliwatts", unit(1.0, Unit::Milliwatts)),
    ("mW", unit(1.0, Unit::Milliwatts)),
    ("uW", unit(1e-3, Unit::Milliwatts)),
    ("kW", unit(1e6, Unit::Milliwatts)),
    ("%", PERCENT),
    ("pct", PERCENT),
    ("perc", PERCENT),
    ("percent", PERCENT),
    ("percentage", PERCENT),
    ("ratio", RATIO),
    ("MHz", MEGAHERTZ),
    ("GHz", unit(1e3, Unit::Megahertz)),
    ("Hz", unit(1e-6, Unit::Megahertz)),
    ("MiB", MEBIBYTES),
    ("MB", unit(MIB, Unit::Bytes)),
    ("GiB", unit(KIB * MIB, Unit::Bytes)),
    ("GB", unit(KIB * MIB, Unit::Bytes)),
    ("KiB", unit(KIB, Unit::Bytes)),
    ("B", unit(1.0, Unit::Bytes)),
    ("bytes", unit(1.0, Unit::Bytes)),
    ("celsius", CELSIUS),
    ("degC", CELSIUS),
    ("C", CELSIUS),
    ("°C", CELSIUS),
    // The degree sign of a file that is not UTF-8.
    ("\u{fffd}C", CELSIUS),
    ("J", JOULES),
    ("joules", JOULES),
    ("mJ", MILLIJOULES),
    ("uJ", unit(1e-3, Unit::Millijoules)),
    ("Wh", unit(3.6e6, Unit::Millijoules)),
    ("s", SECONDS),
    ("sec", SECONDS),
    ("secs", SECONDS),
    ("seconds", SECONDS),
    ("min", MINUTES),
    ("mins", MINUTES),
    ("minutes", MINUTES),
    ("h", HOURS),
    ("hr", HOURS),
    ("hours", HOURS),
    ("msec", unit(1.0, Unit::Milliseconds)),
    ("millis", unit(1.0, Unit::Milliseconds)),
    ("µs", MICROSECONDS),
    ("ms", unit(1.0, Unit::Milliseconds)),
    ("us", MICROSECONDS),
    ("ns", NANOSECONDS),
    ("B/s", BYTES_PER_S),
    ("KB/s", unit(KIB, Unit::BytesPerSecond)),
    ("MB/s", MEBIBYTES_PER_S),
];

impl LogUnit {
    pub(super) fn spelt(text: &str) -> Option<LogUnit> {
        for (spelling, unit) in SPELLINGS {
            if spelling.eq_ignore_ascii_case(text) {
                return Some(*unit);
            }
        }
        None
    }

    /// `None` if it is no unit of time.
    pub(super) fn ticks_per_s(self) -> Option<f64> {
        let ticks = 1e3 / self.factor;
        let exact = if ticks < 1.0 { ticks } else { ticks.round() };
        (self.target == Some(Unit::Milliseconds)).then_some(exact)
    }

    /// How many of the metric's own unit make one of this. `None` if it measures something else.
    pub(super) fn factor_to(self, metric: Metric) -> Option<f64> {
        match self.target {
            Some(target) if target != metric.unit() => None,
            _ => Some(self.factor),
        }
    }
}

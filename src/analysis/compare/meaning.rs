//! What kind of number a measure is, which way is better, and how it is shown.

use std::str::FromStr;

use serde::Serialize;

use crate::format::Unit;
use crate::text::{exact_quantity, fine_in_steps};

/// Which way a measure improves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Better {
    /// As for a rate.
    Higher,
    /// As for a time.
    Lower,
}

impl FromStr for Better {
    type Err = String;

    fn from_str(word: &str) -> Result<Better, String> {
        match word.trim().to_lowercase().as_str() {
            "higher" => Ok(Better::Higher),
            "lower" => Ok(Better::Lower),
            _ => Err(format!("`{word}` is no direction: give higher or lower")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    /// A slower machine raises it.
    Time,
    /// A slower machine lowers it.
    Rate,
    /// A slower machine can move it either way.
    Energy,
    /// A slower machine leaves it alone.
    Size,
    /// A count, or a result whose name says nothing. It may be a speed.
    Unknown,
    /// How the machine fared.
    Reading,
    /// Likewise, as a percentage.
    Share,
}

impl Kind {
    pub(crate) fn is_speed(self) -> bool {
        matches!(self, Kind::Time | Kind::Rate)
    }

    /// It is something that the job achieved or spent.
    pub(super) fn is_outcome(self) -> bool {
        !matches!(self, Kind::Reading | Kind::Share)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Meaning {
    pub(crate) kind: Kind,
    pub(crate) better: Option<Better>,
    unit: Unit,
    /// What 1 is worth in `unit`.
    scale: f64,
}

/// With what each is worth in seconds.
const TIME_UNITS: [(&str, f64); 9] = [
    ("s", 1.0),
    ("sec", 1.0),
    ("secs", 1.0),
    ("second", 1.0),
    ("seconds", 1.0),
    ("ms", 1e-3),
    ("us", 1e-6),
    ("µs", 1e-6),
    ("ns", 1e-9),
];
const LONG_TIME_UNITS: &[&str] = &["min", "minute", "h", "hour"];
const TIME_WORDS: &[&str] = &[
    "time", "duration", "latency", "elapsed", "runtime", "ttft", "tpot", "itl",
];
const RATE_WORDS: &[&str] = &[
    "throughput",
    "goodput",
    "bandwidth",
    "speed",
    "tps",
    "qps",
    "rps",
    "fps",
    "mbps",
    "gbps",
];
/// Before `_s`, these stand for "per second": `tok_s`, `gb_s`.
const AMOUNT_WORDS: &[&str] = &[
    "tok", "toks", "tokens", "it", "its", "iters", "img", "imgs", "images", "samples", "req",
    "reqs", "requests", "queries", "steps", "batches", "frames", "items", "ops",
];
const MISHAP_WORDS: &[&str] = &[
    "error", "errors", "failed", "failures", "retries", "timeouts", "dropped",
];
const ENERGY_WORDS: &[&str] = &["j", "kj", "joule", "joules", "wh", "kwh", "energy"];
const POWER_WORDS: &[&str] = &["w", "watt"];
const SIZE_WORDS: &[&str] = &["bytes", "kb", "mb", "gb", "kib", "mib", "gib"];

impl Meaning {
    pub(super) fn new(kind: Kind, unit: Unit) -> Meaning {
        let better = match kind {
            Kind::Time | Kind::Energy | Kind::Size => Some(Better::Lower),
            Kind::Rate => Some(Better::Higher),
            Kind::Unknown | Kind::Reading | Kind::Share => None,
        };
        Meaning {
            kind,
            better,
            unit,
            scale: 1.0,
        }
    }

    /// Of a count's rate.
    pub(super) fn of_rate(key: &str, unit: Unit) -> Meaning {
        if has_any(&words_of(&key.to_lowercase()), MISHAP_WORDS) {
            return Meaning::directed(Better::Lower);
        }
        Meaning::new(Kind::Rate, unit)
    }

    /// Nothing else is known of it.
    pub(super) fn directed(better: Better) -> Meaning {
        Meaning {
            better: Some(better),
            ..Meaning::new(Kind::Unknown, Unit::Plain)
        }
    }

    /// A result's key is all that is known of it: `p99_ms`, `tokens_per_s`, `s/step`.
    pub(crate) fn of_result(key: &str) -> Meaning {
        // A row's name comes first, and may hold any words: `BM_copy_bytes/min_time:2.time_s`.
        let own_part = key.rsplit('.').next().unwrap_or(key);
        let meaning = Meaning::of_key(own_part);
        if meaning.better.is_some() {
            return meaning;
        }
        Meaning::of_key(key)
    }

    fn of_key(key: &str) -> Meaning {
        let key = key.to_lowercase().replace('/', "_per_");
        let mut words = words_of(&key);
        if lacks_its_per(&words) {
            words.insert(words.len() - 1, "per");
        }
        let per = words.iter().position(|&word| word == "per");
        let (quantity, divisors) = words.split_at(per.unwrap_or(words.len()));
        let divisor = divisors.get(1).copied().unwrap_or_default();

        if seconds_in(divisor).is_some() || LONG_TIME_UNITS.contains(&divisor) {
            let is_bandwidth =
                quantity.last() == Some(&"bytes") && seconds_in(divisor) == Some(1.0);
            let unit = if is_bandwidth {
                Unit::BytesPerSecond
            } else {
                Unit::Plain
            };
            return Meaning::of_rate(&key, unit);
        }
        if ENERGY_WORDS.contains(&divisor) || POWER_WORDS.contains(&divisor) {
            return Meaning {
                better: Some(Better::Higher),
                ..Meaning::new(Kind::Energy, Unit::Plain)
            };
        }
        Meaning::by_unit(&words, quantity).unwrap_or_else(|| Meaning::by_words(quantity))
    }

    /// The unit stands last, or before `per`.
    fn by_unit(words: &[&str], quantity: &[&str]) -> Option<Meaning> {
        for &unit in quantity.last().into_iter().chain(words.last()) {
            if let Some(scale) = seconds_in(unit) {
                return Some(Meaning {
                    scale,
                    ..Meaning::new(Kind::Time, Unit::Seconds)
                });
            }
            match unit {
                "bytes" => return Some(Meaning::new(Kind::Size, Unit::Bytes)),
                "j" | "joules" => return Some(Meaning::new(Kind::Energy, Unit::Joules)),
                _ => {}
            }
        }
        None
    }

    fn by_words(words: &[&str]) -> Meaning {
        if has_any(words, MISHAP_WORDS) {
            return Meaning::directed(Better::Lower);
        }
        let kind = if has_any(words, RATE_WORDS) || words.iter().any(|word| word.ends_with("flops"))
        {
            Kind::Rate
        } else if has_any(words, TIME_WORDS) {
            Kind::Time
        } else if has_any(words, ENERGY_WORDS) {
            Kind::Energy
        } else if has_any(words, SIZE_WORDS) {
            Kind::Size
        } else {
            Kind::Unknown
        };
        Meaning::new(kind, Unit::Plain)
    }

    /// Such as milliseconds in seconds.
    pub(super) fn in_base_unit(&self, value: f64) -> f64 {
        value * self.scale
    }

    /// To four digits, and a bandwidth in powers of ten, as benchmarks state it. `None` if its unit
    /// is not known.
    pub(crate) fn with_unit(&self, value: f64) -> Option<String> {
        let value = self.in_base_unit(value);
        match self.unit {
            Unit::Seconds if value == 0.0 => Some("0 s".to_owned()),
            Unit::Seconds => Some(fine_in_steps(value * 1e9, &["ns", "µs", "ms", "s"])),
            Unit::BytesPerSecond => Some(fine_in_steps(
                value,
                &["B/s", "kB/s", "MB/s", "GB/s", "TB/s"],
            )),
            Unit::Bytes | Unit::Joules => Some(exact_quantity(self.unit, value)),
            _ => None,
        }
    }

    pub(crate) fn in_units(&self, value: f64) -> String {
        exact_quantity(self.unit, self.in_base_unit(value))
    }
}

fn words_of(key: &str) -> Vec<&str> {
    key.split(|c: char| !c.is_alphanumeric()).collect()
}

fn has_any(words: &[&str], known: &[&str]) -> bool {
    words.iter().any(|word| known.contains(word))
}

/// As `tok_s` and `throughput_sec` do, but not `step_s` or `time_for_tokens_s`.
fn lacks_its_per(words: &[&str]) -> bool {
    let [.., amount, unit] = words else {
        return false;
    };
    let is_amount = AMOUNT_WORDS.contains(amount) || SIZE_WORDS.contains(amount);
    seconds_in(unit) == Some(1.0)
        && !words.contains(&"per")
        && !has_any(words, TIME_WORDS)
        && (is_amount || has_any(words, RATE_WORDS))
}

fn seconds_in(unit: &str) -> Option<f64> {
    let known = TIME_UNITS.iter().find(|(name, _)| *name == unit)?;
    Some(known.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_results_name_gives_its_direction_and_unit() {
        use Better::{Higher, Lower};
        for (key, kind, better, shown) in [
            ("p99_ms", Kind::Time, Some(Lower), "12.5ms"),
            ("seconds", Kind::Time, Some(Lower), "12.5s"),
            ("us_per_step", Kind::Time, Some(Lower), "12.5µs"),
            ("s/it", Kind::Time, Some(Lower), "12.5s"),
            ("time_per_token_ms", Kind::Time, Some(Lower), "12.5ms"),
            ("Latency", Kind::Time, Some(Lower), "12.5"),
            ("it/s", Kind::Rate, Some(Higher), "12.5"),
            ("tg128.tokens_per_s", Kind::Rate, Some(Higher), "12.5"),
            ("samples_per_second", Kind::Rate, Some(Higher), "12.5"),
            ("bus_bytes_per_s", Kind::Rate, Some(Higher), "12.5 B/s"),
            ("TFLOPS", Kind::Rate, Some(Higher), "12.5"),
            ("peak_bytes", Kind::Size, Some(Lower), "12.5 B"),
            ("memory_mib", Kind::Size, Some(Lower), "12.5"),
            ("j_per_token", Kind::Energy, Some(Lower), "12.5 J"),
            ("tokens_per_joule", Kind::Energy, Some(Higher), "12.5"),
            ("loss", Kind::Unknown, None, "12.5"),
            ("error_rate", Kind::Unknown, Some(Lower), "12.5"),
            ("errors_per_s", Kind::Unknown, Some(Lower), "12.5"),
            ("tok_s", Kind::Rate, Some(Higher), "12.5"),
            ("GB_s", Kind::Rate, Some(Higher), "12.5"),
            ("throughput_x_sec", Kind::Rate, Some(Higher), "12.5"),
            ("step_s", Kind::Time, Some(Lower), "12.5s"),
            ("time_for_tokens_s", Kind::Time, Some(Lower), "12.5s"),
            ("BM_x/min_time:2.time_s", Kind::Time, Some(Lower), "12.5s"),
            ("latency.p99", Kind::Time, Some(Lower), "12.5"),
            ("", Kind::Unknown, None, "12.5"),
        ] {
            let meaning = Meaning::of_result(key);
            assert_eq!((meaning.kind, meaning.better), (kind, better), "{key}");
            assert_eq!(meaning.in_units(12.5), shown, "{key}");
        }
    }
}

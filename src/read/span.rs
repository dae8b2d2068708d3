//! Which runs overlap in time, and so are one job.

use std::collections::BTreeMap;

use super::limits::LONGEST_NAME;
use crate::format::Record;
use crate::text::shorten;

/// Different hosts' clocks may disagree by this much.
const SKEW_S: f64 = 10.0;

/// Where and when a run was, as far as it has been read.
#[derive(Clone, Debug)]
pub(super) struct Span {
    /// The file in which it starts.
    pub(super) file: String,
    host: Option<String>,
    /// By its `run` line.
    began_unix: Option<f64>,
    pub(super) has_samples: bool,
    /// `None` for a log without dates.
    pub(super) period: Option<Period>,
}

/// The times of the earliest and the latest sample.
#[derive(Clone, Copy, Debug)]
pub(super) struct Period {
    pub(super) first_unix: f64,
    pub(super) last_unix: f64,
}

impl Span {
    pub(super) fn starting_in(file: &str) -> Span {
        Span {
            file: file.to_owned(),
            host: None,
            began_unix: None,
            has_samples: false,
            period: None,
        }
    }

    /// Of a run whose samples lie between these two times.
    pub(super) fn between(file: &str, host: Option<String>, period: Period) -> Span {
        Span {
            file: file.to_owned(),
            host,
            began_unix: None,
            has_samples: true,
            period: Some(period),
        }
    }

    /// Takes in one of the run's records.
    pub(super) fn include(&mut self, record: &Record) {
        match record {
            Record::Run(run) => {
                self.host = run.host.as_ref().map(|host| shorten(host, LONGEST_NAME));
                self.began_unix = self.began_unix.or(run.unix);
            }
            Record::Sample(sample) => {
                self.has_samples = true;
                if let Some(unix) = sample.unix {
                    self.extend_to(unix);
                }
            }
            _ => {}
        }
    }

    /// Takes in another part of the run.
    pub(super) fn join(&mut self, part: &Span) {
        self.has_samples |= part.has_samples;
        if let Some(period) = part.period {
            self.extend_to(period.first_unix);
            self.extend_to(period.last_unix);
        }
    }

    /// Both have dated samples, and those of one all come before those of the other.
    pub(super) fn is_apart_from(&self, other: &Span) -> bool {
        let (Some(ours), Some(theirs)) = (self.period, other.period) else {
            return false;
        };
        ours.last_unix < theirs.first_unix || theirs.last_unix < ours.first_unix
    }

    /// A run that never took a sample goes by its `run` line.
    pub(super) fn is_over_before(&self, later: &Span) -> bool {
        let end = self.period.map(|period| period.last_unix);
        let start = later.period.map(|period| period.first_unix);
        match (end.or(self.began_unix), start.or(later.began_unix)) {
            (Some(end), Some(start)) => end <= start,
            _ => false,
        }
    }

    fn extend_to(&mut self, unix: f64) {
        let period = self.period.get_or_insert(Period {
            first_unix: unix,
            last_unix: unix,
        });
        period.first_unix = period.first_unix.min(unix);
        period.last_unix = period.last_unix.max(unix);
    }

    fn overlaps(&self, other: &Span) -> bool {
        let (Some(ours), Some(theirs)) = (self.period, other.period) else {
            return false;
        };
        let slack_s = if self.host == other.host { 0.0 } else { SKEW_S };
        ours.first_unix <= theirs.last_unix + slack_s
            && theirs.first_unix <= ours.last_unix + slack_s
    }
}

/// The sets of spans that overlap, directly or through others. Each is a list of indices into
/// `spans`, and they come in the order of their first.
pub(super) fn overlapping_sets(spans: &[Span]) -> Vec<Vec<usize>> {
    // Each span's set goes by the index of its first member.
    let mut set_of: Vec<usize> = (0..spans.len()).collect();
    for later in 0..spans.len() {
        for earlier in 0..later {
            if set_of[earlier] == set_of[later] || !spans[later].overlaps(&spans[earlier]) {
                continue;
            }
            let kept = set_of[earlier].min(set_of[later]);
            let merged = set_of[earlier].max(set_of[later]);
            for set in &mut set_of[..=later] {
                if *set == merged {
                    *set = kept;
                }
            }
        }
    }

    let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for (index, set) in set_of.into_iter().enumerate() {
        members.entry(set).or_default().push(index);
    }
    members.into_values().collect()
}

//! What a benchmark states about one stretch of its work.

use std::collections::{BTreeMap, BTreeSet};

/// A line may be heard this much later than it was printed, and a stated duration is rounded.
pub(super) const SLACK_S: f64 = 0.1;

/// By how much a stated duration may exceed the time that we saw.
pub(super) fn slack_s(duration_s: f64) -> f64 {
    SLACK_S.min(duration_s / 10.0)
}

/// Times are seconds since 1970.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Measurement {
    /// When it began, if the output shows that.
    pub(super) start: Option<f64>,
    pub(super) duration_s: Option<f64>,
    /// When it was stated, which can be long after its end.
    pub(super) stated: f64,
    /// All the work that was done in that duration.
    pub(super) counts: BTreeMap<String, f64>,
    pub(super) results: BTreeMap<String, f64>,
    /// What the user should know about these numbers.
    pub(super) remarks: Vec<String>,
    /// Why the benchmark's numbers are not taken. Those of its other rounds are then not all.
    pub(super) failure: Option<String>,
    /// The keys of values such as NaN.
    pub(super) non_finite: BTreeSet<String>,
    /// How often each name has been used.
    uses: BTreeMap<String, usize>,
}

impl Measurement {
    pub(super) fn stated_at(unix: f64) -> Measurement {
        Measurement {
            stated: unix,
            ..Measurement::default()
        }
    }

    pub(super) fn is_blank(&self) -> bool {
        let has_numbers = !self.counts.is_empty() || !self.results.is_empty();
        !has_numbers && self.remarks.is_empty() && self.failure.is_none()
    }

    pub(super) fn count(&mut self, key: &str, amount: f64) {
        self.counts.insert(key.to_owned(), amount);
    }

    pub(super) fn result(&mut self, key: &str, value: f64) {
        self.results.insert(key.to_owned(), value);
    }

    /// For names that may clash, where neither value may stand for the other: the second becomes
    /// `#2.KEY`.
    pub(super) fn another_result(&mut self, key: &str, value: f64) {
        let uses = self.uses.entry(key.to_owned()).or_default();
        *uses += 1;
        match *uses {
            1 => self.result(key, value),
            number => self.result(&format!("#{number}.{key}"), value),
        }
    }

    /// Nothing is divided by a result.
    pub(super) fn keep_counts_as_results(&mut self) {
        self.results.append(&mut self.counts);
    }

    /// Forgets all that it states, for this reason.
    pub(super) fn disbelieve(&mut self, reason: &str) {
        *self = Measurement::stated_at(self.stated);
        self.failure = Some(reason.to_owned());
    }

    /// For a client of a server, which states its failures as the result `failed_requests`.
    pub(super) fn heed_failed_requests(&mut self) {
        let failed = self.results.get("failed_requests").copied().unwrap_or(0.0);
        if self.counts.get("requests") == Some(&0.0) {
            // Its latencies are then 0, which would pass any bound.
            self.disbelieve("no request succeeded, so the benchmark's numbers are not taken");
            if failed > 0.0 {
                self.result("failed_requests", failed);
            }
        } else if failed > 0.0 {
            self.remarks.push(format!(
                "{failed} of the benchmark's requests failed. Its numbers are for the others"
            ));
        }
    }
}

//! Reads the marks file back, to see that `measure` holds the benchmark's windows and nothing else.
//!
//! A round that gave no totals, the job's own marks or a second reader of the same output would add
//! time or counts to it, and so spoil every rate.

use std::collections::BTreeMap;

use crate::format::{MEASURED_PHASE, Mark, UNMARKED_NAME};

#[derive(Default)]
pub(super) struct Stays {
    begun: u64,
    /// By going back to no phase, as our windows do.
    ended: u64,
    /// How many marks added to each count.
    counts: BTreeMap<String, u64>,
    is_open: bool,
}

impl Stays {
    /// In the order of the file.
    pub(super) fn see(&mut self, mark: &Mark) {
        if let Some(name) = &mark.phase {
            self.ended += u64::from(self.is_open && name == UNMARKED_NAME);
            self.is_open = name == MEASURED_PHASE;
            self.begun += u64::from(self.is_open);
        }
        if self.is_open {
            self.add_counts(&mark.counts);
        }
    }

    pub(super) fn add_window(&mut self, counts: &BTreeMap<String, f64>) {
        self.begun += 1;
        self.ended += 1;
        self.add_counts(counts);
    }

    fn add_counts(&mut self, counts: &BTreeMap<String, f64>) {
        for key in counts.keys() {
            *self.counts.entry(key.clone()).or_default() += 1;
        }
    }

    pub(super) fn has_counts(&self) -> bool {
        !self.counts.is_empty()
    }

    /// The job may add counts of other names.
    pub(super) fn is_all_of(&self, found: &Stays) -> bool {
        let mut counts = self.counts.iter();
        (self.begun, self.ended) == (found.begun, found.ended)
            && counts.all(|(key, marks)| found.counts.get(key) == Some(marks))
    }
}

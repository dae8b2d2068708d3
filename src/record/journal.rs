//! What happened and what went wrong, until the sampler writes it down.

use std::collections::BTreeMap;
use std::time::Duration;

use super::clock::Moment;
use crate::format::{Event, EventKind, Group, RunSummary};

/// What the `errors` of a `summary` line count.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ErrorKey {
    Event(EventKind),
    /// A write or a sync.
    WriteFailed,
    MarksDropped,
}

impl ErrorKey {
    const OF_NO_EVENT: [ErrorKey; 2] = [ErrorKey::WriteFailed, ErrorKey::MarksDropped];
    pub(super) const COUNT: usize = EventKind::ALL.len() + ErrorKey::OF_NO_EVENT.len();

    pub(super) fn all() -> impl Iterator<Item = ErrorKey> {
        let of_events = EventKind::ALL.iter().copied().map(ErrorKey::Event);
        of_events.chain(ErrorKey::OF_NO_EVENT)
    }

    fn name(self) -> &'static str {
        match self {
            ErrorKey::Event(kind) => kind.name(),
            ErrorKey::WriteFailed => "write_failed",
            ErrorKey::MarksDropped => RunSummary::MARKS_DROPPED,
        }
    }
}

impl From<EventKind> for ErrorKey {
    fn from(kind: EventKind) -> ErrorKey {
        ErrorKey::Event(kind)
    }
}

/// Whether the file may lack ticks, by a fault of the disk or the recorder.
pub(crate) fn has_lost_data(summary: &RunSummary) -> bool {
    const LOSSES: [ErrorKey; 3] = [
        ErrorKey::Event(EventKind::SamplesDropped),
        ErrorKey::Event(EventKind::RecorderDied),
        ErrorKey::WriteFailed,
    ];
    LOSSES
        .iter()
        .any(|key| summary.errors.contains_key(key.name()))
}

/// Time spent on readings, by group.
pub(super) type GroupTimes = [Duration; Group::ALL.len()];

pub(super) fn add_times(totals: &mut GroupTimes, more: &GroupTimes) {
    for (total, &time) in totals.iter_mut().zip(more) {
        *total += time;
    }
}

pub(super) struct Entry {
    pub(super) at: Moment,
    pub(super) event: Event,
}

#[derive(Default)]
pub(crate) struct Journal {
    /// Those that are not written yet.
    pub(super) entries: Vec<Entry>,
    errors: BTreeMap<ErrorKey, u64>,
    first_error: Option<String>,
    /// The causes that have been noted.
    marks_losses: Vec<&'static str>,
    spent: GroupTimes,
}

impl Journal {
    pub(super) fn note(&mut self, event: Event) {
        self.note_at(Moment::now(), event);
    }

    pub(super) fn note_at(&mut self, at: Moment, event: Event) {
        self.entries.push(Entry { at, event });
    }

    /// Notes an event that cost data.
    pub(super) fn error(&mut self, event: Event) {
        if let Some(kind) = event.kind() {
            self.count(kind, 1);
        }
        self.explain(&event.message);
        self.note(event);
    }

    /// Notes each cause once.
    pub(super) fn lose_marks(&mut self, why: &'static str) {
        if !self.marks_losses.contains(&why) {
            self.marks_losses.push(why);
            self.error(Event::marks_lost(why));
        }
    }

    pub(super) fn count(&mut self, key: impl Into<ErrorKey>, times: u64) {
        *self.errors.entry(key.into()).or_default() += times;
    }

    pub(super) fn times(&self, key: ErrorKey) -> u64 {
        self.errors.get(&key).copied().unwrap_or(0)
    }

    pub(super) fn has_counted(&self, kind: EventKind) -> bool {
        self.errors.contains_key(&kind.into())
    }

    /// Keeps `cause` if it is the first.
    pub(super) fn explain(&mut self, cause: &str) {
        if self.first_error.is_none() {
            self.first_error = Some(cause.to_owned());
        }
    }

    pub(super) fn first_error(&self) -> Option<String> {
        self.first_error.clone()
    }

    pub(super) fn error_counts(&self) -> BTreeMap<String, u64> {
        self.errors
            .iter()
            .map(|(key, &count)| (key.name().to_owned(), count))
            .collect()
    }

    pub(super) fn charge(&mut self, spent: &GroupTimes) {
        add_times(&mut self.spent, spent);
    }

    pub(super) fn group_time_ms(&self) -> BTreeMap<String, f64> {
        let mut times = BTreeMap::new();
        for (group, spent) in Group::ALL.iter().zip(self.spent) {
            if !spent.is_zero() {
                times.insert(group.name().to_owned(), spent.as_micros() as f64 / 1e3);
            }
        }
        times
    }
}

//! One benchmark's runs in the order of time, and which of them count.

use crate::analysis::compare::{hardware_of, spoiler, was_stopped};
use crate::analysis::result::Analysis;

/// One job of a history.
pub(super) struct Entry<'a> {
    pub(super) job: &'a Analysis,
    pub(super) hosts: Vec<String>,
    pub(super) hardware: Vec<String>,
    pub(super) standing: Standing<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing<'a> {
    Counts,
    /// By the machine, with the rule that says so. It still shows what that runner did.
    Spoiled(&'a str),
    /// Its numbers are not those of the whole work, for this reason.
    Unusable(&'static str),
}

impl Entry<'_> {
    /// Why it does not count.
    pub(super) fn set_aside(&self) -> Option<&str> {
        match self.standing {
            Standing::Counts => None,
            Standing::Spoiled(reason) | Standing::Unusable(reason) => Some(reason),
        }
    }
}

/// As in a comparison, what most runs have is how this benchmark runs, and sets none aside.
pub(super) fn entries<'a>(jobs: &[&'a Analysis]) -> Vec<Entry<'a>> {
    let is_usual = |holds: fn(&Analysis) -> bool| {
        2 * jobs.iter().filter(|job| holds(job)).count() > jobs.len()
    };
    let is_stopping_usual = is_usual(was_stopped);
    let is_spoiling_usual = is_usual(|job| spoiler(job).is_some());

    let mut entries = Vec::new();
    for &job in jobs {
        let standing = match (flaw(job, is_stopping_usual), spoiler(job)) {
            (Some(reason), _) => Standing::Unusable(reason),
            (None, Some(finding)) if !is_spoiling_usual => Standing::Spoiled(&finding.rule),
            _ => Standing::Counts,
        };
        entries.push(Entry {
            job,
            hosts: job.hosts(),
            hardware: hardware_of(job),
            standing,
        });
    }
    entries
}

fn flaw(job: &Analysis, is_stopping_usual: bool) -> Option<&'static str> {
    let lacks_marks = job.has_lost_marks || job.phases.iter().any(|phase| phase.has_short_counts);
    if job.was_aborted {
        Some("aborted")
    } else if job.has_failed() && !(is_stopping_usual && was_stopped(job)) {
        Some("failed")
    } else if job.running {
        Some("running")
    } else if !job.is_window_whole {
        Some("incomplete")
    } else if lacks_marks {
        Some("lost marks")
    } else {
        None
    }
}

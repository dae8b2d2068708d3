//! What keeps two sides from being compared at all, in sentences.

use std::collections::BTreeSet;

use super::causes::worst_finding;
use super::changes::Change;
use super::phrases::subject;
use super::sides::{Runs, Side, Sides};
use crate::analysis::findings::RuleId;
use crate::analysis::result::Analysis;
use crate::text::{count, sentence};

/// For each side.
const MOST_KEYS_NAMED: usize = 3;
/// SIGINT and SIGTERM, and the statuses of a shell and of `timeout` for them.
const STOP_SIGNALS: [i32; 2] = [2, 15];
const STOP_STATUSES: [i32; 3] = [124, 130, 143];

pub(super) fn obstacles(sides: Sides<Runs>) -> Vec<String> {
    let mut sentences = failures(sides);
    for side in Side::BOTH {
        sentences.extend(short_counts(side, sides.of(side)));
        sentences.extend(hole(side, sides.of(side)));
    }
    sentences
}

/// A command that failed did not do its work, unless every run was meant to be stopped.
fn failures(sides: Sides<Runs>) -> Vec<String> {
    if sides
        .a
        .iter()
        .chain(sides.b)
        .all(|job| was_stopped(job) && !job.was_aborted)
    {
        return Vec::new();
    }
    let mut sentences = Vec::new();
    for side in Side::BOTH {
        if let Some(failure) = sides.of(side).iter().find_map(|job| failure(job)) {
            sentences.push(format!(
                "In {side} the command {failure}, so its work may not be comparable."
            ));
        }
    }
    sentences
}

/// By `timeout` or Ctrl-C.
pub(crate) fn was_stopped(job: &Analysis) -> bool {
    job.signal
        .is_some_and(|signal| STOP_SIGNALS.contains(&signal))
        || job
            .exit_code
            .is_some_and(|code| STOP_STATUSES.contains(&code))
}

fn failure(job: &Analysis) -> Option<String> {
    if job.was_aborted {
        return Some("was stopped by --abort-on".to_owned());
    }
    if let Some(signal) = job.signal {
        return Some(format!("was killed by signal {signal}"));
    }
    match job.exit_code {
        None | Some(0) => None,
        Some(code) => Some(format!("exited with status {code}")),
    }
}

/// A count that lacks marks would pass for less work.
fn short_counts(side: Side, runs: Runs) -> Option<String> {
    let mut phases = runs.iter().flat_map(|job| &job.phases);
    if let Some(phase) = phases.find(|phase| phase.has_short_counts) {
        return Some(format!(
            "In {side} marks may be missing from {}, so its counts are not comparable.",
            phase.name
        ));
    }
    if runs.iter().any(|job| job.has_lost_marks) {
        return Some(format!(
            "In {side} marks may be missing, so what work it did is not known."
        ));
    }
    None
}

fn hole(side: Side, runs: Runs) -> Option<String> {
    if let Some(job) = runs.iter().find(|job| job.running) {
        return Some(format!("In {side}, {} is still running.", job.path));
    }
    let job = runs.iter().find(|job| !job.is_window_whole)?;
    if let Some(finding) = worst_finding(runs, RuleId::Incomplete) {
        return Some(format!("In {side}: {}", finding.message));
    }
    Some(match job.unknown_reasons.first() {
        Some(reason) => format!("In {side}, {reason}."),
        None => format!("In {side}, parts of {} are missing.", job.path),
    })
}

/// The runs that lack a number may be the ones that went wrong.
pub(super) fn partly_measured(changes: &[Change], deciding: &[usize]) -> Vec<String> {
    let mut sentences = Vec::new();
    for change in deciding.iter().map(|&index| &changes[index]) {
        if change.runs_without > 0 && sentences.len() < MOST_KEYS_NAMED {
            let runs = count(change.runs_without as u64, "run");
            sentences.push(sentence(&format!(
                "{} is missing from {runs}",
                subject(change)
            )));
        }
    }
    sentences
}

/// A count or a result.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Reported<'a> {
    phase: &'a str,
    key: &'a str,
}

/// Counts and results that cannot be compared, since one side lacks them.
pub(super) fn one_sided(sides: Sides<Runs>) -> Vec<String> {
    let reported = sides.map(|runs| reported(runs));
    let mut sentences = Vec::new();
    for side in Side::BOTH {
        let only_here = reported.of(side).difference(reported.of(side.other()));
        for Reported { phase, key } in only_here.take(MOST_KEYS_NAMED) {
            sentences.push(format!("Only {side} reports {key} in {phase}."));
        }
    }
    sentences
}

fn reported<'a>(runs: Runs<'a>) -> BTreeSet<Reported<'a>> {
    let mut reported = BTreeSet::new();
    for phase in runs.iter().flat_map(|job| &job.phases) {
        for key in phase.counts.keys().chain(phase.results.keys()) {
            reported.insert(Reported {
                phase: &phase.name,
                key,
            });
        }
    }
    reported
}

//! From the paths that were given to runs, jobs and repeats. Every file is used, or accounted for.
//!
//! Runs and their parts are known by their ids, whichever files hold them. That takes a survey,
//! which reads everything once more, so the usual case of one part in each file goes by a glance.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::copies::without_copies;
use super::gather::gather;
use super::hints::Hints;
use super::history::History;
use super::job::Job;
use super::piece::Piece;
use super::recent::newest_unix;
use super::runs::{Parts, into_runs};
use super::source::{Meter, Source};
use super::span::{Period, Span, overlapping_sets};
use super::survey::{check_runs, survey};
use super::unused::Unused;
use crate::Error;
use crate::format::Account;

pub(crate) struct Catalogue {
    files: Vec<Piece>,
    histories: Vec<History>,
    paths: Vec<PathBuf>,
    hints: Hints,
    unused: Unused,
}

/// A run, as a survey finds it.
struct Entry {
    parts: Parts,
    span: Span,
    /// Another attempt followed it.
    is_earlier_attempt: bool,
}

impl Catalogue {
    /// Looks at the start of every file. `-` is standard input.
    pub(crate) fn open(paths: &[PathBuf], hints: &Hints) -> Result<Catalogue, Error> {
        let gathered = gather(paths, hints)?;
        Ok(Catalogue {
            files: gathered.files,
            histories: gathered.histories,
            paths: gathered.paths,
            hints: hints.clone(),
            unused: gathered.unused,
        })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
    }

    pub(crate) fn histories(&self) -> &[History] {
        &self.histories
    }

    /// Of the files that are not read, as far as that shows without a survey.
    pub(crate) fn account(&self) -> Account {
        self.unused.account()
    }

    pub(crate) fn hints(&self) -> &Hints {
        &self.hints
    }

    /// Of the files as they are saved. A pipe has none.
    pub(crate) fn bytes(&self) -> u64 {
        let sizes = self.paths().flat_map(Path::metadata);
        sizes.map(|file| file.len()).sum()
    }

    /// There is only a pipe, which may still be being written, or only another tool's log.
    pub(crate) fn is_one_stream(&self) -> bool {
        match &self.files[..] {
            [file] => matches!(file.source, Source::Pipe(_)) || !file.head.is_json,
            _ => false,
        }
    }

    /// The job that the files' starts show, unless they already call for a survey. It is right if
    /// no file turns out to hold a second `run` line.
    pub(crate) fn job_at_a_glance(&self, merge: bool) -> Option<Job> {
        if self.files.len() > 1 && (self.may_have_copies() || self.may_have_attempts()) {
            return None;
        }
        let runs = into_runs(self.files.clone());
        Some(Job::new(runs, merge, self.unused.account()))
    }

    fn may_have_copies(&self) -> bool {
        let mut parts = BTreeSet::new();
        for file in &self.files {
            if file.head.run_id.is_none() || !parts.insert((&file.head.run_id, file.head.part)) {
                return true;
            }
        }
        false
    }

    fn may_have_attempts(&self) -> bool {
        let runs = into_runs(Vec::from_iter(&self.files));
        let attempts = Vec::from_iter(runs.iter().filter_map(|parts| parts[0].head.attempt));
        for earlier in &attempts {
            for later in &attempts {
                if earlier.was_restarted_as(later) || earlier.was_renumbered_as(later) {
                    return true;
                }
            }
        }
        false
    }

    /// All runs as one job. Unless `merge`, that is only their last attempt.
    pub(crate) fn job(&self, merge: bool, meter: &Meter) -> Result<Job, Error> {
        let mut unused = self.unused.clone();
        let mut entries = self.entries(&mut unused, meter)?;
        if !merge {
            for entry in entries.extract_if(.., |entry| entry.is_earlier_attempt) {
                unused.earlier_attempts.push(entry.parts[0].name.clone());
            }
        }
        Ok(job_of(entries.iter(), merge, &unused))
    }

    /// The runs that overlap in time, each set as a job. The last accounts for the unused files.
    pub(crate) fn repeats(&self, meter: &Meter) -> Result<Vec<Job>, Error> {
        let mut unused = self.unused.clone();
        let entries = self.entries(&mut unused, meter)?;
        Ok(jobs_of(&entries, &unused))
    }

    /// Likewise from the files' starts and ends alone, unless those call for a survey. It is right
    /// if no file turns out to hold a second `run` line.
    pub(crate) fn repeats_at_a_glance(&self) -> Option<Vec<Job>> {
        if self.may_have_copies() {
            return None;
        }
        let mut entries = Vec::new();
        for parts in into_runs(self.files.clone()) {
            let first = &parts[0];
            let period = Period {
                first_unix: first.first_unix()?,
                last_unix: parts.iter().rev().find_map(newest_unix)?,
            };
            entries.push(Entry {
                span: Span::between(&first.name, first.head.host.clone(), period),
                parts,
                is_earlier_attempt: false,
            });
        }
        mark_earlier_attempts(&mut entries).ok()?;
        Some(jobs_of(&entries, &self.unused))
    }

    /// Surveys the files.
    fn entries(&self, unused: &mut Unused, meter: &Meter) -> Result<Vec<Entry>, Error> {
        let surveyed = without_copies(survey(&self.files, meter)?, unused)?;
        let mut entries = Vec::new();
        for run in into_runs(surveyed) {
            let mut span = run[0].span.clone();
            for part in &run[1..] {
                span.join(&part.span);
            }
            entries.push(Entry {
                parts: run.into_iter().map(|part| part.piece).collect(),
                span,
                is_earlier_attempt: false,
            });
        }
        mark_earlier_attempts(&mut entries)?;
        Ok(entries)
    }
}

fn mark_earlier_attempts(entries: &mut [Entry]) -> Result<(), Error> {
    check_runs(entries.len())?;
    for index in 0..entries.len() {
        let is_followed = entries.iter().any(|later| later.follows(&entries[index]));
        entries[index].is_earlier_attempt = is_followed;
    }
    Ok(())
}

fn jobs_of(entries: &[Entry], unused: &Unused) -> Vec<Job> {
    let sets = sets_side_by_side(entries);
    let nothing = Unused::default();
    let mut jobs = Vec::new();
    for (number, set) in sets.iter().enumerate() {
        let is_last = number + 1 == sets.len();
        let unused = if is_last { unused } else { &nothing };
        jobs.push(job_of(set.iter().copied(), false, unused));
    }
    jobs
}

impl Entry {
    /// Whether this is a later attempt at what `earlier` tried.
    fn follows(&self, earlier: &Entry) -> bool {
        let (Some(ours), Some(theirs)) =
            (self.parts[0].head.attempt, earlier.parts[0].head.attempt)
        else {
            return false;
        };
        let ran_one_after_another = earlier.span.is_over_before(&self.span);
        theirs.was_restarted_as(&ours) || (theirs.was_renumbered_as(&ours) && ran_one_after_another)
    }
}

/// Benchmark by benchmark. Runs of different commits are no one job either.
fn sets_side_by_side(entries: &[Entry]) -> Vec<Vec<&Entry>> {
    let mut by_benchmark: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
    for entry in entries {
        let head = &entry.parts[0].head;
        by_benchmark
            .entry((&head.benchmark, head.invocation, &head.commit))
            .or_default()
            .push(entry);
    }
    let mut sets = Vec::new();
    for runs in by_benchmark.values() {
        let spans = Vec::from_iter(runs.iter().map(|entry| entry.span.clone()));
        for set in overlapping_sets(&spans) {
            sets.push(Vec::from_iter(set.iter().map(|&index| runs[index])));
        }
    }
    let start = |set: &[&Entry]| set[0].parts[0].first_unix().unwrap_or(f64::MAX);
    sets.sort_by(|a, b| start(a).total_cmp(&start(b)));
    sets
}

fn job_of<'a>(entries: impl Iterator<Item = &'a Entry>, merge: bool, unused: &Unused) -> Job {
    let mut account = unused.account();
    let mut runs = Vec::new();
    for entry in entries {
        if entry.is_earlier_attempt {
            let run_id = entry.parts[0].head.run_id.clone();
            account.earlier_attempts.extend(run_id);
        }
        runs.push(entry.parts.clone());
    }
    Job::new(runs, merge, account)
}

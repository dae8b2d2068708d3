//! From the paths that were given to runs, jobs and repeats. Every file is used, or accounted for.
//!
//! Runs and their parts are known by their ids, whichever files hold them. That takes a survey,
//! which reads everything once more, so the usual case of one part in each file goes by a glance.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::copies::without_copies;
use super::gather::gather;
use super::hints::Hints;
use super::job::Job;
use super::piece::Piece;
use super::runs::{Parts, into_runs};
use super::source::{Meter, Source};
use super::span::{Span, overlapping_sets};
use super::survey::{check_runs, survey};
use super::unused::Unused;
use crate::Error;

pub(crate) struct Catalogue {
    files: Vec<Piece>,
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
            paths: gathered.paths,
            hints: hints.clone(),
            unused: gathered.unused,
        })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.paths.iter().map(PathBuf::as_path)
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
        let sets = sets_side_by_side(&entries);
        let nothing = Unused::default();
        let mut jobs = Vec::new();
        for (number, set) in sets.iter().enumerate() {
            let is_last = number + 1 == sets.len();
            jobs.push(job_of(
                set.iter().copied(),
                false,
                if is_last { &unused } else { &nothing },
            ));
        }
        Ok(jobs)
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
        check_runs(entries.len())?;
        for index in 0..entries.len() {
            let is_followed = entries.iter().any(|later| later.follows(&entries[index]));
            entries[index].is_earlier_attempt = is_followed;
        }
        Ok(entries)
    }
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

/// Benchmark by benchmark.
fn sets_side_by_side(entries: &[Entry]) -> Vec<Vec<&Entry>> {
    let mut by_benchmark: BTreeMap<_, Vec<&Entry>> = BTreeMap::new();
    for entry in entries {
        let benchmark = &entry.parts[0].head.benchmark;
        by_benchmark.entry(benchmark).or_default().push(entry);
    }
    let mut sets = Vec::new();
    for runs in by_benchmark.values() {
        let spans = Vec::from_iter(runs.iter().map(|entry| entry.span.clone()));
        for set in overlapping_sets(&spans) {
            sets.push(set.iter().map(|&index| runs[index]).collect());
        }
    }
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

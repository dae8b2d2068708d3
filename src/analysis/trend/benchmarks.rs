//! Tells the benchmarks in a set of jobs apart.

use std::collections::{BTreeMap, BTreeSet};

use crate::analysis::compare::Sides;
use crate::analysis::result::Analysis;
use crate::format::{BENCHMARK_LABEL, Invocation};
use crate::text::shorten;

/// A word tells benchmarks apart if it comes and goes this often. A date, or a flag that was added
/// one day, comes once.
const LEAST_STINTS: usize = 3;
const LONGEST_ARGUMENTS: usize = 80;

/// The jobs of each benchmark, by its name.
pub(super) struct Benchmarks<'a> {
    pub(super) jobs: BTreeMap<String, Vec<&'a Analysis>>,
    /// Some were told apart by their commands and other labels.
    pub(super) is_guessed: bool,
}

/// `jobs` are in the order of time. The error is for a job that lacks the label `by`.
pub(super) fn tell_apart<'a>(
    jobs: &[&'a Analysis],
    by: Option<&str>,
) -> Result<Benchmarks<'a>, String> {
    let label = by.unwrap_or(BENCHMARK_LABEL);
    let mut named: BTreeMap<String, Vec<&Analysis>> = BTreeMap::new();
    let mut by_program: BTreeMap<String, Vec<&Analysis>> = BTreeMap::new();
    for &job in jobs {
        match job.label(label) {
            Some(name) => named.entry(name.clone()).or_default().push(job),
            None if by.is_none() => by_program.entry(program(job)).or_default().push(job),
            None => {
                return Err(format!(
                    "{} has no label `{label}`. Record each benchmark with --label {label}=NAME",
                    job.path
                ));
            }
        }
    }
    let has_unlabelled = !by_program.is_empty();
    for (program, jobs) in by_program {
        let words = Vec::from_iter(jobs.iter().map(|job| words_of(job)));
        let telling = telling_words(&words);
        for (job, words) in jobs.into_iter().zip(&words) {
            let mut name = vec![program.as_str()];
            name.extend(
                words
                    .iter()
                    .map(String::as_str)
                    .filter(|word| telling.contains(word)),
            );
            let name = name.join(" ").trim().to_owned();
            named.entry(name).or_default().push(job);
        }
    }
    for jobs in named.values_mut() {
        jobs.sort_by(|a, b| a.began().total_cmp(&b.began()));
    }
    Ok(Benchmarks {
        is_guessed: has_unlabelled && named.len() > 1,
        jobs: named,
    })
}

/// A sentence on the arguments that all jobs of one side have, and none of the other.
pub(super) fn new_arguments(sides: &Sides<Vec<&Analysis>>) -> Option<String> {
    let arguments = |job: &&Analysis| invocation(job).map(|it| it.arguments()).unwrap_or_default();
    let Sides { a, b } = sides.map(|jobs| Vec::from_iter(jobs.iter().map(arguments)));
    let only_in = |own: &[Vec<String>], others: &[Vec<String>]| {
        let mut words = own.first().cloned().unwrap_or_default();
        words.retain(|word| own.iter().all(|job| job.contains(word)));
        words.retain(|word| !others.iter().any(|job| job.contains(word)));
        shorten(&words.join(" "), LONGEST_ARGUMENTS)
    };
    let change = match (only_in(&a, &b), only_in(&b, &a)) {
        (lost, gained) if lost.is_empty() && gained.is_empty() => return None,
        (lost, gained) if lost.is_empty() => format!("gained `{gained}`"),
        (lost, gained) if gained.is_empty() => format!("lost `{lost}`"),
        (lost, gained) => format!("has `{gained}` in place of `{lost}`"),
    };
    Some(format!(
        "The command {change}. If that is another benchmark, name it with --label benchmark=NAME."
    ))
}

/// That of its first run.
fn invocation(job: &Analysis) -> Option<Invocation<'_>> {
    let run = job.runs.first()?;
    Some(Invocation {
        command: &run.command,
        labels: &run.labels,
        host: run.host.as_ref(),
    })
}

fn program(job: &Analysis) -> String {
    invocation(job).map(|it| it.program()).unwrap_or_default()
}

/// Its arguments and its labels.
fn words_of(job: &Analysis) -> Vec<String> {
    let words = invocation(job).map(|it| [it.arguments(), it.labels()].concat());
    words.unwrap_or_default()
}

/// `words` are those of each job in turn.
fn telling_words(words: &[Vec<String>]) -> BTreeSet<&str> {
    let mut stints: BTreeMap<&str, usize> = BTreeMap::new();
    let mut before = BTreeSet::new();
    for words in words {
        let now = BTreeSet::from_iter(words.iter().map(String::as_str));
        for &word in now.difference(&before) {
            *stints.entry(word).or_default() += 1;
        }
        before = now;
    }
    stints.retain(|_, stints| *stints >= LEAST_STINTS);
    stints.into_keys().collect()
}

//! Tells the benchmarks in a set of jobs apart.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::analysis::result::Analysis;
use crate::format::BENCHMARK_LABEL;

/// A word tells benchmarks apart if it comes and goes this often. A date, or a flag that was added
/// one day, comes once.
const LEAST_STINTS: usize = 3;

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
    let mut by_program: BTreeMap<&str, Vec<&Analysis>> = BTreeMap::new();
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
            let mut name = vec![program];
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

fn command(job: &Analysis) -> &[String] {
    job.runs.first().map_or(&[], |run| &run.command)
}

/// Without its folder, which may be each build's own.
fn program(job: &Analysis) -> &str {
    let name = command(job)
        .first()
        .and_then(|path| Path::new(path).file_name()?.to_str());
    name.unwrap_or_default()
}

/// Its arguments, each with the option before it, and its labels.
fn words_of(job: &Analysis) -> Vec<String> {
    let is_option = |word: &String| word.starts_with('-');
    let mut words = Vec::new();
    let mut arguments = command(job).iter().skip(1).peekable();
    while let Some(word) = arguments.next() {
        match arguments.next_if(|value| is_option(word) && !is_option(value)) {
            Some(value) => words.push(format!("{word} {value}")),
            None => words.push(word.clone()),
        }
    }
    let hosts = job.hosts();
    for (key, value) in job.runs.first().into_iter().flat_map(|run| &run.labels) {
        let is_of_the_run = ["commit", "host", "runner"].contains(&key.as_str())
            || key.starts_with("bench_")
            || hosts.contains(value);
        if !is_of_the_run {
            words.push(format!("{key}={value}"));
        }
    }
    words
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

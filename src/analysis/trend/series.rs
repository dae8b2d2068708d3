//! One measure of one benchmark over time, and its changes.

use serde::Serialize;

use super::history::{Entry, Standing};
use super::news::{NEW_FOR_RUNS, which_are_new};
use super::runners::Run;
use super::segment::LEAST_RUNS;
use super::steps::{Found, Search};
use crate::analysis::compare::{Better, Compare, Conclusion, Meaning, Score, Side};
use crate::analysis::result::Verdict;
use crate::text::{count, listed, sentence, short_commit};

/// Of a regression, for it to be still there.
const LEAST_SHARE_LEFT: f64 = 0.25;
const MOST_HOSTS_NAMED: usize = 6;

#[derive(Serialize)]
pub(crate) struct Series {
    pub(crate) benchmark: Option<String>,
    pub(crate) phase: Option<String>,
    pub(crate) name: String,
    better: Option<Better>,
    /// Too few runs count for a step to be found.
    pub(crate) too_short: bool,
    pub(crate) points: Vec<Point>,
    #[serde(skip)]
    pub(crate) subject: String,
    #[serde(skip)]
    pub(crate) meaning: Meaning,
    #[serde(skip)]
    pub(crate) changes: Vec<TrendChange>,
    /// Why nothing can be said of the newest run yet.
    #[serde(skip)]
    pub(super) doubt: Option<String>,
    /// By what share a run usually misses the level.
    #[serde(skip)]
    pub(super) scatter: f64,
}

#[derive(Serialize)]
pub(crate) struct Point {
    pub(crate) unix: f64,
    pub(crate) commit: Option<String>,
    pub(crate) hosts: Vec<String>,
    pub(crate) path: String,
    pub(crate) value: f64,
    pub(crate) verdict: Verdict,
    /// The rule or the flaw for which it does not count.
    pub(crate) set_aside: Option<String>,
    /// The one that all runners share at that time.
    #[serde(skip)]
    pub(crate) level: Option<f64>,
}

#[derive(Clone, Serialize)]
pub(crate) struct TrendChange {
    pub(crate) benchmark: Option<String>,
    phase: Option<String>,
    name: String,
    /// These two are of the first run after it.
    pub(crate) unix: f64,
    commit: Option<String>,
    previous_commit: Option<String>,
    pub(crate) change_pct: Option<f64>,
    pub(crate) cause: Conclusion,
    hosts: Vec<String>,
    /// The cause is `workload`, and it is not known to be an improvement.
    pub(crate) regression: bool,
    /// The newest runs brought it to light, so a gate fails on it.
    pub(crate) new: bool,
    pub(crate) message: String,
    /// Of its first point in its series.
    #[serde(skip)]
    pub(crate) point: usize,
    #[serde(skip)]
    pub(crate) subject: String,
    #[serde(skip)]
    pub(crate) is_loss: Option<bool>,
    /// Its message may speak of A and B.
    #[serde(skip)]
    pub(crate) names_sides: bool,
}

impl Series {
    /// `values` has one for each of `entries` that has the measure.
    pub(super) fn of(
        benchmark: Option<String>,
        score: &Score,
        entries: &[Entry],
        values: impl Iterator<Item = Option<f64>>,
        terms: &Compare,
    ) -> Series {
        let mut all = Vec::new();
        for (place, (entry, value)) in entries.iter().zip(values).enumerate() {
            all.extend(value.map(|value| Run {
                place,
                entry,
                value,
            }));
        }
        let mut usable = all.clone();
        usable.retain(|run| !matches!(run.entry.standing, Standing::Unusable(_)));
        let search = Search::new(&usable, score, terms);

        let mut series = Series {
            benchmark,
            phase: score.phase.clone(),
            name: score.name(),
            better: score.better,
            too_short: search.is_none(),
            points: all.iter().map(|run| point(run, search.as_ref())).collect(),
            subject: score.subject.clone(),
            meaning: score.meaning,
            changes: Vec::new(),
            scatter: search.as_ref().map_or(0.0, Search::scatter),
            doubt: None,
        };
        // A measure that the benchmark has long stopped to give raises no doubt, unless it is named.
        let is_current = all
            .last()
            .is_some_and(|run| entries.len() - 1 - run.place <= NEW_FOR_RUNS);
        if is_current || terms.score.is_some() {
            series.doubt = doubt(score, entries, &all, search.as_ref());
        }
        let Some(search) = search else {
            return series;
        };
        let steps = search.steps();
        let are_new = which_are_new(&steps, entries, &usable, score, terms);
        for (found, is_new) in steps.iter().zip(are_new) {
            let point = all.partition_point(|run| run.place < found.place());
            series.changes.push(series.change(found, point, is_new));
        }
        series.retire_undone_changes();
        series
    }

    pub(super) fn make_old(&mut self) {
        self.doubt = None;
        for change in &mut self.changes {
            change.new = false;
        }
    }

    fn change(&self, found: &Found, point: usize, is_new: bool) -> TrendChange {
        let commits = found
            .between
            .map(|run| run.entry.job.commit().map(str::to_owned));
        let step = &found.step;
        TrendChange {
            benchmark: self.benchmark.clone(),
            phase: self.phase.clone(),
            name: self.name.clone(),
            unix: found.between.b.entry.job.began(),
            commit: commits.b,
            previous_commit: commits.a,
            change_pct: step.change_pct,
            cause: step.conclusion,
            hosts: found.hosts.clone(),
            regression: step.conclusion == Conclusion::Workload && step.is_loss != Some(false),
            new: is_new,
            message: message(found),
            point,
            subject: self.subject.clone(),
            is_loss: step.is_loss,
            names_sides: step.causes.iter().any(|cause| names_a_side(cause)),
        }
    }

    /// A regression that a later commit has taken back in full is no news.
    fn retire_undone_changes(&mut self) {
        let mut factor_since = 1.0;
        for change in self.changes.iter_mut().rev() {
            if change.cause == Conclusion::Workload {
                let own_pct = change.change_pct.unwrap_or(0.0);
                factor_since *= 1.0 + own_pct / 100.0;
                let share_left = 100.0 * (factor_since - 1.0) / own_pct;
                if change.regression && share_left < LEAST_SHARE_LEFT {
                    change.new = false;
                }
            }
        }
    }
}

fn point(run: &Run, search: Option<&Search>) -> Point {
    let job = run.entry.job;
    Point {
        unix: job.began(),
        commit: job.commit().map(str::to_owned),
        hosts: run.entry.hosts.clone(),
        path: job.path.clone(),
        value: run.value,
        verdict: job.verdict,
        set_aside: run.entry.set_aside().map(str::to_owned),
        level: search.map(|search| search.level_at(run.place)),
    }
}

fn doubt(score: &Score, entries: &[Entry], all: &[Run], search: Option<&Search>) -> Option<String> {
    let subject = &score.subject;
    let runs_without = entries.len() - 1 - all.last()?.place;
    let newest = entries.last()?;
    let Some(search) = search else {
        let counting = all
            .iter()
            .filter(|run| run.entry.standing == Standing::Counts);
        return Some(format!(
            "the history is too short: it has {} to go by, and a step takes {} to find",
            count(counting.count() as u64, "run"),
            2 * LEAST_RUNS
        ));
    };
    if let Some(reason) = newest.set_aside() {
        return Some(format!(
            "the newest run, {}, is set aside ({reason})",
            newest.job.path
        ));
    }
    if runs_without > 0 {
        return Some(format!(
            "the newest run, {}, lacks {subject}",
            newest.job.path
        ));
    }
    let run = search.newest_that_stands_out()?;
    Some(format!(
        "{subject} is {} in the newest run, against {} before. It takes {LEAST_RUNS} runs to tell a step from a spike",
        score.meaning.in_units(run.value),
        score.meaning.in_units(search.level_at(run.place))
    ))
}

fn names_a_side(sentence: &str) -> bool {
    let mut words = sentence.split([' ', '\'', ',', '.']);
    words.any(|word| Side::BOTH.iter().any(|side| side.name() == word))
}

fn message(found: &Found) -> String {
    let commits = found
        .between
        .map(|run| run.entry.job.commit().map(short_commit));
    let between = match commits.both() {
        Some(commits) if commits.a != commits.b => {
            format!(", between {} and {}", commits.a, commits.b)
        }
        _ => String::new(),
    };
    let mut hosts = Vec::from_iter(found.hosts.iter().take(MOST_HOSTS_NAMED).cloned());
    if found.hosts.len() > hosts.len() {
        hosts.push(format!("{} more", found.hosts.len() - hosts.len()));
    }
    let on_hosts = if hosts.is_empty() {
        String::new()
    } else {
        format!(" on {}", listed(&hosts))
    };
    let answer = match found.step.conclusion {
        Conclusion::Workload if found.new_arguments.is_some() => {
            format!("it was the code or its arguments{between}")
        }
        Conclusion::Workload => format!("it was the code{between}"),
        Conclusion::Machine => format!("it was the machine{on_hosts}"),
        _ => format!("it is unclear what changed{on_hosts}{between}"),
    };
    let mut sentences = vec![found.step.went.clone(), sentence(&answer)];
    sentences.extend(found.new_arguments.clone());
    sentences.extend(found.step.causes.iter().cloned());
    sentences.join(" ")
}

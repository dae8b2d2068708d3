//! One measure of one benchmark over time, and its changes.

use serde::Serialize;

use super::history::{Entry, Standing};
use super::runners::Run;
use super::segment::LEAST_RUNS;
use super::steps::{Found, Search};
use crate::analysis::compare::{Better, Compare, Conclusion, Meaning, Score};
use crate::analysis::result::Verdict;
use crate::text::{count, listed, sentence, short_commit};

/// A step is new until it has been known for this many runs.
const NEW_FOR_RUNS: usize = 3;
/// Runs of one commit that are this close to the newest came together, and count as one.
const BATCH_S: f64 = 12.0 * 3600.0;
/// A small step takes some runs to show, but not more than this.
const OLDEST_NEW_RUNS: usize = 15;
/// With more runs, the same step can be placed this many runs earlier or later.
const SAME_STEP_RUNS: usize = 4;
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
            doubt: doubt(score, entries, &all, search.as_ref()),
        };
        let Some(search) = search else {
            return series;
        };
        let news = News::of(entries, &usable, score, terms);
        for found in search.steps() {
            let point = all.partition_point(|run| run.place < found.between.b.place);
            series
                .changes
                .push(series.change(&found, point, news.has(&found)));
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
            names_sides: step.names_sides,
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

/// What was known before the newest runs came.
struct News {
    /// No step before this place is new.
    oldest_place: usize,
    /// Each step's place and cause.
    known: Vec<(usize, Conclusion)>,
}

impl News {
    /// Runs that are set aside bring no news, so they do not age any either.
    fn of(entries: &[Entry], usable: &[Run], score: &Score, terms: &Compare) -> News {
        let counting = Vec::from_iter(
            usable
                .iter()
                .filter(|run| run.entry.standing == Standing::Counts),
        );
        let newest = entries[entries.len() - 1].job;
        let is_of_batch = |run: &&&Run| {
            let job = run.entry.job;
            job.commit().is_some()
                && job.commit() == newest.commit()
                && newest.began() - job.began() < BATCH_S
        };
        let batch = counting.iter().rev().take_while(is_of_batch).count();
        let place_back = |runs: usize| counting[counting.len().saturating_sub(runs)].place;

        let first_new = place_back(batch.max(NEW_FOR_RUNS));
        let earlier = &usable[..usable.partition_point(|run| run.place < first_new)];
        let steps = Search::new(earlier, score, terms).map(|search| search.steps());
        let steps = steps.unwrap_or_default().into_iter();
        let is_retired = usable[usable.len() - 1].place + OLDEST_NEW_RUNS < entries.len();
        News {
            oldest_place: if is_retired {
                entries.len()
            } else {
                place_back(batch + OLDEST_NEW_RUNS)
            },
            known: steps
                .map(|found| (found.between.b.place, found.step.conclusion))
                .collect(),
        }
    }

    fn has(&self, found: &Found) -> bool {
        let place = found.between.b.place;
        let is_it = |&(other, cause): &(usize, Conclusion)| {
            cause == found.step.conclusion && other.abs_diff(place) <= SAME_STEP_RUNS
        };
        place >= self.oldest_place && !self.known.iter().any(is_it)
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

/// A measure that the benchmark has long stopped to give raises none.
fn doubt(score: &Score, entries: &[Entry], all: &[Run], search: Option<&Search>) -> Option<String> {
    let subject = &score.subject;
    let runs_without = entries.len() - 1 - all.last()?.place;
    let newest = entries.last()?;
    if runs_without > NEW_FOR_RUNS {
        return None;
    }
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
        Conclusion::Workload => format!("it was the code{between}"),
        Conclusion::Machine => format!("it was the machine{on_hosts}"),
        _ => format!("it is unclear what changed{on_hosts}{between}"),
    };
    let mut sentences = vec![found.step.went.clone(), sentence(&answer)];
    sentences.extend(found.step.causes.iter().cloned());
    sentences.join(" ")
}

//! The answer of `trend`, and the steps to it.

use serde::Serialize;

use super::benchmarks::tell_apart;
use super::history::{Entry, entries};
use super::segment::LEAST_RUNS;
use super::series::{Series, TrendChange};
use crate::Error;
use crate::analysis::compare::{Compare, Conclusion, FailOn, Score};
use crate::analysis::result::Analysis;
use crate::format::FORMAT;
use crate::text::{percent, sentence};

/// Of one benchmark.
const MOST_SERIES: usize = 500;
/// A benchmark has stopped if the others went on for this many of its longest pauses, and a week.
const PAUSES_TO_STOP: f64 = 3.0;
const WEEK_S: f64 = 7.0 * 86_400.0;
/// `same` needs a scatter of at most this many times the tolerance.
const NOISE_ROOM: f64 = 2.0;

const GUESSED: &str = "The benchmarks were told apart by their commands and labels. To name them \
    yourself, record each with --label benchmark=NAME, or give --by another label.";

/// Serialised, it is `trend --format json`.
#[derive(Serialize)]
pub(crate) struct Trend {
    format: u64,
    /// Of the newest runs.
    pub(crate) conclusion: Conclusion,
    /// Some new change is one.
    pub(crate) regression: bool,
    /// In the order of time.
    pub(crate) changes: Vec<TrendChange>,
    /// Why the newest runs cannot be judged, in sentences.
    pub(crate) doubts: Vec<String>,
    pub(crate) notes: Vec<String>,
    pub(crate) set_aside: Vec<SetAside>,
    pub(crate) series: Vec<Series>,
}

#[derive(Serialize)]
pub(crate) struct SetAside {
    pub(crate) path: String,
    pub(crate) unix: f64,
    pub(crate) hosts: Vec<String>,
    pub(crate) reason: String,
}

impl Trend {
    /// `by` is the label that tells benchmarks apart. `missing` says what could not be read.
    pub(crate) fn of(
        jobs: &[Analysis],
        by: Option<&str>,
        terms: &Compare,
        missing: Vec<String>,
    ) -> Result<Trend, Error> {
        terms.check_names(jobs)?;
        let mut trend = Trend {
            format: FORMAT,
            conclusion: Conclusion::Same,
            regression: false,
            changes: Vec::new(),
            doubts: missing.iter().map(|doubt| sentence(doubt)).collect(),
            notes: Vec::new(),
            set_aside: Vec::new(),
            series: Vec::new(),
        };
        let (mut dated, undated): (Vec<_>, Vec<_>) =
            jobs.iter().partition(|job| job.origin_unix.is_some());
        for job in undated {
            trend.doubts.push(format!(
                "{} has no sample with a date, so it is left out.",
                job.path
            ));
        }
        dated.sort_by(|a, b| a.began().total_cmp(&b.began()));
        // Not the very newest: a run or two with a wrong date must not retire the other benchmarks.
        let recent = dated.iter().rev().nth(LEAST_RUNS - 1);
        let recent_unix = recent.map_or(0.0, |job| job.began());

        let benchmarks = tell_apart(&dated, by).map_err(Error::invalid_input)?;
        if benchmarks.is_guessed {
            trend.notes.push(GUESSED.to_owned());
        }
        for (name, jobs) in &benchmarks.jobs {
            let prefix = if benchmarks.jobs.len() > 1 {
                format!("{name}: ")
            } else {
                String::new()
            };
            let mut series = trend.series_of(name, jobs, terms, &prefix);
            if has_stopped(jobs, recent_unix) {
                trend.notes.push(format!(
                    "{prefix}It has no recent runs, so it fails no gate."
                ));
                series.iter_mut().for_each(Series::make_old);
            }
            trend.add(series, &prefix);
        }
        if trend.series.is_empty() {
            trend
                .doubts
                .push("No run has a time, a count or a result to follow.".to_owned());
        }
        trend.conclude();
        Ok(trend)
    }

    pub(crate) fn fails_on(&self, gates: &[FailOn]) -> bool {
        let mut news = self.news();
        news.push((self.conclusion, self.regression));
        let is_met = |gate: &FailOn| {
            news.iter()
                .any(|&(cause, is_loss)| gate.is_met_by(cause, is_loss))
        };
        gates.iter().any(is_met)
    }

    /// Each new change's cause, and whether it is a regression. Doubts are an unclear one.
    fn news(&self) -> Vec<(Conclusion, bool)> {
        let changes = self.changes.iter().filter(|change| change.new);
        let mut news = Vec::from_iter(changes.map(|change| (change.cause, change.regression)));
        if !self.doubts.is_empty() {
            news.push((Conclusion::Unclear, false));
        }
        news
    }

    fn series_of(
        &mut self,
        name: &str,
        jobs: &[&Analysis],
        terms: &Compare,
        prefix: &str,
    ) -> Vec<Series> {
        let entries = entries(jobs);
        self.set_aside
            .extend(entries.iter().filter_map(SetAside::of));
        // The newest run says which measure matters most.
        let newest_first = Vec::from_iter(jobs.iter().rev().copied());
        let mut scores = Score::all(&newest_first, terms);
        if scores.len() > MOST_SERIES {
            let doubt = format!(
                "Only {MOST_SERIES} of its {} measures are followed. Name one with --score.",
                scores.len()
            );
            self.doubts.push(format!("{prefix}{doubt}"));
            scores.truncate(MOST_SERIES);
        }
        let values = Vec::from_iter(jobs.iter().map(|job| Score::values(&scores, job)));
        let benchmark = Some(name.to_owned()).filter(|name| !name.is_empty());
        let mut series = Vec::new();
        for (number, score) in scores.iter().enumerate() {
            let own = values.iter().map(|of_job| of_job[number]);
            series.push(Series::of(benchmark.clone(), score, &entries, own, terms));
        }
        // As in a comparison, only the noise of the one that matters most holds up the answer.
        if let Some(lead) = series.first_mut()
            && lead.scatter > NOISE_ROOM * terms.tolerance
        {
            lead.doubt.get_or_insert(format!(
                "{} scatters by {} from run to run, which can hide a step. Give a wider --tolerance, or make the runs steadier",
                lead.subject,
                percent(lead.scatter)
            ));
        }
        series
    }

    fn add(&mut self, series: Vec<Series>, prefix: &str) {
        for one in series {
            let doubt = one
                .doubt
                .as_ref()
                .map(|doubt| format!("{prefix}{}", sentence(doubt)));
            if let Some(doubt) = doubt.filter(|doubt| !self.doubts.contains(doubt)) {
                self.doubts.push(doubt);
            }
            self.changes.extend(one.changes.iter().cloned());
            self.series.push(one);
        }
    }

    fn conclude(&mut self) {
        self.changes.sort_by(|a, b| a.unix.total_cmp(&b.unix));
        self.set_aside.sort_by(|a, b| a.unix.total_cmp(&b.unix));
        let most_urgent = self
            .news()
            .into_iter()
            .max_by_key(|&(cause, is_loss)| cause.urgency(is_loss));
        (self.conclusion, self.regression) = most_urgent.unwrap_or((Conclusion::Same, false));
    }
}

impl SetAside {
    fn of(entry: &Entry) -> Option<SetAside> {
        Some(SetAside {
            reason: entry.set_aside()?.to_owned(),
            path: entry.job.path.clone(),
            unix: entry.job.began(),
            hosts: entry.hosts.clone(),
        })
    }
}

fn has_stopped(jobs: &[&Analysis], recent_unix: f64) -> bool {
    let pauses = jobs
        .windows(2)
        .map(|pair| pair[1].began() - pair[0].began());
    let longest_s = pauses.fold(0.0, f64::max);
    let silent_s = recent_unix - jobs.last().map_or(recent_unix, |job| job.began());
    silent_s > (PAUSES_TO_STOP * longest_s).max(WEEK_S)
}

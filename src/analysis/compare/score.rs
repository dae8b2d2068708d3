//! The one measure that matters most, and what it cost in each run.

use std::collections::BTreeMap;

use serde::Serialize;

use super::changes::{Change, changes};
use super::deciding::deciding;
use super::meaning::{Better, Kind, Meaning};
use super::measure_id::MeasureId;
use super::measures::measures;
use super::noise::Interval;
use super::phrases::subject;
use super::sides::{Runs, Sides};
use super::spoiled;
use super::terms::Compare;
use crate::analysis::result::Analysis;
use crate::format::UNMARKED_NAME;

#[derive(Clone, Debug)]
pub(crate) struct Score {
    id: MeasureId,
    pub(crate) phase: Option<String>,
    pub(crate) meaning: Meaning,
    pub(crate) better: Option<Better>,
    /// For people.
    pub(crate) subject: String,
}

/// Over the repeats that count. Each is `None` unless all of them have it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Figures {
    pub(crate) repeats: usize,
    pub(crate) score: Option<Interval>,
    /// These are of the score's phase.
    pub(crate) energy_j: Option<Interval>,
    pub(crate) clock_mhz: Option<Interval>,
    /// A rate's counts for each joule. For a time, how often its work can be done with one.
    pub(crate) work_per_j: Option<Interval>,
}

/// Of one repeat, as for [`Figures`].
#[derive(Clone, Debug)]
pub(crate) struct RunFigures {
    pub(crate) path: String,
    pub(crate) score: Option<f64>,
    pub(crate) energy_j: Option<f64>,
    pub(crate) clock_mhz: Option<f64>,
    /// The rule by which the machine spoiled it, if it does not count.
    pub(crate) set_aside_by: Option<String>,
}

/// One of a job's own numbers, for scripts.
#[derive(Serialize)]
pub(crate) struct Listed {
    name: String,
    phase: Option<String>,
    value: f64,
    better: Option<Better>,
}

pub(crate) fn listed_measures(job: &Analysis) -> Vec<Listed> {
    let mut listed = Vec::new();
    for measure in measures(job) {
        let meaning = measure.id.meaning();
        if meaning.kind.is_outcome() {
            listed.push(Listed {
                name: measure.id.to_string(),
                phase: measure.phase,
                value: measure.value,
                better: meaning.better,
            });
        }
    }
    listed
}

/// What one run spent on the score's phase.
struct Spent {
    /// In each of its repeats.
    joules: Option<f64>,
    watts: Option<f64>,
    clock_mhz: Option<f64>,
}

impl Figures {
    pub(crate) fn of(repeats: &[Analysis], score: Option<&Score>) -> Figures {
        let kept = spoiled::sort(repeats).kept;
        let over_all = |figure: fn(&Score, &Analysis) -> Option<f64>| {
            let values: Option<Vec<f64>> = kept.iter().map(|job| figure(score?, job)).collect();
            Interval::of(values?)
        };
        Figures {
            repeats: kept.len(),
            score: over_all(Score::value),
            energy_j: over_all(|score, job| score.spent(job).joules),
            clock_mhz: over_all(|score, job| score.spent(job).clock_mhz),
            work_per_j: over_all(Score::work_per_j),
        }
    }
}

impl RunFigures {
    pub(crate) fn of_each(repeats: &[Analysis], score: &Score) -> Vec<RunFigures> {
        let set_aside = spoiled::sort(repeats).set_aside;
        let mut runs = Vec::new();
        for job in repeats {
            let spent = score.spent(job);
            let entry = set_aside.iter().find(|entry| entry.path == job.path);
            runs.push(RunFigures {
                path: job.path.clone(),
                score: score.value(job),
                energy_j: spent.joules,
                clock_mhz: spent.clock_mhz,
                set_aside_by: entry.map(|entry| entry.rule.clone()),
            });
        }
        runs
    }
}

impl Score {
    /// `None` if the runs have nothing that could be compared.
    pub(crate) fn of(repeats: &[Analysis], terms: &Compare) -> Option<Score> {
        Score::all(&[repeats.first()?], terms).into_iter().next()
    }

    /// Every measure of these runs that would decide a comparison, the one that matters most first.
    pub(crate) fn all(runs: Runs, terms: &Compare) -> Vec<Score> {
        let sides = Sides { a: runs, b: runs };
        let mut changes = changes(sides, None, terms.tolerance);
        terms.direct(&mut changes);
        let mut scores = Vec::new();
        for index in deciding(&changes, sides, terms) {
            let change = &changes[index];
            scores.push(Score {
                id: change.id.clone(),
                phase: change.phase.clone(),
                meaning: change.meaning,
                better: change.better,
                subject: subject(change),
            });
        }
        scores
    }

    /// One job's value of each.
    pub(crate) fn values(scores: &[Score], job: &Analysis) -> Vec<Option<f64>> {
        let measures = measures(job);
        let by_name =
            BTreeMap::from_iter(measures.iter().map(|it| ((&it.id, &it.phase), it.value)));
        let value_of = |score: &Score| by_name.get(&(&score.id, &score.phase)).copied();
        scores.iter().map(value_of).collect()
    }

    pub(super) fn is_of(&self, change: &Change) -> bool {
        change.id == self.id && change.phase == self.phase
    }

    pub(crate) fn name(&self) -> String {
        self.id.to_string()
    }

    fn value(&self, job: &Analysis) -> Option<f64> {
        let mut measures = measures(job).into_iter();
        let measure =
            measures.find(|measure| measure.id == self.id && measure.phase == self.phase)?;
        Some(measure.value)
    }

    fn spent(&self, job: &Analysis) -> Spent {
        // A result outside any phase is about the whole run.
        let is_afterthought =
            matches!(self.id, MeasureId::Result(_)) && self.phase.as_deref() == Some(UNMARKED_NAME);
        let mut phases = job.phases.iter();
        match phases.find(|phase| Some(&phase.name) == self.phase.as_ref()) {
            Some(phase) if !is_afterthought => Spent {
                joules: phase
                    .energy_j
                    .map(|joules| joules / phase.repeats.max(1) as f64),
                watts: phase.energy_j.map(|joules| joules / phase.duration_s),
                clock_mhz: phase.pace.and_then(|pace| pace.clock_mhz),
            },
            _ => Spent {
                joules: job.energy_j,
                watts: job
                    .energy_j
                    .zip(job.duration_s)
                    .map(|(joules, seconds)| joules / seconds),
                clock_mhz: job.pace.and_then(|pace| pace.clock_mhz),
            },
        }
    }

    fn work_per_j(&self, job: &Analysis) -> Option<f64> {
        let value = self.value(job)?;
        let per_s = match self.meaning.kind {
            Kind::Rate => value,
            Kind::Time => 1.0 / self.meaning.in_base_unit(value),
            _ => return None,
        };
        Some(per_s / self.spent(job).watts?).filter(|work| work.is_finite())
    }
}

//! One job's measures on their own: those of a name, and those that lead its summary.

use std::collections::BTreeSet;

use super::deciding::rank;
use super::meaning::{Kind, Meaning};
use super::measure_id::MeasureId;
use super::measures::{LEAST_RATE_TIME_S, Measure, measures};
use super::terms::no_such_measure;
use crate::analysis::result::{Analysis, PhaseSummary};
use crate::analysis::thresholds::RELIABLE_ENERGY_S;
use crate::format::{EventKind, MEASURED_PHASE, UNMARKED_NAME};
use crate::text::duration;

/// Recent NVIDIA cards average their power over this long, so so much of a window is another's.
const SENSOR_BLUR_S: f64 = 1.0;
/// Our own Python module stores these beside any benchmark.
const NO_RESULT_OF_THE_JOB: &str = "torch_peak_";

/// Something that the job achieved or spent.
pub(crate) struct Outcome {
    pub(crate) id: MeasureId,
    /// `None` for the whole run, and for the time outside the phases.
    pub(crate) phase: Option<String>,
    /// Of that phase, or of the run.
    pub(crate) seconds: f64,
    /// For a result, the mean of its values.
    pub(crate) value: f64,
    /// For a result that was given more than once.
    pub(crate) range: Option<Range>,
    /// By how much an energy may be off, because its time is short.
    pub(crate) leeway: f64,
    /// It is made from marks, of which some are lost.
    pub(crate) may_be_short: bool,
    /// For a rate: what one of its count cost.
    pub(crate) joules_each: Option<f64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub(crate) values: u64,
    pub(crate) min: f64,
    pub(crate) max: f64,
}

impl Outcome {
    fn of(measure: &Measure, job: &Analysis) -> Outcome {
        let phase = phase_of(measure, job);
        let seconds = phase.map_or(job.duration_s.unwrap_or(0.0), |phase| phase.duration_s);
        let mut outcome = Outcome {
            id: measure.id.clone(),
            phase: measure.phase.clone().filter(|name| name != UNMARKED_NAME),
            seconds,
            value: measure.value,
            range: None,
            leeway: 0.0,
            may_be_short: false,
            joules_each: None,
        };
        let is_energy = matches!(measure.id, MeasureId::Energy | MeasureId::EnergyPerCount(_));
        if is_energy && seconds < RELIABLE_ENERGY_S {
            outcome.leeway = measure.value.abs() * SENSOR_BLUR_S / seconds;
        }
        match (&measure.id, phase) {
            (MeasureId::Result(key), Some(phase)) => {
                outcome.range = range_of(phase, key);
                // A value such as NaN makes its mark malformed.
                let has_skipped = job.errors.contains_key(EventKind::BadMark.name());
                outcome.may_be_short = job.has_lost_marks || has_skipped;
            }
            (MeasureId::Count(_), Some(phase)) => {
                outcome.may_be_short = job.has_lost_marks || phase.has_short_counts;
            }
            (MeasureId::Rate(key), Some(phase)) => {
                outcome.joules_each = phase.energy_per_count_j.get(key).copied();
            }
            (MeasureId::Duration, Some(_)) => outcome.may_be_short = job.has_lost_marks,
            _ => {}
        }
        outcome
    }

    pub(crate) fn meaning(&self) -> Meaning {
        self.id.meaning()
    }
}

fn phase_of<'a>(measure: &Measure, job: &'a Analysis) -> Option<&'a PhaseSummary> {
    let name = measure.phase.as_ref()?;
    job.phases.iter().find(|phase| phase.name == *name)
}

fn range_of(phase: &PhaseSummary, key: &str) -> Option<Range> {
    let values = phase.result_values.get(key)?;
    let spread = values.spread()?;
    Some(Range {
        values: values.count(),
        min: spread.min,
        max: spread.max,
    })
}

/// As for `--score`: the whole run's, else the measured phase's, else all. An error says why there
/// is none.
pub(crate) fn outcomes_named(name: &str, job: &Analysis) -> Result<Vec<Outcome>, String> {
    let mut all = measures(job);
    all.retain(|measure| measure.id.meaning().kind.is_outcome());
    let with_name = |name: &str| Vec::from_iter(all.iter().filter(|it| it.id.to_string() == name));
    let mut named = with_name(name);
    if named.is_empty() {
        named = with_name(&MeasureId::Result(name.to_owned()).to_string());
    }
    for phase in [None, Some(MEASURED_PHASE)] {
        if named.iter().any(|it| it.phase.as_deref() == phase) {
            named.retain(|it| it.phase.as_deref() == phase);
        }
    }
    for phase in &job.phases {
        let is_meant = phase.name == MEASURED_PHASE || !has_measured(job);
        let is_there = named
            .iter()
            .any(|it| it.phase.as_ref().is_none_or(|it| *it == phase.name));
        if is_meant
            && !is_there
            && let Some(why) = why_undivided(name, phase)
        {
            return Err(format!("{} has no {name}: {why}", phase.name));
        }
    }
    if let Some(&stray) = named.iter().find(|it| is_beside_the_point(it, job)) {
        let phase = stray.phase.as_deref().unwrap_or_default();
        named.retain(|it| !is_beside_the_point(it, job));
        if named.is_empty() {
            return Err(format!(
                "{MEASURED_PHASE} has no {name}. For that of {phase}, give --phase"
            ));
        }
    }
    if named.is_empty() {
        let names = BTreeSet::from_iter(all.iter().map(|it| it.id.to_string()));
        return Err(no_such_measure(name, &names));
    }
    Ok(named.iter().map(|it| Outcome::of(it, job)).collect())
}

fn has_measured(job: &Analysis) -> bool {
    job.phases.iter().any(|phase| phase.name == MEASURED_PHASE)
}

/// In a job that has `measure`: a warm-up's result, or a count that is divided by another phase.
/// A result that is given afterwards is the benchmark's.
fn is_beside_the_point(measure: &Measure, job: &Analysis) -> bool {
    let Some(phase) = measure
        .phase
        .as_deref()
        .filter(|&name| name != MEASURED_PHASE)
    else {
        return false;
    };
    let mut earlier = job.phases.iter().take_while(|it| it.name != MEASURED_PHASE);
    let is_warm_up = phase != UNMARKED_NAME && earlier.any(|it| it.name == phase);
    let is_quotient = matches!(
        measure.id,
        MeasureId::Rate(_) | MeasureId::EnergyPerCount(_)
    );
    has_measured(job) && (is_warm_up || is_quotient)
}

/// If `name` would be made from one of the phase's counts.
fn why_undivided(name: &str, phase: &PhaseSummary) -> Option<String> {
    let key = phase.counts.keys().find(|&key| {
        let quotients = [MeasureId::Rate, MeasureId::EnergyPerCount];
        quotients
            .iter()
            .any(|id| id(key.clone()).to_string() == name)
    })?;
    Some(if phase.duration_s <= LEAST_RATE_TIME_S {
        format!("it lasted only {}", duration(phase.duration_s))
    } else if phase.counts_per_s.contains_key(key) {
        "its energy was not read, or its count is 0".to_owned()
    } else {
        "marks may be missing, or only part of it is in view".to_owned()
    })
}

/// The rates or results that matter most, in order: of one phase, and all of one kind.
pub(crate) fn leading_outcomes(job: &Analysis) -> Vec<Outcome> {
    let mut own = measures(job);
    own.retain(|measure| match &measure.id {
        MeasureId::Rate(_) => measure.id.meaning().kind == Kind::Rate,
        MeasureId::Result(key) => !key.starts_with(NO_RESULT_OF_THE_JOB),
        _ => false,
    });
    own.retain(|measure| !is_beside_the_point(measure, job));
    let rank_of = |it: &Measure| rank(&it.id, it.id.meaning(), it.phase.as_deref(), job);
    own.sort_by_cached_key(rank_of);
    let Some(first) = own.first() else {
        return Vec::new();
    };
    let peers = own
        .iter()
        .filter(|it| it.phase == first.phase && rank_of(it) == rank_of(first));
    peers.map(|it| Outcome::of(it, job)).collect()
}

//! Caveats that are no findings.

use std::collections::BTreeSet;

use crate::align::Outline;
use crate::analysis::facts::{Facts, Gpu, Phases, RunFacts};
use crate::analysis::result::{Happening, PhaseSummary};
use crate::analysis::thresholds::RELIABLE_ENERGY_S;
use crate::format::{Bearing, EventKind, MEASURED_PHASE, UNMARKED_NAME, Unwatched};
use crate::text::{duration, joules, listed, percent};

/// The counter and integrated power are compared from this much time, and may differ by this share.
const LEAST_COMPARED_S: f64 = 1.0;
const MOST_DISAGREEMENT: f64 = 0.2;
/// The share of a GPU's time that its energy must cover.
const LEAST_ENERGY_COVER: f64 = 0.95;
/// Marks that fall between ticks are worth a note from this much time, and this share of the run.
const LEAST_BLUR_S: f64 = 0.5;
const LEAST_BLUR_SHARE: f64 = 0.05;
const MOST_CUT_PHASES: usize = 10;
const MOST_RESULT_REMARKS: usize = 10;

const LATE_MARKS: &str = "some marks arrived after their stamps. The phases' times and energies \
    follow the stamps, but their readings here follow each mark's arrival";
const BLURRED_PHASES: &str = "phases changed faster than the GPUs were read, so each one's energy \
    and readings are mixed with its neighbours'. Their times and the run's total are right. Use \
    longer phases";
const NO_TIMES: &str = "the log has no times, so the rules take each row as 1 s. For durations and \
    energy, give --interval";
const DROPPED_NUMBERS: &str =
    "the marks hold over 20,000 different counts and results; later ones are left out";

pub(super) fn notes(facts: &Facts, phases: &Phases, outline: &Outline) -> Vec<String> {
    let mut notes = of_runs(&facts.runs);
    if outline.late_marks.matter() {
        notes.push(LATE_MARKS.into());
    }
    notes.extend(disagreeing_energy(facts));
    notes.extend(partial_energy(facts));
    notes.extend(shared_dies(facts));
    notes.extend(facts.unwatched(Unwatched::Xids));
    notes.extend(of_events(facts));
    notes.extend(on_results(facts));
    for name in phases
        .without_rates(&outline.phases)
        .iter()
        .take(MOST_CUT_PHASES)
    {
        notes.push(format!(
            "only part of the phase {name} is in view, so its counts are not divided by its time \
             or energy"
        ));
    }
    if facts.unselected_gpus > 0 && phases.has_counts() {
        notes.push("joules per count are for the chosen GPUs alone".into());
    }
    if phases.has_dropped_numbers() {
        notes.push(DROPPED_NUMBERS.into());
    }
    notes.extend(facts.account.notes.iter().cloned());
    notes
}

/// Each once, however many runs it concerns.
fn of_runs(runs: &[RunFacts]) -> Vec<String> {
    let mut distinct: BTreeSet<&str> = BTreeSet::new();
    for run in runs {
        distinct.extend(run.condition.notes.iter().map(String::as_str));
        let seconds = run.span.unwrap_or_default().seconds();
        if run.blurred_s > LEAST_BLUR_S.max(seconds * LEAST_BLUR_SHARE) {
            distinct.insert(BLURRED_PHASES);
        }
    }
    let mut notes: Vec<String> = distinct.into_iter().map(str::to_owned).collect();
    if runs
        .iter()
        .any(|run| !run.is_timed && run.overview.samples > 1)
    {
        notes.push(NO_TIMES.into());
    }
    notes
}

/// The most time that any GPU's energy covers.
fn longest_energy_s(facts: &Facts) -> Option<f64> {
    let measured = facts
        .gpus
        .iter()
        .filter(|gpu| gpu.energy.is_known() && gpu.is_timed);
    measured.map(|gpu| gpu.energy.covered_s).reduce(f64::max)
}

pub(super) fn short_window(facts: &Facts) -> Option<String> {
    let seconds = longest_energy_s(facts)?;
    if seconds >= RELIABLE_ENERGY_S {
        return None;
    }
    Some(format!(
        "{} is too short for the power sensor: energy is reliable from {RELIABLE_ENERGY_S} s",
        duration(seconds)
    ))
}

/// A total is often printed just after the line that ends the phase.
pub(super) fn stray_count(phases: &[PhaseSummary]) -> Option<String> {
    let named = |name: &str| phases.iter().find(|phase| phase.name == name);
    let measured = named(MEASURED_PHASE)?;
    let mut keys = named(UNMARKED_NAME)?.counts.keys();
    let key = keys.find(|&key| !measured.counts.contains_key(key))?;
    Some(format!(
        "the count `{key}` was given outside {MEASURED_PHASE}, so it is divided by the unmarked time. \
         Give it before that phase ends"
    ))
}

/// Names those whose energy per count is shown.
pub(super) fn short_phases(phases: &[PhaseSummary]) -> Option<String> {
    let mut named = Vec::new();
    for phase in phases {
        if !phase.energy_per_count_j.is_empty() && phase.duration_s < RELIABLE_ENERGY_S {
            named.push(format!("{} ({})", phase.name, duration(phase.duration_s)));
        }
    }
    if named.len() > MOST_CUT_PHASES {
        let more = named.split_off(MOST_CUT_PHASES).len();
        named.push(format!("{more} more"));
    }
    if named.is_empty() {
        return None;
    }
    Some(format!(
        "the energy per count of {} is rough: the power sensor needs a phase of {RELIABLE_ENERGY_S} s",
        listed(&named)
    ))
}

fn disagreeing_energy(facts: &Facts) -> Option<String> {
    let disagrees = |gpu: &Gpu| {
        gpu.energy.covered_s >= LEAST_COMPARED_S && gpu.energy.disagreement() > MOST_DISAGREEMENT
    };
    let gpus = facts.name_those(disagrees)?;
    let first = &facts.gpus.iter().find(|gpu| disagrees(gpu))?.energy;
    Some(format!(
        "the energy counter and integrated power disagree on {gpus} ({} against {}, {} apart). \
         The counter is used",
        joules(first.counted_j),
        joules(first.integrated_j),
        percent(first.disagreement())
    ))
}

fn partial_energy(facts: &Facts) -> Option<String> {
    // With no figure at all, nothing can be left out of it.
    longest_energy_s(facts)?;
    let gpus = facts.name_those(|gpu| {
        let own_time_s = gpu.observed_s + gpu.holes.seconds;
        gpu.energy.covered_s < LEAST_ENERGY_COVER * own_time_s
            && !is_counted_by_first_die(gpu, facts)
    })?;
    Some(format!(
        "the energy figure leaves out some or all of the time of {gpus}"
    ))
}

fn is_counted_by_first_die(gpu: &Gpu, facts: &Facts) -> bool {
    let is_first_die = |other: &Gpu| other.host == gpu.host && other.device.gpu_die == Some(0);
    gpu.device.gpu_die == Some(1) && facts.gpus.iter().any(is_first_die)
}

fn shared_dies(facts: &Facts) -> Option<String> {
    let gpus = facts.name_those(|gpu| gpu.device.gpu_die.is_some())?;
    Some(format!(
        "an MI250's first die reports power and energy for both, and its second none. That \
         concerns {gpus}"
    ))
}

/// Each once, since every rank may say the same.
fn on_results(facts: &Facts) -> Vec<String> {
    let mut notes = Vec::new();
    for Happening { event, .. } in &facts.events {
        let is_new = !notes.contains(&event.message) && notes.len() < MOST_RESULT_REMARKS;
        if event.kind() == Some(EventKind::ResultRemark) && is_new {
            notes.push(event.message.clone());
        }
    }
    notes
}

/// The first error has a place of its own in a summary.
fn of_events(facts: &Facts) -> Vec<String> {
    let mut notes = Vec::new();
    for &kind in EventKind::ALL {
        if kind.has(Bearing::Noted)
            && let Some(message) = facts.first_message(&[kind])
            && facts.first_error() != Some(message)
        {
            notes.push(message.clone());
        }
    }
    notes
}

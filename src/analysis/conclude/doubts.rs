//! Why the evidence is not enough to call a run clean.

use crate::analysis::facts::{Facts, Gpu, RunFacts};
use crate::analysis::thresholds::{CLEAN_SAMPLES, Thresholds};
use crate::format::EventKind;
use crate::text::{count, duration, offset, percent_at_most};

/// From this much, a low clock that may or may not be idling leaves the run in doubt.
const LEAST_UNSURE_S: f64 = 10.0;

pub(super) const LATE_MARKS: &str = "marks arrived after their stamps, so these may not be the \
    phase's samples: judge the recording's file, or give --from and --to";

pub(super) fn unknown_reasons(facts: &Facts, thresholds: &Thresholds, samples: u64) -> Vec<String> {
    if facts.missed_records > 0 {
        return vec![format!(
            "the live analysis fell behind and missed {}: run `gpu-record summary` on the recording",
            count(facts.missed_records, "line")
        )];
    }
    if samples == 0 {
        return vec!["the window holds no samples".into()];
    }
    if facts.gpus.is_empty() {
        return vec![why_no_gpu(facts)];
    }
    let mut reasons = Vec::new();
    reasons.extend(facts.runs.iter().find_map(|run| run.missing_gpus.clone()));
    reasons.extend(unread_gpus(facts));
    reasons.extend(unwatched_throttling(facts, thresholds));
    reasons.extend(too_little_work(facts, thresholds));
    reasons
}

fn why_no_gpu(facts: &Facts) -> String {
    let causes = [EventKind::GpuUnavailable, EventKind::GpuStalled];
    match facts.first_message(&causes) {
        Some(message) => message.clone(),
        None => "no GPU was recorded".into(),
    }
}

/// Every GPU must have been read from the window's start to its end.
fn unread_gpus(facts: &Facts) -> Vec<String> {
    let mut reasons = Vec::new();
    if let Some(gpus) = facts.name_those(|gpu| gpu.metrics.is_empty()) {
        reasons.push(format!("{gpus} gave no reading"));
    }
    if let Some(gpus) = facts.name_those(|gpu| gpu.unread_until.is_some()) {
        let first_readings = facts.gpus.iter().filter_map(|gpu| gpu.unread_until);
        reasons.push(format!(
            "{gpus} joined {} late, so the start and its energy are missing. To wait for a slow \
             driver, give a longer --start-timeout",
            duration(first_readings.fold(0.0, f64::max))
        ));
    }
    if let Some(gpus) = facts.name_those(|gpu| gpu.unread_since.is_some()) {
        let last_readings = facts.gpus.iter().filter_map(|gpu| gpu.unread_since);
        reasons.push(format!(
            "{gpus} gave no full reading after {}, so the end is missing",
            offset(last_readings.fold(f64::INFINITY, f64::min))
        ));
    }
    reasons
}

fn unwatched_throttling(facts: &Facts, thresholds: &Thresholds) -> Option<String> {
    let any_worked = facts.gpus.iter().any(Gpu::has_worked);
    let is_unwatched = |gpu: &Gpu| {
        let matters = (gpu.may_have_worked() || !any_worked) && !gpu.metrics.is_empty();
        matters && !thresholds.is_enough_seen(gpu.share_watched_for_slowdowns())
    };
    let gpus = facts.name_those(is_unwatched)?;
    let first = facts.gpus.iter().find(|gpu| is_unwatched(gpu))?;
    let share = first.share_watched_for_slowdowns();
    let shows_heat = thresholds.is_enough_seen(first.share_watched(&first.throttled.thermal));
    let lack = if share > 0.0 {
        format!(
            "throttle reasons cover only {} of the load of",
            percent_at_most(share)
        )
    } else if shows_heat {
        "the hardware's throttle reasons are missing for".to_owned()
    } else {
        "throttle reasons are missing for".to_owned()
    };
    let mut its_runs = facts.runs.iter().filter(|run| run.host == first.host);
    let advice = if its_runs.clone().any(RunFacts::is_ours) {
        "see `gpu-record devices` for what it offers"
    } else if let Some(advice) = its_runs.find_map(|run| run.condition.throttle_advice) {
        advice
    } else if first.device.is_amd() {
        "log amd-smi's violations too (MI300 and later), or record with gpu-record"
    } else {
        "add clocks_event_reasons.active to nvidia-smi's --query-gpu, or record with gpu-record"
    };
    Some(format!(
        "{lack} {gpus}, so throttling cannot be ruled out: {advice}"
    ))
}

fn too_little_work(facts: &Facts, thresholds: &Thresholds) -> Vec<String> {
    let mut reasons = Vec::new();
    let is_blind = |gpu: &Gpu| !gpu.shows_load() && !gpu.metrics.is_empty() && !gpu.has_worked();
    if let Some(gpus) = facts.name_those(is_blind) {
        reasons.push(format!(
            "there is neither utilization nor power for {gpus}, so work would not show"
        ));
    }
    if !facts.gpus.iter().any(Gpu::has_worked) && facts.gpus.iter().any(Gpu::shows_load) {
        let is_unsure = |gpu: &Gpu| gpu.shows_load() && gpu.unsure_s > 0.0;
        reasons.push(match facts.name_those(is_unsure) {
            Some(gpus) => format!("without utilization, nothing shows whether {gpus} worked"),
            None => "no GPU worked".into(),
        });
    }
    // Without throttle reasons there is a greater doubt already.
    let may_be_slowed =
        |gpu: &Gpu| gpu.unsure_and_slow_s >= LEAST_UNSURE_S && gpu.throttled.thermal.is_observable;
    if let Some(gpus) = facts.name_those(may_be_slowed) {
        reasons.push(format!(
            "the clock of {gpus} was low, and without utilization nothing shows whether it was idle"
        ));
    }
    let least_samples = thresholds.get(CLEAN_SAMPLES);
    let is_short = |gpu: &Gpu| gpu.has_worked() && (gpu.loaded_samples as f64) < least_samples;
    if let Some(gpus) = facts.name_those(is_short) {
        reasons.push(format!(
            "{gpus} worked for under {}: run longer, or use a shorter --interval",
            count(least_samples as u64, "sample")
        ));
    }
    reasons
}

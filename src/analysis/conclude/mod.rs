//! From the facts to the verdict.

mod doubts;
mod gpus;
mod notes;
mod stories;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::collect::Ledgers;
use super::facts::{Facts, RunFacts};
use super::findings::{Finding, Level, RuleId};
use super::result::{Analysis, GpuSummary, RunOverview, Verdict};
use super::stats::tidy;
use super::thresholds::Thresholds;
use crate::align::{Outline, Stretch};
use crate::format::{Account, EventKind, FORMAT, Metric, MetricSet, SCOPE};
use crate::text::{count, offset};

pub(super) fn conclude(ledgers: Ledgers, outline: &Outline) -> Analysis {
    let Ledgers {
        thresholds,
        facts,
        phases,
        rules,
        ..
    } = ledgers;
    let judged = rules.judge(&facts, &thresholds);
    let mut findings = judged.findings;
    stories::join(&mut findings);
    findings.sort_by_key(|finding| Reverse(finding.level));
    if facts.missed_records > 0 {
        // They could be about the holes, which the recording itself does not have.
        findings.clear();
    }
    let samples = facts.runs.iter().map(|run| run.overview.samples).sum();
    let mut unknown_reasons = facts.account.doubts.clone();
    unknown_reasons.extend(doubts::unknown_reasons(&facts, &thresholds, samples));
    let abort = facts.first_message(&[EventKind::Aborted]).cloned();
    let was_aborted = abort.is_some();
    unknown_reasons.extend(abort);
    if outline.selected_phase.is_some() && outline.late_marks.matter() {
        unknown_reasons.push(doubts::LATE_MARKS.to_owned());
    }
    let mut notes = notes::notes(&facts, &phases, outline);

    let gpus = gpus::summaries(&facts, &thresholds);
    let energy_j = total_energy(&gpus);
    let has_lost_marks = phases.has_lost_marks();
    let pace = phases.pace();
    let phases = phases.summaries(outline, energy_j);
    notes.extend(notes::short_phases(&phases).or_else(|| notes::short_window(&facts)));
    notes.extend(notes::stray_count(&phases));
    let duration_s = match outline.selected_phase {
        Some(_) => phases.first().map(|phase| phase.duration_s),
        None => window_length(&facts, outline.bounds),
    };
    let outlasts_window = match outline.selected_phase {
        Some(_) => phases.iter().any(|phase| phase.is_cut),
        None => goes_on_after(&facts, outline.bounds),
    };
    let runs: Vec<RunOverview> = facts.runs.iter().map(|run| run.overview.clone()).collect();
    let deciding_run = deciding_run(&runs, &facts.account);
    let is_window_whole = is_window_whole(&facts, &findings);
    let running = facts.runs.iter().any(|run| run.is_running);
    let part = part_in_words(&facts, outline);
    Analysis {
        format: FORMAT,
        path: runs.first().map(|run| run.path.clone()).unwrap_or_default(),
        verdict: verdict(&findings, &unknown_reasons),
        complete: is_window_whole && are_files_whole(&facts) && !running,
        running,
        unknown_reasons,
        findings,
        not_checked: judged.not_checked,
        samples,
        interval_s: facts.runs.iter().find_map(|run| run.interval_s),
        error: facts.first_error().cloned(),
        errors: total_errors(&facts.runs),
        scope: SCOPE.to_owned(),
        skipped_lines: facts
            .runs
            .iter()
            .map(|run| run.condition.skipped_lines)
            .sum(),
        duration_s,
        exit_code: deciding_run.and_then(|run| run.exit_code),
        signal: deciding_run.and_then(|run| run.signal),
        energy_j,
        gpus,
        host_metrics: facts.host_metrics.statistics(),
        partly_read: partly_read_on_hosts(&facts, &thresholds),
        phases,
        runs,
        origin_unix: facts.origin_unix(),
        part,
        events: facts.events,
        notes,
        unused_files: facts.account.notes,
        has_lost_marks,
        has_late_marks: outline.late_marks.matter(),
        is_window_whole,
        pace,
        was_aborted,
        outlasts_window,
    }
}

/// Such as `the phase measure, 00:10 to 00:25, 3 of 4 GPUs`.
fn part_in_words(facts: &Facts, outline: &Outline) -> Option<String> {
    let Stretch { from, to } = outline.bounds;
    let mut parts = Vec::new();
    if let Some(phase) = &outline.selected_phase {
        parts.push(format!("the phase {phase}"));
    }
    match (from > 0.0, goes_on_after(facts, outline.bounds)) {
        (true, true) => parts.push(format!("{} to {}", offset(from), offset(to))),
        (true, false) => parts.push(format!("the time from {}", offset(from))),
        (false, true) => parts.push(format!("the time up to {}", offset(to))),
        (false, false) => {}
    }
    if outline.unselected_gpus > 0 {
        let chosen = facts.gpus.len();
        let all = count((chosen + outline.unselected_gpus) as u64, "GPU");
        parts.push(format!("{chosen} of {all}"));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// The run whose status is the job's: in its last attempt, the first that failed.
fn deciding_run<'a>(runs: &'a [RunOverview], account: &Account) -> Option<&'a RunOverview> {
    let mut last_attempt = Vec::from_iter(runs);
    last_attempt.retain(|run| match &run.run_id {
        Some(run_id) => !account.earlier_attempts.contains(run_id),
        None => true,
    });
    if last_attempt.is_empty() {
        last_attempt.extend(runs);
    }
    let failed = last_attempt.iter().find(|run| run.has_failed());
    failed.or(last_attempt.first()).copied()
}

fn verdict(findings: &[Finding], unknown_reasons: &[String]) -> Verdict {
    match findings.iter().map(|finding| finding.level).max() {
        Some(Level::Invalid) => Verdict::Invalid,
        Some(Level::Suspect) => Verdict::Suspect,
        _ if unknown_reasons.is_empty() => Verdict::Clean,
        _ => Verdict::Unknown,
    }
}

fn is_window_whole(facts: &Facts, findings: &[Finding]) -> bool {
    let lacks_much =
        |finding: &Finding| finding.rule_id() == RuleId::Incomplete && finding.counts();
    let lacks_files = !facts.account.doubts.is_empty();
    !lacks_files
        && !facts.runs.iter().any(RunFacts::lacks_parts_in_window)
        && !findings.iter().any(lacks_much)
}

fn are_files_whole(facts: &Facts) -> bool {
    let is_short = |run: &RunFacts| run.lacks_end || run.condition.is_cut || run.lacks_parts();
    !facts.runs.iter().any(is_short)
}

/// The hosts' metrics that some host gave for too little of its time, each with the least share.
fn partly_read_on_hosts(facts: &Facts, thresholds: &Thresholds) -> Vec<(Metric, f64)> {
    let mut metrics = Vec::new();
    for metric in MetricSet::HOST.iter() {
        let share = facts.least_share_read_on_hosts(metric);
        if facts.host_metrics.has(metric) && !thresholds.is_enough_seen(share) {
            metrics.push((metric, share));
        }
    }
    metrics
}

/// `None` if no GPU has a figure.
fn total_energy(gpus: &[GpuSummary]) -> Option<f64> {
    let figures = gpus.iter().filter_map(|gpu| gpu.energy_j);
    figures.reduce(|sum, joules| sum + joules).map(tidy)
}

fn total_errors(runs: &[RunFacts]) -> BTreeMap<String, u64> {
    let mut errors: BTreeMap<String, u64> = BTreeMap::new();
    for run in runs {
        for (kind, &times) in &run.errors {
            let total = errors.entry(kind.clone()).or_default();
            *total = total.saturating_add(times);
        }
    }
    errors
}

fn goes_on_after(facts: &Facts, bounds: Stretch) -> bool {
    let mut spans = facts.runs.iter().filter_map(|run| run.span);
    spans.any(|span| span.to > bounds.to)
}

/// The time inside the bounds in which any run was going. `None` if no run has times.
fn window_length(facts: &Facts, bounds: Stretch) -> Option<f64> {
    let mut total_s = None;
    let mut counted_until = f64::NEG_INFINITY;
    for run in facts.runs.iter().filter(|run| run.is_timed) {
        let Some(span) = run.span else {
            continue;
        };
        let mut inside = span.within(bounds);
        // Logs without dates all start at 0, and are taken one after another.
        if run.overview.unix.is_some() {
            inside.from = inside.from.max(counted_until);
        }
        total_s = Some(total_s.unwrap_or(0.0) + inside.seconds().max(0.0));
        counted_until = counted_until.max(span.to);
    }
    total_s.map(tidy)
}

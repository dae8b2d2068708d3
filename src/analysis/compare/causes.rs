//! The ways in which the machines of two sides differed, but for their clocks.

use super::cause::{Cause, Origin, Slowdown};
use super::changes::{Change, reading};
use super::clock::mean_pace;
use super::measure_id::Reading;
use super::measures::waited_percent;
use super::settings::{Effect, GPU_COUNT, GPU_NAME, Setting};
use super::sides::{Runs, Side, Sides};
use crate::analysis::findings::{Finding, RuleId};
use crate::analysis::result::Analysis;
use crate::analysis::rules::RULES;
use crate::format::Metric;

/// A host is crowded from this use of its CPUs, if others used this many points more of them than
/// on the other side.
const CROWDED_PCT: f64 = 80.0;
pub(super) const BUSIER_BY_PCT: f64 = 25.0;

/// What the job itself waited for.
const WAITS: [(Reading, Metric); 4] = [
    (Reading::HostSteal, Metric::HostSteal),
    (Reading::CgroupCpuHeld, Metric::CgroupCpuHeld),
    (Reading::CgroupMemoryStall, Metric::CgroupMemoryStall),
    (Reading::CgroupIoStall, Metric::CgroupIoStall),
];

pub(super) fn in_settings(sides: Sides<Runs>, settings: &[Setting]) -> Vec<Cause> {
    let mut causes = Vec::new();
    let mut host_slowdown = Some(while_gpus_waited(sides));
    for setting in settings {
        let slowdown = match setting.effect {
            Effect::Context => continue,
            Effect::Clock => Slowdown::NONE,
            Effect::Anything => Slowdown::UNKNOWN,
            // All of them share the one stretch of time.
            Effect::HostSpeed => host_slowdown.take().unwrap_or(Slowdown::NONE),
        };
        let origin = match setting.name {
            GPU_NAME | GPU_COUNT => Origin::OtherGpus,
            _ => Origin::Setting,
        };
        causes.push(Cause::new(origin, slowdown, setting.sentence()));
    }
    causes
}

/// A slower host can only have cost the time in which the GPU had no work.
fn while_gpus_waited(sides: Sides<Runs>) -> Slowdown {
    let mut slowdown = Slowdown::NONE;
    for side in Side::BOTH {
        let waiting_share = match mean_pace(sides.of(side), None) {
            // GPUs that wait for each other show as working.
            Some(pace) if pace.working_gpus == 1 => 1.0 - pace.working_share,
            _ => 1.0,
        };
        slowdown = slowdown.or(Slowdown::taking_up_to(side, waiting_share));
    }
    slowdown
}

/// `slowed_clock` is the side whose clock is measurably lower.
pub(super) fn in_findings(sides: Sides<Runs>, slowed_clock: Option<Side>) -> Vec<Cause> {
    let mut causes = Vec::new();
    for rule in RULES.iter().filter(|rule| rule.id != RuleId::Incomplete) {
        let findings = sides.map(|runs| worst_finding(runs, rule.id));
        // What both sides had does not tell which of them it favours.
        let origin = match findings.both() {
            Some(_) => Origin::Setting,
            None => Origin::Trouble,
        };
        for side in Side::BOTH {
            let Some(finding) = findings.of(side) else {
                continue;
            };
            let share = cost(finding, sides.of(side), slowed_clock == Some(side));
            let slowdown = Slowdown::taking_up_to(side, share);
            let sentence = format!("In {side}: {}", finding.message);
            causes.push(Cause::new(origin, slowdown, sentence));
        }
    }
    causes
}

pub(super) fn worst_finding<'a>(runs: Runs<'a>, rule: RuleId) -> Option<&'a Finding> {
    let findings = runs.iter().flat_map(|job| &job.findings);
    let counting = findings.filter(|finding| finding.rule_id() == rule && finding.counts());
    counting.max_by(|one, other| harm(one).total_cmp(&harm(other)))
}

fn harm(finding: &Finding) -> f64 {
    finding.evidence.harm().map_or(1.0, |harm| harm.0)
}

/// The share of a side's time that a finding can have taken, beyond what the clock shows.
fn cost(finding: &Finding, runs: Runs, does_clock_show_it: bool) -> f64 {
    match finding.rule_id() {
        RuleId::Thermal if does_clock_show_it => 0.0,
        RuleId::LowClock
        | RuleId::Hot
        | RuleId::Straggler
        | RuleId::ClockDrift
        | RuleId::SettingsChanged
        | RuleId::NotIdle => 0.0,
        RuleId::HostContention => WAITS.iter().map(|wait| waited_share(runs, wait.1)).sum(),
        _ => harm(finding),
    }
}

/// Steal is not spread over the cores, since all of it may have hit the one that mattered.
fn waited_share(runs: Runs, counter: Metric) -> f64 {
    let percents = runs.iter().filter_map(|job| waited_percent(job, counter));
    percents.sum::<f64>() / 100.0 / runs.len() as f64
}

/// What differs too little for a finding, or has no rule.
pub(super) fn on_hosts(sides: Sides<Runs>, changes: &[Change]) -> Vec<Cause> {
    let mut causes = Vec::new();
    for (wait, counter) in WAITS {
        let Some(change) = reading(changes, wait).filter(|change| change.significant) else {
            continue;
        };
        let side = change.values().higher();
        if worst_finding(sides.of(side), RuleId::HostContention).is_none() {
            let slowdown = Slowdown::taking_up_to(side, waited_share(sides.of(side), counter));
            causes.push(Cause::new(Origin::Trouble, slowdown, went(change)));
        }
    }
    if let Some(cpu) = reading(changes, Reading::HostCpu) {
        causes.extend(crowded_host(sides, cpu));
    }
    causes
}

fn crowded_host(sides: Sides<Runs>, cpu: &Change) -> Option<Cause> {
    let side = cpu.values().higher();
    let of_others = |side| cpu.values().of(side) - own_cpu_percent(sides.of(side));
    let is_crowded = *cpu.values().of(side) >= CROWDED_PCT
        && of_others(side) - of_others(side.other()) >= BUSIER_BY_PCT;
    if !is_crowded {
        return None;
    }
    let sentence = format!("The host's CPUs were crowded in {side}: {}", went(cpu));
    let slowdown = Slowdown::taking_up_to(side, 1.0);
    Some(Cause::new(Origin::Trouble, slowdown, sentence))
}

/// Of all cores. 0 where it is not known.
fn own_cpu_percent(runs: Runs) -> f64 {
    let of_job = |job: &&Analysis| {
        let cores = job.runs.first()?.host_info.cpu_count?.max(1);
        Some(waited_percent(job, Metric::CommandCpu)? / cores as f64)
    };
    runs.iter().filter_map(of_job).sum::<f64>() / runs.len() as f64
}

pub(super) fn went(change: &Change) -> String {
    let Sides { a, b } = change.values_in_units();
    format!("{} went from {a} to {b}.", change.name)
}

/// What can have slowed a side unseen: one for each side at most.
pub(super) fn in_blind_spots(sides: Sides<Runs>) -> Vec<Cause> {
    let mut causes = Vec::new();
    for side in Side::BOTH {
        let runs = sides.of(side);
        let mut unknown_reasons = runs.iter().flat_map(|job| &job.unknown_reasons);
        let sentence = if let Some(reason) = unknown_reasons.next() {
            format!("In {side}, {reason}.")
        } else if let Some(stalls) = runs.iter().find_map(|job| anyones_stalls(job)) {
            format!("In {side}: {}", stalls.message)
        } else {
            continue;
        };
        let slowdown = Slowdown::taking_up_to(side, 1.0);
        causes.push(Cause::new(Origin::BlindSpot, slowdown, sentence));
    }
    causes
}

/// Without the job's own figures, the machine's stalls are neither a cause nor ruled out.
fn anyones_stalls(job: &Analysis) -> Option<&Finding> {
    let is_recorded = |metric| job.host_statistics(metric).total.is_some();
    if is_recorded(Metric::CgroupMemoryStall) && is_recorded(Metric::CgroupIoStall) {
        return None;
    }
    let mut findings = job.findings.iter();
    findings.find(|finding| finding.rule_id() == RuleId::HostContention && !finding.counts())
}

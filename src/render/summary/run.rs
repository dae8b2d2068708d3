//! The summary's facts about the run as a whole.

use std::collections::BTreeSet;

use crate::analysis::{Analysis, EnergySource};
use crate::format::Metric;
use crate::render::document::Facts;
use crate::text::{bytes, clause, count, duration, joules, shell_line, shorten, watt_hours, watts};

const LONGEST_COMMAND: usize = 250;
const LONGEST_LABELS: usize = 250;
const LONGEST_ERROR: usize = 500;
const MOST_KINDS_OF_ERROR: usize = 20;
const SHORT_SCOPE: &str =
    "The whole device and machine, not just the command. Peaks between ticks can be missed.";
/// Waiting for 1 % of the time is every machine's background.
const BACKGROUND_WAIT_MS_PER_S: f64 = 10.0;
/// A shorter run is given the background of this long.
const LEAST_BACKGROUND_S: f64 = 10.0;

pub(super) fn facts(analysis: &Analysis) -> Facts {
    let mut facts = Facts::default();
    facts.add("Energy", energy(analysis));
    facts.add("Host", host(analysis));
    facts.add("Command", command(analysis));
    facts.add("Exit", exit(analysis));
    facts.add(
        "Commit",
        analysis.commit().map(|it| shorten(it, LONGEST_LABELS)),
    );
    facts.add("Labels", labels(analysis));
    facts.add("File", file(analysis));
    facts.add("Samples", samples(analysis));
    facts.add("Errors", errors(analysis));
    facts.add("Scope", analysis.scope.clone());
    facts
}

/// The least that a run's ending says.
pub(super) fn main_facts(analysis: &Analysis) -> Facts {
    let mut facts = Facts::default();
    facts.add("Energy", energy(analysis));
    facts.add("File", file(analysis));
    facts.add(
        "Samples",
        format!("{}. Errors: {}", samples(analysis), errors(analysis)),
    );
    facts.add("Scope", SHORT_SCOPE.to_owned());
    facts
}

fn energy(analysis: &Analysis) -> Option<String> {
    let total_j = analysis.energy_j?;
    let mut text = format!("{} ({})", joules(total_j), watt_hours(total_j));
    // The energy per count above it is of one phase.
    if analysis.phases.len() > 1 {
        text += " in all";
    }

    let mut mean_w = 0.0;
    for gpu in &analysis.gpus {
        if let Some(energy_j) = gpu.energy_j
            && let Some(covered_s) = gpu.covered_s
            && covered_s > 0.0
        {
            mean_w += energy_j / covered_s;
        }
    }
    if mean_w > 0.0 {
        text += &format!(", {} on average", watts(mean_w * 1e3));
    }
    Some(format!("{text}, {}", energy_source(analysis)))
}

fn energy_source(analysis: &Analysis) -> &'static str {
    let is_used = |source| {
        analysis
            .gpus
            .iter()
            .any(|gpu| gpu.energy_source == Some(source))
    };
    if !is_used(EnergySource::Integrated) {
        "from the energy counter"
    } else if !is_used(EnergySource::Counter) {
        "integrated from sampled power"
    } else {
        "from the energy counter where there is one, else integrated from sampled power"
    }
}

fn host(analysis: &Analysis) -> String {
    let names: BTreeSet<&String> = analysis
        .runs
        .iter()
        .filter_map(|run| run.host.as_ref())
        .collect();
    let mut parts = Vec::new();
    if names.len() > 1 {
        parts.push(count(names.len() as u64, "host"));
    } else if let Some(&name) = names.first() {
        parts.push(name.clone());
    }
    if let Some(percent) = analysis.host_statistics(Metric::HostCpu).mean {
        parts.push(format!("CPU {percent:.0} % busy"));
    }
    if let Some(least) = analysis.host_statistics(Metric::HostAvailable).min {
        parts.push(format!("at least {} free", bytes(least)));
    }
    parts.extend(waits(analysis, names.len()));
    parts.join(", ")
}

fn waits(analysis: &Analysis, hosts: usize) -> Vec<String> {
    let seconds = analysis.duration_s.unwrap_or(0.0).max(LEAST_BACKGROUND_S);
    let background_ms = seconds * BACKGROUND_WAIT_MS_PER_S * hosts as f64;
    let mut waits = Vec::new();
    for (counter, name) in [
        (Metric::HostSteal, "steal"),
        (Metric::CgroupCpuHeld, "CPU quota up to"),
        (Metric::CgroupMemoryStall, "memory stalls"),
        (Metric::CgroupIoStall, "I/O stalls"),
    ] {
        if let Some(waited_ms) = analysis.host_statistics(counter).total
            && waited_ms >= background_ms
        {
            waits.push(format!("{name} {}", duration(waited_ms / 1e3)));
        }
    }
    waits
}

fn command(analysis: &Analysis) -> Option<String> {
    let run = analysis.runs.iter().find(|run| !run.command.is_empty())?;
    Some(shorten(&shell_line(&run.command), LONGEST_COMMAND))
}

fn exit(analysis: &Analysis) -> Option<String> {
    let ending = match analysis.signal {
        Some(signal) => killed_by(signal),
        None => format!("status {}", analysis.exit_code?),
    };
    Some(ending + &clause("; ", usage(analysis)))
}

/// The numbers are Linux's, where the recording was made, wherever it is read.
fn killed_by(signal: i32) -> String {
    let name = match signal {
        1 => "SIGHUP",
        2 => "SIGINT",
        3 => "SIGQUIT",
        6 => "SIGABRT",
        7 => "SIGBUS",
        9 => "SIGKILL",
        11 => "SIGSEGV",
        13 => "SIGPIPE",
        15 => "SIGTERM",
        _ => return format!("killed by signal {signal}"),
    };
    format!("killed by signal {signal} ({name})")
}

fn usage(analysis: &Analysis) -> Option<String> {
    let cpu_ms = analysis.host_statistics(Metric::CommandCpu).total?;
    let mut text = format!("used {} of CPU", duration(cpu_ms / 1e3));
    if let Some(most) = analysis.host_statistics(Metric::CommandRss).max
        && most > 0.0
    {
        text += &format!(" and up to {} of memory", bytes(most));
    }
    Some(text)
}

fn labels(analysis: &Analysis) -> Option<String> {
    let mut pairs = Vec::new();
    for (key, value) in &analysis.runs.first()?.labels {
        pairs.push(format!("{key}={value}"));
    }
    Some(shorten(&pairs.join(", "), LONGEST_LABELS))
}

fn file(analysis: &Analysis) -> String {
    match analysis.runs.len() {
        0 | 1 => analysis.path.clone(),
        runs => format!(
            "{} and {}",
            analysis.path,
            count(runs as u64 - 1, "more run")
        ),
    }
}

fn samples(analysis: &Analysis) -> String {
    let length = clause(" over ", analysis.duration_s.map(duration));
    let pace = clause(" at an interval of ", analysis.interval_s.map(duration));
    format!("{}{length}{pace}", analysis.samples)
}

fn errors(analysis: &Analysis) -> String {
    let mut counts = Vec::new();
    for (kind, times) in analysis.errors.iter().take(MOST_KINDS_OF_ERROR) {
        counts.push(format!("{times} {kind}"));
    }
    if analysis.skipped_lines > 0 {
        counts.push(format!("{} skipped", count(analysis.skipped_lines, "line")));
    }

    let mut first = None;
    // One that is a reason for the verdict has been said already.
    if let Some(error) = &analysis.error
        && !analysis.unknown_reasons.contains(error)
    {
        first = Some(shorten(error, LONGEST_ERROR));
    }
    if counts.is_empty() {
        return first.unwrap_or_else(|| "none".to_owned());
    }
    counts.join(", ") + &clause(". The first: ", first)
}

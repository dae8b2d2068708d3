//! The summary's table of phases, and what each phase reported.

use super::detail::Detail;
use super::own_number::keyed;
use crate::analysis::{Analysis, PhaseSummary, Spread};
use crate::format::UNMARKED_NAME;
use crate::format::{Metric, Unit};
use crate::render::document::{Document, Item};
use crate::render::table::Table;
use crate::text::{count, duration, join_known, joules, measured_time, quantity, significant};

const MOST_PHASES: usize = 20;
/// Of one phase.
const MOST_COUNTS: usize = 10;
const MOST_RESULTS: usize = 20;
const MOST_REPEATS_NAMED: usize = 12;
const BLINK_S: f64 = 0.1;

pub(super) fn section(analysis: &Analysis, detail: Detail) -> Document {
    let mut phases: Vec<&PhaseSummary> = analysis.phases.iter().collect();
    if phases.len() > 1 {
        phases.retain(|phase| !is_blink(phase));
    }
    let listed = phases.len();
    if detail < Detail::Full {
        phases.truncate(MOST_PHASES);
    }

    let mut items = Vec::new();
    for phase in &phases {
        for remark in remarks(phase) {
            items.push(Item::plain(format!("{}: {remark}", phase.name)));
        }
    }
    if listed > phases.len() {
        let more = count((listed - phases.len()) as u64, "more phase");
        items.push(Item::plain(format!("And {more}; --format json has all.")));
    }

    let mut document = Document::default();
    document.table_under("Phases", table(&phases));
    document.items(items);
    document
}

/// The moment between the launch and the first mark is not worth a row.
fn is_blink(phase: &PhaseSummary) -> bool {
    let reports_nothing = phase.counts.is_empty() && phase.results.is_empty();
    phase.name == UNMARKED_NAME && phase.duration_s < BLINK_S && reports_nothing
}

fn table(phases: &[&PhaseSummary]) -> Table {
    Table::of(phases)
        .words("Phase", |phase| phase.name.clone())
        .figures("Repeats", |phase| repeats(phase))
        .figures("Time", |phase| duration(phase.duration_s))
        .figures("Energy", |phase| phase.energy_j.map(joules))
        .figures("Util", |phase| mean(phase, Metric::Utilization))
        .figures("Clock", |phase| mean(phase, Metric::ClockSm))
        .figures("Power/GPU", |phase| mean(phase, Metric::Power))
        .figures("Hottest", |phase| hottest(phase))
        .build()
}

fn repeats(phase: &PhaseSummary) -> Option<String> {
    if phase.repeats > 1 && phase.name != UNMARKED_NAME {
        Some(phase.repeats.to_string())
    } else {
        None
    }
}

fn mean(phase: &PhaseSummary, metric: Metric) -> Option<String> {
    Some(quantity(metric.unit(), phase.statistics(metric).mean?))
}

fn hottest(phase: &PhaseSummary) -> Option<String> {
    let celsius = phase.statistics(Metric::Temperature).max?;
    Some(quantity(Unit::Celsius, celsius))
}

fn remarks(phase: &PhaseSummary) -> Vec<String> {
    let mut remarks = Vec::new();
    for (key, &total) in phase.counts.iter().take(MOST_COUNTS) {
        let mut remark = format!("{} {key}", significant(total));
        if let Some(&rate) = phase.counts_per_s.get(key) {
            remark += &format!(", {} {key}/s", significant(rate));
        }
        if let Some(&cost_j) = phase.energy_per_count_j.get(key) {
            remark += &format!(", {} J each", significant(cost_j));
        }
        remarks.push(remark);
    }
    remarks.extend(results(phase));
    if phase.name == UNMARKED_NAME {
        // Its stretches before, between and after the phases are no repeats of anything.
        return remarks;
    }
    let of_repeats = join_known(
        "; ",
        [
            phase.duration_spread().map(time_of_a_repeat),
            which_repeats(phase, &phase.throttled_repeats, "throttled"),
            which_repeats(phase, &phase.power_capped_repeats, "at the power limit"),
        ],
    );
    if !of_repeats.is_empty() {
        remarks.push(of_repeats);
    }
    remarks
}

/// Each one's last value.
fn results(phase: &PhaseSummary) -> Option<String> {
    let mut parts = Vec::new();
    for (key, &value) in phase.results.iter().take(MOST_RESULTS) {
        parts.push(keyed(key, value));
    }
    if phase.results.len() > MOST_RESULTS {
        let more = phase.results.len() - MOST_RESULTS;
        parts.push(format!("and {more} more in --format json"));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn time_of_a_repeat(spread: Spread) -> String {
    format!(
        "{} ± {} a repeat ({} to {})",
        measured_time(spread.mean),
        duration(spread.stddev),
        measured_time(spread.min),
        measured_time(spread.max)
    )
}

fn which_repeats(phase: &PhaseSummary, numbers: &[u64], state: &str) -> Option<String> {
    if numbers.is_empty() || phase.repeats < 2 {
        return None;
    }
    if numbers.len() as u64 == phase.repeats {
        return Some(format!("every repeat {state}"));
    }
    let mut named: Vec<String> = numbers
        .iter()
        .take(MOST_REPEATS_NAMED)
        .map(u64::to_string)
        .collect();
    if numbers.len() > MOST_REPEATS_NAMED {
        named.push("…".to_owned());
    }
    let noun = if numbers.len() == 1 {
        "repeat"
    } else {
        "repeats"
    };
    Some(format!("{noun} {} {state}", named.join(", ")))
}

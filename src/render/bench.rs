//! A bench's report as a document.

use std::path::Path;

use super::comparison::{self, signed};
use super::document::{Document, Facts};
use super::table::Table;
use crate::analysis::compare::{Interval, Kind, Score, Side};
use crate::bench::{Best, Ending, Halt, Report, Standing};
use crate::format::Unit;
use crate::text::{count, exact_quantity, listed, shorten};

const LONGEST_COMMAND: usize = 200;

/// `page` is where its charts are.
pub(crate) fn document(report: &Report, page: Option<&Path>) -> Document {
    let mut document = Document::default();
    if report.variants.iter().all(|standing| standing.runs == 0) {
        return document;
    }
    document.table(table(report));
    document.paragraph(caption(report));
    match &report.best {
        Some(best) => document.facts(leaders(best, report.score.as_ref())),
        None => add_conclusions(&mut document, report),
    }
    document.facts(places(report, page));
    document
}

fn table(report: &Report) -> Table {
    let first = &report.variants[0].figures;
    let is_sweep = report.best.is_some();
    let in_units = |score: f64| Some(report.score.as_ref()?.meaning.in_units(score));
    let mean_in = |unit, interval: Option<Interval>| Some(exact_quantity(unit, interval?.mean));
    Table::of(&report.variants)
        .words("Variant", |standing| standing.variant.name.clone())
        .figures("Runs", |standing| standing.runs.to_string())
        .figures("Spoiled", |standing| {
            Some(standing.spoiled_runs.to_string()).filter(|_| standing.spoiled_runs > 0)
        })
        .figures("Score", |standing| in_units(standing.figures.score?.mean))
        .figures("Noise", |standing| noise(standing.figures.score?))
        .figures("Change", |standing| change(report, standing))
        .figures("Energy", |standing| {
            mean_in(Unit::Joules, standing.figures.energy_j)
        })
        .figures("Clock", |standing| {
            mean_in(Unit::Megahertz, standing.figures.clock_mhz)
        })
        .figures("Work per joule", |standing| {
            let (work, base) = (standing.figures.work_per_j?.mean, first.work_per_j?.mean);
            match report.score.as_ref()?.meaning.kind {
                _ if !is_sweep => None,
                Kind::Rate => Some(exact_quantity(Unit::Plain, work)),
                // A time does not say how much work it was for.
                _ => Some(format!("{:.0} %", 100.0 * work / base)),
            }
        })
        .build()
}

fn noise(score: Interval) -> Option<String> {
    let percent = 100.0 * score.noise? / score.mean.abs();
    Some(comparison::either_way(percent)).filter(|_| percent.is_finite())
}

/// Of the score against the first variant's.
fn change(report: &Report, standing: &Standing) -> Option<String> {
    let score = report.score.as_ref()?;
    let mut comparisons = report.comparisons.iter();
    let comparison = comparisons.find(|one| one.sides.b.path == standing.variant.path)?;
    let mut changes = comparison.changes.iter();
    let change = changes.find(|one| one.name == score.name() && one.phase == score.phase)?;
    change.change_pct.map(signed)
}

fn caption(report: &Report) -> String {
    let rounds = report.variants.iter().map(|standing| standing.runs).min();
    let rounds = count(rounds.unwrap_or(0) as u64, "round");
    let ending = match &report.ending {
        Ending::Clear => {
            format!("It stopped after {rounds}, since more would not change the answer.")
        }
        Ending::RunsDone => format!("It made {rounds}."),
        Ending::OutOfRuns => format!("It stopped at --max-runs, after {rounds}."),
        Ending::OutOfTime => format!("It stopped at --max-time, after {rounds}."),
        Ending::Halted(Halt::Interrupted { .. }) => format!("It was interrupted after {rounds}."),
        Ending::Halted(_) => format!("It could not go on after {rounds}."),
    };
    match &report.score {
        Some(score) => format!("The score is {}. {ending}", score.subject),
        None => ending,
    }
}

fn leaders(best: &Best, score: Option<&Score>) -> Facts {
    let is_speed = score.is_some_and(|score| score.meaning.kind.is_speed());
    let mut facts = Facts::default();
    facts.add(
        if is_speed { "Fastest" } else { "Best score" },
        leader(&best.score),
    );
    facts.add("Least energy", leader(&best.energy_j));
    facts.add("Most work per joule", leader(&best.work_per_j));
    facts
}

fn leader(names: &[String]) -> Option<String> {
    let (best, close) = names.split_first()?;
    if close.is_empty() {
        return Some(best.clone());
    }
    Some(format!("{best}, with {} within the noise", listed(close)))
}

fn add_conclusions(document: &mut Document, report: &Report) {
    let about =
        |standing: &Standing| format!("variant {}: {}", standing.variant.name, command(standing));
    for (standing, comparison) in report.variants[1..].iter().zip(&report.comparisons) {
        document.append(comparison::answer(comparison));
        let mut facts = Facts::default();
        facts.add(Side::A.name(), about(&report.variants[0]));
        facts.add(Side::B.name(), about(standing));
        document.facts(facts);
    }
}

fn command(standing: &Standing) -> String {
    shorten(&standing.variant.command, LONGEST_COMMAND)
}

fn places(report: &Report, page: Option<&Path>) -> Facts {
    let first = &report.variants[0];
    let mut facts = Facts::default();
    if report.best.is_some() || report.variants.len() == 1 {
        facts.add("Command", command(first));
    }
    let folder = Path::new(&first.variant.path).parent();
    facts.add("Runs", folder.map(|folder| folder.display().to_string()));
    facts.add("Charts", page.map(|page| page.display().to_string()));
    facts
}

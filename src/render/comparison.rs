//! A comparison as a document.

use super::document::{Document, Facts, Headline, Item, Tone};
use super::table::Table;
use crate::analysis::compare::{Change, Comparison, Conclusion, Kind, Side, Suite};
use crate::text::count;

const MOST_CHANGES: usize = 60;
/// A share of time that is under this on both sides says nothing.
const LEAST_SHARE_PCT: f64 = 1.0;

pub(crate) fn document(comparison: &Comparison) -> Document {
    let mut document = conclusion(comparison);
    document.append(tables(comparison));
    document
}

/// A line for each benchmark, then the reasons of those that are not the same.
pub(crate) fn suite(suite: &Suite) -> Document {
    let mut document = Document::default();
    document.headline(headline(suite.conclusion, suite.regression));
    document.items(suite.reasons.iter().cloned().map(Item::plain).collect());
    let table = Table::of(&suite.comparisons)
        .words("Benchmark", |named| named.benchmark.clone())
        .words("Conclusion", |named| {
            let remark = if named.comparison.regression {
                ", regression"
            } else {
                ""
            };
            format!("{}{remark}", named.comparison.conclusion)
        })
        .words("Measure", |named| {
            Some(named.comparison.lead()?.name.clone())
        })
        .figures("A", |named| {
            Some(named.comparison.lead()?.values_in_units().a)
        })
        .figures("B", |named| {
            Some(named.comparison.lead()?.values_in_units().b)
        })
        .figures("Change", |named| {
            named.comparison.lead()?.change_pct.map(signed)
        })
        .figures("Noise", |named| {
            named.comparison.lead()?.noise_pct.map(either_way)
        })
        .build();
    document.table(table);
    for named in &suite.comparisons {
        let comparison = &named.comparison;
        let sides = &comparison.sides;
        let has_set_aside = !sides.a.set_aside.is_empty() || !sides.b.set_aside.is_empty();
        if comparison.conclusion != Conclusion::Same || has_set_aside {
            document.items_under(&named.benchmark, reasons(comparison));
        }
    }
    document
}

/// The conclusion with its reasons.
pub(super) fn answer(comparison: &Comparison) -> Document {
    let mut document = Document::default();
    let mut headline = headline(comparison.conclusion, comparison.regression);
    if comparison.regression && comparison.lead().is_some_and(|lead| lead.better.is_some()) {
        headline.text = "The code or its input made it worse.".to_owned();
    }
    document.headline(headline);
    document.items(reasons(comparison));
    document
}

fn reasons(comparison: &Comparison) -> Vec<Item> {
    comparison
        .reasons
        .iter()
        .cloned()
        .map(Item::plain)
        .collect()
}

/// With what was compared too.
pub(super) fn conclusion(comparison: &Comparison) -> Document {
    let mut document = answer(comparison);
    let mut facts = Facts::default();
    for side in Side::BOTH {
        let overview = comparison.sides.of(side);
        let mut about = overview.verdict.to_string();
        if overview.repeats > 1 {
            about += &format!(", {}", count(overview.repeats as u64, "repeat"));
        }
        facts.add(side.name(), format!("{} ({about})", overview.path));
    }
    document.facts(facts);
    document
}

fn headline(conclusion: Conclusion, is_regression: bool) -> Headline {
    let (tone, text) = match conclusion {
        Conclusion::Same => (Tone::Good, "No change goes beyond the tolerance."),
        Conclusion::Machine => (Tone::Doubtful, "The machine explains the change."),
        Conclusion::Workload if is_regression => (Tone::Bad, "The code or its input changed it."),
        Conclusion::Workload => (Tone::Good, "The code or its input made it better."),
        Conclusion::Unclear => (Tone::Plain, "The recordings do not settle it."),
    };
    Headline {
        subject: "Conclusion",
        answer: conclusion.to_string(),
        tone,
        text: text.to_owned(),
    }
}

pub(super) fn tables(comparison: &Comparison) -> Document {
    let settings = Table::of(&comparison.settings)
        .words("Setting", |setting| setting.name.to_owned())
        .words("A", |setting| setting.values_in_units().a)
        .words("B", |setting| setting.values_in_units().b)
        .build();
    let changes = Table::of(&shown_changes(comparison))
        .words("Phase", |change| change.phase.clone())
        .words("Measure", |change| change.name.clone())
        .figures("A", |change| change.values_in_units().a)
        .figures("B", |change| change.values_in_units().b)
        .figures("Change", |change| {
            relative(change, change.change_pct, signed)
        })
        .figures("Noise", |change| {
            relative(change, change.noise_pct, either_way)
        })
        .words("Stands out", |change| {
            if change.significant { "yes" } else { "" }.to_owned()
        })
        .build();

    let mut document = Document::default();
    document.table_under("Settings that differ", settings);
    document.table_under("Changes", changes);
    document
}

fn shown_changes(comparison: &Comparison) -> Vec<&Change> {
    let mut changes: Vec<&Change> = comparison.changes.iter().collect();
    changes.retain(|change| {
        change.meaning.kind != Kind::Share || change.a_value.max(change.b_value) >= LEAST_SHARE_PCT
    });
    if changes.len() > MOST_CHANGES {
        changes.sort_by_key(|change| !change.significant);
        changes.truncate(MOST_CHANGES);
    }
    changes
}

/// Nothing for a share: a percentage of a percentage would only confuse.
fn relative(change: &Change, percent: Option<f64>, in_words: fn(f64) -> String) -> Option<String> {
    if change.meaning.kind == Kind::Share {
        return None;
    }
    percent.map(in_words)
}

pub(super) fn signed(percent: f64) -> String {
    // Adding 0 turns -0 into 0.
    let rounded = (percent * 10.0).round() / 10.0 + 0.0;
    format!("{rounded:+.1} %")
}

pub(super) fn either_way(percent: f64) -> String {
    format!("±{percent:.1} %")
}

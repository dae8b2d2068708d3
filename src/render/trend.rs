//! A trend as a document.

use std::collections::BTreeMap;

use super::comparison::signed;
use super::document::{Document, Headline, Item, Tone};
use super::table::Table;
use crate::analysis::compare::Conclusion;
use crate::analysis::trend::{Series, SetAside, Trend, TrendChange};
use crate::text::{clause, day, listed, shorten};

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const PLOT_WIDTH: usize = 30;
/// A plot spans at least this share of its values, so that slight noise stays flat.
const LEAST_PLOT_RANGE: f64 = 0.1;
const MOST_CHANGES: usize = 40;
const MOST_SERIES: usize = 100;
const MOST_DOUBTS: usize = 8;
const MOST_OTHERS_NAMED: usize = 3;
const LONGEST_NAME: usize = 60;

pub(crate) fn document(trend: &Trend) -> Document {
    let mut document = answer(trend);
    let shown = &trend.series[..trend.series.len().min(MOST_SERIES)];
    document.table_under("Series", table(shown));
    if shown.len() < trend.series.len() {
        let more = trend.series.len() - shown.len();
        document.paragraph(format!("And {more} more; --format json has all."));
    }
    document.append(remarks(trend));
    document
}

/// What the newest runs show, and every change.
pub(super) fn answer(trend: &Trend) -> Document {
    let mut document = Document::default();
    document.headline(headline(trend));
    let mut doubts = Vec::from_iter(trend.doubts.iter().take(MOST_DOUBTS).cloned());
    if trend.doubts.len() > doubts.len() {
        doubts.push(format!("And {} more.", trend.doubts.len() - doubts.len()));
    }
    document.items(doubts.into_iter().map(Item::plain).collect());

    let together = that_came_together(&trend.changes);
    let left_out = together.len().saturating_sub(MOST_CHANGES);
    let has_several = trend
        .series
        .windows(2)
        .any(|pair| pair[0].benchmark != pair[1].benchmark);
    let items = together[left_out..]
        .iter()
        .map(|changes| item(changes, has_several));
    document.items_under("Changes", items.collect());
    if left_out > 0 {
        document.paragraph(format!("{left_out} earlier ones are in --format json."));
    }
    if trend.changes.iter().any(|change| change.names_sides) {
        document
            .paragraph("A stands for the runs before a change, and B for those after.".to_owned());
    }
    document
}

pub(super) fn remarks(trend: &Trend) -> Document {
    let mut document = Document::default();
    document.table_under("Set aside", set_aside(&trend.set_aside));
    document.items_under(
        "Notes",
        trend.notes.iter().cloned().map(Item::plain).collect(),
    );
    document
}

fn headline(trend: &Trend) -> Headline {
    let (answer, tone, text) = match trend.conclusion {
        Conclusion::Workload if trend.regression => (
            "regression",
            Tone::Bad,
            "The code made the newest runs worse.",
        ),
        Conclusion::Workload => (
            "workload",
            Tone::Good,
            "The code made the newest runs better.",
        ),
        Conclusion::Machine => (
            "machine",
            Tone::Doubtful,
            "A machine changed the newest runs.",
        ),
        Conclusion::Unclear => ("unclear", Tone::Plain, "The newest runs do not settle it."),
        Conclusion::Same => ("same", Tone::Good, "The newest runs show no new step."),
    };
    Headline {
        subject: "Trend",
        answer: answer.to_owned(),
        tone,
        text: text.to_owned(),
    }
}

/// A time and its rate move together, and are one piece of news. The first of each matters most.
fn that_came_together(changes: &[TrendChange]) -> Vec<Vec<&TrendChange>> {
    let mut groups: Vec<Vec<&TrendChange>> = Vec::new();
    for at_once in changes.chunk_by(|a, b| a.unix == b.unix) {
        let earlier = groups.len();
        for change in at_once {
            let kind = |it: &TrendChange| (it.benchmark.clone(), it.cause, it.is_loss, it.new);
            match groups[earlier..]
                .iter_mut()
                .find(|group| kind(group[0]) == kind(change))
            {
                Some(group) => group.push(change),
                None => groups.push(vec![change]),
            }
        }
    }
    groups
}

fn item(changes: &[&TrendChange], has_several_benchmarks: bool) -> Item {
    let (first, others) = (changes[0], &changes[1..]);
    let news = if first.new { " (new)" } else { "" };
    let benchmark = first
        .benchmark
        .as_deref()
        .filter(|_| has_several_benchmarks);
    let benchmark = clause(", ", benchmark.map(|name| shorten(name, LONGEST_NAME)));
    let mut text = format!("{}{news}{benchmark}: {}", day(first.unix), first.message);

    let with_size = |it: &&TrendChange| {
        format!(
            "{}{}",
            it.subject,
            clause(" by ", it.change_pct.map(signed))
        )
    };
    let mut names = Vec::from_iter(others.iter().take(MOST_OTHERS_NAMED).map(with_size));
    if others.len() > names.len() {
        names.push(format!("{} more", others.len() - names.len()));
    }
    if !names.is_empty() {
        text += &format!(" Also changed: {}.", listed(&names));
    }
    Item::new(cause_in_words(first), tone(first), text)
}

pub(super) fn cause_in_words(change: &TrendChange) -> String {
    match change.cause {
        Conclusion::Workload => "code".to_owned(),
        other => other.to_string(),
    }
}

pub(super) fn tone(change: &TrendChange) -> Tone {
    match change.cause {
        Conclusion::Workload if change.regression => Tone::Bad,
        Conclusion::Workload => Tone::Good,
        Conclusion::Machine => Tone::Doubtful,
        _ => Tone::Plain,
    }
}

fn table(series: &[Series]) -> Table {
    Table::of(series)
        .words("Benchmark", |one| one.benchmark.clone())
        .words("Measure", |one| one.subject.clone())
        .figures("Runs", |one| counting(one).len().to_string())
        .figures("Oldest to newest", |one| plot(&counting(one)))
        .figures("Newest", |one| {
            Some(one.meaning.in_units(*counting(one).last()?))
        })
        .build()
}

fn counting(series: &Series) -> Vec<f64> {
    let points = series
        .points
        .iter()
        .filter(|point| point.set_aside.is_none());
    points.map(|point| point.value).collect()
}

/// Each bar is the median of its runs, so that one spike does not flatten the rest.
fn plot(values: &[f64]) -> String {
    let width = values.len().min(PLOT_WIDTH);
    let mut medians = Vec::new();
    for bar in 0..width {
        let mut own = values[bar * values.len() / width..(bar + 1) * values.len() / width].to_vec();
        own.sort_by(f64::total_cmp);
        medians.push(own[own.len() / 2]);
    }
    let lowest = medians.iter().copied().fold(f64::INFINITY, f64::min);
    let highest = medians.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let middle = f64::midpoint(lowest, highest);
    let range = (highest - lowest)
        .max(middle.abs() * LEAST_PLOT_RANGE)
        .max(f64::MIN_POSITIVE);
    let bar = |value: &f64| {
        let share = 0.5 + (value - middle) / range;
        BARS[((share * BARS.len() as f64) as usize).min(BARS.len() - 1)]
    };
    medians.iter().map(bar).collect()
}

/// A row for each runner and reason.
fn set_aside(runs: &[SetAside]) -> Table {
    let mut groups: BTreeMap<_, Vec<&SetAside>> = BTreeMap::new();
    for run in runs {
        groups
            .entry((&run.hosts, &run.reason))
            .or_default()
            .push(run);
    }
    let mut groups = Vec::from_iter(groups.into_values());
    groups.sort_by(|a, b| a[a.len() - 1].unix.total_cmp(&b[b.len() - 1].unix));
    Table::of(&groups[groups.len().saturating_sub(MOST_CHANGES)..])
        .words("Host", |runs| runs[0].hosts.join(", "))
        .words("Why", |runs| runs[0].reason.clone())
        .figures("Runs", |runs| runs.len().to_string())
        .figures("First", |runs| day(runs[0].unix))
        .figures("Last", |runs| day(runs[runs.len() - 1].unix))
        .words("Its last file", |runs| runs[runs.len() - 1].path.clone())
        .build()
}

//! The page of a bench: each variant's runs, and a sweep's score against its energy.

use super::plot::{Axis, Dot, Plot, Point, Stroke};
use super::{frame, html};
use crate::analysis::compare::{RunFigures, Score};
use crate::bench::{Report, Standing};
use crate::format::Unit;
use crate::render;
use crate::render::document::{Document, Tone};
use crate::render::table::Table;
use crate::text::{clause, exact_quantity, listed, shorten};

const ROW_HEIGHT_PX: usize = 56;
const SWEEP_HEIGHT_PX: usize = 280;
/// Of a variant's name beside its row.
const LONGEST_NAME: usize = 11;
/// In rows. Runs lie from top to bottom in their order, so that equal ones do not hide each other.
const RUNS_SPREAD: f64 = 0.6;
const MEAN_HEIGHT: f64 = 0.8;

pub(crate) fn bench(report: &Report) -> String {
    let mut content = html::render(&render::bench::document(report, None));
    if let Some(score) = &report.score {
        content += &runs_plot(report, score).render();
        if let Some(plot) = sweep_plot(report, score) {
            content += &plot.render();
        }
        content += &html::render(&runs_table(report, score));
    }
    let names = Vec::from_iter(report.variants.iter().map(|it| &it.variant.name));
    frame::page(&format!("Bench of {}", listed(&names)), &content)
}

/// A row for each variant, with the first on top.
fn runs_plot(report: &Report, score: &Score) -> Plot {
    let mut dots = Vec::new();
    let mut strokes = Vec::new();
    let mut names = Vec::new();
    for (number, standing) in report.variants.iter().enumerate() {
        let row = -(number as f64);
        names.push((row, shorten(&standing.variant.name, LONGEST_NAME)));
        dots.extend(dots_of_runs(standing, row, score));
        if let Some(interval) = standing.figures.score {
            let end = |sign: f64| Point {
                x: interval.mean,
                y: row + sign * MEAN_HEIGHT / 2.0,
            };
            strokes.push(Stroke {
                from: end(-1.0),
                to: end(1.0),
                tone: Tone::Plain,
                label: None,
            });
        }
    }
    let scores = Vec::from_iter(dots.iter().map(|dot| dot.at.x));
    Plot {
        title: format!(
            "Each run's score: {}. The stroke is the mean, and any hollow run was set aside.",
            score.subject
        ),
        x: Axis::around(&scores, |value| score.meaning.in_units(value)),
        y: Axis {
            low: 0.5 - names.len() as f64,
            high: 0.5,
            ticks: names,
        },
        height_px: ROW_HEIGHT_PX * report.variants.len(),
        strokes,
        dots,
    }
}

fn dots_of_runs(standing: &Standing, row: f64, score: &Score) -> Vec<Dot> {
    let mut dots = Vec::new();
    for (number, run) in standing.each_run.iter().enumerate() {
        let Some(value) = run.score else {
            continue;
        };
        let progress = (number as f64 + 0.5) / standing.each_run.len() as f64;
        let spoiled = clause(", set aside for ", run.set_aside_by.as_ref());
        let is_set_aside = run.set_aside_by.is_some();
        dots.push(Dot {
            at: Point {
                x: value,
                y: row + (0.5 - progress) * RUNS_SPREAD,
            },
            tone: if is_set_aside { Tone::Bad } else { Tone::Good },
            is_hollow: is_set_aside,
            about: format!("{}: {}{spoiled}", run.path, score.meaning.in_units(value)),
            label: None,
        });
    }
    dots
}

/// `None` unless it is a sweep whose energy is known.
fn sweep_plot(report: &Report, score: &Score) -> Option<Plot> {
    report.best.as_ref()?;
    let dots = Vec::from_iter(
        report
            .variants
            .iter()
            .filter_map(|it| dot_of_setting(it, score)),
    );
    dots.first()?;
    let energies = Vec::from_iter(dots.iter().map(|dot| dot.at.x));
    let scores = Vec::from_iter(dots.iter().map(|dot| dot.at.y));
    Some(Plot {
        title: format!(
            "Each setting's mean score (up) against the energy of a run (across): {}",
            score.subject
        ),
        x: Axis::around(&energies, joules),
        y: Axis::around(&scores, |value| score.meaning.in_units(value)),
        height_px: SWEEP_HEIGHT_PX,
        strokes: Vec::new(),
        dots,
    })
}

fn dot_of_setting(standing: &Standing, score: &Score) -> Option<Dot> {
    let at = Point {
        x: standing.figures.energy_j?.mean,
        y: standing.figures.score?.mean,
    };
    let name = &standing.variant.name;
    Some(Dot {
        at,
        tone: Tone::Good,
        is_hollow: false,
        about: format!(
            "{name}: {} for {}",
            score.meaning.in_units(at.y),
            joules(at.x)
        ),
        label: Some(name.clone()),
    })
}

fn runs_table(report: &Report, score: &Score) -> Document {
    let runs: Vec<&RunFigures> = report.variants.iter().flat_map(|it| &it.each_run).collect();
    let table = Table::of(&runs)
        .words("Run", |run| run.path.clone())
        .figures("Score", |run| Some(score.meaning.in_units(run.score?)))
        .figures("Energy", |run| run.energy_j.map(joules))
        .figures("Clock", |run| {
            Some(exact_quantity(Unit::Megahertz, run.clock_mhz?))
        })
        .words("Set aside for", |run| run.set_aside_by.clone())
        .build();
    let mut document = Document::default();
    document.table_under("Runs", table);
    document
}

fn joules(energy_j: f64) -> String {
    exact_quantity(Unit::Joules, energy_j)
}

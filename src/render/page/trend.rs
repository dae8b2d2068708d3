//! The page of a trend: a plot of each series, with its level and its steps.

use super::plot::{Axis, Dot, Plot, Point, Stroke};
use super::{frame, html};
use crate::analysis::trend::{self, Series, Trend};
use crate::render;
use crate::render::document::{Document, Tone};
use crate::text::{clause, day, short_commit};

const HEIGHT_PX: usize = 170;
const MOST_SERIES: usize = 100;
/// The newest of a series.
const MOST_POINTS: usize = 1000;

const KEY: &str = "Each dot is a run: green if clean, grey if unknown, amber if suspect and red if \
    invalid. Hollow ones were set aside. The grey line is the level that all runners share. Point \
    at a dot, touch it or Tab to it for its commit and host.";

pub(crate) fn trend(trend: &Trend) -> String {
    let mut top = render::trend::answer(trend);
    top.heading("Series");
    top.paragraph(KEY.to_owned());
    let mut content = html::render(&top);
    for series in trend.series.iter().take(MOST_SERIES) {
        content += &plot(series).render();
    }
    let mut bottom = Document::default();
    if trend.series.len() > MOST_SERIES {
        let more = trend.series.len() - MOST_SERIES;
        bottom.paragraph(format!("{more} more are not drawn. Name one with --score."));
    }
    bottom.append(render::trend::remarks(trend));
    frame::page("Trend", &(content + &html::render(&bottom)))
}

/// Runs are evenly spaced, so that those of one day do not hide each other.
fn plot(series: &Series) -> Plot {
    let first = series.points.len().saturating_sub(MOST_POINTS);
    let shown = Vec::from_iter(series.points.iter().enumerate().skip(first));
    let values = Vec::from_iter(shown.iter().map(|(_, point)| point.value));
    let y = Axis::around(&values, |value| series.meaning.in_units(value));

    let mut strokes = level_strokes(&shown);
    for change in series.changes.iter().filter(|change| change.point > first) {
        let x = change.point as f64 - 0.5;
        strokes.push(Stroke {
            from: Point { x, y: y.low },
            to: Point { x, y: y.high },
            tone: render::trend::tone(change),
            label: Some(render::trend::cause_in_words(change)),
        });
    }
    let benchmark = series.benchmark.as_ref().map(|name| format!("{name}: "));
    let cut = if first > 0 {
        format!(" (the newest {MOST_POINTS} runs)")
    } else {
        String::new()
    };
    Plot {
        title: format!("{}{}{cut}", benchmark.unwrap_or_default(), series.subject),
        x: axis_of_runs(&shown),
        y,
        height_px: HEIGHT_PX,
        strokes,
        dots: shown
            .iter()
            .map(|&(number, point)| dot(series, number, point))
            .collect(),
    }
}

fn axis_of_runs(shown: &[(usize, &trend::Point)]) -> Axis {
    let numbers = Vec::from_iter(shown.iter().map(|&(number, _)| number as f64));
    let mut axis = Axis::around(&numbers, |_| String::new());
    let ends = shown.first().into_iter().chain(shown.last());
    axis.ticks = ends
        .map(|&(number, point)| (number as f64, day(point.unix)))
        .collect();
    axis
}

fn level_strokes(shown: &[(usize, &trend::Point)]) -> Vec<Stroke> {
    let mut strokes = Vec::new();
    for stretch in shown.chunk_by(|a, b| a.1.level == b.1.level) {
        let (from, point) = stretch[0];
        strokes.extend(point.level.map(|y| Stroke {
            from: Point {
                x: from as f64 - 0.5,
                y,
            },
            to: Point {
                x: (from + stretch.len()) as f64 - 0.5,
                y,
            },
            tone: Tone::Plain,
            label: None,
        }));
    }
    strokes
}

fn dot(series: &Series, number: usize, point: &trend::Point) -> Dot {
    let hosts = Some(point.hosts.join(", ")).filter(|hosts| !hosts.is_empty());
    let about = format!(
        "{}: {}{}{}, {}{}. {}",
        day(point.unix),
        series.meaning.in_units(point.value),
        clause(" at commit ", point.commit.as_deref().map(short_commit)),
        clause(" on ", hosts),
        point.verdict,
        clause(", set aside: ", point.set_aside.as_ref()),
        point.path
    );
    Dot {
        at: Point {
            x: number as f64,
            y: point.value,
        },
        tone: point.verdict.into(),
        is_hollow: point.set_aside.is_some(),
        about,
        label: None,
    }
}

//! The pages of one job, and of two that are compared.

use std::path::Path;

use super::timeline::{self, Drawn};
use super::{frame, html, processes};
use crate::analysis::Analysis;
use crate::analysis::compare::{Comparison, Side, Sides};
use crate::analysis::series::Charts;
use crate::render::comparison;
use crate::render::document::Document;
use crate::render::summary::{self, Detail};
use crate::text::{clause, count};

/// The one of a side's repeats that is drawn.
pub(crate) struct Repeat<'a> {
    pub(crate) analysis: &'a Analysis,
    pub(crate) charts: &'a Charts,
    /// From 1.
    pub(crate) number: usize,
    pub(crate) of: usize,
}

pub(crate) fn report(analysis: &Analysis, charts: &Charts) -> String {
    let drawn = Drawn {
        side: None,
        zero_s: 0.0,
        charts,
        events: &analysis.events,
    };
    let mut figures = summary::figures(analysis, Detail::Full);
    figures.append(processes::section(charts));
    figures.append(summary::appendix(analysis, Detail::Full));
    let content = [
        html::render(&summary::verdict(analysis, Detail::Full)),
        timeline::section(&[drawn], Vec::new()),
        html::render(&figures),
    ];
    let commit = clause(", commit ", analysis.commit());
    let part = clause(", only ", analysis.part.as_ref());
    let title = format!("{}{commit}{part}: {}", name_of(analysis), analysis.verdict);
    frame::page(&title, &content.concat())
}

/// Its file. Of several, none is singled out, since that would seem to be the culprit.
fn name_of(analysis: &Analysis) -> String {
    if analysis.runs.len() < 2 {
        return analysis.path.clone();
    }
    let mut name = count(analysis.runs.len() as u64, "run");
    let hosts = analysis.hosts();
    if hosts.len() > 1 {
        name += &format!(" on {} hosts", hosts.len());
    }
    let holds_all = |folder: &&Path| {
        let mut paths = analysis.runs.iter().map(|run| Path::new(&run.path));
        !folder.as_os_str().is_empty() && paths.all(|path| path.starts_with(folder))
    };
    let folder = Path::new(&analysis.path).ancestors().find(holds_all);
    name + &clause(" in ", folder.map(Path::to_string_lossy))
}

/// A comparison, with the charts of one job of each side.
pub(crate) fn overlay(comparison: &Comparison, repeats: &Sides<Repeat>) -> String {
    let deciding = comparison.lead().and_then(|lead| lead.phase.as_deref());
    let phase = repeats.a.charts.selected_phase.as_deref().or(deciding);
    let starts = repeats.map(|repeat| repeat.charts.start_of(phase?)).both();
    let mut remarks = vec![match phase.filter(|_| starts.is_some()) {
        Some(phase) => format!(
            "The sides are lined up where the phase {phase} first begins. \
             A finding's text counts from its own side's start."
        ),
        None => "The sides are lined up at their first samples.".to_owned(),
    }];

    let mut drawn = Vec::new();
    let mut summaries = String::new();
    for (job_number, side) in Side::BOTH.into_iter().enumerate() {
        let repeat = repeats.of(side);
        drawn.push(Drawn {
            side: Some(side),
            zero_s: starts.as_ref().map_or(0.0, |starts| *starts.of(side)),
            charts: repeat.charts,
            events: &repeat.analysis.events,
        });
        if repeat.of > 1 {
            let (number, of, name) = (repeat.number, repeat.of, name_of(repeat.analysis));
            remarks.push(format!(
                "Of {side}, repeat {number} of {of} is drawn: {name}."
            ));
        }
        let summary = html::render(&side_summary(side, repeat));
        summaries += &format!("<section data-job={job_number}>{summary}</section>\n");
    }

    let content = [
        html::render(&comparison::conclusion(comparison)),
        timeline::section(&drawn, remarks),
        html::render(&comparison::tables(comparison)),
        summaries,
    ];
    let sides = &comparison.sides;
    let title = format!("{} against {}", sides.a.path, sides.b.path);
    frame::page(&title, &content.concat())
}

fn side_summary(side: Side, repeat: &Repeat) -> Document {
    let mut document = Document::default();
    document.heading(format!("{side}: {}", name_of(repeat.analysis)));
    document.append(summary::document(repeat.analysis, Detail::Usual));
    document.append(processes::section(repeat.charts));
    document
}

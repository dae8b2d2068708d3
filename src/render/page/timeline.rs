//! The charts over time: their data, their script, and what must be known to read them.

use serde::Serialize;

use super::{html, script};
use crate::analysis::Happening;
use crate::analysis::compare::Side;
use crate::analysis::series::Charts;
use crate::render::document::Document;
use crate::text::{duration, sentence};

/// What the script draws for one job.
#[derive(Serialize)]
pub(super) struct Drawn<'a> {
    /// Only in a comparison.
    pub(super) side: Option<Side>,
    /// The time of the job that is drawn at 0.
    pub(super) zero_s: f64,
    pub(super) charts: &'a Charts,
    pub(super) events: &'a [Happening],
}

/// `remarks` go above the charts.
pub(super) fn section(jobs: &[Drawn], remarks: Vec<String>) -> String {
    let mut document = Document::default();
    for remark in remarks.into_iter().chain(jobs.iter().flat_map(caveats)) {
        document.paragraph(remark);
    }
    let json = serde_json::to_string(jobs).unwrap_or_default();
    format!(
        include_str!("timeline.html"),
        caveats = html::render(&document),
        // With no `<` in it, nothing in the data can end its script element.
        data = json.replace('<', "\\u003c"),
        licence = include_str!("uplot/LICENSE"),
        library = include_str!("uplot/uPlot.iife.min.js"),
        script = script::SCRIPT,
    )
}

fn caveats(job: &Drawn) -> Vec<String> {
    let Drawn { side, charts, .. } = job;
    let subject = side.map_or("this log", Side::name);
    let mut caveats = Vec::new();
    if !charts.is_timed {
        caveats.push(sentence(&format!(
            "{subject} has no times, so each of its rows is drawn as one second. \
             --interval gives the true time between them"
        )));
    } else if charts.origin_unix.is_none() {
        caveats.push(sentence(&format!(
            "{subject} has no dates, so only the time since its first row is shown"
        )));
    }
    if let Some(width_s) = charts.thinned_to_s {
        let exception = if charts.has_focus {
            " Where the worst findings begin and end, every sample is drawn."
        } else {
            ""
        };
        caveats.push(sentence(&format!(
            "{subject} is thinned: a line is the mean of about {}, and its band reaches from the \
             lowest sample to the highest. Such a stretch is shaded if any of it was throttled.\
             {exception} For every sample of a part, make the report again with --from and --to",
            duration(width_s)
        )));
    }
    if charts.has_phases_side_by_side {
        caveats.push(sentence(&format!(
            "{subject} has runs side by side. Its phases change where the first run changes them, \
             and the others may be earlier or later"
        )));
    }
    if charts.has_more_phases {
        caveats.push(sentence(&format!(
            "{subject} changes its phase too often for all to be drawn, so the later ones are not"
        )));
    }
    caveats
}

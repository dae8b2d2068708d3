//! The live analysis cannot go back for marks that came late, so the recording is read again.

use std::path::PathBuf;

use crate::align::Selection;
use crate::analysis::Analysis;
use crate::analysis::thresholds::Thresholds;
use crate::offline::Query;
use crate::read::{Catalogue, Hints, unmetered};
use crate::supervise::Analyses;

/// Lines of samples. More could not be read twice in the time that the wrapper waits.
const MOST_SAMPLES: u64 = 50_000;

/// Replaces the analysis that will be shown. Where that cannot be done, it says what it lacks.
pub(super) fn improve(analyses: &mut Analyses, phase: &Option<String>, thresholds: &Thresholds) {
    let Ok(whole_run) = &analyses.whole_run else {
        return;
    };
    let samples = whole_run.samples * whole_run.gpus.len().max(1) as u64;
    if !whole_run.has_late_marks || samples > MOST_SAMPLES {
        return;
    }
    let query = Query {
        selection: Selection {
            phase: phase.clone(),
            ..Selection::default()
        },
        thresholds: thresholds.clone(),
        ..Query::default()
    };
    let Some(again) = read_again(whole_run, &query) else {
        return;
    };
    match &mut analyses.phase {
        Some(of_phase) => *of_phase = Ok(again),
        None => analyses.whole_run = Ok(again),
    }
}

/// `None` unless the file holds all of this run and nothing else.
fn read_again(live: &Analysis, query: &Query) -> Option<Analysis> {
    let path = PathBuf::from(&live.path);
    if !path.is_file() || live.path == "-" {
        return None;
    }
    let files = Catalogue::open(&[path], &Hints::default()).ok()?;
    let again = query.answer(&files, &unmetered()).ok()?.analysis;
    let run_ids =
        |analysis: &Analysis| Vec::from_iter(analysis.runs.iter().map(|run| run.run_id.clone()));
    let is_this_run = run_ids(&again) == run_ids(live) && again.complete;
    Some(again).filter(|_| is_this_run)
}

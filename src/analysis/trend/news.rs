//! Which steps the newest runs brought to light.

use super::history::{Entry, Standing};
use super::runners::Run;
use super::steps::{Found, Search};
use crate::analysis::compare::{Compare, Score};

/// A step is new until it has been known for this many runs.
pub(super) const NEW_FOR_RUNS: usize = 3;
/// Runs of one commit that are this close to the newest came together, and count as one.
const BATCH_S: f64 = 23.0 * 3600.0;
/// A small step takes some runs to show, but not more than this.
const OLDEST_NEW_RUNS: usize = 15;
/// With more runs, the same step can be placed this many runs earlier or later.
const SAME_STEP_RUNS: usize = 4;

/// Whether each of `steps` is new. They were found in `usable`.
pub(super) fn which_are_new(
    steps: &[Found],
    entries: &[Entry],
    usable: &[Run],
    score: &Score,
    terms: &Compare,
) -> Vec<bool> {
    let is_retired = usable[usable.len() - 1].place + OLDEST_NEW_RUNS < entries.len();
    if is_retired {
        return vec![false; steps.len()];
    }
    // Runs that are set aside bring no news, so they do not age any either.
    let mut counting = usable.to_vec();
    counting.retain(|run| run.entry.standing == Standing::Counts);
    let batch = newest_batch(&counting, &entries[entries.len() - 1]);
    let place_back = |runs: usize| counting[counting.len().saturating_sub(runs)].place;

    let oldest_place = place_back(batch + OLDEST_NEW_RUNS);
    let mut are_new = Vec::from_iter(steps.iter().map(|step| step.place() >= oldest_place));

    let first_new = place_back(batch.max(NEW_FOR_RUNS));
    let earlier = &usable[..usable.partition_point(|run| run.place < first_new)];
    let known = Search::new(earlier, score, terms).map(|search| search.steps());
    for known in known.unwrap_or_default() {
        if let Some(at) = same_step(&known, steps) {
            are_new[at] = false;
        }
    }
    are_new
}

/// How many runs came together with the newest.
fn newest_batch(runs: &[Run], newest: &Entry) -> usize {
    let is_of_batch = |run: &&Run| {
        let job = run.entry.job;
        job.commit() == newest.job.commit() && newest.job.began() - job.began() < BATCH_S
    };
    runs.iter().rev().take_while(is_of_batch).count()
}

/// The one of `steps` that was known before. Another one near it is still news.
fn same_step(known: &Found, steps: &[Found]) -> Option<usize> {
    let distance = |at: &usize| steps[*at].place().abs_diff(known.place());
    let is_alike = |at: &usize| {
        let step = &steps[*at].step;
        step.conclusion == known.step.conclusion
            && step.is_loss == known.step.is_loss
            && distance(at) <= SAME_STEP_RUNS
    };
    (0..steps.len()).filter(is_alike).min_by_key(distance)
}

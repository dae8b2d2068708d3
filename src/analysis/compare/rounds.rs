//! The labels by which `bench` says when each run had its turn, and the pairs that they give.

use std::collections::BTreeMap;

use super::sides::{Runs, Sides};
use crate::analysis::result::Analysis;

// Frozen: recordings hold them.
const ID: &str = "bench_id";
const ROUND: &str = "bench_round";
const TURN: &str = "bench_turn";
const STOP: &str = "bench_stop";
const WHEN_CLEAR: &str = "when-clear";
const AFTER_RUNS: &str = "after-runs";

/// A run's place in a bench.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place<'a> {
    pub(crate) bench_id: &'a str,
    /// Each variant has one run that counts in each. From 1.
    pub(crate) round: u32,
    /// Among all runs of the bench. From 1.
    pub(crate) turn: u32,
    /// The bench looks at its answer as it goes, and stops once that is clear.
    pub(crate) stops_when_clear: bool,
}

impl<'a> Place<'a> {
    pub(crate) fn labels(&self) -> [(&'static str, String); 4] {
        let stop = if self.stops_when_clear {
            WHEN_CLEAR
        } else {
            AFTER_RUNS
        };
        [
            (ID, self.bench_id.to_owned()),
            (ROUND, self.round.to_string()),
            (TURN, self.turn.to_string()),
            (STOP, stop.to_owned()),
        ]
    }

    fn of(job: &'a Analysis) -> Option<Place<'a>> {
        let labels = &job.runs.first()?.labels;
        Some(Place {
            bench_id: labels.get(ID)?,
            round: labels.get(ROUND)?.parse().ok()?,
            turn: labels.get(TURN)?.parse().ok()?,
            stops_when_clear: labels.get(STOP)? != AFTER_RUNS,
        })
    }
}

pub(super) fn are_of_a_bench(sides: Sides<Runs>) -> bool {
    let bench_of = |job| Place::of(job).map(|place| place.bench_id);
    let first = bench_of(sides.a[0]);
    first.is_some()
        && sides
            .a
            .iter()
            .chain(sides.b)
            .all(|job| bench_of(job) == first)
}

/// Both are of one round of one bench.
pub(super) fn share_a_round(one: &Analysis, other: &Analysis) -> bool {
    let round_of = |job| Place::of(job).map(|place| (place.bench_id, place.round));
    round_of(one).is_some() && round_of(one) == round_of(other)
}

/// The sides' runs of one round.
pub(super) struct Pair {
    /// Among its side's runs.
    pub(super) indices: Sides<usize>,
    /// How many turns B came after A. Negative if it came first.
    pub(super) gap: f64,
}

/// Sides that took turns.
pub(super) struct Rounds {
    /// At least two.
    pub(super) pairs: Vec<Pair>,
    pub(super) stops_when_clear: bool,
}

impl Rounds {
    /// `None` unless every run is a bench's, and no more than a last round is unfinished.
    pub(super) fn of(sides: Sides<Runs>) -> Option<Rounds> {
        let by_round = sides.map(|runs| by_round(runs)).both()?;
        let mut rounds = Rounds {
            pairs: Vec::new(),
            stops_when_clear: false,
        };
        for (round, &(a_index, a)) in &by_round.a {
            let Some(&(b_index, b)) = by_round.b.get(round) else {
                continue;
            };
            if a.turn == b.turn {
                return None;
            }
            rounds.stops_when_clear |= a.stops_when_clear;
            rounds.pairs.push(Pair {
                indices: Sides {
                    a: a_index,
                    b: b_index,
                },
                gap: f64::from(b.turn) - f64::from(a.turn),
            });
        }
        let unpaired = sides.a.len() + sides.b.len() - 2 * rounds.pairs.len();
        if rounds.pairs.len() < 2 || unpaired > 1 {
            return None;
        }
        Some(rounds)
    }
}

/// By the bench's id and the round: each run's index and place.
type ByRound<'a> = BTreeMap<(&'a str, u32), (usize, Place<'a>)>;

fn by_round<'a>(runs: Runs<'a>) -> Option<ByRound<'a>> {
    let mut by_round = BTreeMap::new();
    for (index, job) in runs.iter().enumerate() {
        let place = Place::of(job)?;
        by_round.insert((place.bench_id, place.round), (index, place));
    }
    Some(by_round)
}

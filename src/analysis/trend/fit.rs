//! A series as a level that all machines share, and an offset for each machine.
//!
//! Only a machine that takes turns with others gets an offset. One that follows another cannot be
//! told from a step by the numbers, so that step stays in the level, for `compare` to weigh.

use std::collections::BTreeSet;

use super::levels::Levels;
use super::runners::{Run, machine_numbers, members, numbered, runner_numbers};
use super::segment::{LEAST_RUNS, median};

/// An offset is first taken against this many runs on either side.
const NEIGHBOURS: usize = 3;
/// Of each way to estimate the offsets. They settle in two or three.
const ROUNDS: usize = 3;

/// Values as heights, in which a change by some share has the same size everywhere.
#[derive(Clone, Copy)]
pub(super) enum Scale {
    Logarithmic,
    /// For values that are not all above 0. It holds their usual size.
    Linear(f64),
}

impl Scale {
    pub(super) fn of(runs: &[Run]) -> Scale {
        if runs.iter().all(|run| run.value > 0.0) {
            return Scale::Logarithmic;
        }
        let usual = median(
            runs.iter()
                .map(|run| run.value.abs())
                .filter(|&size| size > 0.0),
        );
        Scale::Linear(if usual > 0.0 { usual } else { 1.0 })
    }

    pub(super) fn height(self, value: f64) -> f64 {
        match self {
            Scale::Logarithmic => value.ln(),
            Scale::Linear(usual) => value / usual,
        }
    }

    pub(super) fn value(self, height: f64) -> f64 {
        match self {
            Scale::Logarithmic => height.exp(),
            Scale::Linear(usual) => height * usual,
        }
    }
}

/// Each list has an entry for each run.
pub(super) struct Fit {
    heights: Vec<f64>,
    pub(super) machines: Vec<usize>,
    /// As `machines`, whatever their hosts.
    kinds: Vec<usize>,
    offsets: Vec<f64>,
    pub(super) levels: Levels,
}

impl Fit {
    pub(super) fn of(runs: &[Run], scale: Scale, least_step: f64) -> Fit {
        let runners = runner_numbers(runs);
        let heights = Vec::from_iter(runs.iter().map(|run| scale.height(run.value)));
        let kinds = machine_numbers(runs, &vec![0; runs.len()]);
        let first = Fit::for_machines(heights, machine_numbers(runs, &runners), kinds, least_step);

        // A runner can also change in a way that no reading shows. It is then two machines.
        let mut eras = vec![0; runs.len()];
        let of_runners = members(&runners);
        for places in of_runners.iter().filter(|_| of_runners.len() > 1) {
            let errors = places
                .iter()
                .map(|&at| first.adjusted(at) - first.levels.at(at));
            let own = Levels::of(&Vec::from_iter(errors), least_step);
            for (era, segment) in own.segments.iter().enumerate() {
                for &at in &places[segment.start..segment.end] {
                    eras[at] = era;
                }
            }
        }
        if eras.iter().all(|&era| era == 0) {
            return first;
        }
        let machines = numbered(first.machines.iter().zip(eras));
        Fit::for_machines(first.heights, machines, first.kinds, least_step)
    }

    /// A run's height, had it run on the usual machine.
    pub(super) fn adjusted(&self, at: usize) -> f64 {
        self.heights[at] - self.offsets[at]
    }

    fn for_machines(
        heights: Vec<f64>,
        machines: Vec<usize>,
        kinds: Vec<usize>,
        least_step: f64,
    ) -> Fit {
        let mut taking_turns = members(&machines);
        taking_turns.retain(|places| stints(places) >= LEAST_RUNS);
        let mut fit = Fit {
            offsets: vec![0.0; heights.len()],
            heights,
            machines,
            kinds,
            levels: Levels::default(),
        };
        for _ in 0..ROUNDS {
            fit.set_offsets(&taking_turns, Fit::level_of_neighbours);
        }
        fit.set_levels(least_step);
        for _ in 0..ROUNDS * usize::from(!taking_turns.is_empty()) {
            fit.set_offsets(&taking_turns, |fit, at| Some(fit.levels.at(at)));
            fit.set_levels(least_step);
        }
        fit
    }

    /// The usual offset is 0.
    fn set_offsets(&mut self, machines: &[Vec<usize>], level_at: fn(&Fit, usize) -> Option<f64>) {
        for places in machines {
            let offset_at = |&at: &usize| Some(self.heights[at] - level_at(self, at)?);
            let offset = median(places.iter().filter_map(offset_at));
            for &at in places {
                self.offsets[at] = offset;
            }
        }
        let usual = median(machines.iter().flatten().map(|&at| self.offsets[at]));
        for &at in machines.iter().flatten() {
            self.offsets[at] -= usual;
        }
        self.lend_offsets(machines);
    }

    /// A machine that gets no offset of its own has that of others of its kind, or else 0.
    fn lend_offsets(&mut self, machines: &[Vec<usize>]) {
        let has_own = BTreeSet::from_iter(machines.iter().flatten());
        for places in members(&self.kinds) {
            let (lenders, others): (Vec<_>, Vec<_>) =
                places.iter().partition(|at| has_own.contains(at));
            let offset = median(lenders.into_iter().map(|at: usize| self.offsets[at]));
            for at in others {
                self.offsets[at] = offset;
            }
        }
    }

    fn set_levels(&mut self, least_step: f64) {
        let adjusted = Vec::from_iter((0..self.heights.len()).map(|at| self.adjusted(at)));
        self.levels = Levels::of(&adjusted, least_step);
    }

    /// Of those on other machines.
    fn level_of_neighbours(&self, at: usize) -> Option<f64> {
        let around = at.saturating_sub(NEIGHBOURS)..(at + NEIGHBOURS + 1).min(self.heights.len());
        let others = around.filter(|&other| self.machines[other] != self.machines[at]);
        let heights = Vec::from_iter(others.map(|other| self.adjusted(other)));
        (!heights.is_empty()).then(|| median(heights))
    }
}

/// How many unbroken stretches these places make.
fn stints(places: &[usize]) -> usize {
    places
        .chunk_by(|before, after| before + 1 == *after)
        .count()
}

//! The order of the runs.

use std::time::Duration;

use super::ending::{Ending, Halt, MOST_SPOILED_IN_A_ROW};
use super::report::Report;
use super::standing::Variant;
use crate::analysis::Analysis;
use crate::analysis::compare::rounds::Place;
use crate::analysis::compare::{Compare, spoiler};

/// The first round after which the answer is looked at. Fewer say too little of the noise.
const FIRST_LOOK: u32 = 4;

/// Variants go by their index.
pub(crate) trait Runner {
    fn warm_up(&mut self, variant: usize) -> Result<(), Halt>;
    /// Records a run, with the labels of its place.
    fn run(&mut self, variant: usize, place: Place) -> Result<Analysis, Halt>;
    /// The last run will be made again, because of this finding.
    fn replace(&mut self, path: &str, finding: &str);
    /// Since the bench began.
    fn elapsed(&self) -> Duration;
}

/// The numbers are for each variant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    pub(crate) warm_ups: u32,
    pub(crate) most_runs: u32,
    /// If not, it makes all of `most_runs`.
    pub(crate) stops_when_clear: bool,
    /// No round begins after this.
    pub(crate) most_time: Option<Duration>,
}

pub(crate) struct Bench<'a> {
    /// Tells its runs from another bench's.
    pub(crate) id: &'a str,
    pub(crate) variants: &'a [Variant],
    pub(crate) budget: Budget,
    pub(crate) terms: &'a Compare,
}

/// The runs so far.
struct Progress {
    /// By variant, the spoiled ones too.
    runs: Vec<Vec<Analysis>>,
    turns: u32,
}

impl Bench<'_> {
    pub(crate) fn run(&self, runner: &mut impl Runner) -> Report {
        let mut progress = Progress {
            runs: vec![Vec::new(); self.variants.len()],
            turns: 0,
        };
        let ending = self
            .play(runner, &mut progress)
            .unwrap_or_else(Ending::Halted);
        Report::new(self.variants, &progress.runs, self.terms, ending)
    }

    fn play(&self, runner: &mut impl Runner, progress: &mut Progress) -> Result<Ending, Halt> {
        for _ in 0..self.budget.warm_ups {
            for variant in 0..self.variants.len() {
                runner.warm_up(variant)?;
            }
        }
        let mut round = 0;
        loop {
            round += 1;
            for variant in order(self.variants.len(), round) {
                self.take_turn(runner, progress, variant, round)?;
            }
            if round == 1 {
                let checked = self.terms.check_names(progress.runs.iter().flatten());
                checked.map_err(|error| Halt::Failed(error.to_string()))?;
            }
            if let Some(ending) = self.ending_after(round, runner.elapsed(), progress) {
                return Ok(ending);
            }
        }
    }

    /// Runs a variant until the machine does not spoil it.
    fn take_turn(
        &self,
        runner: &mut impl Runner,
        progress: &mut Progress,
        variant: usize,
        round: u32,
    ) -> Result<(), Halt> {
        let mut spoiled = 0;
        loop {
            progress.turns += 1;
            let place = Place {
                bench_id: self.id,
                round,
                turn: progress.turns,
                stops_when_clear: self.budget.stops_when_clear,
            };
            let job = runner.run(variant, place)?;
            let finding = spoiler(&job).map(|finding| finding.message.clone());
            let path = job.path.clone();
            progress.runs[variant].push(job);
            let Some(finding) = finding else {
                return Ok(());
            };
            spoiled += 1;
            if spoiled == MOST_SPOILED_IN_A_ROW {
                let variant = self.variants[variant].name.clone();
                return Err(Halt::Spoiled { variant, finding });
            }
            runner.replace(&path, &finding);
        }
    }

    fn ending_after(&self, round: u32, elapsed: Duration, progress: &Progress) -> Option<Ending> {
        let budget = self.budget;
        let is_balanced = round.is_multiple_of(2);
        if budget.stops_when_clear && is_balanced && round >= FIRST_LOOK {
            let so_far = Report::new(self.variants, &progress.runs, self.terms, Ending::Clear);
            if so_far.is_clear(self.terms) {
                return Some(Ending::Clear);
            }
        }
        if round < budget.most_runs {
            let is_late = budget.most_time.is_some_and(|most| elapsed >= most);
            return Some(Ending::OutOfTime).filter(|_| is_late);
        }
        if budget.stops_when_clear {
            Some(Ending::OutOfRuns)
        } else {
            Some(Ending::RunsDone)
        }
    }
}

/// Forwards, then backwards: over two rounds, a steady drift falls on all variants alike.
fn order(variants: usize, round: u32) -> Vec<usize> {
    let mut order = Vec::from_iter(0..variants);
    if round.is_multiple_of(2) {
        order.reverse();
    }
    order
}

#[cfg(test)]
mod simulation;

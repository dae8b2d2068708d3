//! The steps of one series, each with its cause.

use std::collections::{BTreeMap, BTreeSet};

use super::benchmarks::new_arguments;
use super::fit::{Fit, Scale};
use super::history::Standing;
use super::levels::Levels;
use super::runners::{Run, members, runner_numbers};
use super::segment::{LEAST_RUNS, SPIKE_DEVIATIONS, Segment, deviation, median};
use crate::analysis::compare::{Compare, Conclusion, Score, Sides, Step};
use crate::analysis::result::Analysis;

/// Of each side of a step. Further ones have more else that changed.
const MOST_RUNS_COMPARED: usize = 24;
/// Two runners of one kind differ by up to this share.
const RUNNERS_DIFFER_BY: f64 = 0.06;
/// The numbers place a step only to within so many runs.
const MOST_SHIFT: usize = 2;
/// A step of one runner that is so near to one of the level is that same step.
const NEARBY_RUNS: usize = 2;
/// A runner has kept its speed if all its runs moved by less than this share of a step.
const KEPT_SHARE_OF_STEP: f64 = 1.0 / 3.0;

const OTHER_HOSTS: &str = "The runs moved to other hosts at the same time.";
const SAME_COMMIT: &str = "The commit did not change, so look at the input and the dependencies.";
const OTHERS_HELD: &str = "The other runners did not change with it.";

pub(super) struct Found<'a> {
    /// The last run before it, and the first after.
    pub(super) between: Sides<Run<'a>>,
    pub(super) step: Step,
    /// Those of the runs after it that were compared.
    pub(super) hosts: Vec<String>,
    /// A sentence, if the command changed with it.
    pub(super) new_arguments: Option<String>,
    /// It moved the shared level, though only its own hosts changed.
    is_of_main_runner: bool,
}

impl Found<'_> {
    /// Of the first run after it.
    pub(super) fn place(&self) -> usize {
        self.between.b.place
    }
}

/// One series, fitted.
pub(super) struct Search<'a> {
    score: &'a Score,
    terms: &'a Compare,
    /// Spoiled ones too.
    all: &'a [Run<'a>],
    counting: Vec<Run<'a>>,
    scale: Scale,
    fit: Fit,
}

impl<'a> Search<'a> {
    /// `None` if too few of the runs count to hold a step.
    pub(super) fn new(
        all: &'a [Run<'a>],
        score: &'a Score,
        terms: &'a Compare,
    ) -> Option<Search<'a>> {
        let mut counting = all.to_vec();
        counting.retain(|run| run.entry.standing == Standing::Counts);
        if counting.len() < 2 * LEAST_RUNS {
            return None;
        }
        let scale = Scale::of(all);
        Some(Search {
            fit: Fit::of(&counting, scale, terms.tolerance.ln_1p()),
            score,
            terms,
            all,
            counting,
            scale,
        })
    }

    /// In the order of time.
    pub(super) fn steps(&self) -> Vec<Found<'a>> {
        let pairs = self.fit.levels.segments.windows(2);
        let mut steps =
            Vec::from_iter(pairs.filter_map(|pair| self.step_of_level(pair[0], pair[1])));
        let of_runners = members(&runner_numbers(self.all));
        for places in &of_runners {
            let runs = Vec::from_iter(places.iter().map(|&at| self.all[at]));
            for found in self.steps_of_runner(&runs) {
                let around =
                    found.between.a.place.saturating_sub(NEARBY_RUNS)..=found.place() + NEARBY_RUNS;
                // A runner that stays where it was seems to step when the level leaves it.
                let is_told = |other: &Found| match of_runners.len() {
                    1 => other.place().abs_diff(found.place()) <= NEARBY_RUNS,
                    _ => other.is_of_main_runner && around.contains(&other.place()),
                };
                if !steps.iter().any(is_told) {
                    steps.push(found);
                }
            }
        }
        steps.sort_by_key(Found::place);
        steps
    }

    /// The shared level at a place of the history.
    pub(super) fn level_at(&self, place: usize) -> f64 {
        self.scale.value(self.height_at(place))
    }

    /// The newest run, if it is far from the level: too new to be a step or a spike.
    pub(super) fn newest_that_stands_out(&self) -> Option<Run<'a>> {
        let last = self.counting.len() - 1;
        let distance = self.error_at(last).abs();
        let stands_out = self.fit.levels.is_spike[last] && distance > 2.0 * self.terms.tolerance;
        stands_out.then_some(self.counting[last])
    }

    /// By what share a run usually misses the level.
    pub(super) fn scatter(&self) -> f64 {
        let errors = (0..self.counting.len()).map(|at| self.error_at(at));
        deviation(&Vec::from_iter(errors))
    }

    /// How far one of the counting runs lies above the level.
    fn error_at(&self, at: usize) -> f64 {
        self.fit.adjusted(at) - self.fit.levels.at(at)
    }

    fn height_at(&self, place: usize) -> f64 {
        let runs_so_far = self.counting.partition_point(|run| run.place <= place);
        self.fit.levels.at(runs_so_far.saturating_sub(1))
    }

    fn step_of_level(&self, before: Segment, after: Segment) -> Option<Found<'a>> {
        let nearest = nearest_runs(&self.fit.levels, before, after);
        let alike = self.like_for_like(&nearest);
        let side = |places: &Vec<usize>| {
            let runs = places.iter().map(|&at| match alike {
                Some(_) => with_value(self.counting[at], self.scale.value(self.fit.adjusted(at))),
                None => self.counting[at],
            });
            Vec::from_iter(runs)
        };
        let sides = alike.as_ref().unwrap_or(&nearest).map(side);
        let mut step = self.weigh(&sides)?;

        let start = self.nearest_new_commit(before, after);
        let lone_runner = self.lone_runner(before, after);
        if lone_runner.is_some() {
            blame_runner(&mut step);
        } else if step.conclusion == Conclusion::Workload {
            if start.is_none() {
                doubt(&mut step, SAME_COMMIT);
            } else if step.least_code_share < RUNNERS_DIFFER_BY && has_moved(&sides) {
                doubt(&mut step, OTHER_HOSTS);
            }
        }
        let start = start
            .filter(|_| step.conclusion == Conclusion::Workload)
            .unwrap_or(after.start);
        Some(Found {
            between: Sides {
                a: self.counting[start - 1],
                b: self.counting[start],
            },
            hosts: match lone_runner {
                Some(hosts) => hosts.to_vec(),
                None => hosts_of(&sides.b).into_iter().cloned().collect(),
            },
            new_arguments: new_arguments(&sides.map(|runs| jobs_of(runs))),
            is_of_main_runner: lone_runner.is_some(),
            step,
        })
    }

    /// The level follows the runner that does most runs. These are its hosts, if it alone changed,
    /// while another clearly kept its speed.
    fn lone_runner(&self, before: Segment, after: Segment) -> Option<&'a [String]> {
        let mut heights: BTreeMap<&[String], Sides<Vec<f64>>> = BTreeMap::new();
        let first = before
            .start
            .max(before.end.saturating_sub(MOST_RUNS_COMPARED));
        for at in first..after.end.min(after.start + MOST_RUNS_COMPARED) {
            let run = self.counting[at];
            let own = heights.entry(&run.entry.hosts).or_default();
            let side = if at < after.start {
                &mut own.a
            } else {
                &mut own.b
            };
            side.push(self.scale.height(run.value));
        }
        heights.retain(|_, own| !own.b.is_empty());

        let near = (after.level - before.level).abs() * KEPT_SHARE_OF_STEP;
        let has_kept_its_speed = |own: &Sides<Vec<f64>>| {
            let usual = median(own.a.iter().copied());
            own.a.len() >= LEAST_RUNS && own.b.iter().all(|height| (height - usual).abs() < near)
        };
        let runners = heights.len();
        heights.retain(|_, own| !has_kept_its_speed(own));
        let is_clear = self.noise() < near;
        if is_clear && runners > 1 && heights.len() == 1 {
            return heights.into_keys().next();
        }
        None
    }

    /// How far from its level a run can lie, unless it is a spike.
    fn noise(&self) -> f64 {
        SPIKE_DEVIATIONS * self.scatter()
    }

    /// Only machines that ran on both sides, and each with the same share of both. Their speeds then
    /// cancel. `None` if that leaves too little.
    fn like_for_like(&self, nearest: &Sides<Vec<usize>>) -> Option<Sides<Vec<usize>>> {
        let mut by_machine: BTreeMap<usize, Sides<Vec<usize>>> = BTreeMap::new();
        for &at in &nearest.a {
            by_machine
                .entry(self.fit.machines[at])
                .or_default()
                .a
                .push(at);
        }
        for &at in &nearest.b {
            by_machine
                .entry(self.fit.machines[at])
                .or_default()
                .b
                .push(at);
        }
        let pairs = |runs: &Sides<Vec<usize>>| runs.a.len().min(runs.b.len());
        by_machine.retain(|_, runs| pairs(runs) > 0);
        // The longer side can give several runs for each of the other's.
        let a_for_each = by_machine
            .values()
            .map(|runs| runs.a.len() / pairs(runs))
            .min()?;
        let b_for_each = by_machine
            .values()
            .map(|runs| runs.b.len() / pairs(runs))
            .min()?;

        let mut alike = Sides::<Vec<usize>>::default();
        for runs in by_machine.values() {
            alike.a.extend(&runs.a[..pairs(runs) * a_for_each]);
            alike.b.extend(&runs.b[..pairs(runs) * b_for_each]);
        }
        // One stray run at the old clock must not stand for all that came after a new one.
        let is_enough = |alike: &[usize], all: &[usize]| alike.len() >= LEAST_RUNS.min(all.len());
        (is_enough(&alike.a, &nearest.a) && is_enough(&alike.b, &nearest.b)).then_some(alike)
    }

    /// Code changes only with its commit. `None` if that stayed the same all around the step.
    fn nearest_new_commit(&self, before: Segment, after: Segment) -> Option<usize> {
        let start = after.start;
        let commit_at = |at: usize| self.counting[at].entry.job.commit();
        let may_be_new =
            |&at: &usize| commit_at(at).is_none() || commit_at(at) != commit_at(at - 1);
        let noise = self.noise();
        // Of the runs that would change sides, one can be a spike.
        let fits_the_runs = |&at: &usize| {
            let (moved, level) = if at < start {
                (at..start, after.level)
            } else {
                (start..at, before.level)
            };
            let misfits = moved.filter(|&run| (self.fit.adjusted(run) - level).abs() > noise);
            misfits.count() <= 1
        };
        let around = start - MOST_SHIFT..=start + MOST_SHIFT;
        around
            .filter(may_be_new)
            .filter(fits_the_runs)
            .min_by_key(|at| at.abs_diff(start))
    }

    /// Steps of one runner's runs against the shared level. Its spoiled runs count here.
    fn steps_of_runner(&self, runs: &[Run<'a>]) -> Vec<Found<'a>> {
        let errors = runs
            .iter()
            .map(|run| self.scale.height(run.value) - self.height_at(run.place));
        let errors = Vec::from_iter(errors);
        let levels = Levels::of(&errors, self.terms.tolerance.ln_1p());
        let mut steps = Vec::new();
        for pair in levels.segments.windows(2) {
            let between = Sides {
                a: runs[pair[1].start - 1],
                b: runs[pair[1].start],
            };
            let height = self.height_at(between.b.place);
            let at_that_level =
                |&at: &usize| with_value(runs[at], self.scale.value(height + errors[at]));
            let nearest = nearest_runs(&levels, pair[0], pair[1]);
            let sides = nearest.map(|places| Vec::from_iter(places.iter().map(at_that_level)));
            let Some(mut step) = self.weigh(&sides) else {
                continue;
            };
            let size = (pair[1].level - pair[0].level).abs();
            if self.had_company(&sides.a, size) && self.had_company(&sides.b, size) {
                blame_runner(&mut step);
            }
            let hosts = hosts_of(&sides.b).into_iter().cloned().collect();
            steps.push(Found {
                between,
                step,
                hosts,
                new_arguments: None,
                is_of_main_runner: false,
            });
        }
        steps
    }

    /// Whether other hosts ran in the same time. One run is enough if it clearly missed a step of
    /// this size.
    fn had_company(&self, runs: &[Run], step_size: f64) -> bool {
        let places = || runs.iter().map(|run| run.place);
        let during = places().min().unwrap_or(0)..=places().max().unwrap_or(0);
        let own = hosts_of(runs);
        let mut others = Vec::new();
        for (at, run) in self.counting.iter().enumerate() {
            let is_anothers = !run.entry.hosts.iter().any(|host| own.contains(host));
            if is_anothers && during.contains(&run.place) {
                others.push(at);
            }
        }
        let near = step_size * KEPT_SHARE_OF_STEP;
        match others[..] {
            [] => false,
            [at] => self.noise() < near && self.error_at(at).abs() < near,
            _ => true,
        }
    }

    fn weigh(&self, sides: &Sides<Vec<Run>>) -> Option<Step> {
        let jobs = sides.map(|runs| jobs_of(runs));
        let values = sides.map(|runs| Vec::from_iter(runs.iter().map(|run| run.value)));
        Step::weigh(
            self.score,
            jobs.map(Vec::as_slice),
            values.map(Vec::as_slice),
            self.terms,
        )
    }
}

/// The places on either side of a step, without spikes, the nearest first.
fn nearest_runs(levels: &Levels, before: Segment, after: Segment) -> Sides<Vec<usize>> {
    let is_usual = |&at: &usize| !levels.is_spike[at];
    Sides {
        a: (before.start..before.end)
            .rev()
            .filter(is_usual)
            .take(MOST_RUNS_COMPARED)
            .collect(),
        b: (after.start..after.end)
            .filter(is_usual)
            .take(MOST_RUNS_COMPARED)
            .collect(),
    }
}

fn with_value(run: Run, value: f64) -> Run {
    Run { value, ..run }
}

fn jobs_of<'a>(runs: &[Run<'a>]) -> Vec<&'a Analysis> {
    runs.iter().map(|run| run.entry.job).collect()
}

fn hosts_of<'a>(runs: &[Run<'a>]) -> BTreeSet<&'a String> {
    runs.iter().flat_map(|run| &run.entry.hosts).collect()
}

/// To other hosts, too few of them for their differences to show as noise.
fn has_moved(sides: &Sides<Vec<Run>>) -> bool {
    let Sides { a, b } = sides.map(|runs| hosts_of(runs));
    a != b && a.is_disjoint(&b) && a.len().min(b.len()) < LEAST_RUNS
}

fn doubt(step: &mut Step, reason: &str) {
    step.conclusion = Conclusion::Unclear;
    step.causes.push(reason.to_owned());
}

/// The same code on other runners held its speed, which rules the code out.
fn blame_runner(step: &mut Step) {
    if step.has_measured_cause || step.conclusion == Conclusion::Machine {
        step.conclusion = Conclusion::Machine;
        step.causes.push(OTHERS_HELD.to_owned());
    } else {
        doubt(step, OTHERS_HELD);
    }
}

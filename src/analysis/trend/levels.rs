//! Finds where a noisy series changes its level for good.
//!
//! Real benchmarks have spikes, and often two speeds between which they jump. So a step must stand
//! out from the series' own errors, whatever their distribution.

use statrs::function::gamma::gamma_ur;

use super::partition::likely_segments;
use super::segment::{LEAST_DEVIATION, LEAST_RUNS, SPIKE_DEVIATIONS, Segment, deviation, errors};

/// The chance that noise alone makes a step somewhere in a series.
const FALSE_ALARMS: f64 = 0.01;
/// Beyond the largest error so far, the chance of one falls with this power of its size.
const TAIL_POWER: f64 = 3.0;
const LONGEST_BURST: usize = 4;

#[derive(Default)]
pub(super) struct Levels {
    /// They cover the series.
    pub(super) segments: Vec<Segment>,
    /// For each value.
    pub(super) is_spike: Vec<bool>,
}

impl Levels {
    /// Neighbouring levels differ by over `least_step`.
    pub(super) fn of(values: &[f64], least_step: f64) -> Levels {
        if values.is_empty() {
            return Levels::default();
        }
        let mut segments = likely_segments(values);
        while let Some(at) = weakest_step(values, &segments, least_step) {
            let later = segments.remove(at);
            segments[at - 1] = Segment::of(values, segments[at - 1].start, later.end);
            for neighbour in [at - 1, at] {
                move_to_best_place(values, &mut segments, neighbour);
            }
        }
        for at in 1..segments.len() {
            move_to_best_place(values, &mut segments, at);
        }

        let errors = errors(values, &segments);
        let bound = (SPIKE_DEVIATIONS * deviation(&errors)).max(least_step);
        Levels {
            is_spike: errors.iter().map(|error| error.abs() > bound).collect(),
            segments,
        }
    }

    pub(super) fn at(&self, place: usize) -> f64 {
        let before = self
            .segments
            .partition_point(|segment| segment.end <= place);
        self.segments[before.min(self.segments.len() - 1)].level
    }
}

/// The segment that should join the one before it, if any. Small steps go smallest first, so that
/// a slow drift still adds up to one.
fn weakest_step(values: &[f64], segments: &[Segment], least_step: f64) -> Option<usize> {
    let size = |&at: &usize| (segments[at].level - segments[at - 1].level).abs();
    let smallest = (1..segments.len()).min_by(|a, b| size(a).total_cmp(&size(b)))?;
    if size(&smallest) <= least_step {
        return Some(smallest);
    }
    if let Some(at) = segments
        .windows(3)
        .position(|three| is_burst(three, least_step))
    {
        return Some(at + 1);
    }
    let noise = Noise::of(values, segments);
    let chances =
        (1..segments.len()).map(|at| (at, noise.chance_of(values, segments[at - 1], segments[at])));
    let (at, chance) = chances.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (chance * values.len() as f64 > FALSE_ALARMS).then_some(at)
}

/// Whether the middle one of three segments is short, and then things are as before. Spikes come
/// in bursts more often than their number suggests.
fn is_burst(three: &[Segment], least_step: f64) -> bool {
    three[1].length() <= LONGEST_BURST && (three[2].level - three[0].level).abs() <= least_step
}

/// A series' errors, rising.
struct Noise(Vec<f64>);

impl Noise {
    fn of(values: &[f64], segments: &[Segment]) -> Noise {
        let mut errors = errors(values, segments);
        errors.sort_by(f64::total_cmp);
        Noise(errors)
    }

    /// That the shorter segment is only noise around the longer one's level, by Fisher's method.
    fn chance_of(&self, values: &[f64], before: Segment, after: Segment) -> f64 {
        let (short, long) = if after.length() <= before.length() {
            (after, before)
        } else {
            (before, after)
        };
        let step = short.level - long.level;
        let mut surprise = 0.0;
        for value in &values[short.start..short.end] {
            // A spike within it is no more evidence than its level.
            let distance = ((value - long.level) * step.signum()).min(step.abs());
            surprise -= self.chance_of_error(distance, step.signum()).ln();
        }
        if !surprise.is_normal() {
            return if surprise > 0.0 { 0.0 } else { 1.0 };
        }
        gamma_ur(short.length() as f64, surprise)
    }

    /// Of one of at least `distance` towards the sign of `direction`.
    fn chance_of_error(&self, distance: f64, direction: f64) -> f64 {
        let errors = &self.0;
        let further = if direction > 0.0 {
            errors.len() - errors.partition_point(|&error| error < distance)
        } else {
            errors.partition_point(|&error| error <= -distance)
        };
        let seen = (further + 1) as f64 / (errors.len() + 1) as f64;
        let largest = errors[errors.len() - 1]
            .max(-errors[0])
            .max(LEAST_DEVIATION);
        seen * (largest / distance.max(largest)).powf(TAIL_POWER)
    }
}

/// Moves the start of a segment to where the values are nearest to the two levels.
fn move_to_best_place(values: &[f64], segments: &mut [Segment], at: usize) {
    if at == 0 || at >= segments.len() {
        return;
    }
    let (before, after) = (segments[at - 1], segments[at]);
    let gain_at =
        |place: usize| (values[place] - after.level).abs() - (values[place] - before.level).abs();
    let first = before.start + LEAST_RUNS;
    let mut best = (0.0, first);
    let mut gain = 0.0;
    for start in first + 1..=after.end - LEAST_RUNS {
        gain += gain_at(start - 1);
        if gain > best.0 {
            best = (gain, start);
        }
    }
    segments[at - 1] = Segment::of(values, before.start, best.1);
    segments[at] = Segment::of(values, best.1, after.end);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starts(value_at: impl Fn(usize) -> f64) -> Vec<usize> {
        let noise = |at: usize| (at * 7 % 5) as f64 * 0.004;
        let values = Vec::from_iter((0..60).map(|at| value_at(at) + noise(at)));
        let segments = Levels::of(&values, 0.03).segments;
        segments[1..].iter().map(|segment| segment.start).collect()
    }

    #[test]
    fn a_step_lasts_and_a_spike_does_not() {
        let raised = |range: std::ops::Range<usize>, by| {
            starts(|at| if range.contains(&at) { by } else { 0.0 })
        };
        assert_eq!(raised(20..60, 0.06), [20]);
        assert_eq!(raised(57..60, 0.1), [57]);
        assert_eq!(raised(20..25, 0.1), [20, 25]);
        for spike in [0..2, 30..32, 58..60] {
            assert!(raised(spike, 5.0).is_empty());
        }
        assert!(raised(20..60, 0.02).is_empty());
    }

    #[test]
    fn a_slow_drift_adds_up() {
        assert!(!starts(|at| at as f64 * 0.003).is_empty());
    }

    #[test]
    fn a_short_series_has_one_level() {
        for length in 1..2 * LEAST_RUNS {
            let values = Vec::from_iter((0..length).map(|at| at as f64));
            assert_eq!(Levels::of(&values, 0.0).segments.len(), 1);
        }
    }
}

//! Means, and how large a difference chance alone can make.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::measures::Measure;
use super::rounds::Rounds;
use super::sides::Sides;
use crate::analysis::stats::Repeats;

const CONFIDENCE: f64 = 0.95;
/// For each look of a bench that stops when its answer is clear. All its looks together then hold
/// `CONFIDENCE`.
const CONFIDENCE_OF_EACH_LOOK: f64 = 0.995;
/// Past this, Student's t no longer changes.
const MOST_DEGREES_OF_FREEDOM: f64 = 1e4;
/// With fewer pairs, fitting a drift would leave too little to tell the noise by.
const LEAST_PAIRS_FOR_DRIFT: usize = 4;

/// A mean, and half the width of its 95 % interval.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub(crate) mean: f64,
    /// `None` without repeats.
    pub(crate) noise: Option<f64>,
}

impl Interval {
    /// `None` without values.
    pub(crate) fn of(values: impl IntoIterator<Item = f64>) -> Option<Interval> {
        let values = Repeats::from_iter(values);
        Some(Interval {
            mean: values.mean()?,
            noise: Scatter::of(values).map(Scatter::noise),
        })
    }
}

/// One measure of one side.
pub(super) struct Estimate {
    pub(super) mean: f64,
    between_runs: Option<Scatter>,
    /// Of a lone run.
    within_run: Option<Scatter>,
}

#[derive(Clone, Copy)]
struct Scatter {
    /// At least 2.
    repeats: f64,
    variance: f64,
}

impl Scatter {
    fn new(repeats: u64, stddev: f64) -> Option<Scatter> {
        let variance = stddev * stddev;
        if repeats < 2 || !variance.is_finite() {
            return None;
        }
        Some(Scatter {
            repeats: repeats as f64,
            variance,
        })
    }

    fn of(values: Repeats) -> Option<Scatter> {
        Scatter::new(values.count(), values.spread()?.stddev)
    }

    fn variance_of_mean(self) -> f64 {
        self.variance / self.repeats
    }

    fn noise(self) -> f64 {
        half_width(self.variance_of_mean(), self.repeats - 1.0, CONFIDENCE)
    }

    /// Against a lone value, which is taken to be as noisy as one of these.
    fn noise_against_one(self) -> f64 {
        let variance = self.variance_of_mean() + self.variance;
        half_width(variance, self.repeats - 1.0, CONFIDENCE)
    }
}

impl Estimate {
    /// From the measure of each run that has it.
    pub(super) fn of(runs: &[Option<&Measure>]) -> Option<Estimate> {
        let values = Repeats::from_iter(runs.iter().flatten().map(|measure| measure.value));
        let mut estimate = Estimate {
            mean: values.mean().filter(|mean| mean.is_finite())?,
            between_runs: Scatter::of(values),
            within_run: None,
        };
        if values.count() == 1
            && let Some(inner) = runs.iter().flatten().next()?.inner_spread
        {
            estimate.within_run = Scatter::new(inner.repeats, inner.stddev);
        }
        Some(estimate)
    }
}

/// Half the width of the 95 % interval of the difference. `None` if neither side has repeats.
pub(super) fn noise(a: &Estimate, b: &Estimate) -> Option<f64> {
    match (a.between_runs, b.between_runs) {
        (Some(a), Some(b)) => Some(welch(a, b)),
        // Repeats within a run say nothing of how runs differ, so they can only add to that.
        (Some(runs), None) | (None, Some(runs)) => {
            let within = a.within_run.or(b.within_run).map_or(0.0, Scatter::noise);
            Some(runs.noise_against_one().hypot(within))
        }
        (None, None) => match (a.within_run, b.within_run) {
            (Some(a), Some(b)) => Some(welch(a, b)),
            (known, None) | (None, known) => known.map(Scatter::noise_against_one),
        },
    }
}

/// The sides need not be equally noisy.
fn welch(a: Scatter, b: Scatter) -> f64 {
    let variance = a.variance_of_mean() + b.variance_of_mean();
    if variance == 0.0 {
        return 0.0;
    }
    let weight =
        |side: Scatter| (side.variance_of_mean() / variance).powi(2) / (side.repeats - 1.0);
    half_width(variance, 1.0 / (weight(a) + weight(b)), CONFIDENCE)
}

/// B's change as a share of A, from the ratio in each round. A drift cancels within a round but
/// for the turns between its two runs, and a line through the gaps takes that out too.
/// `None` unless each run has a value above 0.
pub(super) fn paired(rounds: &Rounds, runs: Sides<&[Option<&Measure>]>) -> Option<Interval> {
    let mut points = Vec::new();
    for pair in &rounds.pairs {
        let a = runs.a[pair.indices.a]?.value;
        let b = runs.b[pair.indices.b]?.value;
        if a <= 0.0 || b <= 0.0 {
            return None;
        }
        points.push(Point {
            gap: pair.gap,
            log_ratio: b.ln() - a.ln(),
        });
    }
    let confidence = if rounds.stops_when_clear {
        CONFIDENCE_OF_EACH_LOOK
    } else {
        CONFIDENCE
    };
    let fit = fit_at_no_gap(&points)?;
    let ratio = fit.log_ratio.exp();
    // The upper half of the ratio's interval is the wider one.
    let noise = ratio * half_width(fit.variance, fit.degrees_of_freedom, confidence).exp_m1();
    Some(Interval {
        mean: ratio - 1.0,
        noise: Some(noise),
    })
}

struct Point {
    gap: f64,
    log_ratio: f64,
}

struct Fit {
    log_ratio: f64,
    variance: f64,
    degrees_of_freedom: f64,
}

/// By least squares: the ratio, had both run at the same moment.
fn fit_at_no_gap(points: &[Point]) -> Option<Fit> {
    let count = points.len() as f64;
    let mean_gap = Repeats::from_iter(points.iter().map(|point| point.gap)).mean()?;
    let mean_ratio = Repeats::from_iter(points.iter().map(|point| point.log_ratio)).mean()?;
    let mut gap_squares = 0.0;
    let mut ratio_squares = 0.0;
    let mut products = 0.0;
    for point in points {
        let gap = point.gap - mean_gap;
        let ratio = point.log_ratio - mean_ratio;
        gap_squares += gap * gap;
        ratio_squares += ratio * ratio;
        products += gap * ratio;
    }

    if points.len() < LEAST_PAIRS_FOR_DRIFT || gap_squares == 0.0 {
        return Some(Fit {
            log_ratio: mean_ratio,
            variance: ratio_squares / (count - 1.0) / count,
            degrees_of_freedom: count - 1.0,
        });
    }
    let drift = products / gap_squares;
    let residual_variance = (ratio_squares - drift * products).max(0.0) / (count - 2.0);
    Some(Fit {
        log_ratio: mean_ratio - drift * mean_gap,
        variance: residual_variance * (1.0 / count + mean_gap * mean_gap / gap_squares),
        degrees_of_freedom: count - 2.0,
    })
}

fn half_width(variance: f64, degrees_of_freedom: f64, confidence: f64) -> f64 {
    let freedom = degrees_of_freedom.clamp(1.0, MOST_DEGREES_OF_FREEDOM);
    match StudentsT::new(0.0, 1.0, freedom) {
        Ok(t) => t.inverse_cdf((1.0 + confidence) / 2.0) * variance.sqrt(),
        // Only of variances so large that their sum overflows.
        Err(_) => f64::INFINITY,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn students_t_is_as_in_the_tables() {
        for (freedom, confidence, t) in [
            (1.0, 0.95, 12.706),
            (4.0, 0.95, 2.776),
            (30.0, 0.95, 2.042),
            (1e9, 0.95, 1.960),
            (2.0, 0.995, 14.089),
        ] {
            assert!((half_width(1.0, freedom, confidence) - t).abs() < 1e-3);
        }
    }

    #[test]
    fn two_noisy_repeats_gain_nothing_from_twelve_quiet_ones() {
        let quiet = Scatter::new(12, 0.0).unwrap();
        let noisy = Scatter::new(2, 5.0).unwrap();
        assert!((welch(quiet, noisy) - noisy.noise()).abs() < 1e-9);
    }

    #[test]
    fn a_drift_is_taken_out_even_if_the_order_is_not_balanced() {
        let points = [1.0, -1.0, 1.0, 3.0, 1.0].map(|gap| Point {
            gap,
            log_ratio: 0.025 + 0.01 * gap,
        });
        let fit = fit_at_no_gap(&points).unwrap();
        assert!((fit.log_ratio - 0.025).abs() < 1e-12 && fit.variance < 1e-12);
    }
}

//! Where a series may have steps: the cuts that lower its squared error by more than noise would.

use super::segment::{
    LEAST_DEVIATION, LEAST_RUNS, SPIKE_DEVIATIONS, Segment, deviation, errors, median,
};

/// A step must lower the squared error by this times the variance and the logarithm of the length.
const PENALTY: f64 = 3.0;
/// Noise that follows itself more closely is a drift, which is best shown as steps.
const MOST_CORRELATION: f64 = 0.7;

/// They cover `values`, which are at least one.
pub(super) fn likely_segments(values: &[f64]) -> Vec<Segment> {
    let smooth = without_spikes(values);
    let penalty = PENALTY * (values.len() as f64).ln();
    let rough = partition(&smooth, penalty * variance_of_steps(&smooth));
    let segments = partition(&smooth, penalty * lasting_variance(&smooth, &rough));
    segments
        .iter()
        .map(|it| Segment::of(values, it.start, it.end))
        .collect()
}

/// From each value to the next, scaled to the noise of one.
fn differences(values: &[f64]) -> Vec<f64> {
    let difference = |pair: &[f64]| (pair[1] - pair[0]) / std::f64::consts::SQRT_2;
    values.windows(2).map(difference).collect()
}

/// Each spike gives way to the median around it, which leaves a step where it is.
fn without_spikes(values: &[f64]) -> Vec<f64> {
    let width = (2 * LEAST_RUNS - 1).min(values.len());
    let bound = SPIKE_DEVIATIONS * deviation(&differences(values));
    let mut smooth = Vec::new();
    for (place, &value) in values.iter().enumerate() {
        let start = place.saturating_sub(width / 2).min(values.len() - width);
        let usual = median(values[start..start + width].iter().copied());
        smooth.push(if (value - usual).abs() > bound {
            usual
        } else {
            value
        });
    }
    smooth
}

/// The noise as it shows from one value to the next, with the few steps cut down to size.
fn variance_of_steps(values: &[f64]) -> f64 {
    let differences = differences(values);
    let bound = SPIKE_DEVIATIONS * deviation(&differences);
    let squares = differences.iter().map(|it| it.abs().min(bound).powi(2));
    (squares.sum::<f64>() / differences.len().max(1) as f64).max(LEAST_DEVIATION.powi(2))
}

/// The variance that a mean of many values has, times their number. Noise that lasts for some
/// runs does not average out as fast, and would be taken for steps.
fn lasting_variance(values: &[f64], segments: &[Segment]) -> f64 {
    let errors = errors(values, segments);
    let squares: f64 = errors.iter().map(|error| error * error).sum();
    let products: f64 = errors.windows(2).map(|pair| pair[0] * pair[1]).sum();
    let correlation = (products / squares.max(f64::MIN_POSITIVE)).clamp(0.0, MOST_CORRELATION);
    let variance = squares / (values.len() - segments.len()).max(1) as f64;
    (variance * (1.0 + correlation) / (1.0 - correlation)).max(LEAST_DEVIATION.powi(2))
}

/// The segments with the least squared error, if each costs `penalty`.
fn partition(values: &[f64], penalty: f64) -> Vec<Segment> {
    // Sums of the first so many values. The squares add up to the same in every partition.
    let mut sums = vec![0.0];
    for value in values {
        sums.push(sums[sums.len() - 1] + value - values[0]);
    }
    // For the first so many values: the least cost, and where its last segment starts.
    let mut best = vec![(f64::INFINITY, 0); values.len() + 1];
    best[0].0 = 0.0;
    for end in LEAST_RUNS..=values.len() {
        for start in 0..=end - LEAST_RUNS {
            let explained = (sums[end] - sums[start]).powi(2) / (end - start) as f64;
            let cost = best[start].0 + penalty - explained;
            if cost < best[end].0 {
                best[end] = (cost, start);
            }
        }
    }
    let mut segments = Vec::new();
    let mut end = values.len();
    while end > 0 {
        let start = best[end].1;
        segments.push(Segment::of(values, start, end));
        end = start;
    }
    segments.reverse();
    segments
}

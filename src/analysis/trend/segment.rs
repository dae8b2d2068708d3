//! A stretch of a series that has one level, and the noise around levels.

/// A level that lasts for fewer values is a spike.
pub(super) const LEAST_RUNS: usize = 3;
/// A value is a spike if it lies this many standard deviations from the level around it.
pub(super) const SPIKE_DEVIATIONS: f64 = 3.0;
/// The standard deviation of normal noise, over the median of its absolute values.
const DEVIATION_PER_MEDIAN: f64 = 1.4826;
/// Values that differ by less are equal but for rounding.
pub(super) const LEAST_DEVIATION: f64 = 1e-4;

/// From `start` up to `end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Segment {
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) level: f64,
}

impl Segment {
    pub(super) fn of(values: &[f64], start: usize, end: usize) -> Segment {
        let level = median(values[start..end].iter().copied());
        Segment { start, end, level }
    }

    pub(super) fn length(self) -> usize {
        self.end - self.start
    }
}

/// 0 of none.
pub(super) fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => 0.0,
        length => f64::midpoint(values[(length - 1) / 2], values[length / 2]),
    }
}

/// Of errors around 0, unmoved by a few large ones.
pub(super) fn deviation(errors: &[f64]) -> f64 {
    (DEVIATION_PER_MEDIAN * median(errors.iter().map(|error| error.abs()))).max(LEAST_DEVIATION)
}

/// Each value less its level.
pub(super) fn errors(values: &[f64], segments: &[Segment]) -> Vec<f64> {
    let mut errors = Vec::new();
    for segment in segments {
        errors.extend(
            values[segment.start..segment.end]
                .iter()
                .map(|value| value - segment.level),
        );
    }
    errors
}

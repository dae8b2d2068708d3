//! Mean and variance of repeats, by Welford's method.

use super::mean::Range;
use crate::analysis::result::Spread;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Repeats {
    count: u64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
    range: Range,
}

impl FromIterator<f64> for Repeats {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Repeats {
        let mut repeats = Repeats::default();
        for value in values {
            repeats.add(value);
        }
        repeats
    }
}

impl Repeats {
    /// Its lowest and its highest value are not known.
    pub(crate) fn from_moments(count: u64, mean: f64, squares: f64) -> Repeats {
        Repeats {
            count,
            mean,
            squares,
            range: Range::default(),
        }
    }

    pub(crate) fn squares(self) -> f64 {
        self.squares
    }

    pub(crate) fn add(&mut self, value: f64) {
        self.count += 1;
        let deviation = value - self.mean;
        self.mean += deviation / self.count as f64;
        self.squares += deviation * (value - self.mean);
        self.range.add(value, 1.0);
    }

    pub(crate) fn count(self) -> u64 {
        self.count
    }

    pub(crate) fn mean(self) -> Option<f64> {
        if self.count > 0 {
            Some(self.mean)
        } else {
            None
        }
    }

    /// `None` for fewer than two.
    pub(crate) fn spread(self) -> Option<Spread> {
        if self.count < 2 {
            return None;
        }
        let variance = self.squares / (self.count - 1) as f64;
        Some(Spread {
            min: self.range.min,
            mean: self.mean,
            max: self.range.max,
            stddev: variance.sqrt(),
        })
    }
}

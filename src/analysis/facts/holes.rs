//! Holes in the readings of one GPU or host.

use crate::align::{Interval, Stretch, Window};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Holes {
    pub(crate) seconds: f64,
    /// Holes that touch are one.
    pub(crate) count: u64,
    /// From the start of the first to the end of the last.
    pub(crate) span: Option<Stretch>,
    pub(crate) ran_back: bool,
}

impl Holes {
    pub(crate) fn add(&mut self, hole: Stretch, window: &Window) {
        let seconds = window.overlap(hole);
        if seconds <= 0.0 {
            return;
        }
        if self.span.is_none_or(|span| span.to < hole.from) {
            self.count += 1;
        }
        self.seconds += seconds;
        let span = self.span.get_or_insert(hole);
        span.to = hole.to;
    }

    pub(crate) fn follow(&mut self, interval: &Interval, window: &Window) {
        self.ran_back |= interval.ran_back && window.share(interval.stretch) > 0.0;
        if let Some(gap) = interval.gap {
            self.add(gap, window);
        }
    }
}

//! The pace of one GPU's or host's samples: the time that each stands for, and the gaps.

use super::stretch::Stretch;

/// Time may run back this far, as rows of a sweep do, without it being a fault.
const JITTER_S: f64 = 1.0;
/// A log that declares no interval gets the median of this many.
const RECENT_INTERVALS: usize = 15;

/// A pause is a gap when it is longer than both of these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct GapRule {
    /// In usual intervals.
    pub(crate) intervals: f64,
    pub(crate) least_s: f64,
}

/// The time that a sample stands for.
#[derive(Clone, Copy)]
pub(crate) struct Interval {
    /// Since the last sample, or one usual interval after a gap. An instant for the first sample.
    pub(crate) stretch: Stretch,
    /// The time before `stretch` that has no sample.
    pub(crate) gap: Option<Stretch>,
    /// The log's own time jumped back here.
    pub(crate) ran_back: bool,
}

impl Interval {
    /// Since the last sample, gap or not.
    pub(crate) fn with_gap(&self) -> Stretch {
        match self.gap {
            Some(gap) => Stretch::new(gap.from, self.stretch.to),
            None => self.stretch,
        }
    }
}

#[derive(Clone)]
pub(super) struct Cadence {
    /// The `run` line's interval, which extra ticks do not blur.
    declared_s: Option<f64>,
    gap_rule: GapRule,
    /// A ring of the last intervals' lengths.
    recent: [f32; RECENT_INTERVALS],
    intervals: usize,
    last_time: Option<f64>,
    /// Added to times since they ran back, so that ours never do.
    shift_s: f64,
}

impl Cadence {
    pub(super) fn new(declared_s: Option<f64>, gap_rule: GapRule) -> Cadence {
        Cadence {
            declared_s,
            gap_rule,
            recent: [0.0; RECENT_INTERVALS],
            intervals: 0,
            last_time: None,
            shift_s: 0.0,
        }
    }

    pub(super) fn last_time(&self) -> Option<f64> {
        self.last_time
    }

    /// A slow driver cannot keep the declared interval.
    pub(super) fn allow_pace(&mut self, pace_s: f64) {
        if let Some(declared_s) = &mut self.declared_s {
            *declared_s = declared_s.max(pace_s);
        }
    }

    /// Moves on to the sample at `time`.
    pub(super) fn advance(&mut self, time: f64) -> Interval {
        let last = self.last_time.unwrap_or(time);
        let ran_back = time + self.shift_s < last - JITTER_S;
        if ran_back {
            self.shift_s = last + self.usual_s().unwrap_or(0.0) - time;
        }
        let now = (time + self.shift_s).max(last);
        self.last_time = Some(now);

        let mut interval = Interval {
            stretch: Stretch::new(last, now),
            gap: None,
            ran_back,
        };
        if let Some(usual_s) = self.usual_if_gap(now - last) {
            interval.stretch.from = now - usual_s;
            interval.gap = Some(Stretch::new(last, interval.stretch.from));
        }
        if now > last {
            self.recent[self.intervals % RECENT_INTERVALS] = (now - last) as f32;
            self.intervals += 1;
        }
        interval
    }

    pub(super) fn is_gap(&self, pause: Stretch) -> bool {
        self.usual_if_gap(pause.seconds()).is_some()
    }

    /// The usual interval, if so long a pause is a gap.
    fn usual_if_gap(&self, pause_s: f64) -> Option<f64> {
        // Nearly every pause ends here, which saves finding the median.
        if pause_s <= self.gap_rule.least_s {
            return None;
        }
        let usual_s = self.usual_s()?;
        let longest_pause_s = usual_s * self.gap_rule.intervals.max(1.0);
        if pause_s > longest_pause_s {
            Some(usual_s)
        } else {
            None
        }
    }

    fn usual_s(&self) -> Option<f64> {
        if self.declared_s.is_some() {
            return self.declared_s;
        }
        let mut ring = self.recent;
        let recent = &mut ring[..self.intervals.min(RECENT_INTERVALS)];
        recent.sort_unstable_by(f32::total_cmp);
        let median = recent.get(recent.len() / 2)?;
        Some(f64::from(*median))
    }
}

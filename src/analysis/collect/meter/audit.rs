//! Whether a stretch of the energy counter can be believed, beside the power readings.

use super::power::Draw;

/// A stretch is judged once it has both. The last may be shorter.
const LEAST_INTERVALS: u32 = 10;
const LEAST_S: f64 = 2.0;
/// Or this many will do at the end, if the GPU was at work at each reading.
const LEAST_BUSY_INTERVALS: u32 = 3;
/// Power is a mean over this long, so it trails the counter when the load changes.
const POWER_LAG_S: f64 = 1.0;
/// How far the counter may be over the highest readings, or under the lowest. Sound ones agree
/// within a tenth, and the faulty ones seen ran 2.8 times too fast or more.
const TOLERANCE: f64 = 1.3;
/// The same, where the readings can miss bursts or pauses.
const WIDE_TOLERANCE: f64 = 2.0;
/// A counter that was found wrong must come this near to integrated power to be believed again.
const TOLERANCE_TO_RETURN: f64 = 1.15;
/// No GPU keeps up this many times its limit, nor any board this much.
const MOST_OVER_LIMIT: f64 = 1.25;
const MOST_W: f64 = 5000.0;

#[derive(Clone, Default)]
pub(super) struct Audit {
    /// Since the counter last rose. `None` until it has an interval.
    open: Option<Span>,
    /// Some of that time has no power readings.
    has_hole: bool,
    /// Of the stretch: where there is power too, and all that was counted.
    compared: Option<Span>,
    counted_j: f64,
    counted_s: f64,
    /// Of the earlier stretches.
    highest_w: f64,
    was_believed: Option<bool>,
}

#[derive(Clone, Copy)]
struct Span {
    intervals: u32,
    seconds: f64,
    counted_j: f64,
    integrated_j: f64,
    /// Had it drawn the lower, and the higher, of each interval's readings.
    least_j: f64,
    most_j: f64,
    lowest_w: f64,
    highest_w: f64,
    is_dense: bool,
    is_busy: bool,
    may_hide_bursts: bool,
}

impl Span {
    fn of(draw: Draw) -> Span {
        Span {
            intervals: 1,
            seconds: draw.seconds,
            counted_j: 0.0,
            integrated_j: draw.joules,
            least_j: draw.lowest_w * draw.seconds,
            most_j: draw.highest_w * draw.seconds,
            lowest_w: draw.lowest_w,
            highest_w: draw.highest_w,
            is_dense: draw.is_dense,
            is_busy: draw.is_busy,
            may_hide_bursts: draw.may_hide_bursts,
        }
    }

    fn add_to(self, sum: &mut Option<Span>) {
        let Some(sum) = sum else {
            *sum = Some(self);
            return;
        };
        sum.intervals = sum.intervals.saturating_add(self.intervals);
        sum.seconds += self.seconds;
        sum.counted_j += self.counted_j;
        sum.integrated_j += self.integrated_j;
        sum.least_j += self.least_j;
        sum.most_j += self.most_j;
        sum.lowest_w = sum.lowest_w.min(self.lowest_w);
        sum.highest_w = sum.highest_w.max(self.highest_w);
        sum.is_dense &= self.is_dense;
        sum.is_busy &= self.is_busy;
        sum.may_hide_bursts |= self.may_hide_bursts;
    }

    fn is_full(&self) -> bool {
        self.intervals >= LEAST_INTERVALS && self.seconds >= LEAST_S
    }

    fn matches_closely(&self) -> bool {
        let close =
            self.integrated_j / TOLERANCE_TO_RETURN..=self.integrated_j * TOLERANCE_TO_RETURN;
        close.contains(&self.counted_j)
    }

    fn agrees_within(&self, tolerance: f64) -> bool {
        let lag_j = (self.highest_w - self.lowest_w) * POWER_LAG_S;
        let believable = self.least_j / tolerance - lag_j..=self.most_j * tolerance + lag_j;
        believable.contains(&self.counted_j)
    }
}

impl Audit {
    pub(super) fn add_interval(&mut self, draw: Option<Draw>) {
        match draw {
            Some(draw) => Span::of(draw).add_to(&mut self.open),
            None => self.has_hole = true,
        }
    }

    /// The counter gained `joules` in the `seconds` since it last moved.
    pub(super) fn add_rise(&mut self, joules: f64, seconds: f64) {
        self.counted_j += joules;
        self.counted_s += seconds;
        if let Some(mut span) = self.open.filter(|_| !self.has_hole) {
            span.counted_j = joules;
            span.add_to(&mut self.compared);
        }
        self.drop_open();
    }

    /// The counter will say nothing of the intervals since it last moved.
    pub(super) fn drop_open(&mut self) {
        self.open = None;
        self.has_hole = false;
    }

    pub(super) fn is_due(&self) -> bool {
        match self.compared {
            Some(span) => span.is_full(),
            None => self.counted_s >= LEAST_S,
        }
    }

    /// As of the last stretch that was judged.
    pub(super) fn is_believed(&self) -> bool {
        self.was_believed != Some(false)
    }

    /// Ends the stretch.
    pub(super) fn judge(&mut self, limit_mw: Option<f64>) {
        let compared = self.compared.take();
        let counted_j = std::mem::take(&mut self.counted_j);
        let counted_s = std::mem::take(&mut self.counted_s);
        if counted_s == 0.0 {
            return;
        }
        // A step of the counter can fall into a short stretch whole.
        let most_w = limit_mw.map_or(MOST_W, |limit_mw| limit_mw / 1e3 * MOST_OVER_LIMIT);
        let is_possible = counted_j <= most_w * counted_s.max(LEAST_S);
        match compared {
            Some(span) => {
                let is_believed = if span.integrated_j <= most_w * span.seconds {
                    is_possible && self.agrees(&span)
                } else {
                    // Where both are that far over the limit, the limit is what is wrong.
                    is_possible || span.matches_closely()
                };
                self.was_believed = Some(is_believed);
                self.highest_w = self.highest_w.max(span.highest_w);
            }
            // Without power readings, nothing can clear a counter that was found wrong.
            None => self.was_believed = Some(is_possible && self.is_believed()),
        }
    }

    fn agrees(&self, span: &Span) -> bool {
        if !self.is_believed() {
            return span.matches_closely();
        }
        let is_telling = span.is_dense || (span.is_busy && span.intervals >= LEAST_BUSY_INTERVALS);
        let is_enough = span.is_full() || (is_telling && span.seconds >= LEAST_S);
        if !is_enough {
            return true;
        }
        if !span.may_hide_bursts {
            return span.agrees_within(TOLERANCE);
        }
        let mean_w = span.counted_j / span.seconds;
        let has_drawn_as_much = span.lowest_w <= mean_w && mean_w <= self.highest_w;
        has_drawn_as_much || span.agrees_within(WIDE_TOLERANCE)
    }
}

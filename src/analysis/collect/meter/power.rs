//! Energy from sampled power.

use super::reading::Reading;
use crate::align::Interval;
use crate::format::{Metric, Sample};

/// The driver's buffer of peaks reaches back about this far.
const LONGEST_DENSE_S: f64 = 2.5;
/// From this utilization at both ends of an interval, the samples show the work itself.
const BUSY_PCT: f64 = 50.0;

/// What the power readings say of one interval.
#[derive(Clone, Copy)]
pub(super) struct Draw {
    pub(super) seconds: f64,
    /// By the trapezoid rule.
    pub(super) joules: f64,
    pub(super) lowest_w: f64,
    /// Between its ends too, if the driver says so.
    pub(super) highest_w: f64,
    pub(super) is_dense: bool,
    /// At both ends.
    pub(super) is_busy: bool,
    /// A burst of work could lie between the readings.
    pub(super) may_hide_bursts: bool,
}

#[derive(Clone, Default)]
pub(super) struct Integrator {
    last_power: Option<Reading>,
    /// Power as of the last tick itself.
    last_tick_mw: Option<f64>,
    was_busy: bool,
}

impl Integrator {
    /// Never across a gap.
    pub(super) fn follow(&mut self, sample: &Sample, ticks: &Interval) -> Option<Draw> {
        let now_mw = self.power_at_tick(sample, ticks.stretch.to);
        let last_mw = std::mem::replace(&mut self.last_tick_mw, now_mw);
        let is_busy = sample.get(Metric::Utilization) >= Some(BUSY_PCT);
        let was_busy = std::mem::replace(&mut self.was_busy, is_busy);
        if ticks.gap.is_some() {
            return None;
        }
        let (last_w, now_w) = (last_mw? / 1e3, now_mw? / 1e3);
        let peak_mw = sample.get(Metric::PowerPeak);
        let seconds = ticks.stretch.seconds();
        let is_dense = seconds <= LONGEST_DENSE_S;
        let shows_the_work = peak_mw.is_some() || (was_busy && is_busy);
        Some(Draw {
            seconds,
            joules: (last_w + now_w) / 2.0 * seconds,
            lowest_w: last_w.min(now_w),
            highest_w: last_w.max(now_w).max(peak_mw.unwrap_or(0.0) / 1e3),
            is_dense,
            is_busy: was_busy && is_busy,
            may_hide_bursts: !(is_dense && shows_the_work),
        })
    }

    fn power_at_tick(&mut self, sample: &Sample, tick: f64) -> Option<f64> {
        let reading = Reading::of(sample, Metric::Power, tick);
        let earlier = std::mem::replace(&mut self.last_power, reading);
        let reading = reading?;
        match earlier {
            Some(earlier) if reading.time > tick && earlier.time <= tick => {
                Some(reading.back_at(tick, earlier))
            }
            _ => Some(reading.value),
        }
    }
}

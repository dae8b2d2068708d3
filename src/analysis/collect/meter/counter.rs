//! What the energy counter says at each tick.

use super::reading::Reading;
use crate::format::{Metric, Sample};

/// A counter moves in steps, which a log's rows can outpace. Over this long, it stood still.
const LEAST_STANDSTILL_S: f64 = 1.5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Count {
    Unread,
    Unmoved,
    /// Its first value, so nothing before it will be corrected.
    Starts,
    /// It moves again, without having counted the time in which it stood still.
    Resumes,
    /// It fell or leapt, so this interval adds nothing.
    Restarts,
    Rose {
        since: f64,
        joules: f64,
    },
}

#[derive(Clone, Default)]
pub(super) struct Counter {
    last_count: Option<Reading>,
    /// When it last moved.
    anchor: Option<Reading>,
    was_reset: bool,
    /// What it should have gained in the ticks at which it has not moved since, and their time.
    owed_j: f64,
    still_s: f64,
    /// Over its last rise.
    last_w: f64,
}

impl Counter {
    pub(super) fn reset(&mut self) {
        self.was_reset = true;
    }

    pub(super) fn was_read(&self) -> bool {
        self.anchor.is_some()
    }

    /// It has not moved for so long that this is no step.
    pub(super) fn stands_still(&self) -> bool {
        self.still_s >= LEAST_STANDSTILL_S
    }

    /// `drawn_j` is what the power readings give for the `seconds` since the last tick.
    pub(super) fn follow(
        &mut self,
        sample: &Sample,
        tick: f64,
        seconds: f64,
        drawn_j: Option<f64>,
    ) -> Count {
        let Some(now) = self.count_at_tick(sample, tick) else {
            return Count::Unread;
        };
        let expected_j = drawn_j.unwrap_or(self.last_w * seconds);
        let count = match self.anchor {
            None => Count::Starts,
            Some(anchor) if self.was_reset || now.value < anchor.value => Count::Restarts,
            Some(anchor) if now.value == anchor.value => {
                self.owed_j += expected_j;
                self.still_s += seconds;
                return Count::Unmoved;
            }
            Some(anchor) => self.rise(anchor, now, seconds, expected_j),
        };
        self.anchor = Some(now);
        self.was_reset = false;
        self.owed_j = 0.0;
        self.still_s = 0.0;
        count
    }

    fn rise(&mut self, anchor: Reading, now: Reading, seconds: f64, expected_j: f64) -> Count {
        let joules = (now.value - anchor.value) / 1e3;
        let has_paused = self.still_s > 0.0 && self.still_s + seconds >= LEAST_STANDSTILL_S;
        if has_paused && joules < expected_j + self.owed_j / 2.0 {
            return Count::Resumes;
        }
        if now.time > anchor.time {
            self.last_w = joules / (now.time - anchor.time);
        }
        Count::Rose {
            since: anchor.time,
            joules,
        }
    }

    /// Phases and the run end at ticks, so what a late reading has counted since its tick belongs to
    /// what comes next. A first reading cannot be taken back, and keeps its own time.
    fn count_at_tick(&mut self, sample: &Sample, tick: f64) -> Option<Reading> {
        let reading = Reading::of(sample, Metric::Energy, tick)?;
        let Some(earlier) = self.last_count.replace(reading) else {
            return Some(reading);
        };
        if reading.time == tick || self.was_reset || reading.value < earlier.value {
            return Some(reading);
        }
        // The load may have stepped at the tick. A power reading soon after it shows the new load.
        let is_soon = sample.late_s < tick - earlier.time;
        let value = match sample.get(Metric::Power) {
            Some(power_mw) if is_soon => {
                (reading.value - power_mw * sample.late_s).max(earlier.value)
            }
            _ => reading.back_at(tick, earlier),
        };
        Some(Reading { time: tick, value })
    }
}

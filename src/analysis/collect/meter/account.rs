//! Books energy inside one window.

use super::counter::Count;
use crate::align::{Interval, Stretch, Window};

#[derive(Clone, Copy, Default)]
pub(super) struct Booking {
    pub(super) joules: f64,
    /// The time that they cover.
    pub(super) seconds: f64,
}

/// One interval, booked in both ways, since it is not yet known which to believe.
#[derive(Clone, Copy)]
pub(super) struct Bookings {
    /// With power standing in while the counter is silent.
    pub(super) by_counter: Booking,
    pub(super) by_power: Booking,
}

#[derive(Clone, Default)]
pub(super) struct Account {
    silence: Silence,
}

/// The intervals since the counter last spoke.
#[derive(Clone, Copy, Default)]
struct Silence {
    /// Booked from power. The counter's next rise replaces this.
    provisional: Booking,
    /// All that power gives, in or out of the window, and whether it lacks some time.
    drawn_j: f64,
    lacks_power: bool,
    seconds: f64,
    seconds_in_window: f64,
}

impl Account {
    pub(super) fn book(
        &mut self,
        count: Count,
        drawn_j: Option<f64>,
        ticks: &Interval,
        window: &Window,
    ) -> Bookings {
        let mut by_power = Booking::default();
        if let Some(joules) = drawn_j {
            by_power.seconds = window.overlap(ticks.stretch);
            if by_power.seconds > 0.0 {
                by_power.joules = joules * by_power.seconds / ticks.stretch.seconds();
            }
        }
        let earlier = std::mem::take(&mut self.silence);
        let with_this = || earlier.and(by_power, drawn_j, ticks.with_gap(), window);
        let by_counter = match count {
            Count::Rose { since, joules } if earlier.seconds == 0.0 => {
                let counted = Stretch::new(since, ticks.stretch.to);
                Booking {
                    joules: joules * window.share(counted),
                    seconds: window.overlap(counted),
                }
            }
            Count::Rose { joules, .. } => {
                let all = with_this();
                Booking {
                    joules: joules * all.share_in_window() - earlier.provisional.joules,
                    seconds: all.seconds_in_window - earlier.provisional.seconds,
                }
            }
            Count::Unread | Count::Unmoved => {
                self.silence = with_this();
                by_power
            }
            Count::Starts | Count::Resumes => by_power,
            Count::Restarts => Booking::default(),
        };
        Bookings {
            by_counter,
            by_power,
        }
    }
}

impl Silence {
    fn and(
        mut self,
        by_power: Booking,
        drawn_j: Option<f64>,
        stretch: Stretch,
        window: &Window,
    ) -> Silence {
        self.provisional.joules += by_power.joules;
        self.provisional.seconds += by_power.seconds;
        self.drawn_j += drawn_j.unwrap_or(0.0);
        self.lacks_power |= drawn_j.is_none();
        self.seconds += stretch.seconds();
        self.seconds_in_window += window.overlap(stretch);
        self
    }

    /// Of the energy: as the power was drawn, or else evenly.
    fn share_in_window(&self) -> f64 {
        if self.lacks_power || self.drawn_j == 0.0 {
            self.seconds_in_window / self.seconds
        } else {
            self.provisional.joules / self.drawn_j
        }
    }
}

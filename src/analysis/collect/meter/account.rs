//! Books energy inside one window.

use super::counter::Count;
use crate::align::{Stretch, Window};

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
    /// Booked from power since the counter last spoke. Its next rise replaces this.
    provisional: Booking,
}

impl Account {
    pub(super) fn book(
        &mut self,
        count: Count,
        drawn_j: Option<f64>,
        ticks: Stretch,
        window: &Window,
    ) -> Bookings {
        let mut by_power = Booking::default();
        if let Some(joules) = drawn_j {
            by_power.seconds = window.overlap(ticks);
            if by_power.seconds > 0.0 {
                by_power.joules = joules * by_power.seconds / ticks.seconds();
            }
        }
        let replaced = std::mem::take(&mut self.provisional);
        let by_counter = match count {
            Count::Rose { since, joules } => {
                let counted = Stretch::new(since, ticks.to);
                Booking {
                    joules: joules * window.share(counted) - replaced.joules,
                    seconds: window.overlap(counted) - replaced.seconds,
                }
            }
            Count::Unread | Count::Unmoved => {
                self.provisional.joules = replaced.joules + by_power.joules;
                self.provisional.seconds = replaced.seconds + by_power.seconds;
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

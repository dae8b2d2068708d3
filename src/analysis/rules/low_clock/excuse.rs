//! What else could explain a low clock, and how low a clock it explains.

use super::work_time::WorkTime;
use crate::analysis::facts::{Gpu, Observation};
use crate::format::Reasons;

// Shares of the power limit.
/// From here a GPU may be capped, flag or not.
const NEAR_LIMIT: f64 = 0.85;
/// Under this, a GPU without the flag is surely not.
const FAR_FROM_LIMIT: f64 = 0.6;
/// A capped GPU can read well under its limit, but under this the flag explains nothing.
const FAR_UNDER_LIMIT: f64 = 0.4;
/// Under this, a part load is so light that the GPU may stay in a state of rest.
const RESTING: f64 = 0.08;

// Shares of the power at the GPU's own fastest.
/// A heavier kernel at the cap lowers the clock, and draws at least this.
const AS_MUCH_POWER: f64 = 0.9;
/// No cap that is flagged, even a dynamic one, takes the power under this.
const MUCH_LESS_POWER: f64 = 0.6;

// Factors on the bounds.
const TOP_WITHOUT_EXCUSE: f64 = 1.25;
/// A capped T4 runs at 37 % of its top; a sick card ran at 33 % and less.
const TOP_AT_CAP: f64 = 0.85;
const TOP_WHEN_GOVERNED: f64 = 0.25;
const FALL_AT_PART_LOAD: f64 = 1.5;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub(super) share_of_top: f64,
    pub(super) least_fall: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Excuse {
    /// Busy, not flagged as capped, and not known to draw much.
    None,
    /// Not flagged as capped, though it draws much of its limit or is a laptop's.
    Slight,
    /// No flag could show a cap.
    UnseenCap,
    /// The cap is flagged, and nothing says how near its limit it is.
    FlaggedCap,
    AtLimit,
    /// Steady, but not busy.
    PartLoad,
    /// A part load on AMD, or a very light one, under which the clock is lowered on purpose.
    Governed,
    /// Held to the clock of its group.
    SyncBoost,
}

impl Excuse {
    pub(super) fn of(observation: &Observation, shows_cap: bool) -> Excuse {
        let share = observation.share_of_limit();
        let least_if_capped = if shows_cap {
            FAR_UNDER_LIMIT
        } else {
            NEAR_LIMIT
        };
        let is_resting = share.is_some_and(|share| share < RESTING);
        if observation.sample.flags(Reasons::SYNC_BOOST) {
            Excuse::SyncBoost
        } else if share >= Some(least_if_capped) {
            Excuse::AtLimit
        } else if !observation.is_busy() && (observation.device.is_amd() || is_resting) {
            Excuse::Governed
        } else if shows_cap && share.is_none() {
            Excuse::FlaggedCap
        } else if !observation.is_busy() {
            Excuse::PartLoad
        } else if !observation.signs.power.is_watched {
            Excuse::UnseenCap
        } else if share >= Some(FAR_FROM_LIMIT) || observation.device.is_of_laptop() {
            Excuse::Slight
        } else {
            Excuse::None
        }
    }

    /// Whether the clock of `time` is lower than this explains. `fast` is the GPU's own fastest.
    pub(super) fn falls_short(
        self,
        time: &WorkTime,
        fast: &WorkTime,
        gpu: &Gpu,
        bounds: Bounds,
    ) -> bool {
        let is_under = |factor: f64| time.is_under(bounds.share_of_top * factor, gpu);
        let has_fallen = time.has_fallen(fast, bounds.least_fall);
        let draws_under = |share: f64| match (time.power.get(), fast.power.get()) {
            (Some(slow_mw), Some(fast_mw)) => slow_mw < fast_mw * share,
            _ => false,
        };
        match self {
            Excuse::None => has_fallen || is_under(TOP_WITHOUT_EXCUSE),
            Excuse::Slight => has_fallen || is_under(1.0),
            Excuse::UnseenCap => (has_fallen && draws_under(AS_MUCH_POWER)) || is_under(TOP_AT_CAP),
            Excuse::FlaggedCap => {
                (has_fallen && draws_under(MUCH_LESS_POWER)) || is_under(TOP_AT_CAP)
            }
            Excuse::AtLimit => is_under(TOP_AT_CAP) && !time.had_lowered_limit(gpu),
            Excuse::PartLoad => {
                is_under(1.0) || time.has_fallen(fast, bounds.least_fall * FALL_AT_PART_LOAD)
            }
            Excuse::Governed => is_under(TOP_WHEN_GOVERNED) && gpu.device.is_amd(),
            Excuse::SyncBoost => false,
        }
    }
}

//! What one sample shows of throttling: for each cause, its flag and its counter.

use crate::format::{Device, Metric, Readings, Reasons, Sample};

/// A counter that rises by less than this share of its interval, or of a second, is routine.
const LEAST_RISE: f64 = 0.01;
/// Under these, no part of a GPU is near its thermal limit.
const COOL_CORE_C: f64 = 75.0;
const COOL_MEMORY_C: f64 = 85.0;

#[derive(Clone, Copy, Default)]
pub(crate) struct ByCause<T> {
    pub(crate) power: T,
    pub(crate) thermal: T,
    pub(crate) hardware: T,
}

#[derive(Clone, Copy)]
pub(crate) struct Sign {
    /// `None` if it was not read.
    pub(super) flag: Option<bool>,
    /// What the counter gained inside the window. `None` if it was not read.
    pub(super) counted_s: Option<f64>,
    /// That is more than routine.
    pub(super) has_risen: bool,
    /// The cause would have shown.
    pub(crate) is_watched: bool,
}

impl Sign {
    pub(crate) fn is_flagged(self) -> bool {
        self.flag == Some(true)
    }

    pub(crate) fn shows(self) -> bool {
        self.is_flagged() || self.has_risen
    }
}

impl ByCause<Sign> {
    /// `rises` are what the counters gained in the sample's `seconds`.
    pub(crate) fn of(sample: &Sample, device: &Device, rises: &Readings, seconds: f64) -> Self {
        let readable = match device.gpu_observable_throttle_reasons {
            Some(mask) => Reasons::from_bits_retain(mask),
            None => Reasons::all(),
        };
        let reasons = |any_of: Reasons| sample.reasons().filter(|_| readable.intersects(any_of));
        let flag = |any_of: Reasons| Some(reasons(any_of)?.intersects(any_of));
        let sign = |flag: Option<bool>, counter: Metric| {
            let counted_s = rises.get(counter).map(|ms| ms / 1e3);
            let routine_s = seconds.min(1.0) * LEAST_RISE;
            Sign {
                flag,
                counted_s,
                has_risen: counted_s.is_some_and(|rise| rise > 0.0 && rise >= routine_s),
                is_watched: flag.is_some() || sample.get(counter).is_some(),
            }
        };

        let braked = reasons(Reasons::HW_SLOWDOWN | Reasons::POWER_BRAKE).map(Reasons::is_hardware);
        let mut thermal = sign(flag(Reasons::THERMAL), Metric::ThermalThrottle);
        // The hardware's thermal flag alone would miss most throttling.
        thermal.is_watched =
            reasons(Reasons::SW_THERMAL).is_some() || sample.get(Metric::ThermalThrottle).is_some();
        ByCause {
            power: sign(flag(Reasons::POWER_CAP), Metric::PowerThrottle),
            thermal,
            hardware: sign(braked, Metric::PowerBrake),
        }
    }
}

/// Its temperature was read, and is far from any limit.
pub(crate) fn is_cool(sample: &Sample) -> bool {
    let is_warm = |metric| sample.get(metric) >= Some(COOL_MEMORY_C);
    let has_cool_core = sample
        .get(Metric::Temperature)
        .is_some_and(|celsius| celsius < COOL_CORE_C);
    has_cool_core && !is_warm(Metric::MemoryTemperature) && !is_warm(Metric::HotspotTemperature)
}

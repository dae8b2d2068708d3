//! Whether a GPU is working, from all of its readings.

use super::signs::{ByCause, Sign, is_cool};
use crate::analysis::thresholds::{BUSY_PCT, LOADED_PCT, STEADY_PCT, Thresholds};
use crate::format::{Device, Metric, Reasons, Sample};

/// Power tells load from idle once its extremes are this far apart, both in mW and as a ratio.
const LEAST_SWING_MW: f64 = 30e3;
const LEAST_SWING_RATIO: f64 = 1.5;
/// Under this, a utilization may be one that is stuck.
const STUCK_PCT: f64 = 5.0;
/// It takes more to overrule that. A GPU that a process merely keeps awake can draw half
/// of a small limit, or 100 W over its rest.
const OVERRULING_SHARE_OF_LIMIT: f64 = 0.6;
const OVERRULING_SWING_MW: f64 = 150e3;
/// Power is a mean over a second, so it outlasts the work by that.
const POWER_LAG_S: f64 = 1.5;
/// Clocks and links take a moment to follow the load.
const SETTLING_S: f64 = 2.0;
/// NVIDIA's stay up through a pause of up to this.
const SHORT_PAUSE_S: f64 = 1.5;
/// A GPU whose hardware steps in at this share of its limit is not at rest.
const AWAKE_SHARE_OF_LIMIT: f64 = 0.3;

/// From the least work to the most.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Load {
    Idle,
    /// No reading shows work, and none rules it out.
    Unsure,
    /// Throttle flags count from here.
    Light,
    /// Enough for a GPU to keep its clock up.
    Steady,
    /// Clocks are compared only then.
    Busy,
}

#[derive(Clone, Copy)]
pub(crate) struct Work {
    pub(crate) load: Load,
    /// It is steady or busy, and has worked for long enough that its clock has followed.
    pub(crate) is_settled: bool,
    /// Its utilization says idle, and the other readings rule that out.
    pub(crate) belies_utilization: bool,
}

/// Follows one GPU, in and out of the window.
#[derive(Clone)]
pub(crate) struct LoadGauge {
    loaded_pct: f64,
    steady_pct: f64,
    busy_pct: f64,
    least_mw: f64,
    most_mw: f64,
    /// The highest limit known. A lowered one says nothing of what idling takes.
    limit_mw: Option<f64>,
    /// Its utilization has shown load, so that reading is alive.
    has_shown_load: bool,
    /// How long the power has been too high for an idle GPU.
    high_power: Spell,
    /// How long the hardware has slowed it while it drew more than at rest.
    braked: Spell,
    /// How long it has been under load, and how long since it was.
    awake: Spell,
    paused_s: f64,
    /// Power has been high, as under load.
    pub(crate) drew_power: bool,
}

/// How long something has held, from the first sample that showed it. What holds at a GPU's first
/// sample is taken to have held before.
#[derive(Clone, Copy)]
struct Spell(Option<f64>);

impl Spell {
    const SINCE_EVER: Spell = Spell(Some(f64::INFINITY));

    /// Returns whether it has now lasted `least_s`.
    fn follow(&mut self, holds: bool, seconds: f64, least_s: f64) -> bool {
        self.0 = match (holds, self.0) {
            (false, _) => None,
            (true, None) => Some(0.0),
            (true, Some(so_far)) => Some(so_far + seconds),
        };
        self.0.is_some_and(|lasted| lasted >= least_s)
    }
}

impl LoadGauge {
    pub(super) fn new(thresholds: &Thresholds) -> LoadGauge {
        LoadGauge {
            loaded_pct: thresholds.get(LOADED_PCT),
            steady_pct: thresholds.get(STEADY_PCT),
            busy_pct: thresholds.get(BUSY_PCT),
            least_mw: f64::INFINITY,
            most_mw: 0.0,
            limit_mw: None,
            has_shown_load: false,
            high_power: Spell::SINCE_EVER,
            braked: Spell::SINCE_EVER,
            awake: Spell::SINCE_EVER,
            paused_s: f64::INFINITY,
            drew_power: false,
        }
    }

    /// `seconds` have passed since the last sample.
    pub(crate) fn read(
        &mut self,
        sample: &Sample,
        device: &Device,
        signs: &ByCause<Sign>,
        seconds: f64,
    ) -> Work {
        self.follow_power(sample, device);
        let is_flagged_idle = sample.flags(Reasons::IDLE);
        let is_slowed = !is_flagged_idle && (signs.thermal.shows() || signs.hardware.shows());

        let utilization = sample.get(Metric::Utilization);
        let mut load = match utilization {
            Some(percent) => self.with_utilization(percent, sample, is_slowed, seconds),
            None => self.without_utilization(sample, is_slowed),
        };
        let is_braked = load == Load::Idle && !is_flagged_idle && self.is_braked_awake(sample);
        if self.braked.follow(is_braked, seconds, POWER_LAG_S) {
            load = Load::Light;
        }
        if load > Load::Light && (is_flagged_idle || sample.get(Metric::ClockSm) == Some(0.0)) {
            load = Load::Light;
        }
        Work {
            load,
            is_settled: self.has_settled(load, device, seconds) && load >= Load::Steady,
            belies_utilization: load >= Load::Steady
                && utilization.is_some_and(|percent| percent < self.loaded_pct),
        }
    }

    fn has_settled(&mut self, load: Load, device: &Device, seconds: f64) -> bool {
        let is_at_work = load >= Load::Light;
        self.paused_s = if is_at_work {
            0.0
        } else {
            self.paused_s + seconds
        };
        let is_awake = if device.is_amd() {
            load >= Load::Steady
        } else {
            self.paused_s <= SHORT_PAUSE_S
        };
        self.awake.follow(is_awake, seconds, SETTLING_S)
    }

    fn is_braked_awake(&self, sample: &Sample) -> bool {
        let is_awake = match (sample.get(Metric::Power), self.limit_mw) {
            (Some(power_mw), Some(limit_mw)) => power_mw >= limit_mw * AWAKE_SHARE_OF_LIMIT,
            _ => sample.get(Metric::Temperature).is_some() && !is_cool(sample),
        };
        is_awake && sample.flags(Reasons::HW_THERMAL | Reasons::POWER_BRAKE)
    }

    fn with_utilization(
        &mut self,
        percent: f64,
        sample: &Sample,
        is_slowed: bool,
        seconds: f64,
    ) -> Load {
        let shown = self.of_percent(percent);
        self.has_shown_load |= shown != Load::Idle;
        let may_be_stuck = shown == Load::Idle && percent < STUCK_PCT;
        let is_power_high = may_be_stuck && self.rules_out_idling(sample);
        let has_lasted = self.high_power.follow(is_power_high, seconds, POWER_LAG_S);
        if !may_be_stuck {
            return shown;
        }
        if has_lasted {
            return Load::Busy;
        }
        let is_active = self.of_activity(sample) > Some(Load::Idle);
        // Heat lowers the power, and must not hide behind a utilization that is stuck at 0.
        let is_slowed_unseen = is_slowed && !self.has_shown_load && !is_cool(sample);
        if is_active || is_slowed_unseen {
            Load::Light
        } else {
            Load::Idle
        }
    }

    fn without_utilization(&self, sample: &Sample, is_slowed: bool) -> Load {
        if self.draws_power(sample) {
            return Load::Busy;
        }
        if let Some(load) = self.of_activity(sample)
            && (load != Load::Idle || !is_slowed)
        {
            return load;
        }
        if is_slowed {
            Load::Light
        } else if sample.flags(Reasons::IDLE) {
            Load::Idle
        } else {
            Load::Unsure
        }
    }

    fn of_percent(&self, percent: f64) -> Load {
        if percent < self.loaded_pct {
            Load::Idle
        } else if percent >= self.busy_pct {
            Load::Busy
        } else if percent >= self.steady_pct {
            Load::Steady
        } else {
            Load::Light
        }
    }

    fn of_activity(&self, sample: &Sample) -> Option<Load> {
        Some(self.of_percent(sample.get(Metric::SmActivity)?))
    }

    fn follow_power(&mut self, sample: &Sample, device: &Device) {
        let limits = [
            sample.get(Metric::PowerLimit),
            device.gpu_power_limit_mw.map(|limit| limit as f64),
            device.gpu_power_limit_default_mw.map(|limit| limit as f64),
        ];
        for limit_mw in limits.into_iter().flatten() {
            if limit_mw > self.limit_mw.unwrap_or(0.0) {
                self.limit_mw = Some(limit_mw);
            }
        }
        if let Some(power_mw) = sample.get(Metric::Power) {
            self.least_mw = self.least_mw.min(power_mw);
            self.most_mw = self.most_mw.max(power_mw);
        }
        self.drew_power |= self.draws_power(sample);
    }

    /// In the upper half of its own range so far, or of its limit.
    fn draws_power(&self, sample: &Sample) -> bool {
        let Some(power_mw) = sample.get(Metric::Power) else {
            return false;
        };
        let has_swung = self.most_mw - self.least_mw >= LEAST_SWING_MW
            && self.most_mw >= self.least_mw * LEAST_SWING_RATIO;
        if has_swung && power_mw >= (self.least_mw + self.most_mw) / 2.0 {
            return true;
        }
        self.limit_mw.is_some_and(|limit| power_mw >= limit / 2.0)
    }

    fn rules_out_idling(&self, sample: &Sample) -> bool {
        let Some(power_mw) = sample.get(Metric::Power) else {
            return false;
        };
        match self.limit_mw {
            Some(limit_mw) => power_mw >= limit_mw * OVERRULING_SHARE_OF_LIMIT,
            None => power_mw >= self.least_mw + OVERRULING_SWING_MW && self.draws_power(sample),
        }
    }

    /// The most that it may draw for long, if any limit is known.
    pub(crate) fn highest_limit_mw(&self) -> Option<f64> {
        self.limit_mw
    }
}

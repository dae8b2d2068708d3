//! One sample of one GPU, as the rules see it.

use super::load::{Load, Work};
use super::signs::{ByCause, Sign};
use crate::align::{GpuId, PhaseId, Stretch};
use crate::format::{Device, Metric, MetricSet, Readings, Reasons, Sample};

#[derive(Clone, Copy)]
pub(crate) struct Observation<'a> {
    pub(crate) gpu: GpuId,
    pub(crate) sample: &'a Sample,
    pub(crate) device: &'a Device,
    /// The time that it stands for.
    pub(crate) stretch: Stretch,
    /// The seconds of that inside the window: at least half.
    pub(crate) weight: f64,
    pub(crate) follows_gap: bool,
    /// The seconds of that gap inside the window, if work is not ruled out at either of its ends.
    pub(crate) gap_s: f64,
    pub(crate) phase: PhaseId,
    /// What each counter gained.
    pub(crate) rises: &'a Readings,
    pub(crate) signs: ByCause<Sign>,
    /// The GPU is cool, and has signalled heat at idle too.
    pub(crate) is_heat_doubtful: bool,
    pub(crate) work: Work,
    /// The sample just before was under load.
    pub(crate) follows_load: bool,
    /// Work is not ruled out in its time, so what is not read then is missed.
    pub(crate) may_work: bool,
    /// Its clocks are held by `--lock-clocks`.
    pub(crate) is_locked: bool,
}

impl Observation<'_> {
    pub(crate) fn get(&self, metric: Metric) -> Option<f64> {
        self.sample.get(metric)
    }

    pub(crate) fn is_loaded(&self) -> bool {
        self.work.load >= Load::Light
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.work.load == Load::Busy
    }

    /// This sign is of work that was held back. A counter also saw the time since the last
    /// sample, which may have been the loaded one.
    pub(crate) fn is_held_by(&self, sign: Sign) -> bool {
        (sign.shows() && self.is_loaded()) || (sign.has_risen && self.follows_load)
    }

    /// Its power as a share of its limit.
    pub(crate) fn share_of_limit(&self) -> Option<f64> {
        Some(self.get(Metric::Power)? / self.power_limit()?)
    }

    /// Somebody chose its clock.
    pub(crate) fn is_clock_set(&self) -> bool {
        self.is_locked || self.sample.flags(Reasons::CLOCKS_SETTING)
    }

    pub(crate) fn busy_clock(&self) -> Option<f64> {
        if self.is_busy() {
            self.get(Metric::ClockSm)
        } else {
            None
        }
    }

    pub(crate) fn power_limit(&self) -> Option<f64> {
        reading_or_setting(self.get(Metric::PowerLimit), self.device.gpu_power_limit_mw)
    }

    pub(crate) fn memory_total(&self) -> Option<f64> {
        reading_or_setting(
            self.get(Metric::MemoryTotal),
            self.device.gpu_memory_total_bytes,
        )
    }
}

/// For a quantity that cannot really be 0.
fn reading_or_setting(reading: Option<f64>, setting: Option<u64>) -> Option<f64> {
    let value = reading.or(setting.map(|setting| setting as f64))?;
    if value > 0.0 { Some(value) } else { None }
}

/// The GPU gave nothing at this tick.
pub(crate) fn is_blank(sample: &Sample) -> bool {
    sample.readings.known().and(MetricSet::GPU).is_empty() && sample.gpu_throttle_reasons.is_none()
}

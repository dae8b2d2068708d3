//! One GPU over the whole job: its statistics, its load and its throttling.

use std::collections::BTreeMap;

use super::coverage::Coverage;
use super::energy::{Energy, Episode};
use super::false_heat::FalseHeat;
use super::holes::Holes;
use super::load::{Load, LoadGauge};
use super::observation::{Observation, is_blank};
use super::seen::Seen;
use super::signs::ByCause;
use super::throttling::Tally;
use crate::align::{GpuId, HostId};
use crate::analysis::findings::sensors::Misreading;
use crate::analysis::findings::throttling::Throttling;
use crate::analysis::stats::{LEAST_WEIGHT, Mean, MetricStats};
use crate::analysis::thresholds::{BRIEF_PCT, BRIEF_S, Thresholds};
use crate::format::{Device, Metric, MetricSet, Reasons, Sample};

/// A clock under this share of the busy one, or else of the top, is what a slowed GPU would show, or a sleeping one.
const SLOW_SHARE: f64 = 0.8;

#[derive(Clone)]
pub(crate) struct Gpu {
    pub(crate) id: GpuId,
    pub(crate) host: HostId,
    pub(crate) device: Device,
    /// If not, its seconds are only ticks, and are not reported.
    pub(crate) is_timed: bool,
    pub(crate) locked_mhz: Option<u64>,
    pub(crate) metrics: MetricStats,
    pub(crate) energy: Energy,
    /// When readings were not believed.
    pub(crate) misreadings: BTreeMap<Misreading, Episode>,
    pub(crate) holes: Holes,
    /// Its first reading, if the window began earlier.
    pub(crate) unread_until: Option<f64>,
    /// Its last reading, if the window went on.
    pub(crate) unread_since: Option<f64>,
    pub(crate) samples: u64,
    /// Time with any reading.
    pub(crate) observed_s: f64,
    pub(crate) load: LoadGauge,
    pub(crate) loaded_samples: u64,
    pub(crate) loaded_s: f64,
    /// Time with readings, none of which says whether it worked.
    pub(crate) unsure_s: f64,
    /// The part of that in which its clock was far under its busy one.
    pub(crate) unsure_and_slow_s: f64,
    /// Of the time in which it may have worked, and of all time.
    at_work: Coverage,
    throughout: Coverage,
    pub(crate) busy_clock: Mean,
    highest_clock_mhz: Option<f64>,
    pub(crate) throttled: ByCause<Tally>,
    pub(crate) false_heat: FalseHeat,
    /// Every flag that showed under load.
    pub(crate) flags_under_load: Reasons,
    pub(crate) fullest: Option<MemoryPeak>,
}

#[derive(Clone, Copy)]
pub(crate) struct MemoryPeak {
    /// Of the memory installed.
    pub(crate) share: f64,
    pub(crate) time: f64,
}

impl Gpu {
    pub(super) fn new(id: GpuId, host: HostId, device: Device, thresholds: &Thresholds) -> Gpu {
        Gpu {
            id,
            host,
            device,
            is_timed: true,
            locked_mhz: None,
            metrics: MetricStats::default(),
            energy: Energy::default(),
            misreadings: BTreeMap::new(),
            holes: Holes::default(),
            unread_until: None,
            unread_since: None,
            samples: 0,
            observed_s: 0.0,
            load: LoadGauge::new(thresholds),
            loaded_samples: 0,
            loaded_s: 0.0,
            unsure_s: 0.0,
            unsure_and_slow_s: 0.0,
            at_work: Coverage::default(),
            throughout: Coverage::default(),
            busy_clock: Mean::default(),
            highest_clock_mhz: None,
            throttled: ByCause::default(),
            false_heat: FalseHeat::default(),
            fullest: None,
            flags_under_load: Reasons::empty(),
        }
    }

    /// Returns the observation's throttled seconds.
    pub(crate) fn add(&mut self, observation: &Observation) -> ByCause<f64> {
        let Observation { sample, weight, .. } = *observation;
        self.samples += 1;
        if !is_blank(sample) {
            self.observed_s += weight;
        }
        self.metrics
            .add_gauges(&sample.readings, MetricSet::GPU, weight);
        self.busy_clock.add(observation.busy_clock(), weight);
        self.add_memory(observation);
        self.add_load(observation);
        self.add_coverage(observation);
        self.throttled.add(observation)
    }

    /// For every sample, in or out of the window.
    pub(crate) fn note_clock(&mut self, sample: &Sample) {
        if sample.get(Metric::ClockSm) > self.highest_clock_mhz {
            self.highest_clock_mhz = sample.get(Metric::ClockSm);
        }
    }

    fn add_memory(&mut self, observation: &Observation) {
        if let Some(used) = observation.get(Metric::MemoryUsed)
            && let Some(total) = observation.memory_total()
            && self.fullest.is_none_or(|peak| used > peak.share * total)
        {
            self.fullest = Some(MemoryPeak {
                share: used / total,
                time: observation.stretch.to,
            });
        }
    }

    fn add_load(&mut self, observation: &Observation) {
        if observation.work.belies_utilization {
            let episode = self.misreadings.entry(Misreading::Utilization).or_default();
            episode.add(observation.weight, Seen::from(Some(observation.stretch)));
        }
        if observation.is_loaded() {
            self.loaded_samples += 1;
            self.loaded_s += observation.weight;
            self.flags_under_load |= observation.sample.reasons().unwrap_or_default();
        } else if observation.work.load == Load::Unsure && !is_blank(observation.sample) {
            self.unsure_s += observation.weight;
            if let Some(clock) = observation.get(Metric::ClockSm)
                && let Some(usual) = self.busy_clock.get().or(self.stated_top_mhz())
                && clock < usual * SLOW_SHARE
            {
                self.unsure_and_slow_s += observation.weight;
            }
        }
    }

    fn add_coverage(&mut self, observation: &Observation) {
        let readings = &observation.sample.readings;
        let risen = observation.rises.known();
        let seconds = observation.weight.max(LEAST_WEIGHT);
        let at_work_s = if observation.may_work { seconds } else { 0.0 };
        self.at_work.add(readings, risen, at_work_s);
        self.at_work.add_gap(observation.gap_s);
        self.throughout.add(readings, risen, seconds);
    }

    /// Nothing rules out that it worked at some time.
    pub(crate) fn may_have_worked(&self) -> bool {
        self.at_work.seconds() > 0.0
    }

    /// The share of its load in which this was read. Of an idle GPU, the share of all its time.
    pub(crate) fn share_read(&self, metric: Metric) -> f64 {
        self.share_of(self.at_work.read_s(metric), self.throughout.read_s(metric))
    }

    /// Likewise the share in which this cause of throttling would have shown.
    pub(crate) fn share_watched(&self, tally: &Tally) -> f64 {
        self.share_of(tally.watched_at_work_s, tally.watched_s)
    }

    fn share_of(&self, at_work_s: f64, throughout_s: f64) -> f64 {
        if self.may_have_worked() {
            (at_work_s / self.at_work.seconds()).min(1.0)
        } else if self.samples > 0 {
            (throughout_s / self.throughout.seconds()).min(1.0)
        } else {
            0.0
        }
    }

    /// The share of its load in which both heat and a hardware slowdown would have shown.
    pub(crate) fn share_watched_for_slowdowns(&self) -> f64 {
        let heat = self.share_watched(&self.throttled.thermal);
        heat.min(self.share_watched(&self.throttled.hardware))
    }

    pub(crate) fn stated_top_mhz(&self) -> Option<f64> {
        let top_mhz = self.device.gpu_clock_sm_max_mhz? as f64;
        Some(top_mhz).filter(|&top_mhz| top_mhz > 0.0)
    }

    /// As its driver states it, or else the highest that was seen.
    pub(crate) fn top_mhz(&self) -> Option<f64> {
        self.stated_top_mhz().or(self.highest_clock_mhz)
    }

    pub(crate) fn has_worked(&self) -> bool {
        self.loaded_samples > 0
    }

    /// It has a reading by which work would show.
    pub(crate) fn shows_load(&self) -> bool {
        self.metrics.has(Metric::Utilization)
            || self.metrics.has(Metric::Power)
            || self.metrics.has(Metric::SmActivity)
    }

    /// A share of its loaded time.
    fn share_of_load(&self, tally: &Tally) -> f64 {
        if self.loaded_s == 0.0 {
            return 1.0;
        }
        (tally.seconds() / self.loaded_s).min(1.0)
    }

    pub(crate) fn throttling(&self, tally: &Tally) -> Throttling {
        Throttling {
            seconds: tally.seconds(),
            share: self.share_of_load(tally),
            since: tally.seen.first(),
            is_only_sample: self.loaded_samples == 1 && tally.samples == 1,
        }
    }

    pub(crate) fn is_brief(&self, tally: &Tally, thresholds: &Thresholds) -> bool {
        let is_short = tally.seconds() < thresholds.get(BRIEF_S);
        // One flag says nothing of how long it was up, however long its interval.
        if tally.samples == 1 {
            return is_short || !tally.trusts_counter();
        }
        is_short && self.share_of_load(tally) < thresholds.share(BRIEF_PCT)
    }
}

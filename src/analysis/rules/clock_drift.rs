//! Clock and power sank together as the GPU heated. A heavier kernel at the cap lowers only the clock.

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::align::PhaseId;
use crate::analysis::facts::{Observation, Seen};
use crate::analysis::findings::clocks::{ClockDrift, Pace};
use crate::analysis::findings::{GpuEvidence, Harm, Level, RuleId};
use crate::analysis::stats::Mean;
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::Metric;

const BUSY_S: Threshold = Threshold::new("clock-drift.busy_s", 30.0);
const BUSY_SAMPLES: Threshold = Threshold::new("clock-drift.busy_samples", 20.0);
const CLOCK_PCT: Threshold = Threshold::new("clock-drift.clock_pct", 5.0);
const POWER_PCT: Threshold = Threshold::new("clock-drift.power_pct", 3.0);
/// Below this it is only worth knowing.
const HOT_C: Threshold = Threshold::new("clock-drift.hot_c", 75.0);
/// A GPU that cooled by more than this did less work; it did not drift.
const COOLING_C: f64 = 2.0;
/// One that draws this share of a limit which fell to under that share only followed it.
const NEAR_LIMIT: f64 = 0.85;
const LOWERED_LIMIT: f64 = 0.99;
const MOST_SLOTS: usize = 64;
/// Phases followed at once on a GPU. One that has not been seen for longest is judged and dropped.
const MOST_PHASES: usize = 4;
/// A slot, or a run of them, is full at this share of its length, which forgives rounding.
const FULL: f64 = 0.999;
/// The shortest busy time that is judged starts out as this many slots.
const FIRST_SLOTS: f64 = 15.0;
/// The last quarter of the busy time is held against each earlier eighth.
const LAST_SHARE: f64 = 0.25;
const EARLIER_SHARE: f64 = 0.125;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::ClockDrift,
    thresholds: &[BUSY_S, BUSY_SAMPLES, CLOCK_PCT, POWER_PCT, HOT_C],
    build: |thresholds| {
        Box::new(ClockDriftRule {
            thresholds: thresholds.clone(),
            gpus: PerGpu::default(),
        })
    },
};

#[derive(Clone)]
struct ClockDriftRule {
    thresholds: Thresholds,
    gpus: PerGpu<History>,
}

#[derive(Clone, Default)]
struct History {
    /// The latest phase last.
    phases: Vec<BusyTime>,
    /// Of the phases that were dropped.
    worst: Option<Drift>,
    was_judged: bool,
}

/// One phase's busy time, in slots of about equal length.
#[derive(Clone)]
struct BusyTime {
    phase: PhaseId,
    samples: u64,
    slot_s: f64,
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    clock: Mean,
    power: Mean,
    temperature: Mean,
    limit: Mean,
    seen: Seen,
}

#[derive(Clone)]
struct Drift {
    evidence: ClockDrift,
    seen: Seen,
    /// The work of this many seconds is missing since it began.
    lost_s: f64,
}

impl Rule for ClockDriftRule {
    fn observe(&mut self, observation: &Observation) {
        let history = self.gpus.of(observation.gpu);
        if observation.busy_clock().is_none() || observation.is_clock_set() {
            return;
        }
        history.turn_to(observation.phase, &self.thresholds);
        if let Some(busy) = history.phases.last_mut() {
            busy.add(observation);
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let facts = judgement.facts;
        let mut was_any_judged = false;
        for (gpu, history) in self.gpus.beside(facts) {
            let mut history = history.clone();
            for busy in std::mem::take(&mut history.phases) {
                history.judge(&busy, &self.thresholds);
            }
            was_any_judged |= history.was_judged;
            let Some(Drift {
                mut evidence,
                seen,
                lost_s,
            }) = history.worst
            else {
                continue;
            };
            evidence.harm = Harm::of(lost_s, gpu.loaded_s);
            let level = match evidence.after.temperature_c {
                Some(celsius) if celsius >= self.thresholds.get(HOT_C) => {
                    evidence.harm.level_up_to_suspect(&self.thresholds)
                }
                _ => Level::Info,
            };
            judgement.on_gpu(gpu, level, seen, GpuEvidence::ClockDrift(evidence));
        }

        let has_readings = judgement.needs("clock and power", |gpu| {
            gpu.share_read(Metric::ClockSm)
                .min(gpu.share_read(Metric::Power))
        });
        if has_readings && !was_any_judged {
            let least_s = self.thresholds.get(BUSY_S);
            judgement.cannot_check(format!("no GPU was busy for {least_s} s in one phase"));
        }
    }
}

impl History {
    /// Makes `phase` the latest.
    fn turn_to(&mut self, phase: PhaseId, thresholds: &Thresholds) {
        if self.phases.last().is_some_and(|busy| busy.phase == phase) {
            return;
        }
        let busy = match self.phases.iter().position(|busy| busy.phase == phase) {
            Some(place) => self.phases.remove(place),
            None => BusyTime {
                phase,
                samples: 0,
                slot_s: (thresholds.get(BUSY_S) / FIRST_SLOTS).max(1e-3),
                slots: Vec::new(),
            },
        };
        self.phases.push(busy);
        if self.phases.len() > MOST_PHASES {
            let oldest = self.phases.remove(0);
            self.judge(&oldest, thresholds);
        }
    }

    /// Keeps the worst drift of `busy`, if that is long enough to judge.
    fn judge(&mut self, busy: &BusyTime, thresholds: &Thresholds) {
        let total_s: f64 = busy.slots.iter().map(|slot| slot.clock.weight()).sum();
        if total_s < thresholds.get(BUSY_S) || (busy.samples as f64) < thresholds.get(BUSY_SAMPLES)
        {
            return;
        }
        let mut earlier = busy.slots.iter();
        let Some(last) = gather(earlier.by_ref().rev(), total_s * LAST_SHARE) else {
            return;
        };
        self.was_judged = true;
        let earlier = earlier.as_slice();
        let mut worst: Option<Drift> = None;
        for start in 0..earlier.len() {
            if let Some(before) = gather(earlier[start..].iter(), total_s * EARLIER_SHARE)
                && let Some(mut drift) = Drift::between(before, last, thresholds)
                && drift.is_as_bad_as(worst.as_ref())
            {
                drift.lost_s = lost_s(&busy.slots[start..], drift.evidence.before.clock_mhz);
                worst = Some(drift);
            }
        }
        if let Some(drift) = worst
            && !drift.has_cooled()
            && drift.is_as_bad_as(self.worst.as_ref())
        {
            self.worst = Some(drift);
        }
    }
}

impl BusyTime {
    fn add(&mut self, observation: &Observation) {
        let is_last_full = self
            .slots
            .last()
            .is_none_or(|slot| slot.clock.weight() >= self.slot_s * FULL);
        if is_last_full {
            self.open_slot();
        }
        self.samples += 1;
        if let Some(slot) = self.slots.last_mut() {
            let weight = observation.weight;
            slot.clock.add(observation.get(Metric::ClockSm), weight);
            slot.power.add(observation.get(Metric::Power), weight);
            slot.temperature
                .add(observation.get(Metric::Temperature), weight);
            slot.limit.add(observation.power_limit(), weight);
            slot.seen.include(observation.stretch);
        }
    }

    fn open_slot(&mut self) {
        if self.slots.len() == MOST_SLOTS {
            let pairs = self.slots.chunks_exact(2);
            self.slots = pairs.map(|pair| pair[0].merged(&pair[1])).collect();
            self.slot_s *= 2.0;
        }
        self.slots.push(Slot::default());
    }
}

impl Slot {
    fn merged(mut self, other: &Slot) -> Slot {
        self.clock.merge(other.clock);
        self.power.merge(other.power);
        self.temperature.merge(other.temperature);
        self.limit.merge(other.limit);
        self.seen.merge(other.seen);
        self
    }

    fn pace(&self) -> Option<Pace> {
        Some(Pace {
            clock_mhz: self.clock.get()?,
            power_mw: self.power.get()?,
            temperature_c: self.temperature.get(),
        })
    }
}

/// Takes and merges slots until they hold `seconds`. `None` if they never do.
fn gather<'a>(slots: impl Iterator<Item = &'a Slot>, seconds: f64) -> Option<Slot> {
    let mut sum = Slot::default();
    for slot in slots {
        sum = sum.merged(slot);
        if sum.clock.weight() >= seconds * FULL {
            return Some(sum);
        }
    }
    None
}

/// The time that `slots` would have saved at `clock_mhz`.
fn lost_s(slots: &[Slot], clock_mhz: f64) -> f64 {
    let mut lost_s = 0.0;
    for slot in slots {
        if let Some(own_mhz) = slot.clock.get() {
            lost_s += slot.clock.weight() * (1.0 - own_mhz / clock_mhz).max(0.0);
        }
    }
    lost_s
}

impl Drift {
    fn is_as_bad_as(&self, other: Option<&Drift>) -> bool {
        other.is_none_or(|other| self.evidence.loss() >= other.evidence.loss())
    }

    fn has_cooled(&self) -> bool {
        let ClockDrift { before, after, .. } = self.evidence;
        match (before.temperature_c, after.temperature_c) {
            (Some(then), Some(now)) => now < then - COOLING_C,
            _ => false,
        }
    }

    fn between(earlier: Slot, later: Slot, thresholds: &Thresholds) -> Option<Drift> {
        let before = earlier.pace()?;
        let after = later.pace()?;
        let evidence = ClockDrift {
            before,
            after,
            since: earlier.seen.last()?,
            harm: Harm(0.0),
        };
        let is_slower = evidence.loss() >= thresholds.share(CLOCK_PCT);
        let draws_less = 1.0 - after.power_mw / before.power_mw >= thresholds.share(POWER_PCT);
        let follows_limit = match (earlier.limit.get(), later.limit.get()) {
            (Some(then_mw), Some(now_mw)) => {
                now_mw < then_mw * LOWERED_LIMIT && after.power_mw >= now_mw * NEAR_LIMIT
            }
            _ => false,
        };
        if !is_slower || !draws_less || follows_limit {
            return None;
        }
        Some(Drift {
            evidence,
            seen: earlier.merged(&later).seen,
            lost_s: 0.0,
        })
    }
}

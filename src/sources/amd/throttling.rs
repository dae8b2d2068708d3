//! Throttle reasons and throttled time, from one `gpu_metrics` snapshot after another.

use std::time::Instant;

use super::gpu_metrics::GpuMetrics;
use super::gpu_metrics::throttle::{Residencies, Throttle};
use super::throttle_bits::{self, HOTSPOT_BIT};
use crate::format::{Group, Groups, Metric, Reasons, Sample};

/// RDNA3 and RDNA4 raise the hotspot's bit nearly always, so it counts only this near the limit.
const NEAR_LIMIT_C: f64 = 5.0;
/// For a card that does not say: the lowest of those chips' limits.
const USUAL_LIMIT_C: u64 = 100;
/// A few limited cycles are routine: the counters keep them, the reasons do not.
const LEAST_SHARE_OF_A_REASON: f64 = 0.05;

pub(super) struct Throttling {
    hotspot_limit_c: f64,
    last: Option<Counts>,
    power_throttle_ms: f64,
    thermal_throttle_ms: f64,
}

/// Residencies, and when they were read.
#[derive(Clone, Copy)]
struct Counts {
    throttle: Throttle,
    at: Instant,
}

/// How far residencies rose. Causes of one kind overlap, so each kind has its largest.
struct Rises {
    power: u32,
    thermal: u32,
    prochot: u32,
}

impl Throttling {
    pub(super) fn new(hotspot_limit_c: Option<u64>) -> Throttling {
        Throttling {
            hotspot_limit_c: hotspot_limit_c.unwrap_or(USUAL_LIMIT_C) as f64,
            last: None,
            power_throttle_ms: 0.0,
            thermal_throttle_ms: 0.0,
        }
    }

    pub(super) fn read(
        &mut self,
        snapshot: &GpuMetrics,
        groups: Groups,
        now: Instant,
        sample: &mut Sample,
    ) {
        let hotspot_c = sample
            .get(Metric::HotspotTemperature)
            .or(snapshot.gauges.get(Metric::HotspotTemperature));
        let reasons = self.reasons(snapshot.throttle, hotspot_c, now);
        if groups.has(Group::Reasons) {
            sample.gpu_amd_throttle_status = mask_of(snapshot.throttle);
            sample.gpu_throttle_reasons = reasons.map(|reasons| reasons.bits());
        }
        if groups.has(Group::Counters) && matches!(snapshot.throttle, Throttle::Shares { .. }) {
            let readings = &mut sample.readings;
            readings.set(Metric::PowerThrottle, self.power_throttle_ms);
            readings.set(Metric::ThermalThrottle, self.thermal_throttle_ms);
        }
    }

    /// `None` if they cannot be told.
    fn reasons(
        &mut self,
        throttle: Throttle,
        hotspot_c: Option<f64>,
        now: Instant,
    ) -> Option<Reasons> {
        match throttle {
            Throttle::Independent(mut mask) => {
                let hot_from_c = self.hotspot_limit_c - NEAR_LIMIT_C;
                let is_hot = hotspot_c.is_some_and(|celsius| celsius >= hot_from_c);
                if !is_hot {
                    mask &= !HOTSPOT_BIT;
                }
                Some(throttle_bits::from_independent(mask))
            }
            Throttle::Apu(mask) => Some(throttle_bits::from_apu(mask)),
            Throttle::ChipSpecific(0) => Some(Reasons::empty()),
            Throttle::ChipSpecific(_) | Throttle::Unknown => None,
            Throttle::Shares { .. } | Throttle::Rises(_) => {
                self.follow(Counts { throttle, at: now })
            }
        }
    }

    /// The causes whose counts rose since the last snapshot.
    fn follow(&mut self, now: Counts) -> Option<Reasons> {
        let Some(last) = self.last else {
            self.last = Some(now);
            return None;
        };
        // The firmware has not refreshed the snapshot: the interval stays open.
        if matches!(now.throttle, Throttle::Shares { .. }) && now.throttle == last.throttle {
            return None;
        }
        self.last = Some(now);
        match (last.throttle, now.throttle) {
            (Throttle::Rises(before), Throttle::Rises(after)) => {
                let rises = Rises::between(before, after)?;
                Some(rises.reasons(|rise| rise > 0))
            }
            (
                Throttle::Shares {
                    cycles: cycles_before,
                    limited: before,
                },
                Throttle::Shares { cycles, limited },
            ) => {
                let rises = Rises::between(before, limited)?;
                let elapsed_ms = (now.at - last.at).as_secs_f64() * 1e3;
                self.add_shares(&rises, rise(cycles_before, cycles)?, elapsed_ms)
            }
            _ => None,
        }
    }

    /// `rises` are of `cycles` that took `elapsed_ms`. Returns the reasons over that time.
    fn add_shares(&mut self, rises: &Rises, cycles: u32, elapsed_ms: f64) -> Option<Reasons> {
        if cycles == 0 {
            return None;
        }
        let share = |rise: u32| (f64::from(rise) / f64::from(cycles)).min(1.0);
        self.power_throttle_ms += elapsed_ms * share(rises.power);
        self.thermal_throttle_ms += elapsed_ms * share(rises.thermal.max(rises.prochot));
        Some(rises.reasons(|rise| share(rise) >= LEAST_SHARE_OF_A_REASON))
    }
}

impl Rises {
    /// `None` after a reset.
    fn between(before: Residencies, after: Residencies) -> Option<Rises> {
        Some(Rises {
            power: largest_rise(&before.power, &after.power)?,
            thermal: largest_rise(&before.thermal, &after.thermal)?,
            prochot: rise(before.prochot, after.prochot)?,
        })
    }

    fn reasons(&self, is_enough: impl Fn(u32) -> bool) -> Reasons {
        let mut reasons = Reasons::empty();
        reasons.set(Reasons::POWER_CAP, is_enough(self.power));
        reasons.set(Reasons::SW_THERMAL, is_enough(self.thermal));
        reasons.set(Reasons::HOT_SIGNAL, is_enough(self.prochot));
        reasons
    }
}

fn mask_of(throttle: Throttle) -> Option<u64> {
    match throttle {
        Throttle::Independent(mask) | Throttle::Apu(mask) | Throttle::ChipSpecific(mask) => {
            Some(mask)
        }
        Throttle::Unknown | Throttle::Shares { .. } | Throttle::Rises(_) => None,
    }
}

/// `None` after a reset, which looks like a leap of more than half the range.
fn rise(before: u32, after: u32) -> Option<u32> {
    let rise = after.wrapping_sub(before);
    if rise > u32::MAX / 2 {
        return None;
    }
    Some(rise)
}

fn largest_rise(before: &[u32], after: &[u32]) -> Option<u32> {
    let mut largest = 0;
    for (&before, &after) in before.iter().zip(after) {
        largest = largest.max(rise(before, after)?);
    }
    Some(largest)
}

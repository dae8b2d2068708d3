//! One GPU ran well below its peers of the same model, without drawing more power than they.
//!
//! Clocks are compared over slots of the job's time, which forgives a little skew between hosts.

use std::collections::BTreeMap;

use super::judgement::Judgement;
use super::per_gpu::PerGpu;
use super::rule::{Rule, Spec};
use crate::align::{GpuId, Stretch};
use crate::analysis::facts::{Facts, Gpu, Observation, Seen};
use crate::analysis::findings::clocks::Straggler;
use crate::analysis::findings::{GpuEvidence, Harm, Level, RuleId};
use crate::analysis::stats::Mean;
use crate::analysis::thresholds::{Threshold, Thresholds};
use crate::format::Metric;

const BUSY_S: Threshold = Threshold::new("straggler.busy_s", 30.0);
const SUSPECT_PCT: Threshold = Threshold::new("straggler.suspect_pct", 10.0);
const INFO_PCT: Threshold = Threshold::new("straggler.info_pct", 5.0);
/// Drawing more than this share of its peers' power, it has heavier work instead.
const POWER_PCT: Threshold = Threshold::new("straggler.power_pct", 105.0);
const FIRST_SLOT_S: f64 = 2.0;
const MOST_SLOTS: usize = 256;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Straggler,
    thresholds: &[BUSY_S, SUSPECT_PCT, INFO_PCT, POWER_PCT],
    build: |_| {
        Box::new(StragglerRule {
            slot_s: FIRST_SLOT_S,
            gpus: PerGpu::default(),
        })
    },
};

#[derive(Clone)]
struct StragglerRule {
    /// It doubles whenever the job outgrows the slots.
    slot_s: f64,
    gpus: PerGpu<Vec<Slot>>,
}

/// Busy time only.
#[derive(Clone, Copy, Default)]
struct Slot {
    clock: Mean,
    power: Mean,
}

/// Over the slots in which a GPU and some peer were both busy: its own, and its peers' medians.
#[derive(Clone, Copy, Default)]
struct Comparison {
    own: Slot,
    peers: Slot,
    seen: Seen,
}

/// A GPU that was busy beside its peers for long enough to judge.
struct Candidate<'a> {
    gpu: &'a Gpu,
    comparison: &'a Comparison,
    evidence: Straggler,
}

impl Rule for StragglerRule {
    fn observe(&mut self, observation: &Observation) {
        let Some(clock) = observation.busy_clock() else {
            return;
        };
        let time = observation.stretch.to;
        while time >= self.slot_s * MOST_SLOTS as f64 {
            self.double_slots();
        }
        let slots = self.gpus.of(observation.gpu);
        let number = (time / self.slot_s) as usize;
        if number >= slots.len() {
            slots.resize(number + 1, Slot::default());
        }
        let slot = &mut slots[number];
        slot.clock.add(Some(clock), observation.weight);
        slot.power
            .add(observation.get(Metric::Power), observation.weight);
    }

    fn judge(&self, judgement: &mut Judgement) {
        let Judgement {
            facts, thresholds, ..
        } = *judgement;
        let least_s = thresholds.get(BUSY_S);
        let comparisons = self.compare(facts);
        let mut candidates = Vec::new();
        for (gpu, comparison) in comparisons.beside(facts) {
            if let Some(evidence) = comparison.evidence(gpu)
                && evidence.seconds >= least_s
            {
                candidates.push(Candidate {
                    gpu,
                    comparison,
                    evidence,
                });
            }
        }
        let has_peers = facts.gpus.len() + facts.unselected_gpus > 1;
        if has_peers
            && judgement.needs("clock", |gpu| gpu.share_read(Metric::ClockSm))
            && candidates.is_empty()
        {
            judgement.cannot_check(format!(
                "no two GPUs of one model showed a busy clock together for {least_s} s"
            ));
        }
        candidates.sort_by(|a, b| b.evidence.loss().total_cmp(&a.evidence.loss()));
        for Candidate {
            gpu,
            comparison,
            evidence,
        } in candidates
        {
            if !comparison.works_harder(thresholds)
                && let Some(level) = level(evidence.loss(), thresholds)
            {
                judgement.on_gpu(
                    gpu,
                    level.min(evidence.harm.level(thresholds)),
                    comparison.seen,
                    GpuEvidence::Straggler(evidence),
                );
            }
        }
    }
}

fn level(loss: f64, thresholds: &Thresholds) -> Option<Level> {
    if loss >= thresholds.share(SUSPECT_PCT) {
        Some(Level::Suspect)
    } else if loss >= thresholds.share(INFO_PCT) {
        Some(Level::Info)
    } else {
        None
    }
}

impl Comparison {
    fn evidence(&self, gpu: &Gpu) -> Option<Straggler> {
        let seconds = self.own.clock.weight();
        let clock_mhz = self.own.clock.get()?;
        let peers_mhz = self.peers.clock.get()?;
        Some(Straggler {
            seconds,
            clock_mhz,
            peers_mhz,
            harm: Harm::of(seconds * (1.0 - clock_mhz / peers_mhz), gpu.loaded_s),
        })
    }

    fn works_harder(&self, thresholds: &Thresholds) -> bool {
        match (self.own.power.get(), self.peers.power.get()) {
            (Some(own), Some(peers)) => own > peers * thresholds.share(POWER_PCT),
            _ => false,
        }
    }
}

impl StragglerRule {
    fn double_slots(&mut self) {
        self.slot_s *= 2.0;
        for slots in self.gpus.iter_mut() {
            let mut doubled = vec![Slot::default(); slots.len().div_ceil(2)];
            for (number, slot) in slots.iter().enumerate() {
                doubled[number / 2].clock.merge(slot.clock);
                doubled[number / 2].power.merge(slot.power);
            }
            *slots = doubled;
        }
    }

    fn compare(&self, facts: &Facts) -> PerGpu<Comparison> {
        let mut by_model: BTreeMap<&Option<String>, Vec<GpuId>> = BTreeMap::new();
        for gpu in &facts.gpus {
            by_model
                .entry(&gpu.device.gpu_name)
                .or_default()
                .push(gpu.id);
        }
        let mut comparisons = PerGpu::default();
        for peers in by_model.values() {
            for number in 0..MOST_SLOTS {
                self.compare_slot(peers, number, &mut comparisons);
            }
        }
        comparisons
    }

    fn compare_slot(&self, peers: &[GpuId], number: usize, comparisons: &mut PerGpu<Comparison>) {
        let mut busy = Vec::new();
        for &gpu in peers {
            if let Some(slots) = self.gpus.get(gpu)
                && let Some(slot) = slots.get(number)
                && slot.clock.weight() > 0.0
            {
                busy.push((gpu, slot));
            }
        }
        if busy.len() < 2 {
            return;
        }
        let clocks = sorted(busy.iter().filter_map(|(_, slot)| slot.clock.get()));
        let powers = sorted(busy.iter().filter_map(|(_, slot)| slot.power.get()));
        let busy_seconds = sorted(busy.iter().map(|(_, slot)| slot.clock.weight()));
        let second_busiest_s = busy_seconds[busy.len() - 2];
        let stretch = Stretch::new(
            number as f64 * self.slot_s,
            (number + 1) as f64 * self.slot_s,
        );

        for (gpu, slot) in busy {
            // No longer than the busiest of the others was busy.
            let seconds = slot.clock.weight().min(second_busiest_s);
            let both = comparisons.of(gpu);
            both.seen.include(stretch);
            both.own.clock.add(slot.clock.get(), seconds);
            both.peers
                .clock
                .add(upper_median_without(&clocks, slot.clock.get()), seconds);
            if let Some(peers_mw) = upper_median_without(&powers, slot.power.get()) {
                both.own.power.add(slot.power.get(), seconds);
                both.peers.power.add(Some(peers_mw), seconds);
            }
        }
    }
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values
}

/// Of `sorted`, less `own`, which is one of its values.
fn upper_median_without(sorted: &[f64], own: Option<f64>) -> Option<f64> {
    let own = own?;
    let middle = sorted.len().checked_sub(1)? / 2;
    if own > sorted[middle] {
        return Some(sorted[middle]);
    }
    sorted.get(middle + 1).copied()
}

//! A lost GPU, one that asks for a reset, uncorrected memory errors, or an Xid.

use std::collections::{BTreeMap, BTreeSet};

use super::judgement::{Judgement, NO_GPU};
use super::per_gpu::PerGpu;
use super::rule::{Occurrence, Rule, Spec};
use crate::align::{HostId, Stretch};
use crate::analysis::facts::{Facts, Observation, RunFacts, Seen};
use crate::analysis::findings::faults::{Fault, Faults};
use crate::analysis::findings::xid::catalog;
use crate::analysis::findings::{GpuEvidence, HostEvidence, RuleId};
use crate::analysis::stats::LEAST_WEIGHT;
use crate::format::{EventKind, Metric, Recovery, Unwatched};

/// Of Xids that are not in the catalog, for each GPU.
const MOST_OTHER_XIDS: usize = 8;

pub(super) const SPEC: Spec = Spec {
    id: RuleId::GpuError,
    thresholds: &[],
    build: |_| Box::<GpuErrorRule>::default(),
};

#[derive(Clone, Default)]
struct GpuErrorRule {
    gpus: PerGpu<Health>,
    /// The first on each host that no recorded GPU is known to have had, with its time.
    of_unnamed_gpus: BTreeMap<HostId, (Fault, f64)>,
}

#[derive(Clone, Default)]
struct Health {
    was_lost: bool,
    /// A window's edge can cut one into a fraction.
    uncorrected_errors: f64,
    xids: BTreeSet<i64>,
    recovery: Option<Recovery>,
    /// Asked for before the window. No run resets a GPU, so it still stands inside.
    earlier_recovery: Option<Recovery>,
    seen: Seen,
}

impl Rule for GpuErrorRule {
    fn observe(&mut self, observation: &Observation) {
        let health = self.gpus.of(observation.gpu);
        if let Some(errors) = observation.rises.get(Metric::EccUncorrected)
            && errors > 0.0
        {
            health.uncorrected_errors += errors;
            health.seen.include(observation.stretch);
        }
        if let Some(recovery) = health.earlier_recovery.take() {
            health.needs(recovery);
            health.seen.include(observation.stretch);
        }
    }

    fn notice(&mut self, occurrence: &Occurrence) {
        let code = occurrence.event.code.unwrap_or(0);
        let recovery = Recovery::from_code(code).unwrap_or(Recovery::Other);
        let Some(gpu) = occurrence.gpu else {
            return self.notice_unnamed(occurrence, recovery);
        };
        let health = self.gpus.of(gpu);
        if !occurrence.is_in_window {
            if occurrence.kind == EventKind::GpuNeedsRecovery {
                health.earlier_recovery = Some(recovery);
            }
            return;
        }
        match occurrence.kind {
            EventKind::GpuNeedsRecovery => health.needs(recovery),
            EventKind::GpuLost => health.was_lost = true,
            EventKind::Xid if health.xids.len() < MOST_OTHER_XIDS || catalog(code).is_some() => {
                health.xids.insert(code);
            }
            _ => return,
        }
        health.seen.include(Stretch::instant(occurrence.time));
    }

    fn judge(&self, judgement: &mut Judgement) {
        if let Some(reason) = blind_spot(judgement.facts) {
            judgement.cannot_check(reason);
        } else {
            judgement.needs("readings", |gpu| {
                gpu.observed_s / (gpu.observed_s + gpu.holes.seconds).max(LEAST_WEIGHT)
            });
        }
        for (&host, &(fault, time)) in &self.of_unnamed_gpus {
            let faults = Faults {
                faults: vec![fault],
                time,
            };
            let level = faults.gravity().level();
            judgement.on_host(host, level, Seen::at(time), HostEvidence::Faults(faults));
        }
        for (gpu, health) in self.gpus.beside(judgement.facts) {
            if let Some(time) = health.seen.first() {
                let faults = Faults {
                    faults: health.faults(),
                    time,
                };
                let level = faults.gravity().level();
                judgement.on_gpu(gpu, level, health.seen, GpuEvidence::Faults(faults));
            }
        }
    }
}

impl GpuErrorRule {
    fn notice_unnamed(&mut self, occurrence: &Occurrence, recovery: Recovery) {
        let fault = match occurrence.kind {
            EventKind::GpuLost if occurrence.is_in_window => Fault::Lost,
            EventKind::GpuNeedsRecovery if occurrence.is_in_window => Fault::Needs(recovery),
            _ => return,
        };
        let first = self.of_unnamed_gpus.entry(occurrence.host);
        first.or_insert((fault, occurrence.time));
    }
}

impl Health {
    /// Keeps the gravest, which is the lowest.
    fn needs(&mut self, recovery: Recovery) {
        self.recovery = Some(self.recovery.unwrap_or(recovery).min(recovery));
    }

    fn faults(&self) -> Vec<Fault> {
        let mut faults: Vec<Fault> = self.xids.iter().copied().map(Fault::Xid).collect();
        if self.uncorrected_errors > 0.0 {
            faults.push(Fault::UncorrectedErrors(
                self.uncorrected_errors.ceil() as u64
            ));
        }
        if let Some(recovery) = self.recovery {
            faults.push(Fault::Needs(recovery));
        }
        if self.was_lost {
            faults.push(Fault::Lost);
        }
        faults
    }
}

fn blind_spot(facts: &Facts) -> Option<String> {
    if facts.gpus.is_empty() {
        return Some(NO_GPU.into());
    }
    if !facts.runs.iter().all(RunFacts::is_ours) {
        return Some("no Xid events".into());
    }
    Unwatched::ALL
        .into_iter()
        .find_map(|what| facts.unwatched(what))
}

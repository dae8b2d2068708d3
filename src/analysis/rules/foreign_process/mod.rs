//! Somebody else used the GPU.

mod listings;
mod neighbour;
mod unlisted;
mod users;

use std::collections::HashSet;

use self::listings::Listings;
use self::neighbour::Limits;
use self::unlisted::Surroundings;
use self::users::{Pid, Sharing, Users};
use crate::align::HostId;
use crate::analysis::facts::{Facts, Gpu, Observation, RunFacts};
use crate::analysis::findings::{GpuEvidence, RuleId};
use crate::analysis::rules::judgement::{Judgement, NO_GPU};
use crate::analysis::rules::per_gpu::PerGpu;
use crate::analysis::rules::rule::{ProcessList, Rule, Spec};
use crate::analysis::thresholds::{BRIEF_PCT, BRIEF_S, Threshold};
use crate::text::count;

/// A process computes from this utilization.
const COMPUTING_PCT: Threshold = Threshold::new("foreign-process.computing_pct", 5.0);
const MEMORY_PCT: Threshold = Threshold::new("foreign-process.memory_pct", 10.0);

pub(super) const SPEC: Spec = Spec {
    id: RuleId::ForeignProcess,
    thresholds: &[COMPUTING_PCT, MEMORY_PCT],
    build: |thresholds| {
        let limits = Limits {
            computing_pct: thresholds.get(COMPUTING_PCT),
            memory_share: thresholds.share(MEMORY_PCT),
            brief_share: thresholds.share(BRIEF_PCT),
            brief_s: thresholds.get(BRIEF_S),
            thresholds: thresholds.clone(),
        };
        Box::new(ForeignProcessRule {
            limits,
            gpus: PerGpu::default(),
            listings: PerGpu::default(),
        })
    },
};

#[derive(Clone)]
struct ForeignProcessRule {
    limits: Limits,
    gpus: PerGpu<Users>,
    listings: PerGpu<Listings>,
}

impl Rule for ForeignProcessRule {
    fn observe(&mut self, observation: &Observation) {
        self.listings.of(observation.gpu).follow(observation);
    }

    fn list(&mut self, list: &ProcessList) {
        self.gpus
            .of(list.observation.gpu)
            .follow(list, &self.limits);
    }

    fn judge(&self, judgement: &mut Judgement) {
        let facts = judgement.facts;
        // One rank's process is a stranger to another's recorder, but not to the job.
        let mut ours: HashSet<Pid> = HashSet::new();
        for users in self.gpus.iter() {
            ours.extend(&users.ours);
        }
        let mut first_doubtful = None;
        for (gpu, users) in self.gpus.beside(facts) {
            let mut worst = users.worst_stranger(gpu, &ours, &self.limits);
            if let Some(holding) = users.unlisted.judge(&surroundings(gpu.host, facts, &ours)) {
                first_doubtful.get_or_insert(gpu);
                if let Some(level) = holding.level
                    && worst.as_ref().is_none_or(|worst| level > worst.level)
                {
                    let evidence = GpuEvidence::UnlistedMemory(holding.evidence);
                    worst = Some(Sharing {
                        level,
                        seen: holding.seen,
                        evidence,
                    });
                }
            }
            if let Some(worst) = worst {
                judgement.on_gpu(gpu, worst.level, worst.seen, worst.evidence);
            }
        }
        if let Some(reason) = self.blind_spot(facts, first_doubtful) {
            judgement.cannot_check(reason);
        } else {
            judgement.needs("a list of processes", |gpu| {
                self.listings.get(gpu.id).map_or(0.0, Listings::share)
            });
        }
    }
}

fn surroundings(host: HostId, facts: &Facts, ours: &HashSet<Pid>) -> Surroundings {
    let mut runs = facts.runs.iter().filter(|run| run.host == host);
    Surroundings {
        is_contained: runs.any(|run| run.overview.host_info.is_in_pid_namespace()),
        shows_ours: ours.iter().any(|pid| pid.host == host),
    }
}

impl ForeignProcessRule {
    /// `doubtful` is a GPU whose list does not explain its memory.
    fn blind_spot(&self, facts: &Facts, doubtful: Option<&Gpu>) -> Option<String> {
        if facts.gpus.is_empty() {
            return Some(NO_GPU.into());
        }
        let listed = self.gpus.iter().filter(|users| users.was_listed).count();
        if listed == 0 {
            return Some("no list of processes".into());
        }
        if listed < facts.gpus.len() {
            let gpus = count((facts.gpus.len() - listed) as u64, "GPU");
            return Some(format!("no list of processes for {gpus}"));
        }
        for (gpu, users) in self.gpus.beside(facts) {
            if !users.was_listed_in_window {
                let gpu = facts.label(gpu);
                return Some(format!(
                    "the processes of {gpu} were not listed in this time"
                ));
            }
        }
        if let Some(gpu) = doubtful {
            let gpu = facts.label(gpu);
            return Some(format!(
                "the listed processes do not explain the memory in use on {gpu}"
            ));
        }
        if self.gpus.iter().any(Users::has_unknown) {
            if !facts.runs.iter().any(RunFacts::is_ours) {
                return Some("a log does not say whose its processes are".into());
            }
            let reason = "some processes could not be told from ours (no command, a container, or MPS). Name a \
                 container of the job with --own-container";
            return Some(reason.into());
        }
        None
    }
}

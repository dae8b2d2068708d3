//! The kernel killed a process for lack of memory: one of the job's cgroup, or anyone's.

use std::collections::BTreeMap;

use super::judgement::Judgement;
use super::rule::{Occurrence, Rule, Spec};
use crate::align::{HostId, Stretch};
use crate::analysis::facts::{Host, Seen};
use crate::analysis::findings::host::{MachineOutOfMemory, OomKill};
use crate::analysis::findings::{HostEvidence, Level, RuleId};
use crate::format::{EventKind, Metric};

pub(super) const SPEC: Spec = Spec {
    id: RuleId::Oom,
    thresholds: &[],
    build: |_| Box::<OomRule>::default(),
};

#[derive(Clone, Default)]
struct OomRule {
    /// When kills were reported.
    hosts: BTreeMap<HostId, Seen>,
}

impl Rule for OomRule {
    fn notice(&mut self, occurrence: &Occurrence) {
        if occurrence.kind == EventKind::OomKill && occurrence.is_in_window {
            let seen = self.hosts.entry(occurrence.host).or_default();
            seen.include(Stretch::instant(occurrence.time));
        }
    }

    fn judge(&self, judgement: &mut Judgement) {
        let facts = judgement.facts;
        judgement.needs_on_hosts(
            "cgroup counters",
            &[Metric::CgroupOomKills, Metric::HostOomKills],
        );
        for host in &facts.hosts {
            self.judge_host(host, judgement);
        }
    }
}

impl OomRule {
    fn judge_host(&self, host: &Host, judgement: &mut Judgement) {
        let seen = self.hosts.get(&host.id).copied().unwrap_or(Seen::NEVER);
        let time = seen.first();
        // The counter alone shows it in a file of samples only.
        if time.is_some() || kills(host, Metric::CgroupOomKills) > 0 {
            let evidence = HostEvidence::OomKill(OomKill { time });
            judgement.on_host(host.id, Level::Invalid, seen, evidence);
            return;
        }
        let anyones = MachineOutOfMemory {
            kills: kills(host, Metric::HostOomKills),
            is_job_spared: host.totals.get(Metric::CgroupOomKills).is_some(),
        };
        if anyones.kills > 0 {
            let evidence = HostEvidence::MachineOutOfMemory(anyones);
            judgement.on_host(host.id, Level::Info, Seen::NEVER, evidence);
        }
    }
}

/// A window's edge can cut a kill into a fraction.
fn kills(host: &Host, counter: Metric) -> u64 {
    host.totals.get(counter).unwrap_or(0.0).round() as u64
}

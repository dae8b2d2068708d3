//! What a rule judges by, and how it says what it found.

use crate::align::{GpuId, HostId};
use crate::analysis::facts::{Facts, Gpu, RunFacts, Seen};
use crate::analysis::findings::{
    Calendar, Evidence, Finding, GpuEvidence, HostEvidence, Level, NotChecked, RuleId,
};
use crate::analysis::stats::tidy;
use crate::analysis::thresholds::Thresholds;
use crate::format::Metric;
use crate::text::percent_at_most;

pub(super) const NO_GPU: &str = "no GPU was recorded";

/// In the order of the rules.
#[derive(Default)]
pub(crate) struct Judged {
    pub(crate) findings: Vec<Finding>,
    pub(crate) not_checked: Vec<NotChecked>,
}

pub(super) struct Judgement<'a> {
    pub(super) facts: &'a Facts,
    pub(super) thresholds: &'a Thresholds,
    rule: RuleId,
    judged: &'a mut Judged,
}

impl<'a> Judgement<'a> {
    pub(super) fn new(
        rule: RuleId,
        facts: &'a Facts,
        thresholds: &'a Thresholds,
        judged: &'a mut Judged,
    ) -> Self {
        Judgement {
            facts,
            thresholds,
            rule,
            judged,
        }
    }

    pub(super) fn on_gpu(&mut self, gpu: &Gpu, level: Level, seen: Seen, evidence: GpuEvidence) {
        let message = evidence.message(&self.facts.label(gpu), self.calendar(gpu.host));
        let mut finding = self.finding(gpu.host, level, seen, message, Evidence::Gpu(evidence));
        finding.gpu_index = Some(gpu.device.gpu_index);
        finding.gpu_uuid.clone_from(&gpu.device.gpu_uuid);
        finding.gpu = Some(gpu.id);
        self.judged.findings.push(finding);
    }

    pub(super) fn on_host(
        &mut self,
        host: HostId,
        level: Level,
        seen: Seen,
        evidence: HostEvidence,
    ) {
        let message = evidence.message(self.facts.host_among_several(host), self.calendar(host));
        let finding = self.finding(host, level, seen, message, Evidence::Host(evidence));
        self.judged.findings.push(finding);
    }

    /// The last finding is a host's, but its place in the charts is on this GPU.
    pub(super) fn point_at(&mut self, gpu: GpuId) {
        if let Some(finding) = self.judged.findings.last_mut() {
            finding.gpu = Some(gpu);
        }
    }

    fn calendar(&self, host: HostId) -> Calendar {
        let ages = self.facts.runs.iter().filter_map(RunFacts::age_s);
        Calendar::new(self.facts.unix_at(host, 0.0), ages.fold(0.0, f64::max))
    }

    fn finding(
        &self,
        host: HostId,
        level: Level,
        seen: Seen,
        message: String,
        evidence: Evidence,
    ) -> Finding {
        debug_assert_eq!(evidence.rule(), self.rule);
        Finding {
            rule: self.rule.name().to_owned(),
            level,
            host: self.facts.host_name(host),
            gpu_index: None,
            gpu_uuid: None,
            from_s: seen.first().map(tidy),
            from_unix: seen.first().and_then(|time| self.facts.unix_at(host, time)),
            to_s: seen.last().map(tidy),
            message,
            evidence,
            gpu: None,
            is_echo: false,
            echoes: Vec::new(),
        }
    }

    pub(super) fn cannot_check(&mut self, reason: impl Into<String>) {
        self.judged.not_checked.push(NotChecked {
            rule: self.rule.name().to_owned(),
            reason: reason.into(),
            rule_id: self.rule,
        });
    }

    /// Says so if there is no GPU, or if some had the `readings` that the rule needs for too small
    /// a `share` of their load. Returns whether all had them.
    pub(super) fn needs(&mut self, readings: &str, share: impl Fn(&Gpu) -> f64) -> bool {
        let gpus = &self.facts.gpus;
        if gpus.is_empty() {
            self.cannot_check(NO_GPU);
            return false;
        }
        let lacks_them = |gpu: &Gpu| !self.thresholds.is_enough_seen(share(gpu));
        let Some(lacking) = self.facts.name_those(lacks_them) else {
            return true;
        };
        let best_of_those = gpus
            .iter()
            .filter(|gpu| lacks_them(gpu))
            .map(&share)
            .fold(0.0, f64::max);
        let reason = if best_of_those > 0.0 {
            let share = percent_at_most(best_of_those);
            format!("{readings} for only {share} of the load of {lacking}")
        } else if gpus.iter().all(lacks_them) {
            format!("no {readings}")
        } else {
            format!("no {readings} for {lacking}")
        };
        self.cannot_check(reason);
        false
    }

    /// Likewise for the hosts, of which the rule needs any one of these `counters`.
    pub(super) fn needs_on_hosts(&mut self, name: &str, counters: &[Metric]) {
        let shares = counters
            .iter()
            .map(|&counter| self.facts.least_share_read_on_hosts(counter));
        let share = shares.fold(0.0, f64::max);
        if self.thresholds.is_enough_seen(share) {
            return;
        }
        if share > 0.0 {
            self.cannot_check(format!(
                "{name} for only {} of the time",
                percent_at_most(share)
            ));
        } else if counters
            .iter()
            .any(|&counter| self.facts.host_metrics.has(counter))
        {
            self.cannot_check(format!("no {name} for some host"));
        } else {
            self.cannot_check(format!("no {name}"));
        }
    }
}

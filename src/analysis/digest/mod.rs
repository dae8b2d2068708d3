//! A job in one line of a history: all that `compare` and `trend` use of its analysis.
//!
//! Histories are kept for years, so a key of these types is never renamed or removed.

mod gpus;
mod phases;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::gpus::KeptGpus;
use self::phases::KeptPhase;
use super::compare::{Listed, listed_measures};
use super::findings::{Evidence, Finding, Harm, Level, NotChecked, RuleId};
use super::result::{Analysis, Pace, RunOverview, Statistics, Verdict};
use super::rules::RULES;
use crate::format::{FORMAT, JOB_TYPE, Metric};

/// The counters that say what a job waited for, and what it used itself.
const HOST_COUNTERS: [Metric; 7] = [
    Metric::HostSteal,
    Metric::CgroupCpuHeld,
    Metric::CgroupMemoryStall,
    Metric::CgroupIoStall,
    Metric::HostMemoryStall,
    Metric::HostIoStall,
    Metric::CommandCpu,
];

/// Its fields are those of [`Analysis`], unless they say otherwise.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Digest {
    format: u64,
    path: String,
    /// Of its first sample.
    unix: Option<f64>,
    /// The one that it was judged in, with `--phase`.
    pub(crate) phase: Option<String>,
    /// These three repeat others, for scripts.
    #[serde(skip_deserializing)]
    commit: Option<String>,
    #[serde(skip_deserializing)]
    hosts: Vec<String>,
    #[serde(skip_deserializing)]
    measures: Vec<Listed>,
    verdict: Option<Verdict>,
    unknown_reasons: Vec<String>,
    findings: Vec<KeptFinding>,
    /// Their rules.
    not_checked: Vec<String>,
    samples: u64,
    duration_s: Option<f64>,
    energy_j: Option<f64>,
    exit_code: Option<i32>,
    signal: Option<i32>,
    running: bool,
    whole: bool,
    lost_marks: bool,
    aborted: bool,
    outlasts_window: bool,
    pace: Option<Pace>,
    phases: Vec<KeptPhase>,
    #[serde(flatten)]
    gpus: KeptGpus,
    host_cpu_utilization_pct: Option<f64>,
    /// By key.
    host_totals: BTreeMap<String, f64>,
    runs: Vec<RunOverview>,
}

#[derive(Serialize, Deserialize)]
struct KeptFinding {
    rule: String,
    level: Level,
    /// The share of the work that it can have cost.
    harm: Option<f64>,
    #[serde(default)]
    message: String,
}

impl Digest {
    pub(crate) fn of(job: &Analysis, phase: Option<String>) -> Digest {
        let total_of =
            |metric: &Metric| Some((metric.key().to_owned(), job.host_statistics(*metric).total?));
        Digest {
            format: FORMAT,
            path: job.path.clone(),
            unix: job.origin_unix,
            phase,
            commit: job.commit().map(str::to_owned),
            hosts: job.hosts(),
            measures: listed_measures(job),
            verdict: Some(job.verdict),
            unknown_reasons: job.unknown_reasons.clone(),
            findings: job.findings.iter().filter_map(KeptFinding::of).collect(),
            not_checked: job.not_checked.iter().map(|it| it.rule.clone()).collect(),
            samples: job.samples,
            duration_s: job.duration_s,
            energy_j: job.energy_j,
            exit_code: job.exit_code,
            signal: job.signal,
            running: job.running,
            whole: job.is_window_whole,
            lost_marks: job.has_lost_marks,
            aborted: job.was_aborted,
            outlasts_window: job.outlasts_window,
            pace: job.pace,
            phases: job.phases.iter().map(KeptPhase::of).collect(),
            gpus: KeptGpus::of(&job.gpus),
            host_cpu_utilization_pct: job.host_statistics(Metric::HostCpu).mean,
            host_totals: HOST_COUNTERS.iter().filter_map(total_of).collect(),
            runs: job.runs.clone(),
        }
    }

    /// It starts with its type, by which a history is known. Keys that hold nothing are left out.
    pub(crate) fn to_line(&self) -> String {
        let mut keys = serde_json::to_value(self).unwrap_or_default();
        drop_empty_keys(&mut keys);
        let keys = keys.to_string();
        let rest = keys.strip_prefix('{').unwrap_or("}");
        format!("{{\"type\":\"{JOB_TYPE}\",{rest}\n")
    }

    /// The error says what is wrong with it.
    pub(crate) fn from_line(line: &[u8]) -> Result<Digest, String> {
        let digest: Digest = serde_json::from_slice(line).map_err(|_| "it is damaged")?;
        if digest.format > FORMAT {
            return Err(format!(
                "it is in format {}, which needs a newer gpu-record",
                digest.format
            ));
        }
        if digest.verdict.is_none() || digest.runs.is_empty() {
            return Err("it is not one that `export --format runs` writes".to_owned());
        }
        Ok(digest)
    }

    /// With only the statistics that were kept, so it serves `compare` and `trend` alone.
    pub(crate) fn into_analysis(self) -> Analysis {
        let mut host_metrics = BTreeMap::new();
        for (key, total) in self.host_totals {
            let total = Some(total);
            host_metrics.insert(
                key,
                Statistics {
                    total,
                    ..Statistics::default()
                },
            );
        }
        let mean = self.host_cpu_utilization_pct;
        host_metrics.insert(
            Metric::HostCpu.key().to_owned(),
            Statistics {
                mean,
                ..Statistics::default()
            },
        );

        let mut unknown_reasons = self.unknown_reasons;
        let mut findings = Vec::new();
        for kept in self.findings {
            match rule_called(&kept.rule) {
                Some(rule) => findings.push(kept.into_finding(rule)),
                // A later release's rule.
                None => unknown_reasons.push(kept.message),
            }
        }
        Analysis {
            format: FORMAT,
            path: self.path,
            verdict: self.verdict.unwrap_or(Verdict::Unknown),
            unknown_reasons,
            findings,
            not_checked: self
                .not_checked
                .into_iter()
                .filter_map(not_checked)
                .collect(),
            samples: self.samples,
            interval_s: None,
            error: None,
            errors: BTreeMap::new(),
            scope: String::new(),
            complete: self.whole,
            running: self.running,
            skipped_lines: 0,
            duration_s: self.duration_s,
            exit_code: self.exit_code,
            signal: self.signal,
            energy_j: self.energy_j,
            gpus: self.gpus.into_summaries(),
            host_metrics,
            phases: self
                .phases
                .into_iter()
                .map(KeptPhase::into_summary)
                .collect(),
            runs: self.runs,
            events: Vec::new(),
            notes: Vec::new(),
            origin_unix: self.unix,
            part: None,
            unused_files: Vec::new(),
            has_lost_marks: self.lost_marks,
            has_late_marks: false,
            is_window_whole: self.whole,
            partly_read: Vec::new(),
            pace: self.pace,
            was_aborted: self.aborted,
            outlasts_window: self.outlasts_window,
        }
    }
}

impl KeptFinding {
    /// Of those that do not count, only the host's stalls bear on a comparison.
    fn of(finding: &Finding) -> Option<KeptFinding> {
        let matters = finding.counts() || finding.rule_id() == RuleId::HostContention;
        matters.then(|| KeptFinding {
            rule: finding.rule.clone(),
            level: finding.level,
            harm: finding.evidence.harm().map(|harm| harm.0),
            message: finding.message.clone(),
        })
    }

    fn into_finding(self, rule: RuleId) -> Finding {
        let harm = self.harm.map(|share| Harm(share.clamp(0.0, 1.0)));
        Finding {
            rule: self.rule,
            level: self.level,
            host: None,
            gpu_index: None,
            gpu_uuid: None,
            from_s: None,
            from_unix: None,
            to_s: None,
            message: self.message,
            evidence: Evidence::Kept { rule, harm },
            gpu: None,
            is_echo: false,
            echoes: Vec::new(),
        }
    }
}

fn rule_called(name: &str) -> Option<RuleId> {
    RULES
        .iter()
        .map(|rule| rule.id)
        .find(|id| id.name() == name)
}

fn not_checked(rule: String) -> Option<NotChecked> {
    Some(NotChecked {
        rule_id: rule_called(&rule)?,
        rule,
        reason: String::new(),
    })
}

fn drop_empty_keys(value: &mut Value) {
    match value {
        Value::Array(entries) => entries.iter_mut().for_each(drop_empty_keys),
        Value::Object(entries) => {
            entries.values_mut().for_each(drop_empty_keys);
            entries.retain(|_, entry| match entry {
                Value::Null => false,
                Value::Array(list) => !list.is_empty(),
                Value::Object(keys) => !keys.is_empty(),
                _ => true,
            });
        }
        _ => {}
    }
}

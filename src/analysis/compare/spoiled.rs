//! Which repeats the machine spoiled.

use serde::Serialize;

use super::rounds::share_a_round;
use crate::analysis::findings::{Finding, RuleId};
use crate::analysis::result::Analysis;

/// Fewer would not show their noise.
const LEAST_KEPT: usize = 2;
/// A finding may have cost this many times its estimate, and runs differ by this share anyway.
const HARM_SLACK: f64 = 2.0;
const SCATTER: f64 = 0.1;

/// A repeat that does not count.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct SetAside {
    pub(crate) path: String,
    pub(crate) rule: String,
}

pub(super) struct Sorted<'a> {
    pub(super) kept: Vec<&'a Analysis>,
    pub(super) set_aside: Vec<SetAside>,
}

/// The finding by which the machine spoiled a run. A command that failed, hung or ran out of
/// memory may have itself to blame. A clock drifts in every run on a card that is warming up.
pub(crate) fn spoiler(job: &Analysis) -> Option<&Finding> {
    let mut findings = job.findings.iter().filter(|finding| finding.counts());
    let is_its_own = |finding: &Finding| matches!(finding.rule_id(), RuleId::Stall | RuleId::Oom);
    if job.has_failed() || findings.clone().any(is_its_own) {
        return None;
    }
    findings.find(|finding| finding.rule_id() != RuleId::ClockDrift)
}

/// A spoiled one is kept if too few are sound, unless a bench has run it again.
pub(super) fn sort(repeats: &[Analysis]) -> Sorted<'_> {
    let sound = Vec::from_iter(repeats.iter().filter(|job| spoiler(job).is_none()));
    let has_enough = sound.len() >= LEAST_KEPT && 2 * sound.len() >= repeats.len();
    let durations = sound.iter().filter_map(|job| job.duration_s);
    let longest_s = durations.reduce(f64::max).unwrap_or(f64::INFINITY);

    let mut sorted = Sorted {
        kept: Vec::new(),
        set_aside: Vec::new(),
    };
    for job in repeats {
        let Some(finding) = spoiler(job) else {
            sorted.kept.push(job);
            continue;
        };
        let was_replaced = sound.iter().any(|other| share_a_round(job, other));
        if was_replaced || (has_enough && !is_slow_by_itself(job, longest_s)) {
            sorted.set_aside.push(SetAside {
                path: job.path.clone(),
                rule: finding.rule.clone(),
            });
        } else {
            sorted.kept.push(job);
        }
    }
    sorted
}

/// It took far longer than its findings account for. `longest_s` is of the sound ones.
fn is_slow_by_itself(job: &Analysis, longest_s: f64) -> bool {
    let ratio = job.duration_s.unwrap_or(0.0) / longest_s;
    if !job.is_window_whole && job.exit_code.is_none() {
        // A time limit may have ended it.
        return ratio > 1.0;
    }
    let mut harm = 0.0;
    for finding in job.findings.iter().filter(|finding| finding.counts()) {
        harm += finding.evidence.harm().map_or(1.0, |harm| harm.0);
    }
    ratio * (1.0 - HARM_SLACK * harm) > 1.0 + SCATTER
}

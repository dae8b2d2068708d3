//! Which repeats the machine spoiled.

use serde::Serialize;

use super::rounds::share_a_round;
use crate::analysis::findings::{Finding, RuleId};
use crate::analysis::result::Analysis;

/// Fewer would not show their noise.
const LEAST_KEPT: usize = 2;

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
    let can_spare =
        |job| sound.len() >= LEAST_KEPT || sound.iter().any(|other| share_a_round(job, other));
    let longest_s = sound
        .iter()
        .filter_map(|job| job.duration_s)
        .reduce(f64::max);

    let mut sorted = Sorted {
        kept: Vec::new(),
        set_aside: Vec::new(),
    };
    for job in repeats {
        // A time limit may have ended it, because its code was slow.
        let breaks_off_late =
            !job.is_window_whole && job.exit_code.is_none() && job.duration_s > longest_s;
        match spoiler(job) {
            Some(finding) if can_spare(job) && !breaks_off_late => {
                sorted.set_aside.push(SetAside {
                    path: job.path.clone(),
                    rule: finding.rule.clone(),
                })
            }
            _ => sorted.kept.push(job),
        }
    }
    sorted
}

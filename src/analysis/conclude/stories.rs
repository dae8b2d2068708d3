//! Several rules can see one slowdown. The finding nearest to its cause tells the story, and the
//! others become its echoes, which are only info.

use std::collections::BTreeMap;

use crate::analysis::findings::{Finding, Level, RuleId};

/// From the one that says most of the cause.
const BY_CAUSE: [RuleId; 6] = [
    RuleId::Thermal,
    RuleId::HardwareSlowdown,
    RuleId::Hot,
    RuleId::LowClock,
    RuleId::Straggler,
    RuleId::ClockDrift,
];
/// A cause must account for this share of an echo's harm. Both are rough.
const LEAST_EXPLAINED: f64 = 1.0 / 3.0;

pub(super) fn join(findings: &mut [Finding]) {
    let mut places_by_gpu: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    for rule in BY_CAUSE {
        for (place, finding) in findings.iter().enumerate() {
            if finding.rule_id() == rule
                && let Some(gpu) = finding.gpu
            {
                places_by_gpu.entry(gpu.index()).or_default().push(place);
            }
        }
    }
    for places in places_by_gpu.values() {
        for (number, &place) in places.iter().enumerate() {
            let mut earlier = places[..number].iter();
            if let Some(&cause) = earlier.find(|&&it| explains(&findings[it], &findings[place])) {
                make_echo(findings, place, cause);
            }
        }
    }
}

fn explains(cause: &Finding, other: &Finding) -> bool {
    // The driver reported that as a cause of its own.
    if other.rule_id() == RuleId::HardwareSlowdown || !cause.counts() {
        return false;
    }
    let meet = cause.from_s <= other.to_s && other.from_s <= cause.to_s;
    match (
        cause.evidence.harm_by_clock(),
        other.evidence.harm_by_clock(),
    ) {
        (Some(explained), Some(harm)) => meet && explained.0 >= harm.0 * LEAST_EXPLAINED,
        _ => false,
    }
}

fn make_echo(findings: &mut [Finding], place: usize, cause: usize) {
    let remark = format!(
        " It is the slowdown that `{}` reports.",
        findings[cause].rule
    );
    let echo = &mut findings[place];
    echo.level = Level::Info;
    echo.is_echo = true;
    echo.message += &remark;
    let rule = echo.rule_id();
    findings[cause].echoes.push(rule);
}

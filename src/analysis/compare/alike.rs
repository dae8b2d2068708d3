//! What the machines were seen to have in common. What was not read is said to be so.

use super::causes::{BUSIER_BY_PCT, went};
use super::changes::{Change, reading};
use super::measure_id::Reading;
use super::sides::{Runs, Sides};
use crate::analysis::findings::RuleId;
use crate::analysis::result::Analysis;
use crate::text::listed;

/// For sides between which no cause was found.
pub(super) fn sentences(sides: Sides<Runs>, changes: &[Change], has_clocks: bool) -> Vec<String> {
    let in_every_run =
        |holds: fn(&Analysis) -> bool| sides.a.iter().chain(sides.b).all(|job| holds(job));
    let cpu = reading(changes, Reading::HostCpu);
    let unlike_cpu = cpu.filter(|cpu| (cpu.a_value - cpu.b_value).abs() >= BUSIER_BY_PCT);

    let mut alike = Vec::new();
    let mut unseen = Vec::new();
    let mut sort = |what, was_seen| {
        if was_seen {
            alike.push(what);
        } else {
            unseen.push(what);
        }
    };
    if has_clocks {
        sort("clock", true);
    }
    sort(
        "throttling",
        in_every_run(|job| was_checked(job, RuleId::Thermal)),
    );
    sort(
        "sharing",
        in_every_run(|job| was_checked(job, RuleId::ForeignProcess)),
    );
    if unlike_cpu.is_none() {
        sort("host load", cpu.is_some());
    }

    let mut sentences = Vec::new();
    if !alike.is_empty() {
        sentences.push(format!("The machines were alike in {}.", listed(&alike)));
    }
    if !unseen.is_empty() {
        sentences.push(format!("Not checked: {}.", listed(&unseen)));
    }
    sentences.extend(unlike_cpu.map(went));
    sentences
}

fn was_checked(job: &Analysis, rule: RuleId) -> bool {
    !job.not_checked.iter().any(|missed| missed.rule_id == rule)
}

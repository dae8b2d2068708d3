//! `--warn` and `--abort-on`: what to do about the analysis of a run so far.
//!
//! A finding stays in the analysis for good, however short its cause. So it counts as holding only
//! while it is still being seen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::check::Pick;
use super::findings::Finding;
use super::result::Analysis;
use super::thresholds::{ABORT_HELD_S, Thresholds};

/// A finding that is unseen for this share of the time that it must hold has let up. Flags flicker.
const PAUSE_SHARE: f64 = 0.25;
const LEAST_PAUSE_INTERVALS: f64 = 3.0;

/// What to watch a run for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Watching {
    pub(crate) warns: bool,
    pub(crate) abort_on: Vec<Pick>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Alarm {
    /// The same for as long as it is the same finding.
    pub(crate) key: String,
    pub(crate) text: String,
    pub(crate) action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Action {
    Warn,
    Abort { is_machines_doing: bool },
}

pub(crate) struct Watch {
    watching: Watching,
    held_s: f64,
    /// By key.
    spells: BTreeMap<String, Spell>,
    has_aborted: bool,
}

/// Times are the job's.
#[derive(Default)]
struct Spell {
    has_warned: bool,
    /// Since when it has been seen without a pause, and since when it has also been picked.
    seen_since: Option<f64>,
    picked_since: Option<f64>,
}

impl Watching {
    pub(crate) fn is_empty(&self) -> bool {
        !self.warns && self.abort_on.is_empty()
    }

    /// A named rule counts at any level, since a long run dilutes any harm. A flag that cost nothing
    /// is still no reason to end a job.
    fn picks(&self, finding: &Finding) -> bool {
        let is_named = self.abort_on.iter().any(|pick| pick.fails(finding));
        is_named && (finding.counts() || !finding.evidence.is_harmless_heat())
    }
}

impl Watch {
    pub(crate) fn new(watching: &Watching, thresholds: &Thresholds) -> Watch {
        Watch {
            watching: watching.clone(),
            held_s: thresholds.get(ABORT_HELD_S),
            spells: BTreeMap::new(),
            has_aborted: false,
        }
    }

    /// Each alarm comes once.
    pub(crate) fn look(&mut self, analysis: &Analysis) -> Vec<Alarm> {
        let now = analysis.newest_s;
        let least_pause_s = LEAST_PAUSE_INTERVALS * analysis.interval_s.unwrap_or(0.0);
        let pause_s = least_pause_s.max(self.held_s * PAUSE_SHARE);
        let keys = Vec::from_iter(analysis.findings.iter().map(key_of));
        for (_, spell) in self
            .spells
            .iter_mut()
            .filter(|(key, _)| !keys.contains(key))
        {
            spell.seen_since = None;
            spell.picked_since = None;
        }

        let mut alarms = Vec::new();
        for finding in &analysis.findings {
            let last_seen = last_seen(finding, now);
            let is_seen = now - last_seen <= pause_s;
            let is_picked = self.watching.picks(finding);
            let spell = self.spells.entry(key_of(finding)).or_default();
            spell.seen_since = is_seen.then(|| spell.seen_since.unwrap_or(now));
            spell.picked_since = (is_seen && is_picked).then(|| spell.picked_since.unwrap_or(now));
            let has_held =
                |since: Option<f64>| since.is_some_and(|it| last_seen - it >= self.held_s);

            let does_lasting_harm = has_held(spell.seen_since) && does_harm(finding);
            if self.watching.warns && !spell.has_warned && (finding.counts() || does_lasting_harm) {
                spell.has_warned = true;
                alarms.push(alarm(finding, Action::Warn));
            }
            let is_due = has_held(spell.picked_since) || finding.evidence.is_hardware_fault();
            if is_picked && is_due && !self.has_aborted {
                self.has_aborted = true;
                let is_machines_doing = finding.evidence.is_machines_doing();
                alarms.push(alarm(finding, Action::Abort { is_machines_doing }));
            }
        }
        alarms
    }
}

fn key_of(finding: &Finding) -> String {
    format!("{} {:?}", finding.rule, finding.gpu_index)
}

/// What has happened once holds from then on.
fn last_seen(finding: &Finding, now: f64) -> f64 {
    match finding.to_s {
        Some(to_s) if !finding.rule_id().is_about_an_event() => to_s,
        _ => now,
    }
}

fn does_harm(finding: &Finding) -> bool {
    !finding.is_echo && finding.evidence.harm().is_some_and(|harm| harm.0 > 0.0)
}

fn alarm(finding: &Finding, action: Action) -> Alarm {
    Alarm {
        key: key_of(finding),
        text: format!(
            "{} ({}, {})",
            finding.message,
            finding.level,
            finding.rule_names()
        ),
        action,
    }
}

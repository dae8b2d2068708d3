//! `--warn` and `--abort-on`: what to do about the analysis of a run so far.
//!
//! A finding stays in the analysis for good, however short its cause. So it counts as holding only
//! while it is still being seen.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::check::Pick;
use super::findings::{Finding, RuleId};
use super::result::Analysis;
use super::thresholds::{ABORT_HELD_S, Thresholds};

/// A finding that is unseen for this share of the time that it must hold has let up. Flags flicker.
const PAUSE_SHARE: f64 = 0.25;
const LEAST_PAUSE_INTERVALS: f64 = 3.0;
/// Of a spell. Blips that come just often enough to leave no pause are no lasting state.
const LEAST_SEEN_SHARE: f64 = 0.25;
/// Finding out that a container is the job's can take this long.
const CLAIMING_S: f64 = 5.0;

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
    courses: BTreeMap<String, Course>,
    last_look: f64,
    has_aborted: bool,
}

/// One finding's course. Times are counted within the window, so they stand still between the
/// repeats of a phase.
struct Course {
    first_found: f64,
    has_warned: bool,
    /// Its end at the last look, in the job's time. It is being seen while that moves on.
    to_s: Option<f64>,
    seen: Option<Spell>,
    /// The part of `seen` in which `--abort-on` has picked it.
    picked: Option<Spell>,
}

/// A time in which a finding has been seen without a long pause.
#[derive(Clone, Copy)]
struct Spell {
    from: f64,
    to: f64,
    seen_s: f64,
}

/// One look at a finding.
#[derive(Clone, Copy)]
struct Sight {
    now: f64,
    since_last_look_s: f64,
    pause_s: f64,
    is_seen: bool,
}

impl Spell {
    fn follow(spell: Option<Spell>, sight: Sight) -> Option<Spell> {
        match spell {
            Some(spell) if sight.is_seen => Some(Spell {
                to: sight.now,
                seen_s: spell.seen_s + sight.since_last_look_s,
                ..spell
            }),
            Some(spell) => (sight.now - spell.to <= sight.pause_s).then_some(spell),
            None => sight.is_seen.then_some(Spell {
                from: sight.now,
                to: sight.now,
                seen_s: 0.0,
            }),
        }
    }

    fn has_held(self, held_s: f64) -> bool {
        let length_s = self.to - self.from;
        length_s >= held_s && self.seen_s >= length_s * LEAST_SEEN_SHARE
    }
}

impl Watching {
    pub(crate) fn is_empty(&self) -> bool {
        !self.warns && self.abort_on.is_empty()
    }

    fn picks(&self, finding: &Finding) -> bool {
        let rule = finding.rule_id();
        let is_named = self.abort_on.contains(&Pick::Rule(rule));
        if finding.counts() {
            // A fault of our own ends no job, unless that was asked for by name.
            let has_level = self.abort_on.iter().any(|pick| pick.fails(finding));
            return is_named || (has_level && rule != RuleId::Incomplete);
        }
        // A long run dilutes the harm of a state. It does not dilute an event.
        let may_be_diluted = !rule.is_about_an_event() && !finding.evidence.is_harmless_heat();
        may_be_diluted && self.abort_on.iter().any(|pick| pick.fails(finding))
    }
}

impl Watch {
    pub(crate) fn new(watching: &Watching, thresholds: &Thresholds) -> Watch {
        Watch {
            watching: watching.clone(),
            held_s: thresholds.get(ABORT_HELD_S),
            courses: BTreeMap::new(),
            last_look: 0.0,
            has_aborted: false,
        }
    }

    /// Each alarm comes once.
    pub(crate) fn look(&mut self, analysis: &Analysis) -> Vec<Alarm> {
        let now = analysis.duration_s.unwrap_or(0.0);
        let least_pause_s = LEAST_PAUSE_INTERVALS * analysis.interval_s.unwrap_or(0.0);
        let sight = Sight {
            now,
            since_last_look_s: now - std::mem::replace(&mut self.last_look, now),
            pause_s: least_pause_s.max(self.held_s * PAUSE_SHARE),
            is_seen: false,
        };
        let keys = Vec::from_iter(analysis.findings.iter().map(key_of));
        for (key, course) in &mut self.courses {
            if !keys.contains(key) {
                course.seen = None;
                course.picked = None;
            }
        }

        let mut alarms = Vec::new();
        for finding in &analysis.findings {
            let is_picked = self.watching.picks(finding);
            let course = self.courses.entry(key_of(finding));
            let course = course.or_insert_with(|| Course::new(now));
            course.follow(finding, is_picked, sight);

            if self.watching.warns && course.is_worth_a_warning(finding, now, self.held_s) {
                course.has_warned = true;
                alarms.push(alarm(finding, Action::Warn));
            }
            let has_held = course.picked.is_some_and(|it| it.has_held(self.held_s));
            let is_due = has_held || finding.evidence.is_hardware_fault();
            if is_picked && is_due && !self.has_aborted {
                self.has_aborted = true;
                let is_machines_doing = finding.evidence.is_machines_doing();
                alarms.push(alarm(finding, Action::Abort { is_machines_doing }));
            }
        }
        alarms
    }
}

impl Course {
    fn new(now: f64) -> Course {
        Course {
            first_found: now,
            has_warned: false,
            to_s: None,
            seen: None,
            picked: None,
        }
    }

    fn follow(&mut self, finding: &Finding, is_picked: bool, mut sight: Sight) {
        // What has happened once holds from then on.
        let always_holds = finding.to_s.is_none() || finding.rule_id().is_about_an_event();
        sight.is_seen = always_holds || finding.to_s != self.to_s;
        self.to_s = finding.to_s;
        self.seen = Spell::follow(self.seen, sight);
        self.picked = Spell::follow(self.picked, sight).filter(|_| is_picked);
    }

    fn is_worth_a_warning(&self, finding: &Finding, now: f64, held_s: f64) -> bool {
        let may_yet_be_ours =
            finding.rule_id() == RuleId::ForeignProcess && now - self.first_found < CLAIMING_S;
        let does_lasting_harm =
            self.seen.is_some_and(|spell| spell.has_held(held_s)) && does_harm(finding);
        !self.has_warned && !may_yet_be_ours && (finding.counts() || does_lasting_harm)
    }
}

fn key_of(finding: &Finding) -> String {
    format!("{} {:?}", finding.rule, finding.gpu_index)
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

#[cfg(test)]
mod tests {
    use super::*;

    /// Over two minutes, with a look each second.
    fn holds_for_a_minute(is_seen_at: fn(u32) -> bool) -> bool {
        let mut spell = None;
        (0..120).any(|second| {
            let sight = Sight {
                now: f64::from(second),
                since_last_look_s: 1.0,
                pause_s: 15.0,
                is_seen: is_seen_at(second),
            };
            spell = Spell::follow(spell, sight);
            spell.is_some_and(|spell| spell.has_held(60.0))
        })
    }

    #[test]
    fn a_flicker_holds_and_blips_or_a_pause_do_not() {
        assert!(holds_for_a_minute(|second| second % 2 == 0));
        assert!(!holds_for_a_minute(|second| second % 13 == 0));
        assert!(!holds_for_a_minute(|second| !(50..70).contains(&second)));
    }
}

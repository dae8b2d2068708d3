//! What alignment keeps from one run to the next.

use super::cadence::GapRule;
use super::late_marks::LateMarks;
use super::phases::PhaseNames;
use super::roster::Roster;
use super::selection::Selection;
use super::stretch::Stretch;
use crate::text::{require_matches, unknown_name};

const MOST_PHASES_LISTED: usize = 50;

#[derive(Clone)]
pub(crate) struct Settings {
    pub(crate) selection: Selection,
    pub(crate) gap_rule: GapRule,
    /// The time of the job's first sample, if that may not be the first one pushed.
    pub(crate) first_unix: Option<f64>,
    /// A job with more selected GPUs is refused.
    pub(crate) most_gpus: usize,
}

#[derive(Clone)]
pub(super) struct JobState {
    pub(super) settings: Settings,
    pub(super) roster: Roster,
    pub(super) phases: PhaseNames,
    /// Those begun so far.
    pub(super) runs: u64,
    /// The latest sample of the runs that have ended.
    pub(super) last_end: Option<f64>,
    /// Those that an earlier reading found, and those that this one finds beside them.
    pub(super) foreseen_marks: LateMarks,
    pub(super) late_marks: LateMarks,
}

impl JobState {
    pub(super) fn new(settings: Settings) -> JobState {
        JobState {
            settings,
            roster: Roster::default(),
            phases: PhaseNames::new(),
            runs: 0,
            last_end: None,
            foreseen_marks: LateMarks::default(),
            late_marks: LateMarks::default(),
        }
    }

    /// `--from` and `--to`. They are known from the job's first sample on.
    pub(super) fn bounds(&self) -> Stretch {
        let first_unix = self.settings.first_unix.unwrap_or(0.0);
        self.settings.selection.bounds(first_unix)
    }

    /// An error if the selection names a GPU, a date or a phase that the job does not have.
    pub(super) fn check_selection(&self) -> Result<(), String> {
        let selection = &self.settings.selection;
        require_matches(&selection.gpus, &self.roster.devices())?;
        let lacks_dates = self.last_end.is_some() && self.settings.first_unix.is_none();
        if selection.needs_dates() && lacks_dates {
            return Err(
                "the log has no dates, so --from and --to must count from its start, as in 30s"
                    .into(),
            );
        }
        let choices = self.phases.choices();
        if let Some(name) = &selection.phase
            && !choices.contains(&name.as_str())
        {
            return Err(unknown_name(
                "phase",
                name,
                choices.iter().take(MOST_PHASES_LISTED),
            ));
        }
        Ok(())
    }
}

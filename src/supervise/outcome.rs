//! What came of a plan.

use std::io;

use serde::{Deserialize, Serialize};

use crate::format::{Event, EventKind};
use crate::wrap::{Status, status_of_spawn_error};

pub(crate) struct Outcome<T> {
    pub(crate) end: End<T>,
    /// For the GPUs' settings that may not be back as they were.
    pub(crate) undo_commands: Vec<String>,
}

pub(crate) enum End<T> {
    /// The command was not started, for this reason, and no file was changed.
    Refused(String),
    /// Likewise, because a signal came that would have killed it.
    Interrupted {
        signal: i32,
    },
    /// Likewise, because it cannot be run and its recording would have replaced another.
    NotStarted(io::Error),
    Recorded(Recorded<T>),
}

pub(crate) struct Recorded<T> {
    /// The recording, as the user named it.
    pub(crate) name: String,
    /// `None` without a command.
    pub(crate) command: Option<CommandEnd>,
    pub(crate) aborted: Option<Aborted>,
    /// A signal asked us or the command to end.
    pub(crate) was_told_to_stop: bool,
    /// Of reading the command's output and result files. The recording has them too.
    pub(crate) remarks: Vec<Event>,
    /// `None` if the recorder died or is stuck.
    pub(crate) closing: Option<Closing<T>>,
}

/// `--abort-on` stopped the command.
pub(crate) struct Aborted {
    pub(super) finding: String,
    pub(crate) is_machines_doing: bool,
    /// It outlasted its grace.
    pub(super) was_killed: bool,
}

impl Aborted {
    pub(super) fn event(&self) -> Event {
        let how = if self.was_killed { "killed" } else { "stopped" };
        let message = format!("--abort-on {how} the command: {}", self.finding);
        Event::new(EventKind::Aborted, None, message)
    }
}

pub(crate) enum CommandEnd {
    Ran(Status),
    NotStarted(io::Error),
}

/// What the recorder has to say once the file is closed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Closing<T> {
    /// A reader that has closed its pipe has lost nothing that it wanted.
    pub(crate) has_lost_data: bool,
    pub(crate) has_lost_marks: bool,
    pub(crate) first_error: Option<String>,
    /// If the plan has a live analysis.
    pub(crate) conclusion: Option<T>,
}

impl CommandEnd {
    pub(crate) fn status(&self) -> Status {
        match self {
            CommandEnd::Ran(status) => *status,
            CommandEnd::NotStarted(error) => Status::Exited(status_of_spawn_error(error).into()),
        }
    }
}

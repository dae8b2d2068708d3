//! From the outcome to text on stderr, the JUnit file and an exit status.

use std::io;
use std::process::ExitCode;

use super::caller::Console;
use super::conclusion::Conclusion;
use super::options::Args;
use crate::cli::console::{as_complaint, complain};
use crate::cli::exit::{CHECK_NOT_PASSED, DATA_LOST, NOT_STARTED};
use crate::record::secrets::stored_command;
use crate::supervise::{CommandEnd, End, Outcome, Recorded};
use crate::text::printable;
use crate::wrap::{self, Status, Urgency};

pub(super) fn refuse(reason: &str) -> ExitCode {
    complain(reason);
    ExitCode::from(NOT_STARTED)
}

/// Does not return if a signal ended the command: we then die of the same.
pub(super) fn present(outcome: Outcome<Conclusion>, args: &Args, console: Console) -> ExitCode {
    match outcome.end {
        End::Refused(reason) => {
            warn_of_settings(&outcome.undo_commands);
            refuse(&reason)
        }
        End::Interrupted { signal } => {
            warn_of_settings(&outcome.undo_commands);
            wrap::die_of(signal)
        }
        End::NotStarted(error) => {
            warn_of_settings(&outcome.undo_commands);
            complain(&cannot_run(args, &error));
            console.finish(None);
            ExitCode::from(wrap::status_of_spawn_error(&error))
        }
        End::Recorded(recorded) => {
            let exit = exit(&recorded, args);
            wrap::say(&description(&recorded, args), exit.urgency());
            warn_of_settings(&outcome.undo_commands);
            let junit = conclusion_of(&recorded).and_then(|found| found.junit.as_deref());
            console.finish(junit);
            exit.take()
        }
    }
}

/// For an attempt that another follows.
pub(super) fn describe(recorded: &Recorded<Conclusion>, args: &Args) {
    wrap::say(&description(recorded, args), Urgency::Needed);
}

pub(super) fn conclusion_of(recorded: &Recorded<Conclusion>) -> Option<&Conclusion> {
    recorded.closing.as_ref()?.conclusion.as_ref()
}

fn description(recorded: &Recorded<Conclusion>, args: &Args) -> String {
    let mut text = match &recorded.command {
        // A summary of nothing would only bury that line.
        Some(CommandEnd::NotStarted(error)) => as_complaint(&cannot_run(args, error)),
        _ => summary(recorded, args),
    };
    // A summary has them among its notes.
    if args.quiet || conclusion_of(recorded).is_none_or(|found| found.text.is_empty()) {
        for remark in &recorded.remarks {
            text += &as_complaint(&remark.message);
        }
    }
    if recorded.closing.is_none() {
        text += &as_complaint(&format!(
            "the recorder died or is stuck, so {} has no summary line. What it holds can be read",
            recorded.name
        ));
    }
    text
}

fn cannot_run(args: &Args, error: &io::Error) -> String {
    // It may be `HF_TOKEN=...`, or a whole command line in quotes.
    let program = stored_command(&args.command, args.arguments()).swap_remove(0);
    format!("cannot run {program}: {error}")
}

fn summary(recorded: &Recorded<Conclusion>, args: &Args) -> String {
    let mut text = String::new();
    let Some(closing) = &recorded.closing else {
        return text;
    };
    let mut complaints = Vec::new();
    // No summary is there to tell of the loss.
    if args.quiet && (closing.has_lost_data || closing.has_lost_marks) {
        let is_said_anyway =
            |error: &&String| recorded.remarks.iter().any(|it| it.message == **error);
        complaints.extend(
            closing
                .first_error
                .iter()
                .filter(|error| !is_said_anyway(error)),
        );
    }
    if let Some(conclusion) = &closing.conclusion {
        if !conclusion.text.is_empty() {
            // A blank line sets it off from the command's output.
            text = format!("\n{}", conclusion.text);
        }
        complaints.extend(&conclusion.complaints);
    }
    for complaint in complaints {
        text += &as_complaint(&printable(complaint));
    }
    text
}

fn warn_of_settings(undo_commands: &[String]) {
    if !undo_commands.is_empty() {
        complain(&format!(
            "the GPUs' settings may not be back as they were. To be sure, run:\n  {}",
            undo_commands.join("\n  ")
        ));
    }
}

enum Exit {
    AsCommand(Status),
    /// For a reason of ours.
    Own(u8),
}

impl Exit {
    fn urgency(&self) -> Urgency {
        match self {
            Exit::AsCommand(_) => Urgency::Passing,
            Exit::Own(_) => Urgency::Needed,
        }
    }

    fn take(self) -> ExitCode {
        match self {
            Exit::AsCommand(Status::Killed { signal, .. }) => wrap::die_of(signal),
            Exit::AsCommand(Status::Exited(code)) => ExitCode::from(code as u8),
            Exit::Own(code) => ExitCode::from(code),
        }
    }
}

fn exit(recorded: &Recorded<Conclusion>, args: &Args) -> Exit {
    let has_lost_data = match &recorded.closing {
        Some(closing) => closing.has_lost_data,
        None => true,
    };
    let has_passed = conclusion_of(recorded).is_some_and(|found| found.has_passed);
    let success = Status::Exited(0);
    match &recorded.command {
        Some(CommandEnd::NotStarted(error)) => Exit::Own(wrap::status_of_spawn_error(error)),
        _ if recorded.aborted.is_some() => Exit::Own(CHECK_NOT_PASSED),
        Some(CommandEnd::Ran(status)) if *status != success => Exit::AsCommand(*status),
        None if has_lost_data => Exit::Own(DATA_LOST),
        _ if args.checks() && !has_passed => Exit::Own(CHECK_NOT_PASSED),
        _ => Exit::AsCommand(success),
    }
}

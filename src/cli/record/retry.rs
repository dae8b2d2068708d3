//! `--retry`: whether an attempt is followed by another, and how its file is kept.

use std::path::Path;

use super::conclusion::Conclusion;
use super::options::Args;
use super::outcome::{conclusion_of, describe};
use crate::cli::console::complain;
use crate::record::file::set_aside;
use crate::supervise::{CommandEnd, End, Outcome, Recorded};
use crate::wrap::Status;

/// Makes way for another attempt, if the machine spoiled the one of this `number`.
pub(super) fn prepare(outcome: &Outcome<Conclusion>, args: &Args, number: u64) -> bool {
    let End::Recorded(recorded) = &outcome.end else {
        return false;
    };
    // With settings that are not back, the next attempt would take them for the usual ones.
    if !is_spoiled(recorded) || !outcome.undo_commands.is_empty() {
        return false;
    }
    let mut kept = recorded.name.clone();
    if !args.numbers_attempts() {
        match set_aside(Path::new(&recorded.name)) {
            Ok(path) => kept = path.display().to_string(),
            Err(error) => {
                complain(&format!(
                    "there is no retry, as {kept} cannot be moved: {error}"
                ));
                return false;
            }
        }
    }
    describe(recorded, args);
    complain(&format!(
        "the machine spoiled attempt {number} of at most {}, which is kept in {kept}. Running the \
         command again",
        args.attempts()
    ));
    true
}

fn is_spoiled(recorded: &Recorded<Conclusion>) -> bool {
    if recorded.was_told_to_stop {
        return false;
    }
    if let Some(aborted) = &recorded.aborted {
        return aborted.is_machines_doing;
    }
    let Some(conclusion) = conclusion_of(recorded) else {
        return false;
    };
    match recorded.command {
        Some(CommandEnd::Ran(Status::Exited(0))) => conclusion.is_spoiled,
        // No program survives the loss of its GPU.
        Some(CommandEnd::Ran(_)) => conclusion.has_hardware_fault,
        _ => false,
    }
}

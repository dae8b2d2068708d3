//! Recording: `gpu-record [OPTIONS] -- COMMAND`. The options become a plan for `supervise`, and its
//! outcome becomes text, the JUnit file and an exit status.

mod caller;
mod conclusion;
mod options;
mod outcome;
mod plan;
mod retry;
mod second_look;
mod side_file;

use std::process::ExitCode;

use self::caller::Console;
pub(super) use self::options::{Args, mark_rules, megahertz, milliwatts};

use crate::files::owner;
use crate::supervise::{self, Attempt};
use crate::wrap::Signals;

pub(super) const AFTER_HELP: &str =
    "Exit status: the command's own; 127 if it is not found, 126 if it cannot be run, 125 if gpu-record
fails before starting it, 75 if it succeeds but --check does not pass, or if --abort-on stops it.
Without a command: 0, or 1 if data was lost.

Examples:
  gpu-record --interval 1s -- ./benchmark
  gpu-record -o run.jsonl --check --phase measure -- python train.py
  gpu-record --parse auto -- vllm bench serve --model my-model
  srun gpu-record -o 'logs/{job}/{host}-{rank}-{attempt}.jsonl' -- ./benchmark
  gpu-record -o night.jsonl --duration 8h --rotate 100M";

pub(super) fn run(args: Args, ends_in_dashes: bool) -> ExitCode {
    if let Some(mistake) = mistake(&args, ends_in_dashes) {
        return outcome::refuse(mistake);
    }
    let plan = match plan::plan(&args) {
        Ok(plan) => plan,
        Err(reason) => return outcome::refuse(&reason),
    };
    let signals = match Signals::take_over() {
        Ok(signals) => signals,
        Err(error) => return outcome::refuse(&format!("cannot take over signals: {error}")),
    };
    if let Some(user) = args.user() {
        owner::make_files_for(user.uid, user.gid);
    }
    let mut number = 1;
    loop {
        let attempt = Attempt {
            number: args.retry.and(Some(number)),
            may_be_followed: number < args.attempts(),
        };
        let mut console = Console::new(&args);
        let outcome = supervise::run(&plan, attempt, &signals, &mut console);
        if !attempt.may_be_followed || !retry::prepare(&outcome, &args, number) {
            return outcome::present(outcome, &args, console);
        }
        number += 1;
    }
}

/// Those that clap cannot find.
fn mistake(args: &Args, ends_in_dashes: bool) -> Option<&'static str> {
    let has_command = !args.command.is_empty();
    if !has_command && ends_in_dashes {
        return Some("no command follows --. Name one, or drop the -- to record until a signal");
    }
    if !has_command && (args.parse.is_some() || !args.mark_on.is_empty()) {
        return Some("--parse and --mark-on read a command's output. Name one after --");
    }
    if !has_command && (args.retry.is_some() || !args.abort_on.is_empty()) {
        return Some("--abort-on and --retry act on a command. Name one after --");
    }
    if has_command && args.output.as_os_str() == "-" {
        return Some("with a command, standard output is the command's. Name a file with --output");
    }
    None
}

//! `gpu-record check`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::console::{complain, print_text};
use super::criteria::GateArgs;
use super::destination::{check_output, clean_up_on_interrupt, is_standard_stream, write_text};
use super::exit::{CANNOT_TELL, FAILED};
use super::input::{FILES_HELP, InputArgs};
use crate::analysis::Answer;
use crate::files::results::Written;
use crate::render::{check, junit};

/// Pass or fail a run, for CI
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 passed, 1 failed, 3 cannot tell (no GPU worked, throttling was not observable, the
recording is incomplete, or a required metric is missing), 2 error.

Examples:
  gpu-record check run.jsonl
  gpu-record check run.jsonl --phase measure --fail-on suspect --ignore straggler
  gpu-record check logs/ --expect-gpus 16 --require 'gpu_temperature_c.max<85' --junit gpu.xml"
)]
pub(super) struct Args {
    #[arg(required = true, value_name = "FILE", help = FILES_HELP)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let files = args.input.open(&args.files)?;
    let junit_path = args.gate.junit.as_deref();
    if let Some(path) = junit_path {
        check_output(path, Written::OtherResult, &files)?;
    }
    let analysis = args.input.analyze(&files)?;
    for note in &analysis.unused_files {
        complain(note);
    }
    let outcome = args.gate.check().apply(&analysis);

    if let Some(path) = junit_path {
        clean_up_on_interrupt();
        write_text(path, &junit::render(&outcome, &analysis))?;
    }
    if !junit_path.is_some_and(is_standard_stream) {
        print_text(&check::document(&outcome, &analysis))?;
    }
    Ok(match outcome.answer {
        Answer::Passed | Answer::Skipped => ExitCode::SUCCESS,
        Answer::Failed => ExitCode::from(FAILED),
        Answer::CannotTell => ExitCode::from(CANNOT_TELL),
    })
}

//! `gpu-record trend`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::console::print_as;
use super::destination::{check_output, clean_up_on_interrupt, is_standard_stream, write_text};
use super::exit::FAILED;
use super::input::InputArgs;
use super::progress::Progress;
use super::terms::TermArgs;
use crate::analysis::digest::Digest;
use crate::analysis::trend::Trend;
use crate::files::results::Written;
use crate::read::{Catalogue, Hints};
use crate::render::{page, trend};
use crate::text::sentence;

/// Find which night a benchmark changed for good, and whether it was the code or the machine
#[derive(clap::Args)]
#[command(
    mut_arg("results", |option| option.hide(true)),
    mut_arg("merge", |option| option.hide(true)),
    after_help = "Exit status: 1 if the newest runs show what --fail-on names, 2 on an error, else 0.

Examples:
  gpu-record trend nights/
  gpu-record trend nights/ --phase measure --score tokens_per_s --fail-on regression
  gpu-record trend history.jsonl --by model -o trend.html"
)]
pub(super) struct Args {
    /// Recordings, folders of them, or histories from `export --format runs`
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    terms: TermArgs,
    /// The label that tells benchmarks apart [default: benchmark, or else their commands]
    #[arg(long, value_name = "LABEL")]
    by: Option<String>,
    /// Also write a page with a plot of each series
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    if args.input.query()?.merge || !args.input.results.is_empty() {
        bail!(
            "--merge and --results are about one job. Add that to a history with `export --format runs`"
        );
    }
    let trend = read(args)?;
    if let Some(path) = &args.output {
        clean_up_on_interrupt();
        write_text(path, &page::trend(&trend))?;
    }
    if !args.output.as_deref().is_some_and(is_standard_stream) {
        print_as(args.terms.format, &trend, || trend::document(&trend))?;
    }
    if trend.fails_on(&args.terms.fail_on) {
        return Ok(ExitCode::from(FAILED));
    }
    Ok(ExitCode::SUCCESS)
}

fn read(args: &Args) -> Result<Trend> {
    let hints = Hints {
        benchmark_label: args.by.clone(),
        tells_commands_apart: true,
        takes_histories: true,
        ..args.input.hints()
    };
    let files = Catalogue::open(&args.paths, &hints)?;
    if let Some(output) = &args.output {
        check_output(output, Written::OtherResult, &files)?;
    }
    let query = args.input.query()?;
    let progress = Progress::of(&files);
    let digests = query.digests(&files, &progress.meter)?;
    let mut jobs = Vec::from_iter(digests.jobs.into_iter().map(Digest::into_analysis));
    let mut missing = digests.account.doubts;
    missing.extend(query.add_histories(&mut jobs, &files, &progress.meter)?);
    if jobs.is_empty()
        && let Some(reason) = missing.first()
    {
        bail!("there is no run to go by: {reason}");
    }

    let mut trend = Trend::of(&jobs, args.by.as_deref(), &args.terms.terms(), missing)?;
    trend
        .notes
        .extend(digests.account.notes.iter().map(|note| sentence(note)));
    Ok(trend)
}

//! `gpu-record bench`. The options become variants and a runner for `bench`, and its report becomes
//! text and an exit status.

mod options;
mod output;
mod passed_on;
mod runner;
mod variants;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail};

pub(super) use self::options::Args;
use self::runner::ProcessRunner;
use super::console::{complain, print_as};
use super::destination::write_text;
use super::exit::FAILED;
use crate::bench::{Bench, Ending, Halt, MOST_SPOILED_IN_A_ROW, Report};
use crate::files::results::{Written, check_replaceable};
use crate::read::Hints;
use crate::render;
use crate::wrap::Signals;

/// A shell gives this plus the signal's number for what a signal ended.
const SIGNAL_STATUS_BASE: u8 = 128;
const PAGE_NAME: &str = "report.html";

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let now = jiff::Timestamp::now().strftime("%Y%m%dT%H%M%SZ");
    let id = format!("{now}-{}", std::process::id());
    let folder = match &args.output {
        Some(folder) => folder.clone(),
        None => format!("gpu-record-bench-{id}").into(),
    };
    let planned = variants::plan(args, &folder)?;
    let query = args.view.query(None)?;

    let signals = Signals::take_over().context("cannot watch for signals")?;
    let variants = Vec::from_iter(planned.iter().map(|planned| planned.variant.clone()));
    let bench = Bench {
        id: &id,
        variants: &variants,
        budget: args.budget(),
        terms: &args.terms.terms(),
    };
    let report = bench.run(&mut ProcessRunner::new(args, &planned, query, signals)?);
    let page = write_page(&report, &folder);
    print_as(args.terms.format, &report, || {
        render::bench::document(&report, page.as_deref())
    })?;
    status(&report, args)
}

/// Returns its path. A failure does not cost the answer.
fn write_page(report: &Report, folder: &Path) -> Option<PathBuf> {
    report.score.as_ref()?;
    let path = folder.join(PAGE_NAME);
    let written = check_replaceable(&path, Written::OtherResult, &Hints::default())
        .map_err(anyhow::Error::msg)
        .and_then(|()| write_text(&path, &render::page::bench(report)));
    match written {
        Ok(()) => Some(path),
        Err(error) => {
            complain(&format!("{error:#}"));
            None
        }
    }
}

fn status(report: &Report, args: &Args) -> Result<ExitCode> {
    match &report.ending {
        Ending::Halted(Halt::Failed(reason)) => bail!("{reason}"),
        Ending::Halted(Halt::Spoiled { variant, finding }) => bail!(
            "giving up: the machine spoiled {MOST_SPOILED_IN_A_ROW} runs of variant {variant} in a row. \
             {finding}\nIf that is to be expected here, raise the rule's --threshold"
        ),
        Ending::Halted(Halt::Interrupted { signal }) => {
            complain("interrupted. The runs that had finished are kept");
            Ok(ExitCode::from(SIGNAL_STATUS_BASE + *signal as u8))
        }
        _ if report.fails_on(&args.terms.fail_on) => Ok(ExitCode::from(FAILED)),
        _ => Ok(ExitCode::SUCCESS),
    }
}

//! `gpu-record compare`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};

use super::console::{complain, print_as};
use super::destination::{check_output, clean_up_on_interrupt, is_standard_stream, write_text};
use super::exit::FAILED;
use super::input::{InputArgs, answer};
use super::progress::Progress;
use super::terms::TermArgs;
use crate::analysis::Analysis;
use crate::analysis::compare::{Benchmarks, Compare, Comparison, Repeated, Sides, Suite};
use crate::files::results::Written;
use crate::offline::{Query, Repeats};
use crate::read::{Catalogue, Hints};
use crate::render::comparison;
use crate::render::page::{self, Repeat};

/// Say what changed between two runs, and whether it was the code or the machine
#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 1 if the conclusion is in --fail-on, 2 on an error, else 0.

Examples:
  gpu-record compare before.jsonl after.jsonl
  gpu-record compare main/ branch/ --phase measure --fail-on regression,unclear
  gpu-record compare main/ branch/ --by benchmark --score tokens_per_s
  gpu-record compare before.jsonl after.jsonl -o both.html"
)]
pub(super) struct Args {
    /// The baseline: a file, a folder of repeats, or a history
    a: PathBuf,
    /// What is compared with it
    b: PathBuf,
    #[command(flatten)]
    terms: TermArgs,
    /// Each side holds several benchmarks, which this label of their recordings tells apart
    #[arg(long, value_name = "LABEL", conflicts_with_all = ["output", "merge"])]
    by: Option<String>,
    /// Also write a report with both runs overlaid
    #[arg(short, long, value_name = "FILE.html")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let results = &args.input.results;
    if ![0, 2].contains(&results.len()) {
        bail!("give --results twice: first A's file, and then B's");
    }
    let sides = Sides {
        a: read_side(args, &args.a, results.first())?,
        b: read_side(args, &args.b, results.last())?,
    };
    let terms = args.terms.terms();
    terms.check_names(sides.a.analyses.iter().chain(&sides.b.analyses))?;

    let paths = Sides {
        a: args.a.to_string_lossy(),
        b: args.b.to_string_lossy(),
    };
    let paths = paths.map(AsRef::as_ref);
    let has_failed = match &args.by {
        Some(label) => compare_each(args, &terms, paths, sides, label)?,
        None => compare_one(args, &terms, paths, &sides)?,
    };
    if has_failed {
        return Ok(ExitCode::from(FAILED));
    }
    Ok(ExitCode::SUCCESS)
}

fn read_side(args: &Args, path: &Path, results: Option<&PathBuf>) -> Result<Repeats> {
    let hints = Hints {
        benchmark_label: args.by.clone(),
        takes_histories: results.is_none(),
        ..args.input.hints()
    };
    let files = Catalogue::open(&[path.to_owned()], &hints)?;
    if let Some(output) = &args.output {
        check_output(output, Written::OtherResult, &files)?;
    }
    let query = Query {
        wants_charts: args.output.is_some(),
        ..args.input.query()?
    };
    if let Some(results) = results {
        // One file of results is of one job.
        let analyzed = answer(&query, &files, std::slice::from_ref(results))?;
        return Ok(Repeats {
            analyses: vec![analyzed.analysis],
            charts: analyzed.charts.map(|charts| (0, charts)),
            remarks: Vec::new(),
        });
    }
    let repeats = query.repeats(&files, &Progress::of(&files).meter)?;
    for remark in &repeats.remarks {
        complain(remark);
    }
    Ok(repeats)
}

/// Returns whether the gate failed.
fn compare_one(
    args: &Args,
    terms: &Compare,
    paths: Sides<&str>,
    sides: &Sides<Repeats>,
) -> Result<bool> {
    let comparison = terms.of(Sides {
        a: Repeated {
            path: paths.a,
            repeats: &sides.a.analyses,
        },
        b: Repeated {
            path: paths.b,
            repeats: &sides.b.analyses,
        },
    });
    if let Some(path) = &args.output {
        write_page(path, &comparison, sides)?;
    }
    if !args.output.as_deref().is_some_and(is_standard_stream) {
        print_as(args.terms.format, &comparison, || {
            comparison::document(&comparison)
        })?;
    }
    Ok(comparison.fails_on(&args.terms.fail_on))
}

fn write_page(path: &Path, comparison: &Comparison, sides: &Sides<Repeats>) -> Result<()> {
    let Some(repeats) = sides.map(drawn_repeat).both() else {
        bail!("a history has no samples to draw. Leave out --output, or name recordings");
    };
    clean_up_on_interrupt();
    write_text(path, &page::overlay(comparison, &repeats))
}

fn drawn_repeat(side: &Repeats) -> Option<Repeat<'_>> {
    let (place, charts) = side.charts.as_ref()?;
    Some(Repeat {
        analysis: &side.analyses[*place],
        charts,
        number: place + 1,
        of: side.analyses.len(),
    })
}

/// Returns whether the gate failed.
fn compare_each(
    args: &Args,
    terms: &Compare,
    paths: Sides<&str>,
    sides: Sides<Repeats>,
    label: &str,
) -> Result<bool> {
    let benchmarks = Sides {
        a: by_label(sides.a.analyses, label)?,
        b: by_label(sides.b.analyses, label)?,
    };
    let suite = Suite::of(paths, &benchmarks, terms);
    print_as(args.terms.format, &suite, || comparison::suite(&suite))?;
    Ok(suite.fails_on(&args.terms.fail_on))
}

fn by_label(jobs: Vec<Analysis>, label: &str) -> Result<Benchmarks> {
    let mut benchmarks = Benchmarks::new();
    for job in jobs {
        let Some(name) = job.label(label) else {
            bail!(
                "{} has no label `{label}`. Record each benchmark with --label {label}=NAME",
                job.path
            );
        };
        benchmarks.entry(name.clone()).or_default().push(job);
    }
    Ok(benchmarks)
}

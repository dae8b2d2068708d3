//! `gpu-record export`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, bail};
use clap::ValueEnum;

use super::console::complain;
use super::destination::{
    FillError, check_output, clean_up_on_interrupt, is_standard_stream, write_file,
};
use super::history;
use super::input::{FILES_HELP, InputArgs};
use super::progress::Progress;
use super::results;
use crate::Error;
use crate::analysis::Analyzed;
use crate::export::{ExportError, Exporter, Format, Judgement, TracedFinding};
use crate::files::results::Written;
use crate::format::{Condition, Item};
use crate::offline::Query;
use crate::read::{Job, Meter, OnSurprise};
use crate::text::count;

const MOST_REMARKS: usize = 20;

/// Convert to CSV, Parquet, a Perfetto trace, JSONL, or a line of a history
#[derive(clap::Args)]
#[command(after_help = "Examples:
  gpu-record export run.jsonl --format csv -o run.csv
  gpu-record export runs/ --merge --format parquet -o fleet.parquet
  gpu-record export run.jsonl -o run.trace.json
  gpu-record export old-nvidia-smi.csv --format jsonl --samples-only
  gpu-record export tonight.jsonl --format runs >> history.jsonl")]
pub(super) struct Args {
    #[arg(required = true, value_name = "FILE", help = FILES_HELP)]
    files: Vec<PathBuf>,
    /// What to write [default: by the ending of --output]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// The file to write; - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Leave out every line but the samples
    #[arg(long)]
    samples_only: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    fn format(&self) -> Option<Format> {
        if self.format.is_some() {
            return self.format;
        }
        if self
            .output
            .to_string_lossy()
            .to_lowercase()
            .ends_with(".trace.json")
        {
            return Some(Format::Trace);
        }
        let ending = self.output.extension()?.to_str()?;
        let ignore_case = true;
        Format::from_str(ending, ignore_case).ok()
    }
}

pub(super) fn run(args: &Args) -> Result<ExitCode> {
    let format = args
        .format()
        .context("say what to write, with --format csv, parquet, trace, jsonl or runs")?;
    if format == Format::Parquet && is_standard_stream(&args.output) && io::stdout().is_terminal() {
        bail!("Parquet is not for a terminal. Name a file with --output");
    }
    if format == Format::Runs {
        return history::export(&args.files, &args.output, &args.input);
    }
    let files = args.input.open(&args.files)?;
    let query = args.input.query()?;
    check_output(&args.output, Written::Export, &files)?;
    let progress = Progress::of(&files);
    // What is written cannot be taken back, so only one stream goes without a survey.
    let is_read_once =
        files.is_one_stream() && args.input.results.is_empty() && format != Format::Trace;
    let mut job = if is_read_once && let Some(job) = files.job_at_a_glance(query.merge) {
        job
    } else {
        files.job(query.merge, &progress.meter)?
    };
    if !args.input.results.is_empty() {
        results::attach(&mut job, &args.input.results, &progress.meter)?;
    }
    let query = query.fixed_for(&job)?;
    let late_marks = if is_read_once {
        None
    } else {
        query.late_marks(&job, &progress.meter)?
    };
    let mut judgement = Judgement::default();
    if format == Format::Trace {
        judgement = judge(&query, &job, &progress.meter);
    }
    clean_up_on_interrupt();

    let mut remarks = Remarks::default();
    write_file(&args.output, |out| {
        let gap_rule = query.thresholds.gap_rule();
        let exported = Exporter::new(
            format,
            out,
            query.selection,
            gap_rule,
            job.first_unix(),
            judgement,
        )
        .and_then(|mut exporter| {
            exporter.foresee(late_marks.unwrap_or_default());
            export(args, &job, &progress.meter, exporter, &mut remarks)
        });
        exported.map_err(|error| match error {
            ExportError::Write(error) => FillError::Write(error),
            ExportError::Job(reason) => FillError::Other(anyhow!(reason)),
        })
    })?;
    drop(progress);
    for remark in job.account.doubts.iter().chain(&job.account.notes) {
        complain(remark);
    }
    for remark in remarks.lines.iter().take(MOST_REMARKS) {
        complain(remark);
    }
    Ok(ExitCode::SUCCESS)
}

/// A job that cannot be analysed, such as a fleet, is traced without findings.
fn judge(query: &Query, job: &Job, meter: &Meter) -> Judgement {
    let Ok(Analyzed { analysis, .. }) = query.answer_for(job, meter) else {
        return Judgement {
            origin_unix: job.first_unix(),
            findings: Vec::new(),
        };
    };
    let mut findings = Vec::new();
    for finding in analysis.findings {
        findings.push(TracedFinding {
            stretch: finding.stretch(),
            level: finding.level.to_string(),
            rule: finding.rule,
            message: finding.message,
            host: finding.host,
            gpu_index: finding.gpu_index,
        });
    }
    Judgement {
        origin_unix: analysis.origin_unix,
        findings,
    }
}

fn export(
    args: &Args,
    job: &Job,
    meter: &Meter,
    mut exporter: Exporter,
    remarks: &mut Remarks,
) -> Result<(), ExportError> {
    if args.samples_only {
        exporter.keep_samples_only();
    }
    // Reading passes on only a sentence, and a closed pipe must be told from other failures.
    let mut failed_write = None;
    let read = job.read(OnSurprise::GoOn, meter, &mut |item| {
        remarks.follow(item);
        match exporter.push(item) {
            Ok(()) => Ok(()),
            Err(ExportError::Job(reason)) => Err(Error::invalid_data(reason)),
            Err(ExportError::Write(error)) => {
                let reason = error.to_string();
                failed_write = Some(error);
                Err(Error::io(reason))
            }
        }
    });
    if let Some(error) = failed_write {
        return Err(ExportError::Write(error));
    }
    let _read_to_the_end = read.map_err(|error| ExportError::Job(error.to_string()))?;
    exporter.finish()
}

/// What was wrong with the files, or assumed of them. An export has no place for it.
#[derive(Default)]
struct Remarks {
    file: String,
    lines: Vec<String>,
}

impl Remarks {
    fn follow(&mut self, item: Item) {
        match item {
            Item::Open(name) => name.clone_into(&mut self.file),
            Item::Record(_) => {}
            Item::Close(condition) => self.add_condition(condition),
        }
    }

    fn add_condition(&mut self, condition: &Condition) {
        if let Some(line) = condition.first_skipped_line {
            let lines = count(condition.skipped_lines, "damaged line");
            self.add(&format!("{lines} skipped, from line {line}"));
        } else if condition.is_cut {
            self.add("it is cut off in the middle");
        }
        for note in &condition.notes {
            self.add(note);
        }
    }

    fn add(&mut self, remark: &str) {
        self.lines.push(format!("{}: {remark}", self.file));
    }
}

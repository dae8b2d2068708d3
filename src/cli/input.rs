//! What the offline commands share: their options, and reading files through the analysis.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::tz::TimeZone;

use super::progress::Progress;
use super::results;
use super::values::{self, zone};
use super::view::ViewArgs;
use crate::analysis::series::Charts;
use crate::analysis::{Analysis, Analyzed};
use crate::format::GpuSelector;
use crate::offline::Query;
use crate::read::{Catalogue, DateOrder, DecimalMark, Hints};

pub(super) const FILES_HELP: &str =
    "Recordings, other tools' logs or folders of them; gzip, zstd and - are fine";

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "What to look at")]
pub(super) struct InputArgs {
    #[command(flatten)]
    view: ViewArgs,
    /// Only this much time before the newest sample, such as 10m
    #[arg(long, value_name = "TIME", value_parser = window, conflicts_with_all = ["from", "to"])]
    last: Option<Duration>,
    /// Only these GPUs: indices, UUIDs or their prefixes, PCI addresses
    #[arg(long, value_name = "LIST")]
    gpu: Option<GpuSelector>,
    /// Take runs that do not overlap in time as one job
    #[arg(long)]
    pub(super) merge: bool,
    /// Attach a benchmark's numbers: JSON, JSON Lines, or saved output that --parse knows
    #[arg(long, value_name = "FILE")]
    pub(super) results: Vec<PathBuf>,

    /// Name the columns in order (timestamp,-,power.draw) or map them (watts=power.draw)
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, help_heading = LOGS)]
    columns: Option<String>,
    /// The zone of times that name none: Europe/Paris, +02:00 or local [default: UTC]
    #[arg(long, value_name = "ZONE", value_parser = zone, allow_hyphen_values = true, help_heading = LOGS)]
    timezone: Option<TimeZone>,
    /// The time between one GPU's rows, for a log without times
    #[arg(long, value_name = "TIME", value_parser = step, help_heading = LOGS)]
    interval: Option<Duration>,
    /// How to read 03/04/2026: dmy or mdy
    #[arg(long, value_name = "ORDER", value_parser = date_order, help_heading = LOGS)]
    date_order: Option<DateOrder>,
    /// How to read 1.410: with a decimal point or comma
    #[arg(long, value_name = "MARK", value_parser = decimal_mark, help_heading = LOGS)]
    decimal: Option<DecimalMark>,
    /// How many GPUs take turns, in a log that does not name them
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1024), help_heading = LOGS)]
    rows_per_sweep: Option<u32>,
}

const LOGS: &str = "What another tool's log leaves out";

fn step(text: &str) -> Result<Duration, String> {
    const DAY_S: u64 = 86_400;
    let step = values::duration(text)?;
    if step.is_zero() || step.as_secs() > DAY_S {
        return Err("it must be above 0, and at most a day".into());
    }
    Ok(step)
}

fn window(text: &str) -> Result<Duration, String> {
    let window = values::duration(text)?;
    if window.is_zero() {
        return Err("it must be above 0".into());
    }
    Ok(window)
}

fn date_order(text: &str) -> Result<DateOrder, String> {
    match text {
        "dmy" => Ok(DateOrder::DayFirst),
        "mdy" => Ok(DateOrder::MonthFirst),
        _ => Err("give dmy or mdy".into()),
    }
}

fn decimal_mark(text: &str) -> Result<DecimalMark, String> {
    match text {
        "point" | "." => Ok(DecimalMark::Point),
        "comma" | "," => Ok(DecimalMark::Comma),
        _ => Err("give point or comma".into()),
    }
}

impl InputArgs {
    pub(super) fn hints(&self) -> Hints {
        Hints {
            columns: self.columns.clone(),
            timezone: self.timezone.clone(),
            date_order: self.date_order,
            decimal: self.decimal,
            interval: self.interval,
            rows_per_sweep: self.rows_per_sweep,
            last: self.last,
            benchmark_label: None,
            tells_commands_apart: false,
            takes_histories: false,
        }
    }

    pub(super) fn open(&self, paths: &[PathBuf]) -> Result<Catalogue> {
        Ok(Catalogue::open(paths, &self.hints())?)
    }

    pub(super) fn query(&self) -> Result<Query> {
        let mut query = self.view.query(self.timezone.as_ref())?;
        query.selection.gpus = self.gpu.clone().unwrap_or_default();
        query.last = self.last;
        query.merge = self.merge;
        Ok(query)
    }

    pub(super) fn analyze(&self, files: &Catalogue) -> Result<Analysis> {
        Ok(answer(&self.query()?, files, &self.results)?.analysis)
    }

    pub(super) fn analyze_with_charts(&self, files: &Catalogue) -> Result<(Analysis, Charts)> {
        let query = Query {
            wants_charts: true,
            ..self.query()?
        };
        let analyzed = answer(&query, files, &self.results)?;
        let charts = analyzed.charts.context("no charts were kept")?;
        Ok((analyzed.analysis, charts))
    }
}

/// Of all the files as one job, with the numbers of `result_files`.
pub(super) fn answer(
    query: &Query,
    files: &Catalogue,
    result_files: &[PathBuf],
) -> Result<Analyzed> {
    let progress = Progress::of(files);
    if result_files.is_empty() {
        return Ok(query.answer(files, &progress.meter)?);
    }
    let mut job = files.job(query.merge, &progress.meter)?;
    results::attach(&mut job, result_files, &progress.meter)?;
    Ok(query.answer_for(&job, &progress.meter)?)
}

//! The options of `bench`, as typed.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;

use super::passed_on::PassedOn;
use crate::bench::Budget;
use crate::cli::record::{megahertz, milliwatts};
use crate::cli::terms::TermArgs;
use crate::cli::values;
use crate::cli::view::ViewArgs;

/// Of each variant. All their analyses are held.
const MOST_RUNS: i64 = 1000;
const SWEEP: &str = "Settings. Several values make a sweep of one command; needs root";

/// Run commands in turns until it is clear which is faster, or one under several settings
#[derive(clap::Args)]
#[group(id = "bench")]
#[command(
    after_help = "Exit status: 1 if a conclusion is in --fail-on; 2 on an error, a failing command or too many
spoiled runs; 130 after Ctrl-C; else 0.

Examples:
  gpu-record bench './old/benchmark' './new/benchmark' --fail-on regression
  gpu-record bench -n main -n branch --phase measure 'python a.py' 'python b.py'
  sudo gpu-record bench --user \"$USER\" --power-limit 250,300,400 ./benchmark"
)]
pub(crate) struct Args {
    /// Each is one string for sh, and the first is the baseline
    #[arg(value_name = "COMMAND", required = true)]
    pub(super) commands: Vec<OsString>,
    /// Where to keep the runs, in a folder for each variant [default: gpu-record-bench-TIME-PID]
    #[arg(short, long, value_name = "DIR")]
    pub(super) output: Option<PathBuf>,
    /// Name the variants, one by one [default: 1, 2, ... or the setting]
    #[arg(short, long, value_name = "NAME")]
    pub(super) name: Vec<String>,
    /// Make exactly this many runs of each [default: until the answer is clear]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MOST_RUNS), conflicts_with = "max_runs")]
    runs: Option<u32>,
    /// Make at most this many runs of each
    #[arg(long, value_name = "N", default_value_t = 30, value_parser = value_parser!(u32).range(1..=MOST_RUNS))]
    max_runs: u32,
    /// Begin no further round of runs after this long
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    max_time: Option<Duration>,
    /// First make this many runs of each that do not count
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = value_parser!(u32).range(0..=MOST_RUNS))]
    warmup: u32,
    /// Run this before every run, unrecorded
    #[arg(long, value_name = "CMD")]
    pub(super) prepare: Option<OsString>,
    #[command(flatten)]
    pub(super) terms: TermArgs,

    /// Hold these power limits in watts, and put the old one back after each run
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = milliwatts, help_heading = SWEEP)]
    pub(super) power_limit: Vec<u64>,
    /// Likewise lock the SM clock at these megahertz. NVIDIA only
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = megahertz, help_heading = SWEEP)]
    pub(super) lock_clocks: Vec<u32>,

    #[command(flatten)]
    pub(super) view: ViewArgs,
    #[command(flatten)]
    pub(super) recording: PassedOn,
}

impl Args {
    pub(super) fn budget(&self) -> Budget {
        Budget {
            warm_ups: self.warmup,
            most_runs: self.runs.unwrap_or(self.max_runs),
            stops_when_clear: self.runs.is_none(),
            most_time: self.max_time,
        }
    }
}

//! The options of a recording, as typed.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;

use crate::analysis::check::Pick;
use crate::analysis::tuning::Tuning;
use crate::cli::criteria::GateArgs;
use crate::cli::sources::{SourceArgs, interval};
use crate::cli::values::{self, scaled};
use crate::format::{GpuSelector, Group, Groups};
use crate::record::file::{DEFAULT_NAME, numbers_attempts};
use crate::record::is_running;
use crate::record::secrets::Arguments;
use crate::score::{Benchmarks, Listening, MarkRule};
use crate::sources::host::CgroupPath;
use crate::wrap::User;

const KIB: f64 = 1024.0;
const MILLIWATTS_PER_WATT: f64 = 1e3;

const OWN: &str = "The benchmark's own number";
const STEADY: &str = "Steadying the GPU";
const WATCH: &str = "Acting while it runs";
const CHECK: &str = "Checking at the end";

#[derive(clap::Args, Clone, Debug)]
#[command(mut_group("gate", |group| group.requires("checking")))]
#[command(group(clap::ArgGroup::new("checking").args(["check", "retry"]).multiple(true)))]
pub(crate) struct Args {
    /// The command to run and record
    #[arg(last = true, value_name = "COMMAND", hide = true)]
    pub(super) command: Vec<OsString>,
    /// Time between samples, at least 10ms; a bare number is seconds
    #[arg(short, long, value_name = "TIME", default_value = "1s", value_parser = interval, allow_negative_numbers = true)]
    pub(super) interval: Duration,
    /// Where to record. {host}, {rank}, {job}, {attempt}, {pid} and {time} expand; - is standard output
    #[arg(short, long, value_name = "FILE", default_value = DEFAULT_NAME)]
    pub(super) output: PathBuf,
    /// Replace the file if it exists
    #[arg(short, long)]
    pub(super) force: bool,
    /// all, none, or indices, UUIDs and PCI addresses [default: those the job may use]
    #[arg(long, value_name = "LIST")]
    pub(super) gpu: Option<GpuSelector>,
    /// Without a command: stop after this long
    #[arg(long, value_name = "TIME", value_parser = values::duration, conflicts_with = "command")]
    pub(super) duration: Option<Duration>,
    /// Without a command: stop when this process ends
    #[arg(long, value_name = "PID", value_parser = running_pid, conflicts_with = "command")]
    pub(super) until_pid: Option<u32>,
    /// Count this process and its descendants as ours, such as a server started earlier
    #[arg(long, value_name = "PID", value_parser = running_pid)]
    pub(super) own_pid: Vec<u32>,
    /// Count this Docker or Podman container's processes as ours. It may start later
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    pub(super) own_container: Vec<String>,
    /// Count the processes in and under this cgroup as ours
    #[arg(long, value_name = "PATH")]
    pub(super) own_cgroup: Vec<CgroupPath>,
    /// Run the command as this user, who then owns the recording. For use under sudo
    #[arg(long, value_name = "NAME")]
    user: Option<User>,
    /// Store a label in the recording
    #[arg(long, value_name = "KEY=VALUE", value_parser = label)]
    pub(super) label: Vec<(String, String)>,
    /// Store only the program's name, and none of its arguments
    #[arg(long)]
    hide_arguments: bool,
    #[arg(long, value_name = "GROUPS", allow_hyphen_values = true, help = groups_help())]
    pub(super) metrics: Option<Groups>,
    /// Read marks from this file [default: a private one, named in $GPU_RECORD_MARKS]
    #[arg(long, value_name = "FILE")]
    pub(super) marks: Option<PathBuf>,
    /// Once the first sample is taken, write the recording's name to this file
    #[arg(long, value_name = "FILE")]
    pub(super) ready_file: Option<PathBuf>,
    /// Start a new part at this size, such as 100M; closed parts become FILE.000001.gz
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub(super) rotate: Option<u64>,
    /// Keep only this many closed parts
    #[arg(long, value_name = "N", requires = "rotate")]
    pub(super) keep: Option<u64>,
    /// Refuse to start without a readable GPU
    #[arg(long)]
    pub(super) require_gpu: bool,
    /// Wait at most this long for the driver, then launch and let the GPUs join later [default: 5s; 60s with --check, --require-gpu, --wait-idle or a setting]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    pub(super) start_timeout: Option<Duration>,
    /// Print no summary
    #[arg(short, long)]
    pub(super) quiet: bool,
    /// End with the full summary, also after a clean run
    #[arg(short, long, conflicts_with = "quiet")]
    pub(super) verbose: bool,

    /// Make a mark of each output line that matches; $1 is a group, as in 'tokens: (\d+)' 'tokens=$1'
    #[arg(long, num_args = 2, value_names = ["REGEX", "MARK"], allow_hyphen_values = true, requires = "command", help_heading = OWN)]
    pub(super) mark_on: Vec<String>,
    #[arg(long, value_name = "NAME", requires = "command", help = parse_help(), help_heading = OWN)]
    pub(super) parse: Option<Benchmarks>,
    /// At the end, take the numbers that the command wrote to this JSON or JSON Lines file
    #[arg(long, value_name = "FILE", help_heading = OWN)]
    pub(super) results: Vec<PathBuf>,

    /// First wait, at most this long, until the GPUs are free and have stopped cooling
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = STEADY)]
    pub(super) wait_idle: Option<Duration>,
    /// Hold this power limit, and put the old one back afterwards. Needs root
    #[arg(long, value_name = "W", value_parser = milliwatts, help_heading = STEADY)]
    pub(super) power_limit: Option<u64>,
    /// Lock the SM clock, and unlock it afterwards. NVIDIA only; needs root
    #[arg(long, value_name = "MHZ", value_parser = megahertz, help_heading = STEADY)]
    pub(super) lock_clocks: Option<u32>,

    /// Print each finding to stderr when it first holds
    #[arg(long, help_heading = WATCH)]
    pub(super) warn: bool,
    /// Stop the command once one of these rules or levels has held for 60s, or at once for a fault of the hardware. SIGKILL follows SIGTERM after 30s
    #[arg(long, value_name = "LIST", value_delimiter = ',', requires = "command", help_heading = WATCH)]
    pub(super) abort_on: Vec<Pick>,

    /// Apply `check` at the end
    #[arg(long, help_heading = CHECK)]
    check: bool,
    /// Apply `check`, and run the command again, at most N times, if the machine spoiled it
    #[arg(long, value_name = "N", requires = "command", help_heading = CHECK)]
    pub(super) retry: Option<u32>,
    /// Judge only this phase
    #[arg(long, value_name = "NAME", help_heading = CHECK)]
    pub(super) phase: Option<String>,
    /// Change a rule's threshold, as in straggler.suspect_pct=15
    #[arg(long, value_name = "NAME=VALUE",  help_heading = CHECK)]
    pub(super) threshold: Vec<Tuning>,
    #[command(flatten, next_help_heading = CHECK)]
    pub(super) gate: GateArgs,
    #[command(flatten)]
    pub(super) sources: SourceArgs,
}

impl Args {
    pub(super) fn checks(&self) -> bool {
        self.check || self.retry.is_some()
    }

    /// At most.
    pub(super) fn attempts(&self) -> u64 {
        1 + u64::from(self.retry.unwrap_or(0))
    }

    pub(super) fn numbers_attempts(&self) -> bool {
        numbers_attempts(&self.output)
    }

    /// Unless that is who we are.
    pub(super) fn user(&self) -> Option<&User> {
        self.user.as_ref().filter(|user| !user.is_us())
    }

    /// An error for a rule that cannot work.
    pub(super) fn listening(&self) -> Result<Listening, String> {
        Ok(Listening {
            rules: mark_rules(&self.mark_on)?,
            benchmarks: self.parse,
        })
    }

    pub(super) fn arguments(&self) -> Arguments {
        if self.hide_arguments {
            Arguments::Hidden
        } else {
            Arguments::Masked
        }
    }
}

/// From the values of `--mark-on`, two for each.
pub(crate) fn mark_rules(words: &[String]) -> Result<Vec<MarkRule>, String> {
    let mut rules = Vec::new();
    for pair in words.chunks_exact(2) {
        let rule = MarkRule::new(&pair[0], &pair[1]);
        rules.push(rule.map_err(|why| format!("--mark-on: {why}"))?);
    }
    Ok(rules)
}

fn parse_help() -> String {
    let names = Benchmarks::names().join(", ");
    format!("Read a known benchmark's output for its window and results: {names}")
}

fn groups_help() -> String {
    // The first group, core, is always on.
    let names: Vec<_> = Group::ALL[1..].iter().map(|group| group.name()).collect();
    format!(
        "Switch groups of readings on or off, as in -processes,+pcie-probe. The groups: {}",
        names.join(", ")
    )
}

fn running_pid(text: &str) -> Result<u32, String> {
    let Ok(pid @ 1..) = text.parse::<i32>() else {
        return Err("give a process id".into());
    };
    if !is_running(pid as u32) {
        return Err("no such process is running".into());
    }
    Ok(pid as u32)
}

fn label(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok((key.to_owned(), value.to_owned())),
        _ => Err("write it as KEY=VALUE".into()),
    }
}

fn size(text: &str) -> Result<u64, String> {
    const UNITS: [(&str, f64); 4] = [
        ("", 1.0),
        ("k", KIB),
        ("m", KIB * KIB),
        ("g", KIB * KIB * KIB),
    ];
    // 100M, 100MB and 100MiB are all the same.
    let shortest_form = text.trim_end_matches(['B', 'b']).trim_end_matches('i');
    match scaled(shortest_form, &UNITS) {
        Some(bytes) if bytes >= KIB => Ok(bytes as u64),
        _ => Err("give a size of at least 1K, such as 100M or 2G".into()),
    }
}

pub(crate) fn milliwatts(text: &str) -> Result<u64, String> {
    match scaled(
        text,
        &[("", MILLIWATTS_PER_WATT), ("w", MILLIWATTS_PER_WATT)],
    ) {
        Some(limit) if limit >= MILLIWATTS_PER_WATT => Ok(limit.round() as u64),
        _ => Err("give watts, such as 300".into()),
    }
}

pub(crate) fn megahertz(text: &str) -> Result<u32, String> {
    match scaled(text, &[("", 1.0), ("mhz", 1.0)]) {
        Some(clock) => Ok(clock.round() as u32),
        None => Err("give megahertz, such as 1410".into()),
    }
}

//! What the analysis gives. Serialised, it is `summary --format json`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::findings::{Finding, NotChecked};
use super::stats::Repeats;
use crate::format::number::plain_numbers;
use crate::format::{Device, Event, HostInfo, MemoryPressure, Metric, Reasons};

/// Whether a job's number can be trusted, and its statistics.
///
/// Times are seconds after the job's first sample. What is unknown is `None`, never 0.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Analysis {
    /// The version of the keys.
    pub format: u64,
    /// The first file read.
    pub path: String,
    /// The worst finding's level, else whether the evidence is enough to say "clean".
    pub verdict: Verdict,
    /// Why the evidence is not enough, whatever the verdict.
    pub unknown_reasons: Vec<String>,
    /// Worst first; one for each rule and GPU at most.
    pub findings: Vec<Finding>,
    /// Rules that lacked the readings they need.
    pub not_checked: Vec<NotChecked>,
    /// Ticks in the window, summed over runs.
    pub samples: u64,
    /// Time between regular ticks.
    pub interval_s: Option<f64>,
    /// The first error that cost data.
    pub error: Option<String>,
    /// Counts by kind.
    pub errors: BTreeMap<String, u64>,
    /// What the readings cover, in a sentence.
    pub scope: String,
    /// Every run has its end, and little is missing before it.
    pub complete: bool,
    /// Some run is still being recorded, so all of this is as of its newest sample.
    pub running: bool,
    /// Damaged lines.
    pub skipped_lines: u64,
    /// The window's length.
    pub duration_s: Option<f64>,
    /// Of the first run that failed, else of the first. Only a job's last attempt counts.
    pub exit_code: Option<i32>,
    /// Likewise.
    pub signal: Option<i32>,
    /// Summed over the GPUs that have a figure, each counted once.
    pub energy_j: Option<f64>,
    /// By host, then index.
    pub gpus: Vec<GpuSummary>,
    /// By key. Gauges are pooled over hosts, and counters summed.
    pub host_metrics: BTreeMap<String, Statistics>,
    /// In the order in which they began. Empty without marks.
    pub phases: Vec<PhaseSummary>,
    /// The recordings that make up the job.
    pub runs: Vec<RunOverview>,
    /// The first hundred and the last hundred.
    pub events: Vec<Happening>,
    /// Caveats that are no findings.
    pub notes: Vec<String>,
    /// The job's time 0, in seconds since 1970.
    #[serde(skip)]
    pub(crate) origin_unix: Option<f64>,
    /// What was looked at, in words, if that is not the whole job.
    #[serde(skip)]
    pub(crate) part: Option<String>,
    /// Those of the notes that name files which were not read.
    #[serde(skip)]
    pub(crate) unused_files: Vec<String>,
    /// Whole counts and phases may be missing too.
    #[serde(skip)]
    pub(crate) has_lost_marks: bool,
    /// Some samples were given to their phases by the marks' arrival, not by their stamps.
    #[serde(skip)]
    pub(crate) has_late_marks: bool,
    /// As `complete`, but for what lies outside the window.
    #[serde(skip)]
    pub(crate) is_window_whole: bool,
    /// Those of `host_metrics` that were read for too little of the time, each with that share.
    #[serde(skip)]
    pub(crate) partly_read: Vec<(Metric, f64)>,
    #[serde(skip)]
    pub(crate) pace: Option<Pace>,
    /// `--abort-on` stopped the command, whatever its status then was.
    #[serde(skip)]
    pub(crate) was_aborted: bool,
    /// The job went on after the window, so `duration_s` says nothing of how long it took.
    #[serde(skip)]
    pub(crate) outlasts_window: bool,
}

/// How the GPUs worked, over the window or a phase. Those that did next to nothing are left out.
/// A history holds it under these names.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Pace {
    pub(crate) working_gpus: usize,
    /// The share of the time in which a kernel ran, from 0 to 1: of all, and of the busiest.
    pub(crate) working_share: f64,
    pub(crate) highest_working_share: f64,
    /// While working: of all, and of the slowest. `None` if it was not read for enough of that.
    pub(crate) clock_mhz: Option<f64>,
    pub(crate) slowest_clock_mhz: Option<f64>,
    /// Of the slowest.
    pub(crate) memory_clock_mhz: Option<f64>,
    /// The share of the memory's bandwidth that was used while working.
    pub(crate) dram_activity: Option<f64>,
}

/// Whether the number can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// A GPU worked, it was watched, and nothing was found.
    Clean,
    /// Nothing was found, but too little was seen.
    Unknown,
    /// Something may have changed the number.
    Suspect,
    /// Something did.
    Invalid,
}

/// Where an energy figure comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum EnergySource {
    /// The GPU's own counter.
    Counter,
    /// Sampled power over time.
    Integrated,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

impl fmt::Display for EnergySource {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// One GPU over the window.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct GpuSummary {
    /// Its host's name.
    pub host: Option<String>,
    /// Its index there.
    pub gpu_index: u32,
    /// Its UUID.
    pub gpu_uuid: Option<String>,
    /// Its model.
    pub gpu_name: Option<String>,
    /// Samples in the window.
    pub samples: u64,
    /// The time that `energy_j` covers; without energy, the time that has readings.
    pub covered_s: Option<f64>,
    /// Time under load.
    pub loaded_s: Option<f64>,
    /// Energy of the whole board.
    pub energy_j: Option<f64>,
    /// Where that comes from.
    pub energy_source: Option<EnergySource>,
    /// Time held back while under load.
    pub throttled_s: ThrottledTime,
    /// The mean SM clock while busy.
    pub busy_clock_mhz: Option<f64>,
    /// The clock that `--lock-clocks` held.
    pub gpu_clock_locked_mhz: Option<u64>,
    /// The level at the peak of memory use.
    pub memory_pressure: Option<MemoryPressure>,
    /// By key.
    pub metrics: BTreeMap<String, Statistics>,
    /// Its `device` line.
    pub device: Device,
    #[serde(skip)]
    pub(crate) holdback: Holdback,
    /// Those of `metrics` that were read for too little of its load, each with that share.
    #[serde(skip)]
    pub(crate) partly_read: Vec<(Metric, f64)>,
}

/// What held a GPU back under load, also where it is not known for how long.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Holdback {
    pub(crate) by_power: bool,
    pub(crate) by_heat: bool,
    pub(crate) by_hardware: bool,
    pub(crate) other_flags: Reasons,
    /// One of the three causes showed while it was not seen to work.
    pub(crate) showed_at_rest: bool,
    /// Heat and the hardware were watched for enough of its load to rule them out.
    pub(crate) was_watched: bool,
    pub(crate) was_idle: bool,
}

/// Seconds by cause. `None` where that cause could not be observed.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ThrottledTime {
    /// The power limit.
    pub power: Option<f64>,
    /// Heat.
    pub thermal: Option<f64>,
    /// A hardware slowdown or a power brake.
    pub hardware: Option<f64>,
}

/// A gauge's distribution, weighted by time, or a counter's total.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The lowest reading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    /// The mean.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean: Option<f64>,
    /// The median, within 1 %.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p50: Option<f64>,
    /// The 95th percentile, within 1 %.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub p95: Option<f64>,
    /// The highest reading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// How much a counter rose.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total: Option<f64>,
}

/// All repeats of one phase.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PhaseSummary {
    /// `(unmarked)` for the time before the first mark, `other` for names past the thousandth.
    pub name: String,
    /// How often it began.
    pub repeats: u64,
    /// Over all repeats. Of ranks that run side by side, the longest counts.
    pub duration_s: f64,
    /// Over all repeats and GPUs.
    pub energy_j: Option<f64>,
    /// Summed over repeats and ranks.
    #[serde(serialize_with = "plain_numbers")]
    pub counts: BTreeMap<String, f64>,
    /// The last value reported for each.
    #[serde(serialize_with = "plain_numbers")]
    pub results: BTreeMap<String, f64>,
    /// Each count over `duration_s`.
    pub counts_per_s: BTreeMap<String, f64>,
    /// `energy_j` over each count.
    pub energy_per_count_j: BTreeMap<String, f64>,
    /// How the repeats differ in `duration_s` and `energy_j`. Empty for a single one.
    pub spread: BTreeMap<String, Spread>,
    /// The first hundred repeats, counted from 1, that heat or the hardware slowed.
    pub throttled_repeats: Vec<u64>,
    /// Likewise for the power limit.
    pub power_capped_repeats: Vec<u64>,
    /// The main gauges, pooled over GPUs, without percentiles.
    pub metrics: BTreeMap<String, Statistics>,
    /// Marks are known or feared to be missing from some count.
    #[serde(skip)]
    pub(crate) has_short_counts: bool,
    /// What each mark added to a count, and every value that a result had.
    #[serde(skip)]
    pub(crate) count_marks: BTreeMap<String, Repeats>,
    #[serde(skip)]
    pub(crate) result_values: BTreeMap<String, Repeats>,
    #[serde(skip)]
    pub(crate) pace: Option<Pace>,
    /// Some of its time is out of the window.
    #[serde(skip)]
    pub(crate) is_cut: bool,
}

/// How repeats differ.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spread {
    /// The lowest.
    pub min: f64,
    /// The mean.
    pub mean: f64,
    /// The highest.
    pub max: f64,
    /// The sample standard deviation.
    pub stddev: f64,
}

/// One recording of the job, with all its parts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunOverview {
    /// Its first file.
    pub path: String,
    /// From its `run` line.
    pub run_id: Option<String>,
    /// Its host's name.
    pub host: Option<String>,
    /// What the host is.
    pub host_info: HostInfo,
    /// The command, with secrets masked.
    pub command: Vec<String>,
    /// The user's labels.
    pub labels: BTreeMap<String, String>,
    /// The label `commit`, or else the one that CI was building.
    pub commit: Option<String>,
    /// When its first sample was, in seconds since 1970.
    pub unix: Option<f64>,
    /// Ticks in the window.
    pub samples: u64,
    /// The command's.
    pub exit_code: Option<i32>,
    /// The signal that killed the command.
    pub signal: Option<i32>,
}

/// An event, placed in the job.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Happening {
    /// Its host's name.
    pub host: Option<String>,
    /// When it was.
    pub at_s: f64,
    /// Its line.
    #[serde(flatten)]
    pub event: Event,
}

impl Analysis {
    /// What tells a GPU from the others of its host: nearly always its index.
    pub(crate) fn name_of(&self, gpu: &GpuSummary) -> String {
        let neighbours = self.gpus.iter().filter(|other| other.host == gpu.host);
        gpu.device.name_among(neighbours.map(|other| &other.device))
    }

    /// All `None` for a metric that was not recorded.
    pub(crate) fn host_statistics(&self, metric: Metric) -> Statistics {
        self.host_metrics
            .get(metric.key())
            .copied()
            .unwrap_or_default()
    }

    /// The name of a GPU's or an event's host, if the job has GPUs on others.
    pub(crate) fn host_among_several<'a>(&self, host: &'a Option<String>) -> Option<&'a str> {
        if self.has_several_hosts() {
            host.as_deref()
        } else {
            None
        }
    }

    pub(crate) fn has_failed(&self) -> bool {
        self.was_aborted || is_failure(self.exit_code, self.signal)
    }

    /// The names of those that have one, in order.
    pub(crate) fn hosts(&self) -> Vec<String> {
        let names = BTreeSet::from_iter(self.runs.iter().filter_map(|run| run.host.as_ref()));
        names.into_iter().cloned().collect()
    }

    /// For putting jobs in order. One without dates comes first.
    pub(crate) fn began(&self) -> f64 {
        self.origin_unix.unwrap_or(0.0)
    }

    pub(crate) fn label(&self, key: &str) -> Option<&String> {
        self.runs.iter().find_map(|run| run.labels.get(key))
    }

    pub(crate) fn commit(&self) -> Option<&str> {
        self.runs.iter().find_map(|run| run.commit.as_deref())
    }

    pub(crate) fn has_several_hosts(&self) -> bool {
        self.gpus
            .windows(2)
            .any(|pair| pair[0].host != pair[1].host)
    }
}

impl GpuSummary {
    pub(crate) fn statistics(&self, metric: Metric) -> Statistics {
        self.metrics.get(metric.key()).copied().unwrap_or_default()
    }
}

impl PhaseSummary {
    /// In `spread`.
    pub(crate) const DURATION_KEY: &str = "duration_s";
    pub(crate) const ENERGY_KEY: &str = "energy_j";

    pub(crate) fn statistics(&self, metric: Metric) -> Statistics {
        self.metrics.get(metric.key()).copied().unwrap_or_default()
    }

    pub(crate) fn drop_rates(&mut self, is_short: impl Fn(&String) -> bool) {
        for key in self.counts.keys().filter(|key| is_short(key)) {
            self.counts_per_s.remove(key);
            self.energy_per_count_j.remove(key);
            self.has_short_counts = true;
        }
    }

    pub(crate) fn duration_spread(&self) -> Option<Spread> {
        self.spread.get(Self::DURATION_KEY).copied()
    }
}

impl RunOverview {
    /// Its command did.
    pub(crate) fn has_failed(&self) -> bool {
        is_failure(self.exit_code, self.signal)
    }
}

fn is_failure(exit_code: Option<i32>, signal: Option<i32>) -> bool {
    signal.is_some() || exit_code.is_some_and(|code| code != 0)
}

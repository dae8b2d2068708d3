//! The lines of a recording other than `sample`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::event::EventKind;
use super::sample::Sample;

/// The version of the format that this release writes, and the highest that it reads.
pub(crate) const FORMAT: u64 = 1;

/// A run with more is damaged, and is refused before it can fill the memory.
pub(crate) const MOST_GPUS_IN_A_RUN: usize = 1 << 14;

pub(crate) const SCOPE: &str = "GPU and host readings cover the whole device and machine, not just \
    the command, and gauges can miss peaks between ticks.";

/// The `type` of each line of a history.
pub(crate) const JOB_TYPE: &str = "job";

/// One line of a recording.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[expect(
    clippy::large_enum_variant,
    reason = "nearly every line is a sample: boxing it would cost"
)]
pub enum Record {
    /// The first line of every part.
    Run(Box<Run>),
    /// What a GPU is and how it is set.
    Device(Box<Device>),
    /// One GPU at one tick.
    Sample(Sample),
    /// A phase starts, or numbers are reported.
    Mark(Mark),
    /// Something happened.
    Event(Event),
    /// The last line.
    Summary(Box<RunSummary>),
}

/// What was recorded, and where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Run {
    /// Seconds since 1970.
    pub unix: Option<f64>,
    /// The format's version.
    pub format: u64,
    /// The same in every part of a run.
    pub run_id: Option<String>,
    /// Counts from 0 when the file is rotated.
    pub part: u64,
    /// What `{attempt}` stood for in the file's name. `None` also if the command is not stored whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u64>,
    /// The release of gpu-record that wrote it.
    pub version: Option<String>,
    /// The command, with secrets masked. Empty without one.
    pub command: Vec<String>,
    /// Time between regular ticks.
    pub interval_s: Option<f64>,
    /// The host's name.
    pub host: Option<String>,
    /// What the host is.
    pub host_info: HostInfo,
    /// The user's labels.
    pub labels: BTreeMap<String, String>,
    /// Allow-listed variables: GPU selection, job ids, the commit.
    pub env: BTreeMap<String, String>,
    /// What the readings cover, in a sentence.
    pub scope: Option<String>,
}

impl Run {
    /// Of a run that we record, which always has one.
    pub(crate) fn id(&self) -> &str {
        self.run_id.as_deref().unwrap_or_default()
    }

    /// `interval_s`, if it could be true.
    pub(crate) fn declared_interval_s(&self) -> Option<f64> {
        self.interval_s.filter(|&seconds| seconds > 0.0)
    }
}

/// The machine, and the limits of the container.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct HostInfo {
    /// The distribution's name.
    pub os: Option<String>,
    /// The kernel's release.
    pub kernel: Option<String>,
    /// As `uname -m` gives it.
    pub architecture: Option<String>,
    /// The processor's name.
    pub cpu_model: Option<String>,
    /// Logical CPUs online.
    pub cpu_count: Option<u64>,
    /// Memory installed.
    pub memory_total_bytes: Option<u64>,
    /// The tightest CPU quota above us.
    pub cgroup_cpu_limit_cores: Option<f64>,
    /// The tightest memory limit above us.
    pub cgroup_memory_limit_bytes: Option<u64>,
    /// Whether we ran in a pid namespace, as in a container. The driver then hides other processes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pid_namespace: Option<bool>,
}

impl HostInfo {
    pub(crate) fn is_in_pid_namespace(&self) -> bool {
        self.pid_namespace == Some(true)
    }
}

/// A GPU's identity and its settings when it was found. What is unknown is left out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Device {
    /// Seconds since 1970.
    pub unix: Option<f64>,
    /// NVML's index, then AMD cards in PCI order. Never the CUDA ordinal.
    pub gpu_index: u32,
    /// Stable across boots.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_uuid: Option<String>,
    /// `nvidia` or `amd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_vendor: Option<String>,
    /// The model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_name: Option<String>,
    /// As Linux writes it: `0000:3b:00.0`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_pci_address: Option<String>,
    /// The kernel driver's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_driver_version: Option<String>,
    /// The firmware's version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_vbios_version: Option<String>,
    /// Memory installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_memory_total_bytes: Option<u64>,
    /// The enforced power limit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_power_limit_mw: Option<u64>,
    /// The limit that it boots with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_power_limit_default_mw: Option<u64>,
    /// The lowest limit that can be set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_power_limit_min_mw: Option<u64>,
    /// The highest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_power_limit_max_mw: Option<u64>,
    /// Top SM clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_clock_sm_max_mhz: Option<u64>,
    /// Top memory clock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_clock_memory_max_mhz: Option<u64>,
    /// Default application clock of the SMs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_clock_sm_default_mhz: Option<u64>,
    /// Default application clock of the memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_clock_memory_default_mhz: Option<u64>,
    /// Where the hardware slows down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_temperature_slowdown_c: Option<u64>,
    /// Where it shuts down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_temperature_shutdown_c: Option<u64>,
    /// Whether the driver stays loaded without clients.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_persistence_mode: Option<bool>,
    /// Whether auto boost is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_auto_boost: Option<bool>,
    /// Whether ECC is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_ecc_mode: Option<bool>,
    /// Whether MIG is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_mig_mode: Option<bool>,
    /// The best PCIe generation of this GPU in this slot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_pcie_max_generation: Option<u64>,
    /// The most lanes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_pcie_max_lanes: Option<u64>,
    /// Which of an MI250's two dies it is. Die 0 reports power and energy for both, and die 1 none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_die: Option<u32>,
    /// From a log with columns for only some reasons: their mask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_observable_throttle_reasons: Option<u64>,
    /// Keys that this GPU does not offer.
    pub unsupported: Vec<String>,
}

impl Device {
    pub(crate) fn is_of_laptop(&self) -> bool {
        self.gpu_name
            .as_ref()
            .is_some_and(|name| name.contains("Laptop"))
    }

    pub(crate) fn is_amd(&self) -> bool {
        self.gpu_vendor.as_deref() == Some("amd")
    }

    /// Its index, and its address too if another of its host's GPUs has that index. Under Slurm's
    /// device cgroups, each task numbers its own GPUs from 0.
    pub(crate) fn name_among<'a>(&self, of_its_host: impl Iterator<Item = &'a Device>) -> String {
        let namesakes = of_its_host
            .filter(|other| other.gpu_index == self.gpu_index)
            .count();
        match self.gpu_pci_address.as_ref().or(self.gpu_uuid.as_ref()) {
            Some(address) if namesakes > 1 => format!("{} ({address})", self.gpu_index),
            _ => self.gpu_index.to_string(),
        }
    }
}

/// The phase before the first mark.
pub(crate) const UNMARKED_NAME: &str = "(unmarked)";
/// By convention, the phase that a benchmark is about.
pub(crate) const MEASURED_PHASE: &str = "measure";

/// A line of the marks file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Mark {
    /// Seconds since 1970.
    pub unix: Option<f64>,
    /// Monotonic seconds since the recording began.
    pub elapsed_s: Option<f64>,
    /// The phase that starts. `None` if the mark only reports numbers.
    pub phase: Option<String>,
    /// Amounts that add to the phase's.
    #[serde(serialize_with = "super::number::plain_numbers")]
    pub counts: BTreeMap<String, f64>,
    /// Values that are kept as they are, without their `result.` prefix.
    #[serde(serialize_with = "super::number::plain_numbers")]
    pub results: BTreeMap<String, f64>,
}

/// Something that happened. A lasting condition is one event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Event {
    /// Seconds since 1970.
    pub unix: Option<f64>,
    /// Monotonic seconds since the recording began.
    pub elapsed_s: Option<f64>,
    /// Its kind, such as `xid` or `gpu_lost`.
    pub event: String,
    /// The GPU concerned, if one is.
    pub gpu_index: Option<u32>,
    /// A number whose meaning depends on the kind.
    pub code: Option<i64>,
    /// The reading or setting concerned.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// For people.
    pub message: String,
}

impl Event {
    pub(crate) fn marks_lost(why: &str) -> Event {
        let message = format!("marks may be missing, so counts get no rates: {why}");
        Event::new(EventKind::MarksLost, None, message)
    }

    /// An event that is not yet stamped with a time.
    pub(crate) fn new(kind: EventKind, gpu_index: Option<u32>, message: impl Into<String>) -> Self {
        Event {
            event: kind.name().to_owned(),
            gpu_index,
            message: message.into(),
            ..Event::default()
        }
    }

    /// `None` for a kind that is newer than this release.
    pub(crate) fn kind(&self) -> Option<EventKind> {
        EventKind::from_name(&self.event)
    }

    pub(crate) fn with_code(self, code: i64) -> Self {
        Event {
            code: Some(code),
            ..self
        }
    }

    pub(crate) fn with_key(self, key: &str) -> Self {
        Event {
            key: Some(key.to_owned()),
            ..self
        }
    }
}

/// How a recording ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct RunSummary {
    /// Seconds since 1970.
    pub unix: Option<f64>,
    /// The file, as it was named.
    pub path: Option<String>,
    /// Ticks taken, over all parts, dropped ones included.
    pub samples: u64,
    /// Time between regular ticks.
    pub interval_s: Option<f64>,
    /// The first error that cost data.
    pub error: Option<String>,
    /// Counts by kind.
    pub errors: BTreeMap<String, u64>,
    /// What the readings cover, in a sentence.
    pub scope: Option<String>,
    /// From the first tick to the last.
    pub duration_s: Option<f64>,
    /// The command's. `None` after a signal, or without a command.
    pub exit_code: Option<i32>,
    /// The signal that killed the command.
    pub signal: Option<i32>,
    /// Whether it left a core.
    pub core_dumped: bool,
    /// Deadlines that passed while the recorder was busy or stopped.
    pub ticks_skipped: u64,
    /// The recorder process's CPU time. `None` from the library.
    pub recorder_cpu_ms: Option<f64>,
    /// Its peak resident memory. `None` from the library.
    pub recorder_peak_rss_bytes: Option<u64>,
    /// Wall time spent on each group of readings.
    pub group_time_ms: BTreeMap<String, f64>,
}

impl RunSummary {
    /// Among `errors`: marks that the writer had no room for.
    pub(crate) const MARKS_DROPPED: &str = "marks_dropped";

    pub(crate) fn has_lost_marks(&self) -> bool {
        let kinds = [EventKind::MarksLost.name(), RunSummary::MARKS_DROPPED];
        kinds.iter().any(|kind| self.errors.contains_key(*kind))
    }
}

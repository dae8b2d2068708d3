//! A `sample` line: one GPU and its host at one tick.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Metric, Readings, Reasons};

/// Page tables, the console and the like, which no process is charged for.
const DRIVERS_OWN_BYTES: f64 = (1 << 30) as f64;

/// One GPU and its host at one tick.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sample {
    /// Seconds since 1970. `None` only in other tools' logs that have no dates.
    pub unix: Option<f64>,
    /// Monotonic seconds since the recording began.
    pub elapsed_s: Option<f64>,
    /// How long after its tick the GPU was read, if a slow driver made that 10 ms or more; else 0.
    /// `unix` and `elapsed_s` include it. The host was read at the tick.
    pub late_s: f64,
    /// A slow driver left time for only some of the core readings. The rest were not asked for.
    pub brief: bool,
    /// The tick's number, from 0.
    pub seq: Option<u64>,
    /// The phase that the last mark started.
    pub phase: Option<Arc<str>>,
    /// `None` on the one line a tick of a host without GPUs.
    pub gpu_index: Option<u32>,
    /// NVML's mask of reasons for a lowered clock.
    pub gpu_throttle_reasons: Option<u64>,
    /// amdgpu's own mask, before it is mapped and its false flags are dropped.
    pub gpu_amd_throttle_status: Option<u64>,
    pub(crate) readings: Readings,
    pub(crate) processes: List<GpuProcess>,
    pub(crate) mig: List<MigInstance>,
}

impl Sample {
    /// A reading, unless it failed or is not offered here.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.readings.get(metric)
    }

    /// `gpu_throttle_reasons`, if they were read.
    pub(crate) fn reasons(&self) -> Option<Reasons> {
        self.gpu_throttle_reasons.map(Reasons::from_bits_retain)
    }

    /// Whether any of these reasons is flagged.
    pub(crate) fn flags(&self, any_of: Reasons) -> bool {
        self.reasons()
            .is_some_and(|reasons| reasons.intersects(any_of))
    }

    /// The `unix` of its tick.
    pub(crate) fn tick_unix(&self) -> Option<f64> {
        self.unix.map(|unix| self.back_to_tick(unix))
    }

    /// The `elapsed_s` of its tick.
    pub(crate) fn tick_elapsed_s(&self) -> Option<f64> {
        self.elapsed_s.map(|seconds| self.back_to_tick(seconds))
    }

    fn back_to_tick(&self, seconds: f64) -> f64 {
        if self.late_s == 0.0 {
            return seconds;
        }
        // To the microsecond, as times are written, so that all lines of a tick agree.
        ((seconds - self.late_s) * 1e6).round() / 1e6
    }

    /// The processes on this GPU, if they were listed at this tick.
    pub fn processes(&self) -> Option<&[GpuProcess]> {
        self.processes.items()
    }

    /// Memory in use that the listed processes do not explain, if it is more than a driver's own.
    /// `None` also if that cannot be told.
    pub(crate) fn unlisted_memory_bytes(&self) -> Option<f64> {
        let mut unlisted = self.get(Metric::MemoryUsed)?;
        for process in self.processes()? {
            unlisted -= process.memory_bytes? as f64;
        }
        // Drivers before R510 count what they reserve as used, about a hundredth of the memory.
        let reserved = match self.get(Metric::MemoryReserved) {
            Some(_) => 0.0,
            None => self.get(Metric::MemoryTotal).unwrap_or(0.0) * 0.02,
        };
        if unlisted < DRIVERS_OWN_BYTES + reserved {
            return None;
        }
        Some(unlisted)
    }

    /// The GPU's MIG instances, if they were listed at this tick.
    pub fn mig_instances(&self) -> Option<&[MigInstance]> {
        self.mig.items()
    }
}

/// A reading that is a list.
#[derive(Clone, Debug, Default)]
pub(crate) enum List<T> {
    #[default]
    Absent,
    Failed,
    Of(Vec<T>),
}

impl<T> List<T> {
    pub(crate) fn items(&self) -> Option<&[T]> {
        match self {
            List::Of(items) => Some(items),
            List::Absent | List::Failed => None,
        }
    }
}

/// A process that uses a GPU.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct GpuProcess {
    /// As the driver gave it. In a container it may be the host's pid.
    pub pid: u32,
    /// The program's name, never its arguments.
    pub name: Option<Arc<str>>,
    /// Whose it is.
    pub owner: Owner,
    /// How it uses the GPU.
    pub kind: ProcessKind,
    /// GPU memory held.
    pub memory_bytes: Option<u64>,
    /// Share of time in which its kernels ran.
    pub utilization_pct: Option<u32>,
}

/// Whether a process belongs to the job being recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Owner {
    /// The command, a descendant, or part of an adopted tree.
    Own,
    /// Somebody else's.
    Foreign,
    /// It cannot be told from here.
    #[default]
    #[serde(other)]
    Unknown,
}

/// How a process uses a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ProcessKind {
    /// OpenGL, Vulkan and the like.
    Graphics,
    /// A client of NVIDIA's Multi-Process Service.
    Mps,
    /// CUDA or HIP, with or without graphics.
    #[default]
    #[serde(other)]
    Compute,
}

/// A slice of a GPU in MIG mode. Power and energy stay with the board.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MigInstance {
    /// As in `CUDA_VISIBLE_DEVICES`.
    pub uuid: Option<String>,
    /// Its profile's name.
    pub name: Option<String>,
    /// Memory in use.
    pub memory_used_bytes: Option<u64>,
    /// The slice's memory.
    pub memory_total_bytes: Option<u64>,
}

impl GpuProcess {
    /// `python (pid 4242)`.
    pub(crate) fn label(&self) -> String {
        match &self.name {
            Some(name) => format!("{name} (pid {})", self.pid),
            None => format!("pid {}", self.pid),
        }
    }
}

//! The quantities that are compared: each one's name and meaning.

use std::fmt;

use super::meaning::{Kind, Meaning};
use crate::format::Unit;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MeasureId {
    Duration,
    /// Of the key that the job's marks gave, as are the next three.
    Count(String),
    Rate(String),
    Result(String),
    EnergyPerCount(String),
    Energy,
    Reading(Reading),
}

/// How the machine fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reading {
    BusyClock,
    Power,
    Utilization,
    DramActivity,
    Temperature,
    PowerThrottled,
    ThermalThrottled,
    HardwareThrottled,
    HostCpu,
    HostSteal,
    CgroupCpuHeld,
    CgroupMemoryStall,
    CgroupIoStall,
    HostMemoryStall,
    HostIoStall,
}

/// In the order of `Reading`. Frozen: scripts read the names.
const READINGS: [(&str, Unit); 15] = [
    ("busy_clock_mhz", Unit::Megahertz),
    ("gpu_power_mw", Unit::Milliwatts),
    ("gpu_utilization_pct", Unit::Percent),
    ("gpu_dram_activity_pct", Unit::Percent),
    ("gpu_temperature_c", Unit::Celsius),
    ("power_throttled_pct", Unit::Percent),
    ("thermal_throttled_pct", Unit::Percent),
    ("hardware_throttled_pct", Unit::Percent),
    ("host_cpu_utilization_pct", Unit::Percent),
    ("host_cpu_steal_pct", Unit::Percent),
    ("cgroup_cpu_throttle_pct", Unit::Percent),
    ("cgroup_memory_stall_pct", Unit::Percent),
    ("cgroup_io_stall_pct", Unit::Percent),
    ("host_memory_stall_pct", Unit::Percent),
    ("host_io_stall_pct", Unit::Percent),
];
const DURATION: &str = "duration_s";
const ENERGY: &str = "energy_j";
const RATE_ENDING: &str = "_per_s";
const ENERGY_PER_COUNT: &str = "energy_per_count_j.";

impl MeasureId {
    /// A count whose key is another measure's name goes by `count.KEY`. `is_count` says whether
    /// its phase has a count of some key.
    pub(super) fn count(key: &str, is_count: impl Fn(&str) -> bool) -> MeasureId {
        let is_ours = [DURATION, ENERGY].contains(&key) || READINGS.iter().any(|row| row.0 == key);
        let is_derived = key.strip_suffix(RATE_ENDING).is_some_and(&is_count)
            || key.strip_prefix(ENERGY_PER_COUNT).is_some_and(&is_count);
        if is_ours || is_derived {
            MeasureId::Count(format!("count.{key}"))
        } else {
            MeasureId::Count(key.to_owned())
        }
    }

    pub(crate) fn meaning(&self) -> Meaning {
        match self {
            Self::Duration => Meaning::new(Kind::Time, Unit::Seconds),
            // A mark's key is all that is known of its unit.
            Self::Count(key) if is_bytes(key) => Meaning::new(Kind::Unknown, Unit::Bytes),
            Self::Count(_) => Meaning::new(Kind::Unknown, Unit::Plain),
            Self::Rate(key) if is_bytes(key) => Meaning::of_rate(key, Unit::BytesPerSecond),
            Self::Rate(key) => Meaning::of_rate(key, Unit::Plain),
            Self::Result(key) => Meaning::of_result(key),
            Self::Energy | Self::EnergyPerCount(_) => Meaning::new(Kind::Energy, Unit::Joules),
            Self::Reading(reading) => match READINGS[*reading as usize].1 {
                Unit::Percent if *reading != Reading::Utilization => {
                    Meaning::new(Kind::Share, Unit::Percent)
                }
                unit => Meaning::new(Kind::Reading, unit),
            },
        }
    }
}

fn is_bytes(key: &str) -> bool {
    key == "bytes" || key.ends_with("_bytes")
}

/// Its name. Frozen: scripts read it.
impl fmt::Display for MeasureId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Duration => formatter.write_str(DURATION),
            Self::Count(key) => formatter.write_str(key),
            Self::Rate(key) => write!(formatter, "{key}{RATE_ENDING}"),
            Self::Result(key) => write!(formatter, "result.{key}"),
            Self::EnergyPerCount(key) => write!(formatter, "{ENERGY_PER_COUNT}{key}"),
            Self::Energy => formatter.write_str(ENERGY),
            Self::Reading(reading) => formatter.write_str(READINGS[*reading as usize].0),
        }
    }
}

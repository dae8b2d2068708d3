//! `nvidia-smi --query-gpu=... --format=csv`, whose names are also those of `--columns` and of
//! home-made tables.

use crate::format::Metric::*;
use crate::format::{Reasons, Recovery};
use crate::read::log::holds::HoldKind;
use crate::read::log::table::dialect::{Dialect, Style};
use crate::read::log::table::meaning::DeviceSetting::*;
use crate::read::log::table::meaning::Meaning::*;
use crate::read::log::units::*;

pub(in crate::read::log::table) const NVIDIA_SMI: Dialect = Dialect {
    style: Style::Delimited,
    recognises: |_| true,
    vendor: None,
    entity_column: None,
    may_be_home_made: true,
    throttle_advice: None,
    columns: &[
        ("uuid", Uuid),
        ("name", Name),
        ("pci.bus_id", PciAddress),
        ("gpu_bus_id", PciAddress),
        ("serial", Serial),
        ("driver_version", Driver),
        ("pstate", Reading(Pstate, AS_RECORDED)),
        ("temperature.gpu", Reading(Temperature, CELSIUS)),
        ("temperature.memory", Reading(MemoryTemperature, CELSIUS)),
        ("power.draw", Reading(Power, WATTS)),
        ("power.draw.average", Reading(Power, WATTS)),
        ("power.draw.instant", Reading(Power, WATTS)),
        ("enforced.power.limit", Reading(PowerLimit, WATTS)),
        ("power.limit", Reading(PowerLimit, WATTS)),
        ("clocks.current.sm", Reading(ClockSm, MEGAHERTZ)),
        ("clocks.sm", Reading(ClockSm, MEGAHERTZ)),
        ("clocks.current.graphics", Reading(ClockSm, MEGAHERTZ)),
        ("clocks.gr", Reading(ClockSm, MEGAHERTZ)),
        ("clocks.current.memory", Reading(ClockMemory, MEGAHERTZ)),
        ("clocks.mem", Reading(ClockMemory, MEGAHERTZ)),
        ("utilization.gpu", Reading(Utilization, PERCENT)),
        ("utilization.memory", Reading(MemoryUtilization, PERCENT)),
        ("memory.used", Reading(MemoryUsed, MEBIBYTES)),
        ("memory.total", Reading(MemoryTotal, MEBIBYTES)),
        ("memory.reserved", Reading(MemoryReserved, MEBIBYTES)),
        ("fan.speed", Reading(Fan, PERCENT)),
        (
            "pcie.link.gen.gpucurrent",
            Reading(PcieGeneration, AS_RECORDED),
        ),
        (
            "pcie.link.gen.current",
            Reading(PcieGeneration, AS_RECORDED),
        ),
        ("pcie.link.width.current", Reading(PcieLanes, AS_RECORDED)),
        (
            "ecc.errors.corrected.volatile.total",
            Reading(EccCorrected, AS_RECORDED),
        ),
        (
            "ecc.errors.uncorrected.volatile.total",
            Reading(EccUncorrected, AS_RECORDED),
        ),
        ("clocks_event_reasons.active", Mask),
        (
            "clocks_event_reasons_counters.sw_power_cap",
            Reading(PowerThrottle, MICROSECONDS),
        ),
        (
            "clocks_event_reasons_counters.sw_thermal_slowdown",
            Reading(ThermalThrottle, MICROSECONDS),
        ),
        (
            "clocks_event_reasons_counters.hw_power_brake_slowdown",
            Reading(PowerBrake, MICROSECONDS),
        ),
        (
            "clocks_event_reasons_counters.hw_thermal_slowdown",
            Held(Reasons::HW_THERMAL, HoldKind::Time),
        ),
        (
            "clocks_event_reasons_counters.sync_boost",
            Held(Reasons::SYNC_BOOST, HoldKind::Time),
        ),
        ("gpu_recovery_action", RecoveryAction),
        ("reset_status.reset_required", AsksFor(Recovery::Reset)),
        (
            "reset_status.drain_and_reset_recommended",
            AsksFor(Recovery::DrainAndReset),
        ),
        ("pcie.link.gen.max", Setting(TopPcieGeneration, AS_RECORDED)),
        ("pcie.link.width.max", Setting(MostPcieLanes, AS_RECORDED)),
        ("clocks.max.sm", Setting(TopClock, MEGAHERTZ)),
        ("clocks.max.graphics", Setting(TopClock, MEGAHERTZ)),
        (
            "clocks.default_applications.graphics",
            Setting(DefaultClock, MEGAHERTZ),
        ),
        ("power.default_limit", Setting(DefaultPowerLimit, WATTS)),
    ],
};

/// Families of fields that we have little or no use for, by how their names start.
const UNUSED_FAMILIES: &[&str] = &[
    "memory.free",
    "count",
    "compute_",
    "persistence_mode",
    "display_",
    "vbios_version",
    "inforom.",
    "pci.",
    "pcie.",
    "ecc.",
    "encoder.",
    "clocks.",
    "utilization.encoder",
    "utilization.decoder",
    "power.management",
    "power.min_limit",
    "power.max_limit",
];

/// Whether nvidia-smi may have such a field, so that a whole query can be pasted into `--columns`.
pub(in crate::read::log::table) fn is_unused_field(name: &str) -> bool {
    UNUSED_FAMILIES.iter().any(|start| name.starts_with(start))
}

/// Whether a name has the form of nvidia-smi's own, `family.field`.
pub(in crate::read::log::table) fn is_field_name(name: &str) -> bool {
    name.contains('.')
}

/// The reason that a field such as `clocks_event_reasons.sw_power_cap` stands for.
pub(in crate::read::log::table) fn single_reason(name: &str) -> Option<Reasons> {
    Reasons::named(name.strip_prefix("clocks_event_reasons.")?)
}

/// Older drivers call the reasons otherwise.
pub(in crate::read::log::table) fn current_name(name: &str) -> String {
    name.replace("clocks_throttle_reasons", "clocks_event_reasons")
}

//! `amd-smi metric --csv`.

use crate::format::Metric::*;
use crate::format::Reasons;
use crate::read::log::holds::HoldKind::{Cycles, Percent};
use crate::read::log::table::dialect::{Dialect, Style, has_all, has_any};
use crate::read::log::table::meaning::DeviceSetting::*;
use crate::read::log::table::meaning::Meaning::*;
use crate::read::log::units::*;

pub(super) const AMD_SMI: Dialect = Dialect {
    style: Style::Delimited,
    recognises,
    vendor: Some("amd"),
    entity_column: None,
    may_be_home_made: false,
    throttle_advice: None,
    columns: &[
        ("socket_power", Reading(Power, WATTS)),
        ("current_socket_power", Reading(Power, WATTS)),
        ("average_socket_power", Reading(Power, WATTS)),
        ("edge", Reading(Temperature, CELSIUS)),
        ("hotspot", Reading(Temperature, CELSIUS)),
        ("hotspot", Reading(HotspotTemperature, CELSIUS)),
        ("mem", Reading(MemoryTemperature, CELSIUS)),
        ("gfx_0_clk", Reading(ClockSm, MEGAHERTZ)),
        ("mem_0_clk", Reading(ClockMemory, MEGAHERTZ)),
        ("gfx_activity", Reading(Utilization, PERCENT)),
        ("umc_activity", Reading(MemoryUtilization, PERCENT)),
        ("used_vram", Reading(MemoryUsed, MEBIBYTES)),
        ("total_vram", Reading(MemoryTotal, MEBIBYTES)),
        ("total_energy_consumption", Reading(Energy, JOULES)),
        ("throttle_status", AmdStatus),
        ("accumulation_counter", AllCycles),
        ("ppt_violation_status", Reason(Reasons::POWER_CAP)),
        ("ppt_violation_activity", Held(Reasons::POWER_CAP, Percent)),
        ("ppt_accumulated", Held(Reasons::POWER_CAP, Cycles)),
        ("prochot_violation_status", Reason(Reasons::HOT_SIGNAL)),
        (
            "prochot_violation_activity",
            Held(Reasons::HOT_SIGNAL, Percent),
        ),
        ("prochot_accumulated", Held(Reasons::HOT_SIGNAL, Cycles)),
        (
            "socket_thermal_violation_status",
            Reason(Reasons::SW_THERMAL),
        ),
        (
            "socket_thermal_violation_activity",
            Held(Reasons::SW_THERMAL, Percent),
        ),
        (
            "socket_thermal_accumulated",
            Held(Reasons::SW_THERMAL, Cycles),
        ),
        ("vr_thermal_violation_status", Reason(Reasons::SW_THERMAL)),
        (
            "vr_thermal_violation_activity",
            Held(Reasons::SW_THERMAL, Percent),
        ),
        ("vr_thermal_accumulated", Held(Reasons::SW_THERMAL, Cycles)),
        ("hbm_thermal_violation_status", Reason(Reasons::SW_THERMAL)),
        (
            "hbm_thermal_violation_activity",
            Held(Reasons::SW_THERMAL, Percent),
        ),
        ("hbm_thermal_accumulated", Held(Reasons::SW_THERMAL, Cycles)),
        ("gfx_0_max_clk", Setting(TopClock, MEGAHERTZ)),
    ],
};

fn recognises(header: &[String]) -> bool {
    let its_own = ["socket_power", "gfx_activity", "gfx_0_clk"];
    // Home-made tables have these too.
    let has_likely_ones = has_any(header, &["gpu"])
        && (has_all(header, &["edge", "hotspot"]) || has_all(header, &["used_vram", "total_vram"]));
    has_any(header, &its_own) || has_likely_ones
}

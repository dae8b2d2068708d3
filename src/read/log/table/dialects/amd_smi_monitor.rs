//! `amd-smi monitor --csv`, in which `mem` is an activity and no temperature.

use crate::format::Metric::*;
use crate::format::Reasons;
use crate::read::log::holds::HoldKind::Percent;
use crate::read::log::table::dialect::{Dialect, Style, has_any};
use crate::read::log::table::meaning::Meaning::*;
use crate::read::log::units::*;

pub(super) const AMD_SMI_MONITOR: Dialect = Dialect {
    style: Style::Delimited,
    recognises,
    vendor: Some("amd"),
    entity_column: None,
    may_be_home_made: false,
    throttle_advice: None,
    columns: &[
        ("power_usage", Reading(Power, WATTS)),
        ("hotspot_temperature", Reading(Temperature, CELSIUS)),
        ("hotspot_temperature", Reading(HotspotTemperature, CELSIUS)),
        ("memory_temperature", Reading(MemoryTemperature, CELSIUS)),
        ("gfx_clk", Reading(ClockSm, MEGAHERTZ)),
        ("gfx_clock", Reading(ClockSm, MEGAHERTZ)),
        ("mem_clock", Reading(ClockMemory, MEGAHERTZ)),
        ("gfx", Reading(Utilization, PERCENT)),
        ("mem", Reading(MemoryUtilization, PERCENT)),
        ("pviol", Held(Reasons::POWER_CAP, Percent)),
        ("tviol", Held(Reasons::SW_THERMAL, Percent)),
        ("tviol_active", Reason(Reasons::SW_THERMAL)),
        ("phot_tviol", Held(Reasons::HOT_SIGNAL, Percent)),
        ("vr_tviol", Held(Reasons::SW_THERMAL, Percent)),
        ("hbm_tviol", Held(Reasons::SW_THERMAL, Percent)),
    ],
};

fn recognises(header: &[String]) -> bool {
    let has_violations = has_any(header, &["phot_tviol"]);
    let has_readings =
        has_any(header, &["hotspot_temperature"]) && has_any(header, &["power_usage", "gfx"]);
    has_violations || has_readings
}

//! `amd-smi monitor` as it prints for people, with the names of ROCm 6 and 7.

use crate::format::Metric::*;
use crate::format::Reasons;
use crate::read::log::holds::HoldKind::Percent;
use crate::read::log::table::dialect::{Dialect, Style, has_any};
use crate::read::log::table::meaning::Meaning::*;
use crate::read::log::units::*;

pub(super) const AMD_SMI_SCREEN: Dialect = Dialect {
    style: Style::Padded,
    recognises,
    vendor: Some("amd"),
    entity_column: None,
    may_be_home_made: false,
    throttle_advice: None,
    columns: &[
        ("power", Reading(Power, WATTS)),
        ("pwr_cap", Reading(PowerLimit, WATTS)),
        ("gpu_t", Reading(Temperature, CELSIUS)),
        ("gpu_temp", Reading(Temperature, CELSIUS)),
        ("mem_t", Reading(MemoryTemperature, CELSIUS)),
        ("mem_temp", Reading(MemoryTemperature, CELSIUS)),
        ("gfx_clk", Reading(ClockSm, MEGAHERTZ)),
        ("gfx_clock", Reading(ClockSm, MEGAHERTZ)),
        ("mem_clock", Reading(ClockMemory, MEGAHERTZ)),
        ("gfx%", Reading(Utilization, PERCENT)),
        ("gfx_util", Reading(Utilization, PERCENT)),
        ("mem%", Reading(MemoryUtilization, PERCENT)),
        ("mem_util", Reading(MemoryUtilization, PERCENT)),
        ("vram_used", Reading(MemoryUsed, MEBIBYTES)),
        ("vram_total", Reading(MemoryTotal, MEBIBYTES)),
        ("single_ecc", Reading(EccCorrected, AS_RECORDED)),
        ("double_ecc", Reading(EccUncorrected, AS_RECORDED)),
        ("pcie_replay", Reading(PcieReplays, AS_RECORDED)),
        ("pviol", Held(Reasons::POWER_CAP, Percent)),
        ("tviol", Held(Reasons::SW_THERMAL, Percent)),
        ("tviol_active", Reason(Reasons::SW_THERMAL)),
        ("phot_tviol", Held(Reasons::HOT_SIGNAL, Percent)),
        ("vr_tviol", Held(Reasons::SW_THERMAL, Percent)),
        ("hbm_tviol", Held(Reasons::SW_THERMAL, Percent)),
    ],
};

fn recognises(header: &[String]) -> bool {
    let its_own = [
        "xcp",
        "pwr_cap",
        "gpu_t",
        "mem_temp",
        "gfx%",
        "gfx_util",
        "vram_used",
        "phot_tviol",
    ];
    let starts_as_it_does = header.iter().take(2).any(|name| name == "gpu");
    starts_as_it_does && has_any(header, &its_own)
}

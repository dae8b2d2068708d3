//! `nvidia-smi dmon`.

use crate::format::Metric::*;
use crate::format::Reasons;
use crate::read::log::table::dialect::{Dialect, Style, has_any};
use crate::read::log::table::meaning::Meaning::*;
use crate::read::log::units::*;

pub(super) const DMON: Dialect = Dialect {
    style: Style::Aligned,
    recognises,
    vendor: Some("nvidia"),
    entity_column: None,
    may_be_home_made: false,
    throttle_advice: Some(
        "dmon cannot show them all, so log nvidia-smi -q, or record with gpu-record",
    ),
    columns: &[
        ("pwr", Reading(Power, WATTS)),
        ("gtemp", Reading(Temperature, CELSIUS)),
        ("temp", Reading(Temperature, CELSIUS)),
        ("mtemp", Reading(MemoryTemperature, CELSIUS)),
        ("sm", Reading(Utilization, PERCENT)),
        ("mem", Reading(MemoryUtilization, PERCENT)),
        ("pclk", Reading(ClockSm, MEGAHERTZ)),
        ("mclk", Reading(ClockMemory, MEGAHERTZ)),
        ("fb", Reading(MemoryUsed, MEBIBYTES)),
        ("pviol", Reason(Reasons::POWER_CAP)),
        ("tviol", Reason(Reasons::SW_THERMAL)),
        ("sbecc", Reading(EccCorrected, AS_RECORDED)),
        ("dbecc", Reading(EccUncorrected, AS_RECORDED)),
        ("pci", Reading(PcieReplays, AS_RECORDED)),
        ("rxpci", Reading(PcieRx, MEBIBYTES_PER_S)),
        ("txpci", Reading(PcieTx, MEBIBYTES_PER_S)),
        ("smutil", Reading(SmActivity, PERCENT)),
        ("mmaact", Reading(TensorActivity, PERCENT)),
        ("dram", Reading(DramActivity, PERCENT)),
    ],
};

fn recognises(header: &[String]) -> bool {
    let its_own = [
        "pwr", "gtemp", "sm", "pclk", "pviol", "fb", "sbecc", "rxpci", "smutil", "mmaact", "dram",
    ];
    // pmon has a row for each process.
    has_any(header, &["gpu"]) && has_any(header, &its_own) && !has_any(header, &["pid"])
}

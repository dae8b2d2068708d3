//! `dcgmi dmon`.

use crate::format::Metric::*;
use crate::read::log::table::dialect::{Dialect, Style, has_any};
use crate::read::log::table::meaning::Meaning::*;
use crate::read::log::units::*;

const ENTITY: &str = "entity";

pub(super) const DCGMI: Dialect = Dialect {
    style: Style::Aligned,
    recognises,
    vendor: Some("nvidia"),
    entity_column: Some(ENTITY),
    may_be_home_made: false,
    throttle_advice: Some("add field 112 to dcgmi dmon's -e, or record with gpu-record"),
    columns: &[
        (ENTITY, Index),
        ("power", Reading(Power, WATTS)),
        ("tmptr", Reading(Temperature, CELSIUS)),
        ("mmtmp", Reading(MemoryTemperature, CELSIUS)),
        ("smclk", Reading(ClockSm, MEGAHERTZ)),
        ("mmclk", Reading(ClockMemory, MEGAHERTZ)),
        ("gputl", Reading(Utilization, PERCENT)),
        ("gract", Reading(Utilization, RATIO)),
        ("mcutl", Reading(MemoryUtilization, PERCENT)),
        ("fbusd", Reading(MemoryUsed, MEBIBYTES)),
        ("fbttl", Reading(MemoryTotal, MEBIBYTES)),
        ("totec", Reading(Energy, MILLIJOULES)),
        ("eplmt", Reading(PowerLimit, WATTS)),
        ("pmlmt", Reading(PowerLimit, WATTS)),
        ("pstat", Reading(Pstate, AS_RECORDED)),
        ("fansp", Reading(Fan, PERCENT)),
        ("dvcctr", Mask),
        ("pviol", Reading(PowerThrottle, NANOSECONDS)),
        ("tviol", Reading(ThermalThrottle, NANOSECONDS)),
        ("smact", Reading(SmActivity, RATIO)),
        ("tenso", Reading(TensorActivity, RATIO)),
        ("drama", Reading(DramActivity, RATIO)),
        ("pcitx", Reading(PcieTx, BYTES_PER_S)),
        ("pcirx", Reading(PcieRx, BYTES_PER_S)),
        ("nvltx", Reading(NvlinkTx, BYTES_PER_S)),
        ("nvlrx", Reading(NvlinkRx, BYTES_PER_S)),
    ],
};

fn recognises(header: &[String]) -> bool {
    // Old releases start with `GPU`. Anybody's table may have a `power`.
    let is_old = header.first().is_some_and(|name| name == "gpu") && has_any(header, &["power"]);
    let is_terse = header.iter().all(|name| name.len() <= ENTITY.len());
    has_any(header, &[ENTITY, "tmptr", "gputl", "smclk"]) || (is_old && is_terse)
}

//! The one table of what home-made headings mean. A name with any other word means nothing.

use super::dialects::nvidia_smi::NVIDIA_SMI;
use super::name::Name;
use crate::format::Reasons;

pub(super) const THROTTLE_ADVICE: &str =
    "log NVML's mask of them too, as `throttle_reasons`, or record with gpu-record";

/// What else a name needs.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    Nothing,
    /// A word such as `gpu`.
    Gpu,
    /// In the heading or the cells.
    Unit,
    /// Without a unit it is in this one, if the highest value lies between these two.
    UnitOr(&'static str, f64, f64),
}

use Needs::{Gpu, Nothing, Unit, UnitOr};

const CELSIUS: Needs = UnitOr("°C", 10.0, 125.0);
const PERCENT: Needs = UnitOr("%", 0.0, 100.0);
const RATIO: Needs = UnitOr("ratio", 0.0, 1.0);
// nvidia-smi's own names have its units. A bare `power` is as often NVML's milliwatts.
const WATTS: Needs = UnitOr("W", 5.0, 2000.0);
const MEBIBYTES: Needs = UnitOr("MiB", 400.0, 400_000.0);
const MEGAHERTZ: Needs = UnitOr("MHz", 100.0, 20_000.0);

/// Names whose words may come in any order, and what `--columns` calls them. An earlier entry wins.
/// A name of no words is only a unit or a GPU, as `watts` and `card` are.
#[rustfmt::skip]
const NAMES: &[(&[&str], &str, Needs)] = &[
    (&["timestamp", "datetime", "date time", "time stamp", "time", "ts", "t"], "timestamp", Nothing),
    (&["elapsed", "elapsed time", "rel time", "relative time", "rel t"], "timestamp", Nothing),
    (&["", "epoch"], "timestamp", Unit),
    (&["index"], "gpu_index", Nothing),
    (&["id", ""], "gpu_index", Gpu),
    (&["uuid"], "uuid", Nothing),
    (&["bus id", "pci bus id", "bdf"], "pci.bus_id", Nothing),
    (&["name", "model"], "name", Gpu),
    (&["host name", "host id", "node name", "node id", "machine", "server"], "host", Nothing),
    (&["node rank", "ip", "ip address"], "host", Nothing),
    (&["rank", "global rank", "worker", "worker id", "pod", "pod name", "instance", "instance id"], "host", Nothing),
    (&["power draw"], "power.draw", WATTS),
    (&["power", "power usage", "power used", "power consumption", ""], "power.draw", Unit),
    (&["power limit", "enforced power limit"], "power.limit", WATTS),
    (&["power cap"], "power.limit", Unit),
    (&["temperature", "graphics temperature", "edge temperature"], "temperature.gpu", CELSIUS),
    (&["memory temperature"], "temperature.memory", CELSIUS),
    (&["hotspot temperature", "junction temperature", "hot spot"], "gpu_hotspot_temperature_c", CELSIUS),
    (&["utilization", "sm utilization", "graphics utilization"], "utilization.gpu", PERCENT),
    (&["usage", "sm"], "utilization.gpu", Unit),
    (&["memory utilization"], "utilization.memory", PERCENT),
    (&["memory used"], "memory.used", MEBIBYTES),
    (&["memory usage"], "memory.used", Unit),
    (&["memory total"], "memory.total", MEBIBYTES),
    (&["sm clock"], "clocks.sm", MEGAHERTZ),
    (&["graphics clock"], "clocks.sm", MEGAHERTZ),
    (&["sm", "graphics", "clock"], "clocks.sm", Unit),
    (&["memory clock"], "clocks.mem", MEGAHERTZ),
    (&["memory"], "clocks.mem", Unit),
    (&["fan speed"], "fan.speed", PERCENT),
    (&["fan"], "fan.speed", Unit),
    (&["fan rpm", "fan speed rpm"], "gpu_fan_rpm", Nothing),
    (&["total energy", "total energy consumption", "energy counter", "energy"], "gpu_energy_mj", Unit),
    (&["pstate", "p state", "performance state"], "pstate", Nothing),
    (&["throttle reasons", "throttle reasons active", "throttle mask"], "gpu_throttle_reasons", Nothing),
    (&["clock throttle reasons", "clock throttle reasons active"], "gpu_throttle_reasons", Nothing),
    (&["sm active"], "gpu_sm_activity_pct", RATIO),
    (&["tensor active"], "gpu_tensor_activity_pct", RATIO),
    (&["dram active"], "gpu_dram_activity_pct", RATIO),
];

/// Words that only say what kind of time it is. Alone, `epoch` is one of a training.
const KINDS_OF_TIME: [&str; 10] = [
    "unix",
    "epoch",
    "utc",
    "local",
    "iso",
    "wall",
    "monotonic",
    "mono",
    "sample",
    "query",
];

/// What a name may mean.
pub(super) struct Sense {
    /// As `--columns` calls it.
    pub(super) field: String,
    pub(super) needs: Needs,
    /// Lower wins.
    pub(super) rank: usize,
}

/// Its unit and its cells have still to choose among them.
pub(super) fn senses_of(name: &Name) -> Vec<Sense> {
    let mut senses = Vec::new();
    for (rank, &(spellings, field, needs)) in NAMES.iter().enumerate() {
        if spellings
            .iter()
            .any(|spelling| is_called(name, spelling, field))
        {
            senses.push(Sense {
                field: field.to_owned(),
                needs,
                rank,
            });
        }
    }
    if senses.is_empty()
        && let Some(field) = field_with_other_punctuation(name)
    {
        senses.push(Sense {
            field,
            needs: Nothing,
            rank: NAMES.len(),
        });
    }
    senses
}

fn is_called(name: &Name, spelling: &str, field: &str) -> bool {
    let wanted = Vec::from_iter(spelling.split_whitespace());
    let is_allowed = |word: &String| {
        let is_kind_of_time = field == "timestamp" && KINDS_OF_TIME.contains(&word.as_str());
        wanted.contains(&word.as_str()) || is_kind_of_time
    };
    wanted.iter().all(|word| name.has(word)) && name.words.iter().all(is_allowed)
}

/// `pcie_link_gen_current`, or one throttle reason.
fn field_with_other_punctuation(name: &Name) -> Option<String> {
    let written = name.spelling.join("_");
    let written = written.replace("clocks_throttle_reasons", "clocks_event_reasons");
    let reason = written.trim_start_matches("clocks_event_reasons_");
    let is_slowdown = reason.starts_with("sw_") || reason.starts_with("hw_");
    if is_slowdown && Reasons::named(reason).is_some() {
        return Some(format!("clocks_event_reasons.{reason}"));
    }
    let mut fields = NVIDIA_SMI.columns.iter().map(|&(field, _)| field);
    let field = fields.find(|field| field.contains('.') && field.replace('.', "_") == written)?;
    Some(field.to_owned())
}

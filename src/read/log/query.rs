//! `nvidia-smi -q`, once or in a loop, and with or without `-d`.
//!
//! Pasting can lose the indents, so a line is known by its key and the last heading above it.

use super::clock::Clock;
use super::faults::ErrorLine;
use super::format::{LogFormat, Recognised};
use super::observation::{GpuObservation, Observation, Row, Stamp};
use super::processes::{self, mebibytes};
use super::table::fields::Fields;
use crate::format::{Device, GpuProcess, List, Metric};
use crate::read::hints::Hints;
use crate::read::refusal::Refusal;

const ADVICE: &str = "add PERFORMANCE to nvidia-smi's -d, or record with gpu-record";
const ANY: &str = "";
const POWER: &str = "gpu power readings";
const REASONS: &str = "clocks event reasons";
const COUNTERS: &str = "clocks event reasons counters";

/// A heading and a key in small letters, and what `--query-gpu` calls that.
#[rustfmt::skip]
const FIELDS: &[(&str, &str, &str)] = &[
    (ANY, "product name", "name"),
    (ANY, "gpu uuid", "uuid"),
    (ANY, "fan speed", "fan.speed"),
    (ANY, "performance state", "pstate"),
    (ANY, "gpu recovery action", "gpu_recovery_action"),
    (ANY, "reset required", "reset_status.reset_required"),
    (ANY, "drain and reset recommended", "reset_status.drain_and_reset_recommended"),
    (ANY, "replays since reset", "gpu_pcie_replays"),
    ("pcie generation", "max", "pcie.link.gen.max"),
    ("pcie generation", "current", "pcie.link.gen.current"),
    ("link width", "max", "pcie.link.width.max"),
    ("link width", "current", "pcie.link.width.current"),
    (REASONS, "idle", "clocks_event_reasons.gpu_idle"),
    (REASONS, "applications clocks setting", "clocks_event_reasons.applications_clocks_setting"),
    (REASONS, "sw power cap", "clocks_event_reasons.sw_power_cap"),
    (REASONS, "hw slowdown", "clocks_event_reasons.hw_slowdown"),
    (REASONS, "hw thermal slowdown", "clocks_event_reasons.hw_thermal_slowdown"),
    (REASONS, "hw power brake slowdown", "clocks_event_reasons.hw_power_brake_slowdown"),
    (REASONS, "sync boost", "clocks_event_reasons.sync_boost"),
    (REASONS, "sw thermal slowdown", "clocks_event_reasons.sw_thermal_slowdown"),
    (REASONS, "display clock setting", "clocks_event_reasons.display_clock_setting"),
    (COUNTERS, "sw power capping", "clocks_event_reasons_counters.sw_power_cap"),
    (COUNTERS, "sync boost", "clocks_event_reasons_counters.sync_boost"),
    (COUNTERS, "sw thermal slowdown", "clocks_event_reasons_counters.sw_thermal_slowdown"),
    (COUNTERS, "hw thermal slowdown", "clocks_event_reasons_counters.hw_thermal_slowdown"),
    (COUNTERS, "hw power braking", "clocks_event_reasons_counters.hw_power_brake_slowdown"),
    ("fb memory usage", "total", "memory.total"),
    ("fb memory usage", "reserved", "memory.reserved"),
    ("fb memory usage", "used", "memory.used"),
    ("utilization", "gpu", "utilization.gpu"),
    ("utilization", "memory", "utilization.memory"),
    ("temperature", "gpu", "temperature.gpu"),
    ("temperature", "gpu current temp", "temperature.gpu"),
    ("temperature", "memory current temp", "temperature.memory"),
    (POWER, "power draw", "power.draw"),
    (POWER, "average power draw", "power.draw.average"),
    (POWER, "instantaneous power draw", "power.draw.instant"),
    (POWER, "current power limit", "enforced.power.limit"),
    (POWER, "enforced power limit", "enforced.power.limit"),
    (POWER, "power limit", "power.limit"),
    (POWER, "default power limit", "power.default_limit"),
    ("clocks", "sm", "clocks.sm"),
    ("clocks", "graphics", "clocks.gr"),
    ("clocks", "memory", "clocks.mem"),
    ("max clocks", "sm", "clocks.max.sm"),
    ("default applications clocks", "graphics", "clocks.default_applications.graphics"),
];

pub(super) fn recognise(head: &[String], _: &Hints) -> Result<Option<Recognised>, Refusal> {
    let has_totals = head.iter().any(|line| line.contains("Attached GPUs"));
    if !has_totals || !head.iter().any(|line| address_in_heading(line).is_some()) {
        return Ok(None);
    }
    Ok(Some(Recognised {
        throttle_advice: Some(ADVICE),
        is_incidental: true,
        ..Recognised::new(Box::<Query>::default())
    }))
}

#[derive(Default)]
struct Query {
    stamp: Option<Stamp>,
    driver: String,
    gpu: Option<GpuLines>,
}

/// One GPU's lines so far.
#[derive(Default)]
struct GpuLines {
    address: String,
    heading: String,
    fields: Fields,
    /// The lines are of ECC errors since the driver was loaded.
    is_volatile: bool,
    corrected: Option<f64>,
    uncorrected: Option<f64>,
    slowdown_c: Option<u64>,
    is_mig: Option<bool>,
    processes: List<GpuProcess>,
}

impl LogFormat for Query {
    fn observe(
        &mut self,
        line: &str,
        has_newline: bool,
        clock: &mut Clock,
    ) -> Result<Observation, Refusal> {
        if let Some(address) = address_in_heading(line) {
            let earlier = self.finish_gpu();
            self.gpu = Some(GpuLines {
                address: address.to_owned(),
                ..GpuLines::default()
            });
            return Ok(earlier);
        }
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        let key = Vec::from_iter(key.split_whitespace())
            .join(" ")
            .to_lowercase();
        let value = value.trim();
        if !has_newline && value.ends_with(|c: char| c.is_ascii_digit() || c == '.') {
            // It has lost its unit, and perhaps some digits.
            return Ok(Observation::Nothing);
        }
        if key == "timestamp" {
            let earlier = self.finish_gpu();
            self.stamp = clock.read(value, value)?;
            return Ok(earlier);
        }
        if key == "driver version" {
            value.clone_into(&mut self.driver);
        }
        // A value can hold the same words, and is then of the GPU that it stands under.
        if !line.contains(" : ")
            && let Some(error) = ErrorLine::parse(line)
        {
            return Ok(Observation::Error(error));
        }
        let Some(gpu) = &mut self.gpu else {
            return Ok(Observation::Nothing);
        };
        if value.is_empty() && !line.contains(':') {
            gpu.take_heading(key);
        } else if gpu.take_value(&key, value) {
            return Ok(Observation::Part);
        }
        Ok(Observation::Nothing)
    }

    fn finish_row(&mut self) -> Option<Row> {
        match self.finish_gpu() {
            Observation::Row(row) => Some(row),
            _ => None,
        }
    }

    fn for_trial(&self) -> Box<dyn LogFormat> {
        Box::<Query>::default()
    }

    fn no_row_fits(&self, line: u64) -> Refusal {
        Refusal::Content(format!(
            "it is from nvidia-smi -q, but a value above line {line} is not as that prints it"
        ))
    }
}

impl Query {
    fn finish_gpu(&mut self) -> Observation {
        let Some(lines) = self.gpu.take().filter(|lines| !lines.fields.is_empty()) else {
            return Observation::Nothing;
        };
        let gpu = lines.observe(&self.driver);
        Row::of(self.stamp, Vec::from_iter(gpu)).map_or(Observation::Stray, Observation::Row)
    }
}

impl GpuLines {
    fn take_heading(&mut self, heading: String) {
        match heading.as_str() {
            "" => return,
            // A MIG device's counts come first, and the board's replace them.
            "volatile" => (self.corrected, self.uncorrected) = (None, None),
            "processes" | "compute processes" => self.processes = List::Of(Vec::new()),
            _ => {}
        }
        let is_kind_of_error = heading == "single bit" || heading == "double bit";
        self.is_volatile = heading == "volatile" || (self.is_volatile && is_kind_of_error);
        self.heading = match heading.as_str() {
            "power readings" => POWER.to_owned(),
            "clocks throttle reasons" => REASONS.to_owned(),
            _ => heading,
        };
    }

    /// False if it is no field of `--query-gpu`.
    fn take_value(&mut self, key: &str, value: &str) -> bool {
        let is_it = |&&(heading, name, _): &&(&str, &str, &str)| {
            name == key && (heading == ANY || heading == self.heading)
        };
        if let Some((_, _, field)) = FIELDS.iter().find(is_it) {
            let is_width = self.heading == "link width";
            let value = if is_width {
                value.trim_end_matches('x')
            } else {
                value
            };
            self.fields.set(field, value);
            return true;
        }
        match (self.heading.as_str(), key) {
            ("mig mode", "current") if value != "N/A" => self.is_mig = Some(value == "Enabled"),
            (_, "gpu slowdown temp") => {
                self.slowdown_c = value.trim_end_matches([' ', 'C']).parse().ok()
            }
            (_, "processes" | "compute processes") if value == "None" => {
                self.processes = List::Of(Vec::new());
            }
            ("processes" | "compute processes", _) => self.take_process_value(key, value),
            _ if self.is_volatile => self.take_errors(key, value),
            _ => {}
        }
        false
    }

    fn take_errors(&mut self, key: &str, value: &str) {
        let sum = match (self.heading.as_str(), key) {
            ("single bit", "total") => &mut self.corrected,
            ("double bit", "total") => &mut self.uncorrected,
            _ if key.contains(" uncorrectable") => &mut self.uncorrected,
            _ if key.contains(" correctable") => &mut self.corrected,
            _ => return,
        };
        if let Ok(errors) = value.parse::<u32>() {
            *sum.get_or_insert(0.0) += f64::from(errors);
        }
    }

    fn take_process_value(&mut self, key: &str, value: &str) {
        if let ("process id", Ok(pid)) = (key, value.parse()) {
            processes::append(&mut self.processes, processes::process(pid));
        }
        let List::Of(listed) = &mut self.processes else {
            return;
        };
        match (key, listed.last_mut()) {
            ("type", Some(process)) => processes::set_kind(process, value),
            ("name", Some(process)) => processes::set_name(process, value),
            ("used gpu memory", Some(process)) => process.memory_bytes = mebibytes(value),
            _ => {}
        }
    }

    fn observe(mut self, driver: &str) -> Option<GpuObservation> {
        self.fields.set("driver_version", driver);
        self.fields.set("pci.bus_id", &self.address);
        let mut gpu = self.fields.observe()?;
        for (metric, errors) in [
            (Metric::EccCorrected, self.corrected),
            (Metric::EccUncorrected, self.uncorrected),
        ] {
            if let Some(errors) = errors {
                gpu.sample.readings.set(metric, errors);
            }
        }
        gpu.device.gpu_temperature_slowdown_c = self.slowdown_c;
        gpu.device.gpu_mig_mode = self.is_mig;
        gpu.sample.processes = self.processes;
        // People blank out UUIDs before they share a log.
        gpu.identity = Some(self.address);
        Some(gpu)
    }
}

/// From `GPU 00000000:3B:00.0`.
fn address_in_heading(line: &str) -> Option<&str> {
    let address = line.trim().strip_prefix("GPU")?.trim_start();
    Device::pci_address(address).map(|_| address)
}

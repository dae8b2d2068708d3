//! How the machines of two sides are set.

use std::collections::BTreeMap;

use serde::Serialize;

use super::sides::{Runs, Sides};
use crate::analysis::result::{Analysis, GpuSummary, RunOverview};
use crate::format::{Metric, Unit};
use crate::text::{quantity, shell_line, shorten};

const LONGEST_LIST: usize = 500;

/// A setting that differs between the sides.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Setting {
    pub(crate) name: &'static str,
    /// The distinct values, between commas.
    a: String,
    b: String,
    #[serde(skip)]
    pub(super) effect: Effect,
    /// Of a side that has one value, if that is an amount.
    #[serde(skip)]
    amounts: Sides<Option<Amount>>,
}

/// What a difference in a setting can do to a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Effect {
    /// It is worth knowing, and no measured cause.
    Context,
    /// It may slow either side by any amount.
    Anything,
    /// It may slow what the host does while the GPU waits.
    HostSpeed,
    /// It works through the clock, which is measured.
    Clock,
}

#[derive(Clone, Copy, Debug)]
struct Amount {
    unit: Unit,
    value: f64,
}

impl Setting {
    pub(super) fn sentence(&self) -> String {
        let subject = match self.name {
            POWER_LIMIT => "The power limit",
            LOCKED_CLOCK => "The clock's lock",
            name => name,
        };
        let Sides { a, b } = self.values_in_units();
        format!("{subject} went from {a} to {b}.")
    }

    pub(crate) fn values_in_units(&self) -> Sides<String> {
        let in_units = |amount: Option<Amount>, text: &str| match amount {
            Some(amount) => quantity(amount.unit, amount.value),
            None => text.to_owned(),
        };
        Sides {
            a: in_units(self.amounts.a, &self.a),
            b: in_units(self.amounts.b, &self.b),
        }
    }
}

/// A setting of one GPU, run or job.
enum Value {
    /// It was not recorded.
    Unknown,
    Text(String),
    Amount(Amount),
}

impl Value {
    fn text(value: Option<impl ToString>) -> Value {
        match value {
            Some(value) => Value::Text(value.to_string()),
            None => Value::Unknown,
        }
    }

    fn amount(unit: Unit, value: Option<u64>) -> Value {
        match value {
            Some(value) => Value::Amount(Amount {
                unit,
                value: value as f64,
            }),
            None => Value::Unknown,
        }
    }

    /// For what would have been recorded, had it been set.
    fn or_unset(self) -> Value {
        match self {
            Value::Unknown => Value::Text("none".to_owned()),
            known => known,
        }
    }
}

enum Source {
    Gpu(fn(&GpuSummary) -> Value),
    Run(fn(&RunOverview) -> Value),
    Job(fn(&Analysis) -> Value),
}

struct Row {
    /// Frozen: scripts read it.
    name: &'static str,
    effect: Effect,
    source: Source,
}

const fn row(name: &'static str, effect: Effect, source: Source) -> Row {
    Row {
        name,
        effect,
        source,
    }
}

pub(super) const POWER_LIMIT: &str = "gpu_power_limit_mw";
pub(super) const LOCKED_CLOCK: &str = "gpu_clock_locked_mhz";
pub(super) const GPU_NAME: &str = "gpu_name";
pub(super) const GPU_COUNT: &str = "gpu_count";
pub(super) const COMMAND: &str = "command";

const SETTINGS: &[Row] = &[
    row(
        GPU_NAME,
        Effect::Anything,
        Source::Gpu(|gpu| Value::text(gpu.gpu_name.as_ref())),
    ),
    row(
        GPU_COUNT,
        Effect::Anything,
        Source::Job(|job| Value::Text(job.gpus.len().to_string())),
    ),
    row(
        "gpu_driver_version",
        Effect::Anything,
        Source::Gpu(|gpu| Value::text(gpu.device.gpu_driver_version.as_ref())),
    ),
    row(
        "gpu_vbios_version",
        Effect::Context,
        Source::Gpu(|gpu| Value::text(gpu.device.gpu_vbios_version.as_ref())),
    ),
    row(POWER_LIMIT, Effect::Clock, Source::Gpu(power_limit)),
    row(LOCKED_CLOCK, Effect::Clock, Source::Gpu(locked_clock)),
    row(
        "gpu_ecc_mode",
        Effect::Anything,
        Source::Gpu(|gpu| Value::text(gpu.device.gpu_ecc_mode)),
    ),
    row(
        "gpu_mig_mode",
        Effect::Anything,
        Source::Gpu(|gpu| Value::text(gpu.device.gpu_mig_mode)),
    ),
    row(
        "gpu_persistence_mode",
        Effect::Context,
        Source::Gpu(|gpu| Value::text(gpu.device.gpu_persistence_mode)),
    ),
    row(
        "gpu_pcie_max_generation",
        Effect::Anything,
        Source::Gpu(|gpu| Value::text(gpu.device.gpu_pcie_max_generation)),
    ),
    row(
        "gpu_pcie_max_lanes",
        Effect::Anything,
        Source::Gpu(|gpu| Value::text(gpu.device.gpu_pcie_max_lanes)),
    ),
    row(
        "host",
        Effect::Context,
        Source::Run(|run| Value::text(run.host.as_ref())),
    ),
    row(
        "cpu_model",
        Effect::HostSpeed,
        Source::Run(|run| Value::text(run.host_info.cpu_model.as_ref())),
    ),
    row(
        "cpu_count",
        Effect::HostSpeed,
        Source::Run(|run| Value::text(run.host_info.cpu_count)),
    ),
    row(
        "kernel",
        Effect::Context,
        Source::Run(|run| Value::text(run.host_info.kernel.as_ref())),
    ),
    row(
        "cgroup_cpu_limit_cores",
        Effect::HostSpeed,
        Source::Run(cpu_limit),
    ),
    row(
        "cgroup_memory_limit_bytes",
        Effect::HostSpeed,
        Source::Run(memory_limit),
    ),
    row(COMMAND, Effect::Context, Source::Run(command)),
];

/// The limit that held during the run, else the one at its start.
fn power_limit(gpu: &GpuSummary) -> Value {
    match gpu.statistics(Metric::PowerLimit).p50 {
        Some(value) => Value::Amount(Amount {
            unit: Unit::Milliwatts,
            value,
        }),
        None => Value::amount(Unit::Milliwatts, gpu.device.gpu_power_limit_mw),
    }
}

fn locked_clock(gpu: &GpuSummary) -> Value {
    Value::amount(Unit::Megahertz, gpu.gpu_clock_locked_mhz).or_unset()
}

fn cpu_limit(run: &RunOverview) -> Value {
    cgroup_limit(run, Value::text(run.host_info.cgroup_cpu_limit_cores))
}

fn memory_limit(run: &RunOverview) -> Value {
    let bytes = run.host_info.cgroup_memory_limit_bytes;
    cgroup_limit(run, Value::amount(Unit::Bytes, bytes))
}

/// A recording shows a limit if there is one. Another tool's log never does.
fn cgroup_limit(run: &RunOverview, limit: Value) -> Value {
    let is_recording = run.run_id.is_some();
    if is_recording {
        limit.or_unset()
    } else {
        limit
    }
}

fn command(run: &RunOverview) -> Value {
    if run.command.is_empty() {
        return Value::Unknown;
    }
    Value::Text(shell_line(&run.command))
}

/// What only one side knows is no difference.
pub(super) fn differences(sides: Sides<Runs>) -> Vec<Setting> {
    let mut settings = Vec::new();
    for row in SETTINGS {
        let values = sides.map(|repeats| DistinctValues::of(repeats, &row.source));
        if values.a.differ_from(&values.b) {
            settings.push(Setting {
                name: row.name,
                a: values.a.listed(),
                b: values.b.listed(),
                effect: row.effect,
                amounts: values.map(DistinctValues::lone_amount),
            });
        }
    }
    settings
}

/// The settings that can change a job's speed without showing in its clock.
pub(crate) fn hardware_of(job: &Analysis) -> Vec<String> {
    let matters = |row: &&Row| matches!(row.effect, Effect::Anything | Effect::HostSpeed);
    let rows = SETTINGS.iter().filter(matters);
    rows.map(|row| DistinctValues::of(&[job], &row.source).listed())
        .collect()
}

pub(super) fn differs(settings: &[Setting], name: &str) -> bool {
    settings.iter().any(|setting| setting.name == name)
}

/// The lowest that any GPU of the side had.
pub(super) fn lowest_power_limit_mw(runs: Runs) -> Option<f64> {
    let mut limits = Vec::new();
    for gpu in runs.iter().flat_map(|job| &job.gpus) {
        if let Value::Amount(limit) = power_limit(gpu) {
            limits.push(limit.value);
        }
    }
    limits.into_iter().reduce(f64::min)
}

/// The values that a setting has on one side.
#[derive(Default)]
struct DistinctValues {
    by_text: BTreeMap<String, Option<Amount>>,
}

impl DistinctValues {
    fn of(repeats: Runs, source: &Source) -> DistinctValues {
        let mut values = DistinctValues::default();
        for job in repeats {
            match source {
                Source::Gpu(value_of) => values.add(job.gpus.iter().map(value_of)),
                Source::Run(value_of) => values.add(job.runs.iter().map(value_of)),
                Source::Job(value_of) => values.add([value_of(job)]),
            }
        }
        values
    }

    fn add(&mut self, values: impl IntoIterator<Item = Value>) {
        for value in values {
            match value {
                Value::Unknown => continue,
                Value::Text(text) => self.by_text.insert(text, None),
                Value::Amount(amount) => {
                    self.by_text.insert(amount.value.to_string(), Some(amount))
                }
            };
        }
    }

    fn differ_from(&self, other: &DistinctValues) -> bool {
        let are_known = !self.by_text.is_empty() && !other.by_text.is_empty();
        are_known && !self.by_text.keys().eq(other.by_text.keys())
    }

    fn listed(&self) -> String {
        let texts: Vec<&str> = self.by_text.keys().map(String::as_str).collect();
        shorten(&texts.join(", "), LONGEST_LIST)
    }

    fn lone_amount(&self) -> Option<Amount> {
        if self.by_text.len() > 1 {
            return None;
        }
        *self.by_text.values().next()?
    }
}

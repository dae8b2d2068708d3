//! The rules, one to a file. docs/rules.md gives each threshold's reason.

mod clock_drift;
mod foreign_process;
mod gpu_error;
mod hardware_slowdown;
mod host_contention;
mod hot;
mod idle_gpu;
mod incomplete;
mod judgement;
mod low_clock;
mod memory_pressure;
mod not_idle;
mod oom;
mod pcie_link;
mod per_gpu;
mod power_cap;
mod rule;
mod sensor;
mod set;
mod settings_changed;
mod stall;
mod straggler;
mod thermal;

pub(super) use rule::{Occurrence, ProcessList};
pub(crate) use set::RULES;
pub(super) use set::RuleSet;

//! Every kind of evidence, with its rule and its wording.

use super::calendar::Calendar;
use super::clocks::{ClockDrift, Hot, LowClock, SlowLink, Straggler};
use super::faults::{Faults, Stall};
use super::gaps::Gaps;
use super::harm::Harm;
use super::host::{Contention, MachineOutOfMemory, MachineStalls, NotIdle, OomKill};
use super::rule_id::RuleId;
use super::sensors::Sensors;
use super::throttling::{HardwareSlowdown, Heat, HeatKind, LimitMoved, PowerCap};
use super::usage::{FullMemory, Idle, Stranger, UnlistedMemory};
use super::xid::Gravity;
use crate::text::clause;

#[derive(Clone, Debug)]
pub(crate) enum Evidence {
    Gpu(GpuEvidence),
    Host(HostEvidence),
    /// All that a history holds of it.
    Kept {
        rule: RuleId,
        harm: Option<Harm>,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum GpuEvidence {
    Faults(Faults),
    Heat(Heat),
    HardwareSlowdown(HardwareSlowdown),
    Stranger(Stranger),
    UnlistedMemory(UnlistedMemory),
    Stall(Stall),
    Straggler(Straggler),
    ClockDrift(ClockDrift),
    LowClock(LowClock),
    Hot(Hot),
    SlowLink(SlowLink),
    LimitMoved(LimitMoved),
    Sensors(Sensors),
    PowerCap(PowerCap),
    FullMemory(FullMemory),
    Idle(Idle),
}

#[derive(Clone, Debug)]
pub(crate) enum HostEvidence {
    /// Of a GPU that the log does not tell from the others.
    Faults(Faults),
    OomKill(OomKill),
    MachineOutOfMemory(MachineOutOfMemory),
    Contention(Contention),
    MachineStalls(MachineStalls),
    NotIdle(NotIdle),
    Gaps(Gaps),
}

impl Evidence {
    pub(crate) fn rule(&self) -> RuleId {
        match self {
            Evidence::Gpu(evidence) => evidence.rule(),
            Evidence::Host(evidence) => evidence.rule(),
            Evidence::Kept { rule, .. } => *rule,
        }
    }

    fn fault_gravity(&self) -> Option<Gravity> {
        match self {
            Evidence::Gpu(GpuEvidence::Faults(faults))
            | Evidence::Host(HostEvidence::Faults(faults)) => Some(faults.gravity()),
            _ => None,
        }
    }

    pub(crate) fn is_hardware_fault(&self) -> bool {
        self.fault_gravity() == Some(Gravity::Hardware)
    }

    pub(crate) fn is_harmless_heat(&self) -> bool {
        matches!(self, Evidence::Gpu(GpuEvidence::Heat(heat)) if heat.kind != HeatKind::Slowed)
    }

    /// False for what the job brings on itself, and would again. A collective hangs by chance.
    pub(crate) fn is_machines_doing(&self) -> bool {
        let is_the_jobs = matches!(
            self.rule(),
            RuleId::Oom | RuleId::MemoryPressure | RuleId::IdleGpu
        );
        !is_the_jobs && self.fault_gravity() != Some(Gravity::Program)
    }

    /// What it can have cost. `None` where that is not known.
    pub(crate) fn harm(&self) -> Option<Harm> {
        match self {
            Evidence::Gpu(GpuEvidence::SlowLink(link)) => Some(link.harm),
            Evidence::Gpu(GpuEvidence::Stranger(stranger)) => stranger.harm(),
            Evidence::Kept { harm, .. } => *harm,
            _ => self.harm_by_clock(),
        }
    }

    /// What a lowered clock can have cost. `None` for evidence of anything else.
    pub(crate) fn harm_by_clock(&self) -> Option<Harm> {
        let Evidence::Gpu(evidence) = self else {
            return None;
        };
        match evidence {
            GpuEvidence::Heat(heat) if heat.kind == HeatKind::Slowed => Some(heat.harm),
            GpuEvidence::HardwareSlowdown(slowdown) => Some(slowdown.harm()),
            GpuEvidence::Hot(hot) => Some(hot.harm),
            GpuEvidence::LowClock(low) => Some(low.harm),
            GpuEvidence::Straggler(straggler) => Some(straggler.harm),
            GpuEvidence::ClockDrift(drift) => Some(drift.harm),
            _ => None,
        }
    }
}

impl GpuEvidence {
    fn rule(&self) -> RuleId {
        match self {
            Self::Faults(_) => RuleId::GpuError,
            Self::Heat(_) => RuleId::Thermal,
            Self::HardwareSlowdown(_) => RuleId::HardwareSlowdown,
            Self::Stranger(_) | Self::UnlistedMemory(_) => RuleId::ForeignProcess,
            Self::Stall(_) => RuleId::Stall,
            Self::Straggler(_) => RuleId::Straggler,
            Self::ClockDrift(_) => RuleId::ClockDrift,
            Self::LowClock(_) => RuleId::LowClock,
            Self::Hot(_) => RuleId::Hot,
            Self::SlowLink(_) => RuleId::PcieLink,
            Self::LimitMoved(_) => RuleId::SettingsChanged,
            Self::Sensors(_) => RuleId::Sensor,
            Self::PowerCap(_) => RuleId::PowerCap,
            Self::FullMemory(_) => RuleId::MemoryPressure,
            Self::Idle(_) => RuleId::IdleGpu,
        }
    }

    /// `gpu` is its name, such as `GPU 3 on node7`.
    pub(crate) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        match self {
            Self::Faults(evidence) => evidence.message(gpu, calendar),
            Self::Heat(evidence) => evidence.message(gpu, calendar),
            Self::HardwareSlowdown(evidence) => evidence.message(gpu, calendar),
            Self::Stranger(evidence) => evidence.message(gpu, calendar),
            Self::UnlistedMemory(evidence) => evidence.message(gpu),
            Self::Stall(evidence) => evidence.message(gpu, calendar),
            Self::Straggler(evidence) => evidence.message(gpu),
            Self::ClockDrift(evidence) => evidence.message(gpu, calendar),
            Self::LowClock(evidence) => evidence.message(gpu, calendar),
            Self::Hot(evidence) => evidence.message(gpu, calendar),
            Self::SlowLink(evidence) => evidence.message(gpu, calendar),
            Self::LimitMoved(evidence) => evidence.message(gpu, calendar),
            Self::Sensors(evidence) => evidence.message(gpu),
            Self::PowerCap(evidence) => evidence.message(gpu),
            Self::FullMemory(evidence) => evidence.message(gpu, calendar),
            Self::Idle(evidence) => evidence.message(gpu),
        }
    }
}

impl HostEvidence {
    fn rule(&self) -> RuleId {
        match self {
            Self::Faults(_) => RuleId::GpuError,
            Self::OomKill(_) | Self::MachineOutOfMemory(_) => RuleId::Oom,
            Self::Contention(_) | Self::MachineStalls(_) => RuleId::HostContention,
            Self::NotIdle(_) => RuleId::NotIdle,
            Self::Gaps(_) => RuleId::Incomplete,
        }
    }

    /// `host` is its name, if the job has several.
    pub(crate) fn message(&self, host: Option<&str>, calendar: Calendar) -> String {
        match self {
            Self::Faults(evidence) => {
                evidence.message(&format!("A GPU{}", clause(" on ", host)), calendar)
            }
            Self::OomKill(evidence) => evidence.message(host, calendar),
            Self::MachineOutOfMemory(evidence) => evidence.message(host),
            Self::Contention(evidence) => evidence.message(host),
            Self::MachineStalls(evidence) => evidence.message(host),
            Self::NotIdle(evidence) => evidence.message(host),
            Self::Gaps(evidence) => evidence.message(host, calendar),
        }
    }
}

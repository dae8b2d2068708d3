//! The names of the rules.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RuleId {
    GpuError,
    Oom,
    Thermal,
    HardwareSlowdown,
    ForeignProcess,
    Stall,
    Straggler,
    ClockDrift,
    LowClock,
    Hot,
    PcieLink,
    HostContention,
    SettingsChanged,
    NotIdle,
    Incomplete,
    Sensor,
    PowerCap,
    MemoryPressure,
    IdleGpu,
}

impl RuleId {
    /// Of something that happened, and not of a state that can pass.
    pub(crate) fn is_about_an_event(self) -> bool {
        matches!(
            self,
            RuleId::GpuError
                | RuleId::Oom
                | RuleId::SettingsChanged
                | RuleId::NotIdle
                | RuleId::Incomplete
        )
    }

    /// Frozen: scripts name it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            RuleId::GpuError => "gpu-error",
            RuleId::Oom => "oom",
            RuleId::Thermal => "thermal",
            RuleId::HardwareSlowdown => "hardware-slowdown",
            RuleId::ForeignProcess => "foreign-process",
            RuleId::Stall => "stall",
            RuleId::Straggler => "straggler",
            RuleId::ClockDrift => "clock-drift",
            RuleId::LowClock => "low-clock",
            RuleId::Hot => "hot",
            RuleId::PcieLink => "pcie-link",
            RuleId::HostContention => "host-contention",
            RuleId::SettingsChanged => "settings-changed",
            RuleId::NotIdle => "not-idle",
            RuleId::Incomplete => "incomplete",
            RuleId::Sensor => "sensor",
            RuleId::PowerCap => "power-cap",
            RuleId::MemoryPressure => "memory-pressure",
            RuleId::IdleGpu => "idle-gpu",
        }
    }
}

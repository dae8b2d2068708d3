//! What a column can mean.

use crate::format::{Device, Metric, MetricSet, Reasons, Recovery};
use crate::read::log::holds::HoldKind;
use crate::read::log::units::LogUnit;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Time,
    Date,
    Elapsed,
    Phase,
    Index,
    Uuid,
    Serial,
    PciAddress,
    Name,
    Driver,
    /// A host or a run. One file can be of only one.
    Origin,
    /// Our own export's lists, as JSON.
    Processes,
    MigInstances,
    /// With its unit, where neither the header nor the cell names one.
    Reading(Metric, LogUnit),
    /// A fact of the device, with its unit likewise.
    Setting(DeviceSetting, LogUnit),
    /// All throttle reasons.
    Mask,
    /// The bits that the mask can have, in our own export of a log that lacks some.
    ObservableReasons,
    /// One bit of the mask.
    Reason(Reasons),
    /// amd-smi's `THROTTLED`, which names no cause.
    AmdStatus,
    /// For how long a reason held.
    Held(Reasons, HoldKind),
    /// What [`HoldKind::Cycles`] are a part of.
    AllCycles,
    /// What the GPU asks for after a fault, in words.
    RecoveryAction,
    /// Whether it asks for this.
    AsksFor(Recovery),
}

impl Meaning {
    pub(super) fn is_reading(self) -> bool {
        matches!(
            self,
            Meaning::Reading(..) | Meaning::Mask | Meaning::Reason(_) | Meaning::Held(..)
        )
    }

    pub(super) fn metric(self) -> Option<Metric> {
        match self {
            Meaning::Reading(metric, _) => Some(metric),
            _ => None,
        }
    }

    pub(super) fn is_numeric(self) -> bool {
        let is_quantity = matches!(
            self,
            Meaning::Reading(..) | Meaning::Setting(..) | Meaning::Held(..)
        );
        is_quantity || self == Meaning::AllCycles || self.is_time()
    }

    pub(super) fn can_be_in(self, unit: LogUnit) -> bool {
        match self {
            Meaning::Reading(metric, _) => unit.factor_to(metric).is_some(),
            Meaning::Setting(setting, _) => unit.factor_to(setting.metric()).is_some(),
            Meaning::Time | Meaning::Elapsed | Meaning::Held(_, HoldKind::Time) => {
                unit.ticks_per_s().is_some()
            }
            _ => false,
        }
    }

    /// And not of the whole row.
    pub(super) fn is_of_a_gpu(self) -> bool {
        match self {
            Meaning::Reading(metric, _) => MetricSet::GPU.has(metric),
            Meaning::Phase | Meaning::Driver | Meaning::Origin => false,
            _ => !self.is_time(),
        }
    }

    pub(super) fn is_time(self) -> bool {
        matches!(self, Meaning::Time | Meaning::Date | Meaning::Elapsed)
    }

    pub(super) fn names_a_gpu(self) -> bool {
        matches!(self, Meaning::Index | Meaning::Uuid | Meaning::PciAddress)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DeviceSetting {
    TopClock,
    DefaultClock,
    DefaultPowerLimit,
    TopPcieGeneration,
    MostPcieLanes,
}

impl DeviceSetting {
    /// The metric whose unit and range it shares.
    pub(super) fn metric(self) -> Metric {
        match self {
            DeviceSetting::TopClock | DeviceSetting::DefaultClock => Metric::ClockSm,
            DeviceSetting::DefaultPowerLimit => Metric::Power,
            DeviceSetting::TopPcieGeneration => Metric::PcieGeneration,
            DeviceSetting::MostPcieLanes => Metric::PcieLanes,
        }
    }

    pub(super) fn field_of(self, device: &mut Device) -> &mut Option<u64> {
        match self {
            DeviceSetting::TopClock => &mut device.gpu_clock_sm_max_mhz,
            DeviceSetting::DefaultClock => &mut device.gpu_clock_sm_default_mhz,
            DeviceSetting::DefaultPowerLimit => &mut device.gpu_power_limit_default_mw,
            DeviceSetting::TopPcieGeneration => &mut device.gpu_pcie_max_generation,
            DeviceSetting::MostPcieLanes => &mut device.gpu_pcie_max_lanes,
        }
    }
}

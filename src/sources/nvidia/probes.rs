//! The table of what is asked of an NVIDIA GPU at a tick.

use nvml_wrapper::enum_wrappers::device::{Clock, PcieUtilCounter};

use super::failure::Failure;
use super::fields::Fields;
use super::gpm::{self, Gpm};
use super::gpu::Gpu;
use super::memory::MemoryReader;
use super::mig;
use super::peak::Peak;
use super::processes::ProcessLister;
use crate::format::{Group, List, Metric, Sample};
use crate::sources::reading::GpuReading;
use crate::sources::sweep::Sweep;
use crate::sources::vendor::Part;

/// Readings that succeed or fail together, usually by one driver call.
pub(super) struct Probe {
    pub(super) group: Group,
    pub(super) gives: Gives,
    pub(super) read: fn(&Gpu, &mut Readers, &mut GpuReading, &mut Sweep) -> Result<(), Failure>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Gives {
    Metrics(&'static [Metric]),
    Reasons,
    Processes,
    Mig,
}

/// What one GPU's probes keep from tick to tick.
pub(super) struct Readers {
    fields: Fields,
    gpm: Gpm,
    memory: MemoryReader,
    pub(super) peak: Peak,
    processes: ProcessLister,
}

/// The other groups are the core.
pub(super) const EXTRAS: &[Group] = &[
    Group::Processes,
    Group::Details,
    Group::Mig,
    Group::Peak,
    Group::Link,
    Group::Gpm,
    Group::PcieProbe,
];

/// A probe for one metric: its group, its name, and how its value is got.
macro_rules! one {
    ($group:ident $metric:ident, $read:expr) => {
        Probe {
            group: Group::$group,
            gives: Gives::Metrics(&[Metric::$metric]),
            read: |gpu, readers, reading, _| {
                let read: fn(&Gpu, &mut Readers) -> Result<f64, Failure> = $read;
                let value = read(gpu, readers)?;
                reading.sample.readings.set(Metric::$metric, value);
                Ok(())
            },
        }
    };
}

/// The core is in order of importance, since a read may be cut short.
pub(super) const PROBES: &[Probe] = &[
    one!(Energy Energy, |gpu, _| Ok(gpu.device.total_energy_consumption()? as f64)),
    one!(Core Power, |gpu, _| Ok(gpu.device.power_usage()?.into())),
    // One query, from which the rest of its group takes its values.
    Probe {
        group: Group::Counters,
        gives: Gives::Metrics(&[]),
        read: |gpu, readers, reading, _| readers.fields.fetch(gpu, reading),
    },
    one!(Counters MemoryTemperature, |_, readers| readers.fields.memory_temperature_c()),
    one!(Counters PowerThrottle, |gpu, readers| readers.fields.power_throttle_ms(gpu)),
    one!(Counters ThermalThrottle, |gpu, readers| readers.fields.thermal_throttle_ms(gpu)),
    one!(Counters PowerBrake, |_, readers| readers.fields.power_brake_ms()),
    one!(Counters EccCorrected, |gpu, readers| readers.fields.ecc_corrected(gpu)),
    one!(Counters EccUncorrected, |gpu, readers| readers.fields.ecc_uncorrected(gpu)),
    one!(Counters PcieReplays, |gpu, readers| readers.fields.pcie_replays(gpu)),
    Probe {
        group: Group::Reasons,
        gives: Gives::Reasons,
        read: |gpu, _, reading, _| {
            reading.sample.gpu_throttle_reasons = Some(gpu.throttle_reasons()?.bits());
            Ok(())
        },
    },
    Probe {
        group: Group::Core,
        gives: Gives::Metrics(&[Metric::Utilization, Metric::MemoryUtilization]),
        read: |gpu, _, reading, _| gpu.read_utilization(&mut reading.sample.readings),
    },
    one!(Core ClockSm, |gpu, _| gpu.clock_mhz(Clock::SM)),
    one!(Core Temperature, |gpu, _| gpu.temperature_c()),
    one!(Core ClockMemory, |gpu, _| gpu.clock_mhz(Clock::Memory)),
    Probe {
        group: Group::Core,
        gives: Gives::Metrics(&[
            Metric::MemoryUsed,
            Metric::MemoryTotal,
            Metric::MemoryReserved,
        ]),
        read: |gpu, readers, reading, _| readers.memory.read(gpu, &mut reading.sample.readings),
    },
    one!(Details PowerLimit, |gpu, _| Ok(gpu.device.enforced_power_limit()?.into())),
    one!(Details Fan, |gpu, _| gpu.fan_pct()),
    one!(Details Pstate, |gpu, _| gpu.pstate()),
    Probe {
        group: Group::Peak,
        gives: Gives::Metrics(&[Metric::PowerPeak]),
        read: |gpu, readers, reading, sweep| {
            readers.peak.read(gpu, &mut reading.sample.readings, sweep)
        },
    },
    one!(Link PcieGeneration, |gpu, _| Ok(gpu.device.current_pcie_link_gen()?.into())),
    one!(Link PcieLanes, |gpu, _| Ok(gpu.device.current_pcie_link_width()?.into())),
    Probe {
        group: Group::Gpm,
        gives: Gives::Metrics(&gpm::METRICS),
        read: |gpu, readers, reading, sweep| {
            readers.gpm.read(gpu, &mut reading.sample.readings, sweep)
        },
    },
    one!(PcieProbe PcieTx, |gpu, _| gpu.pcie_bytes_per_s(PcieUtilCounter::Send)),
    one!(PcieProbe PcieRx, |gpu, _| gpu.pcie_bytes_per_s(PcieUtilCounter::Receive)),
    Probe {
        group: Group::Processes,
        gives: Gives::Processes,
        read: |gpu, readers, reading, sweep| {
            let lister = &mut readers.processes;
            lister.read(gpu, &mut readers.memory, &mut reading.sample, sweep)
        },
    },
    Probe {
        group: Group::Mig,
        gives: Gives::Mig,
        read: |gpu, _, reading, sweep| {
            reading.sample.mig = List::Of(mig::instances(gpu, sweep)?);
            Ok(())
        },
    },
];

impl Probe {
    pub(super) fn is_in(&self, part: Part) -> bool {
        match part {
            Part::Core => !EXTRAS.contains(&self.group),
            Part::Energy => self.group == Group::Energy,
            Part::Power => self.gives == Gives::Metrics(&[Metric::Power]),
            Part::Counters => self.group == Group::Counters,
            Part::Extra(group) => self.group == group,
        }
    }
}

impl Gives {
    pub(super) fn keys(self) -> Vec<&'static str> {
        match self {
            Gives::Metrics(metrics) => metrics.iter().map(|metric| metric.key()).collect(),
            Gives::Reasons => vec!["gpu_throttle_reasons"],
            Gives::Processes => vec!["gpu_processes"],
            Gives::Mig => vec!["gpu_mig"],
        }
    }

    /// Makes its keys null.
    pub(super) fn fail(self, sample: &mut Sample) {
        match self {
            Gives::Metrics(metrics) => {
                for &metric in metrics {
                    sample.readings.fail(metric);
                }
            }
            Gives::Reasons => sample.gpu_throttle_reasons = None,
            Gives::Processes => sample.processes = List::Failed,
            Gives::Mig => sample.mig = List::Failed,
        }
    }
}

impl Readers {
    pub(super) fn new(gpu: &Gpu) -> Readers {
        Readers {
            fields: Fields::default(),
            gpm: Gpm::new(gpu.handle.driver),
            memory: MemoryReader::default(),
            peak: Peak::default(),
            processes: ProcessLister::default(),
        }
    }
}

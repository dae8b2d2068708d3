//! What a history keeps of a job's GPUs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::result::{GpuSummary, Holdback, Statistics, ThrottledTime};
use crate::format::{Device, Metric};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct KeptGpus {
    gpus: Vec<KeptGpu>,
    /// Each different one once, since most GPUs of a job are set alike.
    devices: Vec<Device>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct KeptGpu {
    host: Option<String>,
    uuid: Option<String>,
    /// Its place among `devices`.
    device: usize,
    loaded_s: Option<f64>,
    throttled_s: ThrottledTime,
    clock_mhz: Option<f64>,
    locked_mhz: Option<u64>,
    /// These three are means.
    power_mw: Option<f64>,
    utilization_pct: Option<f64>,
    dram_activity_pct: Option<f64>,
    /// The median.
    limit_mw: Option<f64>,
    hottest_c: Option<f64>,
}

impl KeptGpus {
    pub(super) fn of(gpus: &[GpuSummary]) -> KeptGpus {
        let mut kept = KeptGpus::default();
        for gpu in gpus {
            let device = kept.place_of(settings_of(gpu));
            kept.gpus.push(KeptGpu {
                host: gpu.host.clone(),
                uuid: gpu.gpu_uuid.clone(),
                device,
                loaded_s: gpu.loaded_s,
                throttled_s: gpu.throttled_s,
                clock_mhz: gpu.busy_clock_mhz,
                locked_mhz: gpu.gpu_clock_locked_mhz,
                power_mw: gpu.statistics(Metric::Power).mean,
                utilization_pct: gpu.statistics(Metric::Utilization).mean,
                dram_activity_pct: gpu.statistics(Metric::DramActivity).mean,
                limit_mw: gpu.statistics(Metric::PowerLimit).p50,
                hottest_c: gpu.statistics(Metric::Temperature).max,
            });
        }
        kept
    }

    fn place_of(&mut self, device: Device) -> usize {
        let known = self.devices.iter().position(|other| *other == device);
        known.unwrap_or_else(|| {
            self.devices.push(device);
            self.devices.len() - 1
        })
    }

    pub(super) fn into_summaries(self) -> Vec<GpuSummary> {
        let mut summaries = Vec::new();
        for gpu in self.gpus {
            let device = self.devices.get(gpu.device).cloned().unwrap_or_default();
            summaries.push(GpuSummary {
                metrics: gpu.metrics(),
                host: gpu.host,
                gpu_index: 0,
                gpu_uuid: gpu.uuid,
                gpu_name: device.gpu_name.clone(),
                samples: 0,
                covered_s: None,
                loaded_s: gpu.loaded_s,
                energy_j: None,
                energy_source: None,
                throttled_s: gpu.throttled_s,
                busy_clock_mhz: gpu.clock_mhz,
                gpu_clock_locked_mhz: gpu.locked_mhz,
                memory_pressure: None,
                device,
                holdback: Holdback::default(),
                partly_read: Vec::new(),
            });
        }
        summaries
    }
}

impl KeptGpu {
    fn metrics(&self) -> BTreeMap<String, Statistics> {
        let none = Statistics::default();
        let with_mean = |mean| Statistics { mean, ..none };
        let metrics = [
            (Metric::Power, with_mean(self.power_mw)),
            (Metric::Utilization, with_mean(self.utilization_pct)),
            (Metric::DramActivity, with_mean(self.dram_activity_pct)),
            (
                Metric::PowerLimit,
                Statistics {
                    p50: self.limit_mw,
                    ..none
                },
            ),
            (
                Metric::Temperature,
                Statistics {
                    max: self.hottest_c,
                    ..none
                },
            ),
        ];
        metrics
            .map(|(metric, statistics)| (metric.key().to_owned(), statistics))
            .into()
    }
}

/// Those that `compare` looks at.
fn settings_of(gpu: &GpuSummary) -> Device {
    let device = &gpu.device;
    Device {
        gpu_name: gpu.gpu_name.clone(),
        gpu_driver_version: device.gpu_driver_version.clone(),
        gpu_vbios_version: device.gpu_vbios_version.clone(),
        gpu_power_limit_mw: device.gpu_power_limit_mw,
        gpu_ecc_mode: device.gpu_ecc_mode,
        gpu_mig_mode: device.gpu_mig_mode,
        gpu_persistence_mode: device.gpu_persistence_mode,
        gpu_pcie_max_generation: device.gpu_pcie_max_generation,
        gpu_pcie_max_lanes: device.gpu_pcie_max_lanes,
        ..Device::default()
    }
}

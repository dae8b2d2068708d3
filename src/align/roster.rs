//! The job's hosts and GPUs. One that several runs recorded is one, and its time counts once.

use std::collections::HashMap;

use crate::format::Device;

/// Enough to list in an error.
const MOST_UNSELECTED: usize = 4096;

/// Hosts are numbered from 0 in the order in which they were met.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HostId(usize);

/// The selected GPUs are numbered likewise, across hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GpuId(usize);

impl HostId {
    pub(crate) fn index(self) -> usize {
        self.0
    }
}

impl GpuId {
    pub(crate) fn index(self) -> usize {
        self.0
    }
}

/// How far runs have counted a GPU.
#[derive(Clone, Copy)]
pub(super) struct Counted {
    pub(super) in_totals: f64,
    /// A run without marks leaves the GPU's energy to the phases of one that has them.
    pub(super) in_phases: f64,
}

#[derive(Clone)]
pub(super) struct GpuEntry {
    pub(super) device: Device,
    pub(super) counted: Counted,
    /// The number of the latest run that recorded it.
    last_run: u64,
}

#[derive(Clone, Default)]
pub(super) struct Roster {
    host_ids: HashMap<String, HostId>,
    /// How far runs have counted each host.
    hosts_counted: Vec<f64>,
    gpu_ids: HashMap<String, GpuId>,
    gpus: Vec<GpuEntry>,
    /// Those that `--gpu` leaves out, once for each run.
    unselected: Vec<Device>,
}

impl Roster {
    pub(super) fn enrol_host(&mut self, name: &str) -> HostId {
        if let Some(&id) = self.host_ids.get(name) {
            return id;
        }
        let id = HostId(self.hosts_counted.len());
        self.host_ids.insert(name.to_owned(), id);
        self.hosts_counted.push(f64::NEG_INFINITY);
        id
    }

    pub(super) fn host_counted(&mut self, host: HostId) -> &mut f64 {
        &mut self.hosts_counted[host.0]
    }

    /// To be called once for each GPU of run number `run`.
    pub(super) fn enrol_gpu(&mut self, host: HostId, device: &Device, run: u64) -> GpuId {
        let mut identity = identity(host, device);
        // Within a run two indices are two GPUs, whatever else they claim to share.
        if let Some(id) = self.gpu_ids.get(&identity)
            && self.gpus[id.0].last_run == run
        {
            identity += &format!(" {}", device.gpu_index);
        }
        if let Some(&id) = self.gpu_ids.get(&identity) {
            self.gpus[id.0].last_run = run;
            return id;
        }
        let id = GpuId(self.gpus.len());
        self.gpu_ids.insert(identity, id);
        self.gpus.push(GpuEntry {
            device: device.clone(),
            counted: Counted {
                in_totals: f64::NEG_INFINITY,
                in_phases: f64::NEG_INFINITY,
            },
            last_run: run,
        });
        id
    }

    pub(super) fn gpu(&mut self, id: GpuId) -> &mut GpuEntry {
        &mut self.gpus[id.0]
    }

    pub(super) fn leave_out(&mut self, device: Device) {
        if self.unselected.len() < MOST_UNSELECTED {
            self.unselected.push(device);
        }
    }

    pub(super) fn unselected_gpus(&self) -> usize {
        self.unselected.len()
    }

    /// Selected or not, by index.
    pub(super) fn devices(&self) -> Vec<&Device> {
        let mut devices: Vec<&Device> = self.gpus.iter().map(|gpu| &gpu.device).collect();
        devices.extend(&self.unselected);
        devices.sort_by_key(|device| device.gpu_index);
        devices
    }
}

/// The most lasting name that the device has.
fn identity(host: HostId, device: &Device) -> String {
    if let Some(uuid) = &device.gpu_uuid {
        return uuid.clone();
    }
    match &device.gpu_pci_address {
        Some(address) => format!("{} {address}", host.0),
        None => format!("{} {}", host.0, device.gpu_index),
    }
}

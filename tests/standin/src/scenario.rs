//! The keys of a scenario.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use crate::Code;

#[derive(Deserialize)]
#[serde(default)]
pub(crate) struct Driver {
    pub gpus: usize,
    pub driver: String,
    /// Makes UUIDs differ between simulated hosts.
    pub seed: u32,
    pub init_error: Code,
    pub init_delay_s: f64,
    pub init_prints: bool,
    pub init_crashes: bool,
    /// A file that gets the name of every call.
    pub call_log: Option<PathBuf>,
}

impl Default for Driver {
    fn default() -> Self {
        Driver {
            gpus: 1,
            driver: "580.95.05".into(),
            seed: 0,
            init_error: 0,
            init_delay_s: 0.0,
            init_prints: false,
            init_crashes: false,
            call_log: None,
        }
    }
}

#[derive(Clone, Deserialize)]
#[serde(default)]
pub(crate) struct Gpu {
    pub name: String,
    /// As R555 under WSL2 does.
    pub garbles_name: bool,
    pub utilization: u32,
    /// By default, half of `utilization`.
    pub memory_utilization: Option<u32>,
    /// What the load would draw. Above `limit_w`, the clock gives way and the cap's bit is set.
    pub power_w: f64,
    pub limit_w: f64,
    pub clock_mhz: u32,
    pub locked_mhz: Option<u32>,
    pub temperature_c: u32,
    pub reasons: u64,
    /// By default, what its processes hold, the hidden ones too.
    pub memory_used_mib: Option<u64>,
    /// 0 is how Jetson Orin answers.
    pub memory_total_mib: u64,
    pub fan_pct: Option<u32>,
    pub ecc_uncorrected: u64,
    /// The energy counter runs this much faster than the power says.
    pub energy_scale: f64,
    /// The counter moves only this often. An H200's does every 0.1 s.
    pub energy_step_s: Option<f64>,
    pub has_gpm: bool,
    /// By default, 0.4 of `utilization`.
    pub dram_activity_pct: Option<f64>,
    /// GPM answers NaN, as a success.
    pub blanks_gpm: bool,
    /// 1 asks for a reset, 2 for a reboot, 3 and 4 to be drained. All readings go on.
    pub recovery_action: u32,
    /// The types of event that it refuses to register, as a mask.
    pub refused_events: u64,
    /// Entries of the process lists are 32 bytes long, where the header says 24.
    pub widens_process_entries: bool,
    /// How long each call takes, by its name as for `errors`.
    pub call_s: BTreeMap<String, f64>,
    pub processes: Vec<Process>,
    /// A new process appears this often, and the last one ends.
    pub churn_s: Option<f64>,
    /// Slots, with holes, each with its memory in use in MiB.
    pub mig: Option<Vec<Option<u64>>>,
    /// Return codes, by the call's name without `nvmlDeviceGet`; `*` stands for all.
    pub errors: BTreeMap<String, Code>,
    /// A call that does not return while this is set.
    pub hangs_in: Option<String>,
    pub crashes_in: Option<String>,
    /// Whether settings may be changed.
    pub is_root: bool,
}

impl Default for Gpu {
    fn default() -> Self {
        Gpu {
            name: "Simulated H100".into(),
            garbles_name: false,
            utilization: 0,
            memory_utilization: None,
            power_w: 70.0,
            limit_w: 700.0,
            clock_mhz: 1980,
            locked_mhz: None,
            temperature_c: 35,
            reasons: 0,
            memory_used_mib: None,
            memory_total_mib: 81_559,
            fan_pct: None,
            ecc_uncorrected: 0,
            energy_scale: 1.0,
            energy_step_s: None,
            has_gpm: true,
            dram_activity_pct: None,
            blanks_gpm: false,
            recovery_action: 0,
            refused_events: 0,
            widens_process_entries: false,
            call_s: BTreeMap::new(),
            processes: Vec::new(),
            churn_s: None,
            mig: None,
            errors: BTreeMap::new(),
            hangs_in: None,
            crashes_in: None,
            is_root: true,
        }
    }
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Process {
    /// `None` stands for the recorded command, once it runs.
    pub pid: Option<u32>,
    /// `graphics`, `mps`, or else compute.
    pub kind: String,
    /// `None` is "not available", as under WSL2.
    pub memory_mib: Option<u64>,
    pub utilization: u32,
    /// In another pid namespace: the lists leave it out, but the utilization samples do not.
    pub is_hidden: bool,
}

impl Gpu {
    pub fn is_capped(&self) -> bool {
        self.power_w > self.limit_w && self.power_w < 1e4
    }

    pub fn power_mw(&self) -> f64 {
        1e3 * if self.is_capped() {
            self.limit_w
        } else {
            self.power_w
        }
    }

    pub fn sm_clock_mhz(&self) -> u32 {
        let share = if self.is_capped() {
            (self.limit_w / self.power_w).sqrt()
        } else {
            1.0
        };
        (f64::from(self.locked_mhz.unwrap_or(self.clock_mhz)) * share) as u32
    }

    pub fn mask(&self) -> u64 {
        // A process keeps a real GPU awake, even while it gives it no work.
        let is_asleep = self.utilization == 0 && self.processes.is_empty();
        self.reasons | if self.is_capped() { 0x4 } else { 0 } | u64::from(is_asleep)
    }
}

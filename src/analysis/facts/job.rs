//! The job's GPUs, hosts, runs and events, and how to name them.

use super::coverage::Coverage;
use super::gpu::Gpu;
use super::holes::Holes;
use super::host::Host;
use super::run::RunFacts;
use crate::align::{GpuId, HostId, RunHeading};
use crate::analysis::result::Happening;
use crate::analysis::stats::MetricStats;
use crate::analysis::thresholds::Thresholds;
use crate::format::{Account, Device, EventKind, Metric, Readings, Unwatched};

/// Of the first events, and of the last.
const EVENTS_KEPT: usize = 100;

#[derive(Clone, Default)]
pub(crate) struct Facts {
    /// By id.
    pub(crate) gpus: Vec<Gpu>,
    /// By id.
    pub(crate) hosts: Vec<Host>,
    /// Those that have ended.
    pub(crate) runs: Vec<RunFacts>,
    /// Of all hosts together.
    pub(crate) host_metrics: MetricStats,
    pub(crate) events: Vec<Happening>,
    /// How many `--gpu` leaves out.
    pub(crate) unselected_gpus: usize,
    /// Records that a live analysis was too slow to take.
    pub(crate) missed_records: u64,
    pub(crate) account: Account,
}

impl Facts {
    /// Adds the run's host if it is new.
    pub(crate) fn meet_host(&mut self, run: &RunHeading) {
        if run.host.index() < self.hosts.len() {
            return;
        }
        self.hosts.push(Host {
            id: run.host,
            name: run.host_name.to_owned(),
            is_named: run.line.is_some_and(|line| line.host.is_some()),
            cpu_count: run.line.and_then(|line| line.host_info.cpu_count),
            observed_s: 0.0,
            totals: Readings::default(),
            holes: Holes::default(),
            coverage: Coverage::default(),
        });
    }

    /// Adds the GPU if it is new.
    pub(crate) fn meet_gpu(
        &mut self,
        id: GpuId,
        host: HostId,
        device: &Device,
        thresholds: &Thresholds,
    ) {
        if id.index() == self.gpus.len() {
            self.gpus
                .push(Gpu::new(id, host, device.clone(), thresholds));
        }
    }

    pub(crate) fn gpu_mut(&mut self, id: GpuId) -> &mut Gpu {
        &mut self.gpus[id.index()]
    }

    /// Once all runs have ended. A rank that ended between two repeats of a phase missed the later.
    pub(crate) fn extend_views(&mut self) {
        /// Ranks do not end at one moment.
        const SKEW_S: f64 = 2.0;
        let last_times = self.runs.iter().filter_map(|run| run.view.last_time);
        let window_end = last_times.fold(f64::NEG_INFINITY, f64::max);
        for run in &mut self.runs {
            run.view.reaches_end |= run.span.is_some_and(|span| span.to + SKEW_S < window_end);
        }
    }

    pub(crate) fn add_event(&mut self, happening: Happening) {
        if self.events.len() == 2 * EVENTS_KEPT {
            self.events.remove(EVENTS_KEPT);
        }
        self.events.push(happening);
    }

    /// The message of the first event that is of one of these kinds.
    pub(crate) fn first_message(&self, kinds: &[EventKind]) -> Option<&String> {
        for Happening { event, .. } in &self.events {
            if event.kind().is_some_and(|kind| kinds.contains(&kind)) {
                return Some(&event.message);
            }
        }
        None
    }

    /// The first error that cost data.
    pub(crate) fn first_error(&self) -> Option<&String> {
        self.runs.iter().find_map(|run| run.error.as_ref())
    }

    /// The share of its time in which this was read, on the host where that is least.
    pub(crate) fn least_share_read_on_hosts(&self, metric: Metric) -> f64 {
        // A host's readings can end while its GPUs' go on.
        let mut whole_s: Vec<f64> = self
            .hosts
            .iter()
            .map(|host| host.coverage.seconds())
            .collect();
        for gpu in &self.gpus {
            let seconds = &mut whole_s[gpu.host.index()];
            *seconds = seconds.max(gpu.observed_s);
        }
        let mut least: Option<f64> = None;
        for (host, whole_s) in self.hosts.iter().zip(whole_s) {
            if whole_s > 0.0 {
                let share = host.coverage.read_s(metric) / whole_s;
                least = Some(least.unwrap_or(1.0).min(share));
            }
        }
        least.unwrap_or(0.0)
    }

    /// A time of the job in seconds since 1970, if this host's recording has dates.
    pub(crate) fn unix_at(&self, host: HostId, time: f64) -> Option<f64> {
        let run = self
            .runs
            .iter()
            .find(|run| run.host == host && run.span.is_some())?;
        let unix = run.overview.unix? + time - run.span?.from;
        Some((unix * 1e6).round() / 1e6)
    }

    /// The job's time 0 in seconds since 1970, if it has dates.
    pub(crate) fn origin_unix(&self) -> Option<f64> {
        self.hosts
            .iter()
            .find_map(|host| self.unix_at(host.id, 0.0))
    }

    /// The value of a `host` key. A file stands for its host only among several.
    pub(crate) fn host_name(&self, id: HostId) -> Option<String> {
        let host = &self.hosts[id.index()];
        if host.is_named || self.hosts.len() > 1 {
            Some(host.name.clone())
        } else {
            None
        }
    }

    /// Its name, if the job has others to tell it from.
    pub(crate) fn host_among_several(&self, id: HostId) -> Option<&str> {
        if self.hosts.len() > 1 {
            Some(&self.hosts[id.index()].name)
        } else {
            None
        }
    }

    /// `GPU 3`, or `GPU 3 on node7`.
    pub(crate) fn label(&self, gpu: &Gpu) -> String {
        let neighbours = self.gpus.iter().filter(|other| other.host == gpu.host);
        let name = gpu.device.name_among(neighbours.map(|other| &other.device));
        match self.host_among_several(gpu.host) {
            Some(host) => format!("GPU {name} on {host}"),
            None => format!("GPU {name}"),
        }
    }

    /// `GPU 3`, or `GPU 3 and 6 more`, for the GPUs that `is_meant` picks. `None` if there are none.
    pub(crate) fn name_those(&self, is_meant: impl Fn(&Gpu) -> bool) -> Option<String> {
        let mut meant = self.gpus.iter().filter(|gpu| is_meant(gpu));
        let first = self.label(meant.next()?);
        match meant.count() {
            0 => Some(first),
            more => Some(format!("{first} and {more} more")),
        }
    }

    /// Says so if some GPU's driver would not have reported these faults.
    pub(crate) fn unwatched(&self, what: Unwatched) -> Option<String> {
        let gpus =
            self.name_those(|gpu| gpu.device.unsupported.iter().any(|key| key == what.key()))?;
        Some(format!(
            "{} could not be watched on {gpus}",
            what.in_words()
        ))
    }
}

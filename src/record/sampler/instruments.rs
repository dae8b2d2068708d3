//! Taking one tick's readings, of the GPUs and the host.

use std::time::{Duration, Instant};

use super::host::HostReader;
use crate::format::{HostInfo, List, Readings, Sample};
use crate::record::clock::Moment;
use crate::record::config::Config;
use crate::record::gpus::{Choice, Fleet, Round};
use crate::record::journal::Journal;
use crate::record::resume::Resume;
use crate::sources::host::{Host, Owners};

/// The least that a recording's times can differ by.
const TIME_STEP: Duration = Duration::from_micros(1);

pub(super) struct Instruments {
    pub(super) fleet: Fleet,
    host: HostReader,
    owners: Owners,
    /// Processes outside our container are in no GPU's list.
    pub(super) may_miss_processes: bool,
    /// When the last reading was taken. No tick is dated before it.
    read_until: Instant,
}

/// A tick whose GPUs are being read.
pub(super) struct OpenTick {
    pub(super) round: Round,
    pub(super) opened: Instant,
    pub(super) is_cut: bool,
    at: Moment,
    host: Readings,
}

pub(super) struct Tick {
    pub(super) at: Moment,
    /// Never empty: without a GPU there is one, for the host's readings.
    pub(super) samples: Vec<Sample>,
    pub(super) host: Readings,
}

impl Instruments {
    /// The drivers start in the background, while the host is described.
    pub(super) fn open(config: &Config, resume: &Resume) -> (Instruments, HostInfo) {
        let read_until = Instant::now();
        let choice = Choice {
            selector: config.gpus.clone(),
            vendors_skipped: resume.vendors_skipped,
        };
        let earlier = resume.written.gpus.clone();
        let fleet = Fleet::open(&config.sources, choice, earlier, config.interval);
        let mut host = Host::open(&config.sources, &config.job);
        let host_info = host.describe(&config.sources);
        let instruments = Instruments {
            fleet,
            host: HostReader::new(host, &resume.written.host_totals),
            owners: Owners::new(&config.job),
            may_miss_processes: host_info.is_in_pid_namespace(),
            read_until,
        };
        (instruments, host_info)
    }

    /// Sets the drivers reading, and reads the host meanwhile.
    pub(super) fn open_tick(
        &mut self,
        round: Round,
        at: Instant,
        journal: &mut Journal,
    ) -> OpenTick {
        let at = Moment::at(at.max(self.read_until + TIME_STEP));
        let opened = Instant::now();
        self.fleet.ask(round, journal);
        let thorough = matches!(round, Round::Start | Round::End);
        if round == Round::End {
            self.host.containers().give_up();
        }
        let host = self.host.read(thorough, at.instant, journal);
        OpenTick {
            round,
            opened,
            is_cut: false,
            at,
            host,
        }
    }

    /// `None` if it was cut before its first reading.
    pub(super) fn close_tick(
        &mut self,
        tick: OpenTick,
        before_launch: bool,
        journal: &mut Journal,
    ) -> Option<Tick> {
        let mut samples = self.fleet.collect(tick.at.instant, journal);
        if samples.is_empty() {
            if tick.is_cut {
                return None;
            }
            samples.push(Sample::default());
        }
        let mut latest_s: f64 = 0.0;
        for sample in &samples {
            latest_s = latest_s.max(sample.late_s);
        }
        self.read_until = tick.at.instant + Duration::from_secs_f64(latest_s);
        self.assign_owners(&mut samples, before_launch);
        Some(Tick {
            at: tick.at,
            samples,
            host: tick.host,
        })
    }

    pub(super) fn assign_owners(&mut self, samples: &mut [Sample], before_launch: bool) {
        let containers = self.host.containers();
        containers.catch_up();
        let mut was_listed = false;
        for sample in samples {
            if let List::Of(processes) = &mut sample.processes {
                self.owners.assign(processes, before_launch, containers);
                was_listed = true;
            }
        }
        if was_listed {
            self.owners.forget_the_gone();
        }
    }
}

//! Taking snapshots of the GPUs, outside any recording.

use std::collections::BTreeMap;
use std::time::Instant;

use super::budgets;
use super::clock::Moment;
use super::config::this_process;
use super::gpus::{Fleet, Round, waiting_line};
use super::journal::Journal;
use crate::Error;
use crate::format::{EventKind, GpuSelector, List, Sample};
use crate::format::{GpuStatus, Snapshot};
use crate::sources::Options;
use crate::sources::host::{Containers, Owners};

/// These cost no reading, but whoever looks at a GPU wants to know of them.
const FAULTS: [EventKind; 2] = [EventKind::GpuLost, EventKind::GpuNeedsRecovery];

pub(super) struct Surveyor {
    fleet: Fleet,
    owners: Owners,
    containers: Containers,
    journal: Journal,
}

/// How long a snapshot waits for the drivers' answers.
#[derive(Clone, Copy)]
pub(super) enum Patience {
    /// For a cold GPU, whose first answers can be slow.
    Until(Instant),
    WhileCallsReturn,
}

impl Surveyor {
    /// Waits for the drivers until `deadline`. `say` gets a line if that is going to be long.
    pub(super) fn open(
        sources: &Options,
        selector: Option<GpuSelector>,
        deadline: Instant,
        say: impl FnOnce(&str),
    ) -> Result<Surveyor, Error> {
        let mut fleet = Fleet::open_unscheduled(sources, selector);
        let mut journal = Journal::default();
        let speak_at = Instant::now() + budgets::SILENT_WAIT;
        fleet.wait_for_drivers(deadline.min(speak_at), &mut journal);
        let left = deadline.saturating_duration_since(Instant::now());
        if let Some(driver) = fleet.awaited_driver(&mut journal)
            && !left.is_zero()
        {
            say(&waiting_line(&driver, left));
            fleet.wait_for_drivers(deadline, &mut journal);
        }
        fleet.take_stock(&mut journal)?;
        Ok(Surveyor {
            fleet,
            owners: Owners::new(&this_process()),
            containers: Containers::new(sources, &this_process()),
            journal,
        })
    }

    pub(super) fn snapshot(&mut self, patience: Patience) -> Snapshot {
        let now = Moment::now();
        let by = match patience {
            Patience::Until(deadline) => deadline,
            Patience::WhileCallsReturn => now.instant + budgets::START_WITH_GPUS,
        };
        self.fleet.ask(Round::Survey { by }, &mut self.journal);
        self.await_answers(patience);
        let samples = self.fleet.collect(now.instant, &mut self.journal);
        let gpus = self.statuses(samples, now);
        self.look_for_error();
        Snapshot {
            unix: now.unix,
            gpus,
            error: self.journal.first_error(),
        }
    }

    fn await_answers(&self, patience: Patience) {
        while self.fleet.is_reading() {
            let until = match patience {
                Patience::Until(deadline) => Some(deadline),
                Patience::WhileCallsReturn => self.fleet.awaited_until(),
            };
            match until {
                Some(until) if Instant::now() < until => self.fleet.wait_for_news(until),
                _ => return,
            }
        }
    }

    /// One for every GPU. `samples` are in the same order, but may leave some out.
    fn statuses(&mut self, samples: Vec<Sample>, now: Moment) -> Vec<GpuStatus> {
        let mut samples = samples.into_iter().peekable();
        let mut statuses = Vec::new();
        for gpu in &self.fleet.gpus {
            let is_its = |sample: &Sample| sample.gpu_index == Some(gpu.device.gpu_index);
            let mut sample = samples.next_if(is_its).unwrap_or_else(|| gpu.blank());
            if let List::Of(processes) = &mut sample.processes {
                let before_launch = false;
                self.owners
                    .assign(processes, before_launch, &mut self.containers);
            }
            sample.unix = Some(now.unix + sample.late_s);
            statuses.push(GpuStatus {
                device: gpu.device.clone(),
                sample,
                unsupported: gpu.unsupported(),
            });
        }
        self.owners.forget_the_gone();
        statuses
    }

    /// A snapshot has no events, so one that matters becomes its error.
    fn look_for_error(&mut self) {
        for entry in std::mem::take(&mut self.journal.entries) {
            let is_fault = entry
                .event
                .kind()
                .is_some_and(|kind| FAULTS.contains(&kind));
            if is_fault || self.fleet.gpus.is_empty() {
                self.journal.explain(&entry.event.message);
            }
        }
    }

    pub(super) fn supported_clocks(&self, position: usize) -> BTreeMap<u32, Vec<u32>> {
        let gpu = &self.fleet.gpus[position];
        let clocks = self.fleet.supported_clocks(gpu, budgets::USUAL_SILENCE);
        clocks.unwrap_or_default()
    }

    pub(super) fn stop(self, deadline: Instant) {
        self.fleet.stop(deadline);
    }
}

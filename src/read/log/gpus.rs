//! The GPUs of a log: which one a row is of, and what is remembered of each.

use std::collections::BTreeMap;

use super::faults::{ErrorLine, Fault};
use super::holds::HoldHistory;
use super::observation::GpuObservation;
use crate::format::{MetricSet, Readings};
use crate::read::limits::{GPUS, LONGEST_NAME};
use crate::read::refusal::Refusal;
use crate::text::shorten;

#[derive(Default)]
pub(super) struct Gpus {
    histories: BTreeMap<u32, GpuHistory>,
    /// For logs without an index: identities are numbered in the order met.
    index_by_identity: BTreeMap<String, u32>,
}

/// What a GPU's earlier rows showed.
#[derive(Default)]
pub(super) struct GpuHistory {
    pub(super) rows: u64,
    /// Its last row's time, as logged.
    pub(super) last_seconds: Option<f64>,
    pub(super) pci_address: Option<String>,
    pub(super) fault: Option<Fault>,
    pub(super) holds: HoldHistory,
    /// What its first row and its last one called it, beside its index.
    first_identity: Option<String>,
    last_identity: Option<String>,
    /// The first value of each counter, from which ours count.
    counter_origins: Readings,
}

impl Gpus {
    /// The GPU's index: as logged, else by its identity, else its turn in the sweep.
    pub(super) fn index_of(&mut self, gpu: &GpuObservation, turn: u32) -> u32 {
        if let Some(index) = gpu.sample.gpu_index {
            return index;
        }
        let Some(identity) = &gpu.identity else {
            return turn;
        };
        let next_index = self.index_by_identity.len() as u32;
        let entry = self
            .index_by_identity
            .entry(shorten(identity, LONGEST_NAME));
        *entry.or_insert(next_index)
    }

    /// The GPU that an error is about, if the log shows which.
    pub(super) fn index_meant_by(&self, error: &ErrorLine) -> Option<u32> {
        if error.gpu_index.is_some() {
            return error.gpu_index;
        }
        for (&index, history) in &self.histories {
            let is_it = match (&history.pci_address, &error.pci_address) {
                (Some(own), Some(named)) => own == named,
                _ => self.histories.len() == 1,
            };
            if is_it {
                return Some(index);
            }
        }
        None
    }

    pub(super) fn history(&mut self, index: u32) -> Result<&mut GpuHistory, Refusal> {
        if self.histories.len() > GPUS {
            return Err(Refusal::Content(format!("it has over {GPUS} GPUs")));
        }
        Ok(self.histories.entry(index).or_default())
    }
}

impl GpuHistory {
    /// Refuses two cards under one index at once. One may follow another, as after a repair.
    pub(super) fn check_identity(
        &mut self,
        gpu: &GpuObservation,
        seconds: Option<f64>,
    ) -> Result<(), Refusal> {
        let Some(identity) = gpu.identity.as_ref().or(gpu.device.gpu_name.as_ref()) else {
            return Ok(());
        };
        if self.last_identity.as_ref() == Some(identity) {
            return Ok(());
        }
        let first = self.first_identity.get_or_insert_with(|| identity.clone());
        let Some(last) = self.last_identity.replace(identity.clone()) else {
            return Ok(());
        };
        let overlaps = seconds.is_some() && seconds <= self.last_seconds;
        if first != identity && !overlaps {
            return Ok(());
        }
        Err(Refusal::Content(format!(
            "it has `{}` and `{}` as one GPU, so its rows are of several hosts. \
             Give each a file of its own",
            shorten(&last, LONGEST_NAME),
            shorten(identity, LONGEST_NAME)
        )))
    }

    /// Makes the counters among `readings` start at 0, as a recording's do.
    pub(super) fn rebase_counters(&mut self, readings: &mut Readings) {
        for metric in readings.known().and(MetricSet::COUNTERS).iter() {
            let Some(value) = readings.get(metric) else {
                continue;
            };
            let origin = match self.counter_origins.get(metric) {
                Some(origin) if origin <= value => origin,
                // After a reset it counts from 0 again, which the analysis sees as a fall.
                _ => value,
            };
            self.counter_origins.set(metric, origin);
            readings.set(metric, value - origin);
        }
    }
}

//! Observations to records, for every format of log.

use std::time::Duration;

use super::faults::ErrorLine;
use super::gpus::{GpuHistory, Gpus};
use super::observation::{GpuObservation, Observation, Row};
use super::sweeps::Sweeps;
use super::timeline::{RowTime, Timeline};
use crate::format::{Device, Event, Record, Sample};
use crate::read::limits::LONGEST_NAME;
use crate::read::refusal::Refusal;
use crate::text::shorten;

/// How much of a host's or run's name an error shows.
const ORIGIN_SHOWN: usize = 60;

pub(super) struct Assembler {
    /// `None` if the rows name their GPUs.
    sweeps: Option<Sweeps>,
    timeline: Timeline,
    gpus: Gpus,
    /// Of the rows that have no GPU.
    host: GpuHistory,
    /// The host or run that the first row names.
    origin: Option<String>,
    /// Since the last row.
    last_error: Option<ErrorLine>,
}

impl Assembler {
    pub(super) fn new(sweeps: Option<Sweeps>, interval: Option<Duration>) -> Assembler {
        Assembler {
            sweeps,
            timeline: Timeline::new(interval),
            gpus: Gpus::default(),
            host: GpuHistory::default(),
            origin: None,
            last_error: None,
        }
    }

    /// How many sweeps have ended with rows missing.
    pub(super) fn short_sweeps(&self) -> u64 {
        self.sweeps.as_ref().map_or(0, Sweeps::short_sweeps)
    }

    /// Takes in the next line's observation, and appends the records that it gives.
    pub(super) fn push(
        &mut self,
        observation: Observation,
        records: &mut Vec<Record>,
    ) -> Result<(), Refusal> {
        match observation {
            Observation::Row(row) => self.push_row(row, records)?,
            Observation::SweepStart => self.start_sweep(),
            Observation::DateLine(stamp) => {
                self.timeline.set_date_line(stamp);
                self.start_sweep();
            }
            Observation::DamagedRow => {
                self.take_turn(None);
            }
            Observation::Error(error) => self.push_error(error, records),
            Observation::Part | Observation::Nothing | Observation::Stray => {}
        }
        Ok(())
    }

    fn start_sweep(&mut self) {
        if let Some(sweeps) = &mut self.sweeps {
            sweeps.restart();
        }
    }

    fn take_turn(&mut self, seconds: Option<f64>) -> u32 {
        match &mut self.sweeps {
            Some(sweeps) => sweeps.take_turn(seconds),
            None => 0,
        }
    }

    /// Its event has no time, and so lies at the last row.
    fn push_error(&mut self, error: ErrorLine, records: &mut Vec<Record>) {
        if self.last_error.as_ref() == Some(&error) {
            return;
        }
        let gpu_index = self.gpus.index_meant_by(&error);
        let message = format!("nvidia-smi said `{}`", error.text);
        records.push(Record::Event(error.fault.event(gpu_index, message)));
        self.last_error = Some(error);
    }

    fn push_row(&mut self, row: Row, records: &mut Vec<Record>) -> Result<(), Refusal> {
        self.last_error = None;
        self.check_origin(&row.origin)?;
        let time = self.timeline.place_row(row.stamp);
        let turn = self.take_turn(time.own_seconds());
        for gpu in row.gpus {
            if gpu.is_of_host_alone() {
                records.push(Record::Sample(self.host_sample(gpu.sample, time)));
                continue;
            }
            let index = self.gpus.index_of(&gpu, turn);
            self.push_gpu(gpu, index, time, records)?;
        }
        Ok(())
    }

    fn check_origin(&mut self, origin: &str) -> Result<(), Refusal> {
        let first = self.origin.get_or_insert_with(|| origin.to_owned());
        if first == origin {
            return Ok(());
        }
        Err(Refusal::Content(format!(
            "it has rows of several hosts or runs (`{}`, `{}`), whose GPUs would be mixed up. \
             Give each a file of its own",
            shorten(first, ORIGIN_SHOWN),
            shorten(origin, ORIGIN_SHOWN)
        )))
    }

    fn host_sample(&mut self, mut sample: Sample, time: RowTime) -> Sample {
        let times = self.timeline.sample_times(time, self.host.rows);
        sample.unix = times.unix;
        sample.elapsed_s = times.elapsed_s;
        sample.seq = Some(self.host.rows);
        self.host.rebase_counters(&mut sample.readings);
        self.host.rows += 1;
        sample
    }

    /// Appends the GPU's sample, and any news that it brings.
    fn push_gpu(
        &mut self,
        gpu: GpuObservation,
        index: u32,
        time: RowTime,
        records: &mut Vec<Record>,
    ) -> Result<(), Refusal> {
        let history = self.gpus.history(index)?;
        if self.timeline.is_too_coarse(time, history.last_seconds) {
            return Err(times_too_coarse());
        }
        if gpu.sample.gpu_index.is_some() {
            history.check_identity(&gpu, time.logged.seconds())?;
        }
        let times = self.timeline.sample_times(time, history.rows);

        let mut sample = gpu.sample;
        sample.unix = times.unix;
        sample.elapsed_s = times.elapsed_s;
        sample.seq = Some(history.rows);
        sample.gpu_index = Some(index);
        history.rebase_counters(&mut sample.readings);
        history
            .holds
            .follow(gpu.holds, times.seconds(), &mut sample);

        if history.rows == 0 {
            let device = device_record(gpu.device, index, time.logged.unix);
            history.pci_address.clone_from(&device.gpu_pci_address);
            records.push(Record::Device(Box::new(device)));
        }
        let news = gpu.fault.filter(|&fault| history.fault != Some(fault));
        records.push(Record::Sample(sample));
        if let Some(fault) = news {
            let message = format!("GPU {index} {}", fault.in_words());
            records.push(Record::Event(Event {
                unix: times.unix,
                elapsed_s: times.elapsed_s,
                ..fault.event(Some(index), message)
            }));
        }

        history.rows += 1;
        history.last_seconds = time.logged.seconds();
        history.fault = gpu.fault;
        Ok(())
    }
}

fn device_record(as_logged: Device, index: u32, unix: Option<f64>) -> Device {
    let bounded = |name: Option<String>| name.map(|name| shorten(&name, LONGEST_NAME));
    let address = as_logged.gpu_pci_address.as_deref();
    Device {
        unix,
        gpu_index: index,
        gpu_uuid: bounded(as_logged.gpu_uuid),
        gpu_name: bounded(as_logged.gpu_name),
        gpu_driver_version: bounded(as_logged.gpu_driver_version),
        gpu_pci_address: address.and_then(Device::pci_address),
        ..as_logged
    }
}

fn times_too_coarse() -> Refusal {
    Refusal::Content(
        "its times have no seconds, so several rows share one. \
         Give the time between rows with --interval"
            .into(),
    )
}

//! Chrome trace JSON, for Perfetto: a process for each GPU, and one for each run with the host's
//! counters and the phases. Findings and outages are slices on the process that they are about.

mod file;
mod process;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};

use serde_json::json;

use self::file::{Pid, Slice, TraceFile};
use self::process::Process;
use super::sink::{Place, Sink};
use crate::align::Stretch;
use crate::format::{MetricSet, Record, Sample};

/// What the analysis of the job adds to its trace.
#[derive(Default)]
pub(crate) struct Judgement {
    /// The job's time 0, in seconds since 1970.
    pub(crate) origin_unix: Option<f64>,
    pub(crate) findings: Vec<TracedFinding>,
}

pub(crate) struct TracedFinding {
    pub(crate) rule: String,
    pub(crate) level: String,
    pub(crate) message: String,
    /// `None` if the job has only one, or it is about all.
    pub(crate) host: Option<String>,
    pub(crate) gpu_index: Option<u32>,
    /// `None` for the whole job.
    pub(crate) stretch: Option<Stretch>,
}

pub(super) struct Trace<W> {
    file: TraceFile<W>,
    findings: Vec<TracedFinding>,
    /// The run's, by GPU index. The host's is under `None`.
    processes: BTreeMap<Option<u32>, Process>,
    /// Of all runs so far: the first for each GPU index and host.
    pids: BTreeMap<(Option<u32>, String), Pid>,
    /// With `--phase`, whose last sample can carry the name of the next.
    only_phase: Option<String>,
    phase: Option<OpenPhase>,
    /// Of the last sample.
    last_time: f64,
    /// Of all samples.
    span: Option<Stretch>,
}

struct OpenPhase {
    name: String,
    start: f64,
    pid: Pid,
}

fn host_name<'a>(place: Place<'a>) -> &'a str {
    place.origin.host.as_ref().unwrap_or(&place.origin.path)
}

fn process_name(gpu_index: Option<u32>, place: Place) -> String {
    let mut name = host_name(place).to_owned();
    if let Some(index) = gpu_index {
        let model = place.device.and_then(|device| device.gpu_name.as_deref());
        name += &format!(" GPU {index} {}", model.unwrap_or_default());
    }
    name.trim_end().to_owned()
}

impl<W: Write> Trace<W> {
    pub(super) fn new(
        out: W,
        only_phase: Option<String>,
        judgement: Judgement,
    ) -> io::Result<Self> {
        Ok(Trace {
            file: TraceFile::begin(out, judgement.origin_unix)?,
            findings: judgement.findings,
            processes: BTreeMap::new(),
            pids: BTreeMap::new(),
            only_phase,
            phase: None,
            last_time: 0.0,
            span: None,
        })
    }

    /// Names it if it is new. The file comes with it, since both are borrowed at once.
    fn process(
        &mut self,
        gpu_index: Option<u32>,
        place: Place,
    ) -> io::Result<(&mut Process, &mut TraceFile<W>)> {
        let process = match self.processes.entry(gpu_index) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let pid = self.file.add_process(&process_name(gpu_index, place))?;
                let key = (gpu_index, host_name(place).to_owned());
                self.pids.entry(key).or_insert(pid);
                entry.insert(Process::new(pid))
            }
        };
        Ok((process, &mut self.file))
    }

    fn write_host_counters(&mut self, sample: &Sample, place: Place) -> io::Result<()> {
        for (metric, value) in sample.readings.among(MetricSet::HOST) {
            let (process, file) = self.process(None, place)?;
            process.follow(metric.key(), place.time, value, file)?;
        }
        Ok(())
    }

    fn write_gpu_counters(&mut self, sample: &Sample, place: Place) -> io::Result<()> {
        let time = place.time + sample.late_s;
        let (process, file) = self.process(sample.gpu_index, place)?;
        for (metric, value) in sample.readings.among(MetricSet::GPU) {
            process.follow(metric.key(), time, value, file)?;
        }
        if let Some(mask) = sample.gpu_throttle_reasons {
            process.follow("gpu_throttle_reasons", time, mask as f64, file)?;
        }
        Ok(())
    }

    fn start_phase(&mut self, name: &str, place: Place) -> io::Result<()> {
        let pid = self.process(None, place)?.0.pid;
        let start = match &self.phase {
            Some(open) => place.time.max(open.start),
            None => place.time,
        };
        self.end_phase(start)?;
        if self.only_phase.as_deref().is_some_and(|only| only != name) {
            return Ok(());
        }
        self.phase = Some(OpenPhase {
            name: name.to_owned(),
            start,
            pid,
        });
        Ok(())
    }

    fn end_phase(&mut self, time: f64) -> io::Result<()> {
        let Some(OpenPhase { name, start, pid }) = self.phase.take() else {
            return Ok(());
        };
        self.file.slice(&Slice {
            pid,
            track: "Phases",
            category: "phase",
            name: &name,
            stretch: Stretch::new(start, time),
            message: None,
        })
    }

    fn end_run(&mut self) -> io::Result<()> {
        for process in std::mem::take(&mut self.processes).into_values() {
            process.finish(&mut self.file)?;
        }
        self.end_phase(self.last_time)
    }

    fn write_finding(&mut self, finding: &TracedFinding) -> io::Result<()> {
        let is_meant = |(gpu_index, host): &(Option<u32>, String)| {
            *gpu_index == finding.gpu_index && finding.host.as_ref().is_none_or(|it| it == host)
        };
        let pid = match self.pids.iter().find(|(key, _)| is_meant(key)) {
            Some((_, &pid)) => pid,
            None => {
                let host = finding.host.clone().unwrap_or_else(|| "The job".to_owned());
                let pid = self.file.add_process(&host)?;
                self.pids.insert((finding.gpu_index, host), pid);
                pid
            }
        };
        self.file.slice(&Slice {
            pid,
            track: &format!("Finding: {}", finding.rule),
            category: "finding",
            name: &format!("{} ({})", finding.rule, finding.level),
            stretch: finding.stretch.or(self.span).unwrap_or_default(),
            message: Some(&finding.message),
        })
    }
}

impl<W: Write> Sink for Trace<W> {
    fn begin_run(&mut self) -> io::Result<()> {
        self.end_run()
    }

    fn write_sample(&mut self, sample: &Sample, place: Place) -> io::Result<()> {
        let open_name = self.phase.as_ref().map(|open| open.name.as_str());
        if let Some(name) = sample.phase.as_deref()
            && open_name != Some(name)
        {
            self.start_phase(name, place)?;
        }
        self.last_time = place.time;
        let moment = Stretch::instant(place.time);
        self.span = Some(self.span.map_or(moment, |span| span.joined(moment)));
        self.write_host_counters(sample, place)?;
        if sample.gpu_index.is_some() {
            self.write_gpu_counters(sample, place)?;
        }
        Ok(())
    }

    fn write_other(&mut self, record: &Record, place: Place) -> io::Result<()> {
        match record {
            Record::Mark(mark) => match &mark.phase {
                Some(name) => self.start_phase(name, place),
                None => Ok(()),
            },
            Record::Event(event) => {
                let (process, file) = self.process(event.gpu_index, place)?;
                let args = json!({"message": event.message});
                file.instant(process.pid, &event.event, place.time, &args)
            }
            _ => Ok(()),
        }
    }

    fn write_outage(&mut self, gpu_index: u32, stretch: Stretch, place: Place) -> io::Result<()> {
        let (process, file) = self.process(Some(gpu_index), place)?;
        process.add_outage(stretch, file)
    }

    fn leave_phase(&mut self, time: f64) -> io::Result<()> {
        self.end_phase(time)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.end_run()?;
        for finding in std::mem::take(&mut self.findings) {
            self.write_finding(&finding)?;
        }
        self.file.end()
    }
}

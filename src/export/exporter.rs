//! Hands what is selected of a job to a format's sink.

use std::borrow::Cow;
use std::io::{self, Write};
use std::sync::Arc;

use super::csv::Csv;
use super::jsonl::Jsonl;
use super::sink::{Origin, Place, Sink};
use super::trace::{Judgement, Trace};
use crate::align::{
    Aligner, EventStep, GapRule, GpuStep, LateMarks, RunHeading, Selection, Settings, Step,
    Stretch, Subject, Window,
};
use crate::format::{Device, Item, MetricSet, Record, Sample, UNMARKED_NAME, variables};

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum Format {
    /// A row per sample, for spreadsheets
    Csv,
    /// The same rows, typed and compressed
    Parquet,
    /// Chrome trace JSON, for Perfetto
    Trace,
    /// gpu-record's own format
    Jsonl,
    /// A line per job, to append to a history for trend and compare
    Runs,
}

impl Format {
    fn sink<'a>(
        self,
        out: &'a mut (dyn Write + Send),
        selection: &Selection,
        judgement: Judgement,
    ) -> io::Result<Box<dyn Sink + 'a>> {
        match self {
            Format::Csv => Ok(Box::new(Csv::new(out)?)),
            #[cfg(feature = "parquet")]
            Format::Parquet => Ok(Box::new(super::parquet::Parquet::new(out)?)),
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => Err(io::Error::other(
                "this build has no Parquet. Use --format csv, or build with the feature `parquet`",
            )),
            Format::Trace => Ok(Box::new(Trace::new(
                out,
                selection.phase.clone(),
                judgement,
            )?)),
            Format::Jsonl => Ok(Box::new(Jsonl::new(out))),
            Format::Runs => Err(io::Error::other(
                "a history is made of analyses, not of samples",
            )),
        }
    }
}

pub(crate) enum ExportError {
    Write(io::Error),
    /// The job is past a limit, or lacks what the selection names.
    Job(String),
}

pub(crate) struct Exporter<'a> {
    aligner: Aligner,
    writer: StepWriter<'a>,
}

impl<'a> Exporter<'a> {
    /// `first_unix` is the time of the job's first sample.
    pub(crate) fn new(
        format: Format,
        out: &'a mut (dyn Write + Send),
        selection: Selection,
        gap_rule: GapRule,
        first_unix: Option<f64>,
        judgement: Judgement,
    ) -> Result<Self, ExportError> {
        let sink = format
            .sink(out, &selection, judgement)
            .map_err(ExportError::Write)?;
        // Nothing is kept of a GPU but its name, so a fleet of any size can be exported.
        let settings = Settings {
            selection,
            gap_rule,
            first_unix,
            most_gpus: usize::MAX,
        };
        let writer = StepWriter {
            sink,
            samples_only: false,
            writes_marks: matches!(format, Format::Trace | Format::Jsonl),
            true_phase: None,
            origin: Origin::default(),
            failure: None,
        };
        Ok(Exporter {
            aligner: Aligner::new(settings),
            writer,
        })
    }

    /// Before the first push: the late marks that an earlier reading of the job found.
    pub(crate) fn foresee(&mut self, late_marks: LateMarks) {
        self.aligner.foresee(late_marks);
    }

    pub(crate) fn keep_samples_only(&mut self) {
        self.writer.samples_only = true;
    }

    pub(crate) fn push(&mut self, item: Item) -> Result<(), ExportError> {
        let aligned = self.aligner.push(item, &mut |step| self.writer.take(step));
        self.writer.check()?;
        aligned.map_err(ExportError::Job)
    }

    pub(crate) fn finish(mut self) -> Result<(), ExportError> {
        let aligned = self.aligner.finish(&mut |step| self.writer.take(step));
        self.writer.check()?;
        aligned.map_err(ExportError::Job)?;
        self.writer.sink.finish().map_err(ExportError::Write)
    }
}

struct StepWriter<'a> {
    sink: Box<dyn Sink + 'a>,
    samples_only: bool,
    /// Unless `samples_only`. Without marks, only the samples say what phase they are in.
    writes_marks: bool,
    /// Of the open tick, where the samples' own key is not to be trusted.
    true_phase: Option<Arc<str>>,
    origin: Origin,
    /// Nothing is written after it.
    failure: Option<io::Error>,
}

impl StepWriter<'_> {
    fn take(&mut self, step: Step) {
        if self.failure.is_none() {
            self.failure = self.write(step).err();
        }
    }

    fn check(&mut self) -> Result<(), ExportError> {
        match self.failure.take() {
            Some(error) => Err(ExportError::Write(error)),
            None => Ok(()),
        }
    }

    /// A GPU that two runs recorded is written twice, since each row names its run.
    fn write(&mut self, step: Step) -> io::Result<()> {
        match step {
            Step::RunBegins(heading) => self.begin_run(&heading),
            Step::TickOpens(tick) if self.samples_only || !self.writes_marks => {
                self.true_phase = tick.true_phase.map(Arc::from);
                Ok(())
            }
            Step::Gpu(gpu) => self.write_gpu(&gpu),
            Step::GpuLeaves(end) => {
                self.write_outage(end.gpu_index, None, end.missed_end, &end.window)
            }
            Step::SampleWithoutGpu { sample, time } => self.write_sample(sample, None, time),
            Step::RunLine(line) => self.write_other(Record::Run(Box::new(line.clone())), None, 0.0),
            Step::DeviceLine(line, _) => {
                self.write_other(Record::Device(Box::new(line.clone())), None, 0.0)
            }
            Step::Mark(mark) if mark.is_selected => {
                self.write_other(Record::Mark(mark.mark.clone()), None, mark.time)
            }
            Step::Mark(mark) if mark.is_in_bounds => self.sink.leave_phase(mark.time),
            Step::Event(event) if event.is_in_window => self.write_event(&event),
            Step::SummaryLine(line) => {
                self.write_other(Record::Summary(Box::new(line.clone())), None, 0.0)
            }
            _ => Ok(()),
        }
    }

    fn begin_run(&mut self, heading: &RunHeading) -> io::Result<()> {
        self.origin = Origin {
            path: heading.path.to_owned(),
            run_id: heading.line.and_then(|line| line.run_id.clone()),
            host: heading.line.and_then(|line| line.host.clone()),
            commit: heading
                .line
                .and_then(|line| variables::commit(&line.labels, &line.env).cloned()),
            labels: heading
                .line
                .and_then(|line| serde_json::to_string(&line.labels).ok()),
        };
        self.sink.begin_run()
    }

    fn write_gpu(&mut self, step: &GpuStep) -> io::Result<()> {
        if step.is_selected {
            self.write_sample(step.sample, Some(step.device), step.time)?;
        }
        let is_blank = step.sample.readings.known().and(MetricSet::GPU).is_empty()
            && step.sample.gpu_throttle_reasons.is_none();
        let unread = is_blank.then_some(step.ticks.stretch);
        for outage in [step.missed_start, step.ticks.gap, unread] {
            self.write_outage(
                step.device.gpu_index,
                Some(step.device),
                outage,
                &step.window,
            )?;
        }
        Ok(())
    }

    /// Only one that reaches into the window.
    fn write_outage(
        &mut self,
        gpu_index: u32,
        device: Option<&Device>,
        outage: Option<Stretch>,
        window: &Window,
    ) -> io::Result<()> {
        let Some(stretch) = outage.filter(|&stretch| window.overlap(stretch) > 0.0) else {
            return Ok(());
        };
        let place = Place {
            origin: &self.origin,
            device,
            time: stretch.from,
        };
        self.sink.write_outage(gpu_index, stretch, place)
    }

    fn write_event(&mut self, step: &EventStep) -> io::Result<()> {
        let device = match step.subject {
            Subject::Host => None,
            Subject::Gpu(_, device) => Some(device),
            Subject::UnselectedGpu => return Ok(()),
        };
        self.write_other(Record::Event(step.event.clone()), device, step.time)
    }

    fn write_sample(
        &mut self,
        sample: &Sample,
        device: Option<&Device>,
        time: f64,
    ) -> io::Result<()> {
        let mut sample = Cow::Borrowed(sample);
        if let Some(name) = &self.true_phase {
            sample.to_mut().phase = Some(name.clone()).filter(|name| **name != *UNMARKED_NAME);
        }
        let origin = &self.origin;
        self.sink.write_sample(
            &sample,
            Place {
                origin,
                device,
                time,
            },
        )
    }

    fn write_other(
        &mut self,
        record: Record,
        device: Option<&Device>,
        time: f64,
    ) -> io::Result<()> {
        if self.samples_only {
            return Ok(());
        }
        let origin = &self.origin;
        self.sink.write_other(
            &record,
            Place {
                origin,
                device,
                time,
            },
        )
    }
}

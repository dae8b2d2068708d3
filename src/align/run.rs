//! Turns one run's records into steps.

use super::axis::Clocks;
use super::cadence::Cadence;
use super::host_track::HostTrack;
use super::job::JobState;
use super::phases::PhaseId;
use super::roster::HostId;
use super::run_clock::RunClock;
use super::run_gpus::{RunGpus, announce};
use super::step::{Emit, EventStep, MarkStep, Placement, RunExtent, RunHeading, Step};
use super::stretch::Stretch;
use crate::format::{Event, EventKind, Mark, MetricSet, Record, Run, Sample};
use crate::text::shorten;

/// Past this many lines before the first sample, they are taken to be at time 0.
const MOST_WAITING: usize = 10_000;
const LONGEST_HOST_NAME: usize = 200;

#[derive(Clone)]
pub(super) struct RunAligner {
    run_id: Option<String>,
    host: HostId,
    clock: RunClock,
    host_track: HostTrack,
    gpus: RunGpus,
    /// The lines before the first sample, which have no time until it comes. `None` after that.
    waiting: Option<Vec<Record>>,
}

impl RunAligner {
    /// `line` is the run's first record, if that is a `run` line. It is still to be pushed.
    pub(super) fn begin(
        path: &str,
        line: Option<&Run>,
        job: &mut JobState,
        emit: Emit,
    ) -> RunAligner {
        job.runs += 1;
        let host_name = match line.and_then(|line| line.host.as_deref()) {
            Some(name) => shorten(name, LONGEST_HOST_NAME),
            None => path.to_owned(),
        };
        let host = job.roster.enrol_host(&host_name);
        emit(Step::RunBegins(RunHeading {
            path,
            line,
            host,
            host_name: &host_name,
        }));
        let cadence = Cadence::new(
            line.and_then(Run::declared_interval_s),
            job.settings.gap_rule,
        );
        RunAligner {
            run_id: line.and_then(|line| line.run_id.clone()),
            host,
            clock: RunClock::new(job),
            host_track: HostTrack::new(cadence.clone(), *job.roster.host_counted(host)),
            gpus: RunGpus::new(host, cadence),
            waiting: Some(Vec::new()),
        }
    }

    pub(super) fn is_continued_by(&self, line: &Run) -> bool {
        self.run_id.is_some() && line.run_id == self.run_id
    }

    pub(super) fn push(
        &mut self,
        record: &Record,
        job: &mut JobState,
        emit: Emit,
    ) -> Result<(), String> {
        if self.waiting.is_some() && !matches!(record, Record::Sample(_)) {
            return self.hold_back(record, job, emit);
        }
        match record {
            Record::Sample(sample) => self.take_sample(sample, job, emit)?,
            Record::Run(line) => emit(Step::RunLine(line)),
            Record::Device(device) => self.gpus.take_device(device, job, emit)?,
            Record::Mark(mark) => self.take_mark(mark, job, emit),
            Record::Event(event) => self.take_event(event, job, emit)?,
            Record::Summary(summary) => emit(Step::SummaryLine(summary)),
        }
        Ok(())
    }

    fn hold_back(&mut self, record: &Record, job: &mut JobState, emit: Emit) -> Result<(), String> {
        // An event can come ahead of its GPU's `device` line.
        if let Record::Device(device) = record {
            self.gpus.describe(device)?;
        }
        let waiting = self.waiting.get_or_insert_default();
        waiting.push(record.clone());
        if waiting.len() == MOST_WAITING {
            self.release(job, emit)?;
        }
        Ok(())
    }

    fn release(&mut self, job: &mut JobState, emit: Emit) -> Result<(), String> {
        for record in self.waiting.take().unwrap_or_default() {
            match &record {
                Record::Device(device) => announce(device, job, emit),
                _ => self.push(&record, job, emit)?,
            }
        }
        Ok(())
    }

    /// `first` is the run's first sample, if it has any.
    fn place(
        &mut self,
        first: Option<&Sample>,
        job: &mut JobState,
        emit: Emit,
    ) -> Result<(), String> {
        let unix = first.and_then(Sample::tick_unix);
        let start = self.clock.span.unwrap_or_default().from;
        emit(Step::RunPlaced(Placement {
            unix,
            earlier_s: first.and_then(Sample::tick_elapsed_s).unwrap_or(0.0),
            is_timed: first.is_some_and(|first| first.unix.is_some() || first.elapsed_s.is_some()),
            is_beside_earlier: unix.is_some() && job.last_end.is_some_and(|end| start <= end),
            bounds: self.clock.bounds,
        }));
        self.release(job, emit)
    }

    fn take_sample(
        &mut self,
        sample: &Sample,
        job: &mut JobState,
        emit: Emit,
    ) -> Result<(), String> {
        let is_first = self.clock.span.is_none();
        let time = self.clock.take_sample(sample, job);
        if is_first {
            self.place(Some(sample), job, emit)?;
        }
        if !self.clock.is_open_tick(time) {
            self.clock.open_tick(sample, time, job, emit);
            let has_host_readings = !sample.readings.known().and(MetricSet::HOST).is_empty();
            if has_host_readings || sample.gpu_index.is_none() {
                self.take_host(sample, time, job, emit);
            }
        }
        if let Some(gpu_index) = sample.gpu_index {
            return self.take_gpu(gpu_index, sample, time, job, emit);
        }
        if self.host_track.is_in_window {
            emit(Step::SampleWithoutGpu { sample, time });
        }
        Ok(())
    }

    fn take_host(&mut self, sample: &Sample, time: f64, job: &mut JobState, emit: Emit) {
        let step = self.host_track.advance(sample, time, self.clock.window());
        if step.seconds > 0.0 {
            let counted_until = job.roster.host_counted(self.host);
            *counted_until = counted_until.max(step.interval.stretch.to);
        }
        emit(Step::Host(step));
    }

    fn take_gpu(
        &mut self,
        gpu_index: u32,
        sample: &Sample,
        time: f64,
        job: &mut JobState,
        emit: Emit,
    ) -> Result<(), String> {
        let Some(track) = self.gpus.track(gpu_index, job, emit)? else {
            return Ok(());
        };
        let so_far = Stretch::new(self.clock.span.unwrap_or_default().from, time);
        let step = track.advance(sample, so_far, self.clock.window());
        let counted = &mut job.roster.gpu(step.id).counted;
        let tick = step.ticks.stretch.to;
        if step.weight > 0.0 || step.is_counted {
            counted.in_totals = counted.in_totals.max(tick);
        }
        if self.clock.phase != PhaseId::UNMARKED || step.phase != PhaseId::UNMARKED {
            counted.in_phases = counted.in_phases.max(tick);
        }
        emit(Step::Gpu(step));
        Ok(())
    }

    fn take_mark(&mut self, mark: &Mark, job: &mut JobState, emit: Emit) {
        let time = self.clock.time_of(Clocks {
            unix: mark.unix,
            elapsed_s: mark.elapsed_s,
        });
        if let Some(name) = &mark.phase {
            self.clock.enter_phase(name.as_str().into(), time, job);
            emit(Step::PhaseNamed {
                phase: self.clock.phase,
                lacks_start: false,
            });
        }
        let phase = match mark.phase {
            Some(_) => self.clock.phase,
            None => self.clock.phase_of_numbers(time),
        };
        let is_in_bounds = self.clock.bounds.contains(time);
        let is_in_phase = self
            .clock
            .selected_phase
            .is_none_or(|selected| selected == phase);
        emit(Step::Mark(MarkStep {
            mark,
            time,
            phase,
            is_in_bounds,
            is_selected: is_in_bounds && is_in_phase,
        }));
    }

    fn take_event(&mut self, event: &Event, job: &mut JobState, emit: Emit) -> Result<(), String> {
        if event.kind() == Some(EventKind::GpuSlow) {
            let pace_s = event.code.unwrap_or(0) as f64 / 1e3;
            self.gpus.allow_pace(pace_s);
            self.host_track.cadence.allow_pace(pace_s);
        }
        let time = self.clock.time_of(Clocks {
            unix: event.unix,
            elapsed_s: event.elapsed_s,
        });
        let subject = self.gpus.subject(event.gpu_index, job, emit)?;
        let is_in_window = self.clock.window().contains(time);
        emit(Step::Event(EventStep {
            event,
            time,
            subject,
            is_in_window,
        }));
        Ok(())
    }

    pub(super) fn end(mut self, job: &mut JobState, emit: Emit) -> Result<(), String> {
        if self.clock.span.is_none() {
            self.place(None, job, emit)?;
        }
        self.clock.close_tick(emit);
        self.gpus.join_the_rest(job, emit)?;

        let mut ticks_in_window = self.host_track.samples_in_window;
        for track in self.gpus.tracks() {
            ticks_in_window = ticks_in_window.max(track.samples_in_window);
            // Where the log's time ran back, the GPU's own went on.
            if let Some(last) = track.cadence.last_time() {
                self.clock.reach(last);
            }
        }
        let span = self.clock.span;
        for track in self.gpus.tracks() {
            let end = track.end(span.unwrap_or_default().to, self.clock.window());
            emit(Step::GpuLeaves(end));
        }

        let is_outlasted = self.clock.is_outlasted();
        self.clock.pass_last_marks(emit);
        if let Some(span) = span {
            job.last_end = Some(job.last_end.unwrap_or(span.to).max(span.to));
        }
        emit(Step::RunEnds(RunExtent {
            span,
            ticks: self.clock.ticks,
            ticks_in_window,
            is_outlasted,
        }));
        Ok(())
    }
}

//! One run's time: its place on the job's axis, its open tick and its phases.

use std::collections::VecDeque;
use std::sync::Arc;

use super::axis::{Axis, Clocks};
use super::job::JobState;
use super::late_marks::LateMark;
use super::phases::PhaseId;
use super::schedule::{Schedule, Switch};
use super::step::{Emit, Step, Tick};
use super::stretch::Stretch;
use super::window::Window;
use crate::format::{MEASURED_PHASE, Sample};

#[derive(Clone)]
pub(super) struct RunClock {
    /// `None` until the first sample.
    axis: Option<Axis>,
    /// From the first sample to the last.
    pub(super) span: Option<Stretch>,
    pub(super) bounds: Stretch,
    pub(super) selected_phase: Option<PhaseId>,
    schedule: Schedule,
    /// The phase that was named last, though a tick may not have reached it yet.
    pub(super) phase: PhaseId,
    phase_name: Option<Arc<str>>,
    /// A mark cannot take effect before the one written ahead of it.
    last_mark_time: f64,
    /// The last stay in `measure` that is over.
    measured: Option<(Stretch, PhaseId)>,
    /// The late marks that are not yet in the schedule.
    foreseen: VecDeque<LateMark>,
    /// How many of the run's late marks were foreseen, and how many of their lines have come.
    foreseen_count: usize,
    late_lines: usize,
    open_tick: Option<f64>,
    pub(super) ticks: u64,
}

impl RunClock {
    pub(super) fn new(job: &mut JobState) -> RunClock {
        let selected_name = job.settings.selection.phase.as_deref();
        let selected_phase = selected_name.map(|name| job.phases.id(name));
        let foreseen = job.foreseen_marks.take_those_of(job.runs);
        RunClock {
            axis: None,
            span: None,
            bounds: job.bounds(),
            selected_phase,
            schedule: Schedule::default(),
            phase: PhaseId::UNMARKED,
            phase_name: None,
            last_mark_time: f64::NEG_INFINITY,
            measured: None,
            foreseen_count: foreseen.len(),
            foreseen,
            late_lines: 0,
            open_tick: None,
            ticks: 0,
        }
    }

    /// Whatever earlier runs have counted.
    pub(super) fn window(&self) -> Window<'_> {
        Window::new(self.bounds, self.selected_phase, &self.schedule)
    }

    /// The time of the sample's tick. The first one fixes the axis.
    pub(super) fn take_sample(&mut self, sample: &Sample, job: &mut JobState) -> f64 {
        let clocks = Clocks {
            unix: sample.tick_unix(),
            elapsed_s: sample.tick_elapsed_s(),
        };
        if self.axis.is_none() {
            job.settings.first_unix = job.settings.first_unix.or(clocks.unix);
            self.axis = Some(Axis::new(clocks, job.settings.first_unix));
            self.bounds = job.bounds();
        }
        let time = self.place(clocks).unwrap_or(sample.seq.unwrap_or(0) as f64);
        self.reach(time);
        time
    }

    /// Widens the span to `time`.
    pub(super) fn reach(&mut self, time: f64) {
        let instant = Stretch::instant(time);
        self.span = Some(self.span.unwrap_or(instant).joined(instant));
    }

    /// The time of a mark or an event: never before the first sample, and the last one's if unknown.
    pub(super) fn time_of(&self, clocks: Clocks) -> f64 {
        let span = self.span.unwrap_or_default();
        self.place(clocks).unwrap_or(span.to).max(span.from)
    }

    fn place(&self, clocks: Clocks) -> Option<f64> {
        self.axis.as_ref()?.place(clocks)
    }

    pub(super) fn is_open_tick(&self, time: f64) -> bool {
        self.open_tick == Some(time)
    }

    /// Closes the open tick, and opens that of `sample`.
    pub(super) fn open_tick(&mut self, sample: &Sample, time: f64, job: &mut JobState, emit: Emit) {
        let since_last = Stretch::new(self.open_tick.unwrap_or(time), time);
        self.close_tick(emit);
        self.open_tick = Some(time);
        self.ticks += 1;
        self.schedule_foreseen(time, job);
        let has_late_marks = self.foreseen_count > 0;
        emit(Step::TickOpens(Tick {
            time,
            seq: sample.seq,
            touches_window: self.window().overlap(since_last) > 0.0,
            true_phase: has_late_marks.then(|| job.phases.name(self.schedule.phase_at(time))),
        }));
        // Without `mark` lines, as in a rotated part, the samples' own key gives the phases.
        if let Some(name) = &sample.phase
            && self.phase_name.as_ref() != Some(name)
            && (!has_late_marks || self.ticks == 1)
        {
            self.name_phase(name.clone(), job);
            self.schedule_named_phase(time);
            emit(Step::PhaseNamed {
                phase: self.phase,
                lacks_start: self.ticks == 1,
            });
        }
    }

    /// Those that a tick at `time` has passed.
    fn schedule_foreseen(&mut self, time: f64, job: &mut JobState) {
        while self.foreseen.front().is_some_and(|mark| mark.time < time)
            && let Some(mark) = self.foreseen.pop_front()
        {
            self.schedule.add(Switch {
                time: mark.time,
                phase: job.phases.mark(&mark.phase),
            });
        }
    }

    /// Takes a `mark` line that starts a phase.
    pub(super) fn enter_phase(&mut self, name: Arc<str>, stamp: f64, job: &mut JobState) {
        let time = stamp.max(self.last_mark_time);
        if self.phase_name.as_deref() == Some(MEASURED_PHASE) {
            self.measured = Some((Stretch::new(self.last_mark_time, time), self.phase));
        }
        self.last_mark_time = time;
        self.name_phase(name, job);
        if let Some(tick) = self.open_tick
            && time < tick
        {
            self.late_lines += 1;
            if self.late_lines <= self.foreseen_count {
                return;
            }
            let phase = job.phases.name(self.phase).into();
            job.late_marks
                .add(job.runs, LateMark { time, phase }, tick - time);
        }
        self.schedule_named_phase(time);
    }

    /// Of a mark that names none. A result file is read long after its benchmark has measured.
    pub(super) fn phase_of_numbers(&self, time: f64) -> PhaseId {
        match self.measured {
            Some((stay, phase)) if stay.from < time && time < stay.to => phase,
            _ => self.phase,
        }
    }

    fn name_phase(&mut self, name: Arc<str>, job: &mut JobState) {
        self.phase = job.phases.mark(&name);
        self.phase_name = Some(name);
    }

    fn schedule_named_phase(&mut self, time: f64) {
        self.schedule.add(Switch {
            time,
            phase: self.phase,
        });
    }

    /// Whether the window goes on after the last sample.
    pub(super) fn is_outlasted(&self) -> bool {
        let last = self.span.unwrap_or_default().to;
        self.window().overlap(Stretch::new(last, f64::MAX)) > 0.0
    }

    pub(super) fn close_tick(&mut self, emit: Emit) {
        let Some(tick) = self.open_tick.take() else {
            return;
        };
        emit(Step::TickCloses(tick));
        while let Some(Switch { time, phase }) = self.schedule.pass(tick) {
            emit(Step::PhaseBegins {
                phase,
                time: Some(time),
            });
        }
    }

    /// Begins the phases that were marked after the last tick.
    pub(super) fn pass_last_marks(&mut self, emit: Emit) {
        while let Some(switch) = self.schedule.pass(f64::INFINITY) {
            emit(Step::PhaseBegins {
                phase: switch.phase,
                time: None,
            });
        }
    }
}

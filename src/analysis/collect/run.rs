//! One run, step by step.

use std::collections::BTreeMap;

use super::gpu::{GpuTracker, RunState};
use super::host::HostTracker;
use super::ledgers::Ledgers;
use super::timeline::Timeline;
use crate::align::{
    EventStep, GpuEnd, GpuId, GpuStep, PhaseId, Placement, RunExtent, RunHeading, Step, Stretch,
    Subject, Tick,
};
use crate::analysis::facts::RunFacts;
use crate::analysis::result::Happening;
use crate::analysis::rules::Occurrence;
use crate::analysis::stats::tidy;
use crate::format::event::{LOCKED_CLOCK_KEY, SELECTOR_KEY};
use crate::format::{Bearing, Event, EventKind, MOST_GPUS_IN_A_RUN, Metric};
use crate::text::shorten;

const LONGEST_MESSAGE: usize = 500;
const LONGEST_EVENT_NAME: usize = 100;

#[derive(Clone)]
pub(super) struct RunTracker {
    facts: RunFacts,
    state: RunState,
    host: HostTracker,
    /// By id. `None` for the GPUs of other runs.
    gpus: Vec<Option<Box<GpuTracker>>>,
    /// Clocks that `--lock-clocks` holds, in MHz by GPU index.
    locks: BTreeMap<u32, u64>,
    timeline: Timeline,
    /// The one that was named last.
    phase: PhaseId,
}

impl RunTracker {
    pub(super) fn begin(heading: &RunHeading, ledgers: &mut Ledgers) -> RunTracker {
        ledgers.facts.meet_host(heading);
        let mut facts = RunFacts {
            host: heading.host,
            ..RunFacts::default()
        };
        heading.path.clone_into(&mut facts.overview.path);
        let mut state = RunState {
            host: heading.host,
            ..RunState::default()
        };
        if let Some(line) = heading.line {
            facts.introduce(line);
            if line.host.is_some() {
                facts.overview.host = Some(heading.host_name.to_owned());
            }
            state.shows_start = line.part == 0;
        }
        RunTracker {
            facts,
            state,
            host: HostTracker::new(heading.host),
            gpus: Vec::new(),
            locks: BTreeMap::new(),
            timeline: Timeline::new(Stretch::ALL_TIME),
            phase: PhaseId::UNMARKED,
        }
    }

    pub(super) fn take(&mut self, step: &Step, ledgers: &mut Ledgers) {
        match *step {
            Step::RunPlaced(placement) => self.place(placement, ledgers),
            Step::RunLine(line) => self.facts.begin_part(line.part),
            Step::DeviceLine(device, Some(id)) => {
                ledgers.facts.gpu_mut(id).device.clone_from(device)
            }
            Step::GpuJoins(id, device) => {
                ledgers
                    .facts
                    .meet_gpu(id, self.facts.host, device, &ledgers.thresholds)
            }
            Step::TickOpens(ref tick) => self.open_tick(tick),
            Step::Host(ref host) => self.host.take(host, ledgers),
            Step::Gpu(ref gpu) => self.take_gpu(gpu, ledgers),
            Step::TickCloses(time) => {
                self.timeline.close_tick(time);
                self.close_repeats(false, ledgers);
            }
            Step::PhaseNamed { phase, lacks_start } => {
                self.phase = phase;
                if lacks_start {
                    ledgers.phases.cut(phase);
                }
            }
            Step::PhaseBegins { phase, time } => self.begin_phase(phase, time, ledgers),
            Step::Mark(ref mark) if mark.is_in_bounds => {
                ledgers.phases.add_numbers(mark.phase, mark.mark)
            }
            Step::Event(ref event) => self.take_event(event, ledgers),
            Step::SummaryLine(line) => {
                self.facts.take_summary(line);
                if line.has_lost_marks() {
                    ledgers.phases.lose_marks();
                }
                self.state.shows_end = line.samples > 0;
            }
            Step::FileEnds {
                name,
                condition,
                damage,
            } => {
                self.facts.add_file(name, condition);
                self.facts.view.add_file(damage);
            }
            Step::GpuLeaves(ref end) => self.end_gpu(end, ledgers),
            _ => {}
        }
    }

    fn place(&mut self, placement: Placement, ledgers: &mut Ledgers) {
        self.facts.overview.unix = placement.unix;
        self.facts.earlier_s = placement.earlier_s;
        self.facts.is_timed = placement.is_timed;
        self.state.is_timed = placement.is_timed;
        self.timeline = Timeline::new(placement.bounds);
        ledgers.phases.start_run(placement.is_beside_earlier);
    }

    fn open_tick(&mut self, tick: &Tick) {
        self.facts.view.follow(tick);
        if tick.touches_window {
            self.state.intervals_in_window += 1;
        }
    }

    fn take_gpu(&mut self, step: &GpuStep, ledgers: &mut Ledgers) {
        let is_locked = self.locks.contains_key(&step.device.gpu_index);
        let gpu = tracker(&mut self.gpus, step.id);
        gpu.take(step, self.state, is_locked, &mut self.timeline, ledgers);
    }

    fn end_gpu(&mut self, end: &GpuEnd, ledgers: &mut Ledgers) {
        let gpu = ledgers.facts.gpu_mut(end.id);
        tracker(&mut self.gpus, end.id).leave(end, self.state, gpu, &mut self.timeline);
        if gpu.locked_mhz.is_none() {
            gpu.locked_mhz = self.locks.get(&end.gpu_index).copied();
        }
    }

    /// Without a time, at the run's end.
    fn begin_phase(&mut self, phase: PhaseId, time: Option<f64>, ledgers: &mut Ledgers) {
        if let Some(time) = time {
            self.facts.blurred_s += self.timeline.blur_s(time);
            self.timeline.switch_later(time, phase);
            self.close_repeats(false, ledgers);
            return;
        }
        self.close_repeats(true, ledgers);
        if let Some(repeat) = self.timeline.switch_at_end(phase) {
            ledgers.add_repeat(&repeat);
        }
    }

    fn close_repeats(&mut self, is_final: bool, ledgers: &mut Ledgers) {
        while let Some(repeat) = self.timeline.next_closed(is_final) {
            ledgers.add_repeat(&repeat);
        }
    }

    fn take_event(&mut self, step: &EventStep, ledgers: &mut Ledgers) {
        let happening = Happening {
            host: self.facts.overview.host.clone(),
            at_s: tidy(step.time),
            event: Event {
                event: shorten(&step.event.event, LONGEST_EVENT_NAME),
                message: shorten(&step.event.message, LONGEST_MESSAGE),
                key: step
                    .event
                    .key
                    .as_ref()
                    .map(|key| shorten(key, LONGEST_MESSAGE)),
                ..step.event.clone()
            },
        };
        let kind = step.event.kind();
        if kind == Some(EventKind::Rotated) {
            self.facts.end_part();
            return;
        }
        if kind == Some(EventKind::MarksLost) {
            match &happening.event.key {
                Some(key) => ledgers.phases.shorten_count(self.phase, key),
                None => ledgers.phases.lose_marks(),
            }
        }
        if let Some(kind) = kind {
            self.heed(kind, &happening.event, step.subject);
            self.count(kind, &happening);
            if kind == EventKind::GpuUnavailable && step.is_in_window {
                self.note_silence(&happening.event, step.subject);
            }
        }
        let gpu = match step.subject {
            Subject::Host => None,
            Subject::Gpu(id, _) => Some(id),
            Subject::UnselectedGpu => return,
        };
        if let Some(kind) = kind {
            ledgers.rules.notice(&Occurrence {
                kind,
                event: &happening.event,
                host: self.facts.host,
                gpu,
                time: step.time,
                is_in_window: step.is_in_window,
            });
        }
        ledgers.facts.add_event(happening);
    }

    /// Some events change how the rest of the run is read.
    fn heed(&mut self, kind: EventKind, event: &Event, subject: Subject) {
        let is_of_all_gpus = event.gpu_index.is_none();
        let key = event.key.as_deref();
        match kind {
            EventKind::GpuStalled if is_of_all_gpus => {
                self.facts.missing_gpus = Some(event.message.clone())
            }
            EventKind::GpuUnavailable if is_of_all_gpus && key == Some(SELECTOR_KEY) => {
                self.facts.missing_gpus = Some(event.message.clone());
            }
            EventKind::GpuRecovered if is_of_all_gpus => self.facts.missing_gpus = None,
            EventKind::CounterReset => self.reset_counter(event, subject),
            EventKind::SettingChanged if key == Some(LOCKED_CLOCK_KEY) => self.note_lock(event),
            _ => {}
        }
    }

    /// An error that names no GPU may be of any. Each clears itself by its next reading.
    fn note_silence(&mut self, event: &Event, subject: Subject) {
        if let Subject::Gpu(id, _) = subject {
            tracker(&mut self.gpus, id).fall_silent();
        } else if event.gpu_index.is_none() && !self.facts.is_ours() {
            for gpu in self.gpus.iter_mut().flatten() {
                gpu.fall_silent();
            }
        }
    }

    fn reset_counter(&mut self, event: &Event, subject: Subject) {
        let Some(metric) = event.key.as_deref().and_then(Metric::from_key) else {
            return;
        };
        if let Subject::Gpu(id, _) = subject {
            tracker(&mut self.gpus, id).reset(metric);
        } else if event.gpu_index.is_none() {
            self.host.reset(metric);
        }
    }

    fn note_lock(&mut self, event: &Event) {
        if let Some(gpu_index) = event.gpu_index
            && self.locks.len() < MOST_GPUS_IN_A_RUN
        {
            self.locks
                .insert(gpu_index, event.code.unwrap_or(0).unsigned_abs());
        }
    }

    /// For a run that ends without a `summary` line.
    fn count(&mut self, kind: EventKind, happening: &Happening) {
        if kind.has(Bearing::CostsData) {
            let times = self.facts.errors.entry(kind.name().to_owned()).or_default();
            *times = times.saturating_add(1);
            if self.facts.error.is_none() {
                self.facts.error = Some(happening.event.message.clone());
            }
        }
        if kind.has(Bearing::Trouble) {
            self.facts.last_trouble = Some(happening.clone());
        }
    }

    pub(super) fn end(mut self, extent: RunExtent, ledgers: &mut Ledgers) {
        self.begin_phase(PhaseId::UNMARKED, None, ledgers);
        self.facts.span = extent.span;
        self.facts.view.close(extent.is_outlasted);
        self.facts.ticks_read = extent.ticks;
        self.facts.overview.samples = extent.ticks_in_window;
        ledgers.facts.runs.push(self.facts);
    }
}

/// Adds it if it is new to this run.
fn tracker(gpus: &mut Vec<Option<Box<GpuTracker>>>, id: GpuId) -> &mut GpuTracker {
    if id.index() >= gpus.len() {
        gpus.resize_with(id.index() + 1, || None);
    }
    gpus[id.index()].get_or_insert_default()
}

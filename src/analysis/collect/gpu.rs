//! One GPU through one run: from its samples to observations.

use std::borrow::Cow;

use super::counters::Counters;
use super::ledgers::Ledgers;
use super::meter::Meter;
use super::sift::sift;
use super::timeline::Timeline;
use crate::align::{GpuEnd, GpuStep, HostId};
use crate::analysis::facts::{ByCause, Gpu, Load, Observation, is_blank};
use crate::analysis::rules::ProcessList;
use crate::format::{Metric, MetricSet, Readings, Sample};

/// The most time that one list of processes vouches for.
const LONGEST_LISTING_S: f64 = 10.0;

const FAULT_COUNTERS: MetricSet = MetricSet::of(&[
    Metric::EccUncorrected,
    Metric::ThermalThrottle,
    Metric::PowerBrake,
]);

const MAIN_GAUGES: MetricSet = MetricSet::of(&[
    Metric::Utilization,
    Metric::ClockSm,
    Metric::Power,
    Metric::Temperature,
]);

/// What a GPU needs to know of its run.
#[derive(Clone, Copy, Default)]
pub(super) struct RunState {
    pub(super) host: HostId,
    pub(super) is_timed: bool,
    /// The files have the run's real start.
    pub(super) shows_start: bool,
    /// Likewise its end.
    pub(super) shows_end: bool,
    /// How many intervals between ticks have touched the window.
    pub(super) intervals_in_window: u64,
}

/// A sample that was not blank, and would have shown a fault.
#[derive(Clone, Copy)]
struct Answer {
    time: f64,
    /// The run's by then.
    intervals_in_window: u64,
}

#[derive(Clone, Default)]
pub(super) struct GpuTracker {
    counters: Counters,
    meter: Meter,
    last_answer: Option<Answer>,
    has_fault_counters: bool,
    had_gauges: bool,
    /// When its processes were last listed inside the window.
    listed_at: Option<f64>,
    /// Of the last sample.
    held_readings: Readings,
    held_reasons: Option<u64>,
    /// At the last sample that was not blank.
    last_load: Option<Load>,
    /// It has given nothing since this time, though it was asked inside the window.
    silent_since: Option<f64>,
}

impl GpuTracker {
    pub(super) fn reset(&mut self, metric: Metric) {
        self.counters.reset(metric);
        if metric == Metric::Energy {
            self.meter.reset();
        }
    }

    pub(super) fn take(
        &mut self,
        step: &GpuStep,
        run: RunState,
        is_locked: bool,
        timeline: &mut Timeline,
        ledgers: &mut Ledgers,
    ) {
        let gpu = ledgers.facts.gpu_mut(step.id);
        let believed = sift(step, gpu);
        let step = &GpuStep {
            sample: &believed,
            ..*step
        };
        note_holes(step, gpu);
        self.note_answer(step, run, gpu);
        self.meter.follow(step, run.is_timed, gpu, timeline);

        let sample = &*self.with_gauges(step);
        let listed_since = self.listing_start(step);
        let rises =
            self.counters
                .follow(&sample.readings, MetricSet::GPU, step.read.to, &step.window);
        gpu.metrics.add_rises(rises);
        let signs = ByCause::of(sample, step.device, rises, step.weight);
        let work = gpu
            .load
            .read(sample, step.device, &signs, step.read.seconds());
        gpu.note_clock(sample);
        gpu.false_heat
            .follow(sample, &signs, work.load, step.read.seconds());

        // Where nothing was read, a GPU that was idle is taken to have stayed so.
        let load_before = self.last_load;
        let may_have_worked = load_before != Some(Load::Idle);
        let mut may_work = may_have_worked;
        if !is_blank(sample) {
            self.last_load = Some(work.load);
            may_work = work.load != Load::Idle;
        }
        let gap_s = match step.ticks.gap {
            Some(gap) if may_work || may_have_worked => step.window.overlap(gap),
            _ => 0.0,
        };
        let observation = Observation {
            gpu: step.id,
            sample,
            device: step.device,
            stretch: step.read,
            weight: step.weight,
            follows_gap: step.ticks.gap.is_some(),
            gap_s,
            phase: step.phase,
            rises,
            signs,
            is_heat_doubtful: gpu.false_heat.discredits(sample),
            work,
            follows_load: step.ticks.gap.is_none() && load_before >= Some(Load::Light),
            may_work,
            is_locked,
        };
        if let Some(since) = listed_since {
            ledgers.rules.list(&ProcessList {
                observation: &observation,
                host: run.host,
                since,
                is_in_window: step.is_selected,
            });
        }
        if step.is_selected
            && let Some(series) = &mut ledgers.series
        {
            series.add_processes(run.host, step);
        }
        if step.is_counted {
            let throttled_s = ledgers.add_observation(&observation);
            timeline.add_throttling(throttled_s);
            if let Some(series) = &mut ledgers.series {
                series.add_gpu(step, throttled_s);
            }
        } else if !step.is_selected {
            ledgers.rules.overhear(&Observation {
                weight: step.read.seconds(),
                ..observation
            });
        }
    }

    fn note_answer(&mut self, step: &GpuStep, run: RunState, gpu: &mut Gpu) {
        if is_blank(step.sample) || self.has_lost_its_gauges(step.sample) {
            if step.is_selected {
                self.fall_silent();
            }
            return;
        }
        self.silent_since = None;
        if self.was_cut_short(step.sample) {
            return;
        }
        if run.shows_start && self.last_answer.is_none() && run.intervals_in_window > 0 {
            gpu.unread_until = Some(step.time + step.sample.late_s);
        }
        self.last_answer = Some(Answer {
            time: step.time,
            intervals_in_window: run.intervals_in_window,
        });
    }

    /// All of the main gauges fail, though flags or counters may still answer.
    fn has_lost_its_gauges(&mut self, sample: &Sample) -> bool {
        let has_them = !sample.readings.known().and(MAIN_GAUGES).is_empty();
        self.had_gauges |= has_them;
        self.had_gauges && !has_them && !sample.brief
    }

    /// It was asked, and gave nothing.
    pub(super) fn fall_silent(&mut self) {
        self.silent_since = self.last_answer.map(|answer| answer.time);
    }

    /// Whether a tick was cut before it got to the counters that this GPU has.
    fn was_cut_short(&mut self, sample: &Sample) -> bool {
        let has_them = !sample.readings.known().and(FAULT_COUNTERS).is_empty();
        self.has_fault_counters |= has_them;
        sample.brief && self.has_fault_counters && !has_them
    }

    /// The sample as the rules see it. A brief one comes just after a phase or the run has ended, so
    /// its interval gets the gauges of the reading before, and its own are kept for the next.
    fn with_gauges<'a>(&mut self, step: &GpuStep<'a>) -> Cow<'a, Sample> {
        let sample = step.sample;
        let mut seen = Cow::Borrowed(sample);
        let follows_another = step.ticks.stretch.seconds() > 0.0 && step.ticks.gap.is_none();
        if sample.brief && follows_another && !is_blank(sample) {
            let gauges = MetricSet::GPU.without(MetricSet::COUNTERS);
            let filled = seen.to_mut();
            filled.readings.remove(gauges);
            filled.readings.overlay(&self.held_readings, gauges);
            filled.gpu_throttle_reasons = self.held_reasons;
        }
        self.held_readings.clone_from(&sample.readings);
        self.held_reasons = sample.gpu_throttle_reasons;
        seen
    }

    /// Lists of processes can be further apart than samples, and each stands for the time since the
    /// last. `None` if the sample has no list.
    fn listing_start(&mut self, step: &GpuStep) -> Option<f64> {
        step.sample.processes()?;
        let last = self.listed_at.take().unwrap_or(step.read.from);
        if step.is_selected {
            self.listed_at = Some(step.read.to);
        }
        Some(
            last.max(step.read.to - LONGEST_LISTING_S)
                .min(step.read.from),
        )
    }

    pub(super) fn leave(
        &mut self,
        end: &GpuEnd,
        run: RunState,
        gpu: &mut Gpu,
        timeline: &mut Timeline,
    ) {
        self.meter.finish(gpu, timeline);
        gpu.is_timed = run.is_timed;
        if let Some(hole) = end.missed_end {
            gpu.holes.add(hole, &end.window);
            if end.window.overlap(hole) > 0.0 {
                gpu.unread_since = Some(hole.from);
            }
        }
        if self.silent_since.is_some() {
            gpu.unread_since = self.silent_since;
        }
        if run.shows_end
            && let Some(last) = self.last_answer
            && last.intervals_in_window < run.intervals_in_window
        {
            gpu.unread_since = Some(last.time);
        }
    }
}

fn note_holes(step: &GpuStep, gpu: &mut Gpu) {
    if let Some(hole) = step.missed_start {
        gpu.holes.add(hole, &step.window);
    }
    gpu.holes.follow(&step.ticks, &step.window);
    if is_blank(step.sample) {
        gpu.holes.add(step.ticks.stretch, &step.window);
    }
}

//! Keeps all lines within a budget of buckets, by doubling their width.

use super::bucket::{Bucket, GPU_METRICS, HOST_METRICS, append};
use super::charts::{Band, Charts, Line};
use super::focus::{self, Focus};
use super::processes::Processes;
use crate::align::{GpuId, GpuStep, HostId, HostStep, Outline, PhaseId, Stretch};
use crate::analysis::facts::{ByCause, Facts};

/// Buckets for all lines together, and the most and least for one.
const BUDGET: usize = 32_768;
const MOST_BUCKETS: usize = 4096;
const LEAST_BUCKETS: usize = 32;
const FINEST_S: f64 = 1e-3;
const MOST_PHASES: usize = 2000;
/// Stretches that are no further apart, or overlap no more, follow one another.
const ROUNDING_S: f64 = 1e-6;

#[derive(Clone, Default)]
pub(crate) struct Series {
    /// Buckets are `FINEST_S` times two to this power wide.
    coarseness: u32,
    focus: Focus,
    samples_in_focus: usize,
    /// By id.
    gpus: Vec<Track>,
    hosts: Vec<Track>,
    phases: Vec<Stay>,
    has_more_phases: bool,
    has_phases_side_by_side: bool,
    processes: Processes,
}

/// One GPU's or host's buckets.
#[derive(Clone, Default)]
struct Track {
    buckets: Vec<Bucket>,
    /// How many of them are in focus, and so outside the budget.
    in_focus: usize,
    /// The end of the time that its last sample stands for.
    read_until: f64,
}

#[derive(Clone, Copy)]
struct Stay {
    phase: PhaseId,
    stretch: Stretch,
}

impl Series {
    pub(crate) fn with_focus(focus: Focus) -> Series {
        Series {
            focus,
            ..Series::default()
        }
    }

    pub(crate) fn add_gpu(&mut self, step: &GpuStep, throttled_s: ByCause<f64>) {
        let time = step.time + step.sample.late_s;
        let mut bucket = Bucket::new(self.bucket_number(time), time, step.sample, GPU_METRICS);
        bucket.add_throttling(throttled_s);
        bucket.follows_gap = step.ticks.gap.is_some();
        bucket.is_in_focus = self.keeps_whole(Some(step.id), time);
        let thinned = track(&mut self.gpus, step.id.index()).add(bucket, step.ticks.stretch);
        if thinned > self.most_buckets() {
            self.coarsen();
        }
    }

    pub(crate) fn add_host(&mut self, host: HostId, step: &HostStep) {
        let stretch = step.interval.stretch;
        let number = self.bucket_number(stretch.to);
        let mut bucket = Bucket::new(number, stretch.to, step.sample, HOST_METRICS);
        bucket.follows_gap = step.interval.gap.is_some();
        bucket.is_in_focus = self.keeps_whole(None, stretch.to);
        let thinned = track(&mut self.hosts, host.index()).add(bucket, stretch);
        if thinned > self.most_buckets() {
            self.coarsen();
        }
    }

    pub(crate) fn add_processes(&mut self, host: HostId, step: &GpuStep) {
        self.processes.add(host, step);
    }

    /// Of ranks side by side, the first one's phases are drawn. Its last lasts as long as any rank's.
    pub(crate) fn add_phase(&mut self, phase: PhaseId, stretch: Stretch) {
        if let Some(last) = self.phases.last_mut()
            && stretch.from < last.stretch.to - ROUNDING_S
        {
            if last.phase == phase {
                last.stretch.to = last.stretch.to.max(stretch.to);
            }
            self.has_phases_side_by_side = true;
            return;
        }
        if self.phases.len() < MOST_PHASES {
            self.phases.push(Stay { phase, stretch });
        } else {
            self.has_more_phases = true;
        }
    }

    /// Samples can come closer together than the focus reckoned with, so they are counted.
    fn keeps_whole(&mut self, gpu: Option<GpuId>, time: f64) -> bool {
        let is_kept = self.samples_in_focus < 2 * focus::BUDGET && self.focus.covers(gpu, time);
        self.samples_in_focus += usize::from(is_kept);
        is_kept
    }

    fn bucket_number(&self, time: f64) -> u64 {
        (time / FINEST_S).round() as u64 >> self.coarseness
    }

    fn most_buckets(&self) -> usize {
        (BUDGET / self.gpus.len().max(1)).clamp(LEAST_BUCKETS, MOST_BUCKETS)
    }

    fn coarsen(&mut self) {
        self.coarseness = (self.coarseness + 1).min(u64::BITS - 1);
        for track in self.gpus.iter_mut().chain(&mut self.hosts) {
            for mut bucket in std::mem::take(&mut track.buckets) {
                bucket.number /= 2;
                append(&mut track.buckets, bucket);
            }
        }
    }

    pub(crate) fn into_charts(self, facts: &Facts, outline: &Outline) -> Charts {
        let mut charts = Charts {
            origin_unix: facts.origin_unix(),
            is_timed: facts.runs.iter().all(|run| run.is_timed),
            thinned_to_s: self.thinned_to_s(),
            has_focus: self.samples_in_focus > 0,
            gpus: Vec::new(),
            hosts: Vec::new(),
            phases: Vec::new(),
            selected_phase: outline.selected_phase.clone(),
            has_more_phases: self.has_more_phases,
            has_phases_side_by_side: self.has_phases_side_by_side,
            has_more_processes: self.processes.is_cut,
            processes: self.processes.into_list(facts),
        };
        for (track, gpu) in self.gpus.iter().zip(&facts.gpus) {
            let line = Line::new(facts.label(gpu), &track.buckets, GPU_METRICS);
            charts.gpus.push(line);
        }
        for (track, host) in self.hosts.iter().zip(&facts.hosts) {
            let name = facts.host_among_several(host.id).unwrap_or("Host");
            let line = Line::new(name.to_owned(), &track.buckets, HOST_METRICS);
            charts.hosts.push(line);
        }
        for Stay { phase, stretch } in self.phases {
            charts.phases.push(Band {
                name: outline.phases.name(phase).to_owned(),
                from_s: stretch.from,
                to_s: stretch.to,
            });
        }
        charts
    }

    /// The width of a bucket. `None` if each time has one of its own.
    fn thinned_to_s(&self) -> Option<f64> {
        let tracks = self.gpus.iter().chain(&self.hosts);
        let mut buckets = tracks.flat_map(|track| &track.buckets);
        let is_thinned = buckets.any(|bucket| bucket.times.seconds() > FINEST_S);
        is_thinned.then_some(FINEST_S * (1_u64 << self.coarseness) as f64)
    }
}

impl Track {
    /// Its sample stands for `stretch`. Returns how many buckets count against the budget.
    fn add(&mut self, mut bucket: Bucket, stretch: Stretch) -> usize {
        // Between two runs, or two repeats of the chosen phase.
        bucket.follows_gap |= stretch.from > self.read_until + ROUNDING_S;
        self.read_until = stretch.to;
        let before = self.buckets.len();
        append(&mut self.buckets, bucket);
        if bucket.is_in_focus {
            self.in_focus += self.buckets.len() - before;
        }
        self.buckets.len().saturating_sub(self.in_focus)
    }
}

fn track(tracks: &mut Vec<Track>, index: usize) -> &mut Track {
    if index >= tracks.len() {
        tracks.resize_with(index + 1, Track::default);
    }
    &mut tracks[index]
}

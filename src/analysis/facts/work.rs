//! How long each GPU worked, and at what clocks: what `compare` weighs a change against.

use super::observation::{Observation, is_blank};
use crate::analysis::result::Pace;
use crate::analysis::stats::Mean;
use crate::format::Metric;

/// A GPU that did less than this share of the busiest one's work does not set the pace.
const LEAST_SHARE_OF_BUSIEST: f64 = 0.1;
/// Of a GPU's working time, for its mean clock to count.
const LEAST_CLOCK_COVERAGE: f64 = 0.9;
/// Likewise for memory activity, which comes more slowly than the quickest ticks.
const LEAST_ACTIVITY_COVERAGE: f64 = 0.5;
/// The most time that one reading of it stands for, unless ticks are further apart.
const LONGEST_ACTIVITY_S: f64 = 10.0;

/// Of one phase, or of several that were merged.
#[derive(Clone, Default)]
pub(super) struct WorkDone {
    /// By id.
    gpus: Vec<GpuWork>,
}

/// The means are weighted by working time, so a clock that rests between kernels does not count.
#[derive(Clone, Copy, Default)]
struct GpuWork {
    read_s: f64,
    working_s: f64,
    clock_mhz: Mean,
    memory_clock_mhz: Mean,
    dram_activity: Mean,
    /// Since memory activity was last read. It is a mean over that time.
    unread_s: f64,
    unread_working_s: f64,
}

impl WorkDone {
    pub(super) fn add(&mut self, observation: &Observation) {
        if !is_blank(observation.sample) {
            self.gpu_mut(observation.gpu.index()).add(observation);
        }
    }

    pub(super) fn merge(&mut self, other: &WorkDone) {
        for (index, theirs) in other.gpus.iter().enumerate() {
            self.gpu_mut(index).merge(theirs);
        }
    }

    fn gpu_mut(&mut self, index: usize) -> &mut GpuWork {
        if index >= self.gpus.len() {
            self.gpus.resize(index + 1, GpuWork::default());
        }
        &mut self.gpus[index]
    }

    /// `None` if no GPU was read for any length of time.
    pub(super) fn pace(&self) -> Option<Pace> {
        let mut gpus: Vec<&GpuWork> = self.gpus.iter().filter(|gpu| gpu.read_s > 0.0).collect();
        let most_s = gpus.iter().map(|gpu| gpu.working_s).reduce(f64::max)?;
        gpus.retain(|gpu| gpu.working_s >= most_s * LEAST_SHARE_OF_BUSIEST);

        let mut all = GpuWork::default();
        for gpu in &gpus {
            all.merge(gpu);
        }
        let shares = gpus.iter().map(|gpu| gpu.working_s / gpu.read_s);
        Some(Pace {
            working_gpus: gpus.len(),
            working_share: all.working_s / all.read_s,
            highest_working_share: shares.fold(0.0, f64::max),
            clock_mhz: all.if_covered(all.clock_mhz, LEAST_CLOCK_COVERAGE),
            slowest_clock_mhz: lowest(&gpus, |gpu| gpu.clock_mhz),
            memory_clock_mhz: lowest(&gpus, |gpu| gpu.memory_clock_mhz),
            dram_activity: all.if_covered(all.dram_activity, LEAST_ACTIVITY_COVERAGE),
        })
    }
}

/// `None` unless every one of them was read.
fn lowest(gpus: &[&GpuWork], clock_of: fn(&GpuWork) -> Mean) -> Option<f64> {
    let mut lowest_mhz = f64::INFINITY;
    for gpu in gpus {
        lowest_mhz = lowest_mhz.min(gpu.if_covered(clock_of(gpu), LEAST_CLOCK_COVERAGE)?);
    }
    Some(lowest_mhz)
}

impl GpuWork {
    fn add(&mut self, observation: &Observation) {
        let working_s = observation.weight * working_share(observation);
        self.read_s += observation.weight;
        self.working_s += working_s;

        // A working GPU has no clock of 0: that reading is not to be had.
        let clock = |metric| observation.get(metric).filter(|&mhz| mhz > 0.0);
        self.clock_mhz.add(clock(Metric::ClockSm), working_s);
        self.memory_clock_mhz
            .add(clock(Metric::ClockMemory), working_s);
        self.add_activity(observation, working_s);
    }

    fn add_activity(&mut self, observation: &Observation, working_s: f64) {
        if self.unread_s > LONGEST_ACTIVITY_S {
            (self.unread_s, self.unread_working_s) = (0.0, 0.0);
        }
        self.unread_s += observation.weight;
        self.unread_working_s += working_s;
        let Some(percent) = observation.get(Metric::DramActivity) else {
            return;
        };
        if self.unread_working_s > 0.0 {
            let while_working = percent / 100.0 * self.unread_s / self.unread_working_s;
            self.dram_activity
                .add(Some(while_working), self.unread_working_s);
        }
        (self.unread_s, self.unread_working_s) = (0.0, 0.0);
    }

    fn merge(&mut self, other: &GpuWork) {
        self.read_s += other.read_s;
        self.working_s += other.working_s;
        self.clock_mhz.merge(other.clock_mhz);
        self.memory_clock_mhz.merge(other.memory_clock_mhz);
        self.dram_activity.merge(other.dram_activity);
    }

    fn if_covered(&self, mean: Mean, least_share: f64) -> Option<f64> {
        if mean.weight() < self.working_s * least_share {
            return None;
        }
        mean.get()
    }
}

/// The share of an observation's time in which a kernel ran.
fn working_share(observation: &Observation) -> f64 {
    match observation.get(Metric::Utilization) {
        Some(percent) if !observation.work.belies_utilization => percent / 100.0,
        _ if observation.may_work => 1.0,
        _ => 0.0,
    }
}

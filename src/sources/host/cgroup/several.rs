//! Our own cgroup together with those that were claimed for the job.
//!
//! They may lie within each other. So at each tick a counter rises by the most that any of them rose.

use super::Cgroup;
use crate::format::{Metric, Readings};

const COUNTERS: [Metric; 5] = [
    Metric::CgroupThrottle,
    Metric::CgroupCpuHeld,
    Metric::CgroupOomKills,
    Metric::CgroupMemoryStall,
    Metric::CgroupIoStall,
];
const MOST_CLAIMED: usize = 64;

pub(in crate::sources::host) struct Cgroups {
    pub(in crate::sources::host) own: Cgroup,
    own_last: Readings,
    claimed: Vec<Claimed>,
    /// By how much each counter has risen beyond our own, once some claimed cgroup has given it.
    beyond_own: Readings,
}

struct Claimed {
    cgroup: Cgroup,
    last: Readings,
}

impl Cgroups {
    pub(in crate::sources::host) fn new(own: Cgroup) -> Cgroups {
        Cgroups {
            own,
            own_last: Readings::default(),
            claimed: Vec::new(),
            beyond_own: Readings::default(),
        }
    }

    /// What it has counted so far is left out, since it may be older than the job.
    pub(in crate::sources::host) fn add(&mut self, cgroup: Cgroup) {
        if self.claimed.len() < MOST_CLAIMED {
            let last = Readings::default();
            self.claimed.push(Claimed { cgroup, last });
        }
    }

    pub(in crate::sources::host) fn read(&mut self, readings: &mut Readings) {
        self.own.read(readings);
        let mut highest_rises = Readings::default();
        let mut memory_bytes = None;
        self.claimed.retain_mut(|claimed| {
            let mut now = Readings::default();
            claimed.cgroup.read(&mut now);
            for (metric, rise) in rises(&claimed.last, &now) {
                highest_rises.set(metric, rise.max(highest_rises.get(metric).unwrap_or(0.0)));
            }
            if let Some(bytes) = now.get(Metric::CgroupMemoryUsed) {
                *memory_bytes.get_or_insert(0.0) += bytes;
            }
            claimed.last = now;
            // A container's cgroup goes with it, which is no failure to read.
            !claimed.last.known().is_empty()
        });
        let own_rises = Vec::from_iter(rises(&self.own_last, readings));
        self.own_last.clone_from(readings);

        for metric in COUNTERS {
            if let Some(rise) = highest_rises.get(metric) {
                let own_rise = own_rises
                    .iter()
                    .find(|it| it.0 == metric)
                    .map_or(0.0, |it| it.1);
                let so_far = self.beyond_own.get(metric).unwrap_or(0.0);
                self.beyond_own
                    .set(metric, so_far + (rise - own_rise).max(0.0));
            }
            let has_failed = readings.offered().has(metric) && readings.get(metric).is_none();
            if let Some(beyond) = self.beyond_own.get(metric).filter(|_| !has_failed) {
                readings.set(metric, readings.get(metric).unwrap_or(0.0) + beyond);
            }
        }
        if let Some(bytes) = memory_bytes {
            readings.set(Metric::CgroupMemoryUsed, bytes);
        }
    }
}

/// Of each counter that `now` has. A first reading has not risen.
fn rises<'a>(last: &'a Readings, now: &'a Readings) -> impl Iterator<Item = (Metric, f64)> + 'a {
    COUNTERS.into_iter().filter_map(|metric| {
        let value = now.get(metric)?;
        Some((metric, (value - last.get(metric).unwrap_or(value)).max(0.0)))
    })
}

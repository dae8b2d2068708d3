//! The host's readings, as they are recorded.

use std::time::Instant;

use crate::format::{Event, EventKind, Metric, Readings};
use crate::record::counters::Counters;
use crate::record::journal::Journal;
use crate::sources::Sweep;
use crate::sources::host::{Containers, Host};
use crate::text;

pub(super) struct HostReader {
    host: Host,
    counters: Counters,
}

impl HostReader {
    /// `totals` are those that an earlier recorder wrote.
    pub(super) fn new(host: Host, totals: &Readings) -> HostReader {
        let mut counters = Counters::new(None);
        counters.resume(totals);
        HostReader { host, counters }
    }

    pub(super) fn containers(&mut self) -> &mut Containers {
        &mut self.host.containers
    }

    /// A `thorough` reading, at either end of the run, leaves out nothing for its cost.
    pub(super) fn read(&mut self, thorough: bool, now: Instant, journal: &mut Journal) -> Readings {
        let mut sweep = Sweep::new(thorough, None);
        let mut readings = self.host.read(&mut sweep);
        journal.charge(&sweep.spent);
        for event in self.host.containers.events.drain(..) {
            journal.note(event);
        }
        self.report_failures(&readings, journal);
        let kills_before = self.counters.total(Metric::CgroupOomKills);
        self.counters.settle(&mut readings, now, journal);
        let kills = (self.counters.total(Metric::CgroupOomKills) - kills_before) as u64;
        if kills > 0 {
            journal.note(oom_kills(kills));
        }
        readings
    }

    fn report_failures(&mut self, readings: &Readings, journal: &mut Journal) {
        let failed = readings.offered().without(readings.known());
        for metric in failed.iter() {
            // CPU use is null by design until the kernel's clock has ticked.
            if metric != Metric::HostCpu {
                let reason = "its file is missing or malformed";
                self.counters.failed(metric.key(), reason, journal);
            }
        }
    }
}

fn oom_kills(kills: u64) -> Event {
    let message = format!(
        "the kernel ran out of memory for our cgroup: {}",
        text::count(kills, "OOM kill")
    );
    Event::new(EventKind::OomKill, None, message).with_code(kills as i64)
}

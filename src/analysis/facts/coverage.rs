//! For how much of some time each reading was there.

use crate::analysis::stats::LEAST_WEIGHT;
use crate::format::{Group, Metric, MetricSet, Readings};

/// A reading that is taken only every few ticks stands for a pause of up to this.
const LONGEST_PAUSE_S: f64 = 10.0;

/// Follows one reading. Its times are on a clock that runs only in the time that matters.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    /// In the pauses that have ended.
    unread_s: f64,
    /// `None` while it is being read.
    paused_at: Option<f64>,
    /// It was asked for in this pause, and gave nothing.
    has_failed: bool,
}

impl Default for Watch {
    fn default() -> Watch {
        Watch {
            unread_s: 0.0,
            paused_at: Some(0.0),
            has_failed: false,
        }
    }
}

impl Watch {
    pub(crate) fn pause(&mut self, now: f64, has_failed: bool) {
        self.paused_at.get_or_insert(now);
        self.has_failed |= has_failed;
    }

    /// `is_occasional` says that it is not taken at every tick.
    pub(crate) fn resume(&mut self, now: f64, is_occasional: bool) {
        self.unread_s = self.unread_s(now, is_occasional);
        self.forget_pause();
    }

    fn forget_pause(&mut self) {
        self.paused_at = None;
        self.has_failed = false;
    }

    pub(crate) fn unread_s(&self, now: f64, is_occasional: bool) -> f64 {
        let mut pause_s = now - self.paused_at.unwrap_or(now);
        if is_occasional && !self.has_failed {
            pause_s = (pause_s - LONGEST_PAUSE_S).max(0.0);
        }
        self.unread_s + pause_s
    }
}

#[derive(Clone)]
pub(crate) struct Coverage {
    /// The time that matters, so far.
    whole_s: f64,
    /// The part of it without any sample.
    gaps_s: f64,
    ever_read: MetricSet,
    /// Those of the last sample that had a value, and those that were null.
    read: MetricSet,
    failed: MetricSet,
    /// By metric.
    watches: Vec<Watch>,
}

impl Default for Coverage {
    fn default() -> Coverage {
        Coverage {
            whole_s: 0.0,
            gaps_s: 0.0,
            ever_read: MetricSet::default(),
            read: MetricSet::default(),
            failed: MetricSet::default(),
            watches: vec![Watch::default(); Metric::COUNT],
        }
    }
}

impl Coverage {
    /// `risen` are the counters whose gain is known since they were last read.
    pub(crate) fn add(&mut self, readings: &Readings, risen: MetricSet, seconds: f64) {
        let read = readings.known();
        let failed = readings.offered().without(read);
        let now = self.whole_s;
        for metric in read.without(self.read).iter() {
            let watch = &mut self.watches[metric as usize];
            if risen.has(metric) {
                watch.forget_pause();
            } else {
                watch.resume(now, is_occasional(metric));
            }
        }
        for metric in self
            .read
            .without(read)
            .or(failed.without(self.failed))
            .iter()
        {
            // A rate is null at its first tick, which stands for no time.
            let has_failed = failed.has(metric) && now + seconds > LEAST_WEIGHT;
            self.watches[metric as usize].pause(now, has_failed);
        }
        self.ever_read = self.ever_read.or(read);
        self.read = read;
        self.failed = failed;
        self.whole_s += seconds;
    }

    pub(crate) fn add_gap(&mut self, seconds: f64) {
        self.gaps_s += seconds;
    }

    /// Gaps included.
    pub(crate) fn seconds(&self) -> f64 {
        self.whole_s + self.gaps_s
    }

    pub(crate) fn read_s(&self, metric: Metric) -> f64 {
        if !self.ever_read.has(metric) {
            return 0.0;
        }
        let unread_s = self.watches[metric as usize].unread_s(self.whole_s, is_occasional(metric));
        // A counter also counts through a gap.
        let bridged_s = if MetricSet::COUNTERS.has(metric) {
            self.gaps_s
        } else {
            0.0
        };
        self.whole_s - unread_s + bridged_s
    }
}

/// By design, or when the driver is slow.
fn is_occasional(metric: Metric) -> bool {
    !matches!(
        metric.group(),
        Group::Core | Group::Energy | Group::Counters
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One sample a second: `v` has a value, `-` is null, and a space leaves the key out.
    fn read_s(metric: Metric, samples: &str) -> f64 {
        let mut coverage = Coverage::default();
        for sample in samples.chars() {
            let mut readings = Readings::default();
            match sample {
                'v' => readings.set(metric, 1.0),
                '-' => readings.fail(metric),
                _ => {}
            }
            coverage.add(&readings, MetricSet::default(), 1.0);
        }
        coverage.read_s(metric)
    }

    #[test]
    fn a_reading_of_every_tick_stands_only_for_its_own() {
        assert_eq!(read_s(Metric::Temperature, " vv--v  "), 3.0);
        assert_eq!(read_s(Metric::Temperature, "---"), 0.0);
    }

    #[test]
    fn an_occasional_reading_stands_for_a_short_pause_unless_it_fails() {
        assert_eq!(read_s(Metric::PcieLanes, "  v    v    "), 12.0);
        assert_eq!(read_s(Metric::PcieLanes, "v    -    "), 1.0);
        assert_eq!(read_s(Metric::PcieLanes, &format!("v{:20}", "")), 11.0);
        assert_eq!(read_s(Metric::PcieLanes, "   "), 0.0);
    }
}

//! Whether a recording without an end is still being written.
//!
//! Its recorder's lock proves that. Where locks do not reach from host to host, so does the file's
//! growth. A fresh sample alone does not: the recorder may have been killed a moment ago.

use std::time::{Duration, Instant, UNIX_EPOCH};

use super::on_disk::OnDisk;
use crate::format::{EventKind, Record};

/// A recorder that holds its lock, and has written nothing for so long, is stuck.
const STUCK_INTERVALS: f64 = 10.0;
const LEAST_STUCK_S: f64 = 60.0;
/// Without a lock, the next tick is waited for until it is this overdue, and no longer than this.
const OVERDUE_INTERVALS: f64 = 1.0;
const LEAST_OVERDUE_S: f64 = 0.25;
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(20);

/// How the records of one file have ended so far.
#[derive(Default)]
pub(super) struct Ending {
    /// Only our own recordings state one.
    interval_s: Option<f64>,
    last_unix: Option<f64>,
    has_samples: bool,
    has_summary: bool,
    is_rotated: bool,
}

impl Ending {
    pub(super) fn follow(&mut self, record: &Record) {
        match record {
            Record::Sample(sample) => {
                self.last_unix = sample.unix;
                self.has_samples = true;
            }
            Record::Run(run) => {
                *self = Ending {
                    interval_s: run.declared_interval_s(),
                    last_unix: run.unix,
                    ..Ending::default()
                };
            }
            Record::Summary(_) => self.has_summary = true,
            Record::Event(event) => self.is_rotated |= event.kind() == Some(EventKind::Rotated),
            _ => {}
        }
    }

    /// Once `file` has been read to its end.
    pub(super) fn is_growing(&self, file: &OnDisk) -> bool {
        let (Some(interval_s), Some(last_unix)) = (self.interval_s, self.last_unix) else {
            return false;
        };
        let silent_s = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() - last_unix;
        // `--wait-idle` can take any time.
        let is_stuck =
            self.has_samples && silent_s > (STUCK_INTERVALS * interval_s).max(LEAST_STUCK_S);
        if self.has_summary || is_stuck {
            return false;
        }
        if self.is_rotated {
            // It was the live part when we opened it.
            return file.was_locked();
        }
        let due_s = interval_s + (OVERDUE_INTERVALS * interval_s).max(LEAST_OVERDUE_S);
        file.is_locked() || grows_within(file, due_s - silent_s.abs())
    }
}

fn grows_within(file: &OnDisk, seconds: f64) -> bool {
    let wait = Duration::try_from_secs_f64(seconds).unwrap_or_default();
    let deadline = Instant::now() + wait.min(LONGEST_WAIT);
    loop {
        match file.has_grown() {
            Some(false) if Instant::now() < deadline => std::thread::sleep(POLL),
            answer => return answer == Some(true),
        }
    }
}

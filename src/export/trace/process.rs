//! The tracks of one GPU or host through one run: its counters, and its outages.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Map, Value};

use super::file::{Pid, Slice, TraceFile};
use crate::align::Stretch;
use crate::format::number::plain_number;

pub(super) struct Process {
    pub(super) pid: Pid,
    counters: BTreeMap<&'static str, Counter>,
    /// It may yet go on.
    outage: Option<Stretch>,
}

/// A viewer holds its value, so only changes are written, and nothing until the first change.
struct Counter {
    value: f64,
    /// From the first sample with this value to the last.
    held: Stretch,
    has_changed: bool,
}

impl Process {
    pub(super) fn new(pid: Pid) -> Process {
        Process {
            pid,
            counters: BTreeMap::new(),
            outage: None,
        }
    }

    pub(super) fn follow(
        &mut self,
        key: &'static str,
        time: f64,
        value: f64,
        file: &mut TraceFile<impl Write>,
    ) -> io::Result<()> {
        let counter = self.counters.entry(key).or_insert(Counter {
            value,
            held: Stretch::instant(time),
            has_changed: false,
        });
        if counter.value == value {
            counter.held.to = time;
            return Ok(());
        }
        if !counter.has_changed {
            file.counter(self.pid, key, counter.held.from, counter.value)?;
        }
        *counter = Counter {
            value,
            held: Stretch::instant(time),
            has_changed: true,
        };
        file.counter(self.pid, key, time, value)
    }

    /// Outages that touch are one.
    pub(super) fn add_outage(
        &mut self,
        stretch: Stretch,
        file: &mut TraceFile<impl Write>,
    ) -> io::Result<()> {
        if let Some(outage) = &mut self.outage
            && stretch.from <= outage.to
        {
            outage.to = stretch.to;
            return Ok(());
        }
        self.end_outage(file)?;
        self.outage = Some(stretch);
        Ok(())
    }

    /// Readings that never changed get no track, but are listed in one event.
    pub(super) fn finish(mut self, file: &mut TraceFile<impl Write>) -> io::Result<()> {
        self.end_outage(file)?;
        let mut constants = Map::new();
        let mut first_time = f64::INFINITY;
        for (key, counter) in self.counters {
            if !counter.has_changed {
                constants.insert(key.to_owned(), plain_number(counter.value));
                first_time = first_time.min(counter.held.from);
            } else if counter.held.seconds() > 0.0 {
                // Or the track would end at its last change.
                file.counter(self.pid, key, counter.held.to, counter.value)?;
            }
        }
        if constants.is_empty() {
            return Ok(());
        }
        file.instant(
            self.pid,
            "constant readings",
            first_time,
            &Value::Object(constants),
        )
    }

    fn end_outage(&mut self, file: &mut TraceFile<impl Write>) -> io::Result<()> {
        let Some(stretch) = self.outage.take() else {
            return Ok(());
        };
        file.slice(&Slice {
            pid: self.pid,
            track: "Outages",
            category: "outage",
            name: "no readings",
            stretch,
            message: Some("The counters show their last values here, which were not measured."),
        })
    }
}

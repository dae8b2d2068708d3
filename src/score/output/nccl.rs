//! nccl-tests: a table with a row for each message size, and two lines of totals.
//!
//! Its own average is over all sizes, and so mostly says which were tried. The result is the bus
//! bandwidth of the largest.

use std::collections::BTreeSet;

use super::{Heard, Known, Parser};
use crate::score::lines::Line;
use crate::score::measurement::Measurement;
use crate::score::names::{key_part, number};

pub(super) const KNOWN: Known = Known {
    names: &["nccl-tests"],
    cue: "busbw|Collective test starting",
    start: || Box::new(Nccl::default()),
};

const BYTES_PER_GB: f64 = 1e9;
const MOST_TABLES: usize = 1000;

#[derive(Default)]
struct Nccl {
    /// Such as `all_reduce_perf`. Older versions do not say.
    collective: String,
    table: Option<Table>,
    /// Some table had no totals.
    has_broken_off: bool,
    /// With their collectives, which name their results if there are several.
    finished: Vec<(String, Measurement)>,
}

struct Table {
    columns: Vec<String>,
    start: f64,
    /// Of any row that was begun. NCCL's own log can break a row in two.
    largest_bytes: u64,
    /// In GB/s and out of place, of the last such row.
    bandwidth: Option<f64>,
    wrong_values: Option<f64>,
}

impl Parser for Nccl {
    fn read(&mut self, line: &Line) -> Option<Heard> {
        if let Some((_, name)) = line.text.split_once("Collective test starting:") {
            self.collective = key_part(name);
        } else if let Some(table) = Table::headed_by(line) {
            self.has_broken_off |= self.table.replace(table).is_some();
        } else if let Some((_, rest)) = line.text.split_once("# Out of bounds values") {
            self.table.as_mut()?.wrong_values = rest.split_whitespace().find_map(number);
        } else if let Some((_, rest)) = line.text.split_once("# Avg bus bandwidth") {
            let mean = rest.split_whitespace().find_map(number);
            let measurement = self.table.take()?.close(mean, line.unix);
            if self.finished.len() < MOST_TABLES {
                let collective = std::mem::take(&mut self.collective);
                self.finished.push((collective, measurement));
            }
        } else {
            self.table.as_mut()?.read_row(line.text);
        }
        None
    }

    fn is_busy(&self) -> bool {
        self.table.is_some()
    }

    fn finish(&mut self) -> Vec<Measurement> {
        let names = BTreeSet::from_iter(self.finished.iter().map(|(name, _)| name.clone()));
        let mut measurements = Vec::new();
        for (collective, mut measurement) in self.finished.drain(..) {
            if names.len() > 1 {
                for (key, value) in std::mem::take(&mut measurement.results) {
                    measurement.result(&format!("{collective}.{key}"), value);
                }
            }
            measurements.push(measurement);
        }
        if self.has_broken_off || self.table.is_some() {
            let mut unfinished = Measurement::default();
            unfinished.disbelieve("a table of nccl-tests breaks off, so it gives no result");
            measurements.push(unfinished);
        }
        measurements
    }
}

impl Table {
    fn headed_by(line: &Line) -> Option<Table> {
        let words = Vec::from_iter(line.text.split_whitespace());
        let first = words.windows(2).position(|two| two == ["size", "count"])?;
        words.contains(&"busbw").then(|| Table {
            columns: words[first..].iter().map(|&word| word.to_owned()).collect(),
            start: line.unix,
            largest_bytes: 0,
            bandwidth: None,
            wrong_values: None,
        })
    }

    fn read_row(&mut self, text: &str) {
        let words = Vec::from_iter(text.split_whitespace());
        let Some(first) = words.windows(3).position(starts_row) else {
            return;
        };
        let cells = &words[first..];
        let bytes = cells[0].parse().unwrap_or(0);
        if bytes >= self.largest_bytes {
            self.largest_bytes = bytes;
            self.bandwidth = self.bandwidth_in(cells);
        }
    }

    fn bandwidth_in(&self, cells: &[&str]) -> Option<f64> {
        let column = self.columns.iter().position(|name| name == "busbw")?;
        // Some versions leave `redop` and `root` blank where they do not apply.
        let blanks = self.columns.len().saturating_sub(cells.len());
        let before = &self.columns[..column];
        let may_be_blank = before.iter().filter(|it| *it == "redop" || *it == "root");
        if blanks > may_be_blank.count() {
            return None;
        }
        let [time, algorithm, bus] = cells
            .get(column.checked_sub(blanks + 2)?..)?
            .first_chunk()?;
        number(time).and(number(algorithm)).and(number(bus))
    }

    fn close(self, mean: Option<f64>, unix: f64) -> Measurement {
        let mut measurement = Measurement::stated_at(unix);
        if self.wrong_values.is_some_and(|wrong| wrong > 0.0) {
            measurement.disbelieve("the bandwidth is not taken, since nccl-tests got wrong values");
            return measurement;
        }
        measurement.start = Some(self.start);
        measurement.duration_s = Some(unix - self.start);
        match self.bandwidth {
            Some(gb) => measurement.result("bus_bandwidth_bytes_per_s", gb * BYTES_PER_GB),
            None => {
                measurement.failure =
                    Some("other output broke into the row of nccl-tests' largest size".to_owned())
            }
        }
        if let Some(gb) = mean {
            measurement.result("mean_bus_bandwidth_bytes_per_s", gb * BYTES_PER_GB);
        }
        measurement
    }
}

/// A size, a count and a type.
fn starts_row(words: &[&str]) -> bool {
    const TYPES: [&str; 8] = [
        "int", "uint", "half", "float", "double", "bfloat", "f8", "fp8",
    ];
    let is_type = TYPES.iter().any(|start| words[2].starts_with(start));
    is_type && words[..2].iter().all(|word| word.parse::<u64>().is_ok())
}

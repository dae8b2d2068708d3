//! `--results FILE`: JSON or JSON Lines, or the saved output of a benchmark that we know.

mod json;
mod numbers;
mod servers;
mod tables;
mod trainer;

use serde_json::Value;

use super::lines::Block;
use super::measurement::Measurement;
use super::output::{Benchmarks, Heard, Parsers};
use super::timeline::Timeline;
use crate::format::Mark;

pub(crate) const LARGEST_FILE_BYTES: u64 = 64 << 20;
/// Over all of a file.
const MOST_NUMBERS: usize = 10_000;

/// Each gives `None` for a document that is not of its kind.
const KNOWN: [fn(&Value) -> Option<Measurement>; 8] = [
    servers::serving,
    servers::throughput,
    servers::aiperf,
    trainer::trainer,
    tables::google_benchmark,
    tables::pytest_benchmark,
    tables::nvbench,
    tables::hyperfine,
];

/// The marks for what the file `name` states, in a run that ended at `end`.
pub(crate) fn marks_of_file(
    name: &str,
    text: &[u8],
    end: f64,
    timeline: &mut Timeline,
) -> Vec<Mark> {
    let mut problems = Vec::new();
    let mut measurements = of_saved_output(text);
    if measurements.is_empty() {
        let documents = json::documents(text);
        problems.extend(documents.damage);
        measurements.extend(documents.values.iter().map(of_document));
    }
    if keep_the_first_numbers(&mut measurements) {
        problems.push(format!("only its first {MOST_NUMBERS} numbers are taken"));
    }
    let is_blank = |it: &Measurement| it.results.is_empty() && it.remarks.is_empty();
    if problems.is_empty() && measurements.iter().all(is_blank) {
        problems.push("it holds no numbers".to_owned());
    }
    for problem in problems {
        timeline.remarks.add(format!("{name}: {problem}"));
    }

    let is_one_stretch = measurements.len() == 1;
    let mut marks = Vec::new();
    for mut measurement in measurements {
        // A file does not say when.
        measurement.start = None;
        measurement.stated = end;
        if !is_one_stretch {
            measurement.duration_s = None;
        }
        marks.extend(timeline.place_afterwards(measurement));
    }
    marks
}

fn of_saved_output(text: &[u8]) -> Vec<Measurement> {
    let mut parsers = Parsers::new(Benchmarks::Any);
    let mut heard = parsers.read(&Block::new(text.to_vec(), 0.0, 0.0));
    heard.extend(parsers.finish());
    let mut measurements = Vec::new();
    for news in heard {
        if let Heard::Measured(measurement) = news {
            measurements.push(measurement);
        }
    }
    measurements
}

fn of_document(document: &Value) -> Measurement {
    let known = KNOWN.iter().find_map(|read| read(document));
    known.unwrap_or_else(|| numbers::all_of(document))
}

/// True if there were more.
fn keep_the_first_numbers(measurements: &mut [Measurement]) -> bool {
    let mut room = MOST_NUMBERS;
    let mut were_more = false;
    for measurement in measurements {
        while measurement.results.len() > room {
            measurement.results.pop_last();
            were_more = true;
        }
        room -= measurement.results.len();
    }
    were_more
}

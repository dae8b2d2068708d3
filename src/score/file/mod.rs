//! `--results FILE`: JSON or JSON Lines, or the saved output of a benchmark that we know.

mod json;
mod numbers;
mod servers;
mod tables;
mod trainer;

use std::collections::BTreeSet;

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
    let mut measurements = of_saved_output(text);
    let mut unread = None;
    if measurements.is_empty() {
        let documents = json::documents(text);
        unread = documents.damage;
        measurements = of_documents(&documents.values);
    }
    if keep_the_first_numbers(&mut measurements) {
        unread = Some(format!("only its first {MOST_NUMBERS} numbers are taken"));
    }
    let unread = unread.or_else(|| non_finite_value(&measurements));
    let is_blank = measurements.iter().all(Measurement::is_blank);
    match unread {
        // What is left out may be the very value that breaks a bound.
        Some(why) if !is_blank => timeline.remarks.forbid_rates(&format!("{name}: {why}")),
        Some(why) => timeline.remarks.add(format!("{name}: {why}")),
        None if is_blank => timeline.remarks.add(format!("{name}: it holds no numbers")),
        None => {}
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
    let mut heard = parsers.read(&Block::new(text.to_vec(), 0.0));
    heard.extend(parsers.finish());
    let mut measurements = Vec::new();
    for news in heard {
        if let Heard::Measured(measurement) = news {
            measurements.push(measurement);
        }
    }
    measurements
}

fn of_documents(mut documents: &[Value]) -> Vec<Measurement> {
    // A list of a benchmark's records is as good as their lines.
    if let [Value::Array(records)] = documents
        && records.iter().all(|record| known(record).is_some())
    {
        documents = records;
    }
    let names = BTreeSet::from_iter(documents.iter().map(numbers::name_of));
    let mut measurements = Vec::new();
    for document in documents {
        let row = numbers::name_of(document).filter(|_| names.len() > 1);
        let general = || numbers::all_of(document, row.unwrap_or_default());
        measurements.push(known(document).unwrap_or_else(general));
    }
    measurements
}

fn known(document: &Value) -> Option<Measurement> {
    KNOWN.iter().find_map(|read| read(document))
}

/// Of a result that has other values too, which would stand for it.
fn non_finite_value(measurements: &[Measurement]) -> Option<String> {
    let keys = BTreeSet::from_iter(measurements.iter().flat_map(|it| it.results.keys()));
    let mut non_finite = measurements.iter().flat_map(|it| &it.non_finite);
    let key = non_finite.find(|key| keys.contains(key))?;
    Some(format!("a value of `{key}` is not a finite number"))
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

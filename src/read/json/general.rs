//! Any line, through serde: every type of record, also after a trip through jq or pandas.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::sample_keys::parse_sample;
use super::tolerance::{LineFault, as_strict_json, restore_types, tidy};
use super::validity::is_possible_time;
use crate::format::{FORMAT, Record};
use crate::read::refusal::Refusal;

/// The value of `type`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum LineType {
    Run,
    Device,
    Sample,
    Mark,
    Event,
    Summary,
    #[serde(other)]
    Newer,
}

/// `None` for a type that this release does not know.
pub(super) fn parse(line: &[u8]) -> Result<Option<Record>, LineFault> {
    if !line.starts_with(b"{") {
        return Err(LineFault::Damaged);
    }
    // As the elements of an array have it.
    let text = String::from_utf8_lossy(line.strip_suffix(b",").unwrap_or(line));
    let text = as_strict_json(&text)?;
    match parse_sample(&text) {
        Some(sample) => Ok(Some(Record::Sample(sample))),
        None => parse_other(&text),
    }
}

fn parse_other(text: &str) -> Result<Option<Record>, LineFault> {
    let mut line: Value = serde_json::from_str(text).map_err(|_| LineFault::Damaged)?;
    tidy(&mut line);
    restore_types(&mut line);
    let record = match type_of(&line).ok_or(LineFault::Damaged)? {
        LineType::Run => {
            // Before anything else, since a later format may give its keys other types.
            check_format(&line)?;
            require(&line, "format")?;
            Record::Run(from_value(line)?)
        }
        LineType::Device => {
            require(&line, "gpu_index")?;
            Record::Device(from_value(line)?)
        }
        LineType::Event => {
            require(&line, "event")?;
            Record::Event(from_value(line)?)
        }
        LineType::Mark => Record::Mark(from_value(line)?),
        LineType::Summary => Record::Summary(from_value(line)?),
        // A sound one would have been read as a sample.
        LineType::Sample => return Err(LineFault::Damaged),
        LineType::Newer => return Ok(None),
    };
    if !has_possible_times(&record) {
        return Err(LineFault::Damaged);
    }
    Ok(Some(record))
}

fn type_of(line: &Value) -> Option<LineType> {
    match line.get("type")? {
        name @ Value::String(_) => LineType::deserialize(name).ok(),
        _ => None,
    }
}

fn check_format(run: &Value) -> Result<(), LineFault> {
    if let Some(format) = run["format"].as_f64()
        && format > FORMAT as f64
    {
        let reason = format!(
            "it is in format {format}, and this gpu-record reads up to format {FORMAT}. \
             Upgrade gpu-record"
        );
        return Err(LineFault::Refused(Refusal::Content(reason)));
    }
    Ok(())
}

fn require(line: &Value, key: &str) -> Result<(), LineFault> {
    match line.get(key) {
        Some(_) => Ok(()),
        None => Err(LineFault::Damaged),
    }
}

fn from_value<T: DeserializeOwned>(line: Value) -> Result<T, LineFault> {
    serde_json::from_value(line).map_err(|_| LineFault::Damaged)
}

fn has_possible_times(record: &Record) -> bool {
    match record {
        Record::Run(run) => is_possible_time(run.interval_s),
        Record::Event(event) => is_possible_time(event.unix) && is_possible_time(event.elapsed_s),
        Record::Mark(mark) => is_possible_time(mark.unix) && is_possible_time(mark.elapsed_s),
        _ => true,
    }
}

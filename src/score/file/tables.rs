//! Harnesses that time many small benchmarks. Each row gives `NAME.time_s`, its mean time.

use std::collections::BTreeMap;

use serde_json::Value;

use super::json::{items, number_in};
use crate::score::measurement::Measurement;
use crate::score::names::key_part;
use crate::text::shorten;

const LONGEST_QUOTED: usize = 60;

pub(super) fn google_benchmark(document: &Value) -> Option<Measurement> {
    let rows = items(&document["benchmarks"]);
    rows.first()?.get("time_unit")?;
    let mut measurement = Measurement::default();
    // With repetitions, a name has a row for each, a row for their mean, or both.
    let mut times: BTreeMap<&str, Vec<f64>> = BTreeMap::new();
    for row in rows {
        let name = row["run_name"].as_str().or(row["name"].as_str())?;
        if row["error_occurred"] == true {
            note_failure(&mut measurement, name);
        } else if let Some(seconds) = real_time_s(row) {
            times.entry(name).or_default().push(seconds);
        }
    }
    for (name, seconds) in times {
        let mean = seconds.iter().sum::<f64>() / seconds.len() as f64;
        add_row(&mut measurement, name, mean);
    }
    Some(measurement)
}

fn real_time_s(row: &Value) -> Option<f64> {
    let is_other_aggregate = row["run_type"] == "aggregate" && row["aggregate_name"] != "mean";
    if is_other_aggregate || row["skipped"] == true {
        return None;
    }
    let per_second = match row["time_unit"].as_str()? {
        "s" => 1.0,
        "ms" => 1e3,
        "us" => 1e6,
        "ns" => 1e9,
        _ => return None,
    };
    Some(number_in(&row["real_time"])? / per_second)
}

pub(super) fn pytest_benchmark(document: &Value) -> Option<Measurement> {
    let mut measurement = Measurement::default();
    let rows = items(&document["benchmarks"]);
    rows.first()?;
    for row in rows {
        let seconds = number_in(&row["stats"]["mean"])?;
        add_row(&mut measurement, row["fullname"].as_str()?, seconds);
    }
    Some(measurement)
}

pub(super) fn nvbench(document: &Value) -> Option<Measurement> {
    let benchmarks = items(&document["benchmarks"]);
    benchmarks.first()?.get("states")?;
    let mut measurement = Measurement::default();
    for benchmark in benchmarks {
        for state in items(&benchmark["states"]) {
            let name = format!(
                "{} {}",
                benchmark["name"].as_str()?,
                state["name"].as_str()?
            );
            if let Some(seconds) = cold_gpu_time_s(state) {
                add_row(&mut measurement, &name, seconds);
            }
        }
    }
    Some(measurement)
}

fn cold_gpu_time_s(state: &Value) -> Option<f64> {
    if state["is_skipped"] == true {
        return None;
    }
    let mut summaries = items(&state["summaries"]).iter();
    let mean = summaries.find(|summary| summary["tag"] == "nv/cold/time/gpu/mean")?;
    let mut data = items(&mean["data"]).iter();
    number_in(&data.find(|datum| datum["name"] == "value")?["value"])
}

pub(super) fn hyperfine(document: &Value) -> Option<Measurement> {
    let mut measurement = Measurement::default();
    let rows = items(&document["results"]);
    rows.first()?.get("times")?;
    for row in rows {
        let name = row["command"].as_str()?;
        if items(&row["exit_codes"]).iter().any(|code| code != 0) {
            note_failure(&mut measurement, name);
        } else {
            add_row(&mut measurement, name, number_in(&row["mean"])?);
        }
    }
    Some(measurement)
}

fn add_row(measurement: &mut Measurement, name: &str, seconds: f64) {
    measurement.another_result(&format!("{}.time_s", key_part(name)), seconds);
}

/// One that fails is quick, which must not pass for a speed.
fn note_failure(measurement: &mut Measurement, name: &str) {
    let name = shorten(name, LONGEST_QUOTED);
    let remark = format!("the benchmark `{name}` failed, so it has no time");
    measurement.remarks.push(remark);
}

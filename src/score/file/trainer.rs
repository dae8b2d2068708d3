//! Hugging Face Trainer's `train_results.json` and `all_results.json`.

use serde_json::Value;

use super::json::number_in;
use super::numbers::all_of;
use crate::score::measurement::Measurement;

const RENAMED: [(&str, &str); 3] = [
    ("train_samples_per_second", "samples_per_s"),
    ("train_steps_per_second", "steps_per_s"),
    ("train_tokens_per_second", "tokens_per_s"),
];

pub(super) fn trainer(document: &Value) -> Option<Measurement> {
    let seconds = number_in(&document["train_runtime"])?;
    let samples_per_s = number_in(&document["train_samples_per_second"])?;
    let mut measurement = all_of(document, "");
    measurement.results.remove("train_runtime");
    measurement.duration_s = Some(seconds);
    measurement.count("samples", (samples_per_s * seconds).round());
    for (theirs, ours) in RENAMED {
        measurement.results.remove(theirs);
        if let Some(value) = number_in(&document[theirs]) {
            measurement.result(ours, value);
        }
    }
    Some(measurement)
}

//! Made-up sides for `compare`.

use crate::lab::*;
use crate::story::*;

/// One GPU that has `keys` throughout.
pub fn run_with(seconds: u32, keys: Value) -> Story {
    Story::new(1, seconds, move |_, _| keys.clone())
}

pub fn at_clock(seconds: u32, mhz: u32, dram_pct: Option<f64>) -> Story {
    run_with(
        seconds,
        json!({"gpu_clock_sm_mhz": mhz, "gpu_dram_activity_pct": dram_pct, "gpu_utilization_pct": 100}),
    )
}

/// The repeat of that number, which overlaps no other.
pub fn repeat(number: u32, seconds: u32, keys: Value) -> Story {
    let start = START + f64::from(number * 1000);
    Story::on("alpha", start, 1, seconds, move |_, _| keys.clone())
}

pub fn repeats(lengths: &[u32]) -> Vec<Story> {
    let numbered = lengths.iter().zip(0..);
    numbered
        .map(|(&seconds, number)| repeat(number, seconds, json!({})))
        .collect()
}

pub fn with_result(story: Story, key: &str, value: f64) -> Story {
    story.insert(5.0, json!({"type": "mark", "results": {key: value}}))
}

/// Runs of one length, each with one value of a result.
pub fn reporting(key: &str, values: &[f64]) -> Vec<Story> {
    let numbered = values.iter().zip(0..);
    numbered
        .map(|(&value, number)| with_result(repeat(number, 20, json!({})), key, value))
        .collect()
}

/// All of it is the phase `measure`.
pub fn counting(story: Story, tokens: u32) -> Story {
    story
        .phase(0.0, "measure")
        .count(5.0, json!({"tokens": tokens}))
}

/// A lab with the folders a and b.
pub fn sides(a: &[Story], b: &[Story]) -> Lab {
    let lab = Lab::bare();
    for (side, stories) in [("a", a), ("b", b)] {
        for (number, story) in stories.iter().enumerate() {
            lab.write(&format!("{side}/{number}.jsonl"), story.text());
        }
    }
    lab
}

#[track_caller]
pub fn compared(a: &[Story], b: &[Story], options: &str) -> Value {
    sides(a, b)
        .run(&format!("compare a b --format json {options}"))
        .exits(0)
        .json()
}

/// Of one run a side. Its reasons have `words` among them.
#[track_caller]
pub fn assert_concludes(a: Story, b: Story, conclusion: &str, words: &str) -> Value {
    assert_repeats_conclude(&[a], &[b], conclusion, words)
}

#[track_caller]
pub fn assert_repeats_conclude(a: &[Story], b: &[Story], conclusion: &str, words: &str) -> Value {
    let comparison = compared(a, b, "");
    let reasons = reasons(&comparison);
    assert_eq!(comparison["conclusion"], conclusion, "{reasons}");
    assert!(reasons.contains(words), "`{words}` is not in: {reasons}");
    comparison
}

pub fn reasons(comparison: &Value) -> String {
    let reasons = comparison["reasons"].as_array().unwrap().iter();
    Vec::from_iter(reasons.map(|reason| reason.as_str().unwrap())).join(" ")
}

/// The last of that name, which is a phase's if there is one.
#[track_caller]
pub fn change<'a>(comparison: &'a Value, name: &str) -> &'a Value {
    let mut changes = comparison["changes"].as_array().unwrap().iter();
    changes.rfind(|change| change["name"] == name).unwrap()
}

//! Means, percentiles and energy on small cases with known answers.

use crate::lab::*;
use crate::story::*;

fn no_counter(keys: Value) -> Value {
    merged(json!({"gpu_energy_mj": null}), keys)
}

#[test]
fn a_sample_weighs_the_time_since_the_last() {
    let story = Story::new(1, 10, |second, _| {
        when(second == 4, json!({"gpu_temperature_c": 85}))
    })
    .without(|line| (1..4).any(|seq| line["seq"] == seq));
    assert_has(
        &story.summary("")["gpus"][0]["metrics"]["gpu_temperature_c"],
        json!({"min": 65, "mean": 73, "p50": 65, "p95": 85, "max": 85}),
    );
}

#[test]
fn energy_is_the_counters_difference_else_integrated_power() {
    let counted = Story::new(
        1,
        10,
        |second, _| json!({"gpu_energy_mj": 7_000_000 + second * 490_000}),
    )
    .summary("");
    assert_has(
        &counted["gpus"][0],
        json!({"energy_j": 4900, "energy_source": "counter", "covered_s": 10}),
    );
    let ramp = |second: u32| json!({"gpu_power_mw": 100_000 + second * 10_000});
    assert_has(
        &Story::new(1, 10, |second, _| no_counter(ramp(second))).summary("")["gpus"][0],
        json!({"energy_j": 1500, "energy_source": "integrated"}),
    );
    let stuck = Story::new(1, 10, |second, _| {
        merged(ramp(second), json!({"gpu_energy_mj": 0}))
    });
    assert_has(
        &stuck.summary("")["gpus"][0],
        json!({"energy_j": 1500, "energy_source": "integrated"}),
    );
    assert_has(
        &Story::new(1, 10, |_, _| no_counter(json!({"gpu_power_mw": null}))).summary(""),
        json!({"energy_j": null}),
    );
}

#[test]
fn power_is_not_integrated_across_a_gap_but_a_counter_sees_through_it() {
    let in_gap = |line: &Value| {
        line["seq"]
            .as_u64()
            .is_some_and(|seq| (11..40).contains(&seq))
    };
    assert_has(
        &Story::new(1, 50, |_, _| no_counter(json!({})))
            .without(in_gap)
            .summary("")["gpus"][0],
        json!({"energy_j": 10_000, "covered_s": 20}),
    );
    assert_has(
        &Story::healthy(1, 50).without(in_gap).summary("")["gpus"][0],
        json!({"energy_j": 25_000, "covered_s": 50}),
    );
}

#[test]
fn doubtful_energy_gets_a_note() {
    Story::new(
        1,
        10,
        |second, _| json!({"gpu_energy_mj": second * 390_000}),
    )
    .lab()
    .run("summary run.jsonl")
    .says("disagree on GPU 0 (3.9 kJ against 5 kJ");
    Story::healthy(1, 4)
        .lab()
        .run("summary run.jsonl")
        .says("too short for the power sensor");
    assert_eq!(Story::healthy(1, 6).summary("")["notes"], json!([]));
}

#[test]
fn the_summary_at_the_end_of_a_run_is_the_offline_one() {
    let lab = Lab::with([working(2)]);
    let script = r#"gpu-record mark a; ticks 6; change '{"gpu": 1, "reasons": 32, "clock_mhz": 1200, "xid": 13}'; gpu-record mark b n=3; ticks 9; exit 2"#;
    let live = lab.record("", script).exits(2).err;
    let offline = lab
        .run("summary run.jsonl --threshold host-contention.least_s=1e9")
        .out;
    assert_eq!(
        live.trim(),
        offline.split("\nNot checked").next().unwrap().trim()
    );
}

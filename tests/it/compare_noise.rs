//! What repeats say of the noise, and which of them count.

use crate::lab::*;
use crate::sides::*;
use crate::story::*;

#[test]
fn same_needs_twice_the_tolerance_ruled_out() {
    let noisy = assert_repeats_conclude(
        &repeats(&[90, 100, 110]),
        &repeats(&[98, 108, 118]),
        "unclear",
        "(+8 % ± 23). That is within the noise, but the repeats differ too much to rule out a change of 6 %.",
    );
    assert_eq!(noisy["sides"][1]["repeats"], 3);
    assert_has(
        &noisy["changes"][0],
        json!({"name": "duration_s", "a_value": 100, "b_value": 108, "change_pct": 8, "significant": false}),
    );
    let within_ten = compared(&repeats(&[100]), &repeats(&[108]), "--tolerance 10%");
    assert_eq!(within_ten["conclusion"], "same");
}

#[test]
fn noise_is_told_from_a_small_change_and_from_one_near_the_tolerance() {
    let a = reporting("ms", &[99.5, 100.0, 100.5]);
    for (values, conclusion, words) in [
        ([100.0, 100.5, 101.0], "same", "which is within the noise"),
        (
            [101.5, 102.0, 102.5],
            "same",
            "which is real, but under the tolerance of 3 %",
        ),
        (
            [103.0, 103.5, 104.0],
            "unclear",
            "That is real, but the repeats differ too much",
        ),
        (
            [105.0, 105.5, 106.0],
            "workload",
            "B is 5.5 % slower (± 1.1)",
        ),
    ] {
        assert_repeats_conclude(&a, &reporting("ms", &values), conclusion, words);
    }
}

#[test]
fn the_interval_is_welchs() {
    let quiet = [99.9, 100.1].repeat(6);
    let comparison = compared(
        &reporting("ms", &quiet),
        &reporting("ms", &[106.0, 110.0]),
        "",
    );
    assert_eq!(comparison["conclusion"], "unclear");
    // One degree of freedom, near enough: 12.7 times a standard error of 2.
    assert_near(&change(&comparison, "result.ms")["noise_pct"], 25.39, 0.002);
}

#[test]
fn every_value_of_a_result_counts_in_any_order() {
    let giving = |values: [f64; 5]| {
        let mut story = Story::healthy(1, 60);
        for (value, second) in values.into_iter().zip([10.0, 20.0, 30.0, 40.0, 50.0]) {
            story = story.insert(
                second,
                json!({"type": "mark", "phase": "measure", "results": {"ms": value}}),
            );
        }
        [story]
    };
    let comparison = compared(
        &giving([10.0, 20.0, 30.0, 40.0, 50.0]),
        &giving([50.0, 40.0, 30.0, 20.0, 10.0]),
        "",
    );
    assert_has(
        change(&comparison, "result.ms"),
        json!({"a_value": 30, "change_pct": 0, "significant": false}),
    );
    assert_near(&change(&comparison, "result.ms")["noise_pct"], 76.87, 0.001);
}

#[test]
fn counts_that_vary_between_a_phases_repeats_are_noise_in_its_rate() {
    let counting = |counts: [u32; 4]| {
        let mut story = Story::healthy(1, 40);
        for (tokens, second) in counts.into_iter().zip([0.0, 10.0, 20.0, 30.0]) {
            story = story
                .phase(second, "measure")
                .count(second + 5.0, json!({"tokens": tokens}));
        }
        story
    };
    assert_concludes(
        counting([80, 120, 90, 110]),
        counting([70, 110, 80, 100]),
        "unclear",
        "within the noise",
    );
}

#[test]
fn a_measure_counts_though_the_first_repeat_lacks_it() {
    let mut a = reporting("ms", &[0.0, 100.0, 100.1]);
    a[0] = repeat(0, 20, json!({}));
    assert_repeats_conclude(
        &a,
        &reporting("ms", &[150.0, 150.1]),
        "workload",
        "50 % slower",
    );
}

#[test]
fn a_short_log_cannot_rule_out_a_change() {
    let lab = Lab::bare();
    let rows = (0..10).map(|second| format!("2026/01/05 10:00:0{second}, 100 W\n"));
    lab.write(
        "log.csv",
        format!("timestamp, power.draw [W]\n{}", String::from_iter(rows)),
    );
    lab.run("compare log.csv log.csv")
        .says("UNCLEAR")
        .says("so short a run");
}

fn hot(number: u32, seconds: u32) -> Story {
    let keys =
        json!({"gpu_throttle_reasons": 0x20, "gpu_temperature_c": 88, "gpu_clock_sm_mhz": 1400});
    repeat(number, seconds, keys)
}

#[test]
fn a_spoiled_repeat_is_set_aside_by_name_if_enough_remain() {
    let a = repeats(&[100, 100, 100]);
    let mut b = repeats(&[100, 100]);
    b.push(hot(2, 140));
    let comparison = assert_repeats_conclude(
        &a,
        &b,
        "same",
        "Set aside in B, as spoiled: b/2.jsonl (thermal).",
    );
    assert_has(
        &comparison["sides"][1],
        json!({"repeats": 2, "verdict": "clean", "set_aside": [{"path": "b/2.jsonl", "rule": "thermal"}]}),
    );
    let too_few = assert_repeats_conclude(&a, &b[1..], "unclear", "slowed by heat");
    assert_has(&too_few["sides"][1], json!({"repeats": 2, "set_aside": []}));
}

#[test]
fn a_spoiled_repeat_excuses_no_regression() {
    let mut b = repeats(&[110, 110, 110]);
    b.push(hot(3, 150));
    assert_repeats_conclude(
        &repeats(&[100, 100, 100]),
        &b,
        "workload",
        "B is 10 % slower",
    );
}

#[test]
fn a_repeat_that_its_own_code_may_have_spoiled_is_kept() {
    let cut = |seconds| repeat(2, seconds, json!({})).without(|line| line["type"] == "summary");
    let failed = hot(2, 100).with("summary", json!({"exit_code": 1}));
    for (last, conclusion) in [
        (cut(50), "same"),
        (cut(600), "unclear"),
        (failed, "unclear"),
    ] {
        let mut b = repeats(&[100, 100]);
        b.push(last);
        assert_repeats_conclude(&repeats(&[100, 100]), &b, conclusion, "");
    }
}

#[test]
fn a_noisy_little_phase_does_not_hold_up_the_answer_and_is_named() {
    let runs = |setups: [f64; 3]| {
        let numbered = setups.into_iter().zip(0..);
        Vec::from_iter(numbered.map(|(setup_s, number)| {
            repeat(number, 100, json!({}))
                .phase(1.0 - setup_s, "setup")
                .phase(1.0, "measure")
        }))
    };
    let words = "Too short or noisy to tell: the time in setup.";
    assert_repeats_conclude(
        &runs([0.2, 0.4, 0.3]),
        &runs([0.5, 0.2, 0.4]),
        "same",
        words,
    );
}

#[test]
fn a_finding_does_not_hide_a_repeat_that_is_far_slower_than_it_explains() {
    let warm =
        json!({"gpu_throttle_reasons": 0x20, "gpu_temperature_c": 88, "gpu_clock_sm_mhz": 1880});
    let mut b = repeats(&[100, 100]);
    b.push(repeat(2, 200, warm));
    let comparison =
        assert_repeats_conclude(&repeats(&[100, 100]), &b, "unclear", "slowed by heat");
    assert_eq!(comparison["sides"][1]["repeats"], 3);

    let mut mostly_hot = repeats(&[100, 100]);
    mostly_hot.extend([hot(2, 140), hot(3, 140), hot(4, 140)]);
    assert_repeats_conclude(
        &repeats(&[100, 100]),
        &mostly_hot,
        "unclear",
        "slowed by heat",
    );
}

#[test]
fn runs_that_lack_a_number_are_no_agreement() {
    let mut b = reporting("ms", &[100.0, 100.0, 0.0]);
    b[2] = repeat(2, 20, json!({}));
    let words = "result.ms is missing from 1 run.";
    assert_repeats_conclude(&reporting("ms", &[100.0, 100.0]), &b, "unclear", words);
}

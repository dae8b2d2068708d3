//! Directions, scores, several benchmarks, and the exit status of `compare`.

use gpu_record::{Analysis, Better, Compare, Conclusion, ErrorKind};

use crate::lab::*;
use crate::sides::*;
use crate::story::*;

#[test]
fn settings_are_listed_and_fail_on_sets_the_status() {
    let lab = sides(
        &repeats(&[100]),
        &[Story::on("beta", START, 1, 130, |_, _| json!({}))],
    );
    assert_eq!(
        lab.run("compare a b --format json").json()["settings"],
        json!([{"name": "host", "a": "alpha", "b": "beta"}])
    );
    lab.run("compare a b --fail-on workload,unclear --format markdown")
        .exits(1)
        .says("| duration_s | 100s | 130s | +30.0 % | yes |");
    lab.run("compare a b --fail-on machine").exits(0);
    lab.run("compare a b --fail-on code")
        .exits(2)
        .says("Choose from: same, machine");
}

#[test]
fn a_speed_up_is_no_regression() {
    let less_time = sides(&repeats(&[100]), &repeats(&[80]));
    let more_done = sides(
        &[counting(Story::healthy(1, 100), 1000)],
        &[counting(Story::healthy(1, 100), 1300)],
    );
    for lab in [less_time, more_done] {
        lab.run("compare a b --fail-on regression,unclear")
            .exits(0)
            .says("made it better");
        lab.run("compare a b --fail-on workload").exits(1);
        lab.run("compare b a --fail-on regression").exits(1);
    }
}

#[test]
fn a_result_without_a_direction_is_not_known_to_have_improved() {
    let lab = sides(
        &reporting("accuracy", &[0.7]),
        &reporting("accuracy", &[0.9]),
    );
    lab.run("compare a b --fail-on regression")
        .exits(1)
        .says("B is 29 % higher");
    lab.run("compare a b --fail-on regression --better accuracy=Higher")
        .exits(0);
    lab.run("compare a b --fail-on regression --better result.accuracy=lower")
        .exits(1);
    lab.run("compare a b --better accuracy")
        .exits(2)
        .says("NAME=higher");
    lab.run("compare a b --better acuracy=higher")
        .exits(2)
        .says("The nearest: accuracy");
}

#[test]
fn a_gain_hides_no_loss_unless_it_is_the_score() {
    let run = |tokens, p99_ms| {
        [with_result(
            counting(Story::healthy(1, 100), tokens),
            "p99_ms",
            p99_ms,
        )]
    };
    let lab = sides(&run(1000, 10.0), &run(1300, 12.5));
    lab.run("compare a b --fail-on regression")
        .exits(1)
        .says("result.p99_ms in measure went from 10ms to 12.5ms")
        .says("Also, tokens_per_s in measure went from 10 to 13 (+30 %).");
    lab.run("compare a b --fail-on regression --score tokens_per_s")
        .exits(0);
    lab.run("compare a b --fail-on regression --score p99_ms")
        .exits(1);
    lab.run("compare a b --score duration_s").says("SAME");
    lab.run("compare a b --score tokens/s")
        .exits(2)
        .says("tokens_per_s");
    lab.run("compare a b --score busy_clock_mhz").exits(2);
}

#[test]
fn a_score_that_one_side_lacks_is_unclear() {
    let comparison = compared(&reporting("ms", &[5.0]), &repeats(&[20]), "--score ms");
    assert_eq!(comparison["conclusion"], "unclear");
    assert!(reasons(&comparison).contains("Only A reports ms"));
}

#[test]
fn a_lower_clock_does_not_explain_a_size() {
    let a = with_result(at_clock(100, 1980, None), "peak_bytes", 1e9);
    let b = with_result(at_clock(100, 1600, None), "peak_bytes", 1.1e9);
    assert_concludes(
        a,
        b,
        "workload",
        "B is 10 % worse: result.peak_bytes went from 954 MiB to 1.02 GiB.",
    );
}

#[test]
fn joules_per_count_are_compared_and_decide_only_as_the_score() {
    let drawing = |watts: u32| {
        [counting(
            run_with(100, json!({"gpu_power_mw": watts * 1000})),
            1_000_000,
        )]
    };
    let (a, b) = (drawing(500), drawing(600));
    let comparison = assert_repeats_conclude(&a, &b, "same", "went from 50 mJ to 60 mJ (+20 %)");
    assert_has(
        change(&comparison, "energy_per_count_j.tokens"),
        json!({"change_pct": 20, "better": "lower", "significant": true, "workload_low_pct": 20}),
    );
    let scored = "compare a b --score energy_per_count_j.tokens --fail-on regression";
    sides(&a, &b).run(scored).exits(1);
    let [other_card] = drawing(600);
    let other_card = other_card.with("device", json!({"gpu_uuid": "GPU-other"}));
    sides(&a, &[other_card])
        .run(scored)
        .exits(0)
        .says("different cards");
}

#[test]
fn a_count_is_not_taken_for_the_measure_that_has_its_name() {
    let run = |count: u32| {
        let counts = json!({"duration_s": count, "n": 1, "n_per_s": count});
        [Story::healthy(1, 30)
            .phase(0.5, "measure")
            .count(20.5, counts)]
    };
    let comparison = compared(&run(100), &run(200), "");
    assert_has(
        change(&comparison, "duration_s"),
        json!({"phase": "measure", "b_value": 29.5}),
    );
    assert_eq!(change(&comparison, "count.duration_s")["b_value"], 200.0);
    assert_eq!(change(&comparison, "n_per_s")["change_pct"], 0.0);
    assert_eq!(change(&comparison, "count.n_per_s")["change_pct"], 100.0);
}

#[test]
fn values_from_and_through_zero_give_no_nonsense() {
    for (a, b, conclusion) in [
        (0.0, 0.0, "same"),
        (0.0, 5.0, "workload"),
        (5.0, 0.0, "workload"),
        (-5.0, 5.0, "workload"),
        (-1e308, 1e308, "workload"),
    ] {
        for key in ["errors", "ms", "per_s"] {
            let (a, b) = (reporting(key, &[a]), reporting(key, &[b]));
            let comparison = assert_repeats_conclude(&a, &b, conclusion, "");
            let reasons = reasons(&comparison);
            assert!(
                !reasons.contains("NaN") && !reasons.contains("inf"),
                "{reasons}"
            );
        }
    }
}

/// They all start at one moment, as on a machine with a GPU for each.
fn benchmark(name: &str, seconds: u32) -> Story {
    Story::healthy(1, seconds).with("run", json!({"run_id": name, "labels": {"case": name}}))
}

#[test]
fn benchmarks_are_paired_by_a_label() {
    let lab = sides(
        &[
            benchmark("gemm", 100),
            benchmark("conv", 50),
            benchmark("fft", 10),
        ],
        &[
            benchmark("conv", 60),
            benchmark("fft", 10),
            benchmark("gemm", 80),
        ],
    );
    let suite = lab
        .run("compare a b --by case --format json")
        .exits(0)
        .json();
    assert_has(
        &suite,
        json!({"conclusion": "workload", "regression": true, "reasons": []}),
    );
    for (index, name, conclusion, regression) in [
        (0, "conv", "workload", true),
        (1, "fft", "same", false),
        (2, "gemm", "workload", false),
    ] {
        let expected =
            json!({"benchmark": name, "conclusion": conclusion, "regression": regression});
        assert_has(&suite["comparisons"][index], expected);
    }
    lab.run("compare a b --by case --fail-on regression")
        .exits(1)
        .says("conv workload, regression duration_s 50s 60s +20.0 %");
    lab.run("compare a b --by name")
        .exits(2)
        .says("--label name=NAME");
}

#[test]
fn a_benchmark_that_one_side_lacks_is_named_and_no_pass() {
    let lab = sides(
        &[benchmark("gemm", 100), benchmark("conv", 50)],
        &[benchmark("gemm", 100)],
    );
    lab.run("compare a b --by case --fail-on unclear")
        .exits(1)
        .says("UNCLEAR")
        .says("Only A has the benchmark conv.");
}

#[test]
fn the_library_gives_the_programs_answer() {
    let lab = sides(
        &reporting("score", &[10.0, 10.1]),
        &reporting("score", &[15.0, 15.1]),
    );
    let (a, b) = (lab.path("a"), lab.path("b"));
    let comparison = gpu_record::compare(&a, &b).unwrap();
    let printed = lab.run(&format!(
        "compare {} {} --format json",
        a.display(),
        b.display()
    ));
    assert_eq!(serde_json::to_value(&comparison).unwrap(), printed.json());
    assert!(comparison.regression);

    let [a, b] = [a, b].map(|side| Analysis::builder().repeats(side).unwrap());
    let terms = Compare::new()
        .score("score")
        .better("score", Better::Higher);
    let comparison = terms.apply(&a, &b).unwrap();
    assert_eq!(
        (comparison.conclusion, comparison.regression),
        (Conclusion::Workload, false)
    );
    assert_eq!(
        terms.apply(&a, &[]).unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    assert!(Compare::new().score("nothing").apply(&a, &b).is_err());
    assert!(Compare::new().tolerance_pct(f64::NAN).is_err());
}

#[test]
fn a_name_that_misleads_does_not_turn_the_gate_round() {
    let gate = "compare a b --fail-on regression";
    sides(&reporting("tok_s", &[100.0]), &reporting("tok_s", &[70.0]))
        .run(gate)
        .exits(1);
    let failing = |errors: u32| [Story::healthy(1, 20).count(5.0, json!({"errors": errors}))];
    sides(&failing(10), &failing(50))
        .run(gate)
        .exits(1)
        .says("400 % worse");
    let at = |mhz, value| {
        [with_result(
            at_clock(20, mhz, Some(1.0)),
            "widgets_s",
            value,
        )]
    };
    sides(&at(1980, 100.0), &at(1650, 84.0))
        .run(&format!(
            "{gate} --score widgets_s --better widgets_s=higher"
        ))
        .exits(0)
        .says("went from 100 to 84");
}

#[test]
fn a_power_limit_can_explain_any_energy() {
    let limited = |watts: u32| {
        let keys = json!({"gpu_power_mw": watts * 1000, "gpu_power_limit_mw": watts * 1000});
        [run_with(100, keys)]
    };
    assert_eq!(
        compared(&limited(400), &limited(700), "--score energy_j")["conclusion"],
        "unclear"
    );
}

//! `--mark-on`, the number that leads a summary, and `--require` on the job's own numbers.

use crate::lab::*;
use crate::story::*;

/// 20 s of `measure` with 4,000 tokens, after a warm-up that was far quicker.
fn measured() -> Story {
    Story::healthy(1, 30)
        .phase(0.0, "warm-up")
        .count(1.0, json!({"tokens": 1e6}))
        .phase(10.0, "measure")
        .count(29.0, json!({"tokens": 4000}))
}

fn with_result(story: Story, second: f64, results: Value) -> Story {
    story.insert(second, json!({"type": "mark", "results": results}))
}

fn require(story: &Story, bound: &str) -> Ran {
    story
        .lab()
        .run(&format!("check run.jsonl --require {bound}"))
}

#[test]
fn lines_of_either_stream_become_marks_in_the_order_of_the_rules() {
    let lab = Lab::with([working(1)]);
    let script = r#"printf '[rank0]: \033[32mSTART\033[0m\n' >&2; await '"measure"'; sleep 0.3
        printf ' 5%%\rmade:1,024\r\nmade:76'"#;
    let rules =
        r"--mark-on START$ measure --mark-on ^made:([\d,]+)$ tokens=$1 --mark-on made:76 done";
    lab.record(rules, script).exits(0).says("tokens/s at");
    let summary = lab.summary("run.jsonl --phase measure");
    assert_eq!(summary["phases"][0]["counts"], json!({"tokens": 1100}));
    assert_eq!(lab.last("mark")["phase"], "done");
}

#[test]
fn a_rule_that_cannot_work_is_refused_before_the_launch() {
    for (options, why) in [
        ("--mark-on (a measure", "unclosed group"),
        (r"--mark-on \d+ tokens=$1", "no group $1"),
        ("--mark-on a tokens=", "is no mark"),
        ("--parse vlm", "Choose from: auto, vllm"),
    ] {
        let lab = Lab::bare();
        lab.record(options, "touch ran").exits(125).says(why);
        assert!(!lab.path("ran").exists() && !lab.path("run.jsonl").exists());
    }
    Lab::bare()
        .run("--duration 1 --parse auto")
        .exits(125)
        .says("Name one after --");
    Lab::bare()
        .run("bench --mark-on (a measure true")
        .exits(2)
        .says("unclosed group");
}

#[test]
fn a_rule_that_never_matches_is_named_even_when_quiet() {
    let lab = Lab::bare();
    let said = "line of the output matched --mark-on `absent`";
    lab.record("-q --mark-on absent measure", "echo hello; exit 3")
        .exits(3)
        .says(said);
    lab.run("summary run.jsonl").says(said);
}

#[test]
fn lines_that_were_held_back_to_the_exit_give_no_rate() {
    let lab = Lab::with([working(1)]);
    let rules = r"--mark-on start measure --mark-on made:(\d+) tokens=$1";
    lab.record(rules, r"sleep 1.5; printf 'start\nmade:40000\n'")
        .exits(0)
        .says("stdbuf -oL");
    let phase = &lab.summary("run.jsonl --phase measure")["phases"][0];
    assert_has(
        phase,
        json!({"counts": {"tokens": 40000}, "counts_per_s": {}}),
    );
}

#[test]
fn bench_reads_each_runs_output() {
    let lab = Lab::with([working(1)]);
    let ran = lab.sh(
        r"gpu-record bench --sysfs sys --runs 2 --format json --score speed \
            --mark-on '^-(\d+)' 'result.speed=$1' 'echo -100' 'echo -200'",
    );
    assert!(
        !ran.exits(0)
            .says("result.speed")
            .err
            .contains("left processes")
    );
}

#[test]
fn the_measured_rate_leads_every_form_of_the_summary() {
    let lab = measured().lab();
    let lead = "200 tokens/s at 2.5 J each, over 20s of measure";
    assert!(
        lab.run("summary run.jsonl")
            .out
            .starts_with(&format!("Result:  {lead}\n"))
    );
    lab.run("summary run.jsonl --format markdown")
        .says(&format!("**Result:** {lead}"));
    lab.run("report run.jsonl -o -")
        .says(&format!("Result: <b>{lead}</b>"));
    assert!(
        Story::healthy(1, 30)
            .lab()
            .run("summary run.jsonl")
            .out
            .starts_with("Verdict")
    );
}

#[test]
fn a_result_leads_with_its_unit_and_four_digits() {
    for (results, lead) in [
        (json!({"p99_ms": 12.345678, "loss": 3}), "p99 12.35 ms"),
        (
            json!({"a_per_s": 1, "output_tokens_per_s": 200.764}),
            "200.8 output tokens/s",
        ),
        (json!({"bus_bytes_per_s": 403.2e9}), "bus 403.2 GB/s"),
        (
            json!({"BM_a/8.time_s": 3.5e-7, "b.time_s": 2}),
            "BM_a/8 350 ns; b 2 s",
        ),
        (
            json!({"score": 0.123456, "torch_peak_reserved_bytes": 9}),
            "score 0.1235",
        ),
    ] {
        let ran = with_result(Story::healthy(1, 30), 5.0, results)
            .lab()
            .run("summary run.jsonl");
        assert_eq!(ran.out.lines().next().unwrap(), format!("Result:  {lead}"));
    }
    let hostile = with_result(Story::healthy(1, 30), 5.0, json!({"<script>*x*": 1})).lab();
    hostile
        .run("report run.jsonl -o -")
        .says("Result: <b>&lt;script&gt;");
}

#[test]
fn rates_results_and_energies_can_be_required() {
    let story = with_result(measured(), 20.0, json!({"p99_ms": 12.5, "latency.mean": 3}));
    for (bound, status) in [
        ("tokens_per_s>100", 0),
        // The warm-up's would pass.
        ("tokens_per_s>300", 1),
        ("tokens==4000", 0),
        ("p99_ms<20", 0),
        ("result.p99_ms<12.5", 1),
        ("result.latency.mean<4", 0),
        ("energy_per_count_j.tokens<3", 0),
        ("energy_per_count_j.tokens<0.5", 1),
        ("energy_j<1", 1),
        ("duration_s<=30", 0),
    ] {
        require(&story, bound).exits(status);
    }
    require(&story, "tokens_per_s>300").says("tokens_per_s is 200 in measure");
    require(&story, "latency.mean<4")
        .exits(2)
        .says("write result.latency.mean");
}

#[test]
fn a_wrong_name_gets_the_nearest_few_and_no_pass() {
    let ran = require(&measured(), "token_per_s>1").exits(3);
    ran.says("no measure `token_per_s`. The nearest: tokens_per_s, ");
    let ran = require(&measured(), "gpu_temp_c.max<85").exits(2);
    let ran = ran.says("The nearest: gpu_temperature_c, ");
    assert!(ran.err.matches("gpu_").count() <= 7, "{}", ran.err);
}

#[test]
fn a_result_must_hold_each_time() {
    let story = with_result(measured(), 15.0, json!({"p99_ms": 25}));
    let story = with_result(story, 20.0, json!({"p99_ms": 5}));
    require(&story, "p99_ms<20")
        .exits(1)
        .says("25 in measure, once among 2 values whose mean is 15");
    require(&story, "p99_ms<26").exits(0);
}

#[test]
fn numbers_in_doubt_pass_no_bound() {
    let lost = measured().event(12.0, "marks_lost", json!({}));
    require(&lost, "tokens<5000")
        .exits(3)
        .says("marks may be missing");
    require(&lost, "tokens_per_s>1")
        .exits(3)
        .says("marks may be missing");

    // The warm-up's rate does not stand in.
    let blink = Story::healthy(1, 30)
        .count(1.0, json!({"tokens": 1e6}))
        .phase(10.0, "measure")
        .count(10.01, json!({"tokens": 40000}))
        .phase(10.026, "after");
    require(&blink, "tokens_per_s>100")
        .exits(3)
        .says("it lasted only 26ms");
    require(&blink, "energy_per_count_j.tokens<0.5").exits(3);
}

#[test]
fn no_other_phase_stands_in_for_measure() {
    let story = Story::healthy(1, 30).phase(1.0, "warm-up");
    let story = with_result(story, 2.0, json!({"p99_ms": 1}))
        .phase(10.0, "measure")
        .phase(25.0, "(unmarked)")
        .count(26.0, json!({"tokens": 9000}));
    require(&story, "p99_ms<20")
        .exits(3)
        .says("For that of warm-up, give --phase");
    require(&story, "tokens_per_s>1").exits(3);
    let ran = story
        .lab()
        .run("summary run.jsonl")
        .says("`tokens` was given outside measure");
    assert!(ran.out.starts_with("Verdict"));

    let afterwards = with_result(story, 27.0, json!({"p99_ms": 5}));
    require(&afterwards, "p99_ms==5").exits(0);
}

#[test]
fn a_value_that_is_no_number_lets_no_bound_pass_on_the_others() {
    let lab = Lab::with([working(1)]);
    lab.record(
        "-q",
        "gpu-record mark result.loss=1; gpu-record mark result.loss=nan",
    );
    lab.run("check run.jsonl --require loss<5")
        .exits(3)
        .says("but marks may be missing");
}

#[test]
fn a_phase_too_short_for_the_sensor_is_named_and_passes_only_by_a_wide_margin() {
    let story = Story::healthy(1, 30)
        .phase(10.0, "measure")
        .count(11.0, json!({"tokens": 1000}))
        .phase(12.0, "after");
    story
        .lab()
        .run("summary run.jsonl")
        .says("energy per count of measure (2s) is rough");
    require(&story, "energy_per_count_j.tokens<1.1")
        .exits(3)
        .says("too short for the power sensor");
    require(&story, "energy_per_count_j.tokens<2").exits(0);
    require(&story, "energy_per_count_j.tokens<0.4").exits(1);
    assert!(
        !measured()
            .lab()
            .run("summary run.jsonl")
            .out
            .contains("rough")
    );
}

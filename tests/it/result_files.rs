//! `--results`, while recording and afterwards.

use crate::lab::*;
use crate::parsers::results;
use crate::story::*;

/// 6,000 tokens in `seconds`, as SGLang saves it.
fn serving(seconds: f64) -> String {
    format!(
        r#"{{"backend": "NaN", "request_rate": Infinity, "max_concurrency": 4, "duration": {seconds}, "completed": 6, "total_input_tokens": 60, "total_output_tokens": 6000, "output_throughput": 300.0, "p99_e2e_latency_ms": 9.5, "std_ttft_ms": 1.0}}"#
    ) + "\n"
}

fn recorded(lab: &Lab, script: &str) -> (Ran, Value) {
    let ran = lab.record("-q -f --results r.json", script);
    (ran, results(&lab.summary("run.jsonl")))
}

fn attached(story: &Story, text: impl AsRef<[u8]>, options: &str) -> Value {
    let lab = story.lab();
    lab.write("r.json", text);
    lab.summary(&format!("run.jsonl --results r.json {options}"))
}

fn numbers_in(text: impl AsRef<[u8]>) -> Value {
    results(&attached(&Story::healthy(1, 30), text, ""))
}

#[test]
fn only_what_the_command_wrote_is_believed() {
    let lab = Lab::bare();
    let (ran, found) = recorded(&lab, r#"echo '{"p99_ms": 1}' > r.json"#);
    assert_eq!(
        (ran.exits(0).err, found),
        (String::new(), json!({"p99_ms": 1}))
    );

    let (ran, found) = recorded(&lab, "exit 4");
    ran.exits(4)
        .says("r.json gave no results: it is left from an earlier run");
    assert_eq!(found, json!({}));

    assert_eq!(
        recorded(&lab, r#"echo '{"p50_ms": 2}' >> r.json"#).1,
        json!({"p50_ms": 2})
    );
    let longer = r#"echo '{"p99_ms": 3, "p50_ms": 4, "another_ms": 5}' > r.json"#;
    assert_eq!(recorded(&lab, longer).1["p99_ms"], 3);

    let (ran, _) = recorded(
        &lab,
        r#"echo '{"a": 1}' > old; touch -d 2020-01-01 old; mv old r.json"#,
    );
    ran.says("left from an earlier run");
}

#[test]
fn a_missing_or_damaged_file_is_said_and_costs_nothing_else() {
    for (script, why) in [
        ("true", "the command did not write it"),
        (": > r.json", "the file is empty"),
        (r#"printf '{"a": 1, "b' > r.json"#, "neither whole JSON"),
        (r#"echo '{"a": "b"}' > r.json"#, "it holds no numbers"),
        ("echo 12.5 > r.json", "Give each number a name"),
        ("mkfifo r.json", "it is no plain file"),
        ("truncate -s 70M r.json", "it is over 64 MiB"),
    ] {
        let lab = Lab::bare();
        let (ran, found) = recorded(&lab, script);
        ran.exits(0).says(why);
        assert_eq!(
            (found, &lab.last("summary")["exit_code"]),
            (json!({}), &json!(0))
        );
    }
    let lab = Story::healthy(1, 30).lab();
    lab.run("summary run.jsonl --results no.json")
        .exits(0)
        .says("no.json gave no results");
    lab.run("check run.jsonl --results no.json --require p99_ms<20")
        .exits(3);
    Lab::bare()
        .record("--results run.jsonl", "true")
        .exits(125)
        .says("the recording itself");
}

#[test]
fn results_belong_to_measure_though_it_has_ended() {
    let lab = Lab::with([working(1)]);
    let script = r#"gpu-record mark measure; sleep 0.1; gpu-record mark saving; echo '{"p99_ms": 7}' > r.json"#;
    lab.record("--results r.json --phase measure", script)
        .exits(0)
        .says("Result: p99 7 ms");
}

#[test]
fn a_stated_duration_gets_counts_only_where_its_place_is_known() {
    let marked = Story::healthy(1, 30).phase(9.0, "measure");
    let ended = Story::healthy(1, 30)
        .phase(2.0, "measure")
        .phase(22.0, "saving");
    for (story, seconds) in [(Story::healthy(1, 30), 28.0), (marked, 20.0), (ended, 20.0)] {
        let phase = &attached(&story, serving(seconds), "--phase measure")["phases"][0];
        assert_near(&phase["duration_s"], seconds, 0.001);
        assert_near(
            &phase["energy_per_count_j"]["tokens"],
            500.0 * seconds / 6000.0,
            0.001,
        );
        assert_eq!(
            phase["results"],
            json!({"output_tokens_per_s": 300, "p99_e2e_ms": 9.5})
        );
    }

    let counted = Story::healthy(1, 30).count(5.0, json!({"tokens": 6000}));
    let summary = attached(&counted, serving(29.0), "");
    assert_eq!(summary["phases"][0]["counts"], json!({"tokens": 6000}));

    let summary = attached(&Story::healthy(1, 30), serving(10.0), "");
    assert_eq!(summary["phases"][0]["counts"], json!({}));
    assert!(
        summary["notes"]
            .to_string()
            .contains("but not when that was")
    );
}

#[test]
fn any_json_gives_its_numbers_by_their_paths() {
    let nested = r#"{"version": "2", "ok": true, "loss": NaN, "each": [1, 2], "a b": {"p99_ms": 3},
        "rows": [{"name": "x=1", "ms": 4}, {"name": "x=1", "ms": 5}, {"ms": 6}]}"#;
    assert_eq!(
        numbers_in(nested),
        json!({"a_b.p99_ms": 3, "rows.x_1.ms": 4, "#2.rows.x_1.ms": 5, "rows.2.ms": 6})
    );
    assert_eq!(numbers_in(r#"{"p99_ms": "12.5"}"#), json!({"p99_ms": 12.5}));
    assert_eq!(
        numbers_in("{\"a\": 1}\n\n{\"b\": 2}\n{\"c\": "),
        json!({"a": 1, "b": 2})
    );

    let plain = "{\r\n\"p99_ms\": 3}\r\n";
    let utf16 = format!("\u{feff}{plain}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [format!("\u{feff}{plain}").into_bytes(), utf16, gzip(plain)] {
        assert_eq!(numbers_in(saved), json!({"p99_ms": 3}));
    }
}

#[test]
fn lines_with_different_names_are_rows() {
    let rows = "{\"name\": \"bs1\", \"ms\": 1}\n{\"name\": \"bs8\", \"ms\": 8}";
    assert_eq!(numbers_in(rows), json!({"bs1.ms": 1, "bs8.ms": 8}));
    assert_eq!(
        numbers_in(format!("[{}]", serving(99.0)))["output_tokens_per_s"],
        300
    );
}

#[test]
fn no_bound_passes_on_a_part_of_a_file() {
    let lab = Story::healthy(1, 30).lab();
    let good = "{\"step\": 1, \"loss\": 1}\n";
    for (text, status) in [
        (good.repeat(2), 0),
        (format!("{good}warning\n{good}"), 3),
        (format!("{good}{{\"loss\": NaN}}"), 3),
        (good.repeat(6000), 3),
    ] {
        lab.write("r.json", text);
        lab.run("check run.jsonl --results r.json --require loss<5")
            .exits(status);
    }
}

#[test]
fn a_number_or_a_name_that_no_mark_can_hold_costs_no_other() {
    let lab = Lab::bare();
    let mut odd = json!({"huge": 1e300, "tiny": 1e-300, "p99_ms": 3, "x".repeat(900): 1});
    for index in 0..600 {
        odd[format!("row-{index}")] = index.into();
    }
    lab.write("odd", odd.to_string());
    let (_, found) = recorded(&lab, "cp odd r.json");
    assert_has(&found, json!({"p99_ms": 3, "row-599": 599}));
    assert!(lab.events("bad_mark").is_empty());
}

#[test]
fn a_tables_rows_give_their_mean_time_unless_they_failed() {
    let row = |keys: Value| merged(json!({"run_name": "BM_a/8", "time_unit": "us"}), keys);
    let google = json!({"benchmarks": [
        row(json!({"real_time": 1e6})),
        row(json!({"real_time": 3e6})),
        row(json!({"real_time": 2e6, "run_type": "aggregate", "aggregate_name": "mean"})),
        row(json!({"real_time": 9e6, "run_type": "aggregate", "aggregate_name": "stddev"})),
        row(json!({"real_time": 0, "run_name": "BM_b", "error_occurred": true})),
    ]});
    assert_eq!(numbers_in(google.to_string()), json!({"BM_a/8.time_s": 2}));

    let pytest = json!({"benchmarks": [{"fullname": "t.py::test[a b]", "stats": {"mean": 0.5, "min": 0.1}}]});
    assert_eq!(
        numbers_in(pytest.to_string()),
        json!({"t.py::test[a_b].time_s": 0.5})
    );

    let mean =
        json!([{"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.25"}]}]);
    let nvbench = json!({"benchmarks": [{"name": "copy", "states": [
        {"name": "T=U8", "summaries": mean},
        {"name": "T=U9", "summaries": null, "is_skipped": true},
    ]}]});
    assert_eq!(
        numbers_in(nvbench.to_string()),
        json!({"copy_T_U8.time_s": 0.25})
    );

    let cancelled = json!({"request_throughput": {"avg": 5}, "was_cancelled": true});
    assert_eq!(numbers_in(cancelled.to_string()), json!({}));
}

#[test]
fn every_offline_command_takes_the_file() {
    let lab = Story::healthy(1, 30).lab();
    lab.write("a.json", r#"{"p99_ms": 10}"#);
    lab.write("b.json", r#"{"p99_ms": 15}"#);
    lab.run("check run.jsonl --results a.json --require p99_ms<12")
        .exits(0);
    lab.run("report run.jsonl --results a.json -o -")
        .says("p99 10 ms");
    lab.sh("gpu-record export - --results b.json -o whole.jsonl < run.jsonl")
        .exits(0);
    lab.run("check whole.jsonl --require p99_ms<12").exits(1);
    let compare = "compare run.jsonl run.jsonl --fail-on regression --results a.json";
    lab.run(compare).exits(2).says("give --results twice");
    lab.run(&format!("{compare} --results b.json")).exits(1);

    lab.sh("touch -d 2001-01-01 a.json; gpu-record summary run.jsonl --results a.json")
        .says("a.json is older than the recording");
}

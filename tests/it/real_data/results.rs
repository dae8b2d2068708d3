//! Real outputs and result files of benchmarks, against the values in their index.

use super::data;
use crate::lab::*;
use crate::parsers::results;
use crate::story::Story;

fn path(file: &str) -> String {
    data("results").join(file).display().to_string()
}

fn expected(file: &str) -> Value {
    let index: Value = serde_json::from_slice(&std::fs::read(path("index.json")).unwrap()).unwrap();
    let mut entries = index.as_array().unwrap().iter();
    entries.find(|entry| entry["file"] == file).unwrap()["expect"].clone()
}

fn attached(file: &str) -> Value {
    let lab = Story::healthy(1, 1).lab();
    results(&lab.summary(&format!("run.jsonl --results {}", path(file))))
}

/// Saved output gives the same as output that is read as it comes.
fn parsed(file: &str) -> Value {
    let lab = Lab::bare();
    lab.record("-q --parse auto", &format!("cat {}", path(file)))
        .exits(0);
    let found = results(&lab.summary("run.jsonl"));
    assert_eq!(found, attached(file), "{file}");
    found
}

#[track_caller]
fn assert_same(found: &Value, expected: &Value, scale: f64) {
    let ratio = found.as_f64().unwrap() / (expected.as_f64().unwrap() * scale);
    assert!(
        found == expected || (ratio - 1.0).abs() < 1e-9,
        "{found} is not {expected}"
    );
}

/// The index's names, where they are not ours.
fn our_name(name: &str) -> &str {
    match name {
        "completed" | "queries" => "requests",
        "failed" => "failed_requests",
        "output_tokens" => "tokens",
        "duration" | "elapsed_time" | "train_runtime" => "duration_s",
        "output_throughput" => "output_tokens_per_s",
        "qps" | "requests_per_second" => "requests_per_s",
        "tokens_per_second" => "total_tokens_per_s",
        "train_samples_per_second" => "samples_per_s",
        "train_steps_per_second" => "steps_per_s",
        same => same,
    }
}

#[track_caller]
fn assert_all(found: &Value, expected: &Value) {
    for (name, value) in expected.as_object().unwrap() {
        // That one is a note.
        if name != "unstable_cv_pct" {
            assert_same(&found[our_name(name)], value, 1.0);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn totals_are_read() {
    for file in [
        "vllm-serve-new.txt",
        "vllm-serve-old.txt",
        "sglang-serving.txt",
        "trtexec.txt",
    ] {
        assert_all(&parsed(file), &expected(file));
    }
    for file in [
        "vllm-throughput.json",
        "aiperf-excerpt.json",
        "hf-train-results.json",
    ] {
        assert_all(&attached(file), &expected(file));
    }
    assert_all(
        &attached("sglang-serving.jsonl"),
        &expected("sglang-serving.jsonl")[0],
    );
    for file in ["nccl-old.txt", "nccl-h20.txt"] {
        let (found, expected) = (parsed(file), expected(file));
        let largest = &expected["largest_out_of_place_busbw_gb_s"];
        assert_same(&found["bus_bandwidth_bytes_per_s"], largest, 1e9);
        assert_same(
            &found["mean_bus_bandwidth_bytes_per_s"],
            &expected["avg_busbw_gb_s"],
            1e9,
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn llama_benchs_rows_are_read() {
    let found = parsed("llama-bench-md.txt");
    for (test, rate) in expected("llama-bench-md.txt")["tokens_per_s"]
        .as_object()
        .unwrap()
    {
        assert_same(
            &found[format!("{}.tokens_per_s", test.replace(' ', ""))],
            rate,
            1.0,
        );
    }
    for file in ["llama-bench-json.txt", "llama-bench-jsonl.txt"] {
        let found = parsed(file);
        for row in expected(file).as_array().unwrap() {
            let name = format!("tg{}@d{}.tokens_per_s", row["n_gen"], row["n_depth"]);
            assert_same(&found[name.replace("@d0", "")], &row["avg_ts"], 1.0);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn tables_of_times_are_read() {
    for (file, name, time, scale) in [
        ("google-benchmark.json", "name", "real_time", 1e-3),
        ("pytest-benchmark.json", "name", "mean_s", 1.0),
        ("hyperfine.json", "command", "mean", 1.0),
    ] {
        let found = attached(file);
        for row in expected(file).as_array().unwrap() {
            let key = format!("{}.time_s", row[name].as_str().unwrap());
            assert_same(&found[key], &row[time], scale);
        }
    }
    let found = attached("nvbench.json");
    for (name, seconds) in expected("nvbench.json")["nv/cold/time/gpu/mean (s)"]
        .as_object()
        .unwrap()
    {
        assert_same(
            &found[format!("{}.time_s", name.replace([' ', '='], "_"))],
            seconds,
            1.0,
        );
    }
}

/// The marks that the manual's example for this program makes of `file`.
fn marked_as_in_the_manual(program: &str, file: &str) -> Vec<Value> {
    let (_, example) = include_str!("../../../docs/results.md")
        .split_once(program)
        .unwrap();
    let (_, rules) = example.split_once("```shell\ngpu-record").unwrap();
    let (rules, _) = rules.split_once("-- ").unwrap();
    let lab = Lab::bare();
    lab.sh(&format!(
        "gpu-record -qo run.jsonl {rules} -- cat {}",
        path(file)
    ))
    .exits(0);
    assert!(lab.events("bad_mark").is_empty());
    lab.lines("mark")
}

fn each(marks: &[Value], pointer: &str) -> Value {
    Value::from_iter(
        marks
            .iter()
            .filter_map(|mark| mark.pointer(pointer).filter(|it| !it.is_null()))
            .cloned(),
    )
}

#[test]
#[ignore = "needs ../shared"]
fn the_manuals_rules_work() {
    let marks = marked_as_in_the_manual("Hugging Face's Trainer,", "hf-train-metrics.txt");
    assert_eq!(each(&marks, "/results/samples_per_s"), json!([20.679]));

    let marks = marked_as_in_the_manual("Megatron:", "megatron-deepspeed.txt");
    assert_eq!(each(&marks, "/phase"), json!(["measure", "(unmarked)"]));
    assert_eq!(each(&marks, "/counts/samples"), Value::from(vec![2048; 5]));
    let times = each(&marks, "/results/iteration_ms");
    for (index, ms) in expected("megatron-deepspeed.txt")["iteration_ms"]
        .as_array()
        .unwrap()
        .iter()
        .enumerate()
    {
        assert_same(&times[index], ms, 1.0);
    }

    let marks = marked_as_in_the_manual("torchtitan, whose", "torchtitan.txt");
    assert_eq!(
        each(&marks, "/results/tokens_per_s").as_array().unwrap()[..],
        expected("torchtitan.txt")["tps"].as_array().unwrap()[1..]
    );
    assert_eq!(each(&marks[..3], "/phase"), json!(["warm-up", "measure"]));

    let marks = marked_as_in_the_manual("MLPerf training,", "mlperf-training.txt");
    assert_eq!(each(&marks, "/phase"), json!(["measure", "(unmarked)"]));
}

//! `--parse`, on made-up outputs in each benchmark's format. `real_data` has real ones.

use crate::lab::*;

const START: &str = "echo 'Starting main benchmark run...'";

fn totals(seconds: f64) -> String {
    format!(
        "========= Serving Benchmark Result =========
Successful requests:                     8
Benchmark duration (s):                  {seconds}
Total input tokens:                      80
Total generated tokens:                  400
Total generated tokens (retokenized):    399
Output token throughput (tok/s):         1000.00
Peak output token throughput (tok/s):    5555.00
Total Token throughput (tok/s):          1200.00
-------------Time to First Token-------------
Mean TTFT (ms):                          11.50
P99.9 TTFT (ms):                         19.25
Max ITL (ms):                            70.00
==================================================
"
    )
}

const NCCL: &str = "\
#    size   count   type   redop   root   time   algbw   busbw #wrong   time   algbw   busbw #wrong
#     (B)  (elements)                     (us)  (GB/s)  (GB/s)          (us)  (GB/s)  (GB/s)
     1024     256  float     sum     -1   20.0    0.05    0.09      0   20.0    0.05    0.08      0
node:1:1 [0] NCCL INFO Channel 00/02 : 9999999999 1 2 3 4 5 6 7 8 9 10 11 12
  1048576  262144  float     sum     -1     40   26.21   45.50      0   40.0   26.00   44.00      0
# Out of bounds values : 0 OK
# Avg bus bandwidth    : 22.5
";

const LLAMA: &str = "\
| model    |     size | backend |  fa |          test |            t/s |
| -------- | -------: | ------- | --: | ------------: | -------------: |
| tiny Q4  | 1.00 GiB | CUDA    |   0 |        tg 100 |  500.00 ± 1.00 |
";

/// Records `script`, for which the file `text` holds `text`.
fn parsed(text: &str, script: &str) -> (Lab, Ran) {
    let lab = Lab::with([working(1)]);
    lab.write("text", text);
    let ran = lab.record("--parse auto", script).exits(0);
    (lab, ran)
}

fn measure(lab: &Lab) -> Value {
    lab.summary("run.jsonl --phase measure")["phases"][0].take()
}

/// Of all phases.
pub fn results(summary: &Value) -> Value {
    let mut all = json!({});
    for phase in summary["phases"].as_array().unwrap() {
        all = merged(all, phase["results"].clone());
    }
    all
}

fn results_of(text: &str) -> Value {
    results(&parsed(text, "cat text").0.summary("run.jsonl"))
}

fn start_of_measure(lab: &Lab) -> f64 {
    let marks = lab.lines("mark");
    let start = marks.iter().find(|mark| mark["phase"] == "measure");
    start.unwrap()["elapsed_s"].as_f64().unwrap()
}

#[test]
fn the_stated_duration_sets_the_window_and_not_the_time_of_the_totals() {
    let (lab, ran) = parsed(
        &totals(0.4),
        &format!("{START}; await phase.:.measure; sleep 0.9; cat text"),
    );
    ran.says("Result: 1000 tokens/s at");
    let phase = measure(&lab);
    assert_near(&phase["duration_s"], 0.4, 0.001);
    assert_has(
        &phase,
        json!({
            "counts": {"tokens": 400, "input_tokens": 80, "requests": 8},
            "results": {
                "output_tokens_per_s": 1000, "total_tokens_per_s": 1200,
                "mean_ttft_ms": 11.5, "p99.9_ttft_ms": 19.25,
            },
        }),
    );
}

#[test]
fn two_rounds_are_two_repeats() {
    let round = format!("{START}; sleep 0.6; cat text; sleep 0.1");
    let (lab, _) = parsed(&totals(0.25), &format!("{round}; {round}"));
    let phase = measure(&lab);
    assert_eq!(
        (&phase["repeats"], &phase["counts"]["tokens"]),
        (&json!(2), &json!(800))
    );
    assert_near(&phase["counts_per_s"]["tokens"], 1600.0, 0.001);
}

#[test]
fn sglangs_window_starts_when_its_bar_appears() {
    let script = r"echo 'Warmup completed with 1 sequences. Starting main benchmark run...'; sleep 0.5
        printf '\r  0%%|   | 0/8 [00:00<?, ?it/s]' >&2; await phase.:.measure; sleep 0.7; printf '\r100%%|###| 8/8\n' >&2; sleep 0.1; cat text";
    let (lab, _) = parsed(&totals(0.3), script);
    assert!(start_of_measure(&lab) >= 0.5);
    assert_near(&measure(&lab)["duration_s"], 0.3, 0.001);
}

#[test]
fn output_that_was_held_back_gives_results_and_no_window() {
    let text = format!("Starting main benchmark run...\n{}", totals(200.0));
    let (lab, ran) = parsed(&text, "cat text");
    ran.says("Result: 1000 output tokens/s")
        .says("measured for 3m20s, more than was seen");
    let summary = lab.summary("run.jsonl");
    assert_has(
        &results(&summary),
        json!({"tokens": 400, "duration_s": 200}),
    );
    assert_eq!(summary["phases"].as_array().unwrap().len(), 1);
    assert_eq!(summary["phases"][0]["counts"], json!({}));
}

#[test]
fn the_tokens_of_one_of_two_clients_get_no_rate() {
    let script = format!("{START}; {START}; sleep 0.6; cat text; sleep 0.05; cat text");
    let (lab, ran) = parsed(&totals(0.3), &script);
    ran.says("not all of the benchmark's rounds could be placed");
    assert_eq!(measure(&lab)["counts_per_s"], json!({}));
}

#[test]
fn a_benchmark_whose_work_failed_gives_no_number() {
    for (text, why) in [
        (
            totals(1.0).replace("     8\n", "     0\n"),
            "no request succeeded",
        ),
        (
            NCCL.replace("0 OK", "3 FAILED"),
            "nccl-tests got wrong values",
        ),
        (NCCL.split("# Out").next().unwrap().to_owned(), "breaks off"),
    ] {
        let (lab, ran) = parsed(&text, "cat text");
        ran.says(why);
        assert!(lab.lines("mark").is_empty(), "{why}");
    }
}

#[test]
fn a_round_that_failed_lets_no_bound_pass_on_the_others() {
    let none = totals(0.1).replace("     8\n", "     0\nFailed requests: 8\n");
    let broken_off = NCCL.split("# Out").next().unwrap();
    for (text, bound) in [
        (totals(50.0) + &none, "p99.9_ttft_ms<20"),
        (
            NCCL.to_owned() + &NCCL.replace("0 OK", "3 FAILED"),
            "bus_bandwidth_bytes_per_s>1",
        ),
        (broken_off.to_owned() + NCCL, "bus_bandwidth_bytes_per_s>1"),
    ] {
        let (lab, _) = parsed(&text, "cat text");
        lab.run(&format!("check run.jsonl --require {bound}"))
            .says("but marks may be missing");
    }
    assert_eq!(results_of(&none), json!({"failed_requests": 8}));
}

#[test]
fn time_or_counts_in_measure_that_are_not_the_benchmarks_cost_the_rates() {
    let round = format!("{START}; sleep 0.5; cat text");
    for (options, script) in [
        (
            "",
            format!("{START}; await phase.:.measure; sleep 0.2; {round}"),
        ),
        ("", format!("{round}; sleep 0.1; {START}; sleep 0.2")),
        (
            "",
            format!("echo measure >> $GPU_RECORD_MARKS; await phase.:.measure; sleep 0.2; {round}"),
        ),
        (
            r"--mark-on generated.tokens:.*\s(\d+) tokens=$1",
            round.clone(),
        ),
    ] {
        let lab = Lab::with([working(1)]);
        lab.write("text", totals(0.2));
        lab.record(&format!("--parse auto {options}"), &script)
            .says("counts get no rates");
        assert_eq!(measure(&lab)["counts_per_s"], json!({}), "{script}");
    }
}

#[test]
fn a_benchmark_that_two_recorders_parse_is_not_counted_twice() {
    let lab = Lab::with([working(1)]);
    lab.write("text", totals(0.2));
    let inner = format!(
        "gpu-record -qo inner.jsonl --parse auto -- sh -c \"{START}; sleep 0.5; cat text\""
    );
    lab.record("--parse auto", &inner).exits(0);
    // Whether there is a rate depends on whose marks come first.
    let rate = &measure(&lab)["counts_per_s"]["tokens"];
    if !rate.is_null() {
        assert_near(rate, 2000.0, 0.01);
    }
}

#[test]
fn prefixes_colours_and_line_endings_change_nothing() {
    for text in [&totals(50.0), NCCL, LLAMA] {
        let plain = results_of(text);
        assert_ne!(plain, json!({}));
        for prefix in [
            "[rank0]:",
            " 0: ",
            "[1,0]<stdout>:",
            "2026-01-05T10:00:00.1Z \x1b[36m",
        ] {
            let lines = text
                .lines()
                .map(|line| format!("{prefix}{line}\x1b[0m\r\n"));
            assert_eq!(results_of(&String::from_iter(lines)), plain, "{prefix}");
        }
    }
}

#[test]
fn nccl_gives_the_bandwidth_of_its_largest_size() {
    let both =
        json!({"bus_bandwidth_bytes_per_s": 45.5e9, "mean_bus_bandwidth_bytes_per_s": 22.5e9});
    assert_has(&results_of(NCCL), both.clone());
    assert_has(&results_of(&NCCL.replace("sum     -1", "       -1")), both);

    let broken = NCCL.replace("-1     40 ", "-1 node:1:1 [0] NCCL INFO Launch\n 40 ");
    assert_eq!(
        results_of(&broken)["bus_bandwidth_bytes_per_s"],
        Value::Null
    );

    let two = format!(
        "# Collective test starting: a_perf\n{NCCL}# Collective test starting: b_perf\n{NCCL}"
    );
    assert_has(
        &results_of(&two),
        json!({"b_perf.bus_bandwidth_bytes_per_s": 45.5e9}),
    );
}

#[test]
fn llama_benchs_rows_are_named_by_what_differs() {
    let two = format!("{LLAMA}| tiny Q4 | 1.00 GiB | CUDA | 1 | pp8+tg100 @ d64 | 7.5 ± 0.1 |\n");
    assert_eq!(
        results_of(&two),
        json!({"fa:0.tg100.tokens_per_s": 500, "fa:1.pp8+tg100@d64.tokens_per_s": 7.5})
    );
    let csv = "build_commit,model_type,n_prompt,n_gen,avg_ns,avg_ts\n\"a1\",\"a, b\",\"512\",\"0\",\"9\",\"80.5\"\n";
    assert_eq!(results_of(csv), json!({"pp512.tokens_per_s": 80.5}));
}

#[test]
fn one_timed_test_of_llama_bench_gets_its_tokens() {
    let progress = "echo 'llama-bench: benchmark 1/1: generation run 1/2' >&2; sleep 0.7; cat text";
    let json = r#"{"build_commit": "a", "n_prompt": 0, "n_gen": 100, "avg_ns": 200000000, "avg_ts": 500.0, "samples_ns": [ 200000000, 200000000 ]}"#;
    for (text, script) in [(LLAMA, progress), (json, "sleep 0.7; cat text")] {
        let phase = measure(&parsed(text, script).0);
        assert_eq!(phase["counts"], json!({"tokens": 200}));
        assert_near(&phase["duration_s"], 0.4, 0.001);
    }
}

#[test]
fn trtexecs_window_follows_its_warm_up() {
    let text = "[01/05/2026-10:00:01] [I] Warmup completed 9 queries over 200 ms
[01/05/2026-10:00:01] [I] Timing trace has 60 queries over 0.3 s
[01/05/2026-10:00:01] [I] Throughput: 200 qps
[01/05/2026-10:00:01] [I] Latency: min = 1 ms, mean = 2 ms, percentile(99%) = 4 ms
[01/05/2026-10:00:01] [I] H2D Latency: min = 7 ms, mean = 8 ms, percentile(99%) = 9 ms
&&&& PASSED TensorRT.trtexec
";
    let (lab, _) = parsed(
        text,
        "echo '[01/05/2026-10:00:00] [I] Starting inference'; sleep 0.9; cat text",
    );
    assert!(start_of_measure(&lab) >= 0.2);
    assert_eq!(results_of(&text.replace("PASSED", "FAILED")), json!({}));
    let phase = measure(&lab);
    assert_near(&phase["counts_per_s"]["requests"], 200.0, 0.001);
    assert_eq!(
        phase["results"],
        json!({"requests_per_s": 200, "mean_latency_ms": 2, "p99_latency_ms": 4})
    );
}

#[test]
fn nothing_recognised_is_said() {
    parsed(
        "| test | t/s | ttft |\n| tg8 | 5 | 1 |\nbusbw 7\n",
        "cat text",
    )
    .1
    .says("--parse found no result in the output");
    let lab = Lab::bare();
    lab.write("text", NCCL);
    lab.record("-q --parse trtexec", "cat text")
        .exits(0)
        .says("It looked for that of trtexec");
}

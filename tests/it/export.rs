//! `export`, and what all writing commands share. pandas and DuckDB read these back in tests/python.

use std::io::{Read, Write};
use std::process::Stdio;

use crate::lab::*;
use crate::story::*;

fn story() -> Story {
    Story::new(2, 10, |second, _| {
        when(second >= 4, json!({"phase": "=cmd|calc"}))
    })
    .phase(4.0, "=cmd|calc")
    .event(6.0, "xid", json!({"gpu_index": 1, "code": 13}))
}

#[test]
fn csv_has_a_row_per_sample_and_formulas_stay_text() {
    let lab = story().lab();
    let csv = lab
        .run("export run.jsonl --format csv --gpu 1 --from 8")
        .exits(0)
        .out;
    let lines: Vec<_> = csv.lines().collect();
    assert!(lines.len() == 3 && lines[0].starts_with("run_id,host,unix,elapsed_s,seq,phase,gpu_index,gpu_uuid,gpu_name,gpu_throttle_reasons,gpu_temperature_c,gpu_power_mw"));
    assert!(lines[1].starts_with("alpha-1790000000,alpha,1790000009,9,9,'=cmd|calc,1,GPU-alpha-1,Simulated H100,0,65,500000,1965,,98,"), "{}", lines[1]);
    lab.run("export run.jsonl -o out.csv --phase nope")
        .exits(2)
        .says("there is no phase `nope`");
    assert!(!lab.path("out.csv").exists());
}

#[test]
fn an_export_has_the_samples_that_the_summary_counts() {
    let lab = story().lab();
    for (selection, expected) in [
        ("", 22),
        ("--gpu 1", 11),
        ("--phase (unmarked)", 10),
        ("--from 2 --to 5", 6),
        ("--from 2.6 --to 5.6", 6),
        ("--phase =cmd|calc --to 6", 4),
    ] {
        let summary = lab.summary(&format!("run.jsonl {selection}"));
        let gpus = summary["gpus"].as_array().unwrap();
        let counted: u64 = gpus
            .iter()
            .map(|gpu| gpu["samples"].as_u64().unwrap())
            .sum();
        let export = lab
            .run(&format!(
                "export run.jsonl --format jsonl --samples-only {selection}"
            ))
            .exits(0);
        assert_eq!(
            (export.out.lines().count() as u64, counted),
            (expected, expected),
            "{selection}"
        );
    }
}

#[test]
fn jsonl_and_csv_read_back_the_same() {
    let lab = story().lab();
    lab.sh("gpu-record export run.jsonl -o copy.jsonl && gpu-record export run.jsonl -o copy.csv")
        .exits(0);
    assert_eq!(
        lab.summary("copy.jsonl").to_string().replace("copy", "run"),
        lab.summary("run.jsonl").to_string()
    );
    assert_eq!(
        lab.summary("copy.csv")["gpus"][1]["metrics"],
        lab.summary("run.jsonl")["gpus"][1]["metrics"]
    );
    let shared = Story::new(
        1,
        9,
        |_, _| json!({"gpu_processes": [{"pid": 1, "owner": "own"}, {"pid": 2, "owner": "foreign", "utilization_pct": 50}]}),
    );
    shared
        .lab()
        .sh("gpu-record export run.jsonl --format csv | gpu-record check -")
        .exits(1)
        .says("also used by pid 2");
    let samples = lab
        .run("export run.jsonl --format jsonl --samples-only")
        .out;
    assert!(
        samples.lines().count() == 22
            && samples
                .lines()
                .all(|line| line.contains("\"gpu_clock_memory_mhz\":null")
                    && line.contains("host_cpu_utilization_pct"))
    );
}

#[test]
fn a_trace_has_counters_per_gpu_and_phases_as_slices() {
    let trace = story()
        .lab()
        .run("export run.jsonl --format trace")
        .exits(0)
        .json();
    let find = |kind: &str, name: &str| {
        trace["traceEvents"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|event| event["ph"] == kind && event["name"] == name)
            .collect::<Vec<_>>()
    };
    assert_has(
        find("X", "=cmd|calc")[0],
        json!({"ts": 4_000_000, "dur": 6_000_000}),
    );
    assert_eq!(find("C", "gpu_energy_mj").len(), 22);
    assert_eq!(find("i", "xid").len(), 1);
    assert!(find("C", "gpu_power_mw").is_empty());
    assert_eq!(
        find("i", "constant readings")[1]["args"]["gpu_power_mw"],
        500_000
    );
    assert_eq!(
        find("M", "process_name")[2]["args"]["name"],
        "alpha GPU 1 Simulated H100"
    );
}

#[test]
fn a_trace_has_its_origin_and_slices_for_findings_and_outages() {
    let hot =
        json!({"gpu_throttle_reasons": 0x40, "gpu_clock_sm_mhz": 1000, "gpu_temperature_c": 90});
    let lab = Story::new(2, 100, |second, gpu| {
        when(gpu == 1 && second > 60, hot.clone())
    })
    .without(|line| line["gpu_index"] == 0 && (21..40).any(|second| line["seq"] == second))
    .lab();
    lab.run("export run.jsonl -o run.trace.json").exits(0);
    let trace: Value = lab.read("run.trace.json").parse().unwrap();
    assert_eq!(trace["baseTimeNanoseconds"], 1_790_000_000_000_000_000_u64);
    assert_eq!(
        lab.sh("cat run.jsonl | gpu-record export - --format trace")
            .json(),
        trace
    );

    let events = list(&trace["traceEvents"]);
    let find = |name: &str| events.iter().find(|event| event["name"] == name).unwrap();
    let place_of = |slice: &Value| {
        let is_own = |it: &&Value| it["ph"] == "M" && it["pid"] == slice["pid"];
        let names = events
            .iter()
            .filter(is_own)
            .filter(|it| it["tid"].is_null() || it["tid"] == slice["tid"]);
        Vec::from_iter(names.map(|it| it["args"]["name"].clone()))
    };
    let (heat, outage) = (find("thermal (invalid)"), find("no readings"));
    assert_has(
        heat,
        json!({"ph": "X", "ts": 60_000_000, "dur": 40_000_000}),
    );
    assert_eq!(
        place_of(heat),
        ["alpha GPU 1 Simulated H100", "Finding: thermal"]
    );
    assert_has(
        outage,
        json!({"ph": "X", "ts": 20_000_000, "dur": 19_000_000}),
    );
    assert_eq!(place_of(outage), ["alpha GPU 0 Simulated H100", "Outages"]);

    let clock = events
        .iter()
        .filter(|event| event["name"] == "gpu_clock_sm_mhz");
    let steps = Vec::from_iter(clock.map(|event| json!([event["ts"], event["args"]["value"]])));
    assert_eq!(
        json!(steps),
        json!([[0, 1965], [61_000_000, 1000], [100_000_000, 1000]])
    );
}

#[test]
fn a_trace_of_one_phase_has_a_slice_for_each_of_its_repeats_and_no_other() {
    // The first repeat ends late in an interval, and the second early.
    let marks = [
        (0.5, "measure"),
        (5.8, "cool"),
        (20.5, "measure"),
        (25.2, "cool"),
    ];
    let mut story = Story::new(1, 30, |second, _| {
        let begun = marks.iter().rfind(|(at, _)| *at < f64::from(second));
        json!({"phase": begun.map(|(_, name)| name)})
    });
    for (at, name) in marks {
        story = story.phase(at, name);
    }
    let trace = story
        .lab()
        .run("export run.jsonl --format trace --phase measure")
        .exits(0)
        .json();
    let mut slices = Vec::new();
    for event in trace["traceEvents"].as_array().unwrap() {
        if event["ph"] == "X" {
            slices.push(json!([event["name"], event["ts"], event["dur"]]));
        }
    }
    assert_eq!(
        json!(slices),
        json!([
            ["measure", 500_000, 5_300_000],
            ["measure", 20_500_000, 4_700_000]
        ])
    );
}

#[test]
fn an_output_never_replaces_an_input() {
    let lab = story().lab();
    std::fs::hard_link(lab.path("run.jsonl"), lab.path("same")).unwrap();
    for line in [
        "export run.jsonl -o run.jsonl",
        "export run.jsonl --format csv -o same",
        "report . -o run.jsonl",
        "compare same run.jsonl -o ./run.jsonl",
        "export - -o run.jsonl < run.jsonl",
    ] {
        lab.sh(&format!("gpu-record {line}"))
            .exits(2)
            .says("is also an input");
    }
    assert_eq!(lab.read("run.jsonl"), story().text());
}

#[test]
fn an_interrupt_leaves_no_half_file() {
    let lab = Lab::bare();
    lab.write("out/old.csv", "precious");
    let mut export = lab
        .program(BINARY)
        .args(["export", "-", "-o", "out/old.csv"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = export.stdin.take().unwrap();
    input
        .write_all(Story::healthy(4, 300).text().as_bytes())
        .unwrap();
    wait_until("the staged file", || lab.list("out").len() == 2);
    signal(export.id(), nix::sys::signal::Signal::SIGINT);
    finish(export).exits(130);
    assert_eq!(
        (lab.list("out").len(), &lab.read("out/old.csv")[..]),
        (1, "precious")
    );
}

#[test]
fn a_closed_pipe_is_a_quiet_exit() {
    let lab = Story::healthy(4, 400).lab();
    for arguments in [
        "export run.jsonl --format csv",
        "export run.jsonl --format parquet",
        "export run.jsonl --format trace",
        "report run.jsonl -o -",
        "summary run.jsonl",
    ] {
        let mut writer = lab
            .program(BINARY)
            .args(arguments.split(' '))
            .spawn()
            .unwrap();
        writer
            .stdout
            .take()
            .unwrap()
            .read_exact(&mut [0; 4])
            .unwrap();
        assert_eq!(finish(writer).exits(0).err, "");
    }
}

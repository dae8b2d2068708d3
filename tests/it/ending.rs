//! What a run ends with, and how figures and checks read.

use crate::lab::*;
use crate::story::*;

const WORK: &str = "gpu-record mark measure; ticks 8; gpu-record mark result.tokens_per_s=120";

/// So short a run has a note on its energy, which no real one has.
fn lines_of(ending: &str) -> Vec<&str> {
    let lines = ending
        .lines()
        .filter(|line| !line.contains("too short for the power sensor"));
    lines.collect()
}

#[test]
fn a_clean_run_ends_in_eight_lines_with_its_check() {
    let lab = Lab::with([working(8)]);
    let ending = lab.record("--check", WORK).exits(0).err;
    let starts = lines_of(&ending)
        .into_iter()
        .map(|line| line.split_whitespace().next().unwrap_or(""));
    assert_eq!(
        Vec::from_iter(starts),
        [
            "", "Verdict:", "Result:", "Energy", "File", "Samples", "Scope", "Check:"
        ],
        "{ending}"
    );
    assert!(ending.contains("at an interval of 20ms. Errors: none"));
}

#[test]
fn verbose_a_failed_command_and_any_other_verdict_get_the_summary() {
    let hot = merged(
        working(1),
        json!({"reasons": 0x40, "clock_mhz": 900, "temperature_c": 90}),
    );
    for (gpu, options, script) in [
        (working(1), "--verbose", "ticks 8"),
        (working(1), "", "ticks 8; exit 3"),
        (hot, "", "ticks 8"),
    ] {
        Lab::with([gpu])
            .record(options, script)
            .says("Mean/peak power");
    }
}

#[test]
fn a_check_repeats_no_finding_and_does_not_call_a_failure_clean() {
    let hot = merged(working(1), json!({"reasons": 0x80, "clock_mhz": 900}));
    let ending = Lab::with([hot]).record("--check", "ticks 8").exits(75);
    assert_eq!(ending.err.matches("GPU 0 ").count(), 1, "{}", ending.err);
    ending.says("The reasons are above (hardware-slowdown)");

    let uneven = Story::new(
        1,
        7,
        |second, _| json!({"gpu_temperature_c": 60 + second % 3}),
    );
    let failed = uneven
        .lab()
        .run("check run.jsonl --require gpu_temperature_c.mean<50");
    assert!(!failed.out.contains("clean"));
    failed
        .exits(1)
        .says("gpu_temperature_c.mean is 61 for GPU 0");
}

#[test]
fn much_energy_is_in_kilowatt_hours_and_a_run_names_its_commit() {
    let story = Story::healthy(8, 1000).with("run", json!({"env": {"GITHUB_SHA": "abc123"}}));
    story
        .lab()
        .run("summary run.jsonl")
        .says("(1.11 kWh)")
        .says("Commit abc123");
    let labelled = story.with("run", json!({"labels": {"commit": "def456"}}));
    assert_eq!(labelled.summary("")["runs"][0]["commit"], "def456");
}

#[test]
fn a_verdict_says_what_it_leaves_out() {
    let lab = Lab::bare();
    let story = Story::on("host", 1e9, 2, 40, |_, _| json!({"phase": "measure"}));
    let story = story.phase(0.0, "measure");
    lab.write("run", story.text());
    for (options, part) in [
        ("--to 25s", "only the time up to 00:25."),
        ("--from 5s --to 25s", "only 00:05 to 00:25."),
        (
            "--phase measure --gpu 1",
            "only the phase measure, 1 of 2 GPUs.",
        ),
    ] {
        lab.run(&format!("summary run {options}")).says(part);
    }
    assert!(!lab.run("summary run --to 1h").out.contains("Judged"));

    lab.write(
        "crash",
        story.with("summary", json!({"exit_code": 3})).text(),
    );
    lab.run("summary crash").says("The command itself failed.");
}

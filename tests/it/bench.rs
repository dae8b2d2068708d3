//! `gpu-record bench`. Its commands report made-up times, so that this machine's own do not count.

use std::process::{Child, Command};

use nix::sys::signal::Signal;

use crate::lab::*;

/// `./work NAME MS` logs its name, and reports that time, 1 % longer for each run before it.
const WORK: &str = r#"#!/bin/sh
echo "$1" >> order
echo "noise on stdout"
gpu-record mark result.ms=$(awk "BEGIN { print $2 * 1.01 ^ $(wc -l < order) }")
"#;
/// Other tests keep this machine busy, which spoils no run of this one's.
const OPTIONS: &str = "-o out --sysfs sys --threshold host-contention.least_s=1e9";
const HOLD_ON: &str = "sleep 60 & echo $! > pid.new; mv pid.new pid; wait";

fn lab() -> Lab {
    let lab = Lab::with([working(1)]);
    lab.write("work", WORK);
    lab.sh("chmod +x work").exits(0);
    lab
}

fn command(lab: &Lab, options: &str, commands: &[&str]) -> Command {
    let mut command = lab.program(BINARY);
    command.arg("bench").args(OPTIONS.split(' '));
    command.args(options.split_whitespace()).args(commands);
    command
}

fn bench(lab: &Lab, options: &str, commands: &[&str]) -> Ran {
    finish(command(lab, options, commands).spawn().unwrap())
}

fn order(lab: &Lab) -> String {
    lab.read("order").replace('\n', "")
}

#[track_caller]
fn assert_compare_agrees(lab: &Lab, report: &Value, options: &str) {
    let (a, b) = (
        &report["variants"][0]["path"],
        &report["variants"][1]["path"],
    );
    let line =
        format!("compare {a} {b} --format json --threshold host-contention.least_s=1e9 {options}");
    let compared = lab.run(&line.replace('"', "")).exits(0).json();
    assert_eq!(compared, report["comparisons"][0]);
}

#[test]
fn it_finds_a_small_regression_while_both_sides_drift() {
    let lab = lab();
    let terms = "--score ms --tolerance 1%";
    let options = format!("{terms} -n old -n new --fail-on regression --format json");
    let report = bench(&lab, &options, &["./work a 100", "./work b 102.5"])
        .exits(1)
        .json();
    assert_eq!(order(&lab), "ababbaabba");
    assert_has(
        &report,
        json!({"ending": "clear", "score": {"name": "result.ms", "phase": "(unmarked)", "better": "lower"}}),
    );
    assert_has(
        &report["variants"][1],
        json!({"name": "new", "command": "./work b 102.5", "path": "out/new", "runs": 4}),
    );
    assert_eq!(
        lab.list("out/new"),
        ["0002.jsonl", "0003.jsonl", "0006.jsonl", "0007.jsonl"]
    );
    let comparison = &report["comparisons"][0];
    assert_eq!(comparison["conclusion"], "workload");
    assert_near(
        &crate::sides::change(comparison, "result.ms")["change_pct"],
        2.5,
        0.001,
    );
    assert_compare_agrees(&lab, &report, terms);
}

#[test]
fn equal_code_is_the_same_despite_the_drift_and_each_variant_meets_the_first() {
    let lab = lab();
    let options = "--score ms --warmup 0 --format markdown --fail-on regression,unclear";
    let ran = bench(
        &lab,
        options,
        &["./work a 100", "./work b 100", "./work c 80 # <b>"],
    );
    assert_eq!(order(&lab), "abccbaabccba");
    assert!(
        !ran.out.contains("noise on") && ran.err.is_empty(),
        "{ran:?}"
    );
    ran.exits(0)
        .says("| Variant | Runs | Score | Noise | Change |")
        .says("Conclusion: same")
        .says("B is 20 % faster")
        .says(r"variant 3: ./work c 80 \# &lt;b&gt;");
}

#[test]
fn a_budget_ends_what_noise_keeps_unclear() {
    let erratic = "./work b $(( $(wc -l < order) % 3 * 50 + 50 ))";
    for (budget, ending, runs) in [
        ("--max-runs 5", "max-runs", 5),
        ("--runs 3", "runs", 3),
        ("--max-time 0", "max-time", 1),
    ] {
        let lab = lab();
        let options = format!("--score ms --warmup 0 --format json {budget}");
        let report = bench(&lab, &options, &["./work a 100", erratic])
            .exits(0)
            .json();
        assert_eq!(
            (&report["ending"], &report["variants"][1]["runs"]),
            (&json!(ending), &json!(runs))
        );
    }
}

#[test]
fn a_lone_command_gets_a_table_and_every_run_is_prepared() {
    let lab = lab();
    lab.write("prepare", "echo p >> order");
    let mut command = command(
        &lab,
        "--score ms --runs 2 --label a=b -i 50ms",
        &["./work a 100"],
    );
    command.args(["--prepare", "sh prepare"]);
    finish(command.spawn().unwrap()).exits(0).says("1 2 105ms");
    assert_eq!(order(&lab), "papapa");
    let summary = lab.summary("out/1/0001.jsonl");
    assert_eq!(
        (&summary["runs"][0]["labels"]["a"], &summary["interval_s"]),
        (&json!("b"), &json!(0.05))
    );
}

/// Its GPU reports an uncorrected memory error in those of its runs that `when` holds for.
fn faulty(when: &str) -> String {
    format!(
        r#"./work b 100; n=$(wc -l < order); if {when}; then echo "{{\"ecc_uncorrected\": $n}}" >> scenario; sleep 0.05; fi"#
    )
}

#[test]
fn a_spoiled_run_is_kept_and_made_again() {
    let lab = lab();
    let options = "--score ms --warmup 0 --runs 4 --format json";
    let ran = bench(&lab, options, &["./work a 100", &faulty("[ $n = 3 ]")]);
    let report = ran
        .exits(0)
        .says("out/2/0003.jsonl is spoiled, and is run again")
        .json();
    assert_eq!(order(&lab), "abbbaabba");
    assert_eq!(lab.list("out/2").len(), 5);
    assert_has(
        &report["variants"][1],
        json!({"runs": 4, "spoiled_runs": 1}),
    );
    assert_eq!(report["comparisons"][0]["conclusion"], "same");
    assert_compare_agrees(&lab, &report, "--score ms");
}

#[test]
fn it_gives_up_on_a_machine_that_spoils_every_run() {
    let lab = lab();
    bench(
        &lab,
        "--score ms --warmup 0",
        &["./work a 100", &faulty("true")],
    )
    .exits(2)
    .says("spoiled 5 runs of variant 2 in a row")
    .says("UNCLEAR");
    assert_eq!(order(&lab), "abbbbb");
}

#[test]
fn a_failing_command_ends_it_and_the_runs_so_far_are_kept() {
    let lab = lab();
    let failing = "./work b 150; [ $(wc -l < order) -lt 6 ] || { echo out of memory >&2; exit 7; }";
    let report = bench(
        &lab,
        "--score ms --warmup 0 --format json",
        &["./work a 100", failing],
    )
    .exits(2)
    .says("exited with status 7. It printed: noise on stdout out of memory")
    .says("out/2.unfinished.jsonl")
    .json();
    assert_eq!(report["ending"], "failed");
    assert_eq!((lab.list("out/1").len(), lab.list("out/2").len()), (3, 2));
    assert_compare_agrees(&lab, &report, "--score ms");
}

#[test]
fn mistakes_are_refused_before_or_after_the_first_round() {
    for (options, commands, words) in [
        (
            "-n a",
            &["true", "true"][..],
            "once for each of the 2 variants",
        ),
        ("-n a -n a", &["true", "true"], "two variants are called a"),
        ("-n ../a", &["true"], "cannot name a folder"),
        (
            "--power-limit 300,400",
            &["true", "true"],
            "a sweep is of one command",
        ),
        ("--power-limit 300,9000", &["true"], "variant 9000W:"),
        ("--runs 0", &["true"], "not in 1..=1000"),
        ("", &["true", " "], "a command is empty"),
        ("", &["no-such-program"], "not found"),
        (
            "--prepare false",
            &["true"],
            "--prepare exited with status 1",
        ),
        (
            "--score tokens_per_s",
            &["true"],
            "there is no measure `tokens_per_s`",
        ),
        ("--phase measure", &["true"], "measure"),
    ] {
        bench(&lab(), options, commands).exits(2).says(words);
    }
}

#[test]
fn earlier_runs_are_neither_replaced_nor_mixed_in() {
    let lab = lab();
    bench(&lab, "--runs 1 --warmup 0", &["true"]).exits(0);
    let first = lab.read("out/1/0001.jsonl");
    bench(&lab, "", &["true"])
        .exits(2)
        .says("out/1 already holds files");
    assert_eq!(lab.read("out/1/0001.jsonl"), first);
}

#[test]
fn no_secret_of_a_command_is_shown() {
    let ran = bench(
        &lab(),
        "--runs 1",
        &[
            "true --api-key hunter2secret",
            "HF_TOKEN=hunter2secret false",
        ],
    )
    .exits(2);
    assert!(!format!("{ran:?}").contains("hunter2"), "{ran:?}");
}

/// The limits in watts that the driver was given, in order.
fn limits_set(lab: &Lab) -> Vec<u64> {
    let mut limits = Vec::new();
    for line in lab.read("scenario").lines().skip(1) {
        let line: Value = line.parse().unwrap();
        limits.extend(line["limit_w"].as_f64().map(|watts| watts as u64));
    }
    limits
}

#[test]
fn a_sweep_names_the_best_of_each_and_puts_the_limit_back() {
    let lab = lab();
    // Made-up speeds: best for each watt at 300 W.
    let by_limit = r#"case $(tail -n 1 scenario) in *250*) n=50;; *300*) n=150;; *) n=160;; esac
        gpu-record mark result.tokens_per_s=$n; sleep 0.4"#;
    let options =
        "--power-limit 250,300,600 --score tokens_per_s --runs 2 --warmup 0 --format json";
    let report = bench(&lab, options, &[by_limit]).exits(0).json();
    assert_has(&report["best"], json!({"score": ["600W"]}));
    assert_eq!(report["best"]["work_per_j"][0], "300W");
    assert_has(
        &report["variants"][1],
        json!({"name": "300W", "gpu_power_limit_mw": 300_000, "score": 150}),
    );
    assert_near(&report["variants"][1]["work_per_j"], 0.5, 0.3);
    assert_eq!(report["comparisons"][1]["conclusion"], "machine");
    assert_eq!(
        limits_set(&lab),
        [250, 700, 300, 700, 600, 700, 600, 700, 300, 700, 250, 700]
    );
}

/// In its second run.
fn held_sweep(lab: &Lab) -> Child {
    let work = format!("./work a 1; [ $(wc -l < order) = 1 ] || {{ {HOLD_ON}; }}");
    let child = command(lab, "--power-limit 250,300 --warmup 0", &[&work])
        .spawn()
        .unwrap();
    lab.wait_for("pid", "\n");
    child
}

#[test]
fn an_interrupt_ends_the_run_and_puts_the_limit_back() {
    for (stop, status) in [(Signal::SIGINT, 130), (Signal::SIGTERM, 143)] {
        let lab = lab();
        let child = held_sweep(&lab);
        signal(child.id(), stop);
        finish(child).exits(status).says("interrupted");
        assert_eq!(limits_set(&lab), [250, 700, 300, 700]);
        assert_eq!(
            lab.list("out"),
            ["250W", "300W.unfinished.jsonl", "report.html"]
        );
        wait_until("its background job has ended", || {
            !is_alive(lab.command_pid())
        });
    }
}

#[test]
fn the_limit_is_put_back_even_if_it_is_killed() {
    let lab = lab();
    let child = held_sweep(&lab);
    signal(child.id(), Signal::SIGKILL);
    finish(child);
    wait_until("the limit is back", || {
        limits_set(&lab) == [250, 700, 300, 700]
    });
    // Nobody was left to end the command's background job.
    signal(lab.command_pid(), Signal::SIGKILL);
}

#[test]
fn processes_that_a_command_leaves_are_told_of_once() {
    let lab = lab();
    let ran = bench(
        &lab,
        "--runs 2",
        &["(until [ -e go ] || [ ! -e work ]; do sleep 0.05; done) &"],
    );
    lab.release();
    assert_eq!(
        ran.exits(0).err.matches("left processes running").count(),
        1
    );
}

//! "Failed", "cannot tell" and "error" are different answers.

use crate::lab::*;
use crate::story::*;

fn hot() -> Story {
    Story::new(2, 100, |second, gpu| {
        when(
            gpu == 1 && second > 50,
            json!({"gpu_throttle_reasons": 0x24, "gpu_clock_sm_mhz": 1900, "gpu_temperature_c": 88}),
        )
    })
}

#[test]
fn what_fails_is_chosen_by_rule_and_by_level() {
    let lab = hot().lab();
    lab.run("check run.jsonl")
        .exits(1)
        .says("Check: FAILED")
        .says("GPU 1 was slowed by heat");
    for (options, code) in [
        ("--ignore thermal", 0),
        ("--fail-on stall", 0),
        ("--fail-on oom,stall", 3),
        ("--fail-on oom,stall --ignore oom", 0),
        ("--fail-on suspect", 1),
        ("--fail-on info --ignore thermal", 1),
        ("--fail-on info --ignore thermal,info", 0),
        ("--fail-on power-cap", 1),
        ("--to 50s", 0),
        ("--gpu 0", 0),
    ] {
        lab.run(&format!("check run.jsonl {options}")).exits(code);
    }
}

#[test]
fn a_rule_that_was_asked_for_and_could_not_be_checked_is_named() {
    hot()
        .lab()
        .run("check run.jsonl --gpu 0 --fail-on straggler")
        .exits(3)
        .says("cannot tell No two GPUs");
}

#[test]
fn requirements_must_hold_on_every_gpu() {
    let lab = hot().lab();
    let check = |options: &str| lab.run(&format!("check run.jsonl --ignore thermal {options}"));
    check("--require gpu_temperature_c.max<85")
        .exits(1)
        .says("gpu_temperature_c.max is 88 for GPU 1");
    check("--require gpu_temperature_c.max<=88 --require gpu_energy_mj.total==5e7 --require host_cpu_utilization_pct.p95<50 --expect-gpus 2").exits(0);
    check("--require gpu_fan_pct.max<90")
        .exits(3)
        .says("gpu_fan_pct was not recorded for GPU 0");
    check("--expect-gpus 4")
        .exits(1)
        .says("4 GPUs expected, and 2 recorded");
    check("--require gpu_temp.max<85")
        .exits(2)
        .says("The nearest: gpu_temperature_c");
    check("--require gpu_energy_mj.max<85")
        .exits(2)
        .says("Choose from: total");
    check("--require hot")
        .exits(2)
        .says("a comparison and a number");
    check("--require gpu_temperature_c<85")
        .exits(2)
        .says("METRIC.STATISTIC");
    check("--fail-on termal").exits(2).says("thermal");
}

#[test]
fn missing_evidence_never_passes() {
    for (story, options, reason) in [
        (
            Story::new(
                1,
                20,
                |_, _| json!({"gpu_utilization_pct": 0, "gpu_power_mw": 70_000}),
            ),
            "",
            "No GPU worked",
        ),
        (
            Story::new(1, 20, |_, _| json!({"gpu_throttle_reasons": null})),
            "",
            "throttling cannot be ruled out",
        ),
        (
            Story::healthy(1, 20).without(|line| line["type"] == "summary"),
            "--ignore incomplete",
            "without a summary line",
        ),
        (Story::healthy(1, 20), "--from 1h", "holds no samples"),
        (
            Story::healthy(1, 20).without(|line| line["type"] != "run"),
            "",
            "holds no samples",
        ),
    ] {
        story
            .lab()
            .run(&format!("check run.jsonl {options}"))
            .exits(3)
            .says("CANNOT TELL")
            .says(reason);
    }
    hot()
        .without(|line| line["type"] == "summary")
        .lab()
        .run("check run.jsonl")
        .exits(1);
    Lab::bare()
        .run("check absent.jsonl")
        .exits(2)
        .says("absent.jsonl: No such file");
}

#[test]
fn junit_has_a_case_for_each_rule_and_requirement() {
    let lab = hot().lab();
    lab.run("check run.jsonl --require gpu_fan_pct.max<90 --junit out/gpu.xml")
        .exits(1);
    let xml = lab.read("out/gpu.xml");
    assert!(
        xml.contains(r#"failures="1" errors="1""#)
            && xml.contains(r#"name="thermal"><failure message="GPU 1 was slowed"#),
        "{xml}"
    );
    assert!(
        xml.contains(r#"name="gpu_fan_pct.max&lt;90"><error"#)
            && xml.contains(r#"name="stall"></testcase>"#)
    );
    lab.run("check run.jsonl --junit run.jsonl")
        .exits(2)
        .says("is also an input");
}

#[test]
fn while_recording_the_commands_own_failure_comes_first() {
    let script = r#"change '{"reasons": 64}'; ticks 6; change '{"reasons": 0}'; ticks 2; gpu-record mark measure; ticks 8"#;
    let record = |options: &str, ending: &str| {
        Lab::with([working(1)]).record(options, &format!("{script}; {ending}"))
    };
    record("--check -q", "true").exits(75).says("Check: FAILED");
    record("--check", "exit 3").exits(3);
    record("--check --phase measure", "true")
        .exits(0)
        .says("Check: PASSED");
    record("--check --phase mesure", "true")
        .exits(75)
        .says("there is no phase `mesure`")
        .says("Verdict: INVALID");
    let lab = Lab::bare();
    lab.record("--check --junit gpu.xml", "true")
        .exits(75)
        .says("CANNOT TELL");
    assert!(lab.read("gpu.xml").contains("<error"));
}

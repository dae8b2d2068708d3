//! `--warn`, `--abort-on` and `--retry`.

use nix::sys::signal::Signal;

use crate::lab::*;

const HEAT: &str = r#"change '{"reasons": 96, "temperature_c": 92}'"#;
const COOL: &str = r#"change '{"reasons": 0, "temperature_c": 60}'"#;
const QUICKLY: &str = "--threshold abort.held_s=0.6";
const FOR_EVER: &str = "while :; do sleep 0.05; done";

fn lab() -> Lab {
    Lab::with([working(1)])
}

#[test]
fn a_finding_is_printed_once_while_the_command_runs() {
    let lab = lab();
    let mut recorder = lab.recorder(
        "-q --warn",
        &format!("ticks 5; {HEAT}; await thermal err; ticks 30"),
    );
    recorder.stderr(std::fs::File::create(lab.path("err")).unwrap());
    finish(recorder.spawn().unwrap()).exits(0);
    let said = lab.read("err");
    assert_eq!(
        said.matches("GPU 0 was slowed by heat").count(),
        1,
        "{said}"
    );
}

#[test]
fn a_full_stderr_holds_up_neither_a_warning_nor_an_abort() {
    let lab = lab();
    let script = format!(
        "head -c 65536 /dev/zero >&2; {HEAT}; trap 'touch stopped; exit' TERM; exec 2> /dev/null; {FOR_EVER}"
    );
    let wrapper = lab
        .recorder(&format!("-q --warn --abort-on thermal {QUICKLY}"), &script)
        .spawn()
        .unwrap();
    wait_until("the abort", || lab.path("stopped").exists());
    finish(wrapper).exits(75);
}

#[test]
fn lasting_heat_stops_the_command_and_all_that_it_started() {
    let lab = lab();
    let script = format!(
        "setsid sh -c 'echo $$ > pid; {FOR_EVER}' & trap 'exit 0' TERM; ticks 5; {HEAT}; {FOR_EVER}"
    );
    lab.record(&format!("--abort-on invalid,stall {QUICKLY}"), &script)
        .exits(75)
        .says("stopping the command, which has 30s to end: GPU 0 was slowed by heat");
    assert!(!is_alive(lab.command_pid()));
    let event = &lab.events("aborted")[0];
    assert!(
        event["message"]
            .as_str()
            .unwrap()
            .starts_with("--abort-on stopped the command: GPU 0")
    );
    assert!(event["elapsed_s"].as_f64() > Some(0.6));

    // It exited with 0, but did not do its work.
    assert_eq!(lab.last("summary")["exit_code"], 0);
    lab.run("check run.jsonl --ignore invalid")
        .exits(3)
        .says("--abort-on stopped");
    lab.run("compare run.jsonl run.jsonl --fail-on unclear")
        .exits(1);
}

#[test]
fn one_that_ignores_the_signal_is_killed_after_the_grace() {
    let lab = lab();
    let script =
        format!("(trap '' TERM; sh -c 'echo $$ > pid; {FOR_EVER}') & await . pid; {HEAT}; wait");
    lab.record(
        &format!("-q --abort-on thermal {QUICKLY} --threshold abort.grace_s=0.3"),
        &script,
    )
    .exits(75);
    assert!(!is_alive(lab.command_pid()));
    assert!(
        lab.events("aborted")[0]["message"]
            .as_str()
            .unwrap()
            .contains("killed the command")
    );
}

#[test]
fn a_fault_of_the_hardware_stops_it_at_once() {
    let script = format!(r#"ticks 2; change '{{"xid": 79}}'; {FOR_EVER}"#);
    lab()
        .record("-q --abort-on gpu-error", &script)
        .exits(75)
        .says("Xid 79");
}

#[test]
fn a_hung_collective_and_a_neighbour_are_stopped_too() {
    let hung = json!({"gpus": 2, "utilization": 100, "power_w": 110, "memory_utilization": 0});
    let options = format!("-q --abort-on stall --threshold stall.least_s=0.2 {QUICKLY}");
    Lab::with([hung])
        .record(&options, FOR_EVER)
        .exits(75)
        .says("hung collective");

    let shared = merged(
        working(1),
        json!({"processes": [{"pid": 1, "memory_mib": 30_000, "utilization": 48}]}),
    );
    let options = "-q --abort-on foreign-process --threshold abort.held_s=5";
    Lab::with([shared])
        .record(options, FOR_EVER)
        .exits(75)
        .says("was also used by");
}

#[test]
fn what_has_passed_or_is_not_meant_stops_nothing() {
    for (options, script) in [
        (
            "--threshold abort.held_s=2",
            format!("{HEAT}; ticks 10; {COOL}; sleep 2.5"),
        ),
        (
            &format!("{QUICKLY} --phase measure")[..],
            format!("{HEAT}; sleep 1.2; {COOL}; ticks 3; gpu-record mark measure; ticks 8"),
        ),
        (
            QUICKLY,
            r#"change '{"xid": 79, "reasons": 8}'; sleep 1.2"#.to_owned(),
        ),
    ] {
        let lab = lab();
        lab.record(&format!("-q --abort-on thermal {options}"), &script)
            .exits(0);
        assert!(lab.events("aborted").is_empty());
    }
}

#[test]
fn a_harmless_event_stops_nothing() {
    let remapped = r#"change '{"xid": 63}'; await "Xid 63"; sleep 1"#;
    lab()
        .record(&format!("-q --abort-on gpu-error {QUICKLY}"), remapped)
        .exits(0);
}

#[test]
fn a_repeated_phase_is_timed_by_its_own_clock() {
    let script = format!(
        "{HEAT}; while :; do gpu-record mark measure; sleep 0.4; gpu-record mark rest; sleep 0.6; done"
    );
    let options = "-q --abort-on thermal --phase measure --threshold abort.held_s=1";
    lab().record(options, &script).exits(75).says("by heat");
}

#[test]
fn waiting_for_idle_is_no_missing_end() {
    let ran = lab()
        .record("-q --warn --wait-idle 0.5", "ticks 2")
        .exits(0);
    assert!(!ran.err.contains("incomplete"), "{}", ran.err);
}

/// Counts its runs in the file `runs`, and is hot in the first `hot_runs`.
fn flaky(hot_runs: u32) -> String {
    format!(
        "echo run; echo >> runs; if [ $(wc -l < runs) -le {hot_runs} ]; then {HEAT}; fi; sleep 0.4; {COOL}"
    )
}

fn runs(lab: &Lab) -> usize {
    lab.read("runs").len()
}

#[test]
fn a_spoiled_run_is_run_again_and_every_file_is_kept() {
    let lab = lab();
    let ran = lab
        .record(
            "--retry 5 -o logs/run.jsonl --rotate 8K --junit gpu.xml",
            &flaky(2),
        )
        .exits(0);
    let ran = ran.says(
        "the machine spoiled attempt 2 of at most 6, which is kept in logs/run.attempt-2.jsonl",
    );
    assert_eq!(ran.out, "run\nrun\nrun\n");
    for (path, verdict) in [
        ("logs/run.attempt-1.jsonl", "invalid"),
        ("logs/run.attempt-2.jsonl", "invalid"),
        ("logs/run.jsonl", "clean"),
        ("logs", "clean"),
    ] {
        assert_has(
            &lab.summary(path),
            json!({"verdict": verdict, "complete": true}),
        );
    }
    assert!(
        lab.read("gpu.xml")
            .contains(r#"<testsuite name="gpu-record sh" tests="20" failures="0""#)
    );
}

#[test]
fn the_last_attempt_decides_and_each_waits_for_idle() {
    let lab = lab();
    lab.record("-q --retry 1 -o {attempt}.jsonl --wait-idle 0.1", &flaky(9))
        .exits(75);
    assert_eq!(runs(&lab), 2);
    assert!(
        lab.read("1.jsonl").contains("idle_reached")
            && lab.read("2.jsonl").contains("idle_reached")
    );
}

#[test]
fn an_abort_a_lost_gpu_and_a_reading_are_retried() {
    let first = "echo >> runs; [ $(wc -l < runs) = 1 ] || exec sleep 0.4";
    let warm = r#"change '{"temperature_c": 80}'; ticks 8; change '{"temperature_c": 60}'"#;
    for (options, script) in [
        (
            &format!("--abort-on thermal {QUICKLY}")[..],
            format!("trap '. ./cool; exit 9' TERM; {HEAT}; {FOR_EVER}"),
        ),
        (
            "",
            r#"change '{"xid": 48}'; await "Xid 48"; change '{"xid": null}'; exit 1"#.to_owned(),
        ),
        ("--require gpu_temperature_c.max<70", warm.to_owned()),
    ] {
        let lab = lab();
        lab.write("cool", COOL);
        lab.record(
            &format!("-q --retry 1 {options}"),
            &format!("{first}; {script}"),
        );
        assert_eq!(runs(&lab), 2, "{options}");
    }
}

#[test]
fn nothing_else_is_retried() {
    for (options, script, status, said) in [
        ("", format!("{}; exit 3", flaky(9)), 3, ""),
        (
            "--phase measur",
            format!("gpu-record mark measure; {}", flaky(9)),
            75,
            "Choose from: (unmarked), measure",
        ),
        (
            "--require p99_ms<1",
            format!("gpu-record mark result.p99_ms=2; {}", flaky(0)),
            75,
            "p99_ms is 2",
        ),
        ("--expect-gpus 2", flaky(0), 75, "2 GPUs expected"),
        (
            "--require gpu_memory_used_bytes.max>1e13",
            flaky(0),
            75,
            "gpu_memory_used_bytes",
        ),
        (
            "--fail-on gpu-error",
            r#"echo >> runs; change '{"xid": 31}'; await "Xid 31""#.to_owned(),
            75,
            "Xid 31",
        ),
    ] {
        let lab = lab();
        lab.record(&format!("-q --retry 2 {options}"), &script)
            .exits(status)
            .says(said);
        assert_eq!(runs(&lab), 1, "{options}");
    }

    let lab = lab();
    let wrapper = lab.start(
        "-q --retry 2",
        &format!("trap 'exit 0' TERM; echo >> runs; {HEAT}; ticks 10; hold_on"),
    );
    signal(wrapper.id(), Signal::SIGTERM);
    finish(wrapper).exits(75);
    assert_eq!(runs(&lab), 1);
}

#[test]
fn a_later_attempt_is_started_as_the_first_was() {
    let lab = lab();
    let state = "(grep -E 'Sig(Blk|Ign)' /proc/self/status; ls /proc/self/fd; env | grep -v MARKS) > state$(wc -l < runs)";
    lab.record(
        "-q --retry 1 --mark-on ^run measure",
        &format!("{}; {state}", flaky(1)),
    )
    .exits(0);
    assert_eq!(lab.read("state1"), lab.read("state2"));
    assert_eq!(lab.last("mark")["phase"], "measure");
}

#[test]
fn they_need_a_command_and_retry_a_file() {
    for options in [
        "--duration 1 --retry 1",
        "--duration 1 --abort-on thermal",
        "--retry 1 -o /dev/null -- true",
        "--abort-on termal -- true",
    ] {
        lab().run(options).exits(125);
    }
}

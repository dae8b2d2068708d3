//! What a container, a Slurm task or an MPS client sees of the GPUs, and of who else uses them.

use crate::lab::*;
use crate::story::*;

/// A minute in which the job holds 20 GiB from its third second, beside `unlisted(second)` GiB.
fn beside(is_contained: bool, unlisted: impl Fn(u32) -> u64) -> Story {
    let story = Story::new(1, 60, |second, _| {
        let ours = json!({"pid": 7, "owner": "own", "memory_bytes": 20 * GIB});
        let has_begun = second >= 3;
        json!({
            "gpu_processes": if has_begun { json!([ours]) } else { json!([]) },
            "gpu_memory_used_bytes": (unlisted(second) + 20 * u64::from(has_begun)) * GIB + GIB / 2,
            "gpu_utilization_pct": if has_begun { 98 } else { 0 },
            "gpu_power_mw": if has_begun { 500_000 } else { 70_000 },
        })
    });
    story.with("run", json!({"host_info": {"pid_namespace": is_contained}}))
}

fn during(seconds: std::ops::Range<u32>, gibibytes: u64) -> impl Fn(u32) -> u64 {
    move |second| {
        if seconds.contains(&second) {
            gibibytes
        } else {
            0
        }
    }
}

#[track_caller]
fn assert_level(story: Story, options: &str, expected: Option<&str>) {
    let expected = Vec::from_iter(expected.map(|level| format!("foreign-process:{level}@0")));
    assert_eq!(findings(&story.summary(options)), expected);
}

#[test]
fn memory_that_no_process_explains_is_a_neighbour_unless_it_can_be_the_jobs() {
    let (suspect, info) = (Some("suspect"), Some("info"));
    assert_level(beside(true, during(0..61, 30)), "", suspect);
    assert_level(beside(true, during(20..40, 30)), "", suspect);
    assert_level(
        beside(true, during(0..61, 30)),
        "--from 30 --to 31",
        suspect,
    );
    assert_level(beside(true, during(20..40, 30)), "--from 45", None);
    assert_level(beside(true, during(0..61, 3)), "", info);
    // On the host every process is listed, so what appears later is the job's managed memory.
    assert_level(beside(false, during(0..61, 30)), "", suspect);
    assert_level(beside(false, during(0..61, 30)), "--from 30", suspect);
    assert_level(beside(false, during(20..40, 30)), "", info);
    // The last job's memory going away, and ours at the end.
    assert_level(beside(true, during(0..2, 30)), "", None);
    assert_level(beside(true, during(60..61, 30)), "", None);
    assert_level(beside(true, |_| 0), "", None);
}

#[test]
fn a_small_hidden_neighbour_shows_by_keeping_the_gpu_busy_before_the_job() {
    let busy = |story: Story| story.with("sample", json!({"gpu_utilization_pct": 100}));
    assert_level(busy(beside(true, during(0..61, 3))), "", Some("suspect"));
    // An idle GPU can read 100 % with no memory in use.
    assert_level(busy(beside(true, |_| 0)), "", None);
}

#[test]
fn a_hidden_neighbour_on_a_gpu_that_the_job_leaves_alone_is_only_worth_knowing() {
    let story = Story::new(2, 20, |_, gpu| {
        let ours = json!([{"pid": 7, "owner": "own", "memory_bytes": 40 * GIB}]);
        json!({"gpu_processes": if gpu == 0 { ours } else { json!([]) }})
    });
    let summary = story
        .with("run", json!({"host_info": {"pid_namespace": true}}))
        .summary("");
    assert_eq!(findings(&summary), ["foreign-process:info@1"]);
}

fn with_hidden_neighbour() -> Lab {
    let neighbour =
        json!({"pid": 5_000_001, "memory_mib": 30_000, "utilization": 40, "is_hidden": true});
    Lab::with([merged(
        working(1),
        json!({"processes": [neighbour, {"memory_mib": 9000}]}),
    )])
}

#[test]
fn a_neighbour_that_the_driver_hides_is_not_clean() {
    let lab = with_hidden_neighbour();
    lab.record("", r#"await '"owner":"own"'; ticks 6"#)
        .exits(0)
        .says("29.3 GiB (37 % of the memory) in use that no listed process holds");
    assert_eq!(
        findings(&lab.summary("run.jsonl")),
        ["foreign-process:suspect@0"]
    );
}

#[test]
#[ignore = "needs unshare"]
fn in_a_pid_namespace_wait_idle_waits_for_a_hidden_neighbour() {
    let lab = with_hidden_neighbour();
    lab.sh(r#"echo '{"at": 0, "utilization": 0}' >> scenario"#);
    lab.sh("unshare -rpf --mount-proc gpu-record -o run.jsonl --sysfs sys --wait-idle 0.2 -- true")
        .exits(0)
        .says("gave up after")
        .says("GPU 0 has 29.3 GiB in use that no listed process holds")
        .says("outside this container");
    assert_eq!(lab.last("run")["host_info"]["pid_namespace"], true);
}

#[test]
fn full_utilization_with_no_memory_in_use_does_not_hold_up_wait_idle() {
    let lab = Lab::with([json!({"utilization": 100})]);
    lab.record("--wait-idle 1s", "true").exits(0);
    assert_eq!(lab.events("idle_reached").len(), 1);
}

#[test]
fn a_list_that_cannot_be_right_is_null_and_blames_nobody() {
    let crowd: Vec<_> = (1..=30)
        .map(|number| json!({"pid": 5_000_000 + number, "memory_mib": 2000}))
        .collect();
    let lab = Lab::with([merged(
        working(1),
        json!({"processes": crowd, "widens_process_entries": true}),
    )]);
    lab.record("", "ticks 6")
        .exits(0)
        .says("the driver's list holds impossible processes");
    assert!(lab.series(0, "gpu_processes").iter().all(Value::is_null));
    let summary = lab.summary("run.jsonl");
    assert_eq!(findings(&summary), [""; 0]);
    assert_eq!(
        not_checked(&summary, "foreign-process"),
        "no list of processes"
    );
}

#[test]
fn a_driver_that_answers_with_blanks_lists_no_processes() {
    let lab = Lab::with([json!({"memory_total_mib": 0, "processes": [{"pid": 1}]})]);
    lab.record("", "true").exits(0);
    let first = &lab.lines("sample")[0];
    assert!(first.get("gpu_processes").is_none() && first["gpu_memory_used_bytes"].is_null());
    lab.run("devices --sysfs sys")
        .says("gpu_processes (the driver answers with blanks, as on Jetson)");
}

fn recorded_gpus(scenario: &[Value], variables: &[(&str, &str)]) -> String {
    let lab = Lab::with([working(4)].iter().chain(scenario).cloned());
    let mut recorder = lab.recorder("", "true");
    finish(recorder.envs(variables.iter().copied()).spawn().unwrap()).exits(0);
    lab.lines("device")
        .iter()
        .map(|device| device["gpu_index"].to_string())
        .collect()
}

#[test]
fn an_mps_clients_numbers_are_ambiguous_and_its_uuids_are_not() {
    let mps = ("CUDA_MPS_PIPE_DIRECTORY", "/run/mps");
    assert_eq!(
        recorded_gpus(&[], &[mps, ("CUDA_VISIBLE_DEVICES", "1")]),
        "0123"
    );
    assert_eq!(
        recorded_gpus(&[], &[mps, ("CUDA_VISIBLE_DEVICES", "GPU-a002")]),
        "2"
    );
}

#[test]
fn numbers_skip_a_gpu_that_is_denied_to_us_and_are_ambiguous_beside_a_lost_one() {
    let failing = |code: u32| [json!({"at": 0, "gpu": 0, "errors": {"*": code}})];
    let visible = |value| [("CUDA_VISIBLE_DEVICES", value)];
    assert_eq!(recorded_gpus(&failing(4), &visible("0")), "1");
    assert_eq!(recorded_gpus(&failing(15), &visible("0")), "0123");
    assert_eq!(recorded_gpus(&failing(15), &visible("GPU-a002")), "2");
    assert_eq!(
        recorded_gpus(&failing(15), &visible("GPU-a002,GPU-a000")),
        "0123"
    );
}

#[test]
fn slurm_tasks_that_each_have_a_gpu_0_stay_apart() {
    let lab = Lab::bare();
    for (task, bus, reasons) in [(0, "1a", 0), (1, "3b", 0x48)] {
        let device = json!({"gpu_uuid": format!("GPU-{task}"), "gpu_pci_address": format!("0000:{bus}:00.0")});
        let story = Story::new(1, 20, |_, _| json!({"gpu_throttle_reasons": reasons}))
            .with("run", json!({"run_id": format!("task-{task}")}))
            .with("device", device);
        lab.write(&format!("logs/{task}.jsonl"), story.text());
    }
    assert_has(&lab.summary("logs"), json!({"energy_j": 20_000}));
    lab.run("summary logs")
        .says("GPU 0 (0000:3b:00.0) was slowed by heat")
        .says("0 (0000:1a:00.0) 98 %");
}

#[test]
fn under_slurm_the_undo_command_names_the_gpu_by_its_uuid() {
    let lab = Lab::with([working(1)]);
    let mut recorder = lab.recorder("--power-limit 300", "true");
    finish(recorder.env("SLURM_JOB_ID", "7").spawn().unwrap()).exits(0);
    let uuid = lab.last("device")["gpu_uuid"].as_str().unwrap().to_owned();
    let message = lab.events("setting_changing")[0]["message"].to_string();
    assert!(
        message.contains(&format!("nvidia-smi -i {uuid} -pl 700")),
        "{message}"
    );
}

//! Every rule: where it must fire, and a near miss where it must not.

use crate::lab::*;
use crate::story::*;

#[test]
fn a_healthy_run_is_clean_and_clean_needs_evidence() {
    assert_has(
        &Story::healthy(2, 60).summary(""),
        json!({"verdict": "clean", "findings": [], "complete": true, "unknown_reasons": []}),
    );
    assert_eq!(Story::healthy(1, 3).summary("")["verdict"], "unknown");
    assert_eq!(
        spell(0..25, json!({"gpu_throttle_reasons": null})).summary("")["verdict"],
        "unknown"
    );
    assert_eq!(
        spell(0..15, json!({"gpu_throttle_reasons": null})).summary("")["verdict"],
        "clean"
    );
    assert_eq!(
        Story::new(2, 60, |_, gpu| when(
            gpu == 1,
            json!({"gpu_utilization_pct": null, "gpu_power_mw": null})
        ))
        .summary("")["verdict"],
        "unknown"
    );
}

#[test]
fn thermal() {
    let hot = json!({"gpu_throttle_reasons": 0x20, "gpu_clock_sm_mhz": 1500});
    assert_finds(spell(50..70, hot.clone()), &["thermal:invalid@0"]);
    assert_finds(spell(50..55, hot.clone()), &["thermal:suspect@0"]);
    assert_finds(
        spell(50..70, json!({"gpu_throttle_reasons": 0x20})),
        &["thermal:info@0"],
    );
    assert_finds(
        spell(50..70, json!({"gpu_throttle_reasons": 0x48})),
        &["thermal:invalid@0"],
    );
    assert_finds(
        Story::new(
            1,
            200,
            |second, _| json!({"gpu_thermal_throttle_ms": second * 200}),
        ),
        &["thermal:invalid@0"],
    );
    assert_finds(
        Story::new(
            1,
            200,
            |second, _| json!({"gpu_thermal_throttle_ms": second}),
        ),
        &[],
    );
    assert_finds(
        spell(
            50..70,
            merged(hot.clone(), json!({"gpu_utilization_pct": 9})),
        ),
        &[],
    );
    assert_finds(spell(0..200, json!({"gpu_temperature_c": 89})), &[]);
    assert_eq!(
        findings(&spell(50..70, hot).summary("--threshold brief_pct=20")),
        ["thermal:suspect@0"]
    );
    let story = Story::new(4, 430, |second, gpu| {
        when(
            gpu == 3 && (172..422).contains(&second),
            json!({"gpu_throttle_reasons": 0x20, "gpu_clock_sm_mhz": 1215}),
        )
    });
    story.lab().run("summary run.jsonl").says(
        "GPU 3 was slowed by heat for 4m10s from 02:51 (58 % of its work): 1215 MHz against its peers' 1965",
    );
}

#[test]
fn hardware_slowdown() {
    assert_finds(
        spell(50..70, json!({"gpu_throttle_reasons": 0x88})),
        &["hardware-slowdown:invalid@0"],
    );
    assert_finds(
        spell(50..51, json!({"gpu_throttle_reasons": 0x8})),
        &["hardware-slowdown:suspect@0"],
    );
    assert_finds(
        Story::new(
            1,
            200,
            |second, _| json!({"gpu_power_brake_ms": second * 300}),
        ),
        &["hardware-slowdown:invalid@0"],
    );
    assert_finds(
        spell(
            50..70,
            json!({"gpu_throttle_reasons": 0x8, "gpu_utilization_pct": 0, "gpu_power_mw": 70_000}),
        ),
        &[],
    );
}

#[test]
fn power_cap() {
    assert_finds(
        spell(50..62, json!({"gpu_throttle_reasons": 4})),
        &["power-cap:info@0"],
    );
    assert_finds(spell(50..58, json!({"gpu_throttle_reasons": 4})), &[]);
    assert_finds(
        spell(
            0..201,
            json!({"gpu_throttle_reasons": null, "gpu_power_mw": 680_000}),
        ),
        &["power-cap:info@0"],
    );
    assert_finds(spell(0..201, json!({"gpu_power_mw": 699_000})), &[]);
}

#[test]
fn clock_drift() {
    let sagged = |power: u32, celsius: u32| {
        spell(
            120..201,
            json!({"gpu_clock_sm_mhz": 1800, "gpu_power_mw": power, "gpu_temperature_c": celsius}),
        )
    };
    assert_finds(sagged(460_000, 84), &["clock-drift:suspect@0"]);
    assert_finds(sagged(460_000, 70), &["clock-drift:info@0"]);
    assert_finds(sagged(500_000, 84), &[]);
    assert_finds(sagged(460_000, 55), &[]);
    assert_finds(
        sagged(460_000, 84)
            .phase(0.0, "prefill")
            .phase(119.0, "decode"),
        &[],
    );
}

#[test]
fn low_clock() {
    let slow = |keys: Value| spell(0..201, merged(json!({"gpu_clock_sm_mhz": 700}), keys));
    assert_finds(slow(json!({})), &["low-clock:suspect@0"]);
    assert_finds(slow(json!({"gpu_clock_sm_mhz": 850})), &[]);
    assert_finds(slow(json!({"gpu_throttle_reasons": 2})), &[]);
    assert_finds(slow(json!({"gpu_power_limit_mw": 550_000})), &[]);
    assert_finds(
        slow(json!({})).with("device", json!({"gpu_clock_sm_default_mhz": 585})),
        &[],
    );
}

#[test]
fn straggler() {
    let laggard = |seconds: u32, keys: Value| {
        Story::new(4, seconds, move |_, gpu| when(gpu == 2, keys.clone()))
    };
    assert_finds(
        laggard(900, json!({"gpu_clock_sm_mhz": 1700})),
        &["straggler:suspect@2"],
    );
    assert_finds(
        laggard(60, json!({"gpu_clock_sm_mhz": 1830})),
        &["straggler:info@2"],
    );
    assert_finds(laggard(60, json!({"gpu_clock_sm_mhz": 1900})), &[]);
    assert_finds(laggard(25, json!({"gpu_clock_sm_mhz": 1700})), &[]);
    assert_finds(
        laggard(
            60,
            json!({"gpu_clock_sm_mhz": 1700, "gpu_power_mw": 600_000}),
        ),
        &[],
    );
    assert_finds(
        laggard(
            60,
            json!({"gpu_clock_sm_mhz": 1700, "gpu_utilization_pct": 30}),
        ),
        &[],
    );
    let mut other_model = laggard(60, json!({"gpu_clock_sm_mhz": 1700}));
    other_model.lines[3]["gpu_name"] = json!("Simulated A100");
    assert_finds(other_model, &[]);
}

#[test]
fn stall() {
    let spinning = |gpus: u32, until: u32, memory: u32| {
        Story::new(gpus, 300, move |second, gpu| {
            when(
                gpu == 0 && (100..until).contains(&second),
                json!({"gpu_utilization_pct": 100, "gpu_power_mw": 150_000, "gpu_memory_utilization_pct": memory}),
            )
        })
    };
    assert_finds(spinning(2, 230, 0), &["stall:suspect@0"]);
    assert_finds(spinning(1, 230, 0), &["stall:info@0"]);
    assert_finds(spinning(2, 210, 0), &[]);
    assert_finds(spinning(2, 230, 2), &[]);
}

#[test]
fn foreign_process() {
    let beside = |our_owner: Option<&str>,
                  their_owner: &str,
                  gibibytes: u64,
                  percent: Option<u32>| {
        let theirs = json!({"pid": 9, "name": "miner", "owner": their_owner, "memory_bytes": gibibytes * GIB, "utilization_pct": percent});
        let processes: Vec<_> = our_owner
            .map(|owner| json!({"pid": 7, "owner": owner, "utilization_pct": 60}))
            .into_iter()
            .chain([theirs])
            .collect();
        spell(0..201, json!({"gpu_processes": processes}))
    };
    assert_finds(
        beside(Some("own"), "foreign", 1, Some(40)),
        &["foreign-process:invalid@0"],
    );
    assert_finds(
        beside(Some("unknown"), "foreign", 1, Some(40)),
        &["foreign-process:invalid@0"],
    );
    assert_finds(
        beside(Some("own"), "foreign", 20, None),
        &["foreign-process:suspect@0"],
    );
    assert_finds(
        beside(None, "foreign", 20, Some(90)),
        &["foreign-process:info@0"],
    );
    assert_finds(beside(Some("own"), "foreign", 1, Some(2)), &[]);
    assert_finds(beside(Some("own"), "unknown", 20, Some(40)), &[]);
    // The GPU is busy before we arrive. That is evidence only where no process has a utilization.
    let arriving = |percent: Option<u32>| {
        let processes = [
            json!({"pid": 9, "owner": "foreign"}),
            json!({"pid": 7, "owner": "own", "utilization_pct": percent}),
        ];
        Story::new(
            1,
            20,
            move |second, _| json!({"gpu_processes": processes[..if second < 2 { 1 } else { 2 }]}),
        )
    };
    assert_finds(arriving(None), &["foreign-process:suspect@0"]);
    assert_finds(arriving(Some(90)), &[]);
}

#[test]
fn gpu_error() {
    let with =
        |kind, keys| Story::healthy(2, 20).event(5.5, kind, merged(json!({"gpu_index": 1}), keys));
    assert_finds(with("xid", json!({"code": 79})), &["gpu-error:invalid@1"]);
    assert_finds(with("xid", json!({"code": 31})), &["gpu-error:suspect@1"]);
    assert_finds(with("gpu_lost", json!({})), &["gpu-error:invalid@1"]);
    assert_finds(
        Story::new(
            1,
            20,
            |second, _| json!({"gpu_ecc_uncorrected_errors": second / 15}),
        ),
        &["gpu-error:invalid@0"],
    );
    assert_finds(
        Story::new(
            1,
            20,
            |second, _| json!({"gpu_ecc_corrected_errors": second, "gpu_ecc_uncorrected_errors": 4}),
        ),
        &[],
    );
    assert_eq!(
        with("xid", json!({"code": 79})).summary("--gpu 0")["verdict"],
        "clean"
    );
}

#[test]
fn host_contention() {
    for (key, much, little) in [
        ("host_cpu_steal_ms", 900, 700),
        ("cgroup_cpu_throttle_ms", 120, 80),
        ("cgroup_cpu_held_ms", 120, 80),
        ("cgroup_memory_stall_ms", 120, 80),
        ("cgroup_io_stall_ms", 300, 200),
    ] {
        assert_finds(
            Story::new(2, 60, |second, _| json!({key: second * much})),
            &["host-contention:suspect"],
        );
        assert_finds(
            Story::new(2, 60, |second, _| json!({key: second * little})),
            &[],
        );
    }
    assert_finds(
        Story::new(
            1,
            60,
            |second, _| json!({"host_cpu_stall_ms": second * 900}),
        ),
        &[],
    );
}

#[test]
fn the_whole_machines_stalls_are_only_said() {
    for key in ["host_memory_stall_ms", "host_io_stall_ms"] {
        assert_finds(
            Story::new(1, 60, |second, _| json!({key: second * 990})),
            &["host-contention:info"],
        );
    }
}

#[test]
fn a_quota_holds_the_job_for_no_longer_than_the_tick_lasted() {
    // 64 CPUs held once for 50 ms, in a recording that has only their sum.
    let story = Story::new(
        1,
        20,
        |second, _| json!({"cgroup_cpu_throttle_ms": if second < 5 { 0 } else { 3200 }}),
    );
    let summary = story.summary("");
    assert_eq!(summary["findings"], json!([]));
    assert_eq!(
        summary["host_metrics"]["cgroup_cpu_held_ms"]["total"],
        1000.0
    );
}

#[test]
fn oom() {
    assert_finds(
        Story::healthy(1, 20).event(9.0, "oom_kill", json!({})),
        &["oom:invalid"],
    );
    assert_finds(spell(0..201, json!({"cgroup_oom_kills": 3})), &[]);
    assert_eq!(
        Story::healthy(1, 20)
            .event(3.0, "oom_kill", json!({}))
            .summary("--from 10")["verdict"],
        "clean"
    );
}

#[test]
fn settings_changed() {
    assert_finds(
        spell(100..201, json!({"gpu_power_limit_mw": 600_000})),
        &["settings-changed:suspect@0"],
    );
    assert_finds(spell(100..120, json!({"gpu_power_limit_mw": null})), &[]);
}

#[test]
fn not_idle() {
    assert_finds(
        Story::healthy(1, 20).event(0.0, "idle_timeout", json!({})),
        &["not-idle:suspect"],
    );
    assert_finds(
        Story::healthy(1, 20).event(0.0, "idle_reached", json!({})),
        &[],
    );
}

#[test]
fn idle_gpu() {
    let resting = |power: u32| {
        Story::new(2, 20, move |_, gpu| {
            when(
                gpu == 1,
                json!({"gpu_utilization_pct": 0, "gpu_power_mw": power}),
            )
        })
    };
    assert_finds(resting(70_000), &["idle-gpu:info@1"]);
    assert_finds(resting(400_000), &[]);
}

#[test]
fn memory_pressure() {
    assert_finds(
        spell(5..6, json!({"gpu_memory_used_bytes": 74 * GIB})),
        &["memory-pressure:info@0"],
    );
    assert_finds(spell(5..6, json!({"gpu_memory_used_bytes": 73 * GIB})), &[]);
}

#[test]
fn incomplete() {
    let holed = |from: u64, to: u64| {
        Story::healthy(1, 200).without(move |line| {
            line["seq"]
                .as_u64()
                .is_some_and(|seq| (from..to).contains(&seq))
        })
    };
    assert_finds(holed(50, 70), &["incomplete:suspect"]);
    assert_finds(holed(50, 57), &["incomplete:info"]);
    assert_finds(holed(50, 54), &["incomplete:info"]);
    assert_finds(holed(50, 54).with("summary", json!({"samples": 197})), &[]);
    assert_finds(holed(100, 201), &["incomplete:suspect"]);
    assert_eq!(
        Story::healthy(2, 20)
            .without(|line| line["type"] == "sample" && line["gpu_index"] == 1)
            .summary("")["verdict"],
        "unknown"
    );
    assert_finds(
        Story::healthy(1, 200).event(9.0, "samples_dropped", json!({"code": 4})),
        &["incomplete:suspect"],
    );
    assert_finds(
        Story::healthy(1, 20).without(|line| line["type"] == "summary"),
        &["incomplete:suspect"],
    );
    assert_finds(
        Story::healthy(1, 20).without(|line| line["type"] != "sample"),
        &[],
    );
    assert_finds(
        Story::new(2, 100, |_, _| json!({}))
            .without(|line| line["gpu_index"] == 1 && line["seq"].as_u64() > Some(80)),
        &["incomplete:suspect"],
    );
}

#[test]
fn a_misspelt_threshold_offers_the_names() {
    Story::healthy(1, 5)
        .lab()
        .run("summary run.jsonl --threshold stall=3")
        .exits(2)
        .says("stall.least_s");
}

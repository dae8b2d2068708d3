//! What is read from NVIDIA GPUs.

use std::collections::BTreeMap;

use crate::lab::*;

const MIB: u64 = 1 << 20;

#[test]
fn every_reading_has_the_drivers_value_in_its_keys_unit() {
    let lab = Lab::with([
        merged(
            working(2),
            json!({"memory_used_mib": 40000, "fan_pct": 44, "reasons": 0x604_u64 | 1 << 40}),
        ),
        json!({"at": 0, "gpu": 1, "power_w": 321.5}),
    ]);
    lab.record("-i 250ms", "ticks 1")
        .exits(0)
        .says("Simulated H100");
    let sample = lab
        .lines("sample")
        .into_iter()
        .find(|sample| sample["seq"] == 1 && sample["gpu_index"] == 1)
        .unwrap();
    assert_has(
        &sample,
        json!({
            "gpu_temperature_c": 60, "gpu_memory_temperature_c": 66, "gpu_power_mw": 321_500, "gpu_power_peak_mw": 321_500, "gpu_power_limit_mw": 700_000,
            "gpu_clock_sm_mhz": 1980, "gpu_clock_memory_mhz": 2619, "gpu_utilization_pct": 98, "gpu_memory_utilization_pct": 49,
            "gpu_memory_used_bytes": 40000 * MIB, "gpu_memory_total_bytes": 81559 * MIB, "gpu_memory_reserved_bytes": 550 * MIB, "gpu_fan_pct": 44, "gpu_pstate": 0,
            "gpu_throttle_reasons": 0x604_u64 | 1 << 40, "gpu_throttle": ["sw_power_cap", "board_limit", "reliability", "bit_40"],
            "gpu_ecc_corrected_errors": 0, "gpu_pcie_replays": 0, "gpu_sm_activity_pct": 88.2, "gpu_tensor_activity_pct": 58.8, "gpu_dram_activity_pct": 39.2,
            "gpu_pcie_tx_bytes_per_s": 196 * MIB, "gpu_pcie_rx_bytes_per_s": 294 * MIB, "gpu_nvlink_rx_bytes_per_s": 4900 * MIB, "gpu_nvlink_tx_bytes_per_s": 3920 * MIB,
        }),
    );
    assert_has(
        &lab.lines("sample")[0],
        json!({"gpu_energy_mj": 0, "gpu_pcie_generation": 5, "gpu_pcie_lanes": 16, "gpu_power_peak_mw": null, "host_cpu_utilization_pct": null}),
    );
    assert_has(
        &lab.last("device"),
        json!({
            "gpu_index": 1, "gpu_vendor": "nvidia", "gpu_pci_address": "0000:1b:00.0", "gpu_driver_version": "580.95.05", "gpu_power_limit_min_mw": 200_000,
            "gpu_clock_sm_max_mhz": 1980, "gpu_temperature_slowdown_c": 89, "gpu_temperature_shutdown_c": 95, "gpu_ecc_mode": true, "gpu_mig_mode": false,
        }),
    );
    let summary = lab.last("summary");
    assert_has(
        &summary,
        json!({"path": "run.jsonl", "samples": lab.series(0, "seq").len(), "interval_s": 0.25, "error": null, "errors": {}, "exit_code": 0}),
    );
    assert!(
        summary["group_time_ms"]["energy"].is_number()
            && summary["recorder_cpu_ms"].as_f64() > Some(0.0)
    );
}

#[test]
fn bursts_between_two_ticks_show_on_every_driver() {
    std::thread::scope(|scope| {
        for driver in ["550.54.15", "575.51.03", "580.95.05"] {
            scope.spawn(move || {
                let burst = [json!({"at": 0.6, "reasons": 0x20, "power_w": 690}), json!({"at": 0.8, "reasons": 0, "power_w": 500})];
                let lab = Lab::with([merged(working(1), json!({"driver": driver}))].into_iter().chain(burst));
                lab.record("-i 1s", "ticks 1").exits(0);
                assert_has(&lab.lines("sample")[1], json!({"gpu_throttle_reasons": 0, "gpu_power_mw": 500_000, "gpu_power_peak_mw": 690_000, "gpu_thermal_throttle_ms": 200}));
                assert_eq!(findings(&lab.summary("run.jsonl")), ["thermal:suspect@0"]);
            });
        }
    });
}

#[test]
fn the_unsupported_is_absent_and_a_failure_is_null_and_explained_once() {
    let lab = Lab::with([merged(
        working(1),
        json!({"has_gpm": false, "errors": {"PowerUsage": 3}}),
    )]);
    lab.record("", r#"change '{"errors": {"PowerUsage": 3, "Temperature": 999}}'; ticks 4; change '{"errors": {"PowerUsage": 3}}'; ticks 2"#).exits(0).says("read_failed");
    let last = lab.last("sample");
    assert!(last.get("gpu_fan_pct").is_none() && last.get("gpu_sm_activity_pct").is_none());
    assert_has(
        &last,
        json!({"gpu_power_mw": null, "gpu_temperature_c": 60}),
    );
    let unsupported = lab.last("device")["unsupported"].to_string();
    assert!(
        unsupported.contains("gpu_power_mw")
            && unsupported.contains("gpu_fan_pct")
            && !unsupported.contains("gpu_clock")
    );
    let failures = lab
        .series(0, "gpu_temperature_c")
        .iter()
        .filter(|value| value.is_null())
        .count();
    assert!(
        failures >= 3
            && lab
                .series(0, "gpu_clock_sm_mhz")
                .iter()
                .all(|clock| clock == 1980)
    );
    assert_eq!(
        (
            lab.events("read_failed").len(),
            &lab.last("summary")["errors"]
        ),
        (1, &json!({"read_failed": failures}))
    );
}

#[test]
fn without_a_driver_the_host_is_recorded_and_the_reason_given() {
    for (code, options, reason) in [
        (9, "", "driver is not loaded"),
        (18, "", "version mismatch"),
        (9, "--nvml-library ./none.so", "is missing or is not NVML"),
        (
            9,
            "--nvml-library stubs/nvml.so",
            "is CUDA's stub library, not the driver's",
        ),
    ] {
        let lab = Lab::with([json!({"init_error": code})]);
        std::fs::create_dir(lab.path("stubs")).unwrap();
        std::os::unix::fs::symlink(standin(), lab.path("stubs/nvml.so")).unwrap();
        lab.record(options, "exit 4").exits(4).says(reason);
        assert_has(
            &lab.last("sample"),
            json!({"gpu_index": null, "gpu_power_mw": null, "gpu_throttle_reasons": null}),
        );
        assert!(lab.last("sample")["host_available_bytes"].is_u64());
        lab.record(
            &format!("-o other.jsonl --require-gpu {options}"),
            "touch ran",
        )
        .exits(125)
        .says(reason);
        assert!(!lab.path("ran").exists() && !lab.path("other.jsonl").exists());
    }
}

#[test]
fn an_r470_driver_works_through_the_older_symbols() {
    let lab = Lab::with([merged(
        working(1),
        json!({"driver": "470.82.01", "reasons": 4, "processes": [{"pid": 77, "memory_mib": 5}]}),
    )]);
    let mut library = std::fs::read(standin()).unwrap();
    // A symbol whose name no longer matches its hash cannot be found.
    for name in [
        "RunningProcesses_v3\0",
        "MemoryInfo_v2\0",
        "ClocksEventReasons\0",
        "GpmQueryDeviceSupport\0",
    ] {
        let places: Vec<_> = memchr::memmem::find_iter(&library, name).collect();
        for at in places {
            library[at] = b'x';
        }
    }
    lab.write("old.so", library);
    lab.record("--nvml-library ./old.so", "true").exits(0);
    let first = &lab.lines("sample")[0];
    assert_has(
        first,
        json!({"gpu_memory_used_bytes": (4 + 5 + 550) * MIB, "gpu_throttle_reasons": 4}),
    );
    assert!(
        first.get("gpu_memory_reserved_bytes").is_none() && first["gpu_processes"][0]["pid"] == 77
    );
    assert_eq!(lab.last("summary")["errors"], json!({}));
}

#[test]
fn mig_instances_are_listed_across_holes_with_the_boards_sensors() {
    let lab = Lab::with([merged(
        working(2),
        json!({"mig": [null, 300, null, 500], "processes": [{"pid": 77, "memory_mib": 300}]}),
    )]);
    let mut recorder = lab.recorder("", "true");
    finish(
        recorder
            .env("CUDA_VISIBLE_DEVICES", "MIG-a0010003")
            .spawn()
            .unwrap(),
    )
    .exits(0);
    let first = &lab.lines("sample")[0];
    assert_has(
        first,
        json!({"gpu_index": 1, "gpu_power_mw": 500_000, "gpu_utilization_pct": null, "gpu_memory_used_bytes": null}),
    );
    assert_has(
        &first["gpu_mig"][1],
        json!({"name": "Simulated H100 MIG 1g.10gb", "memory_used_bytes": 500 * MIB, "memory_total_bytes": 9984 * MIB}),
    );
    assert_eq!(
        (
            first["gpu_mig"].as_array().unwrap().len(),
            &first["gpu_processes"][0]["pid"]
        ),
        (2, &json!(77))
    );
}

#[test]
fn an_xid_is_written_without_waiting_for_a_tick_and_a_storm_is_one_event() {
    let lab = Lab::with([working(2)]);
    lab.record(
        "-i 1h",
        r#"for i in 1 2 3; do change '{"gpu": 1, "xid": 79}'; done; await '"xid"'"#,
    )
    .exits(0)
    .says("Xid 79");
    assert_eq!(lab.events("xid").len(), 1);
    assert_has(&lab.events("xid")[0], json!({"gpu_index": 1, "code": 79}));
}

fn owners(sample: &Value) -> BTreeMap<u64, String> {
    let entry = |process: &Value| {
        (
            process["pid"].as_u64().unwrap(),
            format!(
                "{} {} {}",
                process["owner"], process["kind"], process["name"]
            )
            .replace('"', ""),
        )
    };
    sample["gpu_processes"]
        .as_array()
        .unwrap()
        .iter()
        .map(entry)
        .collect()
}

fn last_listing(lab: &Lab) -> Value {
    lab.lines("sample")
        .into_iter()
        .rfind(|sample| sample["gpu_processes"].is_array())
        .unwrap()
}

const JOINS: &str = r#"change "{\"processes\": [{\"pid\": 5000001, \"kind\": \"graphics\"}, {\"pid\": 5000002}, {\"pid\": $$, \"memory_mib\": 9, \"utilization\": 70}]}"; echo $$ > pid; await "\"pid\":$$,""#;

fn with_earlier_process() -> Lab {
    Lab::with([merged(
        working(1),
        json!({"processes": [{"pid": 5_000_001, "kind": "graphics"}]}),
    )])
}

#[test]
fn processes_are_own_foreign_or_unknown() {
    let lab = with_earlier_process();
    lab.record("", JOINS).exits(0);
    let expected = [
        (5_000_001, "foreign graphics null"),
        (5_000_002, "unknown compute null"),
        (lab.command_pid().into(), "own compute sh"),
    ];
    assert_eq!(
        owners(&last_listing(&lab)),
        expected.map(|(pid, text)| (pid, text.to_owned())).into()
    );
    assert_has(
        &last_listing(&lab)["gpu_processes"][0],
        json!({"memory_bytes": 9 * MIB, "utilization_pct": 70}),
    );
    assert_has(
        &last_listing(&lab)["gpu_processes"][1],
        json!({"memory_bytes": null, "utilization_pct": null}),
    );
}

#[test]
#[ignore = "needs unshare"]
fn in_a_pid_namespace_a_later_stranger_is_unknown_even_if_its_pid_exists_here() {
    let lab = with_earlier_process();
    lab.recorder("", "true");
    // Pid 2 is the `sleep`, which is not the job's. The driver may mean the host's pid 2.
    lab.write(
        "job",
        format!(". ./helpers; {}", JOINS.replace("5000002", "2")),
    );
    lab.sh("unshare -rpf --mount-proc sh -c 'sleep 60 & gpu-record -i 20ms -o run.jsonl --sysfs sys -- sh job; exit $?'").exits(0);
    let expected = [
        (5_000_001, "foreign graphics null"),
        (2, "unknown compute null"),
        (lab.command_pid().into(), "own compute sh"),
    ];
    assert_eq!(
        owners(&last_listing(&lab)),
        expected.map(|(pid, text)| (pid, text.to_owned())).into()
    );
}

#[test]
fn own_pid_adopts_a_server_and_an_mps_server_is_nobodys() {
    let us = std::process::id();
    let lab = Lab::with([merged(
        working(1),
        json!({"processes": [{"pid": us, "kind": "mps"}, {"pid": us}, {"pid": 5_000_001}]}),
    )]);
    lab.record(&format!("--own-pid {us}"), "true").exits(0);
    let owners = owners(&lab.lines("sample")[0]);
    assert!(
        owners.len() == 2
            && owners[&us.into()].starts_with("own mps")
            && owners[&5_000_001].starts_with("unknown"),
        "{owners:?}"
    );
}

#[test]
fn the_jobs_gpus_are_recorded_and_a_strange_variable_means_all() {
    let recorded = |scenario: &[Value], variables: &[(&str, &str)], options: &str| {
        let lab = Lab::with([working(4)].iter().chain(scenario).cloned());
        finish(
            lab.recorder(options, "true")
                .envs(variables.iter().copied())
                .spawn()
                .unwrap(),
        )
        .exits(0);
        lab.lines("device")
            .iter()
            .map(|device| device["gpu_index"].to_string())
            .collect::<String>()
    };
    for (value, expected) in [
        ("3,1", "13"),
        ("", ""),
        ("-1", ""),
        ("2,9,0", "2"),
        ("1gpu2", "1"),
        ("GPU-a002", "2"),
        ("GPU-a00", "0123"),
        ("0,0", "0123"),
        ("\u{1}?", "0123"),
    ] {
        assert_eq!(
            recorded(&[], &[("CUDA_VISIBLE_DEVICES", value)], ""),
            expected,
            "for {value:?}"
        );
    }
    let mixed = [json!({"at": 0, "gpu": 2, "name": "Simulated T4"})];
    assert_eq!(
        recorded(&mixed, &[("CUDA_VISIBLE_DEVICES", "1")], ""),
        "0123"
    );
    assert_eq!(
        recorded(
            &mixed,
            &[
                ("CUDA_VISIBLE_DEVICES", "1"),
                ("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
            ],
            ""
        ),
        "1"
    );
    for (options, expected) in [
        ("--gpu all", "0123"),
        ("--gpu none", ""),
        ("--gpu 0,GPU-a002,00000000:1D:00.0", "023"),
    ] {
        assert_eq!(
            recorded(&[], &[("CUDA_VISIBLE_DEVICES", "1")], options),
            expected
        );
    }
    Lab::with([working(2)])
        .record("--gpu 7", "true")
        .exits(125)
        .says("--gpu 7 matches no GPU. There are: 0 Simulated H100 GPU-a000");
}

/// The calls made during the second tick, by name.
fn calls_in_a_tick(options: &str, marks: &str) -> BTreeMap<String, usize> {
    let lab = Lab::with([merged(
        working(1),
        json!({"call_log": "calls", "processes": [{"pid": 77, "utilization": 50}]}),
    )]);
    lab.record(
        &format!("-i 1h {options}"),
        &format!("wc -l < calls > before; sleep 0.25; {marks}"),
    )
    .exits(0);
    let mut calls = BTreeMap::new();
    let later = lab
        .read("calls")
        .lines()
        .skip(lab.read("before").trim().parse().unwrap())
        .map(str::to_owned)
        .collect::<Vec<_>>();
    for call in later {
        if call != "EventSetWait" {
            *calls.entry(call).or_default() += 1;
        }
    }
    calls
}

/// On real hardware these, not our CPU time, are what disturbs the job.
#[test]
fn driver_calls_per_gpu_and_tick_are_counted() {
    let all = calls_in_a_tick("", "");
    assert_eq!(all.values().sum::<usize>(), 16, "{all:#?}");
    assert!(
        !all.contains_key("FanSpeed")
            && !all.contains_key("PcieThroughput")
            && !all.contains_key("GraphicsRunningProcesses")
    );
    assert_eq!(
        calls_in_a_tick("--metrics -all", "")
            .values()
            .sum::<usize>(),
        6
    );
    assert_eq!(
        calls_in_a_tick("--metrics -all,+pcie-probe", "")["PcieThroughput"],
        2
    );
    assert_eq!(
        calls_in_a_tick("", "for i in 1 2 3; do gpu-record mark tokens=1; done"),
        all
    );
}

#[test]
fn a_board_without_fans_does_not_support_them() {
    Lab::with([working(1)])
        .run("devices --sysfs sys")
        .says("gpu_fan_pct, gpu_mig (not supported by this GPU)");
}

//! Other people's logs and sysfs captures, from the folder `shared/data` beside the checkout.

mod results;

use std::path::PathBuf;

use crate::lab::*;

fn data(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../shared/data")
        .join(name)
}

/// An object with an entry for each case.
fn load(name: &str) -> serde_json::Map<String, Value> {
    let text = std::fs::read(data(name)).unwrap();
    let cases: serde_json::Map<_, _> = serde_json::from_slice(&text).unwrap();
    assert!(!cases.is_empty(), "{name} is empty");
    cases
}

fn columns(name: &str) -> &'static str {
    match name {
        "smi-noheader-with-units.csv" => "--columns timestamp,-,-,-,-,temperature.gpu,power.draw",
        "rocm-8xmi300x-power-wrapped.csv" => "--columns timestamp,index,power.draw",
        "custom-8xh100-powercap-head.csv" => {
            "--columns power_w=power.draw,temp_c=temperature.gpu,mem_used_mib=memory.used,gpu_util_pct=utilization.gpu,throttle_reasons=gpu_throttle_reasons"
        }
        _ => "",
    }
}

/// The arguments with which a shared log is read.
fn arguments(name: &str) -> String {
    let path = data(&format!("logs/{name}"));
    format!("{} {}", path.display(), columns(name))
}

#[track_caller]
fn assert_same(found: Option<f64>, expected: &Value, what: &str) {
    let is_same = match (found, expected.as_f64()) {
        (Some(found), Some(expected)) => (found - expected).abs() <= 1e-3 + expected.abs() * 1e-5,
        _ => found.is_none() && expected.is_null(),
    };
    assert!(is_same, "{what}: {found:?} is not {expected}");
}

/// Not weighted by time, as the expected one is not.
fn mean_power_w(samples: &[&Value]) -> Option<f64> {
    let power_mw = |sample: &&Value| sample["gpu_power_mw"].as_f64();
    let powers: Vec<f64> = samples.iter().filter_map(power_mw).collect();
    if powers.is_empty() {
        return None;
    }
    Some(powers.iter().sum::<f64>() / 1e3 / powers.len() as f64)
}

fn assert_figures(name: &str, gpu: &Value, samples: &[&Value], expected: &Value) {
    let metric = |key: &str, statistic: &str, unit: f64| {
        Some(gpu["metrics"][key][statistic].as_f64()? / unit)
    };
    let mib = 1024.0 * 1024.0;
    for (key, found) in [
        ("rows", gpu["samples"].as_f64()),
        ("rows", Some(samples.len() as f64)),
        ("energy_j", gpu["energy_j"].as_f64()),
        ("max_temperature_c", metric("gpu_temperature_c", "max", 1.0)),
        ("max_power_w", metric("gpu_power_mw", "max", 1e3)),
        ("mean_power_w", mean_power_w(samples)),
        ("min_sm_clock_mhz", metric("gpu_clock_sm_mhz", "min", 1.0)),
        ("max_sm_clock_mhz", metric("gpu_clock_sm_mhz", "max", 1.0)),
        (
            "max_memory_used_mib",
            metric("gpu_memory_used_bytes", "max", mib),
        ),
    ] {
        assert_same(found, &expected[key], &format!("{name} {key}"));
    }

    let Some(counts) = expected["throttle_samples"].as_object() else {
        return;
    };
    for (reason, count) in counts {
        let reason = json!(reason.replace("pviol_nonzero", "sw_power_cap"));
        let has_reason = |sample: &&&Value| list(&sample["gpu_throttle"]).contains(&reason);
        let found = samples.iter().filter(has_reason).count();
        assert_eq!(found, *count, "{name} {reason}");
    }
}

/// Empty for a key that is absent.
#[test]
#[ignore = "needs ../shared"]
fn every_log_gives_its_figures() {
    let lab = Lab::bare();
    for (name, expected) in load("logs/expected.json") {
        let log = arguments(&name);
        let summary = lab.summary(&log);
        let gpus = list(&summary["gpus"]);
        let expected_gpus = expected["gpus"].as_object().unwrap();
        assert_eq!(
            summary["skipped_lines"], expected["skipped_lines"],
            "{name}"
        );
        assert_eq!(gpus.len(), expected["gpu_count"], "{name}");
        assert_eq!(gpus.len(), expected_gpus.len(), "{name}");
        assert_same(
            summary["duration_s"].as_f64(),
            &expected["duration_s"],
            &name,
        );

        let export = lab.run(&format!("export {log} --format jsonl --samples-only"));
        let lines = export.exits(0).out;
        let samples: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
        for (gpu, expected) in gpus.iter().zip(expected_gpus.values()) {
            let is_its = |sample: &&Value| sample["gpu_index"] == gpu["gpu_index"];
            let its_samples: Vec<&Value> = samples.iter().filter(is_its).collect();
            assert_figures(&name, gpu, &its_samples, expected);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_log_gives_its_verdict() {
    let lab = Lab::bare();
    let mut required_findings = 0;
    for (name, expected) in load("logs/verdicts.json") {
        let summary = lab.summary(&arguments(&name));
        let verdict = &summary["verdict"];
        if !expected["verdict"].is_null() {
            assert_eq!(*verdict, expected["verdict"], "{name}");
        }
        assert!(!list(&expected["verdict_not"]).contains(verdict), "{name}");

        let findings = summary["findings"].as_array().unwrap();
        for must in list(&expected["must"]) {
            let is_it = |found: &Value| {
                found["rule"] == must["rule"] && found["gpu_index"] == must["gpu_index"]
            };
            assert!(findings.iter().any(is_it), "{name} lacks {must}");
            required_findings += 1;
        }
        for finding in findings {
            let is_barred = list(&expected["must_not"]).contains(&finding["rule"]);
            assert!(
                finding["level"] == "info" || !is_barred,
                "{name}: {finding}"
            );
        }
    }
    assert!(required_findings > 0);
}

fn first_sample(lab: &Lab, sysfs: &str) -> Value {
    lab.record(&format!("-f --sysfs {sysfs}"), "true").exits(0);
    lab.lines("sample").swap_remove(0)
}

#[test]
#[ignore = "needs ../shared"]
fn every_amd_card_gives_its_values() {
    let lab = Lab::bare();
    let expected = load("amd/captures/expected.json");
    let mut compared = 0;
    for (name, card) in expected["cards"].as_object().unwrap() {
        let sample = first_sample(
            &lab,
            data(&format!("amd/captures/{name}")).to_str().unwrap(),
        );
        if card["driver"] != "amdgpu" {
            assert!(sample["gpu_index"].is_null());
            continue;
        }
        assert_eq!(lab.last("device")["gpu_pci_address"], card["pci_address"]);
        for (key, sources) in [
            ("gpu_utilization_pct", "utilization_percent"),
            ("gpu_memory_utilization_pct", "memory_busy_percent"),
            ("gpu_memory_used_bytes", "vram_used_bytes"),
            ("gpu_memory_total_bytes", "vram_total_bytes"),
            ("gpu_gtt_used_bytes", "gtt_used_bytes"),
            ("gpu_gtt_total_bytes", "gtt_total_bytes"),
            ("gpu_temperature_c", "temp_edge_c temp_junction_c"),
            ("gpu_hotspot_temperature_c", "temp_junction_c"),
            ("gpu_memory_temperature_c", "temp_memory_c"),
            ("gpu_power_mw", "power_average_mw power_input_mw"),
            ("gpu_power_limit_mw", "power_cap_mw"),
            ("gpu_clock_sm_mhz", "sclk_hwmon_mhz sclk_dpm_mhz"),
            ("gpu_clock_memory_mhz", "mclk_hwmon_mhz mclk_dpm_mhz"),
            ("gpu_fan_rpm", "fan_rpm"),
            ("gpu_fan_pct", "fan_percent"),
        ] {
            let mut expected = sources.split(' ').find_map(|source| card[source].as_f64());
            // A card without the sensor says 0.
            if key == "gpu_memory_temperature_c" && expected == Some(0.0) {
                expected = None;
            }
            // Where hwmon has nothing, `gpu_metrics` may.
            if expected.is_some() || card["gpu_metrics_raw"].is_null() {
                assert_eq!(
                    sample[key].as_f64(),
                    expected.map(f64::round),
                    "{name} {key}"
                );
                compared += 1;
            }
        }
        assert!(
            !sample["gpu_throttle"].to_string().contains("thermal"),
            "{name} is cold"
        );
    }
    assert!(compared > 0);
}

#[test]
#[ignore = "needs ../shared"]
fn amd_tables_give_their_values() {
    let lab = Lab::bare();
    lab.write(
        "sys/class/drm/card0/device/uevent",
        "DRIVER=amdgpu\nPCI_SLOT_NAME=0000:03:00.0\n",
    );
    let place = |blob: &str| {
        format!(
            "cp {} sys/class/drm/card0/device/gpu_metrics",
            data(&format!("amd/blobs/{blob}.bin")).display()
        )
    };
    for (blob, expected) in [
        (
            "dgpu-v1.3",
            json!({"gpu_temperature_c": 36, "gpu_hotspot_temperature_c": 49, "gpu_power_mw": 33_000, "gpu_clock_sm_mhz": 2165, "gpu_pcie_generation": 3, "gpu_throttle": []}),
        ),
        (
            "apu-v2.2-power-throttled",
            json!({"gpu_temperature_c": 82, "gpu_clock_sm_mhz": 1040, "gpu_throttle": ["sw_power_cap"]}),
        ),
        (
            "RECONSTRUCTED-mi300x-v1.6-idle",
            json!({"gpu_temperature_c": 42, "gpu_power_mw": 120_000, "gpu_throttle_reasons": null}),
        ),
        (
            "RECONSTRUCTED-mi300x-v1.9-load-a",
            json!({"gpu_power_mw": 705_000, "gpu_clock_sm_mhz": 1294, "gpu_utilization_pct": 100}),
        ),
    ] {
        lab.sh(&place(blob)).exits(0);
        assert_has(&first_sample(&lab, "sys"), expected);
    }
    lab.record(
        "-f -i 1h",
        &format!("sleep 1; {}", place("RECONSTRUCTED-mi300x-v1.9-load-b")),
    )
    .exits(0);
    let last = lab.last("sample");
    assert_near(
        &last["gpu_power_throttle_ms"],
        867.0 * last["elapsed_s"].as_f64().unwrap(),
        0.05,
    );

    // No PCI id says that this is an MI100: its counter is found out by how little it gains.
    lab.sh(&place("mi100-v1.3-first")).exits(0);
    lab.record(
        "-f -i 1h",
        &format!("sleep 1; {}", place("mi100-v1.3-10s-later")),
    )
    .exits(0);
    let summary = lab.summary("run.jsonl");
    assert_eq!(summary["gpus"][0]["energy_source"], "integrated");
    assert_near(
        &summary["energy_j"],
        35.5 * summary["duration_s"].as_f64().unwrap(),
        0.05,
    );
}

#[test]
#[cfg(feature = "rocm-smi")]
#[ignore = "needs ../shared, ROCm SMI and unshare"]
fn rocm_smi_is_asked_and_agrees_with_sysfs() {
    let lab = Lab::bare();
    for name in [
        "rx6900xt-rdna2",
        "rx5500xt-rdna1",
        "rx7600s-rdna3",
        "vega56",
        "phoenix-apu",
        "rx9070xt-rdna4",
    ] {
        let capture = data(&format!("amd/captures/{name}"));
        let by_sysfs = first_sample(&lab, capture.to_str().unwrap());
        let inside = format!(
            "sh {} {}",
            data("amd/with-capture.sh").display(),
            capture.display()
        );
        // The library puts the capture at another address than its own, which the card's file must match.
        let line = "sed -i s/PCI_SLOT_NAME=.*/PCI_SLOT_NAME=0000:03:00.0/ /sys/class/drm/card0/device/uevent; strace -f -o trace -e trace=openat gpu-record -qfo run.jsonl -- true";
        lab.sh(&format!("{inside} sh -c '{line}'")).exits(0);
        let by_rocm = &lab.lines("sample")[0];
        let mut of_gpu = by_sysfs.as_object().unwrap().clone();
        of_gpu.retain(|key, _| key.starts_with("gpu_"));
        assert!(of_gpu["gpu_temperature_c"].is_number(), "{name}");
        assert_has(by_rocm, of_gpu.into());
        // We keep files in /sys open. The library opens them anew at every call.
        assert!(
            lab.read("trace").matches("temp1_input").count() >= 2,
            "{name}: the library was not asked"
        );
    }
}

#[test]
#[ignore = "needs ../shared"]
fn logs_with_names_of_their_own_or_none_give_the_expected_figures() {
    let lab = Lab::bare();
    for (name, expected) in load("more-logs/expected.json") {
        let summary = lab.summary(&data(&format!("more-logs/{name}")).display().to_string());
        assert_same(
            summary["duration_s"].as_f64(),
            &expected["duration_s"],
            &name,
        );
        assert_eq!(list(&summary["gpus"]).len(), expected["gpus"], "{name}");
        for gpu in list(&summary["gpus"]) {
            let expected = &expected["per_gpu"][gpu["gpu_index"].to_string()];
            assert_eq!(gpu["samples"], expected["samples"], "{name}");
            let peak_w = gpu["metrics"]["gpu_power_mw"]["max"]
                .as_f64()
                .map(|mw| mw / 1e3);
            assert_same(peak_w, &expected["max_power_w"], &name);
            // The trapezoids bridge gaps, which we leave out.
            if !findings(&summary)
                .iter()
                .any(|it| it.starts_with("incomplete"))
            {
                assert_near(
                    &gpu["energy_j"],
                    expected["energy_j_trapezoid"].as_f64().unwrap(),
                    1e-4,
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn real_screens_are_read_and_other_tools_are_refused_by_name() {
    let lab = Lab::bare();
    let path = |name: &str| data(&format!("more-logs/{name}")).display().to_string();
    for (name, gpus, samples, peak_w) in [
        ("smi-table-a40-r580.log", 1, 10, 210.0),
        ("smi-table-loop.log", 4, 6, 223.0),
        ("smi-table-h100-mig.log", 1, 1, 432.0),
        ("smi-table-several-gpus.log", 2, 1, 29.0),
        ("smi-q-h100.txt", 1, 1, 629.45),
        ("amd-smi-monitor.txt", 32, 1, 248.0),
    ] {
        let summary = lab.summary(&path(name));
        assert_has(&summary, json!({"samples": samples, "skipped_lines": 0}));
        assert_eq!(list(&summary["gpus"]).len(), gpus, "{name}");
        assert_near(
            &summary["gpus"][0]["metrics"]["gpu_power_mw"]["max"],
            peak_w * 1e3,
            1e-9,
        );
    }
    for (name, tool) in [
        ("pmon-h100.txt", "pmon"),
        ("tegrastats-orin.log", "tegrastats"),
        ("smi-q-t4.xml", "XML"),
        ("rocm-smi-mi100.json", "rocm-smi's JSON"),
    ] {
        let refusal = lab.run(&format!("summary {}", path(name))).exits(2).err;
        assert!(
            refusal.split_once("it is").unwrap().1.contains(tool),
            "{refusal}"
        );
    }
}

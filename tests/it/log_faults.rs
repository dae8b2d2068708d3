//! What other tools' logs say of faults and of throttling, beside the plain flags.

use crate::lab::*;

const HEADER: &str = "timestamp, index, utilization.gpu [%], clocks.sm [MHz], power.draw [W]";

/// 50 sweeps, a second apart, of GPUs at work. `cells` gives the rest of each row.
fn log(columns: &str, gpus: u32, cells: impl Fn(u32, u32) -> String) -> String {
    let mut text = format!("{HEADER}, {columns}\n");
    for second in 0..50 {
        for gpu in 0..gpus {
            let rest = cells(second, gpu);
            text += &format!("2026/02/01 08:00:{second:02}, {gpu}, 97, 1700, 250, {rest}\n");
        }
    }
    text
}

fn healthy(gpus: u32) -> String {
    log("clocks_event_reasons.active", gpus, |_, _| "0x0".into())
}

fn summary(text: &str) -> Value {
    let lab = Lab::bare();
    lab.write("gpu.csv", text);
    lab.summary("gpu.csv")
}

#[test]
fn an_error_line_that_names_a_fault_is_that_gpus() {
    let lead = "Unable to determine the device handle for";
    let lost = "GPU is lost.  Reboot the system to recover this GPU";
    let by_address = log("clocks_event_reasons.active, pci.bus_id", 2, |_, gpu| {
        format!("0x0, 00000000:0{gpu}:00.0")
    });
    for (text, line, expected) in [
        (healthy(1), format!("GPU0000:01:00.0: {lost}"), "@0"),
        (healthy(2), format!("GPU1: 0000:01:00.0: {lost}"), "@1"),
        (by_address, format!("GPU 0000:01:00.0: {lost}"), "@1"),
        (healthy(1), "GPU0: GPU\u{a0}requires RESET".to_owned(), "@0"),
    ] {
        let found = findings(&summary(&format!("{text}{lead} {line}\n")));
        assert_eq!(found, [format!("gpu-error:invalid{expected}")], "{line}");
    }
}

#[test]
fn a_fault_in_a_cell_is_a_fault() {
    for (column, fine, faulty, level) in [
        ("fan.speed", "40 %", "[GPU requires reset]", "invalid"),
        ("fan.speed", "40 %", "GPU is lost", "invalid"),
        ("gpu_recovery_action", "None", "Reset", "invalid"),
        ("gpu_recovery_action", "None", "Reboot", "invalid"),
        ("gpu_recovery_action", "[N/A]", "Drain P2P", "suspect"),
        ("reset_status.reset_required", "No", "Yes", "invalid"),
    ] {
        let columns = format!("clocks_event_reasons.active, {column}");
        let from = |first: u32| {
            let cell = |second| if second < first { fine } else { faulty };
            summary(&log(&columns, 1, |second, _| {
                format!("0x0, {}", cell(second))
            }))
        };
        assert_eq!(findings(&from(49)), [format!("gpu-error:{level}@0")]);
        assert_eq!(from(50)["verdict"], "clean", "{column}");
    }
}

#[test]
fn the_two_thermal_counters_overlap() {
    let counter = "clocks_event_reasons_counters";
    let columns = format!("{counter}.sw_thermal_slowdown [us], {counter}.hw_thermal_slowdown [us]");
    for (software_us, hardware_us, seconds) in [(0, 200_000, 9.8), (500_000, 200_000, 24.5)] {
        let found = summary(&log(&columns, 1, |second, _| {
            format!(
                "{} us, {} us",
                7 + second * software_us,
                second * hardware_us
            )
        }));
        assert_eq!(found["gpus"][0]["throttled_s"]["thermal"], seconds);
        assert_eq!(found["verdict"], "invalid");
    }
}

#[test]
fn the_hardwares_counters_alone_do_not_rule_out_heat() {
    let counter = "clocks_event_reasons_counters";
    let columns = format!("{counter}.hw_thermal_slowdown, {counter}.hw_power_brake_slowdown");
    assert_eq!(
        summary(&log(&columns, 1, |_, _| "0, 0".into()))["verdict"],
        "unknown"
    );
}

fn amd_log(columns: &str, cells: impl Fn(u32) -> String) -> Value {
    let mut text = format!("timestamp,gpu,{columns}\n");
    for second in 0..=40 {
        text += &format!("{},0,{}\n", 1_790_000_000 + second, cells(second));
    }
    summary(&text)
}

#[test]
fn amd_smis_violations_are_read_in_each_form() {
    let metric = |column: &str, cells: &dyn Fn(u32) -> String| {
        let columns = format!("gfx_activity,socket_power,{column}");
        amd_log(&columns, |second| format!("100,640,{}", cells(second)))
    };
    let accumulated = "accumulation_counter,hbm_thermal_accumulated";
    for (found, seconds) in [
        (
            metric("vr_thermal_violation_status", &|_| "ACTIVE".into()),
            40.0,
        ),
        (
            metric("socket_thermal_violation_activity", &|_| "50".into()),
            20.0,
        ),
        (
            metric(accumulated, &|n| format!("{},{}", n * 1000, n * 250)),
            10.0,
        ),
        (
            amd_log("gfx,pviol,tviol,phot_tviol", |_| "100,0,75,0".into()),
            30.0,
        ),
        (
            metric(accumulated, &|n| {
                format!("\"{},500\",\"1,{:03}\"", n + 1, n * 20)
            }),
            0.8,
        ),
    ] {
        assert_eq!(found["gpus"][0]["throttled_s"]["thermal"], seconds);
        assert!(findings(&found)[0].starts_with("thermal"));
    }
    let capped = amd_log("gfx,pviol,tviol,phot_tviol", |_| "100,90,0,0".into());
    assert_eq!(findings(&capped), ["power-cap:info@0"]);
    assert_eq!(capped["verdict"], "clean");
}

#[test]
fn counts_that_firmware_copied_are_no_violations() {
    let columns = "gfx_activity,accumulation_counter,ppt_accumulated,socket_thermal_accumulated,\
        hbm_thermal_accumulated";
    let found = amd_log(columns, |second| {
        let cycles = 5000 + second * 1000;
        format!("100,{cycles},{cycles},{cycles},{cycles}")
    });
    assert_has(&found, json!({"verdict": "unknown", "findings": []}));
}

#[test]
fn a_gpu_that_never_answers_again_is_not_clean() {
    let error = "Unable to determine the device handle for GPU0000:01:00.0: Unknown Error\n";
    for gpus in [3, 4] {
        let whole = healthy(gpus);
        assert_eq!(summary(&format!("{whole}{error}"))["verdict"], "unknown");
        let last_sweep = whole.find("2026/02/01 08:00:49").unwrap();
        let (before, after) = whole.split_at(last_sweep);
        assert_eq!(
            summary(&format!("{before}{error}{after}"))["verdict"],
            "clean"
        );

        let blank = ", [Unknown Error]".repeat(4);
        let ends_blank = format!("{whole}2026/02/01 08:00:50, 1{blank}\n");
        assert_eq!(
            summary(&ends_blank)["unknown_reasons"],
            json!(["GPU 1 gave no full reading after 00:49, so the end is missing"])
        );
    }
}

#[test]
fn a_lost_gpu_counts_even_if_the_log_does_not_say_which() {
    let error = "Unable to determine the device handle for GPU0000:01:00.0: GPU is lost.\n";
    assert_eq!(
        findings(&summary(&(healthy(2) + error))),
        ["gpu-error:invalid"]
    );
}

//! CSV and JSON Lines with names of their own, and tables without a header.

use crate::columns::{highest, note, read, table};
use crate::lab::*;
use crate::logs::{assert_reads_as, summarise};
use crate::story::*;

/// Beside a time and a utilization.
fn with_column(name: &str, value: &str) -> String {
    let header = format!("timestamp,gpu_util_pct,{name}");
    table(&header, 3, |row| format!("179000000{row},97,{value}"))
}

#[test]
fn a_column_is_taken_by_its_words_and_its_unit() {
    const MIB: f64 = 1048576.0;
    for (name, value, key, expected) in [
        ("power_w", "250.5", "gpu_power_mw", 250_500.0),
        ("Power (mW)", "250500", "gpu_power_mw", 250_500.0),
        ("gpuPowerUsageWatts", "250.5", "gpu_power_mw", 250_500.0),
        ("power", "250.5 W", "gpu_power_mw", 250_500.0),
        ("power_draw", "250.5", "gpu_power_mw", 250_500.0),
        ("power_limit_w", "300", "gpu_power_limit_mw", 300_000.0),
        ("temperature_gpu", "66", "gpu_temperature_c", 66.0),
        ("GPUTemp", "+66°C", "gpu_temperature_c", 66.0),
        ("mem_temp_c", "70", "gpu_memory_temperature_c", 70.0),
        ("clock_sm_MHz", "1800", "gpu_clock_sm_mhz", 1800.0),
        ("sm_ghz", "1.8", "gpu_clock_sm_mhz", 1800.0),
        ("memClockMHz", "9501", "gpu_clock_memory_mhz", 9501.0),
        ("vram_used_gb", "2.5", "gpu_memory_used_bytes", 2560.0 * MIB),
        ("memory_used", "512", "gpu_memory_used_bytes", 512.0 * MIB),
        ("Fan %", "40", "gpu_fan_pct", 40.0),
        ("sm_active", "0.5", "gpu_sm_activity_pct", 50.0),
        ("pcie_link_width_current", "16", "gpu_pcie_lanes", 16.0),
    ] {
        let summary = read(&with_column(name, value), "");
        assert_eq!(highest(&summary, key), Some(expected), "{name}");
        assert!(note(&summary).contains(&format!("by their names: gpu_util_pct, {name}")));
    }
    for (name, value) in [
        ("throttle_reasons", "0x40"),
        ("sw_thermal_slowdown", "Active"),
    ] {
        let summary = read(&with_column(name, value), "");
        assert!(findings(&summary)[0].starts_with("thermal"), "{name}");
    }
}

#[test]
fn one_whose_meaning_or_unit_is_unclear_is_left_and_listed() {
    for (name, value) in [
        ("power", "250"),
        ("power_draw", "250000"),
        ("power_pct", "80"),
        ("cpu_power_w", "90"),
        ("total_power_w", "900"),
        ("temp_f", "120"),
        ("Temp (F)", "120"),
        ("temperature", "0.7"),
        ("nvme_temp_c", "40"),
        ("memory_used", "11.5"),
        ("mem_free_mb", "100"),
        ("fan_speed", "2400"),
        ("mem_util", "0.5"),
        ("throttle", "0"),
        ("throttle_reasons", "thermal"),
        ("energy_j", "250"),
        ("num_gpus", "8"),
    ] {
        let summary = read(&with_column(name, value), "");
        let metrics = summary["gpus"][0]["metrics"].as_object().unwrap();
        assert_eq!(
            Vec::from_iter(metrics.keys()),
            ["gpu_utilization_pct"],
            "{name}"
        );
        assert_has(
            &summary["gpus"][0],
            json!({"gpu_index": 0, "energy_j": null}),
        );
        assert!(
            note(&summary).contains(&format!("map them with --columns: {name}")),
            "{name}"
        );
    }
    let beside_a_cpu = read(&with_column("cpu_pct,mem_used_mb,temp_c", "5,9000,40"), "");
    assert!(note(&beside_a_cpu).contains("--columns: cpu_pct, mem_used_mb, temp_c"));
    let two = read(&with_column("temp_c,gpu_temp_c", "40,70"), "");
    assert_eq!(highest(&two, "gpu_temperature_c"), Some(70.0));
}

#[test]
fn long_wide_and_json_give_the_same() {
    let lines = |row: &dyn Fn(u32) -> String| String::from_iter((0..10).map(|it| row(it) + "\n"));
    let long = "ts,gpu_id,power_w\n".to_owned()
        + &lines(&|it| format!("179000000{it},2,100\n179000000{it},3,300"));
    assert_has(
        &read(&long, "")["gpus"][1],
        json!({"gpu_index": 3, "energy_j": 2700}),
    );
    let wide_rows = lines(&|it| format!("179000000{it},100,300,55"));
    let flat = lines(&|it| {
        let object = |gpu, watts| json!({"timestamp_ms": 1_790_000_000_000 + u64::from(it) * 1000, "gpu": gpu, "power_w": watts});
        format!("{}\n{}", object(2, json!(100)), object(3, json!("300")))
    });
    for variant in [
        format!("ts,gpu2_power_w,gpu3_power_w,cpu0_power_w\n{wide_rows}"),
        format!("Time,Power GPU 2 (W),Power GPU 3 (W),power_w\n{wide_rows}"),
        format!("Rig 4,,\n\n{}", long.to_uppercase().replace(',', ";")),
        format!("# {long}"),
        format!("{{\"event\": \"start\", \"ts\": NaN}}\n{flat}"),
        format!("[{}]", flat.trim_end().replace('\n', ",")),
        lines(&|it| {
            let gpus = json!([{"index": 2, "power_w": 100}, {"index": 3, "power_w": 300}]);
            json!({"time": format!("2026-09-21T14:13:2{it}Z"), "gpus": gpus}).to_string()
        }),
    ] {
        assert_reads_as(&long, variant, "");
    }
}

#[test]
fn a_key_that_is_not_read_is_named() {
    let mut late = String::new();
    for second in 0..2500 {
        late += &format!(
            "{}\n",
            json!({"ts": 1_790_000_000 + second, "power_w": 100})
        );
    }
    late += "{\"ts\": 1790002500, \"power_w\": 100, \"gpu_temp_c\": 95}\n";
    assert!(note(&read(&late, "")).contains("were not read: gpu_temp_c"));

    let mixed = json!({"unix": 1_790_000_000, "gpu_temperature_c": 60, "power_w": 100, "loss": 2});
    assert!(note(&read(&format!("{mixed}\n"), "")).contains("its keys and units: power_w"));
}

#[test]
fn a_refusal_suggests_columns_that_work() {
    let log = table("when_time,pwr of card,it's hot temp", 3, |row| {
        format!("179000000{row},100,60")
    });
    let json = "{\"t\": 1790000000, \"p\": 1}\n";
    summarise(json, "")
        .exits(2)
        .says("it is JSON, but no recording")
        .says("--columns");

    let lab = Lab::bare();
    lab.write("log", log);
    let refusal = lab.run("summary log").exits(2).err;
    let suggestion = refusal
        .split(" as in ")
        .nth(1)
        .unwrap()
        .split(" if that")
        .next()
        .unwrap();
    let summary = lab
        .sh(&format!(
            "gpu-record summary log --format json {suggestion}"
        ))
        .json();
    assert_eq!(summary["energy_j"], 200.0);
    assert_eq!(highest(&summary, "gpu_temperature_c"), Some(60.0));
}

#[test]
fn without_a_header_only_what_the_units_tell_is_read() {
    let rows = |row: &dyn Fn(u32) -> String| String::from_iter((0..8).map(|it| row(it) + "\n"));
    let timed = read(
        &rows(&|it| format!("2026/01/15 10:00:0{it}.000, 60, 1 800 MHz, 200.00 W, 97 %,")),
        "",
    );
    assert_has(&timed, json!({"duration_s": 7, "energy_j": 1400}));
    let metrics = timed["gpus"][0]["metrics"].as_object().unwrap();
    assert_eq!(
        Vec::from_iter(metrics.keys()),
        ["gpu_clock_sm_mhz", "gpu_power_mw"]
    );
    assert!(note(&timed).contains("--columns timestamp,-,clocks.sm,power.draw,-"));

    let turns = read(
        &rows(&|it| format!("{}, {}00 W, 9501 MHz", it % 2, it % 2 + 1)),
        "--interval 1",
    );
    assert_eq!(
        [0, 1].map(|gpu| &turns["gpus"][gpu]["energy_j"]),
        [300.0, 600.0]
    );
    assert_eq!(highest(&turns, "gpu_clock_sm_mhz"), None);
    summarise(rows(&|_| "200 W, 300 W, 97 %".into()), "")
        .exits(2)
        .says("it has no header")
        .says("--columns -,-,utilization.gpu");
}

#[test]
fn what_is_of_another_tool_or_of_no_gpu_is_not_misread() {
    for (text, reason) in [
        (
            "# gpu  pid  type  sm  mem  command\n    0   11  C  0  0  a\n    0  12  C  96  40  b\n",
            "nvidia-smi pmon",
        ),
        (
            "RAM 2/78MB (lfb 3x4MB) GPU@41C VDD_GPU 371/371\n",
            "tegrastats",
        ),
        (
            "<?xml version=\"1.0\" ?>\n<nvidia_smi_log>\n<power_draw>9 W</power_draw>\n",
            "XML",
        ),
        ("{\"card0\": {\"GPU use (%)\": \"0\"}}\n", "rocm-smi's JSON"),
        (
            "timestamp,temp_c,humidity\n1790000000,21,40\n1790000060,22,41\n",
            "none of its columns",
        ),
        (
            "batch,time_ms,power_w\n1,30,200\n2,10,250\n4,20,300\n8,15,300\n",
            "none of its columns",
        ),
        (
            "# time,power\n1790000000,250000\n1790000001,250000\n",
            "none of its columns",
        ),
    ] {
        summarise(text, "").exits(2).says(reason);
    }
}

#[test]
fn beside_a_recording_a_file_that_only_happens_to_hold_readings_is_passed_over() {
    let lab = Lab::bare();
    lab.write("job/mine.csv", with_column("power_w", "100"));
    lab.write("job/dated.csv", "date,power_w\n03/04/2026 10:00:00,100\n");
    assert_eq!(lab.summary("job")["energy_j"], 200.0);
    lab.write("job/run.jsonl", Story::healthy(1, 20).text());
    lab.run("check job").exits(0);
    lab.run("summary job")
        .says("name it to have it read: job/mine.csv");
}

//! Each column is decided once, from evidence: its separators, its unit of time and its meaning.

use crate::lab::*;
use crate::logs::{assert_reads_as, summarise};
use crate::story::*;

/// A header, and a row for each number below `rows`.
pub fn table(header: &str, rows: u32, row: impl Fn(u32) -> String) -> String {
    let mut text = format!("{header}\n");
    for number in 0..rows {
        text += &format!("{}\n", row(number));
    }
    text
}

#[track_caller]
pub fn read(text: &str, options: &str) -> Value {
    summarise(text, options).exits(0).json()
}

pub fn highest(summary: &Value, key: &str) -> Option<f64> {
    summary["gpus"][0]["metrics"][key]["max"].as_f64()
}

pub fn note(summary: &Value) -> String {
    summary["notes"].to_string()
}

#[test]
fn separators_are_decided_by_the_column_then_by_the_file() {
    let highest_mib = |rows: &[&str], options| {
        let delimiter = if rows[0].contains(';') { ";" } else { "," };
        let header = ["index", "memory.used [MiB]", "power.draw [W]"].join(delimiter);
        let summary = read(&format!("{header}\n{}\n", rows.join("\n")), options);
        let is_assumed = note(&summary).contains("--decimal");
        (
            highest(&summary, "gpu_memory_used_bytes").unwrap() / 1048576.0,
            is_assumed,
        )
    };
    for (rows, options, expected) in [
        (&["0,40000.375,9", "0,1.500,9"][..], "", (40000.375, false)),
        (&["0,512.125,9"], "", (512.125, false)),
        (&["0,\"15,001\",9"], "", (15001.0, false)),
        (&["0;512.125;9", "0;3.5;9"], "", (512.125, false)),
        (&["0;512,125;9,5"], "", (512.125, false)),
        (&["0;15.001;9,5"], "", (15001.0, false)),
        (&["0;15,001;9.5"], "", (15001.0, false)),
        (&["0;512.125;9", "0;1024;9"], "", (1024.0, false)),
        (&["0;15.125;9"], "", (15125.0, true)),
        (&["0;15.125;9"], "--decimal point", (15.125, false)),
    ] {
        assert_eq!(highest_mib(rows, options), expected, "{rows:?}");
    }
    let only_possible_reading = read("gpu,gpu_power_w\n0,\"250,125\"\n", "");
    assert_eq!(
        highest(&only_possible_reading, "gpu_power_mw"),
        Some(250_125.0)
    );
    let milliwatts = "gpu_index,gpu_power_mw\n0,\"250,500\"\n0,\"1,250,500\"\n";
    assert_eq!(
        highest(&read(milliwatts, ""), "gpu_power_mw"),
        Some(1_250_500.0)
    );
}

#[test]
fn a_times_unit_is_named_or_shown_by_its_steps_or_asked_for() {
    let log = |name: &str, first: f64, step: f64| {
        let header = format!("{name},index,power.draw");
        table(&header, 11, |row| {
            format!("{},0,100", first + step * f64::from(row))
        })
    };
    for (name, first, step, options) in [
        ("time", 45_000.0, 1.0, ""),
        ("time", 38_995.0, 1.0, ""),
        ("time", 45_000.0, 1.0 / 86_400.0, ""),
        ("time", 1.79e12, 1e3, ""),
        ("time [ms]", 0.0, 1e3, ""),
        ("uptime", 1.5e9, 1e3, "--columns uptime=timestamp[ms]"),
        ("Time (min)", 0.0, 1.0 / 60.0, ""),
        ("elapsed_h", 2.0, 1.0 / 3600.0, ""),
        ("up", 0.0, 1.0 / 60.0, "--columns up=timestamp[min]"),
        ("elapsed_ns", 99e6, 1e9, ""),
        ("t_us", 0.0, 1e6, "--columns t_us=timestamp"),
        ("t", 2e8, 1e9, "--columns timestamp[ns],index,power.draw"),
    ] {
        let summary = read(&log(name, first, step), options);
        assert_near(&summary["duration_s"], 10.0, 1e-4);
        assert_near(&summary["energy_j"], 1000.0, 1e-4);
    }
    for (first, step) in [(0.0, 500.0), (2e8, 1e8), (1.5e13, 1e9)] {
        summarise(log("time", first, step), "")
            .exits(2)
            .says("does not show its unit")
            .says("--columns 'time=timestamp[ms]'");
    }
    summarise(log("Time (days)", 0.0, 1.0), "")
        .exits(2)
        .says("does not show its unit");
    summarise(log("t", 0.0, 1.0), "--columns t=timestamp[W]")
        .exits(2)
        .says("`W` is no unit of timestamp");
}

#[test]
fn a_row_number_is_no_gpu_and_a_model_no_index() {
    let gpus = |text: String| list(&read(&text, "")["gpus"]).len();
    let timed = |rows, step: f64| {
        table("index,unix,power.draw", rows, |row| {
            format!("{row},{},100", 1.79e9 + step * f64::from(row))
        })
    };
    assert_eq!(gpus(timed(5, 1.0)), 1);
    assert_eq!(gpus(timed(40, 0.1)), 1);
    assert_eq!(gpus(timed(40, 0.02)), 1);
    assert_eq!(gpus(timed(8, 0.01)), 8);
    assert_eq!(gpus(timed(32, 0.001)), 32);
    assert_eq!(
        gpus(table("index,power.draw", 30, |row| format!("{row},100"))),
        1
    );
    assert_eq!(
        gpus(table("index,gpu,power.draw", 8, |row| format!(
            "{row},{},100",
            row % 2
        ))),
        2
    );
    assert_eq!(
        list(&read(&timed(5, 1.0), "--columns index=gpu_index")["gpus"]).len(),
        5
    );

    let named = read(&table("gpu,power.draw", 3, |_| "Tesla T4,60".into()), "");
    assert_has(&named["gpus"][0], json!({"gpu_index": 0}));
    assert_eq!(
        gpus(table("gpu,power.draw", 9, |row| format!(
            "{},100",
            90 + row
        ))),
        1
    );
}

#[test]
fn a_column_called_gpu_is_an_index_only_if_its_values_can_be() {
    let log = |name: &str, values: &[u32]| {
        let rows = values.len() as u32;
        table(&format!("unix,{name},power_w"), rows, |row| {
            format!("{},{},100", 1_790_000_000 + row, values[row as usize])
        })
    };
    for (name, values) in [
        ("gpu", [45, 50, 52, 50]),
        ("gpu", [0, 40, 0, 38]),
        ("GPU (%)", [0, 1, 0, 1]),
    ] {
        let summary = read(&log(name, &values), "");
        assert_eq!(list(&summary["gpus"]).len(), 1, "{name} {values:?}");
        assert!(note(&summary).contains(&format!("`{name}` is read as no index")));
    }
    let turns = Vec::from_iter((0..64).map(|row| row % 32));
    assert_eq!(list(&read(&log("gpu", &turns), "")["gpus"]).len(), 32);
}

#[test]
fn an_elapsed_time_has_minutes_and_seconds() {
    let log = |name: &str| {
        table(&format!("{name},power_w"), 61, |row| {
            format!("{:02}:{:02},100", row / 2, row % 2 * 30)
        })
    };
    assert_eq!(read(&log("elapsed"), "")["duration_s"], 1800.0);
    assert_eq!(
        read(&log("time"), "--columns time=elapsed_s")["duration_s"],
        1800.0
    );
    assert!(note(&read(&log("time"), "")).contains("read as hours and minutes"));
    let days = "elapsed,power_w\n23:59:59,100\n24:00:01,100\n";
    assert_eq!(read(days, "")["duration_s"], 2.0);
}

#[test]
fn hosts_are_not_merged_by_an_index_that_they_share() {
    let log = |name: &str, cells: &dyn Fn(u32) -> String| {
        table(&format!("unix,gpu,{name},power_w"), 8, |row| {
            format!("{}.{},{},100", 1_790_000_000 + row / 2, row % 2, cells(row))
        })
    };
    for name in ["uuid", "gpu_name", "rank", "pod", "ip"] {
        summarise(log(name, &|row| format!("0,a{}", row % 2)), "")
            .exits(2)
            .says("several hosts");
    }
    let ranks_of_one_host = log("rank", &|row| format!("{0},{0}", row % 2));
    assert_eq!(list(&read(&ranks_of_one_host, "")["gpus"]).len(), 2);
    let replaced = log("uuid", &|row| format!("0,a{}", row / 4));
    assert_eq!(read(&replaced, "")["samples"], 8);
}

#[test]
fn a_later_header_is_followed_or_refused() {
    let log = |second: &str| {
        let first = "ts,gpu_util_pct,gpu_temp_c\n1790000000,97,60\n1790000001,97,60\n";
        format!("{first}{second}\n1790000002,61,98\n")
    };
    let followed = read(&log("ts,gpu_temp_c,gpu_util_pct"), "");
    assert_eq!(highest(&followed, "gpu_temperature_c"), Some(61.0));
    summarise(
        log("ts,gpu_temp_c,gpu_util_pct")
            .replace("_pct", "")
            .replace("_c", ""),
        "",
    )
    .exits(2)
    .says("its header changes to `ts,gpu_temp,gpu_util`");
}

#[test]
fn thousands_of_columns_with_one_name_are_refused() {
    let log = format!(
        "{}\n{}\n",
        ["temp_c"; 2000].join(","),
        ["60"; 2000].join(",")
    );
    summarise(log, "").exits(2).says("over 1024 of its columns");
}

#[test]
fn our_own_csv_of_a_log_knows_no_more_reasons_than_the_log() {
    let header = "timestamp,index,power.draw,utilization.gpu,clocks_event_reasons.sw_power_cap";
    let lab = Lab::bare();
    lab.write(
        "log",
        table(header, 20, |row| {
            format!("{},0,200,97,Not Active", 1_790_000_000 + row)
        }),
    );
    lab.run("export log -o ours.csv").exits(0);
    for file in ["log", "ours.csv"] {
        assert_eq!(lab.summary(file)["verdict"], "unknown", "{file}");
    }
}

#[test]
fn no_column_that_was_asked_for_is_dropped() {
    let wide = table("unix,a,b,temp", 11, |row| {
        format!("{},100,300,60", 1_790_000_000 + row)
    });
    for columns in [
        "a=power.draw,b=power.draw",
        "timestamp,power.draw,power.draw,-",
    ] {
        let summary = read(&wide, &format!("--columns {columns}"));
        assert_eq!(
            [0, 1].map(|gpu| &summary["gpus"][gpu]["energy_j"]),
            [1000.0, 3000.0]
        );
    }
    summarise(
        &wide,
        "--columns a=power.draw,b=power.draw,temp=temperature.gpu",
    )
    .exits(2)
    .says("`temp` does not say which one");
    summarise("index,a,b\n0,1,2\n", "--columns a=power.draw,b=power.draw")
        .exits(2)
        .says("another column too");

    let both = "index,power.draw,board_mw\n0,100,250000\n";
    assert_eq!(
        highest(&read(both, "--columns board_mw=power.draw"), "gpu_power_mw"),
        Some(250_000.0)
    );
    assert!(
        note(&read(both, "--columns board_mw=clocks.smm"))
            .contains("not read; map them with --columns: board_mw")
    );
    summarise("index,Power [%]\n0,80\n", "--columns power=power.draw")
        .exits(2)
        .says("the unit of `Power [%]` is none of power.draw");
}

#[test]
fn of_two_columns_with_one_name_neither_is_taken() {
    for name in ["temperature.gpu", "GPU_Temp"] {
        let twice = format!("index,{name},power.draw,{name}\n0,45,80,83\n");
        let summary = read(&twice, "");
        assert_eq!(highest(&summary, "gpu_temperature_c"), None);
        assert!(note(&summary).contains(&format!("columns are called `{name}`")));
        summarise(&twice, &format!("--columns {name}=temperature.gpu"))
            .exits(2)
            .says("2 columns have the name");
        let settled = read(&twice, "--columns index,-,power.draw,temperature.gpu");
        assert_eq!(highest(&settled, "gpu_temperature_c"), Some(83.0));
    }
}

fn two_gpus() -> String {
    let header =
        "timestamp, index, power.draw [W], utilization.gpu [%], clocks_event_reasons.active";
    table(header, 20, |row| {
        format!(
            "2026/02/03 11:00:0{}.000, {}, 200 W, 97 %, 0x0",
            row / 2,
            row % 2
        )
    })
}

#[test]
fn a_prefix_is_passed_over_and_two_do_not_merge_hosts() {
    let log = two_gpus();
    let labelled =
        |label: &str| String::from_iter(log.lines().map(|line| format!("{label} {line}\n")));
    for [first, second] in [
        [" 0:", " 1:"],
        ["node-1.lab:", "node-2.lab:"],
        ["[1,0]<stdout>:", "[1,1]<stdout>:"],
    ] {
        assert_reads_as(&log, format!("srun: job 7 queued\n{}", labelled(first)), "");
        // Also when the second host comes after the file's head.
        summarise(labelled(first).repeat(100) + &labelled(second), "")
            .exits(2)
            .says(&format!(
                "prefixes `{}` and `{}`",
                first.trim(),
                second.trim()
            ));
    }
}

#[test]
fn words_around_a_pasted_log_are_no_damage_and_words_within_it_are() {
    let story = Story::healthy(1, 9);
    let array = format!("{:#}\n", json!(story.lines));
    assert_reads_as(&array, format!("```json\n{array}```"), "");
    for log in [two_gpus(), story.text()] {
        assert_eq!(read(&log, "")["verdict"], "clean");
        for (above, below) in [
            ("```csv\n", "```"),
            (
                "Here it is, from 3 May:\n\n~~~\n",
                "~~~\n\nThanks, and good luck!\n",
            ),
            ("", "Total,,4000,1940,0\n"),
            ("$ cat log\n", "^C\nme@box:~$ "),
        ] {
            assert_reads_as(&log, format!("{above}{log}{below}"), "");
        }
        let middle = log[..log.len() / 2].rfind('\n').unwrap();
        let within = format!("{}\nsome words{}", &log[..middle], &log[middle..]);
        for damaged in [
            within,
            log.clone() + "Bus error\n",
            log.clone() + "Killed\n",
            log.clone() + "NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n",
            log.clone() + "\0\0\0\n",
        ] {
            assert_eq!(read(&damaged, "")["skipped_lines"], 1, "{damaged}");
        }
    }
    let untimed = table("index,power.draw", 9, |_| "0,100".into());
    assert_reads_as_untimed(&format!("Tue Feb  3 11:00:00 2026\n{untimed}"));
}

#[track_caller]
fn assert_reads_as_untimed(log: &str) {
    assert_eq!(read(log, "")["duration_s"], Value::Null);
    assert_eq!(read(log, "--interval 2")["energy_j"], 1600.0);
}

#[test]
fn our_own_csv_reads_back_the_same_with_or_without_a_gpu() {
    for (lab, gpus) in [(Lab::with([working(2)]), 2), (Lab::bare(), 0)] {
        lab.record("-q", "sleep 0.1; gpu-record mark warm; sleep 0.2")
            .exits(0);
        lab.run("export run.jsonl -o first.csv").exits(0);
        lab.run("export first.csv -o second.csv").exits(0);
        let (recorded, exported) = (lab.summary("run.jsonl"), lab.summary("first.csv"));
        assert_eq!(list(&exported["gpus"]).len(), gpus);
        for key in ["samples", "skipped_lines"] {
            assert_eq!(exported[key], recorded[key], "{key}");
        }
        let ranges = |metrics: &Value| {
            let metrics = metrics.as_object().unwrap().iter();
            Vec::from_iter(metrics.map(|(key, it)| json!([key, it["min"], it["max"]])))
        };
        assert_eq!(
            ranges(&exported["host_metrics"]),
            ranges(&recorded["host_metrics"])
        );
        for gpu in 0..gpus {
            let [ours, theirs] = [&recorded, &exported].map(|it| &it["gpus"][gpu]);
            assert_eq!(ranges(&theirs["metrics"]), ranges(&ours["metrics"]));
            assert_eq!(theirs["energy_j"], ours["energy_j"]);
        }
        assert!(
            !note(&exported).contains("--columns"),
            "{}",
            note(&exported)
        );
        assert_eq!(
            lab.summary("second.csv")["host_metrics"],
            exported["host_metrics"]
        );
    }
}

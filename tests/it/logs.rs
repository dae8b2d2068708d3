//! Other tools' logs, and ours, as they are really saved.

use crate::lab::*;
use crate::story::*;

const HEADER: &str = "timestamp, index, name, temperature.gpu, power.draw [W], clocks.current.sm [MHz], utilization.gpu [%], memory.used [MiB], fan.speed [%], clocks_event_reasons.active";

fn rows() -> String {
    let mut rows = String::new();
    for second in 0..8 {
        for gpu in 0..2 {
            let mask = if gpu == 1 && second > 3 { 0x40 } else { 0 };
            rows += &format!(
                "2026/03/17 13:05:{second:02}.0{gpu}0, {gpu}, Simulated T4, 7{gpu}, 6{second}.25 W, 1410 MHz, 99 %, 15001 MiB, [N/A], 0x{mask:016x}\n"
            );
        }
    }
    rows
}

pub fn clean() -> String {
    format!("{HEADER}\n{}", rows())
}

pub fn summarise(bytes: impl AsRef<[u8]>, options: &str) -> Ran {
    let lab = Lab::bare();
    lab.write("log", bytes);
    lab.run(&format!("summary log --format json {options}"))
}

#[track_caller]
pub fn assert_reads_as(original: &str, variant: impl AsRef<[u8]>, options: &str) {
    assert_ne!(original.as_bytes(), variant.as_ref(), "it is no variant");
    let without_notes = |ran: Ran| merged(ran.exits(0).json(), json!({"notes": null}));
    let expected = without_notes(summarise(original, ""));
    assert!(expected["energy_j"].as_f64() > Some(0.0), "{expected:#}");
    assert_eq!(without_notes(summarise(variant, options)), expected);
}

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn an_nvidia_smi_log_is_read() {
    let summary = summarise(clean(), "").json();
    assert_has(
        &summary,
        json!({"verdict": "invalid", "samples": 8, "duration_s": 7.01, "energy_j": 892.5, "skipped_lines": 0}),
    );
    assert_eq!(summary["runs"][0]["unix"], 1_773_752_700.0);
    assert_has(
        &summary["gpus"][1]["metrics"]["gpu_memory_used_bytes"],
        json!({"max": 15001_u64 << 20}),
    );
    assert_eq!(
        summarise(clean(), "--timezone -05:00").json()["runs"][0]["unix"],
        1_773_752_700.0 + 5.0 * 3600.0
    );
}

#[test]
fn encodings_and_compression_change_nothing() {
    for text in [clean(), Story::healthy(2, 8).phase(2.0, "é").text()] {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_reads_as(&text, &windows, "");
        assert_reads_as(&text, utf16(&windows, u16::to_le_bytes), "");
        assert_reads_as(&text, utf16(&windows, u16::to_be_bytes), "");
        assert_reads_as(&text, text.replace('\n', "\r"), "");
        assert_reads_as(&text, text.replace('\n', "\n\n"), "");
        assert_reads_as(&text, text.trim_end(), "");
        assert_reads_as(&text, gzip(gzip(text.as_bytes())), "");
        assert_reads_as(
            &text,
            [gzip(&text.as_bytes()[..300]), gzip(&text.as_bytes()[300..])].concat(),
            "",
        );
        assert_reads_as(
            &text,
            zstd::encode_all(&utf16(&windows, u16::to_le_bytes)[..], 3).unwrap(),
            "",
        );
    }
}

#[test]
fn files_with_byte_order_marks_can_be_joined() {
    let story = Story::healthy(2, 8);
    let mut pretty_files = String::new();
    for line in &story.lines {
        pretty_files += &format!("\u{feff}{line:#}\r\n");
    }
    assert_reads_as(&story.text(), pretty_files, "");

    let repeated_header = clean().replace(
        "2026/03/17 13:05:04.000",
        &format!("{HEADER}\n2026/03/17 13:05:04.000"),
    );
    for text in [story.text(), repeated_header] {
        // A file for each line, and an empty one at the end.
        let joined = format!("\u{feff}{}", text.replace('\n', "\n\u{feff}"));
        assert_reads_as(&text, &joined, "");
        assert_reads_as(&text, utf16(&joined, u16::to_le_bytes), "");
    }
}

#[test]
fn utf16_without_a_byte_order_mark_is_refused_with_the_remedy() {
    for text in [clean(), Story::healthy(1, 2).text()] {
        for unit in [u16::to_le_bytes, u16::to_be_bytes] {
            summarise(utf16(&text, unit), "")
                .exits(2)
                .says("UTF-16 without a byte order mark. Save it with one");
        }
    }
}

#[test]
fn in_a_folder_such_a_file_stops_a_check_and_a_picture_does_not() {
    let lab = Lab::bare();
    lab.write("logs/a.jsonl", Story::healthy(1, 20).text());
    lab.write(
        "logs/chart.png",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0\0\0\x01\0\x08\x06\0\0\0",
    );
    lab.run("check logs").exits(0);
    lab.write("logs/b.csv", utf16(&clean(), u16::to_le_bytes));
    lab.run("check logs")
        .exits(2)
        .says("b.csv: it looks like UTF-16");
}

#[test]
fn what_spreadsheets_and_shell_loops_do_changes_nothing() {
    let (text, rows) = (clean(), rows());
    let semicolons = format!(
        "{}\n{}",
        HEADER.replace(", ", ";"),
        rows.replace(", ", ";").replace('.', ",")
    );
    let quoted = text
        .lines()
        .map(|line| format!("\"{}\"\n", line.replace(", ", "\",\"")))
        .collect::<String>();
    for variant in [
        semicolons.replace("15001", "15.001"),
        quoted,
        text.replace(", ", "\t"),
        text.to_uppercase().replace("SIMULATED", "Simulated"),
        text.replace("clocks_event", "clocks_throttle")
            .replace("[N/A]", "[Not Supported]"),
        text.replace(" W,", ",")
            .replace(" MHz,", ",")
            .replace(" %,", ",")
            .replace(" MiB,", ","),
        text.replace('\n', ",,\n"),
        text.replace("0x", "")
            .replace("clocks_event_reasons", "Clocks Event Reasons"),
        format!("Power test of 17 March\n\n{text}"),
        text.replace(
            "\n2026/03/17 13:05:04.000",
            &format!("\nTue Mar 17 13:05:04 UTC 2026\n{HEADER}\n2026/03/17 13:05:04.000"),
        ),
        text.replace("2026/03/17 13", "17.03.2026 13"),
        text.replace("2026/03/17 13", "17-Mar-26 13"),
        text.replace("2026/03/17 13", "2026-03-17T13"),
        text.replace("2026/03/17 13", "3/17/2026 1")
            .replace("0, 0,", "0 PM, 0,")
            .replace("0, 1,", "0 PM, 1,"),
    ] {
        assert_reads_as(&text, variant, "");
    }
}

#[test]
fn what_is_ambiguous_is_asked_about_and_an_option_settles_it() {
    summarise(rows().replace(" W", "").replace(" MHz", ""), "")
        .exits(2)
        .says("log: it has no header")
        .says("--columns");
    assert_reads_as(
        &clean(),
        rows(),
        "--columns timestamp,index,name,temperature.gpu,power.draw,clocks.sm,utilization.gpu,memory.used,fan.speed,clocks_event_reasons.active",
    );
    summarise(rows(), "--columns timestamp,index,power.draw")
        .exits(2)
        .says("names 3 columns, and a row has 10 cells");
    summarise(
        rows(),
        "--columns timestamp,index,name,-,utilization.gpu,-,-,-,-,-",
    )
    .exits(2)
    .says("units do not fit");
    summarise(rows(), "--columns timestamp,watts")
        .exits(2)
        .says("there is no column `watts`");

    let home_made = "t,card,kw\n1790000000,card3,0.25\n1790000002,card3,0.35\n";
    summarise(home_made.replace("kw", "p"), "")
        .exits(2)
        .says("Map them with --columns");
    assert_has(
        &summarise(
            home_made,
            "--columns t=timestamp,card=index,kw=power.draw[kW]",
        )
        .json()["gpus"][0],
        json!({"gpu_index": 3, "energy_j": 600}),
    );

    summarise("host,index,power.draw\na,0,100\nb,0,500\n", "")
        .exits(2)
        .says("rows of several hosts or runs (`a`, `b`)");

    let march_4 = clean().replace("2026/03/17", "2026/03/04");
    summarise(march_4.replace("2026/03/04", "04/03/2026"), "")
        .exits(2)
        .says("--date-order");
    assert_reads_as(
        &march_4,
        march_4.replace("2026/03/04", "04/03/2026"),
        "--date-order dmy",
    );

    let minutes =
        "timestamp,index,power.draw [W]\n".to_owned() + &"3/17/2026 13:05,0,100\n".repeat(5);
    summarise(&minutes, "")
        .exits(2)
        .says("have no seconds")
        .says("--interval");
    assert_has(
        &summarise(&minutes, "--interval 2s").json(),
        json!({"duration_s": 8, "energy_j": 800}),
    );
}

#[test]
fn gpus_without_an_index_are_told_apart_by_their_rhythm() {
    let anonymous = clean()
        .replace("index, ", "")
        .replace("0, 0, ", "0, ")
        .replace("0, 1, ", "0, ");
    assert_reads_as(&clean(), anonymous, "");
    let untimed = "name, power.draw [W]\n".to_owned()
        + &"Simulated T4, 60 W\nSimulated A10, 140 W\n".repeat(4);
    summarise(&untimed, "").exits(2).says("--rows-per-sweep");
    assert_eq!(
        summarise(&untimed, "--rows-per-sweep 2 --interval 1").json()["gpus"][1]["energy_j"],
        420.0
    );
}

#[test]
fn damaged_lines_are_counted_and_the_first_is_named() {
    let broken = clean().replacen("61.25 W", "sixty", 1).replacen(
        "\n2026/03/17 13:05:05.000",
        "\nUnable to determine the device handle\n2026/03/17 13:05:05.000",
        1,
    );
    summarise(broken, "")
        .exits(0)
        .says("2 damaged lines skipped (the first is line 4)");
    for cut in [1, 9, 25, 60] {
        let text = clean();
        let summary = summarise(&text[..text.len() - 1 - cut], "").json();
        assert_has(&summary, json!({"skipped_lines": 1, "complete": false}));
    }
    let packed = gzip(Story::healthy(4, 400).text().as_bytes());
    summarise(&packed[..packed.len() / 2], "")
        .exits(0)
        .says("cut off in the middle");
}

#[test]
fn dmon_dcgmi_and_amd_smi_are_read() {
    let dmon = "#Date Time gpu pwr gtemp mtemp sm mem pclk pviol tviol fb\n#YYYYMMDD HH:MM:SS Idx W C C % % MHz % bool MB\n".to_owned()
        + &(0..6).map(|second| format!(" 20260317 13:05:0{second}   2  100  70  -  99  40  1410  0  1  512\n")).collect::<String>();
    let summary = summarise(&dmon, "").json();
    assert_eq!(
        (findings(&summary), &summary["energy_j"]),
        (vec!["thermal:invalid@2".to_owned()], &json!(500.0))
    );
    assert_has(
        &summarise("#Time gpu pwr\n 23:59:59 0 100\n 00:00:01 0 200\n", "").json(),
        json!({"duration_s": 2, "energy_j": 300}),
    );

    let dcgmi =
        "#Entity  POWER  SMACT\nID  W\nGPU 0  100.5  N/A\nGPU-I 3  N/A  0.1\nGPU 0  200.5  0.755\n";
    summarise(dcgmi, "")
        .says("give --interval")
        .says(r#""energy_j": null"#)
        .says(r#""skipped_lines": 0"#)
        .says(r#""max": 75.5"#);
    assert_eq!(summarise(dcgmi, "--interval 2s").json()["energy_j"], 301.0);

    let block = "gpu,socket_power,edge,hotspot,vcn_activity,throttle_status";
    let amd = format!(
        "Timestamp,{block},{block},\n1790000000,0,100,N/A,50,\"[0, 0]\",UNTHROTTLED,1,300,41,60,N/A,UNTHROTTLED\n1790000001,0,100,N/A,51,N/A,N/A,1,300,42,61,N/A,UNTHROTTLED\n"
    );
    let gpus = &summarise(amd, "").json()["gpus"];
    assert_eq!(
        [0, 1].map(|gpu| json!([
            gpus[gpu]["energy_j"],
            gpus[gpu]["metrics"]["gpu_temperature_c"]["max"],
            gpus[gpu]["throttled_s"]["thermal"]
        ])),
        [json!([100.0, 51.0, null]), json!([300.0, 42.0, 0.0])]
    );
}

#[test]
fn a_log_without_throttle_reasons_says_how_to_get_them() {
    let script = (0..6)
        .map(|second| {
            format!(
                "{{\"unix\": 179000000{second}.5, \"gpu_power_mw\": 90000, \"gpu_utilization_pct\": 90}}\n"
            )
        })
        .collect::<String>();
    summarise(script, "")
        .says(r#""verdict": "unknown""#)
        .says("add clocks_event_reasons.active")
        .says(r#""energy_j": 450.0"#);
}

/// With floats for all numbers, and with the keys of other lines too.
fn as_pandas_writes(line: &Value) -> String {
    let mut row =
        json!({"gpu_index": null, "labels": null, "code": null, "seq": null, "gpu_fan_pct": "NaN"});
    for (key, value) in line.as_object().unwrap() {
        row[key] = match value.as_f64() {
            Some(number) => json!(number),
            None => value.clone(),
        };
    }
    format!("{row}\n").replace("\"NaN\"", "NaN")
}

#[test]
fn names_and_flags_that_pandas_made_numbers_are_restored() {
    let story = |name: Value, flag: Value| {
        let flags = json!({"gpu_persistence_mode": flag, "gpu_auto_boost": flag, "gpu_ecc_mode": flag, "gpu_mig_mode": flag});
        Story::healthy(1, 8)
            .phase(2.0, "replaced")
            .with(
                "run",
                json!({"host": name, "run_id": name, "version": name}),
            )
            .with("device", flags)
            .with("mark", json!({"phase": name}))
            .with("summary", json!({"path": name, "core_dumped": flag}))
            .text()
    };
    let original = story(json!("7"), json!(false));
    assert_reads_as(&original, story(json!(7.0), json!(0.0)), "");
}

#[test]
fn our_own_lines_survive_jq_pandas_and_later_releases() {
    let story =
        Story::healthy(2, 8)
            .phase(2.0, "a")
            .event(3.0, "xid", json!({"gpu_index": 1, "code": 13}));
    let text = story.text();
    assert_reads_as(
        &text,
        story
            .lines
            .iter()
            .map(|line| format!("{line:#}\n"))
            .collect::<String>(),
        "",
    );
    assert_reads_as(&text, json!(story.lines).to_string(), "");
    let table: String = story.lines.iter().map(as_pandas_writes).collect();
    assert_reads_as(&text, table, "");
    assert_reads_as(
        &text,
        text.replace("{\"", "{\"novelty\":{\"x\":[1,\"}\"]},\"")
            .replacen("\"novelty\":{\"x\":[1,\"}\"]},\"cpu", "\"cpu", 1)
            + "{\"type\":\"omen\",\"unix\":1}\n",
        "",
    );
    summarise(text.replace("\"format\":1", "\"format\":2"), "")
        .exits(2)
        .says("it is in format 2")
        .says("Upgrade");
}

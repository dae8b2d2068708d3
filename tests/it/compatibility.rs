//! What has been released keeps working. The files in tests/fixtures are never edited or removed.
//!
//! `UPDATE=1 cargo test --test it compatibility` adds new flags and keys to the snapshot. It never
//! takes one away.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::lab::*;

fn fixture(name: &str) -> String {
    PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
        .to_str()
        .unwrap()
        .to_owned()
}

#[test]
fn format_1_opens_whole_in_every_command() {
    let (lab, file) = (Lab::bare(), fixture("format-1/everything.jsonl"));
    let summary = lab.summary(&file);
    assert_has(
        &summary,
        json!({"verdict": "invalid", "complete": true, "skipped_lines": 0, "exit_code": 3}),
    );
    assert_eq!(summary["phases"][1]["counts"], json!({"tokens": 4096}));
    // Every line, key and value comes back out.
    let lines = |text: &str| {
        text.lines()
            .map(|line| line.parse().unwrap())
            .collect::<Vec<Value>>()
    };
    let (written, read) = (
        lines(&std::fs::read_to_string(&file).unwrap()),
        lines(&lab.run(&format!("export {file} --format jsonl")).out),
    );
    assert_eq!(written.len(), read.len());
    for (written, read) in written.into_iter().zip(&read) {
        assert_has(read, written);
    }
    for command in [
        "report -o page.html",
        "export -o table.csv",
        "export -o table.parquet",
        "export --format trace",
        &format!("compare {file}"),
    ] {
        lab.run(&format!("{command} {file}")).exits(0);
    }
    assert_has(
        &lab.summary(&fixture("format-1/rotated")),
        json!({"complete": true, "skipped_lines": 0, "signal": 15}),
    );
    assert_has(
        &lab.summary(&fixture("format-1/host-only.jsonl")),
        json!({"verdict": "unknown", "complete": true, "gpus": []}),
    );
}

/// Every path to a value, with its type.
fn keys(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(entries) => {
            for (key, value) in entries {
                keys(&format!("{path}.{key}"), value, found);
            }
            return;
        }
        Value::Array(entries) => {
            for value in entries {
                keys(&format!("{path}[]"), value, found);
            }
            return;
        }
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    found.insert(format!("{path} {kind}"));
}

fn surface() -> BTreeSet<String> {
    let (lab, mut found) = (
        Lab::with([merged(
            working(1),
            json!({"processes": [{"pid": 5_000_001, "memory_mib": 1, "utilization": 9}]}),
        )]),
        BTreeSet::new(),
    );
    for command in [
        "", "status", "devices", "mark", "summary", "check", "compare", "bench", "report",
        "export", "generate", "trend",
    ] {
        let help = lab.run(&format!("{command} --help")).exits(0).out;
        let definitions = help
            .lines()
            .filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let flags = definitions.flat_map(|line| {
            line.split_whitespace()
                .take_while(|word| word.starts_with('-'))
        });
        found.extend(flags.map(|flag| format!("flag {command} {}", flag.trim_end_matches(','))));
    }
    let (file, rotated) = (
        fixture("format-1/everything.jsonl"),
        fixture("format-1/rotated"),
    );
    for (name, arguments) in [
        ("summary", &file[..]),
        ("compare", &format!("{file} {rotated}")),
        ("trend", &fixture("format-1/history.jsonl")),
        ("status", "--sysfs sys"),
        ("devices", "--sysfs sys"),
    ] {
        keys(
            name,
            &lab.run(&format!("{name} {arguments} --format json"))
                .exits(0)
                .json(),
            &mut found,
        );
    }
    // A host without files gives the same keys on every machine.
    lab.write("proc/meminfo", "MemTotal: 2 kB\nMemAvailable: 1 kB\n");
    lab.record(
        "-i 250ms --procfs proc --metrics -command --label a=b",
        "gpu-record mark phase n=1 result.r=2; ticks 2",
    )
    .exits(0);
    for line in lab
        .read("run.jsonl")
        .lines()
        .map(|line| line.parse::<Value>().unwrap())
    {
        keys(
            &format!("line {}", line["type"].as_str().unwrap()),
            &line,
            &mut found,
        );
    }
    let columns = lab.run("export run.jsonl --format csv").out;
    found.extend(
        columns
            .lines()
            .next()
            .unwrap()
            .split(',')
            .map(|column| format!("column {column}")),
    );
    let xml = lab.run("check run.jsonl --junit -").out;
    found.extend(
        xml.split("<testcase classname=\"gpu-record\" name=\"")
            .skip(1)
            .map(|case| format!("check {}", case.split('"').next().unwrap())),
    );
    // These depend on the machine, or on how long a call took.
    found.retain(|entry| {
        !["host_info.os", "group_time_ms"]
            .iter()
            .any(|part| entry.contains(part))
    });
    found
}

#[test]
fn no_flag_key_column_or_rule_has_gone() {
    let (path, now) = (fixture("surface.txt"), surface());
    let released: BTreeSet<_> = std::fs::read_to_string(&path)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect();
    assert_eq!(
        Vec::from_iter(released.difference(&now)),
        [""; 0],
        "these were released, and must stay"
    );
    match std::env::var_os("UPDATE") {
        Some(_) => std::fs::write(
            path,
            now.iter()
                .map(|entry| format!("{entry}\n"))
                .collect::<String>(),
        )
        .unwrap(),
        None => assert_eq!(
            Vec::from_iter(now.difference(&released)),
            [""; 0],
            "these are new: run the test with UPDATE=1"
        ),
    }
}

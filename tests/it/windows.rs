//! A window is judged by what lies in it.

use crate::lab::*;
use crate::story::*;

fn phased() -> Story {
    Story::healthy(2, 100)
        .phase(10.0, "measure")
        .phase(50.0, "save")
}

#[track_caller]
fn assert_checks(lab: &Lab, expected: &[(&str, i32)]) {
    for &(window, code) in expected {
        let ran = lab.run(&format!("check run.jsonl --fail-on thermal {window}"));
        assert_eq!(ran.code, Some(code), "{window}: {}", ran.out);
    }
}

#[test]
fn a_whole_stretch_of_a_cut_file_can_pass() {
    let text = phased().text();
    let lab = Lab::bare();
    lab.write(
        "run.jsonl",
        &text[..text.find(r#""elapsed_s":60,"#).unwrap() + 5],
    );
    assert_checks(
        &lab,
        &[
            ("", 3),
            ("--phase measure", 0),
            ("--phase save", 3),
            ("--to 59s", 0),
            ("--to 70s", 3),
            ("--from 20s", 3),
        ],
    );
    let summary = lab.summary("run.jsonl --phase measure");
    assert_has(&summary, json!({"verdict": "clean", "complete": false}));
    assert_eq!(findings(&summary), ["incomplete:info"]);
}

#[test]
fn damaged_and_missing_lines_count_where_they_lie() {
    let is_late = |line: &Value| {
        line["seq"]
            .as_u64()
            .is_some_and(|seq| seq > 60 && seq % 3 == 0)
    };
    let mut damaged = phased();
    for line in &mut damaged.lines {
        if is_late(line) && line["gpu_index"] == 1 {
            *line = json!("torn");
        }
    }
    let dropped = phased()
        .without(is_late)
        .event(99.5, "samples_dropped", json!({"code": 13}));
    for story in [damaged, phased().without(is_late), dropped] {
        assert_checks(
            &story.lab(),
            &[
                ("", 3),
                ("--phase measure", 0),
                ("--phase save", 3),
                ("--from 65 --to 85", 3),
            ],
        );
    }
    let died = phased().event(70.0, "recorder_died", json!({}));
    assert_checks(
        &died.lab(),
        &[("", 3), ("--phase measure", 0), ("--phase save", 3)],
    );
}

#[test]
fn a_rank_that_was_cut_before_the_window_or_its_last_repeat_is_missed() {
    let rank = |host: &str, seconds: u32| {
        let story = Story::on(host, START, 1, 100, |_, _| json!({}))
            .phase(10.0, "measure")
            .phase(30.0, "rest")
            .phase(60.0, "measure")
            .phase(80.0, "end");
        story.without(|line| {
            line["type"] == "summary" || line["elapsed_s"].as_f64() > Some(seconds.into())
        })
    };
    for (cut_at, code) in [(5, 3), (40, 3), (90, 0)] {
        let lab = Lab::bare();
        lab.write("a.jsonl", rank("alpha", 100).text());
        lab.write("b.jsonl", rank("beta", cut_at).text());
        lab.run("check a.jsonl b.jsonl --phase measure").exits(code);
    }
}

/// Hot from second 21 to 40, with marks for that time that arrive at second 80.
fn marked_late() -> Story {
    let late = |second: f64, name: &str| json!({"type": "mark", "phase": name, "elapsed_s": second, "unix": START + second});
    let story = Story::new(1, 100, |second, _| {
        let hot = json!({"gpu_throttle_reasons": 0x20, "gpu_clock_sm_mhz": 1200, "gpu_temperature_c": 88});
        let phase = if second < 80 { "load" } else { "end" };
        merged(
            json!({"phase": phase}),
            when((21..=40).contains(&second), hot),
        )
    });
    story
        .phase(0.0, "load")
        .count(60.0, json!({"files": 3}))
        .insert(80.0, late(20.0, "measure"))
        .insert(80.0, json!({"type": "mark", "counts": {"tokens": 400}}))
        .insert(80.0, late(40.0, "end"))
}

#[test]
fn a_late_mark_selects_the_samples_of_its_stamp() {
    let lab = marked_late().lab();
    let measure = lab.summary("run.jsonl --phase measure");
    assert_has(
        &measure,
        json!({"verdict": "invalid", "samples": 20, "energy_j": 10_000.0, "notes": []}),
    );
    assert_eq!(
        measure["phases"][0]["counts_per_s"],
        json!({"tokens": 20.0})
    );
    assert_checks(&lab, &[("--phase load", 0), ("--phase end", 0)]);
    lab.sh("gzip < run.jsonl | gpu-record check - --phase measure")
        .exits(1);

    let phases = lab.summary("run.jsonl")["phases"].take();
    let hottest = |number: usize| &phases[number]["metrics"]["gpu_temperature_c"]["max"];
    assert_eq!([hottest(0), hottest(1), hottest(2)], [65.0, 88.0, 65.0]);
    assert_eq!(phases[0]["counts"], json!({"files": 3}));
}

#[test]
fn an_export_follows_a_late_marks_stamp_too() {
    let lab = marked_late().lab();
    let rows = lab
        .run("export run.jsonl --phase measure --format csv")
        .exits(0)
        .out;
    assert_eq!(rows.lines().count(), 1 + 20);
    for name in ["all.csv", "all.jsonl"] {
        lab.run(&format!("export run.jsonl -o {name}")).exits(0);
        lab.run(&format!("check {name} --phase measure")).exits(1);
    }
}

#[test]
fn so_does_the_live_check_or_else_it_cannot_tell() {
    let script = r#"began=$(date +%s.%N); change '{"reasons": 64}'; ticks 6; sleep 0.4; change '{"reasons": 0}'
        echo "@$began measure" >> "$GPU_RECORD_MARKS"; ticks 8"#;
    Lab::with([working(1)])
        .record("--check --phase measure", script)
        .exits(75)
        .says("Check: FAILED")
        .says("slowed by heat");

    let script = r#"began=$(date +%s.%N); sleep 0.6; echo "@$began measure" >> "$GPU_RECORD_MARKS"; sleep 0.6"#;
    let lab = Lab::with([working(1)]);
    lab.write("job.sh", script);
    lab.run("-i 50ms -o /dev/null --sysfs sys --check --phase measure -- sh job.sh")
        .exits(75)
        .says("Marks arrived after their stamps");
}

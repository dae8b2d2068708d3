//! A recording that still grows, `--last`, and the times of a long run.

use std::fs;
use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use nix::sys::signal::Signal;

use crate::lab::*;
use crate::story::*;

const CHECK: &str = "check run.jsonl --threshold host-contention.least_s=1e9";

#[test]
fn a_running_recording_is_judged_so_far_and_a_dead_one_is_not() {
    let lab = Lab::with([working(1)]);
    let wrapper = lab.start("-q", "ticks 8; hold_on");
    let summary = lab.summary("run.jsonl");
    assert_has(
        &summary,
        json!({"running": true, "complete": false, "verdict": "clean", "findings": []}),
    );
    lab.run(CHECK)
        .exits(0)
        .says("still running, so this is the answer so far");
    lab.run("report run.jsonl -o -").says("still running");
    lab.run("compare run.jsonl run.jsonl --fail-on unclear")
        .exits(1)
        .says("is still running");

    // Nobody writes to a copy.
    lab.sh("cp run.jsonl copy.jsonl");
    assert_eq!(findings(&lab.summary("copy.jsonl")), ["incomplete:suspect"]);

    let recorder = lab.recorder_pid(&wrapper);
    signal(wrapper.id(), Signal::SIGSTOP);
    signal(recorder, Signal::SIGKILL);
    // Its files close with its last thread, which can outlive the first.
    let threads = || std::fs::read_dir(format!("/proc/{recorder}/task")).map_or(0, Iterator::count);
    wait_until("its death", || !is_alive(recorder) && threads() <= 1);
    assert_has(
        &lab.summary("run.jsonl"),
        json!({"running": false, "verdict": "suspect"}),
    );
    lab.run(CHECK).exits(3);
    signal(wrapper.id(), Signal::SIGCONT);
    lab.release();
    finish(wrapper).exits(0);
    assert_eq!(lab.summary("run.jsonl")["running"], false);
}

#[test]
fn a_run_that_rotates_while_it_is_read_lacks_nothing() {
    let lab = Lab::with([working(2)]);
    let wrapper = lab.start(
        "-q -i 10ms --rotate 20K",
        "until [ -e run.jsonl.000002.gz ]; do sleep 0.01; done; hold_on",
    );
    for options in ["", "--last 200ms"].repeat(8) {
        let summary = lab.summary(&format!("run.jsonl {options}"));
        assert_has(&summary, json!({"running": true, "findings": []}));
    }
    lab.release();
    finish(wrapper).exits(0);
}

fn unended(last_unix: f64) -> Story {
    let story = Story::on("other", last_unix - 30.0, 1, 30, |_, _| json!({}));
    story.without(|line| line["type"] == "summary")
}

#[test]
fn without_a_lock_only_growth_shows_that_it_runs() {
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    let lab = unended(now).lab();
    let (stop, stopped) = std::sync::mpsc::channel::<()>();
    let mut file = fs::File::options()
        .append(true)
        .open(lab.path("run.jsonl"))
        .unwrap();
    let writer = std::thread::spawn(move || {
        file.write_all(br#"{"type":"sample","#).unwrap();
        while stopped.recv_timeout(Duration::from_millis(2)).is_err() {
            file.write_all(b" ").unwrap();
        }
    });
    lab.wait_for("run.jsonl", "  ");
    let summary = lab.summary("run.jsonl");
    stop.send(()).unwrap();
    writer.join().unwrap();
    assert_has(
        &summary,
        json!({"running": true, "verdict": "clean", "findings": []}),
    );
    assert_has(
        &lab.summary("run.jsonl"),
        json!({"running": false, "verdict": "suspect"}),
    );
}

#[test]
fn a_recorder_that_holds_its_lock_and_writes_nothing_is_not_running() {
    let now = UNIX_EPOCH.elapsed().unwrap().as_secs_f64();
    for (silent_s, is_running) in [(20.0, true), (600.0, false)] {
        let lab = unended(now - silent_s).lab();
        let file = fs::File::open(lab.path("run.jsonl")).unwrap();
        let _held = nix::fcntl::Flock::lock(file, nix::fcntl::FlockArg::LockExclusive).unwrap();
        assert_eq!(lab.summary("run.jsonl")["running"], is_running);
    }
}

/// Two hours in parts of ten minutes, too hot for a while in the first hour and in the last part.
fn rotated() -> Lab {
    let is_hot = |second| (100..400).contains(&second) || (6900..7000).contains(&second);
    let hot =
        json!({"gpu_throttle_reasons": 0x20, "gpu_clock_sm_mhz": 1200, "gpu_temperature_c": 90});
    let text = Story::new(1, 7199, |second, _| when(is_hot(second), hot.clone())).text();
    let lines = Vec::from_iter(text.lines());
    let lab = Lab::bare();
    let (head, samples) = lines.split_at(2);
    for (part, samples) in samples[..7200].chunks(600).enumerate() {
        let run = merged(
            serde_json::from_str(head[0]).unwrap(),
            json!({"part": part}),
        );
        let text = format!("{run}\n{}\n{}\n", head[1], samples.join("\n"));
        if part == 11 {
            lab.write("logs/run.jsonl", text + lines[lines.len() - 1] + "\n");
        } else {
            let text = text + "{\"type\":\"event\",\"event\":\"rotated\"}\n";
            lab.write(&format!("logs/run.jsonl.{:06}.gz", part + 1), gzip(text));
        }
    }
    lab
}

#[test]
fn last_gives_what_from_gives_and_reads_only_the_parts_that_it_needs() {
    let lab = rotated();
    let by_from = lab.summary("logs/run.jsonl --from 6299");
    for number in 2..=10 {
        lab.write(
            &format!("logs/run.jsonl.{number:06}.gz"),
            "not even looked at",
        );
    }
    for path in ["logs/run.jsonl", "logs"] {
        let by_last = lab.summary(&format!("{path} --last 15m"));
        for key in [
            "verdict",
            "findings",
            "energy_j",
            "duration_s",
            "samples",
            "complete",
            "notes",
        ] {
            assert_eq!(by_last[key], by_from[key], "{key} of {path}");
        }
    }
    assert_eq!(by_from["duration_s"], 900.0);
    lab.run("check logs --last 3m").exits(0);
    let exported = lab
        .run("export logs --last 9.5s --format jsonl --samples-only")
        .exits(0);
    assert_eq!(exported.out.lines().count(), 10);
}

#[test]
fn last_takes_any_dated_file_and_says_what_it_lacks() {
    let lab = Story::healthy(1, 3000).lab();
    lab.write("run.gz", gzip(lab.read("run.jsonl")));
    for (arguments, seconds) in [
        ("run.jsonl --last 20", 20),
        ("run.gz --last 20", 20),
        ("run.jsonl --last 2d", 3000),
    ] {
        assert_has(&lab.summary(arguments), json!({"duration_s": seconds}));
    }
    assert_eq!(
        lab.sh("gpu-record summary - --last 20 --format json < run.jsonl")
            .json()["duration_s"],
        20.0
    );
    lab.write("undated.csv", "index, power.draw [W]\n0, 100 W\n0, 100 W\n");
    lab.run("summary undated.csv --last 1m")
        .exits(2)
        .says("needs samples with dates");
    lab.run("summary run.jsonl --last 1m --from 5").exits(2);
}

#[test]
fn what_keep_has_left_is_said() {
    let lab = rotated();
    for number in 1..=9 {
        fs::remove_file(lab.path(&format!("logs/run.jsonl.{number:06}.gz"))).unwrap();
    }
    lab.run("summary logs")
        .says("holds 29m59s of a rotated run, from 2026-09-21 15:43:20 UTC to 2026-09-21 16:13:19 UTC. The 1h30m before that");
    lab.run("check logs --ignore thermal").exits(3);
    lab.run("check logs --ignore thermal --last 1h").exits(3);
    lab.run("check logs --ignore thermal --last 20m").exits(0);
}

#[test]
fn past_an_hour_a_finding_has_its_date() {
    rotated()
        .run("summary logs --from 1h")
        .says("from 1h54m59s (2026-09-21 16:08:19 UTC)");
    let short = spell(100..400, json!({"gpu_throttle_reasons": 0x8})).lab();
    assert!(!short.run("summary run.jsonl").out.contains("UTC"));
}

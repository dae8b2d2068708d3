//! `export --format runs`, and reading its lines in place of the recordings.

use crate::lab::*;
use crate::nights::*;

fn eventful() -> Lab {
    nights(40, |it| Night {
        device: when_new(it >= 30),
        ..Night::usual(it, 4)
            .capped_if(it % 4 == 1 && it > 12)
            .hot_if(it % 11 == 3)
            .slower_if(it >= 22, 0.1)
    })
}

fn when_new(is_new: bool) -> Value {
    json!({"gpu_driver_version": if is_new { "590" } else { "580" }})
}

#[test]
fn a_history_gives_the_same_trend_however_it_was_put_together() {
    let lab = eventful();
    let expected = trend(&lab, "");
    assert!(changes(&expected).contains(&"workload c22".to_owned()));
    lab.sh("for night in nights/*; do gpu-record export $night --format runs >> history; done")
        .exits(0);
    assert!(lab.read("history").lines().all(|line| line.len() < 2500));
    for line in [
        "gpu-record trend history",
        "gpu-record export nights --format runs | gpu-record trend -",
        "sort -r history history | sed 's/$/\\r/' | gzip | gpu-record trend -",
        "(echo '# nights'; sed 's/$/,/' history) | gpu-record trend -",
        "head -n 30 history > old; gpu-record trend old nights/02* nights/03*",
    ] {
        assert_eq!(
            lab.sh(&format!("{line} --format json")).json(),
            expected,
            "{line}"
        );
    }
}

#[test]
fn a_history_gives_the_same_comparison() {
    let lab = eventful();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/samples");
    for (a, b) in [
        ("nights/00*", "nights/02*"),
        ("nights/000.jsonl", "nights/003.jsonl"),
        ("nights/02*", "nights/03*"),
        ("$S/before.jsonl", "$S/after.jsonl"),
        ("$S/clean.jsonl", "$S/overheating.jsonl"),
        ("$S/h200/mixed.jsonl", "$S/h200/neighbour.jsonl"),
        ("$S/h200/mixed-nvidia-smi.csv", "$S/h200/mixed.jsonl"),
    ] {
        lab.sh(&format!(
            "S='{samples}'; rm -rf a b; mkdir a b; cp {a} a; cp {b} b"
        ))
        .exits(0);
        let of_recordings = lab.run("compare a b --format json").json();
        let exported = "for side in a b; do gpu-record export $side --format runs > kept; rm $side/*; mv kept $side; done";
        lab.sh(exported).exits(0);
        assert_eq!(
            lab.run("compare a b --format json").json(),
            of_recordings,
            "{a} {b}"
        );
    }
}

#[test]
fn the_first_releases_history_still_reads() {
    let history = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/format-1/history.jsonl"
    );
    let lab = Lab::bare();
    lab.sh(&format!(
        "head -n 1 '{history}' > a; tail -n 1 '{history}' > b"
    ))
    .exits(0);
    lab.run("compare a b")
        .says("MACHINE")
        .says("The power limit went from 700 W to 450 W");
}

#[test]
fn what_a_history_cannot_do_is_refused_with_the_remedy() {
    let lab = nights(8, |it| Night::usual(it, 1));
    lab.run("export nights --format runs -o history").exits(0);
    for (arguments, reason) in [
        ("summary history", "`trend` and `compare` read it"),
        (
            "trend history --phase measure",
            "export the recordings again with --phase measure",
        ),
        ("trend history --from 2s", "a history has no samples"),
        ("compare history history -o page.html", "no samples to draw"),
        (
            "export nights/000.jsonl --format runs -o history",
            "a history (add to it with >>)",
        ),
    ] {
        lab.run(arguments).exits(2).says(reason);
    }
    lab.sh("head -c 200 history >> history").exits(0);
    lab.run("trend history --fail-on unclear")
        .exits(1)
        .says("Line 9 of history cannot be read");
    lab.run("compare history history")
        .exits(2)
        .says("Remove that line");
}

#[test]
fn no_number_in_a_history_makes_a_panic() {
    let lab = eventful();
    let history = lab.run("export nights --format runs").out;
    for number in ["0", "-1", "1e308", "18446744073709551615"] {
        for key in [
            "duration_s",
            "unix",
            "clock_mhz",
            "tokens",
            "repeats",
            "device",
            "working_share",
        ] {
            let mut text = String::new();
            for (at, line) in history.lines().enumerate() {
                let mut job: Value = line.parse().unwrap();
                if at % 3 == 0 || at > 30 {
                    set_everywhere(&mut job, key, &number.parse().unwrap());
                }
                text += &format!("{job}\n");
            }
            lab.write("history", text);
            let ran = lab.run("trend history -o page.html");
            assert!(
                matches!(ran.code, Some(0 | 2)),
                "{key} {number}: {}",
                ran.err
            );
        }
    }
}

fn set_everywhere(value: &mut Value, key: &str, number: &Value) {
    match value {
        Value::Array(entries) => entries
            .iter_mut()
            .for_each(|it| set_everywhere(it, key, number)),
        Value::Object(entries) => {
            for (name, entry) in entries {
                if name == key {
                    *entry = number.clone();
                }
                set_everywhere(entry, key, number);
            }
        }
        _ => {}
    }
}

#[test]
fn a_night_that_crashed_before_the_phase_reaches_the_history() {
    let lab = nights(8, |it| Night::usual(it, 1));
    let crashed = Night {
        end: json!({"exit_code": 1}),
        ..Night::usual(8, 1)
    };
    lab.write(
        "nights/008.jsonl",
        crashed.text(8).replace("measure", "load"),
    );
    lab.sh("for night in nights/*; do gpu-record export $night --format runs --phase measure >> history; done")
        .exits(0);
    lab.run("trend history --phase measure --fail-on unclear")
        .exits(1)
        .says("008.jsonl, is set aside (failed)");
}

#[test]
fn a_history_without_a_readable_line_is_an_error() {
    let lab = nights(2, |it| Night::usual(it, 1));
    let text = lab.run("export nights --format runs").out;
    lab.write("newer", text.replace("\"format\":1", "\"format\":2"));
    lab.run("trend newer")
        .exits(2)
        .says("needs a newer gpu-record");
    lab.write("edited", text.replace("\"runs\"", "\"gone\""));
    lab.run("trend edited").exits(2).says("is not one that");
}

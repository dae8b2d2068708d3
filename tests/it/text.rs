//! Text fits, and users' text stays text.

use crate::lab::*;
use crate::story::*;
use crate::wrapping::{on_terminal, read_until};

const NASTY: &str = "</script><img src=x onerror=alert(1)>|*b*[l](http://x)\x1b[31m\u{202e}\n# 漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字漢字";

fn nasty() -> Lab {
    let processes = json!([{"pid": 1, "owner": "own"}, {"pid": 2, "owner": "foreign", "name": NASTY, "utilization_pct": 50}]);
    let mut story = Story::new(
        2,
        20,
        |_, _| json!({"gpu_processes": processes, "gpu_throttle_reasons": 0xa4}),
    )
    .phase(3.0, NASTY)
    .count(4.0, json!({NASTY: 1}));
    story.lines[1]["gpu_name"] = json!(NASTY);
    story
        .with(
            "run",
            json!({"host": NASTY, "command": [NASTY.repeat(9)], "labels": {NASTY: NASTY}}),
        )
        .event(2.0, "xid", json!({"message": NASTY}))
        .lab()
}

#[test]
fn text_fits_100_columns_and_steers_no_terminal() {
    let lab = nasty();
    lab.write("other", Story::healthy(1, 9).text());
    for arguments in [
        "summary run.jsonl",
        "check run.jsonl",
        "compare other run.jsonl",
    ] {
        let text = lab.run(arguments).out;
        assert!(
            !text.contains(['\x1b', '\u{202e}']) && text.contains("onerror"),
            "{text}"
        );
        assert!(
            text.lines().all(|line| line
                .chars()
                .map(|c| if matches!(c, '漢' | '字') { 2 } else { 1 })
                .sum::<usize>()
                <= 100),
            "{text}"
        );
    }
}

#[test]
fn markup_is_inert_in_markdown_xml_and_html() {
    let lab = nasty();
    let markdown = lab.run("summary run.jsonl --format markdown").out;
    assert!(
        markdown.contains("\n## ❌ Verdict: invalid")
            && markdown.contains(
                r"&lt;/script&gt;&lt;img src=x onerror=alert(1)&gt;\|\*b\*\[l\](http\://x)"
            ),
        "{markdown}"
    );
    for text in [
        markdown,
        lab.run("check run.jsonl --junit -").out,
        lab.run("report run.jsonl -o -").out,
    ] {
        assert!(text.contains("onerror") && !text.contains("<img") && !text.contains('\x1b'));
    }
}

#[test]
fn colour_is_for_terminals_and_yields_to_no_color() {
    let lab = Story::healthy(1, 9).lab();
    let shown = |variables: &[(&str, &str)]| {
        let (child, mut terminal) = on_terminal(
            lab.program(BINARY).args(["summary", "run.jsonl"]),
            variables,
        );
        let text = read_until(&mut terminal, "Scope");
        finish(child).exits(0);
        text
    };
    let terminal = ("TERM", "xterm");
    assert!(shown(&[terminal]).starts_with("\x1b[1m\x1b[32mVerdict: CLEAN"));
    assert!(!shown(&[terminal, ("NO_COLOR", "1")]).contains('\x1b'));
    assert!(!shown(&[("TERM", "dumb")]).contains('\x1b'));
}

#[test]
fn a_thinned_report_keeps_its_peak_and_stays_small() {
    let rows: String = (0..40_000)
        .map(|second| {
            format!(
                "{}, 0, {}\n",
                1_790_000_000 + second,
                if second == 31_337 {
                    687.5
                } else {
                    f64::from(100 + second % 50)
                }
            )
        })
        .collect();
    let lab = Lab::bare();
    lab.write("log", format!("timestamp, index, power.draw [W]\n{rows}"));
    let page = lab.run("report log -o -").exits(0).out;
    assert!(
        page.contains(",687.5,") && page.len() < 220_000,
        "{} bytes",
        page.len()
    );
}

#[test]
fn no_text_of_a_job_is_a_command_to_a_ci_system() {
    let lab = Story::healthy(1, 10)
        .phase(1.0, "::error::a")
        .count(2.0, json!({"##[error]b": 1, "##vso[task.complete]": 1}))
        .event(
            3.0,
            "clock_step",
            json!({"message": "::stop-commands::c ".repeat(20)}),
        )
        .lab();
    lab.write(
        "::error::d",
        Story::on("beta", START + 99.0, 1, 5, |_, _| json!({})).text(),
    );
    for arguments in [
        "summary run.jsonl",
        "summary run.jsonl --format markdown",
        "summary run.jsonl --format json",
        "compare run.jsonl run.jsonl",
        "summary run.jsonl ::error::d",
    ] {
        let ran = lab.run(arguments).says("error");
        for line in ran.out.lines().chain(ran.err.lines()) {
            let is_command =
                line.trim().starts_with("::") || line.contains("##[") || line.contains("##vso[");
            assert!(!is_command, "{arguments}: {line}");
        }
    }
}

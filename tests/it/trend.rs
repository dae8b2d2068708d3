//! `gpu-record trend`: which steps it finds, what it puts them down to, and its gate.

use crate::lab::*;
use crate::nights::*;

const GATE: &str = "trend nights --fail-on regression";

#[test]
fn a_step_of_the_code_is_placed_between_two_commits_and_a_spike_is_none() {
    let lab = nights(40, |it| {
        Night::usual(it, 4)
            .slower_if(it >= 20, 0.08)
            .slower_if(it == 9 || it == 10, 0.5)
    });
    let found = trend(&lab, "");
    assert_eq!(changes(&found), ["workload c20"]);
    assert_has(
        &found["changes"][0],
        json!({"benchmark": "bench", "phase": "measure", "name": "tokens_per_s", "previous_commit": "c19",
            "unix": 1_791_728_000, "regression": true, "new": false}),
    );
    assert_near(&found["changes"][0]["change_pct"], -8.0, 0.05);
    assert_eq!(list(&found["series"][0]["points"]).len(), 40);
    lab.run("trend nights")
        .says("It was the code, between c19 and c20.")
        .says("▁");
    lab.run("trend nights --format markdown")
        .says("- **code** 2026");
}

#[test]
fn a_pool_and_a_runner_that_goes_bad_are_not_the_code() {
    assert!(changes(&trend(&nights(40, |it| Night::usual(it, 4)), "")).is_empty());
    let is_bad = |it: u32| it % 4 == 1 && it > 20;
    let capped = trend(
        &nights(48, |it| Night::usual(it, 4).capped_if(is_bad(it))),
        "",
    );
    let hot = trend(&nights(48, |it| Night::usual(it, 4).hot_if(is_bad(it))), "");
    for found in [&capped, &hot] {
        assert_eq!(changes(found), ["machine c21"]);
        assert_eq!(found["changes"][0]["hosts"], json!(["gpu1"]));
    }
    assert!(
        capped["changes"][0]["message"]
            .to_string()
            .contains("from 700 W to 450 W")
    );
    assert_eq!(list(&hot["set_aside"]).len(), 7);
    assert_eq!(hot["series"][0]["points"][21]["set_aside"], "thermal");

    for runners in [2, 4] {
        let unseen = nights(48, |it| {
            Night::usual(it, runners).slower_if(it % runners == 1 && it > 20, 0.13)
        });
        let found = changes(&trend(&unseen, ""));
        assert!(found.contains(&"unclear c21".to_owned()), "{found:?}");
        assert!(
            found.iter().all(|change| change.starts_with("unclear")),
            "{found:?}"
        );
    }
}

#[test]
fn a_bad_runner_hides_no_step_of_the_code() {
    let lab = nights(48, |it| {
        Night::usual(it, 4)
            .capped_if(it % 4 == 1 && it > 20)
            .slower_if(it >= 22, 0.07)
    });
    assert_eq!(changes(&trend(&lab, "")), ["machine c21", "workload c22"]);
}

#[test]
fn on_one_runner_the_cause_is_compares() {
    let cause = |after: &dyn Fn(Night) -> Night, gpu: Value| {
        let lab = nights(20, |it| {
            let night = Night {
                gpu: gpu.clone(),
                ..Night::usual(it, 1)
            };
            if it < 10 { night } else { after(night) }
        });
        changes(&trend(&lab, "")).join(", ")
    };
    let computing = json!({"gpu_dram_activity_pct": 2});
    let upgraded = |night: Night| Night {
        device: json!({"gpu_driver_version": "590"}),
        ..night.slower_if(true, 0.1)
    };
    let moved = |night: Night| Night {
        host: "other".into(),
        ..night.slower_if(true, 0.05)
    };
    assert_eq!(
        cause(&|it| it.capped_if(true), computing.clone()),
        "machine c10"
    );
    assert_eq!(cause(&|it| it.capped_if(true), json!({})), "unclear c10");
    assert_eq!(
        cause(&|it| it.capped_if(true).slower_if(true, 0.2), computing),
        "workload c10"
    );
    assert_eq!(cause(&upgraded, json!({})), "unclear c10");
    assert_eq!(cause(&moved, json!({})), "unclear c10");
}

#[test]
fn a_step_without_a_new_commit_is_not_the_code() {
    let lab = nights(20, |it| Night {
        run: json!({"labels": {"commit": "same"}}),
        ..Night::usual(it, 1).slower_if(it >= 10, 0.1)
    });
    assert_eq!(changes(&trend(&lab, "")), ["unclear same"]);
}

#[test]
fn the_gate_fails_for_three_nights_and_not_for_a_gain_or_a_spike() {
    let status = |count, share| {
        let lab = nights(count, |it| Night::usual(it, 4).slower_if(it >= 20, share));
        lab.run(GATE).code
    };
    let statuses = [21, 22, 23, 24, 25, 26, 40].map(|count| status(count, 0.15));
    assert_eq!(statuses, [0, 0, 1, 1, 1, 0, 0].map(Some));
    assert_eq!(status(24, -0.15), Some(0));
}

#[test]
fn what_cannot_be_told_of_the_newest_runs_is_unclear_and_not_the_same() {
    let failed = |it| Night {
        end: json!({"exit_code": u32::from(it == 19)}),
        ..Night::usual(it, 1)
    };
    let noisy = |it| Night::usual(it, 1).slower_if(true, f64::from(it * 7 % 11) * 0.04);
    for (lab, reason) in [
        (
            nights(5, |it| Night::usual(it, 1)),
            "The history is too short: it has 5 runs",
        ),
        (
            nights(20, |it| Night::usual(it, 1).hot_if(it == 19)),
            "019.jsonl, is set aside (thermal)",
        ),
        (nights(20, failed), "is set aside (failed)"),
        (
            nights(20, |it| Night::usual(it, 1).slower_if(it == 19, 0.3)),
            "to tell a step from a spike",
        ),
        (nights(20, noisy), "which can hide a step"),
    ] {
        lab.run(GATE).exits(0).says("Trend: UNCLEAR").says(reason);
        lab.run(&format!("{GATE},unclear")).exits(1);
    }
    let lab = nights(20, |it| Night::usual(it, 1));
    lab.run(&format!("{GATE},unclear"))
        .exits(0)
        .says("Trend: SAME");
    lab.write("nights/020.jsonl", "");
    lab.run(&format!("{GATE},unclear"))
        .exits(1)
        .says("020.jsonl is empty");
}

#[test]
fn benchmarks_are_told_apart_by_label_or_command_but_not_by_a_date() {
    let names = |run: &dyn Fn(u32) -> Value, options| {
        let lab = nights(24, |it| Night {
            run: run(it),
            ..Night::usual(it, 1).slower_if(it % 2 == 1, 0.5)
        });
        let found = trend(&lab, &format!("--score tokens_per_s {options}"));
        assert!(changes(&found).is_empty());
        Vec::from_iter(
            list(&found["series"])
                .iter()
                .map(|series| series["benchmark"].clone()),
        )
    };
    let sized = |it: u32| json!({"command": ["./b", "--out", format!("night-{it}"), "--size", (it % 2).to_string()]});
    let labelled = |key: &str, it: u32| json!({"labels": {key: format!("m{}", it % 2)}});
    assert_eq!(names(&sized, ""), ["b --size 0", "b --size 1"]);
    assert_eq!(names(&|it| labelled("benchmark", it), ""), ["m0", "m1"]);
    assert_eq!(
        names(&|it| labelled("model", it), ""),
        ["bench model=m0", "bench model=m1"]
    );
    assert_eq!(
        names(&|it| labelled("model", it), "--by model"),
        ["m0", "m1"]
    );
    nights(2, |it| Night::usual(it, 1))
        .run("trend nights --by model")
        .exits(2)
        .says("has no label `model`");
}

#[test]
fn a_night_that_never_reached_the_phase_is_set_aside_and_a_misspelt_phase_refused() {
    let lab = nights(10, |it| Night::usual(it, 1));
    let early_end = Night::usual(4, 1).text(4).replace("measure", "load");
    lab.write("nights/004.jsonl", early_end);
    assert_eq!(
        trend(&lab, "--phase measure")["set_aside"][0]["path"],
        "nights/004.jsonl"
    );
    lab.run("trend nights --phase mesure")
        .exits(2)
        .says("there is no phase");
}

#[test]
fn a_summary_of_many_nights_points_to_trend_and_says_that_its_list_is_cut() {
    nights(23, |it| Night::usual(it, 1))
        .run("summary nights")
        .exits(2)
        .says("and 3 more Name one, use `trend` or `compare`, or add --merge");
}

#[test]
fn a_regression_soon_after_another_step_is_still_new() {
    for first_step in [-0.1, 0.1] {
        let lab = nights(26, |it| {
            Night::usual(it, 1)
                .slower_if(it >= 20, first_step)
                .slower_if(it >= 23, 0.4)
        });
        lab.run(GATE).exits(1);
    }
}

#[test]
fn repeats_without_a_commit_do_not_age_each_other() {
    let lab = Lab::bare();
    for number in 0..30 {
        let night = Night {
            run: json!({}),
            ..Night::usual(number, 1).slower_if(number >= 24, 0.3)
        };
        let days = f64::from(number / 6) + f64::from(number % 6) / 100.0;
        lab.write(&format!("nights/{number}.jsonl"), night.text_at(days));
    }
    lab.run(GATE).exits(1);
}

#[test]
fn benchmarks_that_run_at_once_stay_apart_and_ranks_stay_together() {
    let by_command = |name| json!({"command": ["python", format!("{name}.py")]});
    let by_label = |name| json!({"labels": {"model": name}});
    let by_rank = |name| json!({"command": ["./bench", "--node_rank", name]});
    let cases: [(&dyn Fn(&'static str) -> Value, usize); 3] =
        [(&by_command, 2), (&by_label, 2), (&by_rank, 1)];
    for (run, benchmarks) in cases {
        let lab = Lab::bare();
        for number in 0..12 {
            for name in ["0", "1"] {
                let night = Night {
                    host: format!("host{name}"),
                    run: run(name),
                    ..Night::usual(number, 1).slower_if(name == "1" && number >= 9, 0.3)
                };
                lab.write(&format!("nights/{number}-{name}.jsonl"), night.text(number));
            }
        }
        let found = trend(&lab, "--score tokens_per_s");
        assert_eq!(list(&found["series"]).len(), benchmarks);
        assert_eq!(found["regression"], true);
        lab.run("export nights --format runs -o history").exits(0);
        let again = lab.run("trend history --score tokens_per_s --format json");
        assert_eq!(again.json(), found);
    }
}

#[test]
fn a_named_score_that_has_gone_stays_a_doubt() {
    let lab = nights(10, |it| Night::usual(it, 1));
    for number in 10..30 {
        let text = Night::usual(number, 1).text(number);
        lab.write(
            &format!("nights/{number}.jsonl"),
            text.replace("tokens", "items"),
        );
    }
    lab.run(&format!("{GATE},unclear --score tokens_per_s"))
        .exits(1)
        .says("lacks tokens_per_s");
}

#[test]
fn a_misdated_run_retires_no_other_benchmark() {
    let lab = nights(23, |it| Night::usual(it, 1).slower_if(it >= 20, 0.3));
    let other = Night {
        run: json!({"command": ["./other"]}),
        ..Night::usual(0, 1)
    };
    lab.write("nights/other.jsonl", other.text(400));
    lab.run(GATE).exits(1);
}

#[test]
fn the_busiest_runner_going_bad_is_not_the_code() {
    for (count, turn) in [(35, 3), (36, 5), (60, 5)] {
        let lab = nights(count, |it| {
            let is_busiest = it % turn != 2;
            Night {
                host: format!("gpu{}", u32::from(!is_busiest)),
                ..Night::usual(it, 1).slower_if(is_busiest && it >= 30, 0.2)
            }
        });
        let found = trend(&lab, "--score tokens_per_s");
        assert_eq!(changes(&found), ["unclear c30"]);
        assert_eq!(found["changes"][0]["hosts"], json!(["gpu0"]));
    }
}

#[test]
fn a_commit_that_ran_twice_at_the_old_speed_is_not_blamed() {
    let lab = nights(20, |it| Night {
        run: json!({"labels": {"commit": if it < 10 { "a" } else { "b" }}}),
        ..Night::usual(it, 1).slower_if(it >= 12, 0.2)
    });
    assert_eq!(changes(&trend(&lab, "")), ["unclear b"]);
}

#[test]
fn a_step_that_comes_with_other_arguments_says_so() {
    let lab = nights(20, |it| Night {
        run: json!({"command": ["./b", format!("night-{it}"), "--batch", if it < 10 { "32" } else { "8" }]}),
        ..Night::usual(it, 1).slower_if(it >= 10, 0.2)
    });
    let message = trend(&lab, "")["changes"][0]["message"].to_string();
    assert!(
        message.contains("has `--batch 8` in place of `--batch 32`"),
        "{message}"
    );
}

//! A pass needs evidence: of the load, and of each reading for nine tenths of it.

use std::ops::Range;

use crate::lab::*;
use crate::story::*;

/// 100 s of one GPU, with `keys` null during `seconds`.
fn lacking(keys: &[&str], seconds: Range<u32>) -> Story {
    let nulls = Value::from_iter(keys.iter().map(|&key| (key, Value::Null)));
    Story::new(1, 100, |second, _| {
        when(seconds.contains(&second), nulls.clone())
    })
}

fn check(story: &Story, options: &str) -> Ran {
    story.lab().run(&format!("check run.jsonl {options}"))
}

#[test]
fn a_requirement_needs_its_metric_for_nine_tenths_of_the_load() {
    for (key, bound) in [
        ("gpu_temperature_c", "max<85"),
        ("gpu_power_limit_mw", "min>0"),
        ("host_cpu_utilization_pct", "max<50"),
    ] {
        let options = format!("--require {key}.{bound}");
        check(&lacking(&[key], 91..101), &options).exits(0);
        check(&lacking(&[key], 90..101), &options)
            .exits(3)
            .says("only 89 %");
        check(&lacking(&[key], 0..50), &options).exits(3);
    }
    // What was seen is enough to fail.
    let dead = lacking(&["gpu_temperature_c"], 1..101);
    check(&dead, "--require gpu_temperature_c.max<60").exits(1);
}

#[test]
fn a_counter_needs_only_its_ends() {
    let options = "--require gpu_energy_mj.total<6e7";
    check(&lacking(&["gpu_energy_mj"], 20..80), options).exits(0);
    check(&lacking(&["gpu_energy_mj"], 50..101), options).exits(3);
    check(&lacking(&["gpu_energy_mj"], 0..50), options).exits(3);
}

#[test]
fn a_reading_that_is_missing_only_at_idle_is_not_missed() {
    let story = Story::new(1, 100, |second, _| {
        let asleep = json!({"gpu_utilization_pct": 0, "gpu_power_mw": 60_000, "gpu_temperature_c": null, "gpu_throttle_reasons": null});
        when(second > 30, asleep)
    });
    check(
        &story,
        "--require gpu_temperature_c.max<85 --fail-on thermal",
    )
    .exits(0);
}

#[test]
fn a_rule_that_looked_in_part_says_for_how_much() {
    for (key, rule) in [
        ("gpu_clock_sm_mhz", "low-clock"),
        ("gpu_power_mw", "stall"),
        ("gpu_power_limit_mw", "settings-changed"),
        ("gpu_memory_used_bytes", "memory-pressure"),
    ] {
        let story = lacking(&[key], 41..101);
        let summary = story.summary("");
        assert!(not_checked(&summary, rule).contains("only 40 %"), "{rule}");
        check(&story, &format!("--fail-on {rule}")).exits(3);
        check(&story, "").exits(0);
        check(&Story::healthy(1, 100), &format!("--fail-on {rule}")).exits(0);
    }
    let listed_until = |last: u32| {
        let list = |second| {
            if second <= last {
                json!([])
            } else {
                Value::Null
            }
        };
        Story::new(
            1,
            100,
            |second, _| json!({"gpu_processes": list(second), "gpu_memory_used_bytes": 0}),
        )
    };
    check(&listed_until(40), "--fail-on foreign-process")
        .exits(3)
        .says("only 40 %");
    check(&listed_until(100), "--fail-on foreign-process").exits(0);
}

#[test]
fn heat_does_not_hide_behind_a_missing_or_stuck_utilization() {
    let hot =
        json!({"gpu_throttle_reasons": 0x20, "gpu_clock_sm_mhz": 900, "gpu_temperature_c": 88});
    for utilization in [json!(0), Value::Null] {
        for power_mw in [json!(650_000), json!(200_000), Value::Null] {
            let story = Story::new(1, 60, |second, _| {
                let load = json!({"gpu_utilization_pct": utilization, "gpu_power_mw": power_mw, "gpu_energy_mj": null});
                merged(load, when(second > 20, hot.clone()))
            });
            let summary = story.summary("");
            assert_eq!(
                findings(&summary)[0],
                "thermal:invalid@0",
                "{utilization} {power_mw}"
            );
        }
    }
}

#[test]
fn a_gpu_that_a_process_only_keeps_awake_is_not_at_work() {
    // As an H200 does: 79 W at rest, 122 W awake, and here a limit of 200 W.
    let story = Story::new(1, 60, |second, _| {
        let power_mw = if second < 5 { 79_000 } else { 122_000 };
        json!({"gpu_utilization_pct": 0, "gpu_power_mw": power_mw, "gpu_power_limit_mw": 200_000})
    });
    assert_eq!(
        story.summary("")["unknown_reasons"],
        json!(["no GPU worked"])
    );
}

#[test]
fn without_utilization_a_fallen_clock_is_idling_only_if_flagged_so() {
    let ending_with = |reasons: u32| {
        let story = Story::new(1, 100, |second, _| {
            let fallen = json!({"gpu_clock_sm_mhz": 345, "gpu_power_mw": 80_000, "gpu_throttle_reasons": reasons});
            merged(
                json!({"gpu_utilization_pct": null}),
                when(second > 50, fallen),
            )
        });
        story.summary("")["verdict"].take()
    };
    assert_eq!(ending_with(0x1), "clean");
    assert_eq!(ending_with(0x0), "unknown");
}

fn throttled_column(story: Story) -> Vec<String> {
    let text = story.lab().run("summary run.jsonl").exits(0).out;
    let rows = text
        .lines()
        .filter(|line| line.contains(" GiB  ") && line.contains(" kJ"));
    rows.map(|row| row.rsplit("  ").next().unwrap().to_owned())
        .collect()
}

#[test]
fn the_table_agrees_with_the_flags_and_the_verdict() {
    let idle = json!({"gpu_utilization_pct": 0, "gpu_power_mw": 70_000});
    let gpus = [
        json!({}),
        json!({"gpu_throttle_reasons": 0x10}),
        merged(idle.clone(), json!({"gpu_throttle_reasons": 0x24})),
        merged(idle, json!({"gpu_throttle_reasons": null})),
    ];
    let story = Story::new(4, 20, |_, gpu| gpus[gpu as usize].clone());
    assert_eq!(story.summary("")["verdict"], "clean");
    assert_eq!(
        throttled_column(story),
        ["no", "sync boost", "not under load", "idle"]
    );
    assert_eq!(
        throttled_column(lacking(&["gpu_throttle_reasons"], 50..101)),
        ["unknown"]
    );
}

#[test]
fn the_hardware_stepping_in_counts_even_if_utilization_drops_with_it() {
    let struck = |reasons: u32, watts: u32| {
        let keys = json!({"gpu_throttle_reasons": reasons, "gpu_utilization_pct": 0, "gpu_power_mw": watts * 1000, "gpu_temperature_c": 92});
        spell(100..201, keys)
    };
    assert_finds(struck(0x48, 280), &["thermal:invalid@0"]);
    assert_finds(struck(0x88, 280), &["hardware-slowdown:invalid@0"]);
    assert_finds(struck(0x88, 70), &[]);
}

#[test]
fn flags_alone_are_no_answer_from_a_gpu_whose_gauges_have_died() {
    let gauges = [
        "gpu_utilization_pct",
        "gpu_power_mw",
        "gpu_clock_sm_mhz",
        "gpu_temperature_c",
    ];
    check(&lacking(&gauges, 95..101), "")
        .exits(3)
        .says("no full reading after 01:34");
    check(&lacking(&gauges, 95..100), "").exits(0);
}

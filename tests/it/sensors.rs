//! A number that the other readings rule out is not believed.

use crate::lab::*;
use crate::story::*;

/// 100 s at 500 W, with a counter that gains `watts(second)`.
fn counting(watts: impl Fn(u32) -> u32) -> Story {
    Story::new(1, 100, |second, _| {
        let joules: u32 = (1..=second).map(&watts).sum();
        json!({"gpu_energy_mj": f64::from(joules) * 1e3})
    })
}

fn without(key: &str, story: Story) -> Story {
    story.with("sample", json!({key: null}))
}

#[track_caller]
fn assert_corrected(story: Story, source: &str) {
    let summary = story.phase(0.0, "first").phase(45.0, "second").summary("");
    assert_eq!(findings(&summary), ["sensor:info@0"]);
    assert_has(
        &summary["gpus"][0],
        json!({"energy_j": 50_000.0, "energy_source": source}),
    );
    assert_near(&summary["phases"][0]["energy_j"], 22_500.0, 1e-9);
    assert_near(&summary["phases"][1]["energy_j"], 27_500.0, 1e-9);
    assert_eq!(summary["gpus"][0]["metrics"].get("gpu_energy_mj"), None);
}

#[test]
fn power_stands_in_for_a_counter_that_is_wrong_throughout() {
    for watts in [0, 1, 300, 700, 1500, 3000] {
        assert_corrected(counting(|_| watts), "integrated");
    }
}

#[test]
fn and_for_each_stretch_in_which_it_is_wrong() {
    for watts in [0, 2000] {
        for seconds in [1..20, 43..47, 68..101] {
            let story = counting(|second| {
                if seconds.contains(&second) {
                    watts
                } else {
                    500
                }
            });
            assert_corrected(story, "counter");
        }
    }
}

#[test]
fn a_sound_counter_is_believed_whatever_its_steps() {
    for story in [
        counting(|_| 540),
        counting(|second| if second % 4 == 0 { 2160 } else { 0 }),
    ] {
        assert_has(
            &story.summary(""),
            json!({"energy_j": 54_000.0, "findings": []}),
        );
    }
}

#[test]
fn a_counter_may_see_bursts_that_the_samples_miss() {
    let resting = json!({"gpu_power_mw": 100_000, "gpu_utilization_pct": 30});
    let with_peaks = merged(resting.clone(), json!({"gpu_power_peak_mw": 690_000}));
    let summary = counting(|_| 300).with("sample", with_peaks).summary("");
    assert_has(&summary, json!({"energy_j": 30_000.0, "findings": []}));

    // The whole job ran between the only two samples.
    let mut two_ticks = counting(|_| 600)
        .with("sample", resting)
        .without(|line| line["seq"].as_u64().is_some_and(|seq| seq % 100 != 0));
    two_ticks.lines[0]["interval_s"] = json!(3600);
    assert_eq!(two_ticks.summary("")["energy_j"], 60_000.0);
}

#[test]
fn where_neither_source_is_believable_there_is_no_energy() {
    for watts in [0, 3000] {
        for power_mw in [Value::Null, json!(0), json!(5_000_000)] {
            let story = counting(|_| watts).with("sample", json!({"gpu_power_mw": power_mw}));
            let summary = story.summary("");
            assert_eq!(summary["energy_j"], Value::Null, "{watts} {power_mw}");
            assert_eq!(findings(&summary), ["sensor:info@0"]);
        }
    }
    let freezes = without(
        "gpu_power_mw",
        counting(|second| if second > 60 { 0 } else { 500 }),
    );
    assert_has(
        &freezes.summary("")["gpus"][0],
        json!({"energy_j": 30_000.0, "covered_s": 60.0}),
    );
}

#[test]
fn the_counter_stands_in_for_power_that_cannot_be() {
    for power_mw in [0, 5_880_000] {
        let summary = counting(|_| 500)
            .with("sample", json!({"gpu_power_mw": power_mw}))
            .summary("");
        assert_eq!(findings(&summary), ["sensor:info@0"]);
        assert_eq!(summary["energy_j"], 50_000.0);
        assert_eq!(summary["gpus"][0]["metrics"].get("gpu_power_mw"), None);
    }
}

#[test]
fn a_driver_that_answers_with_zeros_has_read_nothing() {
    let zeros = json!({"gpu_temperature_c": 0, "gpu_power_mw": 0, "gpu_clock_sm_mhz": 0, "gpu_utilization_pct": 0,
        "gpu_memory_utilization_pct": 0, "gpu_memory_used_bytes": 0, "gpu_memory_total_bytes": 0, "gpu_power_limit_mw": 0});
    let story = spell(0..201, zeros);
    let summary = story.summary("");
    assert_has(
        &summary,
        json!({"energy_j": null, "unknown_reasons": ["GPU 0 gave no reading"]}),
    );
    assert!(findings(&summary).contains(&"sensor:info@0".to_owned()));
    story
        .lab()
        .run("check run.jsonl --require gpu_temperature_c.max<85")
        .exits(3);
}

#[test]
fn activity_of_0_at_full_utilization_is_left_out_unless_the_gpu_may_be_copying() {
    let active = |from: u32, later: Value| {
        let story = Story::new(1, 100, |second, _| {
            let alive = json!({"gpu_sm_activity_pct": 90, "gpu_dram_activity_pct": 20});
            let dead = json!({"gpu_sm_activity_pct": 0, "gpu_dram_activity_pct": 0});
            if second < from {
                alive
            } else {
                merged(dead, later.clone())
            }
        });
        story.summary("")
    };
    let dead = active(40, json!({}));
    assert_eq!(findings(&dead), ["sensor:info@0"]);
    assert_eq!(
        dead["gpus"][0]["metrics"]["gpu_sm_activity_pct"]["min"],
        90.0
    );
    for copying in [
        json!({"gpu_dram_activity_pct": 1.1}),
        json!({"gpu_power_mw": 129_000}),
    ] {
        assert_eq!(active(40, copying)["findings"], json!([]));
    }
}

#[test]
fn a_recording_finds_out_a_fast_counter_and_believes_one_that_moves_in_steps() {
    for (keys, expected, source) in [
        (
            json!({"energy_scale": 4}),
            vec!["sensor:info@0"],
            "integrated",
        ),
        (json!({"energy_step_s": 0.1}), vec![], "counter"),
    ] {
        let lab = Lab::with([merged(working(1), keys)]);
        lab.record("", "sleep 2.5").exits(0);
        let summary = lab.summary("run.jsonl");
        let mut found = findings(&summary);
        found.retain(|finding| finding.starts_with("sensor"));
        assert_eq!(found, expected);
        assert_eq!(summary["gpus"][0]["energy_source"], source);
        // A busy machine can hold up a reading. Made-up recordings test the exact figure.
        assert_near(
            &summary["energy_j"],
            500.0 * summary["duration_s"].as_f64().unwrap(),
            0.3,
        );
    }
}

#[test]
fn a_counter_that_was_found_wrong_is_not_believed_again_because_bursts_could_hide_it() {
    let watts = |second: u32| if second <= 30 { 400 } else { 100 };
    let story = Story::new(1, 100, |second, _| {
        let joules: u32 = (1..=second).map(watts).sum();
        json!({"gpu_power_mw": watts(second) * 1000, "gpu_power_peak_mw": 600_000, "gpu_energy_mj": joules * 3000})
    });
    assert_eq!(story.summary("--from 40s")["energy_j"], 6000.0);
}

#[test]
fn power_over_the_limit_does_not_overrule_a_possible_counter() {
    for watts in [1000, 2000] {
        let story = counting(|_| 500).with("sample", json!({"gpu_power_mw": watts * 1000}));
        assert_eq!(story.summary("")["energy_j"], 50_000.0);
    }
}

#[test]
fn a_few_long_intervals_at_work_are_enough_to_find_out_a_counter() {
    let mut story = counting(|_| 700)
        .with("sample", json!({"gpu_power_mw": 200_000}))
        .without(|line| line["seq"].as_u64().is_some_and(|seq| seq % 20 != 0));
    story.lines[0]["interval_s"] = json!(20);
    assert_eq!(story.summary("")["energy_j"], 20_000.0);
}

#[test]
fn a_counter_with_long_steps_gives_a_phase_the_same_energy_alone_as_in_the_table() {
    let story = counting(|second| if second % 10 == 0 { 5200 } else { 0 })
        .phase(0.0, "first")
        .phase(42.0, "short")
        .phase(45.0, "last");
    assert_near(&story.summary("")["phases"][1]["energy_j"], 1560.0, 1e-9);
    assert_near(&story.summary("--phase short")["energy_j"], 1560.0, 1e-9);
}

#[test]
fn a_clock_of_0_at_work_is_no_reading() {
    let summary = spell(100..201, json!({"gpu_clock_sm_mhz": 0})).summary("");
    assert_eq!(findings(&summary), ["sensor:info@0"]);
    assert!(not_checked(&summary, "low-clock").contains("only 49 %"));
}

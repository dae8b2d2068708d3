//! The clock and the link, judged without any flag.

use crate::lab::*;
use crate::story::*;

const LOW: &[&str] = &["low-clock:suspect@0"];

fn at(clock_mhz: u32, watts: u32) -> Value {
    json!({"gpu_clock_sm_mhz": clock_mhz, "gpu_power_mw": watts * 1000, "gpu_temperature_c": 55})
}

fn unflagged(story: Story) -> Story {
    story.with("sample", json!({"gpu_throttle_reasons": null}))
}

#[test]
fn a_fall_counts_wherever_it_lies() {
    for seconds in [0..40, 80..100, 120..201] {
        assert_finds(spell(seconds.clone(), at(1400, 300)), LOW);
        assert_finds(unflagged(spell(seconds, at(1400, 300))), LOW);
    }
    spell(80..120, at(900, 200)).lab().run("summary run.jsonl").says(
        "GPU 0 worked for 40s from 01:20 at 900 MHz, against 1965 otherwise. That can have cost up to 11 % of its throughput",
    );
    assert_finds(spell(80..100, at(1650, 400)), &[]);
    assert_finds(spell(80..88, at(900, 200)), &[]);
}

#[test]
fn a_fall_counts_under_a_part_load_too() {
    let part_load = |percent: u32, clock_mhz| {
        merged(at(clock_mhz, 150), json!({"gpu_utilization_pct": percent}))
    };
    assert_finds(spell(0..201, part_load(55, 300)), LOW);
    assert_finds(spell(100..201, part_load(70, 1000)), LOW);
    assert_finds(spell(100..201, part_load(70, 1500)), &[]);
    assert_finds(spell(100..201, part_load(30, 300)), &[]);
    let amd = spell(0..201, part_load(55, 300)).with("device", json!({"gpu_vendor": "amd"}));
    assert_finds(amd, &[]);
}

#[test]
fn a_heavier_kernel_at_the_cap_is_no_fall() {
    let capped = merged(at(1200, 695), json!({"gpu_throttle_reasons": 4}));
    assert_finds(spell(100..201, capped.clone()), &["power-cap:info@0"]);
    let bare =
        unflagged(spell(100..201, capped)).with("sample", json!({"gpu_power_limit_mw": null}));
    assert_finds(bare, &[]);
    // A cap cannot hold a GPU at a tenth of its limit.
    let stuck = merged(at(300, 70), json!({"gpu_throttle_reasons": 4}));
    assert_finds(
        spell(100..160, stuck),
        &["low-clock:suspect@0", "power-cap:info@0"],
    );
}

#[test]
fn a_clock_that_lags_behind_bursts_is_no_fall() {
    let bursts = Story::new(1, 600, |second, _| match second % 10 {
        0..5 => merged(at(345, 80), json!({"gpu_utilization_pct": 0})),
        5 => at(600, 200),
        _ => json!({}),
    });
    assert_finds(bursts, &[]);
}

#[test]
fn a_lock_is_no_fall() {
    assert_finds(
        spell(
            100..201,
            merged(at(900, 200), json!({"gpu_throttle_reasons": 2})),
        ),
        &[],
    );
    let lock = json!({"gpu_index": 0, "key": "gpu_clock_locked_mhz", "code": 600});
    assert_finds(
        spell(0..201, at(600, 150)).event(0.0, "setting_changed", lock),
        &[],
    );
}

#[test]
fn a_clock_that_is_low_from_the_start_counts_sooner_where_no_cap_can_be_blamed() {
    assert_finds(spell(0..201, at(900, 200)), LOW);
    assert_finds(spell(0..201, at(1100, 200)), &[]);
    assert_finds(unflagged(spell(0..201, at(900, 200))), &[]);
}

/// At the cap, under the limit that `watts` gives for each second.
fn under_limits(watts: impl Fn(u32) -> u32) -> Story {
    let story = Story::new(1, 200, |second, _| {
        let limit = json!({"gpu_power_limit_mw": watts(second) * 1000, "gpu_throttle_reasons": 4});
        merged(at(watts(second) * 5 / 2, watts(second)), limit)
    });
    story.with("device", json!({"gpu_power_limit_default_mw": null}))
}

#[test]
fn a_swept_limit_is_a_changed_setting_and_a_dynamic_one_is_only_said() {
    let swept = ["settings-changed:suspect@0", "power-cap:info@0"];
    assert_finds(
        under_limits(|second| if second < 170 { 200 } else { 700 }),
        &swept,
    );
    assert_finds(under_limits(|second| 700 - second / 40 * 100), &swept);
    let dynamic = ["settings-changed:info@0", "power-cap:info@0"];
    assert_finds(under_limits(|second| 560 + second / 20 % 2 * 140), &dynamic);
    let laptop = under_limits(|second| if second < 50 { 400 } else { 700 })
        .with("device", json!({"gpu_name": "Simulated Laptop GPU"}));
    laptop
        .lab()
        .run("summary run.jsonl")
        .says("power limit of 400 W to 700 W");
    assert_finds(laptop, &dynamic);
}

#[test]
fn a_limit_that_the_work_never_felt_is_only_said() {
    let light = Story::new(
        1,
        200,
        |second, _| json!({"gpu_power_mw": 250_000, "gpu_power_limit_mw": if second < 100 { 700_000 } else { 600_000 }}),
    );
    assert_finds(light, &["settings-changed:info@0"]);
}

#[test]
fn hot() {
    let hot = |keys: Value| {
        let slow = json!({"gpu_temperature_c": 87, "gpu_clock_sm_mhz": 1300});
        spell(0..201, merged(slow, keys))
    };
    assert_finds(unflagged(hot(json!({}))), &["hot:suspect@0"]);
    assert_finds(hot(json!({})), &["hot:suspect@0"]);
    assert_finds(
        hot(json!({"gpu_throttle_reasons": 4})),
        &["power-cap:info@0"],
    );
    assert_finds(unflagged(hot(json!({"gpu_temperature_c": 80}))), &[]);
    assert_finds(unflagged(hot(json!({"gpu_clock_sm_mhz": 1800}))), &[]);
    assert_finds(
        unflagged(hot(json!({"gpu_hotspot_temperature_c": 87}))),
        &[],
    );
    assert_finds(
        unflagged(hot(json!({"gpu_power_mw": 690_000}))),
        &["power-cap:info@0"],
    );
    let low_limit = unflagged(hot(json!({"gpu_temperature_c": 80})))
        .with("device", json!({"gpu_temperature_slowdown_c": 83}));
    assert_finds(low_limit, &["hot:suspect@0"]);
}

/// The link is read every 5 s.
fn linked(state: impl Fn(u32) -> (u32, u32), other_keys: impl Fn(u32) -> Value) -> Story {
    let story = Story::new(1, 200, |second, _| {
        let (generation, lanes) = state(second);
        let link = json!({"gpu_pcie_generation": generation, "gpu_pcie_lanes": lanes});
        merged(other_keys(second), when(second % 5 == 0, link))
    });
    story.with(
        "device",
        json!({"gpu_pcie_max_generation": 5, "gpu_pcie_max_lanes": 16}),
    )
}

#[test]
fn pcie_link() {
    let busy = |_| json!({});
    let from_100 = |state| move |second| if second < 100 { (5, 16) } else { state };
    for state in [(5, 8), (4, 16), (1, 4)] {
        assert_finds(linked(from_100(state), busy), &["pcie-link:suspect@0"]);
    }
    let idle = |second| {
        when(
            second >= 100,
            json!({"gpu_utilization_pct": 0, "gpu_power_mw": 70_000}),
        )
    };
    assert_finds(linked(from_100((1, 16)), idle), &[]);
    assert_finds(
        linked(|second| if second == 0 { (1, 16) } else { (5, 16) }, busy),
        &[],
    );
    assert_finds(linked(|_| (1, 16), busy), &["pcie-link:suspect@0"]);
    assert_finds(linked(|_| (5, 8), busy), &["pcie-link:info@0"]);

    let lab = linked(from_100((1, 4)), busy).lab();
    lab.run("check run.jsonl --fail-on pcie-link")
        .exits(1)
        .says("at generation 1 x4, down from generation 5 x16");
    lab.run("check run.jsonl --fail-on pcie-link --to 90s")
        .exits(0);
}

fn without_limit(story: Story) -> Story {
    story.with("sample", json!({"gpu_power_limit_mw": null}))
}

#[test]
fn a_cap_explains_only_so_much() {
    let capped =
        |clock_mhz, watts| merged(at(clock_mhz, watts), json!({"gpu_throttle_reasons": 4}));
    let low_and_capped = ["low-clock:suspect@0", "power-cap:info@0"];
    assert_finds(spell(100..160, capped(500, 700)), &low_and_capped);
    assert_finds(
        without_limit(spell(100..160, capped(1000, 150))),
        &low_and_capped,
    );
    // Its flag comes and goes.
    let heavy = Story::new(1, 200, |second, _| {
        let flag = json!({"gpu_throttle_reasons": if second % 3 == 2 { 0 } else { 4 }});
        when(second >= 60, merged(at(900, 690), flag))
    });
    assert_finds(without_limit(heavy), &["power-cap:info@0"]);
}

#[test]
fn short_pauses_do_not_hide_a_fall() {
    let story = Story::new(1, 200, |second, _| {
        let pause = json!({"gpu_utilization_pct": 0, "gpu_power_mw": 90_000});
        merged(
            when((60..120).contains(&second), at(300, 100)),
            when(second % 2 == 1, pause),
        )
    });
    assert_finds(story, LOW);
}

#[test]
fn a_gpu_at_rest_that_reads_as_working_has_no_low_clock() {
    let cold = merged(
        at(210, 60),
        json!({"gpu_utilization_pct": 100, "gpu_memory_used_bytes": 0}),
    );
    assert_finds(spell(0..50, cold), &[]);
    assert_finds(
        spell(
            0..50,
            merged(at(210, 40), json!({"gpu_utilization_pct": 55})),
        ),
        &[],
    );
}

#[test]
fn without_a_top_clock_only_a_crawl_counts() {
    let unknown_top = |clock_mhz| {
        spell(0..201, at(clock_mhz, 300)).with("device", json!({"gpu_clock_sm_max_mhz": null}))
    };
    assert_finds(unknown_top(200), LOW);
    assert_finds(unknown_top(700), &[]);
}

#[test]
fn a_window_is_held_against_what_the_gpu_could_do_before_it() {
    let clock = spell(50..201, at(1200, 300)).phase(100.0, "measure");
    assert_eq!(findings(&clock.summary("--phase measure")), LOW);
    assert_eq!(clock.summary("--to 45s")["findings"], json!([]));
    let link = linked(
        |second| if second < 50 { (5, 16) } else { (5, 4) },
        |_| json!({}),
    );
    assert_eq!(
        findings(&link.summary("--from 100s")),
        ["pcie-link:suspect@0"]
    );
}

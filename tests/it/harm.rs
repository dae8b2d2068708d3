//! A finding's level follows what it can have cost, and one cause is told once.

use crate::lab::*;
use crate::story::*;

fn hot() -> Value {
    json!({"gpu_throttle_reasons": 0x20, "gpu_clock_sm_mhz": 1400, "gpu_temperature_c": 88})
}

/// Three days with a sample every 30 s, and `keys` for `minutes` of them.
fn days(minutes: u32, keys: Value) -> Story {
    let mut story = Story::new(1, 8640, |tick, _| {
        let time = json!({"elapsed_s": tick * 30, "unix": START + f64::from(tick * 30), "gpu_energy_mj": null});
        merged(
            time,
            when((4000..4000 + minutes * 2).contains(&tick), keys.clone()),
        )
    });
    story.lines[0]["interval_s"] = json!(30);
    story
}

#[test]
fn minutes_of_heat_in_days_cost_little() {
    assert_finds(days(2, hot()), &["thermal:info@0"]);
    assert_finds(days(60, hot()), &["thermal:suspect@0"]);
    assert_finds(days(300, hot()), &["thermal:invalid@0"]);
    let summary = days(2, hot()).summary("--from 119900s --to 120200s");
    assert_eq!(findings(&summary), ["thermal:invalid@0"]);
}

#[test]
fn so_does_a_short_visitor_but_a_power_brake_stays_a_fault() {
    let visitor = json!({"gpu_processes": [{"pid": 7, "owner": "own"}, {"pid": 9, "owner": "foreign", "utilization_pct": 50}]});
    assert_finds(days(2, visitor.clone()), &["foreign-process:info@0"]);
    assert_finds(days(60, visitor), &["foreign-process:invalid@0"]);
    assert_finds(
        days(2, json!({"gpu_throttle_reasons": 0x88})),
        &["hardware-slowdown:invalid@0"],
    );
}

#[test]
fn a_flag_that_cost_no_clock_is_never_invalid() {
    let flagged = |clock_mhz: u32, celsius: u32| {
        let keys = json!({"gpu_throttle_reasons": 0x20, "gpu_clock_sm_mhz": clock_mhz, "gpu_temperature_c": celsius});
        spell(0..201, keys)
    };
    assert_finds(flagged(1980, 86), &["thermal:info@0"]);
    assert_finds(flagged(1800, 60), &["thermal:suspect@0"]);
    assert_finds(flagged(1800, 86), &["thermal:invalid@0"]);
    // The memory can be too hot while the core is cool.
    assert_finds(flagged(1200, 60), &["thermal:invalid@0"]);
}

#[test]
fn a_flag_that_flickers_on_a_slow_gpu_does_not_pass_for_harmless() {
    let flickering = |from: u32| {
        Story::new(1, 200, move |second, _| {
            let flag = json!({"gpu_throttle_reasons": second % 2 * 0x20});
            when(second >= from, merged(hot(), flag))
        })
    };
    assert_eq!(flickering(0).summary("")["verdict"], "suspect");
    assert_eq!(flickering(10).summary("")["verdict"], "invalid");
}

#[test]
fn a_flag_that_also_shows_at_idle_on_a_cool_card_proves_nothing() {
    let laptop = |work: Value| {
        let story = Story::new(1, 100, |second, _| {
            let idle =
                json!({"gpu_utilization_pct": 0, "gpu_power_mw": 50_000, "gpu_temperature_c": 45});
            let load = if second < 10 { idle } else { work.clone() };
            merged(
                load,
                json!({"gpu_throttle_reasons": 0x20, "gpu_thermal_throttle_ms": second * 1000}),
            )
        });
        story.phase(20.0, "measure")
    };
    let cool = || laptop(json!({"gpu_clock_sm_mhz": 1300}));
    assert_finds(cool(), &["thermal:info@0"]);
    assert_eq!(
        findings(&cool().summary("--phase measure")),
        ["thermal:info@0"]
    );
    assert_finds(laptop(hot()), &["thermal:suspect@0"]);
    assert_finds(
        laptop(json!({"gpu_clock_sm_mhz": 400})),
        &["low-clock:suspect@0", "thermal:info@0"],
    );
}

#[test]
fn one_sample_of_heat_has_no_length() {
    Story::new(1, 0, |_, _| hot())
        .lab()
        .run("summary run.jsonl")
        .says("slowed by heat in its only sample under load: 1400 MHz of its top 1980");
}

#[test]
fn one_cause_is_told_once() {
    let sagging = merged(hot(), json!({"gpu_power_mw": 400_000}));
    let story = Story::new(3, 200, |second, gpu| {
        when(gpu == 2 && second > 50, sagging.clone())
    });
    let summary = story.summary("");
    assert_eq!(
        findings(&summary),
        [
            "thermal:invalid@2",
            "straggler:info@2",
            "clock-drift:info@2"
        ]
    );
    assert_has(
        &summary["findings"][0],
        json!({"gpu_uuid": "GPU-alpha-2", "from_s": 50.0, "from_unix": START + 50.0}),
    );
    let lab = story.lab();
    let told = lab
        .run("summary run.jsonl")
        .says("(thermal, straggler, clock-drift)");
    assert_eq!(told.out.matches("GPU 2").count(), 1, "{}", told.out);
    lab.run("check run.jsonl --fail-on straggler").exits(1);
}

#[test]
fn a_little_heat_does_not_explain_a_straggler() {
    let story = Story::new(3, 200, |second, gpu| {
        let slow = json!({"gpu_clock_sm_mhz": 1600});
        when(
            gpu == 2,
            merged(slow, when((50..56).contains(&second), hot())),
        )
    });
    assert_finds(story, &["thermal:suspect@2", "straggler:suspect@2"]);
}

#[test]
fn what_the_cap_costs_a_cool_card_is_not_laid_to_heat() {
    let story = Story::new(1, 200, |second, _| {
        let reasons = if second % 3 == 0 { 0x24 } else { 0x4 };
        when(
            second > 60,
            json!({"gpu_throttle_reasons": reasons, "gpu_clock_sm_mhz": 1500, "gpu_power_mw": 690_000}),
        )
    });
    assert_finds(story, &["thermal:info@0", "power-cap:info@0"]);
}

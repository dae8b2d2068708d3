//! Was it the code or the machine? Each cause is weighed against the change.

use crate::lab::*;
use crate::sides::*;
use crate::story::*;

/// Records both runs on the stand-in. Each reports the time that its simulated work would take.
fn staged(b_machine: Value, b_seconds: f64) -> Ran {
    let lab = Lab::bare();
    let computing =
        json!({"dram_activity_pct": 2, "processes": [{"memory_mib": 900, "utilization": 90}]});
    for (name, machine, seconds) in [("a", json!({}), 10.0), ("b", b_machine, b_seconds)] {
        let side = Lab::with([merged(merged(working(1), computing.clone()), machine)]);
        // Stamped before the run's start, so that it is inside the window below.
        side.record(
            "-i 150ms --metrics -pressure",
            &format!("gpu-record mark @$(($(date +%s) - 60)) result.seconds={seconds}; ticks 15"),
        )
        .exits(0);
        // Other tests keep this machine's CPUs busy, so their readings get keys that mean nothing.
        lab.write(name, side.read("run.jsonl").replace("host_cpu_", "x_"));
    }
    // The real length of so short a run is this machine's noise, so only a fixed stretch is compared.
    lab.run("compare a b --to 1.9").exits(0)
}

#[test]
fn the_same_run_twice() {
    staged(json!({}), 10.1).says("Conclusion: SAME");
}

#[test]
fn slower_code_on_an_equal_machine() {
    staged(json!({}), 13.0)
        .says("Conclusion: WORKLOAD")
        .says("B is 30 % slower: result.seconds went from 10s to 13s.");
}

#[test]
fn equal_code_under_a_lower_power_limit() {
    staged(json!({"limit_w": 300}), 12.2)
        .says("Conclusion: MACHINE")
        .says("gpu_power_limit_mw 700 W 300 W");
}

#[test]
fn slower_code_under_a_lower_power_limit() {
    staged(json!({"limit_w": 300}), 15.0).says("Conclusion: WORKLOAD");
}

#[test]
fn equal_code_on_a_hot_gpu() {
    let hot = json!({"reasons": 0x20, "clock_mhz": 1500, "temperature_c": 88});
    staged(hot, 13.1)
        .says("Conclusion: MACHINE")
        .says("In B: GPU 0 was slowed by heat");
}

#[test]
fn a_neighbour_could_explain_anything() {
    let processes = json!([{"utilization": 50}, {"pid": 5_000_001, "utilization": 45}]);
    staged(json!({"processes": processes}), 18.0)
        .says("Conclusion: UNCLEAR")
        .says("The machine could explain it all")
        .says("also used by pid 5000001");
}

#[test]
fn a_heavier_kernel_that_reaches_the_cap_by_itself() {
    staged(json!({"power_w": 900}), 11.0)
        .says("Conclusion: UNCLEAR")
        .says("New code can itself draw more power");
}

#[test]
fn the_clock_is_weighed_against_the_change() {
    let a = || at_clock(100, 1980, Some(8.0));
    let comparison = assert_concludes(
        a(),
        at_clock(118, 1865, Some(6.8)),
        "workload",
        "B is 18 % slower: the time went from 100s to 118s. The lower clock explains 5 to 7 %, \
         so the code is 10 to 13 % slower.",
    );
    let time = change(&comparison, "duration_s");
    assert_near(&time["workload_low_pct"], 10.04, 0.01);
    assert_near(&time["workload_high_pct"], 12.9, 0.01);
    assert_concludes(
        a(),
        at_clock(118, 1680, Some(6.8)),
        "machine",
        "The lower clock explains 14 to 19 %",
    );
}

#[test]
fn a_rates_share_is_signed_like_its_change() {
    let a = counting(at_clock(100, 1980, Some(1.0)), 1000);
    let b = counting(at_clock(100, 1880, Some(1.0)), 800);
    let comparison = assert_concludes(a, b, "workload", "so the code is 15 to 16 % slower");
    let rate = change(&comparison, "tokens_per_s");
    assert_has(rate, json!({"change_pct": -20, "better": "higher"}));
    assert_near(&rate["workload_low_pct"], -16.4, 0.01);
    assert_near(&rate["workload_high_pct"], -14.9, 0.01);
}

#[test]
fn a_fixed_time_with_less_done_at_a_lower_clock_is_the_machine() {
    let a = counting(at_clock(100, 1980, Some(1.0)), 1000);
    let b = counting(at_clock(100, 1584, Some(0.8)), 800);
    assert_concludes(a, b, "machine", "B is 20 % slower: tokens_per_s in measure");
}

#[test]
fn without_memory_activity_or_with_much_the_clock_may_explain_nothing() {
    for (a_pct, b_pct, words) in [
        (None, None, "Without DRAM activity"),
        (Some(85.0), Some(72.0), "between 2 % faster and 19 % slower"),
    ] {
        let (a, b) = (at_clock(100, 1980, a_pct), at_clock(118, 1660, b_pct));
        let comparison = assert_concludes(a, b, "unclear", words);
        assert!(reasons(&comparison).contains("The lower clock could explain it all"));
        assert!(reasons(&comparison).contains("gpu-record bench"));
    }
    assert_concludes(
        at_clock(100, 1980, None),
        at_clock(140, 1660, None),
        "workload",
        "the code is 16 to 41 % slower",
    );
}

#[test]
fn more_traffic_for_the_same_work_points_to_the_code() {
    let words = "B had 18 % more memory traffic for its work";
    assert_concludes(
        at_clock(100, 1980, Some(80.0)),
        at_clock(118, 1660, Some(80.0)),
        "workload",
        words,
    );
    assert_concludes(
        at_clock(100, 1980, Some(12.0)),
        at_clock(118, 1660, Some(12.0)),
        "unclear",
        words,
    );
}

#[test]
fn idle_time_does_not_follow_the_clock() {
    let half_idle = |idle_s: u32, busy_s: u32, mhz: u32| {
        Story::new(1, idle_s + busy_s, move |second, _| {
            if second <= idle_s {
                json!({"gpu_utilization_pct": 0, "gpu_power_mw": 70_000, "gpu_clock_sm_mhz": 345, "gpu_dram_activity_pct": 0})
            } else {
                json!({"gpu_clock_sm_mhz": mhz, "gpu_dram_activity_pct": 1})
            }
        })
    };
    assert_concludes(
        half_idle(50, 50, 1980),
        half_idle(50, 60, 1650),
        "machine",
        "explains 9 to 12 %",
    );
    assert_concludes(
        half_idle(50, 50, 1980),
        half_idle(60, 60, 1650),
        "workload",
        "7 to 10 % slower",
    );
}

#[test]
fn a_phase_is_weighed_against_its_own_clock() {
    let run = |measure_s: u32, warm_up_mhz: u32| {
        let story = Story::new(1, 100 + measure_s, move |second, _| {
            let mhz = if second <= 100 { warm_up_mhz } else { 1980 };
            json!({"gpu_clock_sm_mhz": mhz, "gpu_dram_activity_pct": 1})
        });
        story.phase(0.0, "warm-up").phase(100.0, "measure")
    };
    assert_concludes(
        run(20, 1980),
        run(22, 1750),
        "workload",
        "the code is 10 % slower",
    );
}

#[test]
fn one_slow_gpu_can_hold_back_all() {
    let straggling = Story::new(8, 125, |_, gpu| {
        when(gpu == 3, json!({"gpu_clock_sm_mhz": 1570}))
    });
    assert_concludes(
        Story::healthy(8, 100),
        straggling,
        "unclear",
        "The slowest GPU's clock went from 1965 MHz to 1570 MHz",
    );
}

#[test]
fn a_cause_on_the_faster_side_excuses_nothing() {
    let hot =
        json!({"gpu_throttle_reasons": 0x20, "gpu_temperature_c": 88, "gpu_clock_sm_mhz": 1600});
    let comparison = assert_concludes(
        run_with(100, hot.clone()),
        Story::healthy(1, 120),
        "workload",
        "works the other way",
    );
    assert_eq!(comparison["regression"], true);
    let comparison = assert_concludes(
        Story::healthy(1, 100),
        run_with(70, hot),
        "workload",
        "faster",
    );
    assert_eq!(comparison["regression"], false);
}

#[test]
fn a_better_machine_can_hide_a_loss() {
    let words = "would hide a loss in the code";
    assert_concludes(
        at_clock(100, 1600, None),
        at_clock(100, 1980, None),
        "unclear",
        words,
    );
    assert_concludes(
        at_clock(100, 1980, None),
        at_clock(100, 1600, None),
        "same",
        "although the machines differed",
    );
    let a = counting(at_clock(100, 1600, Some(1.0)), 1000);
    let b = counting(at_clock(100, 1980, Some(1.0)), 1000);
    assert_concludes(a, b, "unclear", words);
    let with_loss = |mhz| with_result(at_clock(100, mhz, Some(1.0)), "loss", 2.0);
    assert_concludes(with_loss(1600), with_loss(1980), "unclear", words);
    assert_concludes(
        Story::healthy(1, 100),
        Story::healthy(2, 100),
        "unclear",
        "gpu_count went from 1 to 2",
    );
}

#[test]
fn a_slightly_lower_limit_does_not_account_for_a_much_lower_clock() {
    let capped = |limit_w: u32| {
        let keys = json!({"gpu_clock_sm_mhz": 1680, "gpu_dram_activity_pct": 1, "gpu_throttle_reasons": 4,
            "gpu_power_limit_mw": limit_w * 1000, "gpu_power_mw": limit_w * 1000});
        run_with(118, keys)
    };
    let a = || {
        run_with(
            100,
            json!({"gpu_dram_activity_pct": 1, "gpu_power_mw": 695_000}),
        )
    };
    assert_concludes(
        a(),
        capped(690),
        "unclear",
        "New code can itself draw more power",
    );
    assert_concludes(
        a(),
        capped(500),
        "machine",
        "The power limit went from 700 W to 500 W.",
    );
}

#[test]
fn a_version_is_context_and_no_measured_cause() {
    let on = |seconds, host_info: Value| {
        Story::healthy(1, seconds).with("run", json!({"host_info": host_info}))
    };
    assert_concludes(
        on(100, json!({"kernel": "6.8.0-50"})),
        on(106, json!({"kernel": "6.8.0-51"})),
        "workload",
        "explains none",
    );
    assert_concludes(
        on(100, json!({"cpu_model": "x"})),
        on(130, json!({"cpu_model": "y"})),
        "workload",
        "cpu_model went from x to y",
    );
    let a = || Story::healthy(1, 100);
    assert_concludes(
        a(),
        Story::on("beta", START, 1, 130, |_, _| json!({})),
        "workload",
        "explains none",
    );
    assert_concludes(
        a(),
        run_with(130, json!({"gpu_power_limit_mw": 650_000})),
        "workload",
        "explains none",
    );
    for setting in ["gpu_driver_version", "gpu_name"] {
        let other = Story::healthy(1, 130).with("device", json!({setting: "new"}));
        let comparison = assert_concludes(a(), other, "unclear", "and so could the code");
        assert_eq!(
            change(&comparison, "duration_s")["workload_high_pct"],
            Value::Null
        );
    }
}

#[test]
fn a_host_that_kept_the_job_waiting_explains_no_more_than_the_wait() {
    let waiting = |seconds| {
        Story::new(
            1,
            seconds,
            |second, _| json!({"cgroup_cpu_held_ms": second * 150}),
        )
    };
    let a = || run_with(100, json!({"cgroup_cpu_held_ms": 0}));
    assert_concludes(a(), waiting(117), "unclear", "CPU quota");
    assert_concludes(a(), waiting(150), "workload", "explains up to 18 %");
}

#[test]
fn a_crowded_host_is_not_called_alike() {
    let with_cpu = |seconds, percent: u32, own_ms: u32| {
        Story::new(
            1,
            seconds,
            move |second, _| json!({"host_cpu_utilization_pct": percent, "command_cpu_ms": second * own_ms}),
        )
    };
    assert_concludes(
        with_cpu(100, 5, 400),
        with_cpu(130, 100, 400),
        "unclear",
        "went from 5 % to 100 %",
    );
    let its_own = assert_concludes(
        with_cpu(100, 5, 400),
        with_cpu(130, 100, 8000),
        "workload",
        "went from 5 % to 100 %",
    );
    assert!(!reasons(&its_own).contains("host load"));
}

#[test]
fn only_what_was_seen_is_called_alike() {
    let a = || Story::healthy(1, 100);
    assert_concludes(
        a(),
        Story::healthy(1, 130),
        "workload",
        "The machines were alike in clock, throttling and host load. Not checked: sharing.",
    );
    let same = assert_concludes(a(), a(), "same", "Without repeats, the noise is not known.");
    assert!(!reasons(&same).contains("result"));
    assert_concludes(
        a(),
        run_with(130, json!({"gpu_clock_sm_mhz": null})),
        "unclear",
        "clock was not read",
    );
    assert_concludes(
        a(),
        run_with(130, json!({"gpu_throttle_reasons": null})),
        "unclear",
        "In B,",
    );
    let braked = || json!({"gpu_throttle_reasons": 0x80});
    assert_concludes(
        run_with(100, braked()),
        run_with(130, braked()),
        "unclear",
        "power brake",
    );
}

#[test]
fn the_machines_stalls_leave_a_change_unclear_unless_the_jobs_own_are_known() {
    let own = json!({"cgroup_memory_stall_ms": 0, "cgroup_io_stall_ms": 0});
    for (figures, seconds, expected) in [
        (json!({}), 130, "unclear"),
        (own, 130, "workload"),
        (json!({}), 100, "same"),
    ] {
        let stalled = Story::new(1, seconds, |second, _| {
            merged(json!({"host_io_stall_ms": second * 900}), figures.clone())
        });
        assert_concludes(Story::healthy(1, 100), stalled, expected, "");
    }
}

#[test]
fn work_that_may_not_have_been_done_is_not_compared() {
    let ending = |keys: Value| Story::healthy(1, 100).with("summary", keys);
    let a = || Story::healthy(1, 100);
    assert_concludes(
        a(),
        ending(json!({"exit_code": null, "signal": 11})),
        "unclear",
        "killed by signal 11",
    );
    assert_concludes(
        ending(json!({"exit_code": 1})),
        ending(json!({"exit_code": 1})),
        "unclear",
        "status 1",
    );
    assert_concludes(
        ending(json!({"exit_code": 124})),
        ending(json!({"exit_code": 124})),
        "same",
        "",
    );
    assert_concludes(
        a(),
        a().count(1.0, json!({"tokens": 5})),
        "unclear",
        "Only B reports tokens",
    );
    let cut = Story::healthy(1, 50).without(|line| line["type"] == "summary");
    assert_concludes(a(), cut, "unclear", "In B:");
}

#[test]
fn a_time_that_the_window_sets_is_no_evidence() {
    let comparison = compared(
        &[Story::healthy(1, 100)],
        &[Story::healthy(1, 200)],
        "--to 50",
    );
    assert_eq!(comparison["conclusion"], "unclear");
}

#[test]
fn the_clock_gets_no_credit_for_a_result_of_a_phase_in_which_the_gpu_was_idle() {
    let run = |load_ms, mhz: u32| {
        let story = Story::new(1, 100, move |second, _| {
            let idle = json!({"gpu_utilization_pct": 0, "gpu_power_mw": 70_000});
            merged(
                json!({"gpu_clock_sm_mhz": mhz, "gpu_dram_activity_pct": 1}),
                when(second <= 10, idle),
            )
        });
        [with_result(
            story.phase(0.0, "load").phase(10.0, "measure"),
            "load_ms",
            load_ms,
        )]
    };
    let comparison = compared(&run(100.0, 1980), &run(120.0, 1650), "--score load_ms");
    assert_eq!(comparison["conclusion"], "unclear");
}

#[test]
fn other_work_is_compared_by_its_rate_and_never_called_the_same() {
    let doing = |seconds, counts: Value| {
        Story::healthy(1, seconds)
            .phase(0.0, "measure")
            .count(5.0, counts)
    };
    let a = || doing(100, json!({"tokens": 1000, "steps": 100}));
    for (b, conclusion, is_regression, words) in [
        (
            doing(150, json!({"tokens": 2000, "steps": 100})),
            "workload",
            true,
            "steps_per_s",
        ),
        (
            doing(150, json!({"tokens": 2000, "steps": 200})),
            "workload",
            false,
            "33 % faster",
        ),
        (
            doing(80, json!({"tokens": 1000, "steps": 50})),
            "workload",
            false,
            "25 % faster",
        ),
        (
            doing(80, json!({"tokens": 500, "steps": 100})),
            "workload",
            true,
            "38 % slower",
        ),
        (
            doing(50, json!({"tokens": 500, "steps": 50})),
            "unclear",
            false,
            "The work differs",
        ),
    ] {
        assert_eq!(
            assert_concludes(a(), b, conclusion, words)["regression"],
            is_regression
        );
    }
}

#[test]
fn time_outside_a_repeated_phase_is_not_overlooked() {
    let stepping = |start_s: u32, steps: u32| {
        let mut story = Story::healthy(1, start_s + 10 * steps);
        for step in 0..steps {
            story = story.phase(f64::from(start_s + 10 * step), "step");
        }
        story
    };
    assert_concludes(
        stepping(10, 10),
        stepping(100, 10),
        "workload",
        "82 % slower",
    );
    assert_concludes(
        stepping(10, 10),
        stepping(100, 5),
        "unclear",
        "B spent 1m30s more outside the phases",
    );
    assert_concludes(stepping(10, 10), stepping(10, 5), "same", "");
}

//! The real recordings of `samples/h200`.

use std::collections::BTreeSet;

use crate::lab::*;

fn path(name: &str) -> String {
    format!("{}/samples/h200/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[test]
fn a_healthy_card_is_clean_under_every_load_and_agrees_with_nvidia_smi() {
    let lab = Lab::bare();
    let ours = lab.summary(&path("mixed.jsonl"));
    let theirs = lab.summary(&path("mixed-nvidia-smi.csv"));
    for summary in [&ours, &theirs] {
        assert_eq!(summary["verdict"], "clean");
        assert_eq!(findings(summary), ["power-cap:info@0"]);
    }
    assert_eq!(ours["gpus"][0]["energy_source"], "counter");
    assert_near(
        &ours["energy_j"],
        theirs["energy_j"].as_f64().unwrap(),
        0.01,
    );
    let capped_s = |summary: &Value| summary["gpus"][0]["throttled_s"]["power"].clone();
    assert_near(&capped_s(&ours), capped_s(&theirs).as_f64().unwrap(), 0.01);

    for phase in [
        "fp32", "heavy", "zeros", "square", "duty65", "light", "launch", "memory", "copy", "spin",
    ] {
        let summary = lab.summary(&format!("{} --phase {phase}", path("mixed.jsonl")));
        assert_eq!(summary["verdict"], "clean", "{phase}");
        assert!(
            findings(&summary)
                .iter()
                .all(|found| found == "power-cap:info@0"),
            "{phase}"
        );
    }
}

#[test]
fn every_rule_that_applies_had_its_readings() {
    let rules = "gpu-error,oom,thermal,hardware-slowdown,foreign-process,stall,low-clock,pcie-link";
    let bounds = "--require gpu_sm_activity_pct.max<100 --require gpu_pcie_lanes.min==16";
    Lab::bare()
        .run(&format!(
            "check {} --fail-on {rules} {bounds}",
            path("mixed.jsonl")
        ))
        .exits(0);
}

#[test]
fn a_real_neighbour_is_found() {
    let summary = Lab::bare().summary(&path("neighbour.jsonl"));
    assert_eq!(findings(&summary)[0], "foreign-process:invalid@0");
}

#[test]
fn the_stand_in_offers_what_the_real_card_does() {
    let lab = Lab::with([working(1)]);
    lab.record("", "true").exits(0);
    let text = std::fs::read_to_string(path("mixed.jsonl")).unwrap();
    let real: Vec<Value> = text
        .lines()
        .take(3)
        .map(|line| line.parse().unwrap())
        .collect();
    let gpu_keys = |line: &Value| {
        let keys = line.as_object().unwrap().keys().cloned();
        BTreeSet::from_iter(keys.filter(|key| key.starts_with("gpu_")))
    };
    assert_eq!(lab.last("device")["unsupported"], real[1]["unsupported"]);
    assert_eq!(gpu_keys(&lab.last("device")), gpu_keys(&real[1]));
    assert_eq!(gpu_keys(&lab.lines("sample")[0]), gpu_keys(&real[2]));
}

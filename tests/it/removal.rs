//! Removing readings never turns a failed check into a pass, unless what is left shows nothing
//! wrong and covers the window.

use std::cell::Cell;
use std::ops::Range;

use gpu_record::{Answer, Check};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::TestRunner;

use crate::lab::*;
use crate::properties::seeded;
use crate::story::*;

const SECONDS: u32 = 100;
const REASONS: &str = "gpu_throttle_reasons";
const CLOCK: &str = "gpu_clock_sm_mhz";
const TEMPERATURE: &str = "gpu_temperature_c";
const KEYS: [&str; 7] = [
    REASONS,
    CLOCK,
    TEMPERATURE,
    "gpu_utilization_pct",
    "gpu_power_mw",
    "gpu_power_limit_mw",
    "gpu_energy_mj",
];

#[derive(Clone, Copy, Debug)]
enum Trouble {
    Heat,
    Brake,
    Warmth,
    Fall,
}

impl Trouble {
    fn keys(self) -> Value {
        match self {
            Trouble::Heat => {
                json!({REASONS: 0x20, CLOCK: 1100, TEMPERATURE: 84, "gpu_power_mw": 250_000})
            }
            Trouble::Brake => json!({REASONS: 0x88, CLOCK: 500, "gpu_power_mw": 150_000}),
            Trouble::Warmth => json!({TEMPERATURE: 90}),
            Trouble::Fall => json!({CLOCK: 800, "gpu_power_mw": 180_000}),
        }
    }

    /// The reading that shows it, and for how many seconds it may still do so in a pass.
    fn witness(self) -> (&'static str, usize) {
        match self {
            Trouble::Heat | Trouble::Brake => (REASONS, 0),
            Trouble::Warmth => (TEMPERATURE, 0),
            // Under 10 s each: seen at work, and seen without utilization. And 2 s to settle.
            Trouble::Fall => (CLOCK, 22),
        }
    }
}

#[derive(Clone, Copy, Debug)]
enum How {
    Null,
    Absent,
    WholeSample,
}

#[derive(Clone, Debug)]
struct Removal {
    seconds: Range<u32>,
    keys: Vec<&'static str>,
    how: How,
}

/// Short ones are as likely as long ones.
fn stretches() -> impl Strategy<Value = Range<u32>> {
    let lengths = prop_oneof![1..10_u32, 10..=SECONDS];
    (1..SECONDS, lengths).prop_map(|(from, length)| from..from + length)
}

fn removals(trouble: Range<u32>) -> impl Strategy<Value = Removal> {
    let seconds = prop_oneof![stretches(), Just(trouble), Just(0..SECONDS + 1)];
    let how = select(&[How::Null, How::Absent, How::Null, How::WholeSample]);
    (seconds, subsequence(KEYS.to_vec(), 1..4), how).prop_map(|(seconds, keys, how)| Removal {
        seconds,
        keys,
        how,
    })
}

fn second_of(line: &Value) -> Option<u32> {
    Some(line["seq"].as_u64()? as u32)
}

impl Removal {
    fn apply(&self, story: &mut Story) {
        let is_hit = |line: &Value| second_of(line).is_some_and(|it| self.seconds.contains(&it));
        if let How::WholeSample = self.how {
            return story.lines.retain(|line| !is_hit(line));
        }
        for line in story.lines.iter_mut().filter(|line| is_hit(line)) {
            for &key in &self.keys {
                line[key] = Value::Null;
                if let How::Absent = self.how {
                    line.as_object_mut().unwrap().remove(key);
                }
            }
        }
    }
}

fn answer(story: &Story) -> Answer {
    let lab = story.lab();
    let analysis = gpu_record::analyze([lab.path("run.jsonl")]).unwrap();
    let check = Check::new()
        .fail_on("suspect")
        .unwrap()
        .fail_on("low-clock")
        .unwrap();
    check
        .require("gpu_temperature_c.max<85")
        .unwrap()
        .apply(&analysis)
        .answer
}

fn seconds_with(key: &str, story: &Story, seconds: Range<u32>) -> usize {
    let is_read = |line: &&Value| {
        second_of(line).is_some_and(|second| seconds.contains(&second)) && !line[key].is_null()
    };
    story.lines.iter().filter(is_read).count()
}

#[test]
fn removing_readings_earns_no_pass() {
    let troubles = select(&[
        Trouble::Heat,
        Trouble::Brake,
        Trouble::Warmth,
        Trouble::Fall,
    ]);
    let cases = (troubles, stretches()).prop_flat_map(|(trouble, seconds)| {
        (
            Just(trouble),
            Just(seconds.clone()),
            vec(removals(seconds), 1..4),
        )
    });
    let passes = Cell::new(0);
    let outcome = TestRunner::new(seeded(300)).run(&cases, |(trouble, seconds, removals)| {
        let mut story = Story::new(1, SECONDS, |second, _| {
            when(seconds.contains(&second), trouble.keys())
        });
        if answer(&story) != Answer::Failed {
            return Ok(());
        }
        for removal in &removals {
            removal.apply(&mut story);
        }
        if answer(&story) != Answer::Passed {
            return Ok(());
        }
        passes.set(passes.get() + 1);
        let (witness, most_seconds) = trouble.witness();
        prop_assert!(seconds_with(witness, &story, seconds) <= most_seconds);
        // A sample also stands for a few that are missing before it, and those are under 5 %.
        let samples = seconds_with("seq", &story, 1..SECONDS + 1);
        prop_assert!(samples >= 95);
        for key in [REASONS, CLOCK, TEMPERATURE] {
            prop_assert!(
                seconds_with(key, &story, 1..SECONDS + 1) >= samples - 10,
                "{key}"
            );
        }
        Ok(())
    });
    outcome.unwrap();
    assert!(passes.get() > 0, "no removal was small enough to pass");
}

//! Seeded property tests of the readers and the analysis.

use std::cell::Cell;

use gpu_record::{Analysis, ErrorKind, Metric, Reader, Record};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use crate::lab::*;
use crate::screens::{query, screen};
use crate::story::*;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn analyze(bytes: impl AsRef<[u8]>) -> Result<Analysis, gpu_record::Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    gpu_record::analyze([&file])
}

/// Whether a recording has an energy counter.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Counter {
    Never,
    Always,
    WithGaps,
}

#[derive(Clone, Debug)]
struct Tick {
    power_mw: u32,
    lacks_power: bool,
    lacks_counter: bool,
    is_hot: bool,
}

prop_compose! {
    fn ticks()(power_mw in 50_000..700_000_u32, fault in 0..12) -> Tick {
        Tick { power_mw, lacks_power: fault == 0, lacks_counter: fault == 1, is_hot: fault == 2 }
    }
}

/// What differs from a healthy sample.
fn keys_of(tick: &Tick, gpu: u32, counter: Counter) -> Value {
    let mut keys = json!({"gpu_power_mw": tick.power_mw / (gpu + 1)});
    if tick.lacks_power {
        keys["gpu_power_mw"] = Value::Null;
    }
    if tick.is_hot {
        keys["gpu_throttle_reasons"] = json!(0x20);
    }
    if counter == Counter::Never || (counter == Counter::WithGaps && tick.lacks_counter) {
        keys["gpu_energy_mj"] = Value::Null;
    }
    keys
}

prop_compose! {
    /// Two GPUs with any power, some readings missing, and at least one mark at any time.
    fn recordings(counter: Counter)(
        ticks in vec(ticks(), 8..40),
        mut marks in vec((0.0..1.0_f64, 0..3_u8), 1..8),
    ) -> String {
        let seconds = ticks.len() as u32 - 1;
        let twist = |second: u32, gpu: u32| keys_of(&ticks[second as usize], gpu, counter);
        let mut story = Story::new(2, seconds, twist);
        marks.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (share, name) in marks {
            story = story.phase(share * f64::from(seconds), &format!("p{name}"));
        }
        story.text()
    }
}

fn any_recordings() -> impl Strategy<Value = String> {
    select(&[Counter::Never, Counter::Always, Counter::WithGaps]).prop_flat_map(recordings)
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!(expected > 0.0, "there is nothing to compare");
    assert!((found - expected).abs() < 1e-3, "{found} is not {expected}");
}

/// One reading, some steps of 0.4 s after the last.
#[derive(Debug)]
struct Reading {
    steps: u32,
    power_mw: u32,
}

prop_compose! {
    fn readings()(steps in 1..5_u32, power_mw in 1..900_000_u32) -> Reading {
        Reading { steps, power_mw }
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn any_prefix_of_a_recording_analyses_and_never_passes_for_whole(
        text in any_recordings(),
        cut in any::<Index>(),
    ) {
        // As our writer starts a file.
        let text = text.replacen('{', "{\"type\":\"run\",", 1);
        prop_assert!(analyze(&text).unwrap().complete);
        // Anything shorter cannot be told from other JSON.
        let shortest = "{\"type\":\"run\"".len();
        let length = shortest + cut.index(text.trim_end().len() - shortest);
        prop_assert!(!analyze(&text[..length]).unwrap().complete);
    }

    #[test]
    fn the_phases_add_up_to_the_whole(text in any_recordings()) {
        let analysis = analyze(&text).unwrap();
        let phases = &analysis.phases;
        let energy_j = phases.iter().filter_map(|phase| phase.energy_j).sum();
        let duration_s = phases.iter().map(|phase| phase.duration_s).sum();
        assert_close(energy_j, analysis.energy_j.unwrap());
        assert_close(duration_s, analysis.duration_s.unwrap());
    }

    /// The table's unmarked row is by definition what is left, so each phase is also taken alone.
    /// Not with gaps in a counter: while it is silent, its energy is spread at a guess.
    #[test]
    fn the_phases_taken_alone_add_up_to_the_whole(
        text in prop_oneof![recordings(Counter::Never), recordings(Counter::Always)],
    ) {
        let analysis = analyze(&text).unwrap();
        let lab = Lab::bare();
        lab.write("run.jsonl", &text);
        let mut energy_j = 0.0;
        for phase in &analysis.phases {
            let alone = lab.summary(&format!("run.jsonl --phase {}", phase.name));
            // A phase can be too short to have a reading.
            energy_j += alone["energy_j"].as_f64().unwrap_or(0.0);
        }
        assert_close(energy_j, analysis.energy_j.unwrap());
    }

    #[test]
    fn statistics_match_a_plain_calculation(readings in vec(readings(), 2..300)) {
        let mut text = String::new();
        let mut steps = 0;
        for reading in &readings {
            steps += reading.steps;
            let unix = f64::from(steps) * 0.4;
            text += &format!("{{\"unix\":{unix},\"gpu_power_mw\":{}}}\n", reading.power_mw);
        }
        let found = analyze(text).unwrap().gpus[0].metrics["gpu_power_mw"];

        // A reading stands for the time since the one before.
        let mut each_step = Vec::new();
        for reading in &readings[1..] {
            each_step.extend(vec![f64::from(reading.power_mw); reading.steps as usize]);
        }
        each_step.sort_by(f64::total_cmp);
        let percentile = |percent: usize| each_step[(each_step.len() * percent).div_ceil(100) - 1];
        let mean = each_step.iter().sum::<f64>() / each_step.len() as f64;
        assert_near(&json!(found.mean), mean, 1e-6);
        assert_near(&json!(found.p50), percentile(50), 0.01);
        assert_near(&json!(found.p95), percentile(95), 0.01);
    }
}

/// One of each kind of table, with a power and a utilization.
const LOGS: [&str; 8] = [
    "timestamp, name, power.draw [W], utilization.gpu [%], clocks_event_reasons.active\n\
     2026/03/17 13:05:00.000, T4, 60.25 W, 99 %, 0x0000000000000004\n\
     2026/03/17 13:05:01.000, T4, [N/A], 98 %, 0x0000000000000020\n\
     2026/03/17 13:05:02.000, T4, 61.25 W, 97 %, 0x0000000000000020\n",
    "#Time gpu pwr sm tviol\n#HH:MM:SS Idx W % bool\n\
     23:59:59 0 100 99 0\n 00:00:01 1 - 99 1\n 00:00:01 0 120 99 1\n 00:00:02 0 120 99 1\n",
    "#Entity POWER TOTEC GPUTL\nID W\nGPU 0 100.5 7 99\nGPU 0 N/A 3 98\nGPU 0 90.5 9 97\n",
    "Timestamp;gpu;socket_power;gfx_activity;gpu;socket_power;edge\n\
     17/03/2026 1:05 PM;0;\"1,5\";N/A;1;300;41\n46098,5455;0;1;2;1;3;4\n46098,5456;0;1;2;1;3;4\n",
    "t_ms;gpu0_power_w;gpu0_util_pct;GPU 1 Util (%);cpu_temp\n\
     0;100,5;99;3;40\n500;101,5;98;4;41\n1.000;99;97;5;42\n1.500;98;97;5;42\n",
    "{\"ts\": 1790000000, \"gpus\": [{\"power_w\": 100.5, \"util_pct\": 99}]}\n\
     {\"ts\": 1790000001, \"gpus\": [{\"power_w\": NaN, \"util_pct\": \"98\"}]}\n\
     {\"ts\": 1790000002, \"gpus\": [{\"power_w\": 90, \"util_pct\": 97}]}\n",
    "0: index, utilization.gpu [%]\n0: 0, 99 %\n0: 0, 98 %\n0: 0, 97 %\n0: 0, 97 %\n0: 0, 96 %\n",
    "GPU  XCP  POWER  GFX%  VRAM_USAGE\n0  0  250 W  99 %  2.9/ 15.9 GB\n\
     0  0  251 W  98 %  2.9/ 15.9 GB\n0  0  252 W  97 %  2.9/ 15.9 GB\n",
];

/// What mangling puts into a file.
const SPLINTERS: [&str; 16] = [
    "\n",
    ",",
    "\"",
    "-",
    "9e999",
    "99999999999999999999",
    ":",
    "null",
    "{",
    "[",
    "\0",
    "é",
    " ",
    "#",
    "0",
    "1e300",
];

#[derive(Debug)]
struct Edit {
    place: Index,
    removed_bytes: usize,
    inserted: &'static str,
}

prop_compose! {
    fn edits()(
        place in any::<Index>(),
        removed_bytes in 0..6_usize,
        inserted in select(&SPLINTERS),
    ) -> Edit {
        Edit { place, removed_bytes, inserted }
    }
}

fn mangled(original: &str, edits: &[Edit]) -> Vec<u8> {
    let mut bytes = original.as_bytes().to_vec();
    for edit in edits {
        let start = edit.place.index(bytes.len());
        let end = bytes.len().min(start + edit.removed_bytes);
        bytes.splice(start..end, edit.inserted.bytes());
    }
    bytes
}

/// Returns whether there was a utilization to check.
fn assert_possible(analysis: &Analysis) -> bool {
    let mut has_utilization = false;
    for gpu in &analysis.gpus {
        assert!(gpu.energy_j.is_none_or(f64::is_finite));
        let utilization = gpu.metrics.get("gpu_utilization_pct");
        if let Some(highest) = utilization.and_then(|statistics| statistics.max) {
            assert!((0.0..=100.0).contains(&highest));
            has_utilization = true;
        }
    }
    has_utilization
}

#[test]
fn a_mangled_file_gives_possible_values_or_an_error() {
    const CASES: u32 = 250;
    let story =
        Story::healthy(1, 2)
            .phase(1.0, "a")
            .event(1.0, "samples_dropped", json!({"code": 1}));
    let as_we_write_it = story.lab().run("export run.jsonl --format jsonl").exits(0);
    let screens = screen(0) + &screen(1);
    let queries = query(0, false) + &query(1, true);
    let recordings = [story.text(), as_we_write_it.out, screens, queries];

    for original in recordings.iter().map(String::as_str).chain(LOGS) {
        assert!(assert_possible(&analyze(original).unwrap()), "{original}");
        let checked = Cell::new(0);
        let outcome = TestRunner::new(seeded(CASES)).run(&vec(edits(), 1..6), |edits| {
            match analyze(mangled(original, &edits)) {
                Ok(analysis) if assert_possible(&analysis) => checked.set(checked.get() + 1),
                Ok(_) => {}
                Err(error) => prop_assert_ne!(error.kind(), ErrorKind::Io),
            }
            Ok(())
        });
        outcome.unwrap();
        assert!(
            checked.get() >= CASES / 4,
            "only {checked:?} gave values:\n{original}"
        );
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn numbers_are_read_as_the_standard_library_reads_them(
        number in r"(0|[1-9][0-9]{0,9})(\.[0-9]{1,12})?(e-?[0-1])?",
        mask in any::<u64>(),
    ) {
        let readings = format!(r#""gpu_memory_used_bytes":{number},"gpu_throttle_reasons":{mask}"#);
        let tick = r#""elapsed_s":0.0,"seq":0,"phase":null,"gpu_index":0"#;
        let ours = format!(r#"{{"type":"sample","unix":{number},{tick},{readings}}}"#);
        let theirs = format!(r#"{{"unix": {number} , {readings}}}"#);
        let expected = Some(number.parse().unwrap());
        for line in [ours, theirs] {
            let first = Reader::new("line", std::io::Cursor::new(line)).unwrap().next();
            let Some(Ok(Record::Sample(sample))) = first else {
                panic!("no sample: {first:?}");
            };
            prop_assert_eq!(sample.unix, expected);
            prop_assert_eq!(sample.get(Metric::MemoryUsed), expected);
            prop_assert_eq!(sample.gpu_throttle_reasons, Some(mask));
        }
    }
}

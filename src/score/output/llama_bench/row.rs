//! One test of llama-bench, whatever format it was printed in.

use std::collections::{BTreeMap, BTreeSet};

use crate::score::measurement::Measurement;
use crate::score::names::{key_part, number};

/// Fields that are no settings, or that only repeat what the test's name or another field says.
const NO_SETTINGS: [&str; 15] = [
    "test",
    "t/s",
    "size",
    "params",
    "n_prompt",
    "n_gen",
    "n_depth",
    "test_time",
    "avg_ns",
    "stddev_ns",
    "avg_ts",
    "stddev_ts",
    "samples_ns",
    "model_size",
    "model_n_params",
];
const RATE_ROUNDING: f64 = 0.005;
const UNTIMED: &str = "there is no energy per token: llama-bench says when it measures only with \
    --progress or -o jsonl";
const SEVERAL_TESTS: &str =
    "for the energy per token, let llama-bench run only one test, as with -p 0 -n 128";

pub(super) struct Row {
    test: Test,
    settings: BTreeMap<String, String>,
    tokens_per_s: f64,
    printed: f64,
    /// When its first timed run began.
    start: Option<f64>,
    /// How often it ran, and how long that took in all.
    runs: Option<f64>,
    duration_s: Option<f64>,
}

/// In tokens.
#[derive(Clone, Copy, Default)]
struct Test {
    prompt: f64,
    generated: f64,
    /// The context that is filled first, outside the timed runs.
    depth: f64,
}

impl Row {
    /// `None` if the fields are not a test's.
    pub(super) fn of(mut fields: BTreeMap<String, String>, printed: f64) -> Option<Row> {
        let field = |key: &str| number(fields.get(key)?);
        let test = match fields.get("test") {
            Some(name) => Test::named(name)?,
            None => Test {
                prompt: field("n_prompt")?,
                generated: field("n_gen")?,
                depth: field("n_depth").unwrap_or(0.0),
            },
        };
        let rate = fields.get("t/s").or(fields.get("avg_ts"))?;
        let tokens_per_s = number(rate.split_whitespace().next()?)?;
        let runs = fields.get("samples_ns");
        let runs = runs.map(|list| list.split(',').count() as f64);
        let duration_s = runs.zip(field("avg_ns")).map(|(runs, ns)| runs * ns / 1e9);
        fields.retain(|key, _| !NO_SETTINGS.contains(&key.as_str()));
        Some(Row {
            test,
            settings: fields,
            tokens_per_s,
            printed,
            start: duration_s.map(|seconds| printed - seconds),
            runs,
            duration_s,
        })
    }

    /// By `--progress`.
    pub(super) fn began(&mut self, unix: f64, runs: f64) {
        self.start = Some(unix);
        self.runs = Some(runs);
        // Its rate states the duration too, but only to two decimals.
        let tokens = runs * (self.test.prompt + self.test.generated);
        let stated_s = tokens / self.tokens_per_s;
        let least_s = tokens / (self.tokens_per_s + RATE_ROUNDING);
        let seen_s = self.printed - unix;
        self.duration_s
            .get_or_insert(stated_s.min(seen_s.max(least_s)));
    }

    /// The test's name, after those settings in which the rows differ.
    fn name(&self, varied: &BTreeSet<&String>) -> String {
        let mut parts = Vec::new();
        for &key in varied {
            if let Some(value) = self.settings.get(key) {
                let file_name = value.rsplit('/').next().filter(|_| key == "model_filename");
                parts.push(format!("{key}:{}", file_name.unwrap_or(value)));
            }
        }
        parts.push(self.test.name());
        key_part(&parts.join("."))
    }

    /// Each run fills the context anew, which would count as its time.
    fn is_one_stretch(&self) -> bool {
        self.test.depth == 0.0 || self.runs == Some(1.0)
    }

    fn add_counts(&self, runs: f64, measurement: &mut Measurement) {
        for (key, tokens) in [
            ("input_tokens", self.test.prompt),
            ("tokens", self.test.generated),
        ] {
            if tokens > 0.0 {
                measurement.count(key, tokens * runs);
            }
        }
    }
}

impl Test {
    /// `pp512`, `tg 128`, `pp512+tg128 @ d1024`.
    fn named(name: &str) -> Option<Test> {
        let mut test = Test::default();
        for part in name.replace(' ', "").split(['+', '@']) {
            let (kind, digits) = part.split_at(part.find(|c: char| c.is_ascii_digit())?);
            match kind {
                "pp" => test.prompt = number(digits)?,
                "tg" => test.generated = number(digits)?,
                "d" => test.depth = number(digits)?,
                _ => return None,
            }
        }
        Some(test)
    }

    fn name(self) -> String {
        let mut name = match (self.prompt > 0.0, self.generated > 0.0) {
            (true, true) => format!("pp{}+tg{}", self.prompt, self.generated),
            (true, false) => format!("pp{}", self.prompt),
            (false, _) => format!("tg{}", self.generated),
        };
        if self.depth > 0.0 {
            name += &format!("@d{}", self.depth);
        }
        name
    }
}

/// Different tests share the phase `measure`, so they get no counts.
pub(super) fn measurements(rows: &[Row]) -> Vec<Measurement> {
    let varied = varied_settings(rows);
    let names = BTreeSet::from_iter(rows.iter().map(|row| row.name(&varied)));
    let mut measurements = Vec::new();
    for row in rows {
        let mut measurement = Measurement::stated_at(row.printed);
        let key = format!("{}.tokens_per_s", row.name(&varied));
        measurement.result(&key, row.tokens_per_s);
        measurement.start = row.start;
        measurement.duration_s = row.duration_s;
        match row.runs {
            None => measurement.remarks.push(UNTIMED.to_owned()),
            Some(_) if names.len() > 1 => measurement.remarks.push(SEVERAL_TESTS.to_owned()),
            Some(runs) if row.is_one_stretch() => row.add_counts(runs, &mut measurement),
            Some(_) => {}
        }
        measurements.push(measurement);
    }
    measurements
}

fn varied_settings(rows: &[Row]) -> BTreeSet<&String> {
    let mut varied = BTreeSet::new();
    for row in rows {
        for key in row.settings.keys().chain(rows[0].settings.keys()) {
            if row.settings.get(key) != rows[0].settings.get(key) {
                varied.insert(key);
            }
        }
    }
    // A model's file says which it is.
    if varied.iter().any(|key| *key == "model_filename") {
        varied.retain(|key| *key != "model_type");
    }
    varied
}

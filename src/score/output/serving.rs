//! `vllm bench serve` and `sglang.bench_serving`: a start phrase, and later a block of totals.

use super::{Heard, Known, Parser};
use crate::format::MEASURED_PHASE;
use crate::score::lines::Line;
use crate::score::measurement::{Measurement, slack_s};
use crate::score::names::{is_kept_statistic, number};

pub(super) const KNOWN: Known = Known {
    names: &["vllm", "sglang"],
    cue: r"Starting main benchmark run|Serving Benchmark Result| 0%\|",
    start: || Box::new(Serving::default()),
};

const START: &str = "Starting main benchmark run";
/// SGLang's phrase follows this on its line, and then it sleeps for a second.
const BEFORE_A_PAUSE: &str = "completed";
/// A progress bar is first drawn just before the clock starts.
const EMPTY_BAR: &str = " 0%|";
const BANNER: &str = "Serving Benchmark Result";
const LAST_RULE: &str = "==============================";
/// A block that has not ended after this many lines never will.
const MOST_LINES: usize = 1000;

/// By the ends of their labels, in lower case.
const COUNTS: [(&str, &str); 3] = [
    ("successful requests", "requests"),
    ("total input tokens", "input_tokens"),
    ("total generated tokens", "tokens"),
];
const RESULTS: [(&str, &str); 6] = [
    ("failed requests", "failed_requests"),
    ("request throughput (req/s)", "requests_per_s"),
    ("request goodput (req/s)", "good_requests_per_s"),
    ("input token throughput (tok/s)", "input_tokens_per_s"),
    ("output token throughput (tok/s)", "output_tokens_per_s"),
    ("total token throughput (tok/s)", "total_tokens_per_s"),
];
const LATENCIES: [(&str, &str); 5] = [
    ("ttft (ms)", "ttft_ms"),
    ("tpot (ms)", "tpot_ms"),
    ("itl (ms)", "itl_ms"),
    ("e2el (ms)", "e2e_ms"),
    ("e2e latency (ms)", "e2e_ms"),
];

#[derive(Default)]
struct Serving {
    start: Option<f64>,
    /// The phrase's time, once the bar's has taken its place.
    earlier_start: Option<f64>,
    awaits_bar: bool,
    block: Option<Measurement>,
    lines_in_block: usize,
}

impl Parser for Serving {
    fn read(&mut self, line: &Line) -> Option<Heard> {
        if let Some((before, _)) = line.text.split_once(START) {
            self.start = Some(line.unix);
            self.earlier_start = None;
            self.awaits_bar = before.contains(BEFORE_A_PAUSE);
            return (!self.awaits_bar).then_some(measuring_from(line));
        }
        if self.awaits_bar && line.text.contains(EMPTY_BAR) {
            self.awaits_bar = false;
            self.earlier_start = self.start.replace(line.unix);
            return Some(measuring_from(line));
        }
        if line.text.contains(BANNER) {
            self.lines_in_block = 0;
            let unfinished = self.close();
            self.block = Some(Measurement::stated_at(line.unix));
            return unfinished.map(Heard::Measured);
        }
        read_row(self.block.as_mut()?, line.text);
        self.lines_in_block += 1;
        if line.text.trim_end().ends_with(LAST_RULE) || self.lines_in_block == MOST_LINES {
            return self.close().map(Heard::Measured);
        }
        None
    }

    fn is_busy(&self) -> bool {
        self.block.is_some()
    }

    fn finish(&mut self) -> Vec<Measurement> {
        Vec::from_iter(self.close())
    }
}

impl Serving {
    fn close(&mut self) -> Option<Measurement> {
        let mut block = self.block.take()?;
        let duration_s = block.duration_s?;
        // A start too late for the duration was held back, and says nothing.
        let fits = |start: &f64| duration_s <= block.stated - start + slack_s(duration_s);
        let starts = [self.start.take(), self.earlier_start.take()];
        block.start = starts.into_iter().flatten().find(fits);
        self.awaits_bar = false;
        block.heed_failed_requests();
        Some(block)
    }
}

fn measuring_from(line: &Line) -> Heard {
    Heard::Start {
        phase: MEASURED_PHASE,
        unix: line.unix,
    }
}

fn read_row(block: &mut Measurement, text: &str) {
    let Some((label, value)) = text.rsplit_once(':') else {
        return;
    };
    let Some(value) = number(value) else {
        return;
    };
    let label = label.trim().to_lowercase();
    let key_in = |table: &[(&str, &'static str)]| {
        let entry = table.iter().find(|(end, _)| label.ends_with(end))?;
        Some(entry.1)
    };
    if label.contains("peak ") {
        return;
    }
    if label.ends_with("benchmark duration (s)") {
        block.duration_s = Some(value);
    } else if let Some(key) = key_in(&COUNTS) {
        block.count(key, value);
    } else if let Some(key) = key_in(&RESULTS) {
        block.result(key, value);
    } else if let Some(key) = latency_key(&label) {
        block.result(&key, value);
    }
}

/// `p99_ttft_ms` for `p99 ttft (ms)`.
fn latency_key(label: &str) -> Option<String> {
    for (end, key) in LATENCIES {
        if let Some(before) = label.strip_suffix(end) {
            let is_break = |c: char| !c.is_ascii_alphanumeric() && c != '.';
            let statistic = before.trim_end().rsplit(is_break).next()?;
            return is_kept_statistic(statistic).then(|| format!("{statistic}_{key}"));
        }
    }
    None
}

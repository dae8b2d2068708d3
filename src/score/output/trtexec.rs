//! TensorRT's `trtexec`. It says when inference starts, and afterwards how long it warmed up.

use super::{Heard, Known, Parser};
use crate::score::lines::Line;
use crate::score::measurement::Measurement;
use crate::score::names::{is_kept_statistic, number};
use crate::text::significant;

pub(super) const KNOWN: Known = Known {
    names: &["trtexec"],
    cue: r"\[I\] (Starting inference|Warmup completed|Timing trace has|Throughput:)",
    start: || Box::new(Trtexec::default()),
};

const TIMES: [(&str, &str); 2] = [
    ("Latency: ", "latency_ms"),
    ("GPU Compute Time: ", "gpu_compute_ms"),
];

#[derive(Default)]
struct Trtexec {
    start: Option<f64>,
    totals: Option<Measurement>,
}

impl Parser for Trtexec {
    fn read(&mut self, line: &Line) -> Option<Heard> {
        if line.text.contains("&&&& ") {
            if line.text.contains("&&&& FAILED") {
                let totals = self.totals.as_mut()?;
                totals.disbelieve("the numbers are not taken, since trtexec failed");
            }
            return self.close().map(Heard::Measured);
        }
        if let Some((_, rest)) = line.text.split_once("coefficient of variance = ")
            && let Some(percent) = number(rest.trim_end().trim_end_matches(['%', '.']))
        {
            self.totals.as_mut()?.remarks.push(format!(
                "the GPU compute time varies by {} %, which trtexec calls unstable",
                significant(percent)
            ));
        }
        let (_, message) = line.text.split_once("[I] ")?;
        let words = Vec::from_iter(message.split_whitespace());
        match words[..] {
            ["Starting", "inference", ..] => {
                let earlier = self.close().map(Heard::Measured);
                self.start = Some(line.unix);
                return earlier.or(Some(Heard::Start {
                    phase: "warm-up",
                    unix: line.unix,
                }));
            }
            ["Warmup", "completed", _, "queries", "over", ms, "ms"] => {
                self.start = Some(self.start? + number(ms)? / 1e3);
            }
            [
                "Timing",
                "trace",
                "has",
                queries,
                "queries",
                "over",
                seconds,
                "s",
            ] => {
                let totals = self.totals(line);
                totals.duration_s = number(seconds);
                totals.count("requests", above_zero(queries)?);
            }
            ["Throughput:" | "throughput:", rate, "qps"] => self
                .totals(line)
                .result("requests_per_s", above_zero(rate)?),
            _ => read_times(self.totals.as_mut()?, message),
        }
        None
    }

    fn is_busy(&self) -> bool {
        self.totals.is_some()
    }

    fn finish(&mut self) -> Vec<Measurement> {
        Vec::from_iter(self.close())
    }
}

impl Trtexec {
    fn totals(&mut self, line: &Line) -> &mut Measurement {
        self.totals
            .get_or_insert_with(|| Measurement::stated_at(line.unix))
    }

    fn close(&mut self) -> Option<Measurement> {
        let mut totals = self.totals.take()?;
        totals.start = self.start.take();
        Some(totals)
    }
}

/// Version 7 counts no queries for an engine with an explicit batch.
fn above_zero(text: &str) -> Option<f64> {
    number(text).filter(|&value| value > 0.0)
}

/// `Latency: min = 0.05 ms, mean = 0.06 ms, percentile(99%) = 0.07 ms`
fn read_times(totals: &mut Measurement, message: &str) {
    for (label, key) in TIMES {
        let Some(statistics) = message.strip_prefix(label) else {
            continue;
        };
        for (name, value) in statistics.split(", ").filter_map(|it| it.split_once(" = ")) {
            let name = name.replace("percentile(", "p").replace("%)", "");
            if is_kept_statistic(&name)
                && let Some(ms) = value.trim_end().strip_suffix("ms").and_then(number)
            {
                totals.result(&format!("{name}_{key}"), ms);
            }
        }
    }
}

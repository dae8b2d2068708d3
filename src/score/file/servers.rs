//! The result files of LLM benchmarks. They hold settings too, so only known keys are taken.

use serde_json::Value;

use super::json::number_in;
use crate::score::measurement::Measurement;
use crate::score::names::is_kept_statistic;

/// Their key, and ours.
type Names = [(&'static str, &'static str)];

/// `vllm bench serve --save-result`, and SGLang's `--output-file`.
pub(super) fn serving(document: &Value) -> Option<Measurement> {
    const COUNTS: &Names = &[
        ("completed", "requests"),
        ("total_input_tokens", "input_tokens"),
        ("total_output_tokens", "tokens"),
    ];
    const RESULTS: &Names = &[
        ("failed", "failed_requests"),
        ("request_throughput", "requests_per_s"),
        ("request_goodput", "good_requests_per_s"),
        ("input_throughput", "input_tokens_per_s"),
        ("output_throughput", "output_tokens_per_s"),
        ("total_throughput", "total_tokens_per_s"),
        ("total_token_throughput", "total_tokens_per_s"),
    ];
    const LATENCIES: &Names = &[
        ("ttft_ms", "ttft_ms"),
        ("tpot_ms", "tpot_ms"),
        ("itl_ms", "itl_ms"),
        ("e2el_ms", "e2e_ms"),
        ("e2e_latency_ms", "e2e_ms"),
    ];
    document
        .get("completed")
        .and(document.get("total_input_tokens"))?;
    let mut measurement = taken(COUNTS, RESULTS, |key| number_in(&document[key]));
    measurement.duration_s = Some(number_in(&document["duration"])?);
    for (key, value) in document.as_object()? {
        if let Some((statistic, rest)) = key.split_once('_')
            && let Some((_, ours)) = LATENCIES.iter().find(|(theirs, _)| *theirs == rest)
            && let Some(ms) = number_in(value).filter(|_| is_kept_statistic(statistic))
        {
            measurement.result(&format!("{statistic}_{ours}"), ms);
        }
    }
    measurement.heed_failed_requests();
    Some(measurement)
}

/// `vllm bench throughput --output-json`. Its tokens include the prompts.
pub(super) fn throughput(document: &Value) -> Option<Measurement> {
    const COUNTS: &Names = &[("num_requests", "requests")];
    const RESULTS: &Names = &[
        ("requests_per_second", "requests_per_s"),
        ("tokens_per_second", "total_tokens_per_s"),
    ];
    document
        .get("total_num_tokens")
        .and(document.get("num_requests"))?;
    let mut measurement = taken(COUNTS, RESULTS, |key| number_in(&document[key]));
    measurement.duration_s = Some(number_in(&document["elapsed_time"])?);
    Some(measurement)
}

/// AIPerf and GenAI-Perf: each key holds a unit and statistics.
pub(super) fn aiperf(document: &Value) -> Option<Measurement> {
    const COUNTS: &Names = &[
        ("request_count", "requests"),
        ("total_isl", "input_tokens"),
        ("total_output_tokens", "tokens"),
    ];
    const RESULTS: &Names = &[
        ("error_request_count", "failed_requests"),
        ("request_throughput", "requests_per_s"),
        ("output_token_throughput", "output_tokens_per_s"),
        ("total_token_throughput", "total_tokens_per_s"),
    ];
    const LATENCIES: &Names = &[
        ("time_to_first_token", "ttft_ms"),
        ("inter_token_latency", "itl_ms"),
        ("request_latency", "e2e_ms"),
    ];
    const STATISTICS: &Names = &[
        ("avg", "mean"),
        ("p50", "median"),
        ("p90", "p90"),
        ("p95", "p95"),
        ("p99", "p99"),
    ];
    document["request_throughput"].get("avg")?;
    let average = |key: &str| number_in(&document[key]["avg"]);
    let mut measurement = taken(COUNTS, RESULTS, average);
    measurement.duration_s = average("benchmark_duration");
    for (their_latency, latency) in LATENCIES {
        let values = &document[their_latency];
        for (their_statistic, statistic) in STATISTICS {
            if let Some(ms) = number_in(&values[their_statistic])
                && values["unit"] == "ms"
            {
                measurement.result(&format!("{statistic}_{latency}"), ms);
            }
        }
    }
    measurement.heed_failed_requests();
    if document["was_cancelled"] == true {
        measurement.disbelieve("AIPerf was cancelled, so its numbers are not taken");
    }
    Some(measurement)
}

fn taken(counts: &Names, results: &Names, value_of: impl Fn(&str) -> Option<f64>) -> Measurement {
    let mut measurement = Measurement::default();
    for (theirs, ours) in counts {
        if let Some(amount) = value_of(theirs) {
            measurement.count(ours, amount);
        }
    }
    for (theirs, ours) in results {
        if let Some(value) = value_of(theirs) {
            measurement.result(ours, value);
        }
    }
    measurement
}

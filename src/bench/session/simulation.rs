//! Whole benches on simulated runs: how often stopping early misleads.

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use statrs::distribution::{ContinuousCDF, Normal};

use super::*;
use crate::analysis::Conclusion;

/// Shares of a run's time.
#[derive(Clone, Copy)]
struct Truth {
    b_slower_by: f64,
    noise: f64,
    drift_per_run: f64,
}

struct Simulated<'a> {
    truth: Truth,
    template: &'a Analysis,
    random: &'a mut TestRng,
}

impl Runner for Simulated<'_> {
    fn warm_up(&mut self, _: usize) -> Result<(), Halt> {
        Ok(())
    }

    fn run(&mut self, variant: usize, place: Place) -> Result<Analysis, Halt> {
        let deviation = Normal::standard().inverse_cdf(self.random.random_range(1e-9..1.0));
        let mut seconds = 100.0 * (1.0 + self.truth.b_slower_by * variant as f64);
        seconds *= 1.0 + self.truth.noise * deviation;
        seconds *= (1.0 + self.truth.drift_per_run).powf(place.turn.into());

        let mut job = self.template.clone();
        job.duration_s = Some(seconds);
        job.runs[0].labels = place
            .labels()
            .map(|(key, value)| (key.to_owned(), value))
            .into();
        Ok(job)
    }

    fn replace(&mut self, path: &str, _: &str) {
        panic!("{path} is not spoiled");
    }

    fn elapsed(&self) -> Duration {
        Duration::ZERO
    }
}

/// With nothing but its time, so that thousands of benches are quick.
fn template() -> Analysis {
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/before.jsonl");
    let mut job = Analysis::builder().analyze([sample]).unwrap();
    job.phases.clear();
    job.gpus.clear();
    job.host_metrics.clear();
    job.energy_j = None;
    job
}

/// The percentage of benches that come to `conclusion`.
fn percent_concluding(
    conclusion: Conclusion,
    truth: Truth,
    tolerance_pct: f64,
    benches: u32,
) -> f64 {
    let variants = ["a", "b"].map(|name| Variant {
        name: name.to_owned(),
        command: name.to_owned(),
        path: name.to_owned(),
        gpu_power_limit_mw: None,
        gpu_clock_locked_mhz: None,
    });
    let bench = Bench {
        id: "simulated",
        variants: &variants,
        budget: Budget {
            warm_ups: 0,
            most_runs: 30,
            stops_when_clear: true,
            most_time: None,
        },
        terms: &Compare::new().tolerance_pct(tolerance_pct).unwrap(),
    };
    let mut runner = Simulated {
        truth,
        template: &template(),
        random: &mut TestRng::deterministic_rng(RngAlgorithm::ChaCha),
    };
    let mut hits = 0;
    let mut rounds = 0;
    for _ in 0..benches {
        let report = bench.run(&mut runner);
        hits += u32::from(report.comparisons[0].conclusion == conclusion);
        rounds += report.variants[0].runs;
    }
    let percent = 100.0 * f64::from(hits) / f64::from(benches);
    let mean_rounds = rounds as f64 / f64::from(benches);
    println!("{conclusion} in {percent:.1} % at {tolerance_pct} %, after {mean_rounds:.1} rounds");
    percent
}

fn check_error_rates(benches: u32) {
    let truth = |b_slower_by, noise| Truth {
        b_slower_by,
        noise,
        drift_per_run: 0.01,
    };
    // No tolerance is the worst case: every look is a chance of a false alarm.
    assert!(percent_concluding(Conclusion::Workload, truth(0.0, 0.02), 0.0, benches) <= 5.0);
    assert!(percent_concluding(Conclusion::Workload, truth(0.0, 0.02), 1.0, benches) <= 5.0);
    assert!(percent_concluding(Conclusion::Same, truth(0.0, 0.02), 3.0, benches) >= 90.0);
    assert!(percent_concluding(Conclusion::Same, truth(0.06, 0.02), 3.0, benches) <= 5.0);
    assert!(percent_concluding(Conclusion::Workload, truth(0.025, 0.005), 1.0, benches) >= 95.0);
}

#[test]
fn stopping_early_seldom_misleads() {
    check_error_rates(100);
}

#[test]
#[ignore = "slow: it gives the manual's figures"]
fn stopping_early_seldom_misleads_in_many_benches() {
    check_error_rates(2000);
}

#[test]
fn over_two_rounds_no_variant_runs_earlier_than_another() {
    assert_eq!([order(3, 1), order(3, 2)], [[0, 1, 2], [2, 1, 0]]);
}

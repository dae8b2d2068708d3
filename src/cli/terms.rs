//! The options that `compare` and `bench` share.

use super::console::Format;
use super::values::scaled;
use crate::analysis::compare::{Compare, Direction, FailOn};

#[derive(clap::Args)]
pub(super) struct TermArgs {
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    pub(super) format: Format,
    /// What gives exit status 1: regression, or the conclusions same, machine, workload, unclear
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(super) fail_on: Vec<FailOn>,
    /// Smaller changes than this count as none
    #[arg(long, value_name = "PERCENT", default_value = "3%", value_parser = share)]
    tolerance: f64,
    /// The one measure that decides, such as tokens_per_s or p99_ms [default: every time, rate and result]
    #[arg(long, value_name = "NAME")]
    score: Option<String>,
    /// Which way a measure is better, where its name does not say
    #[arg(long, value_name = "NAME=higher|lower")]
    better: Vec<Direction>,
}

fn share(text: &str) -> Result<f64, String> {
    scaled(text, &[("%", 0.01), ("", 0.01)]).ok_or_else(|| "give a percentage, such as 3%".into())
}

impl TermArgs {
    pub(super) fn terms(&self) -> Compare {
        Compare {
            tolerance: self.tolerance,
            score: self.score.clone(),
            directions: self.better.clone(),
        }
    }
}

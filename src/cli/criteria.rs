//! The options that `check` and a recording with `--check` share.

use std::path::PathBuf;

use crate::analysis::check::{Check, Pick, Requirement};

#[derive(clap::Args, Clone, Debug)]
#[group(id = "gate", multiple = true)]
pub(super) struct GateArgs {
    /// Rules or levels that fail the check; a level includes the worse ones [default: invalid]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    fail_on: Vec<Pick>,
    /// Rules or levels that never fail it
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    ignore: Vec<Pick>,
    /// A bound that must hold, such as 'tokens_per_s>100' or, on every GPU, 'gpu_temperature_c.max<85'
    #[arg(long, value_name = "EXPR")]
    require: Vec<Requirement>,
    /// Fail unless exactly this many GPUs were recorded
    #[arg(long, value_name = "N")]
    expect_gpus: Option<u64>,
    /// Also write the answer as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(super) junit: Option<PathBuf>,
}

impl GateArgs {
    pub(super) fn check(&self) -> Check {
        Check {
            fail_on: self.fail_on.clone(),
            ignore: self.ignore.clone(),
            requirements: self.require.clone(),
            expected_gpus: self.expect_gpus,
        }
    }
}

//! What a recording is asked to be.

use std::time::Duration;

use super::budgets;
use super::file::Rotation;
use super::settings::Targets;
use crate::Error;
use crate::format::GpuSelector;
use crate::sources::Options;
use crate::sources::host::JobProcesses;

const LEAST_INTERVAL: Duration = Duration::from_millis(10);
pub(super) const DAY: Duration = Duration::from_secs(86_400);

#[derive(Clone)]
pub(crate) struct Config {
    pub(crate) sources: Options,
    /// `None` leaves it to the job's environment.
    pub(crate) gpus: Option<GpuSelector>,
    /// Which processes are the job's.
    pub(crate) job: JobProcesses,
    pub(crate) interval: Duration,
    pub(crate) rotation: Option<Rotation>,
    /// For the drivers to start and give a first reading. Waiting for idle GPUs comes on top.
    pub(crate) start_timeout: Duration,
    pub(crate) require_gpu: bool,
    pub(crate) wait_idle: Option<Duration>,
    pub(crate) targets: Targets,
}

impl Config {
    /// The job must not start unless the recorder says that it may.
    pub(crate) fn is_strict(&self) -> bool {
        self.require_gpu || !self.targets.is_empty()
    }
}

/// In the library, the job is the program that calls it.
pub(super) fn this_process() -> JobProcesses {
    JobProcesses {
        adopted: vec![std::process::id()],
        ..JobProcesses::default()
    }
}

/// In the recorder process, the job is the wrapper's command, if it has one, and the trees of
/// the `adopted` pids.
pub(crate) fn wrapped_job(has_command: bool, adopted: Vec<u32>) -> JobProcesses {
    JobProcesses {
        under_wrapper: true,
        has_command,
        adopted,
        ..JobProcesses::default()
    }
}

pub(crate) fn default_start_timeout(needs_gpus: bool) -> Duration {
    if needs_gpus {
        budgets::START_WITH_GPUS
    } else {
        budgets::START
    }
}

pub(crate) fn check_interval(interval: Duration) -> Result<(), Error> {
    if interval < LEAST_INTERVAL {
        return Err(Error::invalid_input("the interval must be at least 10ms"));
    }
    if interval > DAY {
        return Err(Error::invalid_input("the interval must be at most a day"));
    }
    Ok(())
}

/// Reads a builder's setting, which is written as for the option of the same name.
pub(super) fn parse_setting<T>(text: Option<&str>) -> Result<Option<T>, Error>
where
    T: std::str::FromStr<Err = String>,
{
    let Some(text) = text else {
        return Ok(None);
    };
    text.parse().map(Some).map_err(Error::invalid_input)
}

//! A variant, and how it did.

use serde::{Serialize, Serializer};

use crate::analysis::compare::{Figures, Interval, RunFigures};

/// A command, or the command under one setting.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Variant {
    pub(crate) name: String,
    /// With secrets masked.
    pub(crate) command: String,
    /// The folder of its runs.
    pub(crate) path: String,
    pub(crate) gpu_power_limit_mw: Option<u64>,
    pub(crate) gpu_clock_locked_mhz: Option<u32>,
}

/// How one variant did.
#[derive(Debug, Serialize)]
pub(crate) struct Standing {
    #[serde(flatten)]
    pub(crate) variant: Variant,
    /// Those that count.
    pub(crate) runs: usize,
    pub(crate) spoiled_runs: usize,
    #[serde(flatten, serialize_with = "as_keys")]
    pub(crate) figures: Figures,
    /// Spoiled ones too. Empty without a score.
    #[serde(skip)]
    pub(crate) each_run: Vec<RunFigures>,
}

fn as_keys<S: Serializer>(figures: &Figures, serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Keys {
        score: Option<f64>,
        score_low: Option<f64>,
        score_high: Option<f64>,
        energy_j: Option<f64>,
        clock_mhz: Option<f64>,
        work_per_j: Option<f64>,
    }
    let mean = |interval: Option<Interval>| Some(interval?.mean);
    let end = |sign: f64| Some(figures.score?.mean + sign * figures.score?.noise?);
    let keys = Keys {
        score: mean(figures.score),
        score_low: end(-1.0),
        score_high: end(1.0),
        energy_j: mean(figures.energy_j),
        clock_mhz: mean(figures.clock_mhz),
        work_per_j: mean(figures.work_per_j),
    };
    keys.serialize(serializer)
}

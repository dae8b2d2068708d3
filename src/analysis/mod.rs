//! From a job's steps to its verdict and statistics, in one pass, with no I/O, and in memory that
//! does not grow with time. Times are seconds after the job's first sample.
//!
//! The layers, each of which uses only those above it:
//!
//! 1. `findings`, `result`, `thresholds` and `stats` are types and arithmetic.
//! 2. `facts` holds what is known of each GPU, host, run and phase.
//! 3. `rules` watch the observations, and judge the facts.
//! 4. `collect` follows each run, and feeds the facts, the rules and `series`.
//! 5. `conclude` makes the [`Analysis`]; `analyzer` ties the layers together.
//! 6. `check` and `compare` work on finished analyses.
//! 7. `digest` keeps what `compare` needs of one, and `trend` compares along a history of them.

mod analyzer;
pub(crate) mod check;
mod collect;
pub(crate) mod compare;
mod conclude;
pub(crate) mod digest;
mod facts;
mod findings;

mod result;
pub(crate) mod rules;
pub(crate) mod series;
mod stats;
pub(crate) mod thresholds;
pub(crate) mod trend;
pub(crate) mod tuning;
pub(crate) mod watch;

pub(crate) use self::analyzer::{Analyzed, Analyzer};
pub use self::check::{Answer, Check, CheckCase, CheckOutcome};
pub use self::compare::{Better, Change, Compare, Comparison, Conclusion};
pub use self::findings::{Finding, Level, NotChecked};
pub use self::result::{
    Analysis, EnergySource, GpuSummary, Happening, PhaseSummary, RunOverview, Spread, Statistics,
    ThrottledTime, Verdict,
};

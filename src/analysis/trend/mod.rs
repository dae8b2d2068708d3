//! Lasting steps in a history of jobs, and whether each was the code or the machine.
//!
//! 1. `benchmarks` tells the histories of different benchmarks apart.
//! 2. `history` puts one in order, and sets aside the runs that cannot be used.
//! 3. `fit` explains a measure as a level that changes in steps, found by `levels`, and an offset
//!    for each of the `runners`.
//! 4. `steps` has `compare` weigh each step of the level, and each of a single runner.
//! 5. `news` says which steps are new, and `series` and `result` what could not be told.

mod benchmarks;
mod fit;
mod history;
mod levels;
mod news;
mod partition;
mod result;
mod runners;
mod segment;
mod series;
mod steps;

pub(crate) use self::result::{SetAside, Trend};
pub(crate) use self::series::{Point, Series, TrendChange};

//! Follows each run's steps, and feeds the facts, the rules and the charts.

mod collector;
mod counters;
mod gpu;
mod host;
mod ledgers;
mod meter;
mod run;
mod sift;
mod timeline;

pub(super) use collector::Collector;
pub(super) use ledgers::Ledgers;

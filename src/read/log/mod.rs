//! Other tools' logs.
//!
//! Each format in `formats` recognises itself by the head of a file, and makes an `observation` of
//! each line. The `assembler` makes records of those, whatever the format: it tells the GPUs apart,
//! puts the rows on a time axis, and counts counters from 0.

mod assembler;
pub(super) mod clock;
mod date;
mod digits;
mod faults;
mod foreign;
mod format;
mod formats;
mod gpus;
mod holds;
mod observation;
pub(super) mod parser;
mod prefixes;
mod processes;
mod query;
mod scale;
mod screen;
mod survey;
mod sweeps;
pub(super) mod table;
mod timeline;
mod units;
mod values;

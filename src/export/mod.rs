//! Steps to CSV, Parquet, Chrome trace JSON and JSONL, as they come.

mod columns;
mod csv;
mod exporter;
mod jsonl;
#[cfg(feature = "parquet")]
mod parquet;
mod sink;
mod trace;

pub(crate) use exporter::{ExportError, Exporter, Format};
pub(crate) use trace::{Judgement, TracedFinding};

//! Reads a job's files through the analysis, for the library and the command line alike.

mod history;
mod library;
mod query;
mod repeats;

pub use self::library::{AnalysisBuilder, analyze, compare};
pub(crate) use self::query::Query;
pub(crate) use self::repeats::Repeats;

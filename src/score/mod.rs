//! The benchmark's own number: from its output or its result file to marks. No I/O.
//!
//! `output` has one file for each benchmark whose output we know, and `file` reads result files.
//! Both give a `Measurement`, which a [`Timeline`] turns into marks. A [`Listener`] follows a
//! command's output as it comes, through those parsers and the user's [`MarkRule`]s.

mod audit;
mod file;
mod lines;
mod listener;
mod mark_rule;
mod measurement;
mod names;
mod output;
mod remarks;
mod timeline;

pub(crate) use self::file::{LARGEST_FILE_BYTES, marks_of_file};
pub(crate) use self::listener::{Listener, Listening};
pub(crate) use self::mark_rule::MarkRule;
pub(crate) use self::output::Benchmarks;
pub(crate) use self::remarks::Remarks;
pub(crate) use self::timeline::Timeline;

/// For our own patterns, which are tested.
fn pattern(text: &str) -> regex::bytes::Regex {
    let mut builder = regex::bytes::RegexBuilder::new(text);
    builder.unicode(false).build().expect("a sound pattern")
}

//! Files to a stream of records: ours, and other tools' logs. Recognised by content, never by name.
//!
//! `decode` makes text of a file's bytes. `json` reads our own lines from it, and `log` those of
//! other tools. A [`Reader`] is one file. A [`Catalogue`] is many, and gives the [`Job`]s in them.

mod attempt;
mod catalogue;
mod chunks;
mod copies;
mod counter_pace;
mod cut;
mod decode;
mod folder;
mod gather;
mod glance;
mod growth;
mod hints;
mod history;
mod holdings;
mod job;
mod json;
mod likeness;
pub(crate) mod limits;
#[cfg(target_os = "linux")]
pub(crate) mod lock;
mod log;
mod margins;
mod on_disk;
mod openings;
mod parser;
mod peeked;
mod piece;
mod reader;
mod recent;
mod refusal;
mod runs;
mod source;
mod span;
mod spool;
mod survey;
mod unused;
mod whole;

pub(crate) use self::catalogue::Catalogue;
pub(crate) use self::folder::{Numbered, numbered_beside};
pub(crate) use self::glance::{Glance, glance, is_read_with};
pub(crate) use self::hints::{DateOrder, DecimalMark, Hints};
pub(crate) use self::job::{Job, OnSurprise};
pub(crate) use self::log::clock::parse_moment;
pub use self::reader::Reader;
pub(crate) use self::source::{Meter, unmetered};
pub(crate) use self::whole::whole_text;

//! Results to text, Markdown, JUnit and HTML. Outside text stays text in all of them.
//!
//! `summary`, `check`, `comparison`, `status` and `devices` say what there is to say, as a
//! [`Document`]. `text`, `markdown` and `page` mark a document up.

pub(crate) mod annotations;
#[cfg(target_os = "linux")]
pub(crate) mod bench;
pub(crate) mod check;
pub(crate) mod comparison;
pub(crate) mod devices;
mod document;
pub(crate) mod junit;
pub(crate) mod markdown;
mod markup;
pub(crate) mod page;
pub(crate) mod status;
pub(crate) mod summary;
mod table;
pub(crate) mod text;
pub(crate) mod trend;

pub(crate) use document::Document;

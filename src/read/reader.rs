//! The records of one file.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::decode;
use super::hints::Hints;
use super::history::is_history;
use super::json::batch::is_home_made;
use super::json::layout::JsonLayout;
use super::json::parser::JsonParser;
use super::limits::HEAD_BYTES;
use super::log::parser::LogParser;
use super::log::table::objects::note_on_other_keys;
use super::parser::Parser;
use super::peeked::{Peeked, Stream};
use super::refusal::Refusal;
use crate::Error;
use crate::format::{Condition, Record};

/// The records of one file: a recording, or another tool's log, compressed or not.
///
/// Damaged lines are skipped and counted. Memory does not grow with the file.
///
/// ```
/// use gpu_record::{Metric, Reader, Record};
///
/// let log = "timestamp, power.draw [W]\n2026/01/05 10:00:00.000, 71.5 W\n";
/// for record in Reader::new("log", log.as_bytes())? {
///     if let Record::Sample(sample) = record? {
///         assert_eq!(sample.get(Metric::Power), Some(71_500.0));
///     }
/// }
/// # Ok::<(), gpu_record::Error>(())
/// ```
pub struct Reader {
    name: String,
    /// `None` after the end, or an error.
    parser: Option<Box<dyn Parser>>,
    is_json: bool,
    condition: Condition,
    /// The records that the iterator has still to give.
    waiting: std::vec::IntoIter<Record>,
}

impl Reader {
    /// Opens a file and recognises what it is.
    pub fn open(path: impl AsRef<Path>) -> Result<Reader, Error> {
        let name = path.as_ref().to_string_lossy();
        let file = File::open(&path).map_err(|error| Error::io(format!("{name}: {error}")))?;
        Reader::new(&name, file)
    }

    /// Reads from anything. Errors call it `name`.
    pub fn new(name: &str, bytes: impl Read + Send + 'static) -> Result<Reader, Error> {
        Reader::recognise(name, Box::new(bytes), &Hints::default())
            .map_err(|refusal| refusal.in_file(name))
    }

    /// How many lines were damaged so far.
    pub fn skipped_lines(&self) -> u64 {
        self.condition.skipped_lines
    }

    pub(super) fn recognise(name: &str, bytes: Stream, hints: &Hints) -> Result<Reader, Refusal> {
        let mut text = decode::to_text(bytes)?;
        let mut is_json = false;
        if let Some(layout) = JsonLayout::of(text.head()) {
            if layout == JsonLayout::Free {
                text = Peeked::new(layout.one_per_line(text.into_stream()), HEAD_BYTES);
            }
            if is_history(text.head()) {
                return Err(Refusal::History);
            }
            is_json = !is_home_made(text.head());
        }
        let mut condition = Condition::default();
        let parser: Box<dyn Parser> = if is_json {
            condition.notes.extend(note_on_other_keys(text.head()));
            Box::new(JsonParser::new(text.into_stream()))
        } else {
            Box::new(LogParser::new(text, hints)?)
        };
        Ok(Reader {
            name: name.to_owned(),
            parser: Some(parser),
            is_json,
            condition,
            waiting: Vec::new().into_iter(),
        })
    }

    /// Only such a file can hold several runs.
    pub(super) fn is_json(&self) -> bool {
        self.is_json
    }

    /// What reading has shown so far, beside the records.
    pub(super) fn condition(&self) -> &Condition {
        &self.condition
    }

    /// As [`Reader::fill`], with the file's name in its error.
    pub(super) fn next_few(&mut self, records: &mut Vec<Record>) -> Result<bool, Error> {
        self.fill(records)
            .map_err(|refusal| refusal.in_file(&self.name))
    }

    /// As [`Parser::fill`], which is not asked again after the end or an error.
    pub(super) fn fill(&mut self, records: &mut Vec<Record>) -> Result<bool, Refusal> {
        let Some(parser) = &mut self.parser else {
            return Ok(false);
        };
        let filled = parser.fill(records, &mut self.condition);
        if !matches!(filled, Ok(true)) {
            self.parser = None;
        }
        filled
    }
}

impl Iterator for Reader {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(record) = self.waiting.next() {
                return Some(Ok(record));
            }
            let mut records = Vec::new();
            match self.next_few(&mut records) {
                Ok(true) => self.waiting = records.into_iter(),
                Ok(false) => return None,
                Err(error) => return Some(Err(error)),
            }
        }
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Reader")
            .field("name", &self.name)
            .finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    #[test]
    fn columns_that_are_malformed_or_do_not_fit_are_invalid_input() {
        let log = "index,power.draw\n0,100\n";
        for columns in [
            "index,watts",
            "index,a=power.draw",
            "index,power.draw[MHz]",
            "index,-",
            "index,-,power.draw",
            "watts=power.draw",
        ] {
            let hints = Hints {
                columns: Some(columns.to_owned()),
                ..Hints::default()
            };
            let refusal = Reader::recognise("log", Box::new(log.as_bytes()), &hints).unwrap_err();
            let error = refusal.in_file("log");
            assert_eq!(error.kind(), ErrorKind::InvalidInput, "{error}");
        }
    }
}

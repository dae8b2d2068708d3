//! What a format of log provides.

use super::clock::Clock;
use super::observation::{Observation, Row};
use crate::read::chunks::take_line;
use crate::read::hints::Hints;
use crate::read::peeked::Peeked;
use crate::read::refusal::Refusal;

/// Looks at the first lines of a file. `None` if it is not of this format.
pub(super) type Recogniser = fn(head: &[String], &Hints) -> Result<Option<Recognised>, Refusal>;

/// A log whose format is known.
pub(super) struct Recognised {
    pub(super) format: Box<dyn LogFormat>,
    /// This many lines at its start are a title, and do not count as damaged.
    pub(super) title_lines: u64,
    /// Its rows have an index or an identity. Otherwise GPUs are told apart by their turns.
    pub(super) names_its_gpus: bool,
    /// What was assumed or left out, in clauses.
    pub(super) notes: Vec<String>,
    /// How to get throttle reasons from its tool.
    pub(super) throttle_advice: Option<&'static str>,
    /// It may only happen to hold readings, as a job's output or a table of results can.
    pub(super) is_incidental: bool,
    pub(super) is_headerless: bool,
}

impl Recognised {
    /// One that names its GPUs, and needs no assumption.
    pub(super) fn new(format: Box<dyn LogFormat>) -> Recognised {
        Recognised {
            format,
            title_lines: 0,
            names_its_gpus: true,
            notes: Vec::new(),
            throttle_advice: None,
            is_incidental: false,
            is_headerless: false,
        }
    }
}

/// Reads the lines of one log, from the file's first.
pub(super) trait LogFormat: Send {
    /// `line` is trimmed. Only a file's last line can be without its newline, and may then be cut.
    fn observe(
        &mut self,
        line: &str,
        has_newline: bool,
        clock: &mut Clock,
    ) -> Result<Observation, Refusal>;

    /// Gives up a row that takes several lines, before an error and at the file's end.
    fn finish_row(&mut self) -> Option<Row> {
        None
    }

    /// What turned out to be left out after the head, as a clause.
    fn late_note(&self) -> Option<String> {
        None
    }

    /// A copy of a format that has read nothing yet, for a trial on the head.
    fn for_trial(&self) -> Box<dyn LogFormat>;

    /// Why the log is refused if it has damaged lines and no rows.
    fn no_row_fits(&self, first_damaged_line: u64) -> Refusal;
}

/// The whole lines of a file's head, trimmed.
pub(super) fn head_lines(text: &Peeked) -> Vec<String> {
    let mut lines = Vec::new();
    let mut rest = text.head();
    while let Some(line) = take_line(&mut rest) {
        if line.has_newline || text.is_whole() {
            lines.push(String::from_utf8_lossy(line.text).into_owned());
        }
    }
    lines
}

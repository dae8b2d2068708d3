//! Why a file cannot be read.

use crate::Error;

/// An error that does not yet name its file. Each holds the reason, for people.
#[derive(Clone, Debug)]
pub(super) enum Refusal {
    /// It is something else altogether, so in a folder it is passed over.
    NoLog(String),
    /// It holds nothing, or only blanks.
    Empty,
    /// It has a line for each job, and no samples.
    History,
    /// It is damaged, ambiguous, too new or past a limit.
    Content(String),
    /// `--columns` is malformed, or does not fit the file.
    Columns(String),
    /// Its bytes could not be had.
    Io(String),
}

const EMPTY: &str = "the file is empty";
const HISTORY: &str =
    "it is a history of jobs, without their samples. `trend` and `compare` read it";

impl Refusal {
    /// A file that only happens to hold readings must not keep its folder from being read.
    pub(super) fn unless_incidental(self, is_incidental: bool) -> Refusal {
        match self {
            Refusal::Content(reason) if is_incidental => Refusal::NoLog(reason),
            other => other,
        }
    }

    pub(super) fn into_reason(self) -> String {
        match self {
            Refusal::NoLog(reason)
            | Refusal::Content(reason)
            | Refusal::Columns(reason)
            | Refusal::Io(reason) => reason,
            Refusal::Empty => EMPTY.to_owned(),
            Refusal::History => HISTORY.to_owned(),
        }
    }

    pub(super) fn in_file(self, name: &str) -> Error {
        let error = match self {
            Refusal::NoLog(reason) | Refusal::Content(reason) => Error::invalid_data(reason),
            Refusal::Empty => Error::invalid_data(EMPTY),
            Refusal::History => Error::invalid_data(HISTORY),
            Refusal::Columns(reason) => Error::invalid_input(reason),
            Refusal::Io(reason) => Error::io(reason),
        };
        error.in_file(name)
    }
}

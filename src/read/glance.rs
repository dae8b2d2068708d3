//! What one file is, by its start.

use std::path::Path;

use super::hints::Hints;
use super::on_disk::OnDisk;
use super::piece::Piece;
use super::refusal::Refusal;
use super::source::{Source, name_of};

#[derive(Debug, PartialEq)]
pub(crate) enum Glance {
    /// A part of one of our runs.
    Recording { run_id: String, part: u64 },
    /// Readings without a run's id, even if they are ambiguous or past a limit.
    Log,
    /// Of jobs, from `export --format runs`.
    History,
    /// Also if it is missing, is no plain file, or cannot be opened.
    Neither,
}

pub(crate) fn glance(path: &Path) -> Glance {
    if !path.is_file() {
        return Glance::Neither;
    }
    let source = Source::File(OnDisk::at(path));
    let head = match Piece::peek(&name_of(path), source, &Hints::default()) {
        Ok(piece) => piece.head,
        Err(Refusal::Content(_) | Refusal::Columns(_)) => return Glance::Log,
        Err(Refusal::History) => return Glance::History,
        Err(Refusal::NoLog(_) | Refusal::Empty | Refusal::Io(_)) => return Glance::Neither,
    };
    match head.run_id {
        Some(run_id) => Glance::Recording {
            run_id,
            part: head.part,
        },
        None => Glance::Log,
    }
}

/// Whether it gives a sample, with what the user has said of logs.
pub(crate) fn is_read_with(path: &Path, hints: &Hints) -> bool {
    let peek = || Piece::peek(&name_of(path), Source::File(OnDisk::at(path)), hints);
    path.is_file() && peek().is_ok_and(|piece| piece.head.has_samples)
}

//! `--last`: when a run's newest sample was, and which of its closed parts the window can reach.

use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::time::Duration;

use super::folder::Numbered;
use super::on_disk::as_it_is_now;
use super::peeked::Stream;
use super::piece::Piece;
use super::reader::Reader;
use super::source::{Source, name_of, unmetered};
use crate::format::Record;

/// Holds the last few samples. If it holds none, the whole file is read.
const TAIL_BYTES: u64 = 64 << 10;

/// A sample before the window shows that nothing of it is missing.
const MARGIN_S: f64 = 1.0;

/// The closed parts of one run that need not be read.
#[derive(Default)]
pub(super) struct Passed {
    pub(super) paths: Vec<PathBuf>,
    /// The first sample in them, from which times still count.
    pub(super) first_unix: Option<f64>,
}

/// `None` for a log without dates.
pub(super) fn newest_unix(piece: &Piece) -> Option<f64> {
    let tail =
        end_of(piece).and_then(|tail| Reader::recognise(&piece.name, tail, &piece.hints).ok());
    tail.and_then(newest_in)
        .or_else(|| newest_in(piece.open(&unmetered()).ok()?))
}

/// From a line's start. A compressed file's is not recognised.
fn end_of(piece: &Piece) -> Option<Stream> {
    let Source::File(file) = &piece.source else {
        return None;
    };
    let mut tail = BufReader::new(file.tail(TAIL_BYTES).filter(|_| piece.head.is_json)?);
    tail.skip_until(b'\n').ok()?;
    Some(Box::new(tail))
}

fn newest_in(reader: Reader) -> Option<f64> {
    let times = reader
        .map_while(Result::ok)
        .filter_map(|record| match record {
            Record::Sample(sample) => sample.tick_unix(),
            _ => None,
        });
    times.reduce(f64::max)
}

/// Looks at the starts of `closed` from the newest back, until one begins before the window.
pub(super) fn parts_before(window: Duration, live: &Piece, mut closed: Vec<Numbered>) -> Passed {
    let first_unix = |part: &Numbered| {
        // Opening a pipe could block.
        let path = Some(as_it_is_now(&part.path)).filter(|path| path.is_file())?;
        let source = Source::at(&path).ok()?;
        let piece = Piece::peek(&name_of(&part.path), source, &live.hints).ok()?;
        piece.first_unix().filter(|_| piece.is_of_same_run(live))
    };
    // A live part without samples yet is newer than all that the window must hold.
    let Some(newest) = newest_unix(live).or_else(|| closed.last().and_then(first_unix)) else {
        return Passed::default();
    };
    let from = newest - window.as_secs_f64() - MARGIN_S;
    let mut needed_from = live.first_unix();
    while needed_from.is_none_or(|start| start >= from)
        && let Some(part) = closed.pop()
    {
        needed_from = first_unix(&part).or(needed_from);
        // The same part can be there plain and compressed.
        closed.pop_if(|other| other.number == part.number);
    }
    Passed {
        first_unix: closed.iter().find_map(first_unix),
        paths: closed.into_iter().map(|part| part.path).collect(),
    }
}

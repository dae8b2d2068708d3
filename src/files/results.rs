//! What a report, an export, a JUnit file or a ready file may take the place of.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use crate::format::line::EXPORT_SIGN;
use crate::read::limits::LINE_BYTES;
use crate::read::{Glance, Hints, glance, is_read_with};

/// Of a page, a JUnit file, Parquet and a trace. None of them can be read as a log.
const STARTS_OF_OTHER_RESULTS: [&[u8]; 4] = [
    b"<!doctype html",
    b"<?xml",
    b"PAR1",
    br#"{"displayTimeUnit""#,
];
/// Of xz, bzip2 and zip, which we neither write nor see into.
const STARTS_OF_ARCHIVES: [&[u8]; 3] = [b"\xfd7zXZ", b"BZh", b"PK\x03\x04"];
const START_OF_CSV_EXPORT: &[u8] = b"run_id,host,unix,elapsed_s,seq,phase,";

/// What is about to be written.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Written {
    Export,
    OtherResult,
}

/// An error if `path` holds readings. A pattern as in `-o run*.jsonl` makes a file the output that
/// was meant as an input, so the `hints` for the inputs apply to it too.
pub(crate) fn check_replaceable(
    path: &Path,
    written: Written,
    hints: &Hints,
) -> Result<(), String> {
    let first_line = first_line(path);
    let is_start = |start: &&[u8]| first_line.starts_with(start);
    if STARTS_OF_OTHER_RESULTS.iter().any(is_start) {
        return Ok(());
    }
    let is_export = is_start(&START_OF_CSV_EXPORT) || first_line.ends_with(EXPORT_SIGN);
    if is_export && written == Written::Export {
        return Ok(());
    }
    let what = match glance(path) {
        Glance::Recording { .. } => "a recording",
        Glance::Log => "a log of readings",
        Glance::History => "a history (add to it with >>)",
        Glance::Neither if is_read_with(path, hints) => "a log of readings",
        Glance::Neither if STARTS_OF_ARCHIVES.iter().any(is_start) => "an archive",
        Glance::Neither => return Ok(()),
    };
    Err(format!(
        "{} is {what}, which would be lost. Name another file to write, or remove it first",
        path.display()
    ))
}

/// Empty for anything but a plain file, since opening a pipe could block.
fn first_line(path: &Path) -> Vec<u8> {
    let mut line = Vec::new();
    if path.is_file()
        && let Ok(file) = File::open(path)
    {
        let _ = BufReader::new(file.take(LINE_BYTES as u64)).read_until(b'\n', &mut line);
    }
    line
}

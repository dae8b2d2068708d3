//! The marks that a run has had, as a stated duration must be placed among them.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use crate::format::Mark;
use crate::record::marks::append;
use crate::score::Remarks;

#[derive(Clone)]
pub(super) struct MarksSoFar {
    path: PathBuf,
    /// Of the first line that has not been seen.
    offset: u64,
}

impl MarksSoFar {
    /// Before the launch. What the file holds already is an earlier run's.
    pub(super) fn from_now(path: &Path) -> MarksSoFar {
        MarksSoFar {
            path: path.to_owned(),
            offset: path.metadata().map_or(0, |file| file.len()),
        }
    }

    /// The recorder reports what is wrong with the file or a line.
    pub(super) fn see_new(&mut self, mut see: impl FnMut(&Mark)) {
        let Ok(mut file) = File::open(&self.path) else {
            return;
        };
        let _ = file.seek(SeekFrom::Start(self.offset));
        let mut reader = BufReader::new(file);
        let mut line = Vec::new();
        loop {
            line.clear();
            let mut limited = (&mut reader).take(Mark::LONGEST_LINE as u64);
            let _ = limited.read_until(b'\n', &mut line);
            let is_whole = line.ends_with(b"\n") || line.len() == Mark::LONGEST_LINE;
            if !is_whole {
                return;
            }
            self.offset += line.len() as u64;
            if let Ok(mark) = String::from_utf8_lossy(&line).parse() {
                see(&mark);
            }
        }
    }

    pub(super) fn add(&self, lines: &str, remarks: &mut Remarks) {
        if !lines.is_empty()
            && let Err(error) = append(&self.path, lines)
        {
            remarks.forbid_rates(&format!("the marks file could not be written: {error}"));
        }
    }
}

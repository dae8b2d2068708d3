//! `--results` of a recording: only what the command wrote to those files is believed.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::marks_so_far::MarksSoFar;
use super::now;
use crate::read::whole_text;
use crate::record::budgets;
use crate::score::{LARGEST_FILE_BYTES, Remarks, Timeline, marks_of_file};
use crate::supervise::errand::Errand;

/// By this much of its old end, a file is known to have been added to.
const TAIL_BYTES: u64 = 4096;
/// A file server's clock may be this far behind ours.
const SKEW_S: f64 = 60.0;

pub(in crate::supervise) struct ResultFiles {
    /// Each with what it was before the launch. `None` if that could not be seen in time.
    files: Option<Vec<(PathBuf, Option<FileState>)>>,
    marks: MarksSoFar,
    launch: f64,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct FileState {
    inode: u64,
    length: u64,
    modified: (i64, i64),
    tail: Vec<u8>,
}

impl ResultFiles {
    /// Just before the launch. The disk may stall, so each look at it is an errand.
    pub(in crate::supervise) fn note(paths: &[PathBuf], marks: &Path) -> ResultFiles {
        let look = || Vec::from_iter(paths.iter().map(|path| FileState::of(path).ok()));
        let earlier = Errand::briefly(&[], budgets::SIDE_FILE, look);
        ResultFiles {
            files: earlier.map(|earlier| paths.iter().cloned().zip(earlier).collect()),
            marks: MarksSoFar::from_now(marks),
            launch: now(),
        }
    }

    /// Once the command has ended: adds their numbers to the marks file.
    pub(in crate::supervise) fn read(&self) -> Remarks {
        let end = now();
        let read = self.files.as_ref().and_then(|files| {
            Errand::briefly(&[], budgets::RESULT_FILES, || self.read_now(files, end))
        });
        read.unwrap_or_else(|| {
            let mut remarks = Remarks::default();
            remarks.add("the files of --results could not be read in time".to_owned());
            remarks
        })
    }

    fn read_now(&self, files: &[(PathBuf, Option<FileState>)], end: f64) -> Remarks {
        let mut timeline = Timeline::new(self.launch);
        let mut marks = self.marks.clone();
        marks.see_new(|mark| timeline.see(mark, end));
        let mut lines = String::new();
        for (path, earlier) in files {
            let name = path.display().to_string();
            match self.new_text(path, earlier.as_ref()) {
                Ok(text) => {
                    for mark in marks_of_file(&name, &text, end, &mut timeline) {
                        lines += &mark.to_lines();
                    }
                }
                Err(why) => timeline
                    .remarks
                    .add(format!("{name} gave no results: {why}")),
            }
        }
        marks.add(&lines, &mut timeline.remarks);
        timeline.remarks
    }

    fn new_text(&self, path: &Path, earlier: Option<&FileState>) -> Result<Vec<u8>, String> {
        let found = FileState::of(path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => "the command did not write it".to_owned(),
            _ => error.to_string(),
        })?;
        let is_old = (found.modified.0 as f64) < self.launch - SKEW_S;
        if is_old || earlier == Some(&found) {
            return Err("it is left from an earlier run".to_owned());
        }
        let from = match earlier {
            Some(earlier) if earlier.was_added_to(path, &found) => earlier.length,
            _ => 0,
        };
        whole_text(path, from, LARGEST_FILE_BYTES)
    }
}

impl FileState {
    fn of(path: &Path) -> io::Result<FileState> {
        let file = fs::metadata(path)?;
        if !file.is_file() {
            return Err(io::Error::other("it is no plain file"));
        }
        Ok(FileState {
            inode: file.ino(),
            length: file.len(),
            modified: (file.mtime(), file.mtime_nsec()),
            tail: tail_before(path, file.len())?,
        })
    }

    /// As JSON Lines are, run after run.
    fn was_added_to(&self, path: &Path, found: &FileState) -> bool {
        found.length > self.length
            && tail_before(path, self.length).is_ok_and(|tail| tail == self.tail)
    }
}

fn tail_before(path: &Path, offset: u64) -> io::Result<Vec<u8>> {
    let length = offset.min(TAIL_BYTES);
    let mut tail = vec![0; length as usize];
    File::open(path)?.read_exact_at(&mut tail, offset - length)?;
    Ok(tail)
}

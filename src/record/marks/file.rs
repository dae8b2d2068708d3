//! Reading a job's marks, whatever the job does to their file. Each is passed on, or its loss is.

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::path::{Path, PathBuf};

use super::arrival::Arrival;
use super::lines::{Line, Lines};
use super::outer::Outer;
use super::private::{self, PrivateFolder};
use super::room::Room;
use super::watch::{Wait, Watch};
use crate::files::owner;
use crate::read::{Glance, glance};
use crate::record::file::{appending, is_at, is_ours};
use crate::record::handover::MarksProgress;

const MODE: u32 = 0o600;

const OVERWRITTEN: &str = "the marks file was overwritten. Append to it, as with >>";
const DELETED: &str = "the marks file was deleted or replaced. Leave it in place";
const DISK_FULL: &str = "the disk of the marks file was full. Set TMPDIR to one with room";
const RECORDER_DIED: &str = "the recorder died while it held some";

pub(crate) struct MarksFile {
    path: PathBuf,
    /// If we made the file, and remove it.
    folder: Option<PrivateFolder>,
    lines: Lines,
    /// The file that was at `path` before. The job may still have it open.
    replaced: Option<Lines>,
    was_deleted: bool,
    room: Room,
    watch: Watch,
    outer: Option<Outer>,
    progress: &'static MarksProgress,
    /// Not passed on yet.
    losses: Vec<&'static str>,
}

impl MarksFile {
    /// A new file in the temporary folder.
    pub(crate) fn private(progress: &'static MarksProgress) -> io::Result<MarksFile> {
        let created = private::create()?;
        let mut marks = MarksFile::at_end_of(created.file, created.path, progress);
        marks.folder = Some(created.folder);
        Ok(marks)
    }

    /// Lines that are already there belong to an earlier run.
    pub(crate) fn named(path: &Path, progress: &'static MarksProgress) -> io::Result<MarksFile> {
        let mut file = match appending(MODE).create_new(true).open(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                appending(MODE).open(path)?
            }
            made => made.inspect(owner::give)?,
        };
        let found = file.metadata()?;
        if !is_ours(&found) {
            return Err(io::Error::other("it must be a plain file of your own"));
        }
        if let Glance::Recording { .. } = glance(path) {
            return Err(io::Error::other("it is a recording"));
        }
        if found.len() == 0 {
            // If this is ever gone, the file has been overwritten.
            let _ = file.write_all(b"\n");
        }
        Ok(MarksFile::at_end_of(
            file,
            std::path::absolute(path)?,
            progress,
        ))
    }

    fn at_end_of(file: File, path: PathBuf, progress: &'static MarksProgress) -> MarksFile {
        let outer = Outer::find(&file);
        let mut lines = Lines::from_start(file);
        let end = lines.length();
        lines.go_to(end);
        progress.begin_at(end);
        MarksFile {
            path,
            folder: None,
            lines,
            replaced: None,
            was_deleted: false,
            room: Room::default(),
            watch: Watch::new(),
            outer,
            progress,
            losses: Vec::new(),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn descriptors(&self) -> Vec<RawFd> {
        let mut descriptors = vec![self.lines.file.as_raw_fd()];
        descriptors.extend(self.folder.as_ref().map(|folder| folder.handle.as_raw_fd()));
        descriptors
    }

    /// Goes on after the last mark that a recorder which died had written. Where that is in doubt,
    /// a mark is lost sooner than counted twice.
    pub(crate) fn take_over(&mut self) {
        if let Some(offset) = self.progress.place_to_resume() {
            self.lines.go_to(offset);
        } else {
            if let Some(file) = self.new_file() {
                self.lines = Lines::from_start(file);
            }
            self.lines.go_to(self.lines.length());
        }
        if self.progress.is_in_doubt() {
            self.losses.push(RECORDER_DIED);
        }
    }

    pub(crate) fn remove_if_private(&self) {
        if let Some(folder) = &self.folder {
            folder.remove();
        }
    }

    /// How to wait before the next [`MarksFile::read`].
    pub(crate) fn next_wait(&mut self) -> Wait<'_> {
        if self.watch.is_due_to_start() {
            self.watch.start(&self.path);
            // By now the run is long enough not to feel this.
            if let Some(folder) = &self.folder {
                folder.remove_abandoned_beside();
            }
            // What came just before the watch began gives no event.
            return Wait::NOT_AT_ALL;
        }
        if self.is_behind() {
            return Wait::NOT_AT_ALL;
        }
        let may_have_remote_writers = self.folder.is_none();
        self.watch.next_wait(may_have_remote_writers)
    }

    /// The last read left more to read.
    pub(crate) fn is_behind(&self) -> bool {
        self.lines.is_behind() || self.replaced.as_ref().is_some_and(Lines::is_behind)
    }

    /// What the next block brings; `None` when there is nothing new.
    pub(crate) fn read(&mut self) -> Option<Vec<Arrival>> {
        self.watch.clear();
        if !self.is_behind() {
            self.follow_path();
        }
        let lines = self.read_lines();
        if lines.is_none() && self.losses.is_empty() {
            return None;
        }
        Some(self.arrivals(&lines.unwrap_or_default()))
    }

    /// Once all is read at the end of a run. The last line needs no newline.
    pub(crate) fn read_rest(&mut self) -> Vec<Arrival> {
        let mut lines = Vec::from_iter(self.replaced.as_mut().and_then(Lines::take_line));
        lines.extend(self.lines.take_line());
        self.arrivals(&lines)
    }

    fn read_lines(&mut self) -> Option<Vec<Line>> {
        if let Some(lines) = self.replaced.as_mut().and_then(Lines::read) {
            return Some(lines);
        }
        if self.lines.is_rewritten() {
            self.lines.go_to(0);
            self.room = Room::default();
            self.progress.lose_track();
            self.losses.push(OVERWRITTEN);
        }
        let lines = self.lines.read()?;
        if !self.room.keep_ahead(&self.lines.file, self.lines.length()) {
            self.losses.push(DISK_FULL);
        }
        Some(lines)
    }

    /// The next writer makes a deleted file anew. We do not, since that could fail the job's `rm -r`.
    /// It may come and go again between two looks, so this is a loss even if we miss nothing.
    fn follow_path(&mut self) {
        if is_at(&self.lines.file, &self.path) {
            return;
        }
        if !self.was_deleted {
            self.was_deleted = true;
            self.losses.push(DELETED);
            self.watch = Watch::Unavailable;
            self.progress.lose_track();
        }
        if let Some(file) = self.new_file() {
            let new = self.lines.followed_by(file);
            self.replaced = Some(std::mem::replace(&mut self.lines, new));
            self.room = Room::default();
        }
    }

    fn new_file(&self) -> Option<File> {
        let file = appending(MODE).open(&self.path).ok()?;
        is_ours(&file.metadata().ok()?).then_some(file)
    }

    fn arrivals(&mut self, lines: &[Line]) -> Vec<Arrival> {
        if let Some(outer) = &self.outer {
            outer.pass_on(
                lines
                    .iter()
                    .filter(|line| self.progress.is_unseen(line.end)),
            );
        }
        if let Some(last) = lines.last() {
            self.progress.see(last.end);
        }
        let mut arrivals = Vec::from_iter(self.losses.drain(..).map(Arrival::Loss));
        for line in lines {
            arrivals.push(Arrival::of_line(&line.text, line.end));
        }
        arrivals
    }
}

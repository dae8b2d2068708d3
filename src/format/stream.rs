//! The stream that the offline commands work on: files, and the records in them.

use super::Record;

#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    /// A file starts. Without a `run` line it is a run of its own.
    Open(&'a str),
    Record(&'a Record),
    Close(&'a Condition),
}

/// What reading a file showed, beside its records.
#[derive(Clone, Debug, Default)]
pub(crate) struct Condition {
    /// Lines that gave records.
    pub(crate) good_lines: u64,
    pub(crate) skipped_lines: u64,
    /// Counted from 1.
    pub(crate) first_skipped_line: Option<u64>,
    /// For each of the first skipped lines, how many records came before it.
    pub(crate) damaged_places: Vec<u64>,
    /// It ends in the middle of a line, or of a compressed block.
    pub(crate) is_cut: bool,
    /// Its recorder still writes to it, so it has no end yet.
    pub(crate) is_growing: bool,
    /// The run's earlier parts were left unread, since the window does not reach them.
    pub(crate) follows_passed_parts: bool,
    /// Sweeps that list too few GPUs, in a log that tells them apart by position alone.
    pub(crate) short_sweeps: u64,
    /// What had to be assumed, in sentences.
    pub(crate) notes: Vec<String>,
    /// How to get throttle reasons from the tool that wrote it, unless that is `--query-gpu`.
    pub(crate) throttle_advice: Option<&'static str>,
    /// It may only happen to hold readings, as a job's output or a table of results can.
    pub(crate) is_incidental: bool,
    /// The lines, counted from 1, at which another run or part begins.
    pub(crate) later_run_lines: Vec<u64>,
}

/// What became of the files that a job's stream leaves out, in sentences.
#[derive(Clone, Debug, Default)]
pub(crate) struct Account {
    /// Those that may have held a run of the job.
    pub(crate) doubts: Vec<String>,
    pub(crate) notes: Vec<String>,
    /// The ids of the runs in the stream that a later attempt followed.
    pub(crate) earlier_attempts: Vec<String>,
}

impl Condition {
    /// Its last line may be half written, which is no damage.
    pub(crate) fn note_growth(&mut self) {
        self.is_growing = true;
        if std::mem::take(&mut self.is_cut) && self.skipped_lines > 0 {
            self.skipped_lines -= 1;
            self.damaged_places.truncate(self.skipped_lines as usize);
            self.first_skipped_line.take_if(|_| self.skipped_lines == 0);
        }
    }

    pub(crate) fn skip(&mut self, line: u64, records_before: u64) {
        self.skipped_lines += 1;
        self.note_skipped_line(line);
        self.note_damaged_place(records_before);
    }

    pub(crate) fn note_skipped_line(&mut self, line: u64) {
        self.first_skipped_line = Some(self.first_skipped_line.unwrap_or(line).min(line));
    }

    pub(crate) fn note_damaged_place(&mut self, records_before: u64) {
        const MOST_PLACES: usize = 1000;
        if self.damaged_places.len() < MOST_PLACES {
            self.damaged_places.push(records_before);
        }
    }
}

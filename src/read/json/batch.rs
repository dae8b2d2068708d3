//! A block of lines, and the records that were parsed from it.

use super::fast::FastParser;
use super::general;
use super::tolerance::LineFault;
use crate::format::{Condition, Record};
use crate::read::chunks::{Chunk, Chunks};
use crate::read::margins::{is_comment, is_remark};
use crate::read::parser::RECORDS_PER_FILL;
use crate::read::refusal::Refusal;

/// How our writer begins a recording.
const START_OF_RECORDING: &[u8] = br#"{"type":"run""#;

/// Where a recording begins in the middle of a line, as `cat` joins one to a file that was cut.
pub(in crate::read) fn joined_recording(line: &[u8]) -> Option<usize> {
    memchr::memmem::rfind(line, START_OF_RECORDING).filter(|&start| start > 0)
}

#[derive(Clone, Copy)]
pub(super) struct RunLine {
    /// Counted from 1 in its batch.
    pub(super) line: u64,
    /// Its place among the batch's records.
    pub(super) index: usize,
}

/// A line of words, which may be in a margin.
#[derive(Clone, Copy)]
pub(super) struct Remark {
    pub(super) line: u64,
    /// In its batch.
    pub(super) records_before: u64,
}

/// Whether the lines of a file's head have keys of their own, and none is of a recording.
pub(in crate::read) fn is_home_made(head: &[u8]) -> bool {
    let mut has_object = false;
    for line in head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
        let is_ours = match general::parse(line) {
            Ok(record) => record.is_some(),
            Err(LineFault::Refused(_)) => true,
            Err(LineFault::Damaged) => line.starts_with(START_OF_RECORDING),
        };
        if is_ours {
            return false;
        }
        has_object |= line.starts_with(b"{") && line.contains(&b'}');
    }
    has_object
}

/// No part of a record, however it was torn.
fn is_words(line: &[u8]) -> bool {
    !line.iter().any(|byte| b"{}\"".contains(byte)) && is_remark(line)
}

#[derive(Default)]
pub(super) struct Batch {
    chunk: Chunk,
    pub(super) records: Vec<Record>,
    /// How many lines were parsed for these records.
    pub(super) lines: u64,
    pub(super) run_lines: Vec<RunLine>,
    pub(super) remarks: Vec<Remark>,
    /// The size of the lines that gave records through serde.
    pub(super) general_bytes: u64,
    /// With line numbers counted from this batch.
    pub(super) condition: Condition,
    /// Even a first line that is cut short can show that it is a recording's.
    pub(super) has_damaged_run_line: bool,
    pub(super) refusal: Option<Refusal>,
}

impl Batch {
    pub(super) fn load(&mut self, chunks: &mut Chunks) {
        self.refusal = chunks.load(&mut self.chunk).err();
    }

    pub(super) fn has_unparsed_lines(&self) -> bool {
        self.chunk.has_lines()
    }

    fn add(&mut self, record: Record) {
        if let Record::Run(_) = record {
            self.run_lines.push(RunLine {
                line: self.lines,
                index: self.records.len(),
            });
        }
        self.records.push(record);
    }

    /// Replaces the records with those of the next lines.
    pub(super) fn parse(&mut self, fast: &mut FastParser) {
        self.lines = 0;
        self.run_lines.clear();
        self.remarks.clear();
        self.general_bytes = 0;
        self.condition = Condition::default();
        fast.recycle(&mut self.records);
        while self.records.len() < RECORDS_PER_FILL
            && let Some(line) = self.chunk.next_line()
        {
            self.lines += 1;
            let text = line.text.trim_ascii();
            if text.is_empty() || fast.parse(text, &mut self.records) {
                continue;
            }
            match general::parse(text) {
                Ok(Some(record)) => {
                    self.general_bytes += text.len() as u64;
                    self.add(record);
                }
                Ok(None) => {}
                Err(LineFault::Damaged) if is_comment(text) => {}
                Err(LineFault::Damaged) if is_words(text) => self.remarks.push(Remark {
                    line: self.lines,
                    records_before: self.records.len() as u64,
                }),
                Err(LineFault::Damaged) => {
                    self.condition.skip(self.lines, self.records.len() as u64);
                    self.condition.is_cut |= !line.has_newline;
                    self.has_damaged_run_line |= text.starts_with(START_OF_RECORDING);
                    let joined = joined_recording(text).map(|start| general::parse(&text[start..]));
                    if let Some(Ok(Some(record))) = joined {
                        self.add(record);
                    }
                }
                Err(LineFault::Refused(refusal)) => {
                    self.refusal = Some(refusal);
                    return;
                }
            }
        }
    }
}

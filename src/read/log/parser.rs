//! A log from its first line to its last: through its format and the assembler, counting damage.

use super::assembler::Assembler;
use super::clock::Clock;
use super::faults::Fault;
use super::format::{LogFormat, head_lines};
use super::observation::Observation;
use super::sweeps::Sweeps;
use super::{formats, survey};
use crate::format::{Condition, Record};
use crate::read::chunks::{Chunk, Chunks};
use crate::read::hints::Hints;
use crate::read::limits::{HEAD_BYTES, check_lines_without_data};
use crate::read::parser::{Parser, RECORDS_PER_FILL};
use crate::read::peeked::Peeked;
use crate::read::refusal::Refusal;

/// A program that is killed leaves a file cut at a multiple of its buffer's size.
const STDIO_BUFFER_BYTES: u64 = 4096;

pub(in crate::read) struct LogParser {
    chunks: Chunks,
    chunk: Chunk,
    format: Box<dyn LogFormat>,
    clock: Clock,
    assembler: Assembler,
    title_lines: u64,
    /// The number of the last line read, from 1.
    line_number: u64,
    /// How many have been given so far.
    records: u64,
    lines_without_data: u64,
    notes: Vec<String>,
}

impl LogParser {
    pub(in crate::read) fn new(text: Peeked, hints: &Hints) -> Result<LogParser, Refusal> {
        let head = head_lines(&text);
        if head.is_empty() {
            let limit_kib = HEAD_BYTES >> 10;
            let reason = format!("it is no log: its first line is over {limit_kib} KiB long");
            return Err(Refusal::NoLog(reason));
        }
        let mut log = formats::recognise(&head, hints)?;

        let date_order = survey::date_order(&head, &*log.format, hints);
        let clock = Clock::new(hints.timezone.clone(), date_order);
        let sweeps = if log.names_its_gpus {
            None
        } else if let Some(rows) = hints.rows_per_sweep {
            Some(Sweeps::of(rows))
        } else {
            let sweeps = Sweeps::infer(&survey::rows(&head, &*log.format, clock.clone()))?;
            log.notes.push(sweeps.as_assumption());
            Some(sweeps)
        };

        Ok(LogParser {
            chunks: Chunks::new(text.into_stream()),
            chunk: Chunk::default(),
            format: log.format,
            clock,
            assembler: Assembler::new(sweeps, hints.interval),
            title_lines: log.title_lines,
            line_number: 0,
            records: 0,
            lines_without_data: 0,
            notes: log.notes,
        })
    }

    /// Whether a last line without a newline is cut, however it looks.
    fn is_end_torn(&self) -> bool {
        self.chunks.was_cut() || self.chunks.bytes_read().is_multiple_of(STDIO_BUFFER_BYTES)
    }

    fn count_line(&mut self, observed: &Observation, has_newline: bool, condition: &mut Condition) {
        self.line_number += 1;
        self.lines_without_data += 1;
        match observed {
            Observation::Row(_) => {
                condition.good_lines += 1;
                self.lines_without_data = 0;
            }
            Observation::DamagedRow | Observation::Stray if self.line_number > self.title_lines => {
                condition.skip(self.line_number, self.records);
                condition.is_cut |= !has_newline;
            }
            // It stands where a row should, and is no title.
            Observation::Error(error) if error.fault == Fault::Unreadable => {
                condition.skip(self.line_number, self.records);
            }
            _ => {}
        }
    }

    fn check_progress(&self, condition: &Condition) -> Result<(), Refusal> {
        let has_data = condition.good_lines > 0;
        let checked = check_lines_without_data(self.lines_without_data, has_data);
        if checked.is_err()
            && !has_data
            && let Some(line) = condition.first_skipped_line
        {
            return Err(self.format.no_row_fits(line));
        }
        checked
    }

    fn finish(&mut self, condition: &mut Condition) -> Result<(), Refusal> {
        condition.is_cut |= self.chunks.was_cut();
        condition.short_sweeps = self.assembler.short_sweeps();
        condition.notes.append(&mut self.notes);
        let is_cut_in_first_row = condition.is_cut && condition.skipped_lines == 1;
        if condition.good_lines == 0
            && !is_cut_in_first_row
            && let Some(line) = condition.first_skipped_line
        {
            return Err(self.format.no_row_fits(line));
        }
        Ok(())
    }
}

impl Parser for LogParser {
    fn fill(
        &mut self,
        records: &mut Vec<Record>,
        condition: &mut Condition,
    ) -> Result<bool, Refusal> {
        records.clear();
        if !self.chunk.has_lines() {
            self.chunks.load(&mut self.chunk)?;
        }
        if !self.chunk.has_lines() {
            self.finish(condition)?;
            return Ok(false);
        }
        let is_end_torn = self.is_end_torn();
        while records.len() < RECORDS_PER_FILL
            && let Some(line) = self.chunk.next_line()
        {
            let has_newline = line.has_newline;
            let observed = if !has_newline && is_end_torn {
                Observation::Stray
            } else {
                let text = String::from_utf8_lossy(line.text);
                self.format.observe(&text, has_newline, &mut self.clock)?
            };
            self.count_line(&observed, has_newline, condition);
            let earlier = records.len();
            self.assembler.push(observed, records)?;
            self.records += (records.len() - earlier) as u64;
            self.check_progress(condition)?;
        }
        Ok(true)
    }
}

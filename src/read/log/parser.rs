//! A log from its first line to its last: through its format and the assembler, counting damage.

use super::assembler::Assembler;
use super::clock::Clock;
use super::faults::Fault;
use super::format::{LogFormat, head_lines};
use super::observation::Observation;
use super::sweeps::Sweeps;
use super::{formats, survey};
use crate::format::{Condition, Record};
use crate::read::chunks::{Chunk, Chunks, Line};
use crate::read::hints::Hints;
use crate::read::limits::{HEAD_BYTES, check_lines_without_data};
use crate::read::margins::{Margin, is_fence, is_remark};
use crate::read::parser::{Parser, RECORDS_PER_FILL};
use crate::read::peeked::Peeked;
use crate::read::refusal::Refusal;
use crate::text::sentence;

/// A program that is killed leaves a file cut at a multiple of its buffer's size.
const STDIO_BUFFER_BYTES: u64 = 4096;

pub(in crate::read) struct LogParser {
    chunks: Chunks,
    chunk: Chunk,
    format: Box<dyn LogFormat>,
    clock: Clock,
    assembler: Assembler,
    title_lines: u64,
    is_date_a_title: bool,
    /// The number of the last line read, from 1.
    line_number: u64,
    /// How many have been given so far.
    records: u64,
    lines_without_data: u64,
    /// How the last row began.
    row_start: Vec<u8>,
    margin: Margin,
    notes: Vec<String>,
    throttle_advice: Option<&'static str>,
    is_incidental: bool,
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
            let sweeps = Sweeps::infer(&survey::rows(&head, &*log.format, clock.clone()))
                .map_err(|refusal| refusal.unless_incidental(log.is_incidental))?;
            log.notes.push(sweeps.as_assumption());
            Some(sweeps)
        };

        Ok(LogParser {
            chunks: Chunks::new(text.into_stream()),
            chunk: Chunk::default(),
            is_date_a_title: survey::is_date_a_title(&head, &*log.format),
            format: log.format,
            clock,
            assembler: Assembler::new(sweeps, hints.interval),
            title_lines: log.title_lines,
            line_number: 0,
            records: 0,
            lines_without_data: 0,
            row_start: Vec::new(),
            margin: Margin::default(),
            notes: log.notes,
            throttle_advice: log.throttle_advice,
            is_incidental: log.is_incidental,
        })
    }

    /// Whether a last line without a newline is cut, however it looks.
    fn is_end_torn(&self) -> bool {
        self.chunks.was_cut() || self.chunks.bytes_read().is_multiple_of(STDIO_BUFFER_BYTES)
    }

    fn observe(&mut self, line: &Line) -> Result<Observation, Refusal> {
        if is_fence(line.text) {
            return Ok(Observation::Nothing);
        }
        if !line.has_newline && self.is_end_torn() {
            return Ok(Observation::Stray);
        }
        let text = String::from_utf8_lossy(line.text);
        self.format
            .observe(&text, line.has_newline, &mut self.clock)
    }

    fn take_line(
        &mut self,
        line: &Line,
        records: &mut Vec<Record>,
        condition: &mut Condition,
    ) -> Result<(), Refusal> {
        self.line_number += 1;
        self.lines_without_data += 1;
        let observed = self.observe(line)?;
        match &observed {
            Observation::Row(_) => self.row_start = start_of(line.text).to_vec(),
            Observation::DateLine(_) if self.is_date_a_title => return Ok(()),
            Observation::Part => self.lines_without_data = 0,
            Observation::DamagedRow | Observation::Stray => {
                if self.line_number <= self.title_lines {
                    return Ok(());
                }
                if is_remark(line.text) && !self.row_start.starts_with(start_of(line.text)) {
                    self.margin.add(self.line_number, self.records, condition);
                    return Ok(());
                }
                condition.skip(self.line_number, self.records);
                condition.is_cut |= !line.has_newline;
            }
            Observation::Error(error) => {
                self.finish_row(records, condition)?;
                // It stands where a row should, and is no title.
                if error.fault == Fault::Unreadable {
                    condition.skip(self.line_number, self.records);
                }
            }
            _ => {}
        }
        self.assemble(observed, records, condition)
    }

    fn finish_row(
        &mut self,
        records: &mut Vec<Record>,
        condition: &mut Condition,
    ) -> Result<(), Refusal> {
        match self.format.finish_row() {
            Some(row) => self.assemble(Observation::Row(row), records, condition),
            None => Ok(()),
        }
    }

    fn assemble(
        &mut self,
        observed: Observation,
        records: &mut Vec<Record>,
        condition: &mut Condition,
    ) -> Result<(), Refusal> {
        if let Observation::Row(_) = observed {
            condition.good_lines += 1;
            self.lines_without_data = 0;
        }
        let earlier = records.len();
        self.assembler.push(observed, records)?;
        self.records += (records.len() - earlier) as u64;
        self.margin.follow(self.records, condition);
        Ok(())
    }

    fn first_unread_line(&self, condition: &Condition) -> Option<u64> {
        condition.first_skipped_line.or(self.margin.first_line())
    }

    fn check_progress(&self, condition: &Condition) -> Result<(), Refusal> {
        let has_data = condition.good_lines > 0;
        let checked = check_lines_without_data(self.lines_without_data, has_data);
        if checked.is_err()
            && !has_data
            && let Some(line) = self.first_unread_line(condition)
        {
            return Err(self.format.no_row_fits(line));
        }
        checked
    }

    fn read_on(
        &mut self,
        records: &mut Vec<Record>,
        condition: &mut Condition,
    ) -> Result<bool, Refusal> {
        // Its lines are borrowed while the rest of the parser changes.
        let mut chunk = std::mem::take(&mut self.chunk);
        if !chunk.has_lines() {
            self.chunks.load(&mut chunk)?;
        }
        if !chunk.has_lines() {
            self.finish_row(records, condition)?;
            if records.is_empty() {
                self.finish(condition)?;
            }
            return Ok(!records.is_empty());
        }
        while records.len() < RECORDS_PER_FILL
            && let Some(line) = chunk.next_line()
        {
            self.take_line(&line, records, condition)?;
            self.check_progress(condition)?;
        }
        self.chunk = chunk;
        Ok(true)
    }

    fn finish(&mut self, condition: &mut Condition) -> Result<(), Refusal> {
        condition.is_cut |= self.chunks.was_cut();
        condition.short_sweeps = self.assembler.short_sweeps();
        self.notes.extend(self.format.late_note());
        if !self.notes.is_empty() {
            condition.notes.push(in_one_note(&self.notes));
        }
        let is_cut_in_first_row = condition.is_cut && condition.skipped_lines == 1;
        if condition.good_lines == 0
            && !is_cut_in_first_row
            && let Some(line) = self.first_unread_line(condition)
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
        condition.throttle_advice = self.throttle_advice;
        condition.is_incidental = self.is_incidental;
        self.read_on(records, condition)
            .map_err(|refusal| refusal.unless_incidental(self.is_incidental))
    }
}

/// Enough to tell a torn row from other words.
fn start_of(line: &[u8]) -> &[u8] {
    &line[..line.len().min(3)]
}

/// All that was assumed. It is made a sentence when it is shown.
fn in_one_note(clauses: &[String]) -> String {
    let mut note = clauses[0].clone();
    for clause in &clauses[1..] {
        note = format!("{note}. {}", sentence(clause).trim_end_matches('.'));
    }
    note
}

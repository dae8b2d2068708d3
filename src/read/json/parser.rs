//! A JSON file from its first line to its last: batches in order, and the count of what they held.

use super::batch::Batch;
use super::fast::FastParser;
use super::preamble::Preamble;
use super::threads::{ParserThreads, SharedChunks};
use crate::format::{Condition, Record};
use crate::read::chunks::Chunks;
use crate::read::limits::{FILES, check_lines_without_data};
use crate::read::margins::Margin;
use crate::read::parser::Parser;
use crate::read::peeked::Stream;
use crate::read::refusal::Refusal;

/// A short file, or a look at a long one's start, is not worth threads.
const BLOCKS_BEFORE_THREADS: u64 = 3;

pub(in crate::read) struct JsonParser {
    chunks: SharedChunks,
    fast: FastParser,
    threads: Option<ParserThreads>,
    current: Batch,
    blocks: u64,
    /// Before the current batch.
    lines: u64,
    lines_without_data: u64,
    has_damaged_run_line: bool,
    preamble: Preamble,
    margin: Margin,
}

impl JsonParser {
    /// `text` has one record on each line.
    pub(in crate::read) fn new(text: Stream) -> JsonParser {
        JsonParser {
            chunks: SharedChunks::new(Chunks::new(text)),
            fast: FastParser::new(),
            threads: None,
            current: Batch::default(),
            blocks: 0,
            lines: 0,
            lines_without_data: 0,
            has_damaged_run_line: false,
            preamble: Preamble::default(),
            margin: Margin::default(),
        }
    }

    /// Makes the next parsed batch the current one. False if there is none.
    fn advance(&mut self) -> bool {
        if self.current.has_unparsed_lines() {
            self.current.parse(&mut self.fast);
            return true;
        }
        if self.blocks == BLOCKS_BEFORE_THREADS {
            self.threads = ParserThreads::start(&self.chunks);
        }
        self.blocks += 1;
        if let Some(threads) = &self.threads {
            let Some(next) = threads.next_batch() else {
                return false;
            };
            let used = std::mem::replace(&mut self.current, next);
            threads.give_back(used);
            return true;
        }
        self.current.load(&mut self.chunks.lock());
        self.current.parse(&mut self.fast);
        self.current.lines > 0 || self.current.refusal.is_some()
    }

    /// Adds what the current batch held to the file's condition.
    fn count_batch(&mut self, condition: &mut Condition) {
        let batch = &self.current;
        if let Some(line) = batch.condition.first_skipped_line {
            condition.note_skipped_line(self.lines + line);
        }
        for remark in &batch.remarks {
            let records_before = condition.good_lines + remark.records_before;
            self.margin
                .add(self.lines + remark.line, records_before, condition);
        }
        for run_line in &batch.run_lines {
            let is_first_record = condition.good_lines == 0 && run_line.index == 0;
            if !is_first_record && condition.later_run_lines.len() <= FILES {
                condition.later_run_lines.push(self.lines + run_line.line);
            }
        }
        for place in &batch.condition.damaged_places {
            condition.note_damaged_place(condition.good_lines + place);
        }
        condition.skipped_lines += batch.condition.skipped_lines;
        condition.good_lines += batch.records.len() as u64;
        self.margin.follow(condition.good_lines, condition);
        condition.is_cut |= batch.condition.is_cut;
        self.has_damaged_run_line |= batch.has_damaged_run_line;
        self.lines += batch.lines;
        if batch.records.is_empty() {
            self.lines_without_data += batch.lines;
        } else {
            self.lines_without_data = 0;
        }
    }

    fn finish(&self, condition: &mut Condition) -> Result<(), Refusal> {
        condition.is_cut |= self.chunks.lock().was_cut();
        let is_cut_recording = condition.is_cut && self.has_damaged_run_line;
        if condition.good_lines == 0 && !is_cut_recording {
            return Err(no_recording());
        }
        Ok(())
    }
}

impl Parser for JsonParser {
    fn fill(
        &mut self,
        records: &mut Vec<Record>,
        condition: &mut Condition,
    ) -> Result<bool, Refusal> {
        if !self.advance() {
            self.finish(condition)?;
            return Ok(false);
        }
        if let Some(refusal) = self.current.refusal.take() {
            return Err(refusal);
        }
        self.preamble.follow(&self.current)?;
        self.count_batch(condition);
        let has_data = condition.good_lines > 0;
        if let Err(refusal) = check_lines_without_data(self.lines_without_data, has_data) {
            return Err(if has_data { refusal } else { no_recording() });
        }
        // The spent records go back with the batch, to be freed on the thread that made them.
        std::mem::swap(records, &mut self.current.records);
        Ok(true)
    }
}

fn no_recording() -> Refusal {
    Refusal::NoLog(
        "it is JSON, but no recording: no line has `unix` and a GPU's or host's readings. \
         From pandas, save with to_json(orient=\"records\", lines=True)"
            .into(),
    )
}

//! Cuts lines into cells.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::dialect::Style;
use crate::read::hints::DecimalMark;
use crate::read::limits::COLUMNS;
use crate::read::log::units::LogUnit;

/// One more than the limit, so that a line past it can be noticed.
const MOST_CELLS: usize = COLUMNS + 1;

/// Trimmed, and borrowed from its line unless that has quotes.
pub(super) type Cell<'a> = Cow<'a, str>;

/// What sets a line's cells apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    Spaces,
    /// Spaces, except between a number and its unit.
    Padding,
    Delimiter(u8),
}

impl Separator {
    /// The likeliest delimiter of `line`. Another wins over commas, which may be decimal ones, if it
    /// is at least half as frequent.
    pub(super) fn delimiter_of(line: &str) -> Separator {
        let count = |delimiter| line.bytes().filter(|&byte| byte == delimiter).count();
        let mut likeliest = b',';
        let mut least_count = count(b',').div_ceil(2).max(1);
        for rival in [b';', b'\t', b'|'] {
            if count(rival) >= least_count {
                likeliest = rival;
                least_count = count(rival);
            }
        }
        Separator::Delimiter(likeliest)
    }

    pub(super) fn style(self) -> Style {
        match self {
            Separator::Spaces => Style::Aligned,
            Separator::Padding => Style::Padded,
            Separator::Delimiter(_) => Style::Delimited,
        }
    }

    /// Programs write points, and a spreadsheet with decimal commas takes another delimiter.
    pub(super) fn usual_decimal_mark(self) -> Option<DecimalMark> {
        match self {
            Separator::Delimiter(byte) if byte != b',' => None,
            _ => Some(DecimalMark::Point),
        }
    }
}

#[derive(Default)]
pub(super) struct Splitter {
    /// For lines with quotes, by delimiter. One is costly to build.
    csv_readers: BTreeMap<u8, csv_core::Reader>,
}

impl Splitter {
    pub(super) fn split<'a>(&mut self, line: &'a str, separator: Separator) -> Vec<Cell<'a>> {
        match separator {
            Separator::Spaces => split_at_spaces(line),
            Separator::Padding => split_padded(line),
            Separator::Delimiter(byte) if line.contains('"') => self.split_quoted(line, byte),
            Separator::Delimiter(byte) => split_unquoted(line, byte),
        }
    }

    fn split_quoted(&mut self, line: &str, delimiter: u8) -> Vec<Cell<'static>> {
        let build = || csv_core::ReaderBuilder::new().delimiter(delimiter).build();
        let reader = self.csv_readers.entry(delimiter).or_insert_with(build);
        reader.reset();

        // After nvidia-smi's comma comes a space, which would hide an opening quote.
        let delimiter = char::from(delimiter);
        let mut record = line.replace(&format!("{delimiter} \""), &format!("{delimiter}\""));
        record.push('\n');
        let mut unquoted = vec![0; record.len()];
        let mut ends = vec![0; MOST_CELLS.min(record.len() + 1)];
        let (.., count) = reader.read_record(record.as_bytes(), &mut unquoted, &mut ends);

        let mut cells = Vec::new();
        let mut start = 0;
        for &end in &ends[..count] {
            let cell = String::from_utf8_lossy(&unquoted[start..end]);
            cells.push(Cow::Owned(cell.trim().to_owned()));
            start = end;
        }
        cells
    }
}

fn split_unquoted(line: &str, delimiter: u8) -> Vec<Cell<'_>> {
    let cells = line.split(char::from(delimiter)).take(MOST_CELLS);
    cells.map(|cell| Cow::Borrowed(cell.trim())).collect()
}

/// Commas count as spaces, for `dmon --format csv`.
fn split_at_spaces(line: &str) -> Vec<Cell<'_>> {
    let pieces = line.trim_start_matches(['#', ' ']).split([' ', '\t', ',']);
    let cells = pieces.filter(|piece| !piece.is_empty()).take(MOST_CELLS);
    cells.map(Cow::Borrowed).collect()
}

/// `248 W` is one cell, and so is `2.9/ 15.9 GB`.
fn split_padded(line: &str) -> Vec<Cell<'_>> {
    let mut cells: Vec<Cell> = Vec::new();
    for word in line.split_whitespace().take(MOST_CELLS) {
        let is_unit = LogUnit::spelt(word).is_some() || word.ends_with("/s");
        match cells.last_mut() {
            Some(last) if is_unit || last.ends_with('/') => last.to_mut().push_str(word),
            _ => cells.push(Cow::Borrowed(word)),
        }
    }
    cells
}

/// Drops empty cells from the end, but keeps `width` cells.
pub(super) fn drop_empty_tail(cells: &mut Vec<Cell>, width: usize) {
    while cells.len() > width && cells.last().is_some_and(|cell| cell.is_empty()) {
        cells.pop();
    }
}

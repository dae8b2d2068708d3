//! A table's lines, one at a time: rows, headers, `date` lines and damage.

use super::cells::{Cell, Splitter};
use super::header::{Header, Wishes};
use super::layout::Layout;
use crate::read::log::clock::Clock;
use crate::read::log::faults::ErrorLine;
use crate::read::log::format::LogFormat;
use crate::read::log::observation::Observation;
use crate::read::log::values::is_blank;
use crate::read::refusal::Refusal;
use crate::text::shorten;

/// A row of only these is a spreadsheet's empty one.
const EMPTY_ROW: [char; 4] = [' ', '\t', ',', ';'];
/// What scripts and spreadsheets put around the output of `date`.
const AROUND_A_DATE: [char; 10] = [' ', '\t', ',', ';', '=', '-', '#', '"', '[', ']'];

/// How many characters of a header are quoted.
const HEADER_SHOWN: usize = 200;

pub(super) struct TableRows {
    header: Header,
    layout: Layout,
    wishes: Wishes,
    splitter: Splitter,
    /// The last header met, so that a repeat is known at once.
    header_line: String,
    /// The [`shape`] of the last row's last cell.
    last_shape: String,
}

impl LogFormat for TableRows {
    fn observe(
        &mut self,
        line: &str,
        has_newline: bool,
        clock: &mut Clock,
    ) -> Result<Observation, Refusal> {
        if line.trim_matches(EMPTY_ROW).is_empty() {
            return Ok(Observation::Nothing);
        }
        if line == self.header_line {
            return Ok(Observation::SweepStart);
        }
        if line.starts_with('#') {
            let other = self.header_or_date(line, clock)?;
            return Ok(other.unwrap_or(Observation::Nothing));
        }
        let Some(cells) = self.header.cells_of_gpu_row(line, &mut self.splitter) else {
            return Ok(Observation::Nothing);
        };

        let is_whole = cells.len() == self.layout.width && (has_newline || !self.looks_cut(&cells));
        if is_whole && let Some(row) = self.layout.read(&cells, clock)? {
            self.last_shape = shape(&cells[cells.len() - 1]);
            return Ok(Observation::Row(row));
        }
        if let Some(error) = ErrorLine::parse(line) {
            return Ok(Observation::Error(error));
        }
        match self.header_or_date(line, clock)? {
            Some(other) => Ok(other),
            None if cells.len() > 1 => Ok(Observation::DamagedRow),
            None => Ok(Observation::Stray),
        }
    }

    fn for_trial(&self) -> Box<dyn LogFormat> {
        Box::new(TableRows::new(
            self.header.clone(),
            self.layout.clone(),
            self.wishes.clone(),
        ))
    }

    fn no_row_fits(&self, first_damaged_line: u64) -> Refusal {
        Refusal::Content(format!(
            "no row fits its {} columns, from line {first_damaged_line} on. \
             Name each cell of a row with --columns",
            self.layout.width
        ))
    }
}

impl TableRows {
    pub(super) fn new(header: Header, layout: Layout, wishes: Wishes) -> TableRows {
        TableRows {
            header,
            layout,
            wishes,
            splitter: Splitter::default(),
            header_line: String::new(),
            last_shape: String::new(),
        }
    }

    /// Whether the last cell is only the start of what the row before had there.
    fn looks_cut(&self, cells: &[Cell]) -> bool {
        let Some(last) = cells.last() else {
            return false;
        };
        if last.is_empty() {
            return !self.last_shape.is_empty();
        }
        let shape = shape(last);
        shape.len() < self.last_shape.len()
            && self.last_shape.starts_with(&shape)
            && !is_blank(&self.last_shape)
    }

    /// What a line that is no row says, if it is a header or the output of `date`.
    fn header_or_date(
        &mut self,
        line: &str,
        clock: &mut Clock,
    ) -> Result<Option<Observation>, Refusal> {
        if self.take_header(line)? {
            self.header_line = line.to_owned();
            return Ok(Some(Observation::SweepStart));
        }
        if self.layout.has_time() && line.starts_with(|c: char| c.is_ascii_digit()) {
            // It is the start of a row.
            return Ok(None);
        }
        let stamp = clock.read(line.trim_matches(AROUND_A_DATE), line)?;
        Ok(stamp.map(Observation::DateLine))
    }

    /// False if `line` is none. Another header than the first has no rows to be studied.
    fn take_header(&mut self, line: &str) -> Result<bool, Refusal> {
        let is_listed = !self.wishes.overrides.listed().is_empty();
        let wishes = if is_listed {
            &Wishes::default()
        } else {
            &self.wishes
        };
        let mut is_variant = false;
        for header in Header::all_in(line, &mut self.splitter).unwrap_or_default() {
            if header.is_like(&self.header) {
                return Ok(true);
            }
            if header.may_name_a_reading(wishes)
                && let Ok(Some(choice)) = header.choose(&[], wishes, &mut self.splitter)
                && (!choice.is_guessed || choice.layout.guesses() >= self.layout.guesses())
            {
                if !is_listed {
                    self.header = header;
                    self.layout = choice.layout;
                }
                return Ok(true);
            }
            is_variant |= header.is_variant_of(&self.header);
        }
        // Its rows would be read by the first header.
        if is_variant && self.layout.guesses() > 0 {
            return Err(Refusal::Content(format!(
                "its header changes to `{}`. Give each part a file of its own",
                shorten(line, HEADER_SHOWN)
            )));
        }
        Ok(false)
    }
}

/// A cell without what changes from row to row: `24.49 W` gives `.00 W`.
fn shape(cell: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    cell.trim_start_matches(is_digit).replace(is_digit, "0")
}

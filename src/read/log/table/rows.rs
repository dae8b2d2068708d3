//! A table's lines, one at a time: rows, headers, `date` lines and damage.

use std::borrow::Cow;
use std::ops::Range;

use super::block::observe_gpu;
use super::cells::{Cell, Splitter, drop_empty_tail};
use super::header;
use super::layout::Layout;
use super::meaning::Meaning;
use super::overrides::Overrides;
use crate::read::log::clock::Clock;
use crate::read::log::faults::ErrorLine;
use crate::read::log::format::LogFormat;
use crate::read::log::observation::{Moment, Observation, Row, Stamp};
use crate::read::log::values::{is_blank, number};
use crate::read::refusal::Refusal;

/// A row of only these is a spreadsheet's empty one.
const EMPTY_ROW: [char; 4] = [' ', '\t', ',', ';'];
/// What scripts and spreadsheets put around the output of `date`.
const AROUND_A_DATE: [char; 10] = [' ', '\t', ',', ';', '=', '-', '#', '"', '[', ']'];
/// What dcgmi lists beside GPUs: its second header line, MIG slices, whose power is the board's,
/// and other hardware.
const OTHER_ENTITIES: [&str; 7] = ["id", "gpu-i", "gpu-ci", "switch", "link", "cpu", "core"];
/// Anything later is in another unit.
const ELAPSED_SECONDS: Range<f64> = 0.0..1e10;

pub(super) struct TableRows {
    layout: Layout,
    overrides: Overrides,
    splitter: Splitter,
    /// The last header met, so that a repeat is known at once.
    header: String,
    /// The [`shape`] of the last row's last cell.
    last_shape: String,
}

/// What a row's cells say of its time.
enum RowStamp {
    Given(Stamp),
    NotGiven,
    Damaged,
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
        if line == self.header {
            return Ok(Observation::SweepStart);
        }
        if line.starts_with('#') {
            let other = self.header_or_date(line, clock)?;
            return Ok(other.unwrap_or(Observation::Nothing));
        }
        let Some(cells) = self.cells_of_gpu_row(line) else {
            return Ok(Observation::Nothing);
        };

        let is_whole = cells.len() == self.layout.width && (has_newline || !self.looks_cut(&cells));
        if is_whole && let Some(row) = self.read_row(&cells, clock)? {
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
        Box::new(TableRows::new(self.layout.clone(), self.overrides.clone()))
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
    pub(super) fn new(layout: Layout, overrides: Overrides) -> TableRows {
        TableRows {
            layout,
            overrides,
            splitter: Splitter::default(),
            header: String::new(),
            last_shape: String::new(),
        }
    }

    /// The line's cells, as the header counts them. `None` if it is of another entity than a GPU.
    fn cells_of_gpu_row<'a>(&mut self, line: &'a str) -> Option<Vec<Cell<'a>>> {
        let mut cells = self.splitter.split(line, self.layout.separator);
        if let Some(at) = self.layout.entity_cell
            && at < cells.len()
        {
            let entity = cells.remove(at).to_ascii_lowercase();
            if OTHER_ENTITIES.contains(&entity.as_str()) {
                return None;
            }
            if entity != "gpu" {
                // It is no row at all.
                cells.clear();
            }
        }
        drop_empty_tail(&mut cells, self.layout.width);
        Some(cells)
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

    /// `None` if the row is damaged.
    fn read_row(&self, cells: &[Cell], clock: &mut Clock) -> Result<Option<Row>, Refusal> {
        let stamp = match self.read_stamp(cells, clock)? {
            RowStamp::Given(stamp) => Some(stamp),
            RowStamp::NotGiven => None,
            RowStamp::Damaged => return Ok(None),
        };
        let mut gpus = Vec::with_capacity(self.layout.blocks.len());
        for columns in &self.layout.blocks {
            let Some(mut gpu) = observe_gpu(columns, cells) else {
                return Ok(None);
            };
            gpu.device.gpu_vendor = self.layout.vendor.map(str::to_owned);
            gpus.push(gpu);
        }
        let origin_cells = self.layout.cells_of(Meaning::Origin);
        let origins: Vec<&str> = origin_cells.map(|at| &*cells[at]).collect();
        Ok(Some(Row {
            stamp,
            origin: origins.join(" "),
            gpus,
        }))
    }

    fn read_stamp(&self, cells: &[Cell], clock: &mut Clock) -> Result<RowStamp, Refusal> {
        let cell_of = |meaning| self.layout.cells_of(meaning).next().map(|at| &*cells[at]);
        let elapsed = cell_of(Meaning::Elapsed);
        let Some(time) = join_date_and_time(cell_of(Meaning::Date), cell_of(Meaning::Time)) else {
            return Ok(read_elapsed(elapsed));
        };
        // Our own export of a log without dates has an empty `unix`.
        if time.is_empty() && elapsed.is_some() {
            return Ok(read_elapsed(elapsed));
        }
        match clock.read(&time, &time)? {
            Some(stamp) => Ok(RowStamp::Given(stamp)),
            None => Ok(RowStamp::Damaged),
        }
    }

    /// What a line that is no row says, if it is a header or the output of `date`.
    fn header_or_date(
        &mut self,
        line: &str,
        clock: &mut Clock,
    ) -> Result<Option<Observation>, Refusal> {
        let announced = header::layout_of(line, self.overrides.renames(), &mut self.splitter);
        if let Ok(Some(layout)) = announced {
            if !matches!(self.overrides, Overrides::Listed(_)) {
                self.layout = layout;
            }
            self.header = line.to_owned();
            return Ok(Some(Observation::SweepStart));
        }

        let Some(stamp) = clock.read(line.trim_matches(AROUND_A_DATE), line)? else {
            return Ok(None);
        };
        let is_plain_number = matches!(stamp.moment, Moment::Elapsed(_));
        let is_start_of_row =
            self.layout.has(Meaning::is_time) && line.starts_with(|c: char| c.is_ascii_digit());
        if is_plain_number || is_start_of_row {
            return Ok(None);
        }
        Ok(Some(Observation::DateLine(stamp)))
    }
}

/// The date goes before a time of day. A time that is more than that stands alone.
fn join_date_and_time<'a>(date: Option<&'a str>, time: Option<&'a str>) -> Option<Cow<'a, str>> {
    if let (Some(date), Some(time)) = (date, time)
        && time.contains(':')
        && !time.contains(['/', '-'])
    {
        return Some(Cow::Owned(format!("{date} {time}")));
    }
    time.or(date).map(Cow::Borrowed)
}

fn read_elapsed(cell: Option<&str>) -> RowStamp {
    let text = cell.unwrap_or_default();
    if text.is_empty() {
        return RowStamp::NotGiven;
    }
    match number(text) {
        Some(seconds) if ELAPSED_SECONDS.contains(&seconds) => {
            RowStamp::Given(Stamp::with_seconds(Moment::Elapsed(seconds)))
        }
        _ => RowStamp::Damaged,
    }
}

/// A cell without what changes from row to row: `24.49 W` gives `.00 W`.
fn shape(cell: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    cell.trim_start_matches(is_digit).replace(is_digit, "0")
}

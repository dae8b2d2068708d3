//! How a table's rows are laid out, and from a row's cells to its readings.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::block::observe_gpu;
use super::cells::Cell;
use super::column::{Column, Source};
use super::meaning::Meaning;
use crate::read::log::clock::{Clock, parse_duration};
use crate::read::log::observation::{Row, Stamp};
use crate::read::refusal::Refusal;

#[derive(Clone)]
pub(super) struct Layout {
    /// Cells in a row.
    pub(super) width: usize,
    /// The row's time and origin, by precedence.
    shared: Vec<Column>,
    blocks: Vec<Block>,
    vendor: Option<&'static str>,
}

/// The columns of one GPU on a row, by precedence.
#[derive(Clone)]
struct Block {
    /// Where a row holds several GPUs. A column of its own for the index wins.
    gpu: Option<u32>,
    columns: Vec<Column>,
}

/// What a row's cells say of its time.
enum RowStamp {
    Given(Stamp),
    NotGiven,
    Damaged,
}

impl Layout {
    pub(super) fn new(
        width: usize,
        mut columns: Vec<Column>,
        vendor: Option<&'static str>,
    ) -> Layout {
        columns.sort_by_key(Column::precedence);
        let is_shared =
            |column: &Column| column.meaning.is_time() || column.meaning == Meaning::Origin;
        let (shared, columns): (Vec<_>, Vec<_>) = columns.into_iter().partition(is_shared);
        let mut gpus = BTreeSet::from_iter(columns.iter().map(|column| column.gpu));
        if gpus.len() > 1 {
            gpus.remove(&None);
        }
        let mut blocks = Vec::new();
        for gpu in gpus {
            let own = columns
                .iter()
                .filter(|it| it.gpu == gpu || it.gpu.is_none());
            blocks.push(Block {
                gpu,
                columns: own.cloned().collect(),
            });
        }
        Layout {
            width,
            shared,
            blocks,
            vendor,
        }
    }

    pub(super) fn has_time(&self) -> bool {
        self.shared.iter().any(|column| column.meaning.is_time())
    }

    /// How many of its columns were taken by the words of their names.
    pub(super) fn guesses(&self) -> usize {
        let of_gpus = self.blocks.iter().flat_map(|block| &block.columns);
        let columns = self.shared.iter().chain(of_gpus);
        columns.filter(|it| it.source == Source::Guessed).count()
    }

    pub(super) fn names_its_gpus(&self) -> bool {
        let first = &self.blocks[0];
        first.gpu.is_some() || first.columns.iter().any(|it| it.meaning.names_a_gpu())
    }

    /// Whether no cell that is read as a reading holds anything.
    pub(super) fn is_empty_in(&self, cells: &[Cell]) -> bool {
        let mut columns = self.blocks.iter().flat_map(|block| &block.columns);
        columns.all(|column| !column.meaning.is_reading() || cells[column.cell].is_empty())
    }

    /// `None` if the row is damaged. It has `width` cells.
    pub(super) fn read(
        &mut self,
        cells: &[Cell],
        clock: &mut Clock,
    ) -> Result<Option<Row>, Refusal> {
        let stamp = match self.read_stamp(cells, clock)? {
            RowStamp::Given(stamp) => Some(stamp),
            RowStamp::NotGiven => None,
            RowStamp::Damaged => return Ok(None),
        };
        let mut gpus = Vec::with_capacity(self.blocks.len());
        for block in &self.blocks {
            let Some(mut gpu) = observe_gpu(&block.columns, cells) else {
                return Ok(None);
            };
            gpu.sample.gpu_index = gpu.sample.gpu_index.or(block.gpu);
            gpu.device.gpu_vendor = self.vendor.map(str::to_owned);
            gpus.push(gpu);
        }
        let origin_columns = self
            .shared
            .iter()
            .filter(|it| it.meaning == Meaning::Origin);
        let origins: Vec<&str> = origin_columns.map(|it| &*cells[it.cell]).collect();
        Ok(Some(Row {
            stamp,
            origin: origins.join(" "),
            gpus,
        }))
    }

    fn read_stamp(&mut self, cells: &[Cell], clock: &mut Clock) -> Result<RowStamp, Refusal> {
        let place_of = |meaning| self.shared.iter().position(|it| it.meaning == meaning);
        let [time, date, elapsed] = [Meaning::Time, Meaning::Date, Meaning::Elapsed].map(place_of);
        let text_at = |place: usize| &*cells[self.shared[place].cell];

        // Our own export of a log without dates has an empty `unix`.
        let dated = time
            .or(date)
            .filter(|&at| elapsed.is_none() || !text_at(at).is_empty());
        let Some(place) = dated.or(elapsed.filter(|&at| !text_at(at).is_empty())) else {
            return Ok(RowStamp::NotGiven);
        };
        let text = match date {
            Some(date) if Some(place) == time => with_date(text_at(date), text_at(place)),
            _ => Cow::Borrowed(text_at(place)),
        };
        let column = &mut self.shared[place];
        let stamp = match column.grouping.read(&text) {
            Some(number) => {
                // The first rows may have had no number there.
                column.scale = column.scale.or_else(|| column.time_scale(number, None));
                column
                    .scale
                    .and_then(|scale| clock.read_number(number, scale))
            }
            None if column.is_duration => parse_duration(&text),
            None => clock.read(&text, &text)?,
        };
        Ok(stamp.map_or(RowStamp::Damaged, RowStamp::Given))
    }
}

/// The date goes before a time of day. A time that is more than that stands alone.
fn with_date<'a>(date: &str, time: &'a str) -> Cow<'a, str> {
    if time.contains(':') && !time.contains(['/', '-']) {
        return Cow::Owned(format!("{date} {time}"));
    }
    Cow::Borrowed(time)
}

//! CSV, with an empty cell for a missing reading.

use std::io::{self, Write};

use super::columns::{Column, Getter, columns};
use super::sink::{Place, Sink};
use crate::format::Sample;
use crate::format::line::write_value;

pub(super) struct Csv<W: Write> {
    writer: csv::Writer<W>,
    columns: Vec<Column>,
    cell: Vec<u8>,
}

impl<W: Write> Csv<W> {
    pub(super) fn new(out: W) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        let columns = columns();
        let header = columns.iter().map(|column| column.name);
        writer.write_record(header).map_err(unwrap_io)?;
        Ok(Csv {
            writer,
            columns,
            cell: Vec::new(),
        })
    }
}

impl<W: Write> Sink for Csv<W> {
    fn write_sample(&mut self, sample: &Sample, place: Place) -> io::Result<()> {
        for column in &self.columns {
            self.cell.clear();
            fill_cell(&mut self.cell, column.getter, sample, place)?;
            self.writer.write_field(&self.cell).map_err(unwrap_io)?;
        }
        // With no fields, this ends the row.
        self.writer.write_record(None::<&[u8]>).map_err(unwrap_io)
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        self.writer.flush()
    }
}

fn fill_cell(cell: &mut Vec<u8>, getter: Getter, sample: &Sample, place: Place) -> io::Result<()> {
    match getter {
        Getter::Text(get) => {
            let text = get(sample, place).unwrap_or_default();
            if looks_like_formula(&text) {
                cell.push(b'\'');
            }
            cell.extend_from_slice(text.as_bytes());
        }
        Getter::Mask(get) => {
            if let Some(mask) = get(sample, place) {
                write!(cell, "{mask}")?;
            }
        }
        Getter::Count(get) => {
            if let Some(number) = get(sample) {
                write!(cell, "{number}")?;
            }
        }
        Getter::Seconds(get) => {
            if let Some(seconds) = get(sample) {
                write!(cell, "{seconds}")?;
            }
        }
        Getter::Reading(metric) => {
            if let Some(value) = sample.get(metric) {
                write_value(cell, metric, value);
            }
        }
    }
    Ok(())
}

/// A spreadsheet would run it.
fn looks_like_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Keeps the kind, by which a closed pipe is told from a failure.
fn unwrap_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

//! Parquet, written a row group at a time.

use std::io::{self, Write};
use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::parser::parse_message_type;

use super::columns::{Column, Getter, columns, columns_of_runs};
use super::sink::{Place, Sink};
use crate::format::{Kind, Sample};

/// About 20 MiB of values.
const GROUP_ROWS: usize = 32_768;

pub(super) struct Parquet<W: Write + Send> {
    writer: SerializedFileWriter<W>,
    buffers: Vec<Buffer>,
    /// Those in the buffers.
    rows: usize,
}

/// How Parquet stores a column.
#[derive(Clone, Copy, PartialEq)]
enum Storage {
    Text,
    Integer,
    Float,
}

impl Storage {
    fn of(getter: Getter) -> Storage {
        match getter {
            Getter::Text(_) => Storage::Text,
            Getter::Count(_) | Getter::Mask(_) => Storage::Integer,
            Getter::Seconds(_) => Storage::Float,
            Getter::Reading(metric) if metric.kind() == Kind::Decimal => Storage::Float,
            Getter::Reading(_) => Storage::Integer,
        }
    }
}

/// One column's part of a row group. Only the list that suits its storage is used.
struct Buffer {
    getter: Getter,
    /// For each row, 1 if it has a value.
    present: Vec<i16>,
    texts: Vec<ByteArray>,
    integers: Vec<i64>,
    floats: Vec<f64>,
}

impl Buffer {
    fn new(getter: Getter) -> Buffer {
        Buffer {
            getter,
            present: Vec::new(),
            texts: Vec::new(),
            integers: Vec::new(),
            floats: Vec::new(),
        }
    }

    fn add(&mut self, sample: &Sample, place: Place) {
        let has_value = self.add_value(sample, place).is_some();
        self.present.push(i16::from(has_value));
    }

    /// `None` if the sample has none.
    fn add_value(&mut self, sample: &Sample, place: Place) -> Option<()> {
        match self.getter {
            Getter::Text(get) => self.add_text(&get(sample, place)?),
            Getter::Count(get) => self.integers.push(get(sample)? as i64),
            Getter::Mask(get) => self.integers.push(get(sample, place)? as i64),
            Getter::Seconds(get) => self.floats.push(get(sample)?),
            Getter::Reading(metric) => {
                let value = sample.get(metric)?;
                if Storage::of(self.getter) == Storage::Float {
                    self.floats.push(value);
                } else {
                    self.integers.push(value.round() as i64);
                }
            }
        }
        Some(())
    }

    /// A repeated text shares its bytes.
    fn add_text(&mut self, text: &str) {
        let bytes = match self.texts.last() {
            Some(last) if last.data() == text.as_bytes() => last.clone(),
            _ => ByteArray::from(text),
        };
        self.texts.push(bytes);
    }

    fn drain_into(&mut self, writer: &mut SerializedColumnWriter) -> Result<(), ParquetError> {
        let present = Some(&self.present[..]);
        match Storage::of(self.getter) {
            Storage::Text => {
                writer
                    .typed::<ByteArrayType>()
                    .write_batch(&self.texts, present, None)?
            }
            Storage::Integer => {
                writer
                    .typed::<Int64Type>()
                    .write_batch(&self.integers, present, None)?
            }
            Storage::Float => {
                writer
                    .typed::<DoubleType>()
                    .write_batch(&self.floats, present, None)?
            }
        };
        self.present.clear();
        self.texts.clear();
        self.integers.clear();
        self.floats.clear();
        Ok(())
    }
}

fn schema_text(columns: &[Column]) -> String {
    let mut fields = String::new();
    for Column { name, getter } in columns {
        fields += &match Storage::of(*getter) {
            Storage::Text => format!("optional binary {name} (STRING);"),
            Storage::Integer => format!("optional int64 {name};"),
            Storage::Float => format!("optional double {name};"),
        };
    }
    format!("message sample {{ {fields} }}")
}

impl<W: Write + Send> Parquet<W> {
    pub(super) fn new(out: W) -> io::Result<Self> {
        let mut columns = columns();
        columns.extend(columns_of_runs());
        let schema = parse_message_type(&schema_text(&columns)).map_err(unwrap_io)?;
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .build();
        let writer = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))
            .map_err(unwrap_io)?;
        let buffers = columns
            .iter()
            .map(|column| Buffer::new(column.getter))
            .collect();
        Ok(Parquet {
            writer,
            buffers,
            rows: 0,
        })
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let mut group = self.writer.next_row_group()?;
        for buffer in &mut self.buffers {
            let Some(mut writer) = group.next_column()? else {
                break;
            };
            buffer.drain_into(&mut writer)?;
            writer.close()?;
        }
        group.close()?;
        self.rows = 0;
        Ok(())
    }
}

impl<W: Write + Send> Sink for Parquet<W> {
    fn write_sample(&mut self, sample: &Sample, place: Place) -> io::Result<()> {
        for buffer in &mut self.buffers {
            buffer.add(sample, place);
        }
        self.rows += 1;
        if self.rows == GROUP_ROWS {
            self.write_group().map_err(unwrap_io)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<()> {
        if self.rows > 0 {
            self.write_group().map_err(unwrap_io)?;
        }
        self.writer.close().map_err(unwrap_io)?;
        Ok(())
    }
}

/// Keeps the kind, by which a closed pipe is told from a failure.
fn unwrap_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => match cause.downcast::<io::Error>() {
            Ok(error) => *error,
            Err(cause) => io::Error::other(cause),
        },
        other => io::Error::other(other),
    }
}

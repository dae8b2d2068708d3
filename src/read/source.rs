//! Bytes that can be read from their start any number of times, even those of a pipe.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::on_disk::{OnDisk, as_it_is_now};
use super::peeked::Stream;
use super::spool::{Spool, stream_of};

/// What a pipe holds at most.
const PIPE_BLOCK_BYTES: u64 = 64 << 10;

/// Told of every read's size in bytes.
pub(crate) type Meter = Arc<dyn Fn(u64) + Send + Sync>;

pub(crate) fn unmetered() -> Meter {
    Arc::new(|_bytes| ())
}

#[derive(Clone)]
pub(super) enum Source {
    File(OnDisk),
    Pipe(Arc<Mutex<Pipe>>),
    /// Some lines of a file.
    Cutting {
        spool: Arc<Mutex<Spool>>,
        range: Range<u64>,
    },
}

impl Source {
    /// `-` is standard input.
    pub(super) fn at(path: &Path) -> io::Result<Source> {
        let stream: Stream = if is_standard_input(path) {
            Box::new(io::stdin())
        } else if as_it_is_now(path).metadata()?.is_file() {
            return Ok(Source::File(OnDisk::at(path)));
        } else {
            Box::new(File::open(path)?)
        };
        Ok(Source::Pipe(Arc::new(Mutex::new(Pipe {
            stream,
            kept: Spool::new(),
            blocks: 0,
            why_not_kept: None,
        }))))
    }

    pub(super) fn open(&self, meter: &Meter) -> io::Result<Stream> {
        match self.clone() {
            Source::File(file) => Ok(Box::new(MeteredFile {
                file: file.open_at(0)?,
                meter: meter.clone(),
            })),
            Source::Pipe(pipe) => {
                let mut place = Place::default();
                Ok(Box::new(stream_of(move || lock(&pipe).read(&mut place))))
            }
            Source::Cutting { spool, mut range } => Ok(Box::new(stream_of(move || {
                if range.is_empty() {
                    return Ok(Vec::new());
                }
                lock(&spool).read(&mut range.start)
            }))),
        }
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Pipe {
    stream: Stream,
    kept: Spool,
    /// Taken from the stream, kept or not.
    blocks: u64,
    /// Keeping may fail without harm, since few pipes are read twice.
    why_not_kept: Option<String>,
}

/// How far one reader of a pipe has come.
#[derive(Default)]
struct Place {
    blocks: u64,
    offset: u64,
}

impl Pipe {
    fn read(&mut self, place: &mut Place) -> io::Result<Vec<u8>> {
        let is_ahead_of_all = place.blocks == self.blocks;
        place.blocks += 1;
        if is_ahead_of_all {
            let block = self.take_block()?;
            place.offset = self.kept.end();
            return Ok(block);
        }
        if place.offset < self.kept.end() {
            return self.kept.read(&mut place.offset);
        }
        let why = self.why_not_kept.as_deref().unwrap_or_default();
        Err(io::Error::other(format!(
            "it has to be read twice, and no copy could be kept ({why}). Save it as a file"
        )))
    }

    fn take_block(&mut self) -> io::Result<Vec<u8>> {
        let mut block = Vec::new();
        let mut next = (&mut self.stream).take(PIPE_BLOCK_BYTES);
        next.read_to_end(&mut block)?;
        self.blocks += 1;
        if (block.len() as u64) < PIPE_BLOCK_BYTES {
            // A terminal would go on after its end.
            self.stream = Box::new(io::empty());
        }
        if self.why_not_kept.is_none()
            && let Err(error) = self.kept.append(&block)
        {
            self.why_not_kept = Some(error.to_string());
        }
        Ok(block)
    }
}

pub(super) fn is_standard_input(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub(super) fn name_of(path: &Path) -> String {
    if is_standard_input(path) {
        return "standard input".into();
    }
    path.to_string_lossy().into_owned()
}

struct MeteredFile {
    file: Stream,
    meter: Meter,
}

impl Read for MeteredFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        (self.meter)(length as u64);
        Ok(length)
    }
}

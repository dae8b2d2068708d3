//! A plain file, which its recorder may still write to, rotate or compress while we read.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::folder::numbered_beside;
use super::peeked::Stream;
use crate::format::parts::compressed_path;

const LONGEST_ROTATION: Duration = Duration::from_millis(200);
const ROTATION_POLL: Duration = Duration::from_millis(1);

#[derive(Clone)]
pub(super) struct OnDisk {
    path: PathBuf,
    /// When it was first looked at.
    length: u64,
    /// If a recorder held it then. After a rotation, its path leads to the next part.
    live: Option<Arc<Mutex<File>>>,
}

/// One reader's place in a file that several share.
struct Shared {
    file: Arc<Mutex<File>>,
    offset: u64,
}

impl OnDisk {
    pub(super) fn at(path: &Path) -> OnDisk {
        let live = open_if_live(path);
        let length = live
            .as_ref()
            .map_or_else(|| path.metadata(), File::metadata);
        OnDisk {
            path: path.to_owned(),
            length: length.map_or(0, |file| file.len()),
            live: live.map(|file| Arc::new(Mutex::new(file))),
        }
    }

    /// Its last `bytes`, as of the first look. `None` if that is all of it.
    pub(super) fn tail(&self, bytes: u64) -> Option<Stream> {
        let offset = self.length.checked_sub(bytes)?;
        self.open_at(offset).ok()
    }

    pub(super) fn open_at(&self, offset: u64) -> io::Result<Stream> {
        if let Some(file) = self.live.clone() {
            return Ok(Box::new(Shared { file, offset }));
        }
        let mut file = File::open(&self.path).or_else(|error| match offset {
            0 => File::open(as_it_is_now(&self.path)),
            _ => Err(error),
        })?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(Box::new(file))
    }

    pub(super) fn was_locked(&self) -> bool {
        self.live.is_some()
    }

    pub(super) fn is_locked(&self) -> bool {
        self.live
            .as_ref()
            .is_some_and(|file| is_locked(&lock(file)))
    }

    pub(super) fn has_grown(&self) -> Option<bool> {
        let now = match &self.live {
            Some(file) => lock(file).metadata(),
            // Opening it makes a network file system look again.
            None => File::open(&self.path).ok()?.metadata(),
        };
        Some(now.ok()?.len() > self.length)
    }
}

/// A part that was listed may have been compressed since. In the middle of a rotation, the live
/// file's name is free for a moment.
pub(super) fn as_it_is_now(path: &Path) -> PathBuf {
    if path.exists() {
        return path.to_owned();
    }
    if compressed_path(path).exists() && is_named_as_closed(path) {
        return compressed_path(path);
    }
    let deadline = Instant::now() + LONGEST_ROTATION;
    while !numbered_beside(path).is_empty() && !path.exists() && Instant::now() < deadline {
        std::thread::sleep(ROTATION_POLL);
    }
    path.to_owned()
}

/// It ends in a number, and perhaps `.gz`.
pub(super) fn is_named_as_closed(path: &Path) -> bool {
    let name = path.to_string_lossy();
    let ending = name.trim_end_matches(".gz").rsplit('.').next();
    ending.is_some_and(|digits| digits.parse::<u64>().is_ok())
}

/// Twice, since the first may be rotated and let go just after it was opened.
fn open_if_live(path: &Path) -> Option<File> {
    (0..2).find_map(|_| File::open(as_it_is_now(path)).ok().filter(is_locked))
}

#[cfg(target_os = "linux")]
use super::lock::is_held_by_another as is_locked;

#[cfg(not(target_os = "linux"))]
fn is_locked(_: &File) -> bool {
    false
}

fn lock(file: &Mutex<File>) -> MutexGuard<'_, File> {
    file.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Read for Shared {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.offset))?;
        let length = file.read(buffer)?;
        self.offset += length as u64;
        Ok(length)
    }
}

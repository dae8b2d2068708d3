//! A small file that is written beside the recording: `--ready-file` or `--junit`.
//!
//! It may be a pipe that nobody reads, or lie on a stalled disk. So even a look at it is an errand,
//! which is waited for only so long.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cli::console::forgive_broken_pipe;
use crate::cli::destination::{is_among, is_standard_stream, once_made, write_text};
use crate::files::results::{Written, check_replaceable};
use crate::read::Hints;
use crate::record::budgets;
use crate::record::file::Output;
use crate::supervise::Errand;
use crate::wrap;

/// The entries of these are our own descriptors.
const DESCRIPTOR_FOLDERS: [&str; 2] = ["/dev/fd", "/proc/self/fd"];
/// As many as the kernel follows.
const MOST_LINKS: usize = 40;

pub(super) struct SideFile {
    /// As the user named it.
    path: PathBuf,
    target: Target,
}

enum Target {
    File {
        exists: bool,
    },
    NamedPipe,
    /// The stream that the recording goes to.
    RecordingStream,
    /// A copy, since the wrapper lets go of what it inherited once the command runs.
    Descriptor(io::Result<File>),
}

/// What a path turns out to be.
#[derive(Serialize, Deserialize)]
enum Kind {
    File {
        exists: bool,
    },
    NamedPipe,
    Descriptor(RawFd),
    RecordingStream,
    /// Writing to it would destroy something. With the reason.
    Precious(String),
}

/// A write that is under way.
pub(super) struct Delivery {
    path: PathBuf,
    is_to_named_pipe: bool,
    /// Its error is a whole sentence.
    errand: Errand<Result<(), String>>,
    deadline: Instant,
}

impl SideFile {
    /// An error if writing to `path` would destroy the recording, or another.
    pub(super) fn inspect(path: &Path, recording: &Output) -> Result<SideFile, String> {
        let keep = Vec::from_iter(recording.descriptor());
        let target = match briefly(&keep, || kind_of(path, recording)) {
            Some(Kind::Precious(reason)) => return Err(reason),
            Some(Kind::RecordingStream) => Target::RecordingStream,
            Some(Kind::Descriptor(descriptor)) => {
                refuse_the_recording(path, recording)?;
                inherited(descriptor, recording)
            }
            Some(Kind::NamedPipe) => Target::NamedPipe,
            Some(Kind::File { exists }) => Target::File { exists },
            // If it is still out of reach when it is written, that will be said.
            None => Target::File { exists: false },
        };
        Ok(SideFile {
            path: path.to_owned(),
            target,
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// Removes a plain file that was there before us.
    pub(super) fn remove_earlier(&self) {
        if let Target::File { exists: true } = self.target {
            briefly(&[], || fs::remove_file(&self.path).is_ok());
        }
    }

    /// Starts writing `text`.
    pub(super) fn deliver(self, text: &str) -> Result<Delivery, String> {
        let path = &self.path;
        let write = || write_text(path, text).map_err(|error| format!("{error:#}"));
        let started = match &self.target {
            Target::File { .. } => Errand::start(&[], write),
            // It may still be waiting for a reader while the job runs.
            Target::NamedPipe => Errand::start_apart(wrap::Terminal::Shared, &[], write),
            Target::RecordingStream => return Err(cannot_write(path, "the recording goes there")),
            Target::Descriptor(Ok(stream)) => Errand::start(&[stream.as_raw_fd()], || {
                write_to_stream(stream, text).map_err(|error| cannot_write(path, error))
            }),
            Target::Descriptor(Err(error)) => return Err(cannot_write(path, error)),
        };
        Ok(Delivery {
            errand: started.map_err(|error| cannot_write(path, error))?,
            is_to_named_pipe: matches!(self.target, Target::NamedPipe),
            path: self.path,
            deadline: Instant::now() + budgets::SIDE_FILE,
        })
    }
}

impl Delivery {
    pub(super) fn is_to_named_pipe(&self) -> bool {
        self.is_to_named_pipe
    }

    /// Waits for what is left of its time. `None` if the write is still under way, as it stays.
    pub(super) fn wait(&mut self) -> Option<Result<(), String>> {
        self.errand.answer_by(self.deadline)
    }

    /// Likewise, but then gives the write up.
    pub(super) fn finish(mut self) -> Result<(), String> {
        if let Some(written) = self.wait() {
            return written;
        }
        let why = if self.is_to_named_pipe {
            "nothing is reading that pipe"
        } else {
            "the write stalled"
        };
        Err(cannot_write(&self.path, why))
    }
}

/// `None` if the work is not done in time.
fn briefly<T: Serialize + DeserializeOwned>(keep: &[RawFd], work: impl FnOnce() -> T) -> Option<T> {
    Errand::briefly(keep, budgets::SIDE_FILE, work)
}

fn inherited(descriptor: RawFd, recording: &Output) -> Target {
    let copy = wrap::copy_inherited(descriptor);
    if let Ok(stream) = &copy
        && stream
            .metadata()
            .is_ok_and(|file| recording.is_same_as(&file))
    {
        return Target::RecordingStream;
    }
    Target::Descriptor(copy)
}

pub(super) fn refuse_the_recording(path: &Path, recording: &Output) -> Result<(), String> {
    if is_among(&once_made(path), recording.path.as_deref().into_iter()) {
        let name = path.display();
        return Err(format!("{name} is the recording itself. Name another file"));
    }
    Ok(())
}

fn kind_of(path: &Path, recording: &Output) -> Kind {
    if let Some(descriptor) = descriptor_named(path) {
        return Kind::Descriptor(descriptor);
    }
    let allowed = refuse_the_recording(path, recording).and_then(|()| {
        check_replaceable(&once_made(path), Written::OtherResult, &Hints::default())
    });
    if let Err(reason) = allowed {
        return Kind::Precious(reason);
    }
    match fs::metadata(path) {
        Ok(file) if recording.is_same_as(&file) => Kind::RecordingStream,
        Ok(file) if file.file_type().is_fifo() => Kind::NamedPipe,
        Ok(file) => Kind::File {
            exists: file.is_file(),
        },
        Err(_) => Kind::File { exists: false },
    }
}

/// For `-`, `/dev/fd/3`, and links to such a name, as `/dev/stdout` is.
fn descriptor_named(path: &Path) -> Option<RawFd> {
    if is_standard_stream(path) {
        return Some(libc::STDOUT_FILENO);
    }
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let folder = path.parent()?;
        if DESCRIPTOR_FOLDERS.map(Path::new).contains(&folder) {
            return path.file_name()?.to_str()?.parse().ok();
        }
        path = folder.join(fs::read_link(&path).ok()?);
    }
    None
}

fn write_to_stream(mut stream: &File, text: &str) -> io::Result<()> {
    forgive_broken_pipe(stream.write_all(text.as_bytes()))
}

fn cannot_write(path: &Path, why: impl std::fmt::Display) -> String {
    format!("cannot write to {}: {why}", path.display())
}

//! Where a result is written: a stream, or a file that appears whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow, bail};
use same_file::Handle;
use tempfile::NamedTempFile;

use super::console::forgive_broken_pipe;
use super::exit::INTERRUPTED;
use crate::files::owner;
use crate::files::results::{Written, check_replaceable};
use crate::read::Catalogue;

const BUFFER_BYTES: usize = 64 << 10;

/// The file being written, for an interrupt to remove.
static UNFINISHED: Mutex<Option<PathBuf>> = Mutex::new(None);

/// Why a result was not written whole.
pub(super) enum FillError {
    Write(io::Error),
    /// In making the result.
    Other(anyhow::Error),
}

/// Writes a result.
pub(super) trait Fill: FnOnce(&mut (dyn Write + Send)) -> Result<(), FillError> {}

impl<F: FnOnce(&mut (dyn Write + Send)) -> Result<(), FillError>> Fill for F {}

pub(super) fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// To be called before any work, so that a mistake is heard of at once.
pub(super) fn check_output(output: &Path, written: Written, inputs: &Catalogue) -> Result<()> {
    let name = output.display();
    let target = once_made(output);
    if is_among(&target, inputs.paths()) {
        bail!("{name} is also an input. Name another file to write");
    }
    if target.is_dir() {
        bail!("{name} is a folder. Name a file to write");
    }
    if is_standard_stream(output) || is_stream(output) {
        return Ok(());
    }
    check_replaceable(&target, written, inputs.hints()).map_err(|reason| anyhow!(reason))
}

/// Where `path` will lead once its folders are made: `new/../file` is `file`.
pub(super) fn once_made(path: &Path) -> PathBuf {
    let mut target = PathBuf::new();
    for component in path.components() {
        let is_missing = target.file_name().is_some() && !target.exists();
        if component == Component::ParentDir && is_missing {
            target.pop();
        } else {
            target.push(component);
        }
    }
    target
}

/// Whether `output` is one of `inputs`, by whatever name.
pub(super) fn is_among<'a>(output: &Path, mut inputs: impl Iterator<Item = &'a Path>) -> bool {
    let Some(output) = plain_file(output, Handle::stdout) else {
        return false;
    };
    inputs.any(|input| plain_file(input, Handle::stdin).as_ref() == Some(&output))
}

/// `-` is `stream`. `None` for a pipe or a terminal, where a write destroys nothing.
fn plain_file(path: &Path, stream: fn() -> io::Result<Handle>) -> Option<Handle> {
    if !is_standard_stream(path) {
        // Asked first, because opening a pipe could block.
        return if path.is_file() {
            Handle::from_path(path).ok()
        } else {
            None
        };
    }
    let handle = stream().ok()?;
    let metadata = handle.as_file().metadata().ok()?;
    if metadata.is_file() {
        Some(handle)
    } else {
        None
    }
}

/// From here on, an interrupt leaves no half file.
pub(super) fn clean_up_on_interrupt() {
    let _ = ctrlc::set_handler(|| {
        // The lock is held to the end, so that no new file is begun.
        let unfinished = lock_unfinished();
        if let Some(path) = unfinished.as_ref() {
            let _ = fs::remove_file(path);
        }
        std::process::exit(INTERRUPTED.into());
    });
}

fn lock_unfinished() -> MutexGuard<'static, Option<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn write_text(path: &Path, text: &str) -> Result<()> {
    write_file(path, |out| {
        out.write_all(text.as_bytes()).map_err(FillError::Write)
    })
}

/// `-` is standard output.
pub(super) fn write_file(path: &Path, fill: impl Fill) -> Result<()> {
    if is_standard_stream(path) {
        return fill_buffered(path, &mut io::stdout(), fill);
    }
    if is_stream(path) {
        let opened = File::options().append(true).open(path);
        let mut stream = opened.with_context(|| cannot_write(path))?;
        return fill_buffered(path, &mut stream, fill);
    }
    let mut staged = stage_beside(path).with_context(|| cannot_write(path))?;
    fill_buffered(path, staged.as_file_mut(), fill)?;
    let persisted = staged.persist(path).map_err(|failure| failure.error);
    persisted.with_context(|| cannot_write(path))?;
    Ok(())
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write to {}", path.display())
}

/// A pipe, a device or an inherited descriptor, which must not be replaced.
fn is_stream(path: &Path) -> bool {
    let is_descriptor = path.starts_with("/dev/fd") || path.starts_with("/dev/stdout");
    is_descriptor || fs::metadata(path).is_ok_and(|file| !file.is_file())
}

fn fill_buffered(path: &Path, out: &mut (dyn Write + Send), fill: impl Fill) -> Result<()> {
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
    let written = match fill(&mut out) {
        Ok(()) => out.flush(),
        Err(FillError::Write(error)) => Err(error),
        Err(FillError::Other(error)) => return Err(error),
    };
    forgive_broken_pipe(written).with_context(|| cannot_write(path))
}

/// A new file in the folder of `path`, so that it can be renamed to that.
fn stage_beside(path: &Path) -> io::Result<NamedTempFile> {
    let mut folder = std::path::absolute(path)?;
    folder.pop();
    owner::make_folders(&folder, &mut fs::DirBuilder::new())?;

    let mut builder = tempfile::Builder::new();
    builder.prefix(".gpu-record-");
    // Not the usual 0600 of a temporary file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));

    let mut unfinished = lock_unfinished();
    let staged = builder.tempfile_in(folder)?;
    owner::give(staged.as_file());
    *unfinished = Some(staged.path().to_owned());
    Ok(staged)
}

//! Opening a recording's files so that nobody else can write to them.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::files::{lock, owner};

const RECORDING_MODE: u32 = 0o644;

pub(crate) fn is_ours(file: &fs::Metadata) -> bool {
    let is_own = file.uid() == nix::unistd::geteuid().as_raw();
    file.is_file() && (is_own || owner::is_given_to(file.uid()))
}

/// Makes its folder too, if need be.
pub(super) fn create_new(path: &Path) -> io::Result<File> {
    let mut options = appending(RECORDING_MODE);
    options.create_new(true);
    let mut created = options.open(path);
    if let Err(error) = &created
        && error.kind() == ErrorKind::NotFound
        && let Some(folder) = path.parent()
    {
        owner::make_folders(folder, DirBuilder::new().mode(0o755))?;
        created = options.open(path);
    }
    created.inspect(owner::give)
}

/// A new file, held as being recorded.
pub(super) fn create_live(path: &Path) -> io::Result<File> {
    let file = create_new(path)?;
    lock::hold(&file);
    Ok(file)
}

/// The file at `path` if it is ours, or else a new one.
pub(super) fn reopen(path: &Path) -> io::Result<File> {
    if let Ok(file) = appending(RECORDING_MODE).open(path)
        && is_ours(&file.metadata()?)
    {
        lock::hold(&file);
        return Ok(file);
    }
    create_live(path)
}

/// Follows no link, and waits for no pipe, that somebody has put in the file's place.
pub(crate) fn appending(mode_if_new: u32) -> OpenOptions {
    let mut options = OpenOptions::new();
    options
        .read(true)
        .append(true)
        .mode(mode_if_new)
        .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
    options
}

/// A name of this process's own for a file in the making. Readers of a folder skip hidden files.
pub(super) fn hidden_beside(path: &Path, extension: &str) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!(".{name}.{}.{extension}", std::process::id()))
}

/// Whether `path` is this very file, and no link to it.
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    match (file.metadata(), path.symlink_metadata()) {
        (Ok(open), Ok(named)) => is_same_file(&open, &named),
        _ => false,
    }
}

pub(crate) fn is_same_file(a: &fs::Metadata, b: &fs::Metadata) -> bool {
    a.dev() == b.dev() && a.ino() == b.ino()
}

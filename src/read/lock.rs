//! A live file is locked for as long as its recorder writes to it.
//!
//! Where the file system has no locks, a file is known to be neither held nor free.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

/// It lasts until it is released, or the last process has closed the file.
pub(crate) fn hold(file: &File) {
    let _ = flock(file, libc::LOCK_EX);
}

pub(crate) fn release(file: &File) {
    let _ = flock(file, libc::LOCK_UN);
}

/// Whether a running process is known to hold this file or folder.
pub(crate) fn is_held(path: &Path) -> bool {
    try_briefly(path).is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}

/// Likewise for a file that we have open, whatever it is called by now.
pub(super) fn is_held_by_another(file: &File) -> bool {
    let tried = flock(file, libc::LOCK_SH);
    release(file);
    tried.is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
}

/// Whether it is known that none does.
pub(crate) fn is_free(path: &Path) -> bool {
    try_briefly(path).is_ok()
}

fn try_briefly(path: &Path) -> io::Result<()> {
    let entry = path.symlink_metadata()?;
    // Opening a pipe could block, and a link is not what it leads to.
    if !entry.is_file() && !entry.is_dir() {
        return Err(io::ErrorKind::Unsupported.into());
    }
    flock(&File::open(path)?, libc::LOCK_SH)
}

/// Raw, because nix's lock ends when the first of the processes that share it drops it.
fn flock(file: &File, operation: i32) -> io::Result<()> {
    // SAFETY: flock takes a descriptor and a number, and the descriptor is open.
    match unsafe { libc::flock(file.as_raw_fd(), operation | libc::LOCK_NB) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

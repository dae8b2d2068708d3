//! Whose the files are that we make. Like the umask, that holds for the whole process.

use std::fs::{DirBuilder, File};
use std::io;
use std::path::Path;
use std::sync::OnceLock;

/// A user's id and their group's, with `--user`.
static OWNER: OnceLock<(u32, u32)> = OnceLock::new();

/// Before any file is made.
pub(crate) fn make_files_for(uid: u32, gid: u32) {
    let _ = OWNER.set((uid, gid));
}

pub(crate) fn is_given_to(uid: u32) -> bool {
    OWNER.get().is_some_and(|owner| owner.0 == uid)
}

/// For a file that we have just made. Where the file system refuses, it is still worth having.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn give(file: &File) {
    #[cfg(unix)]
    if let Some(&(uid, gid)) = OWNER.get() {
        let _ = std::os::unix::fs::fchown(file, Some(uid), Some(gid));
    }
}

/// Makes it and its parents. Only those that are new are given away.
pub(crate) fn make_folders(folder: &Path, builder: &mut DirBuilder) -> io::Result<()> {
    #[cfg(unix)]
    let missing = Vec::from_iter(folder.ancestors().take_while(|it| !it.exists()));
    builder.recursive(true).create(folder)?;
    #[cfg(unix)]
    if let Some(&(uid, gid)) = OWNER.get() {
        // The innermost first, so that the user cannot yet change what a path leads to.
        for made in missing {
            let _ = std::os::unix::fs::lchown(made, Some(uid), Some(gid));
        }
    }
    Ok(())
}

//! A marks file in a temporary folder of its own, which is locked for as long as any process of its
//! run lives. The folder is hidden, so that a job's `rm -rf /tmp/*` spares it.
//!
//! Root's command may become another user. So root's file is open to all who know its name, which is
//! random, in a folder that nobody else can list.

use std::fs::{self, DirEntry, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::unistd::geteuid;

use super::room::{AT_FIRST_BYTES, Room};
use super::sandboxes::may_hide_temporary_folder;
use crate::files::lock;

const FOLDER_PREFIX: &str = ".gpu-record-marks-";
const RANDOM_CHARACTERS: usize = 16;
const SHARED_MEMORY: &str = "/dev/shm";
/// For when the temporary folder is full, read-only or closed to the job.
const SPARE_PLACES: [&str; 2] = [SHARED_MEMORY, "/tmp"];
/// A younger folder may be just being made, and not locked yet.
const LOCKED_WITHIN: Duration = Duration::from_millis(250);
/// A crowded temporary folder is not searched to its end.
const MOST_ENTRIES: usize = 5000;

pub(super) struct PrivateFolder {
    path: PathBuf,
    /// It holds the lock.
    pub(super) handle: File,
}

pub(super) struct Created {
    pub(super) folder: PrivateFolder,
    pub(super) file: File,
    pub(super) path: PathBuf,
}

pub(super) fn create() -> io::Result<Created> {
    let mut places = vec![std::env::temp_dir()];
    places.extend(SPARE_PLACES.map(PathBuf::from));
    if may_hide_temporary_folder() {
        places.insert(0, SHARED_MEMORY.into());
    }
    if geteuid().is_root() {
        places.sort_by_cached_key(|place| !can_all_enter(place));
    }
    let mut created = create_in(&places[0]);
    for spare in &places[1..] {
        created = created.or_else(|error| create_in(spare).map_err(|_| error));
    }
    created
}

fn can_all_enter(folder: &Path) -> bool {
    let is_open = |folder: &Path| folder.metadata().is_ok_and(|it| it.mode() & 0o001 != 0);
    std::path::absolute(folder).is_ok_and(|folder| folder.ancestors().all(is_open))
}

fn create_in(place: &Path) -> io::Result<Created> {
    let mut builder = tempfile::Builder::new();
    builder.rand_bytes(RANDOM_CHARACTERS);
    let closed = Permissions::from_mode(0o700);
    let folder = builder
        .clone()
        .prefix(FOLDER_PREFIX)
        .permissions(closed)
        .tempdir_in(place)?;
    let handle = File::open(folder.path())?;
    lock::hold(&handle);

    let temporary = builder.prefix("").tempfile_in(&folder)?;
    let (mut file, path) = temporary.keep()?;
    // If this is ever gone, the file has been overwritten.
    file.write_all(b"\n")?;
    if !Room::default().reserve(&file, 0, AT_FIRST_BYTES) {
        return Err(io::ErrorKind::StorageFull.into());
    }
    if geteuid().is_root() {
        handle.set_permissions(Permissions::from_mode(0o711))?;
        file.set_permissions(Permissions::from_mode(0o622))?;
    }
    let folder = PrivateFolder {
        path: folder.keep(),
        handle,
    };
    Ok(Created { folder, file, path })
}

impl PrivateFolder {
    pub(super) fn remove(&self) {
        let _ = fs::remove_dir_all(&self.path);
    }

    /// Deletes the folders of runs that were killed outright, wrapper and recorder at once.
    pub(super) fn remove_abandoned_beside(&self) {
        let Some(Ok(entries)) = self.path.parent().map(fs::read_dir) else {
            return;
        };
        for entry in entries.flatten().take(MOST_ENTRIES) {
            if has_our_name(&entry) && is_abandoned(&entry).unwrap_or(false) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

fn has_our_name(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let name = name.to_string_lossy();
    name.len() == FOLDER_PREFIX.len() + RANDOM_CHARACTERS && name.starts_with(FOLDER_PREFIX)
}

fn is_abandoned(entry: &DirEntry) -> io::Result<bool> {
    let folder = entry.metadata()?;
    let is_ours = folder.is_dir() && folder.uid() == geteuid().as_raw();
    let age = folder.modified()?.elapsed().unwrap_or_default();
    Ok(is_ours && age > LOCKED_WITHIN && lock::is_free(&entry.path()))
}

//! Keeping an attempt's recording when the next one needs its name.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::parts::closed_parts;
use crate::read::{Glance, glance, numbered_beside};

/// Renames `run.jsonl` to the first `run.attempt-N.jsonl` that is free, with its closed parts.
pub(crate) fn set_aside(live: &Path) -> io::Result<PathBuf> {
    let Glance::Recording { run_id, part } = glance(live) else {
        return Err(io::Error::other("it is no longer a recording"));
    };
    let mut number = 1;
    while is_taken(&named_for(live, number)) {
        number += 1;
    }
    let kept = named_for(live, number);
    let live_name = live.file_name().unwrap_or_default().to_string_lossy();
    for closed in closed_parts(live, &run_id, part) {
        let name = closed
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let mut target = kept.clone().into_os_string();
        target.push(&name[live_name.len()..]);
        fs::rename(&closed.path, target)?;
    }
    fs::rename(live, &kept)?;
    Ok(kept)
}

fn named_for(live: &Path, attempt: u64) -> PathBuf {
    let mut name = live.file_stem().unwrap_or_default().to_owned();
    name.push(format!(".attempt-{attempt}"));
    if let Some(extension) = live.extension() {
        name.push(".");
        name.push(extension);
    }
    live.with_file_name(name)
}

fn is_taken(path: &Path) -> bool {
    path.symlink_metadata().is_ok() || !numbered_beside(path).is_empty()
}

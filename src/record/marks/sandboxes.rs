//! Containers without a daemon, which the command may start. Its marks must get out of them.

/// Each shares /dev/shm with the host. enroot has a /tmp of its own, and none sees `TMPDIR`.
const PROGRAMS: [&str; 3] = ["enroot", "apptainer", "singularity"];

/// /dev/shm is not the first choice elsewhere, since systemd may empty it when a user logs out.
pub(super) fn may_hide_temporary_folder() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders = std::env::split_paths(&path);
    folders.any(|folder| PROGRAMS.iter().any(|name| folder.join(name).is_file()))
}

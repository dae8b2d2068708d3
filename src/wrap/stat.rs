//! What /proc says of a process.

use nix::unistd::Pid;

pub(super) fn parent_of(pid: Pid) -> Option<Pid> {
    field(pid, 1)?.parse().ok().map(Pid::from_raw)
}

/// The first 15 bytes of its program's name.
pub(crate) fn name_of(pid: Pid) -> Option<String> {
    let name = std::fs::read_to_string(format!("/proc/{pid}/comm")).ok()?;
    Some(name.trim_end().to_owned())
}

/// By a signal, with or without a debugger. False if that cannot be told.
pub(super) fn is_stopped(pid: Pid) -> bool {
    field(pid, 0).is_some_and(|state| state.eq_ignore_ascii_case("T"))
}

/// Its first thread has ended, and so have the others.
pub(super) fn is_zombie(pid: Pid) -> bool {
    const THREADS: usize = 17;
    field(pid, 0).is_some_and(|state| state == "Z")
        && field(pid, THREADS).is_some_and(|it| it == "1")
}

/// None if /proc is of another pid namespace, where the same numbers are other processes.
pub(super) fn all_processes() -> Vec<Pid> {
    let us = std::process::id().to_string();
    if !std::fs::read_link("/proc/self").is_ok_and(|shown| shown.as_os_str() == us.as_str()) {
        return Vec::new();
    }
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.map(Pid::from_raw).collect()
}

/// Counted from the one after the name.
fn field(pid: Pid, index: usize) -> Option<String> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // `PID (NAME) STATE PARENT ...`, where the name may hold anything.
    let (_, after_name) = stat.rsplit_once(") ")?;
    after_name.split(' ').nth(index).map(str::to_owned)
}

//! One process, as /proc describes it.

use std::os::unix::fs::MetadataExt;

use nix::errno::Errno;
use nix::sys::signal::kill;
use nix::time::ClockId;
use nix::unistd::Pid;

use crate::sources::kernel_file::KernelFile;

/// The kernel gives the first pid namespace this fixed inode.
const HOST_PID_NAMESPACE: u64 = 0xefff_fffc;

// The fields of /proc/PID/stat, by their names and numbers in proc(5).
const STATE: usize = 3;
const PPID: usize = 4;
const UTIME: usize = 14;
const STIME: usize = 15;
const CUTIME: usize = 16;
const CSTIME: usize = 17;
const NUM_THREADS: usize = 20;
const STARTTIME: usize = 22;
const RSS: usize = 24;

#[derive(Clone, Copy)]
pub(super) struct Stat {
    pub(super) pid: u32,
    pub(super) parent: u32,
    pub(super) is_zombie: bool,
    /// By its name.
    pub(super) is_container_client: bool,
    /// Its one thread waits for something to happen.
    pub(super) is_asleep: bool,
    pub(super) cpu_ticks: u64,
    /// Of the children that it has waited for.
    pub(super) reaped_cpu_ticks: u64,
    pub(super) threads: u64,
    /// In clock ticks since the boot. It tells a process from a later one with its pid.
    pub(super) started: u64,
    pub(super) rss_pages: u64,
}

impl Stat {
    pub(super) fn parse(text: &str) -> Option<Stat> {
        let (pid, _) = text.split_once(' ')?;
        // The name between the brackets can hold anything, brackets too.
        let (up_to_name, after_name) = text.rsplit_once(") ")?;
        let mut fields = [""; RSS + 1];
        for (field, word) in fields[STATE..].iter_mut().zip(after_name.split(' ')) {
            *field = word;
        }
        let number = |field: usize| fields[field].parse::<u64>().ok();

        // The state is the first thread's, which may have ended while the others run.
        let threads = number(NUM_THREADS)?;
        let has_other_threads = threads > 1;
        Some(Stat {
            pid: pid.parse().ok()?,
            parent: fields[PPID].parse().ok()?,
            is_zombie: fields[STATE] == "Z" && !has_other_threads,
            is_container_client: up_to_name.ends_with("(docker") || up_to_name.ends_with("(podman"),
            is_asleep: fields[STATE] == "S" && !has_other_threads,
            cpu_ticks: number(UTIME)? + number(STIME)?,
            reaped_cpu_ticks: number(CUTIME)? + number(CSTIME)?,
            threads,
            started: number(STARTTIME)?,
            rss_pages: number(RSS)?,
        })
    }

    /// `None` if the process is gone, or hidden from us.
    pub(super) fn of(pid: u32) -> Option<Stat> {
        KernelFile::reopened(format!("/proc/{pid}/stat").into()).find(Stat::parse)
    }

    pub(super) fn of_this_process() -> Option<Stat> {
        KernelFile::reopened("/proc/self/stat".into()).find(Stat::parse)
    }
}

/// It counts nanoseconds, and costs far less to read than a file. `None` for an id that is free, or a
/// thread's.
pub(super) fn cpu_clock(pid: u32) -> Option<ClockId> {
    ClockId::pid_cpu_clock_id(Pid::from_raw(pid as i32)).ok()
}

/// A zombie is not running, though it still has its pid.
pub(crate) fn is_running(pid: u32) -> bool {
    if let Some(stat) = Stat::of(pid) {
        return !stat.is_zombie;
    }
    // /proc may hide other users' processes. Sending no signal still tells whether one exists.
    kill(Pid::from_raw(pid as i32), None) != Err(Errno::ESRCH)
}

pub(super) fn is_in_pid_namespace() -> Option<bool> {
    let namespace = std::fs::metadata("/proc/self/ns/pid").ok()?;
    Some(namespace.ino() != HOST_PID_NAMESPACE)
}

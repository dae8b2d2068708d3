//! The processes that descend from us. As a subreaper we keep them, even when their parents end.

use std::collections::BTreeMap;

use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, getpid};

use super::stat::{all_processes, is_zombie, parent_of};

/// Those that are running, without the children in `spared` and their own descendants.
pub(crate) fn descendants(spared: &[Pid]) -> Vec<Pid> {
    let mut children: BTreeMap<Pid, Vec<Pid>> = BTreeMap::new();
    for pid in all_processes() {
        if let Some(parent) = parent_of(pid) {
            children.entry(parent).or_default().push(pid);
        }
    }
    let mut waiting = children.remove(&getpid()).unwrap_or_default();
    waiting.retain(|pid| !spared.contains(pid));
    let mut found = Vec::new();
    while let Some(pid) = waiting.pop() {
        waiting.extend(children.remove(&pid).unwrap_or_default());
        if !is_zombie(pid) {
            found.push(pid);
        }
    }
    found
}

/// One that is stopped is woken, so that it can heed the signal.
pub(crate) fn signal_all(pids: &[Pid], signal: Signal) {
    for &pid in pids {
        let _ = kill(pid, signal);
        let _ = kill(pid, Signal::SIGCONT);
    }
}

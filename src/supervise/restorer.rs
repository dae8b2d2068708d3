//! Putting back the settings that a recorder did not, from a process of its own: the wrapper makes
//! no driver call.

use std::time::{Duration, Instant};

use super::link::send;
use super::processes::{Processes, Turn};
use super::protocol::Report;
use crate::record::settings::{Change, restore_afresh};
use crate::record::{SourceOptions, budgets};

/// That process has no analysis, and so no conclusion.
type NoConclusion = ();

/// Returns the commands that undo what may still be changed. `patience` is for the driver to
/// start. The other process goes on without us after it.
pub(super) fn restore_settings(
    processes: &mut Processes,
    sources: &SourceOptions,
    patience: Duration,
) -> Vec<String> {
    let changes = processes.changes.clone();
    if changes.is_empty() {
        return Vec::new();
    }
    let started = processes.start_helper(&[], |socket| {
        let report = |left: &[Change]| {
            send(&socket, &Report::<NoConclusion>::Holding(left.to_vec()));
        };
        restore_afresh(sources, changes, patience, report);
    });
    if started.is_ok() {
        wait_while_it_reports(processes, patience);
    }
    let left = processes.changes.iter();
    left.map(|change| change.undo_command.clone()).collect()
}

fn wait_while_it_reports(processes: &mut Processes, patience: Duration) {
    let began = Instant::now();
    let mut deadline = began + patience.max(budgets::RESTORING);
    while processes.has_helper() {
        match processes.next::<NoConclusion>(Some(deadline)) {
            Turn::Report(_) => deadline = Instant::now() + budgets::RESTORING,
            Turn::Signal(signal) => {
                let is_echo = began.elapsed() <= budgets::SIGNAL_ECHO;
                if processes.signals.is_stop(signal) && !is_echo {
                    return;
                }
            }
            Turn::TimeUp => return,
            Turn::HelperEnded(_)
            | Turn::CommandEnded(_)
            | Turn::OutputNews
            | Turn::CommandStopped { .. } => {}
        }
    }
}

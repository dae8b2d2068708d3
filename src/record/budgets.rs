//! How long anything is waited for, and how much of the driver's time it may take.
//!
//! Every time that depends on another stands here, for the sampler, both processes and the
//! command line. The assertions under each section state how they depend on each other.

use std::time::Duration;

use crate::format::Group;
use crate::sources::{LIST_CADENCE, SLOW_CADENCE};

const fn ms(milliseconds: u64) -> Duration {
    Duration::from_millis(milliseconds)
}

/// Whether `parts`, one after another, are over before `whole` is.
#[allow(dead_code, reason = "Rust 1.88 sees no use in the assertions")]
const fn fit(parts: &[Duration], whole: Duration) -> bool {
    match parts {
        [] => !whole.is_zero(),
        [first, rest @ ..] => fit(rest, whole.saturating_sub(*first)),
    }
}

// The start.

/// `--start-timeout` for a plain recording, which goes ahead without the GPUs.
pub(super) const START: Duration = ms(5_000);
/// `--start-timeout` for what cannot do without them. Eight cold GPUs can take half of this.
pub(super) const START_WITH_GPUS: Duration = ms(60_000);
/// Even a timeout of 0 leaves a driver that has started this long for the first tick.
pub(super) const LEAST_FIRST_TICK: Duration = ms(250);
/// Whoever waits for the start allows this on top, for the first tick to be reported.
pub(crate) const START_SLACK: Duration = ms(500);
/// A wait that is about to get longer than this is said aloud.
pub(super) const SILENT_WAIT: Duration = ms(3_000);
/// For a recorder that takes over mid-run: the host's samples must not wait long.
pub(super) const RESTART: Duration = ms(1_000);
/// For the reader of a named pipe, which may be just starting.
pub(super) const PIPE_READER: Duration = ms(2_000);
/// For a look at `--ready-file` or `--junit`, and for writing it. Either may be such a pipe. This
/// comes on top of the start, or of the end.
pub(crate) const SIDE_FILE: Duration = PIPE_READER;

const _: () = assert!(fit(&[LEAST_FIRST_TICK], START_SLACK));
// The sampler speaks only if as long again is left, so a plain recording starts in silence.
const _: () = assert!(fit(&[START], SILENT_WAIT.saturating_mul(2)));

// Ticks.

/// The time between ticks, unless another is asked for.
pub(super) const DEFAULT_INTERVAL: Duration = ms(1_000);
/// A driver hangs once one call has taken an interval, held within these bounds.
pub(super) const LEAST_SILENCE: Duration = ms(500);
pub(super) const USUAL_SILENCE: Duration = ms(2_000);
/// A driver whose calls have proved slow gets twice the longest, up to this.
pub(super) const MOST_SILENCE: Duration = ms(4_000);
/// A GPU that is read later than this after its tick gets a time of its own.
pub(super) const ON_TIME: Duration = ms(10);
/// A driver is slow if the core readings of all its GPUs take longer. A phase's start or the run's
/// end then cuts a tick short, and reads only energy, power and the counters.
pub(super) const SLOW_CORE: Duration = ms(200);
/// Such a tick is not itself cut before this, by when it has every GPU's energy.
pub(super) const EDGE_UNCUT: Duration = ms(450);
/// Marks cause at most one tick, or one write, in this long.
pub(super) const MARK_SPACING: Duration = ms(100);
/// Ticks for phases take at most this share of the time, once they have used up the burst.
pub(super) const EDGE_SHARE: f64 = 1.0 / 3.0;
pub(super) const EDGE_BURST: Duration = ms(6_000);
/// After a tick, the driver is left to the job for this share of the time that it took.
pub(super) const REST_SHARE: f64 = 0.1;
/// For polling between ticks.
pub(super) const ALERT_CADENCE: Duration = ms(1_100);
pub(super) const LOST_GPU_CADENCE: Duration = ms(1_000);

const _: () = assert!(fit(&[LEAST_SILENCE], USUAL_SILENCE) && fit(&[USUAL_SILENCE], MOST_SILENCE));
// At the default interval the ticks do all the polling, so it wakes no thread.
const _: () = assert!(fit(&[DEFAULT_INTERVAL], ALERT_CADENCE));

// Extras, which hold a lock that the job needs.

/// Time that an extra did not use is kept for this long, or for an interval.
pub(super) const EXTRA_BURST: Duration = ms(2_000);
/// For asking what a GPU is, where the start left no time for it.
pub(super) const DESCRIBING_SHARE: f64 = 0.05;

/// A GPU whose memory hints at a newcomer has its processes listed out of turn, from a share of
/// its own. The burst covers a job's start on all GPUs.
pub(super) const NEWCOMER_SHARE: f64 = 0.05;
pub(super) const NEWCOMER_BURST: Duration = ms(60_000);

/// The share of the time that a group may take, for all GPUs together.
pub(super) fn share_of(group: Group) -> f64 {
    match group {
        // The verdict needs the one, and the other was asked for.
        Group::Processes | Group::PcieProbe => 0.05,
        _ => 0.02,
    }
}

/// The least time between two readings of a group, however cheap it is.
pub(super) fn cadence_of(group: Group) -> Duration {
    match group {
        Group::Link => SLOW_CADENCE,
        Group::Gpm | Group::Processes | Group::Mig => LIST_CADENCE,
        _ => Duration::ZERO,
    }
}

// Marks.

/// While marks keep coming, they are read for this long at a time.
pub(crate) const MARKS_TURN: Duration = ms(50);
/// Between two turns, so that a chatty job does not keep us on its core.
pub(crate) const MARKS_REST: Duration = ms(2);
/// For the marks that are left when the command has ended.
pub(super) const LAST_MARKS_BY: Duration = ms(700);

// However late the last tick is, they get one step, and leave the next its own.
const _: () = assert!(fit(&[LAST_MARKS_BY], LAST_TICK_BY));
const _: () = assert!(fit(
    &[LAST_TICK_BY, LEAST_CLOSING_STEP, LEAST_CLOSING_STEP],
    TICKS_WRITTEN_BY
));

// The command's own numbers. All but the first come between its end and the run's.

/// A listener that is behind holds the output up for this long. Then it misses some.
pub(crate) const LISTENER_LAG: Duration = ms(250);
/// For the last output to be taken, where another process keeps the stream or a signal has come.
pub(crate) const LAST_OUTPUT: Duration = ms(1_000);
pub(crate) const LISTENER_END: Duration = ms(2_000);
pub(crate) const RESULT_FILES: Duration = ms(5_000);

// Acting on a run while it goes.

/// The run so far is concluded at most this often, and in at most this share of the time.
pub(crate) const LOOK_CADENCE: Duration = ms(200);
pub(crate) const LOOK_SHARE: f64 = 0.05;
/// Between two looks for what is left of an aborted job.
pub(crate) const ABORT_LOOK: Duration = ms(100);
/// For Podman to remove a container whose processes were killed.
pub(crate) const ABORT_TIDYING: Duration = ms(10_000);
/// For it to be gone after SIGKILL. Freeing a large GPU's memory takes seconds.
pub(crate) const ABORT_DYING: Duration = ms(30_000);

// Settings.

/// For the way to undo a change to be written, before the change is made.
pub(super) const UNDO_WRITTEN: Duration = ms(1_000);
/// For each call that reads or changes one, before the launch.
pub(super) const SETTING: Duration = ms(5_000);
/// For each call that puts one back. The exit waits for as long as these keep returning.
pub(crate) const RESTORING: Duration = SETTING;
/// The signal that ended the run may arrive again within this time. A later one ends the wait.
pub(crate) const SIGNAL_ECHO: Duration = ms(2_000);

const _: () = assert!(fit(&[MOST_SILENCE], SETTING) && fit(&[SIGNAL_ECHO], RESTORING));

// The end. The first four count from the command's end, without the time for restoring.

pub(super) const LAST_TICK_BY: Duration = ms(1_000);
pub(super) const TICKS_WRITTEN_BY: Duration = ms(1_150);
pub(super) const FILE_CLOSED_BY: Duration = ms(1_300);
pub(crate) const EXIT_BY: Duration = ms(1_500);
/// Each step of closing the file gets this, however late it is: a stopped recorder wakes up long
/// after the end.
pub(super) const LEAST_CLOSING_STEP: Duration = ms(50);
/// For the last sync, and for a thread to end.
pub(super) const CLOSING: Duration = ms(250);
/// Compression is given up this long before the file must be closed, to remove its half file.
pub(super) const COMPRESSION_CLEANUP: Duration = ms(50);
/// For a process that has said its last, or has been killed, to be gone and leave no zombie.
pub(crate) const REAPING: Duration = ms(50);
/// For the library's `stop`, which promises 5 s.
pub(super) const LIBRARY_STOP: Duration = ms(4_900);
/// For the recorder's wait for its own sampler. The wrapper gives up sooner: this is for when it
/// is gone, and many settings are still to restore.
pub(crate) const UNATTENDED: Duration = ms(60_000);

// An open tick is cut in time for the last one, and that one in time to tell a hang.
const _: () = assert!(fit(&[EDGE_UNCUT, LEAST_SILENCE], LAST_TICK_BY));
const _: () = assert!(fit(&[TICKS_WRITTEN_BY, LEAST_CLOSING_STEP], FILE_CLOSED_BY));
// What is left over is for the live analysis to conclude.
const _: () = assert!(fit(&[FILE_CLOSED_BY, LEAST_CLOSING_STEP], EXIT_BY));
const _: () = assert!(fit(&[COMPRESSION_CLEANUP], CLOSING));
const _: () = assert!(fit(&[EXIT_BY, CLOSING], LIBRARY_STOP));
const _: () = assert!(fit(&[EXIT_BY, RESTORING], UNATTENDED));

//! What a recording's owner and its sampler tell each other.

use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;
use serde::{Deserialize, Serialize};

use super::clock::Moment;
use super::config::Config;
use super::feed::Feed;
use super::file::Outlet;
use super::handover::Handover;
use super::marks::Arrival;
use super::resume::Resume;
use super::settings::Change;
use crate::Error;
use crate::format::{Event, Run, RunSummary};

/// All that a sampler is started with.
pub(crate) struct Setup {
    pub(crate) config: Config,
    /// The `run` line, without `host_info`.
    pub(crate) run: Run,
    pub(crate) resume: Resume,
    pub(crate) outlet: Outlet,
    pub(crate) handover: &'static Handover,
    /// Gets every record too. It is closed before [`Notice::Finished`].
    pub(crate) feed: Option<Feed>,
    /// Called on the sampler's thread, so until the last notice it must be quick.
    pub(crate) notify: Box<dyn FnMut(Notice) + Send>,
}

/// From the sampler. `Refused` or `Finished` is the last.
pub(crate) enum Notice {
    Delayed(Delay),
    /// The GPUs' settings that are changed, or are about to be. It comes again as each is put back.
    Holding(Vec<Change>),
    /// The first tick was taken at this instant.
    Ready(Instant),
    /// Nobody reads the output any more. It comes at every tick from then on.
    PipeClosed,
    /// Nothing is recorded.
    Refused(Error),
    Finished(Box<RunSummary>),
}

/// The start takes longer than its timeout says.
#[derive(Serialize, Deserialize)]
pub(crate) struct Delay {
    /// From now.
    pub(crate) at_most: Duration,
    /// A line for the user.
    pub(crate) reason: Option<String>,
}

/// To the sampler. The end has a channel of its own, so that no marks can be in its way.
pub(super) struct Commands {
    pub(super) marks: Receiver<MarkBatch>,
    pub(super) finish: Receiver<Finish>,
}

/// Marks that arrived together.
pub(super) struct MarkBatch {
    pub(super) received: Moment,
    pub(super) marks: Vec<Arrival>,
}

impl MarkBatch {
    pub(super) fn starts_phase(&self) -> bool {
        self.marks.iter().any(Arrival::starts_phase)
    }
}

pub(crate) struct Finish {
    pub(super) at: Moment,
    pub(super) ending: Ending,
}

impl Finish {
    pub(crate) fn now(ending: Ending) -> Finish {
        Finish {
            at: Moment::now(),
            ending,
        }
    }
}

/// How the job ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Ending {
    pub(crate) exit_code: Option<i32>,
    pub(crate) signal: Option<i32>,
    pub(crate) core_dumped: bool,
    /// What ended the recording early.
    pub(crate) mishap: Option<Event>,
    /// Of reading the command's own numbers, and of an abort.
    pub(crate) remarks: Vec<Event>,
}

//! What to run and record.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::analysis::Analysis;
use crate::analysis::thresholds::Thresholds;
use crate::analysis::watch::Watching;
use crate::record::config::Config;
use crate::record::file::{Destination, Output};
use crate::record::secrets::Arguments;
use crate::score::Listening;
use crate::wrap::User;

/// `T` is what the live analysis comes to.
pub(crate) struct Plan<T> {
    /// Without one, the recording lasts until a signal, `duration`, or the end of `until_pid`.
    pub(crate) command: Vec<OsString>,
    pub(crate) arguments: Arguments,
    pub(crate) duration: Option<Duration>,
    pub(crate) until_pid: Option<u32>,
    pub(crate) recording: Config,
    pub(crate) destination: Destination,
    pub(crate) labels: BTreeMap<String, String>,
    /// Without this, a command gets a private marks file.
    pub(crate) marks: Option<PathBuf>,
    /// For what the command's output is read. If for nothing, it is left alone.
    pub(crate) listening: Listening,
    /// Files of results, to be read at the end.
    pub(crate) results: Vec<PathBuf>,
    /// `None` if nobody needs the run analysed.
    pub(crate) live: Option<LivePlan<T>>,
    /// From SIGTERM to SIGKILL, for a command that is aborted.
    pub(crate) abort_grace: Duration,
    /// Whom the command runs as, if not as us.
    pub(crate) user: Option<User>,
}

impl<T> Plan<T> {
    pub(super) fn may_abort(&self) -> bool {
        self.live
            .as_ref()
            .is_some_and(|live| !live.watching.abort_on.is_empty())
    }
}

/// Which run of a plan this is.
#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    /// From 1, with `--retry`.
    pub(crate) number: Option<u64>,
    /// Then we keep our streams for the next.
    pub(crate) may_be_followed: bool,
}

/// The analysis that runs along with a recording, so that its answer is ready at once.
#[derive(Clone)]
pub(crate) struct LivePlan<T> {
    pub(crate) phase: Option<String>,
    pub(crate) thresholds: Thresholds,
    pub(crate) watching: Watching,
    /// Runs in the recorder process, which has no streams. Its value crosses the socket.
    pub(crate) conclude: Arc<dyn Fn(Analyses) -> T + Send + Sync>,
}

/// An error says why there is no such analysis, as for a phase that never came.
pub(crate) struct Analyses {
    pub(crate) whole_run: Result<Analysis, String>,
    /// If the plan names a phase.
    pub(crate) phase: Option<Result<Analysis, String>>,
}

/// Whoever has a plan run. It is called in the wrapper, which may fork at any time: so it must
/// start no thread, and must not wait without a limit.
pub(crate) trait Caller {
    /// The recording has been created. An error refuses the run.
    fn approve(&mut self, recording: &Output) -> Result<(), String>;

    /// A line for the user that cannot wait for the outcome.
    fn say(&mut self, line: &str);

    /// The recording of this name has begun, and the command is about to start.
    fn ready(&mut self, name: &str);
}

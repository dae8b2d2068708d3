//! What the wrapper and the recorder tell each other.
//!
//! The recorder reports `Delayed` and `Holding` any number of times, and then `Ready` or `Refused`.
//! While the command runs, it may report an `Alarm`.
//! The wrapper's only message is an [`Ending`]. The recorder answers it with `Holding` as it puts
//! settings back, and then `Closed`. A process that only restores settings reports only `Holding`.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::outcome::Closing;
use crate::analysis::watch::Alarm;
use crate::record::messages::{Delay, Ending};
use crate::record::settings::Change;
use crate::wrap::Status;

/// What a live analysis comes to: it passes from thread to thread, and from process to process.
pub(crate) trait Conclusion: Clone + Serialize + DeserializeOwned + Send + 'static {}

impl<T: Clone + Serialize + DeserializeOwned + Send + 'static> Conclusion for T {}

#[derive(Serialize, Deserialize)]
pub(super) enum Report<T> {
    Delayed(Delay),
    /// The settings that somebody must put back.
    Holding(Vec<Change>),
    Ready {
        since_first_tick: Duration,
    },
    Refused(String),
    Alarm(Alarm),
    /// Nobody reads the recording any more.
    PipeClosed,
    Closed(Closing<T>),
}

/// `None` without a command.
pub(super) fn ending_of(command: Option<Status>) -> Ending {
    let mut ending = Ending::default();
    match command {
        Some(Status::Exited(code)) => ending.exit_code = Some(code),
        Some(Status::Killed {
            signal,
            core_dumped,
        }) => {
            ending.signal = Some(signal);
            ending.core_dumped = core_dumped;
        }
        None => {}
    }
    ending
}

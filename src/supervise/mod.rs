//! The two processes of a recording, and their protocol: [`run`] takes a [`Plan`] and returns an
//! [`Outcome`]. Nothing here prints.
//!
//! A driver call can crash or hang for ever, so the *wrapper*, which the caller waits for, never
//! makes one. It forks the *recorder*, and the two talk over a socket.

mod errand;
mod link;
mod live;
mod marks;
mod outcome;
mod plan;
mod processes;
mod protocol;
mod reading;
mod recorder;
mod replay;
mod restorer;
mod wrapper;

pub(crate) use self::errand::Errand;
pub(crate) use self::outcome::{CommandEnd, End, Outcome, Recorded};
pub(crate) use self::plan::{Analyses, Attempt, Caller, LivePlan, Plan};
pub(crate) use self::wrapper::run;

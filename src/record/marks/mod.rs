//! The file that a job appends its marks to.

mod append;
mod arrival;
mod file;
mod lines;
mod outer;
mod private;
mod room;
mod sandboxes;
mod watch;

pub(crate) use self::append::{VARIABLE, append, stamped};
pub(crate) use self::arrival::{Arrival, Malformed};
pub(crate) use self::file::MarksFile;

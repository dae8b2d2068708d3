//! Which run of a bench comes next, when to stop, and what came of it. It is handed a [`Runner`],
//! and does no I/O itself.

mod ending;
mod ranking;
mod report;
mod session;
mod standing;

pub(crate) use self::ending::{Ending, Halt, MOST_SPOILED_IN_A_ROW};
pub(crate) use self::ranking::Best;
pub(crate) use self::report::Report;
pub(crate) use self::session::{Bench, Budget, Runner};
pub(crate) use self::standing::{Standing, Variant};

//! The outlet to the file: naming and creating it, the writer's queue and thread, and rotation.

mod earlier;
mod health;
mod housekeeper;
mod live_part;
mod outlet;
mod output;
mod paths;
mod queue;
mod replacement;
mod rotation;
mod stream;
mod template;
mod whole_lines;
mod writer;

pub(crate) use self::earlier::set_aside;
pub(crate) use self::outlet::{Outlet, Remains};
pub(crate) use self::output::{Destination, Output};
pub(super) use self::paths::{appending, is_at, is_ours};
pub(super) use self::queue::Queue;
pub(crate) use self::rotation::Rotation;
pub(crate) use self::template::{DEFAULT_NAME, numbers_attempts};

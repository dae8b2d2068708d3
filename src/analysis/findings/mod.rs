//! What the rules find. A finding holds its evidence as numbers, and its sentence is made from them.

mod calendar;
pub(super) mod clocks;
mod evidence;
pub(super) mod faults;
mod finding;
pub(super) mod gaps;
mod harm;
pub(super) mod host;
mod level;
mod rule_id;
pub(super) mod sensors;
pub(super) mod throttling;
pub(super) mod usage;
pub(super) mod xid;

pub(super) use calendar::Calendar;
pub(super) use evidence::{Evidence, GpuEvidence, HostEvidence};
pub use finding::{Finding, NotChecked};
pub(super) use harm::Harm;
pub use level::Level;
pub(crate) use rule_id::RuleId;

//! What is known of the job. Each part gathers its own evidence, and none judges it.

mod coverage;
mod energy;
mod false_heat;
mod gpu;
mod holes;
mod host;
mod job;
mod load;
mod observation;
mod phase;
mod phases;
mod run;
mod seen;
mod signs;
mod throttling;
mod view;
mod work;

pub(super) use coverage::Watch;
pub(super) use energy::{Energy, Episode};
pub(super) use gpu::Gpu;
pub(super) use holes::Holes;
pub(super) use host::Host;
pub(super) use job::Facts;
pub(super) use load::Load;
pub(super) use observation::{Observation, is_blank};
pub(super) use phase::{Repeat, Spent};
pub(super) use phases::Phases;
pub(super) use run::RunFacts;
pub(super) use seen::Seen;
pub(super) use signs::{ByCause, is_cool};
pub(super) use throttling::Tally;

//! What only the report needs: readings over time, thinned as they come, and who used the GPUs.

mod bucket;
mod charts;
mod focus;
mod processes;
mod thinning;

pub(crate) use charts::Charts;
pub(crate) use focus::Focus;
pub(crate) use processes::ProcessUse;
pub(super) use thinning::Series;

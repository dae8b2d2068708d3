//! The recording format: record types and the table of metrics. No I/O.

pub(crate) mod event;
mod fault;
mod group;
mod invocation;
pub(crate) mod line;

mod metric;
mod metric_set;
pub(crate) mod number;
pub(crate) mod parts;
mod pressure;
mod readings;
mod records;
mod sample;
mod selector;
mod snapshot;
mod stream;
mod throttle;
mod unit;
pub(crate) mod variables;

pub(crate) use event::{Bearing, EventKind};
pub(crate) use fault::{Recovery, Unwatched};
pub(crate) use group::{Group, Groups};
pub(crate) use invocation::{BENCHMARK_LABEL, Invocation};
pub use metric::Metric;
pub(crate) use metric::{Kind, Scope};
pub(crate) use metric_set::MetricSet;
pub use pressure::MemoryPressure;
pub(crate) use readings::Readings;
pub use records::{Device, Event, HostInfo, Mark, Record, Run, RunSummary};
pub(crate) use records::{
    FORMAT, JOB_TYPE, MEASURED_PHASE, MOST_GPUS_IN_A_RUN, SCOPE, UNMARKED_NAME,
};
pub(crate) use sample::List;
pub use sample::{GpuProcess, MigInstance, Owner, ProcessKind, Sample};
pub(crate) use selector::GpuSelector;
pub use snapshot::{GpuStatus, Snapshot};
pub(crate) use stream::{Account, Condition, Item};
pub(crate) use throttle::Reasons;
pub(crate) use unit::{MIB, Unit};

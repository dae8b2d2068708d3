//! The report's table of who used the GPUs.

use std::collections::BTreeSet;

use crate::analysis::series::{Charts, ProcessUse};
use crate::format::Owner;
use crate::render::document::Document;
use crate::render::table::Table;
use crate::text::{bytes, offset};

pub(super) fn section(charts: &Charts) -> Document {
    let table = Table::of(&charts.processes)
        .words("Host", |process| process.host.clone())
        .figures("PID", |process| process.pid.to_string())
        .words("Name", |process| process.name.as_deref().map(str::to_owned))
        .words("Whose", |process| whose(process.owner).to_owned())
        .words("GPUs", gpus)
        .figures("First seen", |process| offset(process.listed.from))
        .figures("Last seen", |process| offset(process.listed.to))
        .figures("Most memory", |process| {
            Some(bytes(process.most_memory_bytes? as f64))
        })
        .figures("Most utilization", |process| {
            Some(format!("{} %", process.most_utilization_pct?))
        })
        .build();
    let mut document = Document::default();
    document.table_under("Processes", table);
    if charts.has_more_processes {
        document.paragraph("Later processes are left out. An export has them all.".to_owned());
    }
    document
}

fn whose(owner: Owner) -> &'static str {
    match owner {
        Owner::Own => "the job's",
        Owner::Foreign => "somebody else's",
        Owner::Unknown => "unknown",
    }
}

fn gpus(process: &ProcessUse) -> String {
    let in_order = BTreeSet::from_iter(&process.gpu_indices);
    Vec::from_iter(in_order.into_iter().map(u32::to_string)).join(", ")
}

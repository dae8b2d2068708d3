//! Processes as nvidia-smi lists them. A log does not say whose they are.

use std::sync::Arc;

use super::digits::{number, split_unit};
use crate::format::{GpuProcess, List, MIB, ProcessKind};
use crate::read::limits::{LISTED, LONGEST_NAME};
use crate::text::shorten;

pub(super) fn process(pid: u32) -> GpuProcess {
    GpuProcess {
        pid,
        ..GpuProcess::default()
    }
}

/// From letters such as `C+G`.
pub(super) fn set_kind(process: &mut GpuProcess, letters: &str) {
    process.kind = match letters {
        "G" => ProcessKind::Graphics,
        "M" | "M+C" => ProcessKind::Mps,
        _ => ProcessKind::Compute,
    };
}

/// From a path, which may be cut at its start and followed by arguments.
pub(super) fn set_name(process: &mut GpuProcess, path: &str) {
    let program = path.split(" -").next().unwrap_or_default();
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
    if !name.is_empty() {
        process.name = Some(Arc::from(shorten(name, LONGEST_NAME)));
    }
}

/// `1826MiB`, in bytes.
pub(super) fn mebibytes(text: &str) -> Option<u64> {
    match split_unit(text) {
        (digits, "MiB" | "MB") => Some((number(digits)? * MIB) as u64),
        _ => None,
    }
}

/// A list that grows past the limit counts as unread.
pub(super) fn append<T>(list: &mut List<T>, item: T) {
    match list {
        List::Absent => *list = List::Of(vec![item]),
        List::Of(items) if items.len() < LISTED => items.push(item),
        _ => *list = List::Failed,
    }
}

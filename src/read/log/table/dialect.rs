//! What is said of each tool's table: how it is recognised, and what its columns mean.

use super::meaning::Meaning::{self, *};

pub(super) struct Dialect {
    pub(super) style: Style,
    /// Given a header's plain names.
    pub(super) recognises: fn(&[String]) -> bool,
    /// For `gpu_vendor`, if the table shows it.
    pub(super) vendor: Option<&'static str>,
    /// A column whose value is two cells, a kind of entity and its number, as in `GPU 0`.
    pub(super) entity_column: Option<&'static str>,
    /// People name its columns themselves, so those that were not understood are worth a note.
    pub(super) may_be_home_made: bool,
    /// How to get throttle reasons from the tool. `None` if its vendor's usual way serves.
    pub(super) throttle_advice: Option<&'static str>,
    /// Plain names. Of those with one meaning, the first that has a value wins.
    pub(super) columns: &'static [(&'static str, Meaning)],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Style {
    /// Its header starts with `#`, and its cells are set apart by spaces.
    Aligned,
    /// Its cells are set apart by spaces, as is a number from its unit.
    Padded,
    /// CSV, with any delimiter.
    Delimited,
}

/// Understood in every dialect, as are the keys of metrics.
pub(super) const COMMON_COLUMNS: &[(&str, Meaning)] = &[
    ("timestamp", Time),
    ("unix", Time),
    ("datetime", Time),
    ("time", Time),
    ("date", Date),
    ("elapsed_s", Elapsed),
    ("phase", Phase),
    ("gpu_index", Index),
    ("index", Index),
    ("gpu", Index),
    ("gpu_uuid", Uuid),
    ("gpu_name", Name),
    ("gpu_pci_address", PciAddress),
    ("gpu_throttle_reasons", Mask),
    ("gpu_observable_throttle_reasons", ObservableReasons),
    ("gpu_processes", Processes),
    ("gpu_mig", MigInstances),
    ("run_id", Origin),
    ("host", Origin),
    ("hostname", Origin),
    ("node", Origin),
];

/// Columns of our own export that only repeat what others show.
pub(super) const REDUNDANT_COLUMNS: &[&str] = &["gpu_throttle", "seq"];

pub(super) fn has_any(header: &[String], names: &[&str]) -> bool {
    header.iter().any(|name| names.contains(&name.as_str()))
}

pub(super) fn has_all(header: &[String], names: &[&str]) -> bool {
    names.iter().all(|name| has_any(header, &[name]))
}

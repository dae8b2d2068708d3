//! The first rows of a table, from which each column is decided once.

use std::collections::BTreeMap;

use super::cells::Cell;
use crate::read::log::values::is_blank;

/// Enough for several sweeps of any host.
const MOST_ROWS: usize = 2000;

#[derive(Default)]
pub(super) struct Specimen<'a> {
    /// Each is as wide as the header.
    rows: Vec<Vec<Cell<'a>>>,
}

impl<'a> Specimen<'a> {
    pub(super) fn new(rows: impl Iterator<Item = Vec<Cell<'a>>>) -> Specimen<'a> {
        Specimen {
            rows: rows.take(MOST_ROWS).collect(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// A column's, without the blanks.
    pub(super) fn values(&self, cell: usize) -> Vec<&str> {
        let cells = self.rows.iter().map(|row| &*row[cell]);
        cells.filter(|text| !is_blank(text)).collect()
    }

    pub(super) fn is_mostly_blank(&self, cell: usize) -> bool {
        self.values(cell).len() * 2 < self.rows.len()
    }

    pub(super) fn are_alike(&self, one: usize, other: usize) -> bool {
        self.rows.iter().all(|row| row[one] == row[other])
    }

    /// Whether it differs between rows of one GPU, which the cell `gpu` names.
    pub(super) fn varies_within(&self, cell: usize, gpu: Option<usize>) -> bool {
        let mut first_values = BTreeMap::new();
        self.rows.iter().any(|row| {
            let first = first_values.entry(gpu.map(|at| &row[at]));
            *first.or_insert(&row[cell]) != &row[cell]
        })
    }

    /// From each row to the next of the same GPU, which the cell `gpu` names.
    pub(super) fn steps(
        &self,
        cell: usize,
        gpu: Option<usize>,
        read: impl Fn(&str) -> Option<f64>,
    ) -> Vec<f64> {
        let mut last_values = BTreeMap::new();
        let mut steps = Vec::new();
        for row in &self.rows {
            if let Some(value) = read(&row[cell])
                && let Some(last) = last_values.insert(gpu.map(|at| &row[at]), value)
            {
                steps.push(value - last);
            }
        }
        steps
    }
}

/// Whether `holds` is true of nearly all. A few rows may be damaged.
pub(super) fn nearly_all<T>(items: &[T], holds: impl Fn(&T) -> bool) -> bool {
    let misfits = items.iter().filter(|item| !holds(item)).count();
    misfits * 5 <= items.len()
}

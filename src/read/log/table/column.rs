//! From a column's heading to what it means.

use super::dialect::{COMMON_COLUMNS, Dialect};
use super::dialects::nvidia_smi::{current_name, single_reason};
use super::meaning::Meaning;
use crate::format::Metric;
use crate::read::log::holds::HoldKind;
use crate::read::log::units::{AS_RECORDED, LogUnit, MICROSECONDS};

/// A cell of a header, or a name in `--columns`.
#[derive(Clone)]
pub(super) struct Heading {
    /// As it was written.
    pub(super) text: String,
    /// In small letters, with underscores for spaces and without the unit.
    pub(super) name: String,
    /// As in `power.draw [W]`.
    pub(super) unit: Option<String>,
}

#[derive(Clone)]
pub(super) struct Column {
    /// Its place in a row.
    pub(super) cell: usize,
    pub(super) meaning: Meaning,
    /// Of cells that name none. `None` if the heading names one that we do not know.
    pub(super) unit: Option<LogUnit>,
    /// Lower wins among columns of one meaning.
    pub(super) rank: usize,
}

impl Heading {
    pub(super) fn parse(text: &str) -> Heading {
        let mut name = text;
        let mut unit = None;
        if let Some((before, bracketed)) = text.split_once(['[', '(']) {
            name = before;
            unit = Some(bracketed.trim_end_matches([']', ')', ' ']).trim());
        }
        let name = name.trim_matches(|c: char| c.is_whitespace() || c == '#');
        let name = name.to_lowercase().replace([' ', '-'], "_");
        Heading {
            text: text.to_owned(),
            name: current_name(&name),
            unit: unit.map(str::to_owned),
        }
    }

    /// A column for each of its meanings: one cell can give two metrics.
    pub(super) fn columns(&self, dialect: &Dialect, cell: usize) -> Vec<Column> {
        let column = |meaning, rank| Column {
            cell,
            meaning,
            unit: self.unit_for(meaning),
            rank,
        };
        let mut columns = Vec::new();
        let listed = dialect.columns.iter().chain(COMMON_COLUMNS);
        for (rank, &(name, meaning)) in listed.enumerate() {
            if name == self.name {
                columns.push(column(meaning, rank));
            }
        }
        if let Some(reason) = single_reason(&self.name) {
            columns.push(column(Meaning::Reason(reason), 0));
        }
        if let Some(metric) = Metric::from_key(&self.name) {
            columns.push(column(Meaning::Reading(metric, AS_RECORDED), 0));
        }
        columns
    }

    fn unit_for(&self, meaning: Meaning) -> Option<LogUnit> {
        if let Some(spelling) = &self.unit {
            return LogUnit::spelt(spelling);
        }
        match meaning {
            Meaning::Reading(_, usual) | Meaning::Setting(_, usual) => Some(usual),
            Meaning::Held(_, HoldKind::Time) => Some(MICROSECONDS),
            _ => None,
        }
    }
}

//! From a column's heading to what it means.

use super::dialect::{COMMON_COLUMNS, Dialect};
use super::dialects::nvidia_smi::{current_name, single_reason};
use super::meaning::Meaning;
use crate::format::Metric;
use crate::read::log::digits::Grouping;
use crate::read::log::holds::HoldKind;
use crate::read::log::scale::TimeScale;
use crate::read::log::units::{AS_RECORDED, LogUnit, MICROSECONDS, SECONDS};
use crate::text::shorten;

/// How many characters of a heading a message shows.
const HEADING_SHOWN: usize = 60;

/// A cell of a header, or a name in `--columns`.
#[derive(Clone)]
pub(super) struct Heading {
    /// As it was written.
    pub(super) text: String,
    pub(super) without_unit: String,
    /// In small letters, with underscores for spaces and without the unit.
    pub(super) name: String,
    /// As in `power.draw [W]`.
    pub(super) unit: Option<String>,
}

/// Where a column's meaning is from. An earlier one wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// From `--columns`.
    Asked,
    /// It has a tool's own name.
    Known,
    /// From the words of its name.
    Guessed,
}

#[derive(Clone)]
pub(super) struct Column {
    /// Its place in a row.
    pub(super) cell: usize,
    pub(super) meaning: Meaning,
    pub(super) source: Source,
    /// Lower wins among columns of one meaning and source.
    pub(super) rank: usize,
    /// Where a row holds several.
    pub(super) gpu: Option<u32>,
    /// Of cells that name none. `None` if the heading names one that we do not know.
    pub(super) unit: Option<LogUnit>,
    /// Its spelling, if neither the heading nor the cells name one.
    pub(super) assumed_unit: Option<&'static str>,
    pub(super) grouping: Grouping,
    /// Of times that are bare numbers.
    pub(super) scale: Option<TimeScale>,
    /// It counts from the start, so `01:30` is 90 s and no time of day.
    pub(super) is_duration: bool,
}

impl Column {
    /// Lower wins.
    pub(super) fn precedence(&self) -> (Source, usize) {
        (self.source, self.rank)
    }

    /// Whether both give the same thing, for the same GPU.
    pub(super) fn competes_with(&self, other: &Column) -> bool {
        let is_same = match self.meaning.metric() {
            Some(metric) => other.meaning.metric() == Some(metric),
            None => self.meaning == other.meaning,
        };
        is_same && self.gpu == other.gpu
    }

    /// Of a time that names its unit.
    pub(super) fn ticks_per_s(&self) -> Option<f64> {
        self.unit?.ticks_per_s()
    }

    pub(super) fn time_scale(&self, first: f64, step: Option<f64>) -> Option<TimeScale> {
        match self.ticks_per_s() {
            Some(ticks_per_s) => Some(TimeScale::in_unit(first, ticks_per_s)),
            None => TimeScale::evident(first, step),
        }
    }
}

impl Heading {
    pub(super) fn parse(text: &str) -> Heading {
        let mut without_unit = text.to_owned();
        let mut unit = None;
        if let Some((before, bracketed)) = text.split_once(['[', '(']) {
            let (inside, after) = bracketed.rsplit_once([']', ')']).unwrap_or((bracketed, ""));
            without_unit = format!("{before}{after}");
            unit = Some(inside.trim().to_owned());
        }
        let name = without_unit.trim_matches(|c: char| c.is_whitespace() || c == '#');
        let name = name.to_lowercase().replace([' ', '\u{a0}', '-'], "_");
        Heading {
            text: text.to_owned(),
            without_unit,
            name: current_name(&name),
            unit,
        }
    }

    pub(super) fn is_like(&self, other: &Heading) -> bool {
        self.name == other.name && self.unit == other.unit
    }

    pub(super) fn shown(&self) -> String {
        shorten(self.text.trim_start_matches(['#', ' ']), HEADING_SHOWN)
    }

    /// A column for each of its meanings: one cell can give two metrics.
    pub(super) fn columns(&self, dialect: &Dialect, cell: usize) -> Vec<Column> {
        let column = |meaning, rank| Column {
            cell,
            meaning,
            source: Source::Known,
            rank,
            gpu: None,
            unit: self.unit_for(meaning),
            assumed_unit: None,
            grouping: Grouping::default(),
            scale: None,
            is_duration: meaning == Meaning::Elapsed,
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
            Meaning::Elapsed => Some(SECONDS),
            _ => None,
        }
    }
}

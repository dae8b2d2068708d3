//! The value of `--columns`.

use super::column::{Column, Heading, Source};
use super::dialect::COMMON_COLUMNS;
use super::dialects::nvidia_smi::{NVIDIA_SMI, is_unused_field};
use super::meaning::Meaning;
use super::name::Name;
use crate::read::log::units::LogUnit;
use crate::read::refusal::Refusal;
use crate::text::{shorten, unknown_name};

/// The ways to say that a column is not to be read.
const SKIPS: [&str; 4] = ["", "-", "_", "skip"];

/// How many characters an error spends on a header's names.
const NAMES_SHOWN: usize = 600;

#[derive(Clone)]
pub(super) enum Overrides {
    /// A heading for every cell, in place of any header.
    Listed(Vec<Heading>),
    /// Other headings for some of the header's. There are none without `--columns`.
    Renamed(Vec<Rename>),
}

#[derive(Clone)]
pub(super) struct Rename {
    from: Heading,
    to: Heading,
}

impl Default for Overrides {
    fn default() -> Overrides {
        Overrides::Renamed(Vec::new())
    }
}

impl Overrides {
    pub(super) fn parse(option: Option<&str>) -> Result<Overrides, Refusal> {
        let Some(text) = option else {
            return Ok(Overrides::default());
        };
        let mut listed = Vec::new();
        let mut renames = Vec::new();
        for entry in text.split(',') {
            match entry.split_once('=') {
                Some((from, to)) => renames.push(Rename {
                    from: Heading::parse(from.trim()),
                    to: Heading::parse(to.trim()),
                }),
                None => listed.push(Heading::parse(entry.trim())),
            }
        }
        if !listed.is_empty() && !renames.is_empty() {
            return Err(Refusal::Columns(
                "--columns takes either a name for every column, or only COLUMN=NAME pairs".into(),
            ));
        }
        for heading in &listed {
            check(heading)?;
        }
        for rename in &renames {
            check(&rename.to)?;
        }
        if renames.is_empty() {
            Ok(Overrides::Listed(listed))
        } else {
            Ok(Overrides::Renamed(renames))
        }
    }

    /// There are none if it renames.
    pub(super) fn listed(&self) -> &[Heading] {
        match self {
            Overrides::Listed(headings) => headings,
            Overrides::Renamed(_) => &[],
        }
    }

    /// What it calls the column under `heading`.
    fn targets<'a>(&'a self, heading: &'a Heading) -> Vec<&'a Heading> {
        match self {
            Overrides::Listed(_) => vec![heading],
            Overrides::Renamed(renames) => {
                let own = renames.iter().filter(|rename| rename.is_of(heading));
                own.map(|rename| &rename.to).collect()
            }
        }
    }

    pub(super) fn renames(&self, heading: &Heading) -> bool {
        !self.targets(heading).is_empty()
    }

    /// On purpose, which a field of no use is in a pasted query.
    pub(super) fn skips(&self, heading: &Heading) -> bool {
        let is_skip = |target: &&Heading| SKIPS.contains(&target.text.as_str());
        !self.listed().is_empty() || self.targets(heading).iter().any(is_skip)
    }

    /// `None` if it says nothing of this column.
    pub(super) fn columns(
        &self,
        heading: &Heading,
        name: &Name,
        cell: usize,
    ) -> Option<Vec<Column>> {
        let targets = self.targets(heading);
        let mut columns = Vec::new();
        for target in &targets {
            for mut column in target.columns(&NVIDIA_SMI, cell) {
                column.source = Source::Asked;
                if self.listed().is_empty() {
                    column.gpu = name.gpu.filter(|_| column.meaning.is_of_a_gpu());
                    // `power_mw=power.draw` is still in milliwatts.
                    let own_unit = name.unit.filter(|&unit| column.meaning.can_be_in(unit));
                    column.unit = own_unit.filter(|_| target.unit.is_none()).or(column.unit);
                }
                columns.push(column);
            }
        }
        (!targets.is_empty()).then_some(columns)
    }

    /// Refuses a pair that does not name one column of the header, or that would mistake its unit.
    pub(super) fn check_against(&self, headings: &[Heading]) -> Result<(), Refusal> {
        let Overrides::Renamed(renames) = self else {
            return Ok(());
        };
        for rename in renames {
            let meant = Vec::from_iter(headings.iter().filter(|it| rename.is_of(it)));
            let is_skip = SKIPS.contains(&rename.to.text.as_str());
            let reason = match meant[..] {
                [] => {
                    let names = headings.iter().map(|heading| &heading.name);
                    shorten(
                        &unknown_name("column", &rename.from.name, names),
                        NAMES_SHOWN,
                    )
                }
                [heading] if rename.mistakes_unit_of(heading) => format!(
                    "the unit of `{}` is none of {}. If its values have one, add it in brackets",
                    heading.shown(),
                    rename.to.name
                ),
                [_, _, ..] if !is_skip && !has_pasted_outputs(renames, headings) => format!(
                    "{} columns have the name `{}`. Name each column in order instead, with - for one to skip",
                    meant.len(),
                    rename.from.shown()
                ),
                _ => continue,
            };
            return Err(Refusal::Columns(format!("--columns: {reason}")));
        }
        Ok(())
    }
}

impl Rename {
    /// A unit tells two columns of one name apart.
    fn is_of(&self, heading: &Heading) -> bool {
        let has_other_unit = match (&self.from.unit, &heading.unit) {
            (Some(asked), Some(own)) => !asked.eq_ignore_ascii_case(own),
            _ => false,
        };
        self.from.name == heading.name && !has_other_unit
    }

    /// As `Power [%]=power.draw` and `Temp (F)=temperature.gpu` would.
    fn mistakes_unit_of(&self, heading: &Heading) -> bool {
        let Some(spelling) = heading.unit.as_deref().filter(|_| self.to.unit.is_none()) else {
            return false;
        };
        let is_fahrenheit = spelling
            .trim_start_matches(['°', '\u{fffd}'])
            .eq_ignore_ascii_case("F");
        self.to.columns(&NVIDIA_SMI, 0).iter().any(|column| {
            let is_other = LogUnit::spelt(spelling).is_some_and(|it| !column.meaning.can_be_in(it));
            column.meaning.metric().is_some() && (is_other || is_fahrenheit)
        })
    }
}

/// Side by side, each with its index.
fn has_pasted_outputs(renames: &[Rename], headings: &[Heading]) -> bool {
    let is_index = |heading: &&Heading| {
        let rename = renames.iter().find(|rename| rename.is_of(heading));
        let columns = rename.map_or(*heading, |it| &it.to).columns(&NVIDIA_SMI, 0);
        columns
            .iter()
            .any(|column| column.meaning == Meaning::Index)
    };
    let indices = Vec::from_iter(headings.iter().filter(is_index));
    indices.iter().skip(1).any(|it| it.name == indices[0].name)
}

/// Refuses a name that means nothing, or a unit that does not go with it.
fn check(heading: &Heading) -> Result<(), Refusal> {
    let columns = heading.columns(&NVIDIA_SMI, 0);
    let Some(column) = columns.first() else {
        if SKIPS.contains(&heading.text.as_str()) || is_unused_field(&heading.name) {
            return Ok(());
        }
        return Err(no_such_name(&heading.text));
    };
    if column.meaning.is_numeric()
        && !matches!(column.meaning, Meaning::Date | Meaning::Held(..))
        && let Some(spelling) = &heading.unit
        && !column
            .unit
            .is_some_and(|unit| column.meaning.can_be_in(unit))
    {
        let what = column
            .meaning
            .metric()
            .map_or(heading.name.as_str(), |it| it.key());
        let reason = format!("--columns: `{spelling}` is no unit of {what}");
        return Err(Refusal::Columns(reason));
    }
    Ok(())
}

fn no_such_name(name: &str) -> Refusal {
    let known = COMMON_COLUMNS.iter().chain(NVIDIA_SMI.columns);
    let choices = unknown_name("column", name, known.map(|(name, _)| name));
    Refusal::Columns(format!(
        "--columns: {choices}, any key of a sample, or - to skip one"
    ))
}

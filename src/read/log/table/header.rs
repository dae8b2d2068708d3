//! What a line would say if it were a header, and how the rows under it are cut.

use std::collections::BTreeSet;

use super::cells::{Cell, Separator, Splitter, drop_empty_tail};
use super::choice::{Choice, Table, choose};
use super::column::Heading;
use super::dialect::Dialect;
use super::dialects::DIALECTS;
use super::habits::Writing;
use super::name::Name;
use super::overrides::Overrides;
use super::specimen::Specimen;
use super::vocabulary::senses_of;
use crate::read::hints::{DecimalMark, Hints};
use crate::read::limits::COLUMNS;
use crate::read::refusal::Refusal;

/// What dcgmi lists beside GPUs: its second header line, MIG slices, whose power is the board's,
/// and other hardware.
const OTHER_ENTITIES: [&str; 7] = ["id", "gpu-i", "gpu-ci", "switch", "link", "cpu", "core"];
/// amd-smi's number for a part of a GPU. The first has the board's readings.
const PARTITION: &str = "xcp";

#[derive(Clone)]
pub(super) struct Header {
    pub(super) headings: Vec<Heading>,
    pub(super) dialect: &'static Dialect,
    separator: Separator,
    /// The cell before which a row has the kind of its entity.
    entity_cell: Option<usize>,
    partition_cell: Option<usize>,
}

/// What the user has said of a table.
#[derive(Clone, Default)]
pub(super) struct Wishes {
    pub(super) overrides: Overrides,
    pub(super) decimal: Option<DecimalMark>,
}

impl Wishes {
    pub(super) fn of(hints: &Hints) -> Result<Wishes, Refusal> {
        Ok(Wishes {
            overrides: Overrides::parse(hints.columns.as_deref())?,
            decimal: hints.decimal,
        })
    }
}

impl Header {
    pub(super) fn new(
        headings: Vec<Heading>,
        dialect: &'static Dialect,
        separator: Separator,
    ) -> Header {
        let cell_called = |name| {
            headings
                .iter()
                .position(|it| Some(it.name.as_str()) == name)
        };
        Header {
            entity_cell: cell_called(dialect.entity_column),
            partition_cell: cell_called(Some(PARTITION)),
            headings,
            dialect,
            separator,
        }
    }

    /// The ways to take `line` as a header, the likeliest first.
    pub(super) fn all_in(line: &str, splitter: &mut Splitter) -> Result<Vec<Header>, Refusal> {
        let spaces = if line.starts_with('#') {
            Separator::Spaces
        } else {
            Separator::Padding
        };
        let mut headers = Vec::new();
        for separator in [spaces, Separator::delimiter_of(line)] {
            let mut cells = splitter.split(line, separator);
            if cells.len() > COLUMNS {
                return Err(Refusal::Content(format!(
                    "a line has over {COLUMNS} columns"
                )));
            }
            drop_empty_tail(&mut cells, 0);
            let headings = Vec::from_iter(cells.iter().map(|cell| Heading::parse(cell)));
            let names = Vec::from_iter(headings.iter().map(|it| it.name.clone()));
            let is_it = |it: &&Dialect| it.style == separator.style() && (it.recognises)(&names);
            if let Some(dialect) = DIALECTS.iter().find(is_it) {
                headers.push(Header::new(headings, dialect, separator));
            }
        }
        Ok(headers)
    }

    /// A quick look, which spares most lines the study of all the rows below them.
    pub(super) fn may_name_a_reading(&self, wishes: &Wishes) -> bool {
        self.headings.iter().any(|heading| {
            let is_words = !heading.name.starts_with(|c: char| c.is_ascii_digit());
            let may_be_guessed = || is_words && !senses_of(&Name::of(heading)).is_empty();
            wishes.overrides.renames(heading)
                || !heading.columns(self.dialect, 0).is_empty()
                || (self.dialect.may_be_home_made && may_be_guessed())
        })
    }

    /// `None` if it names no reading. `below` are the lines after it, as far as they are at hand.
    pub(super) fn choose(
        &self,
        below: &[String],
        wishes: &Wishes,
        splitter: &mut Splitter,
    ) -> Result<Option<Choice>, Refusal> {
        let lines = below.iter().filter(|line| !line.starts_with('#'));
        let rows = lines.filter_map(|line| self.cells_of_gpu_row(line, splitter));
        let specimen = Specimen::new(rows.filter(|cells| self.is_row(cells)));
        let choice = choose(&Table {
            headings: &self.headings,
            dialect: self.dialect,
            overrides: &wishes.overrides,
            specimen: &specimen,
            writing: Writing {
                given: wishes.decimal,
                usual: self.separator.usual_decimal_mark(),
            },
        })?;
        // A title can have the words too.
        let is_unfounded = |it: &Choice| it.is_guessed && specimen.is_empty() && !below.is_empty();
        Ok(choice.filter(|choice| !is_unfounded(choice)))
    }

    /// And neither an empty one nor the header again.
    fn is_row(&self, cells: &[Cell]) -> bool {
        let has_number = |cell: &Cell| cell.starts_with(|c: char| c.is_ascii_digit() || c == '+');
        cells.len() == self.headings.len() && cells.iter().any(has_number)
    }

    pub(super) fn is_like(&self, other: &Header) -> bool {
        let mut pairs = self.headings.iter().zip(&other.headings);
        self.separator == other.separator
            && self.headings.len() == other.headings.len()
            && pairs.all(|(ours, theirs)| ours.is_like(theirs))
    }

    /// Whether it has some of `other`'s names, and is not merely that one torn.
    pub(super) fn is_variant_of(&self, other: &Header) -> bool {
        let names_of =
            |header: &Header| Vec::from_iter(header.headings.iter().map(|it| it.name.clone()));
        let (ours, theirs) = (names_of(self), names_of(other));
        let has_number = ours
            .iter()
            .any(|name| name.starts_with(|c: char| c.is_ascii_digit()));
        if has_number || theirs.join(",").starts_with(&ours.join(",")) {
            return false;
        }
        let theirs = BTreeSet::from_iter(theirs);
        ours.iter().filter(|&name| theirs.contains(name)).count() >= 2
    }

    /// The line's cells, as the header counts them. `None` if it is of another entity than a GPU.
    pub(super) fn cells_of_gpu_row<'a>(
        &self,
        line: &'a str,
        splitter: &mut Splitter,
    ) -> Option<Vec<Cell<'a>>> {
        let mut cells = splitter.split(line, self.separator);
        if let Some(at) = self.entity_cell
            && at < cells.len()
        {
            let entity = cells.remove(at).to_ascii_lowercase();
            if OTHER_ENTITIES.contains(&entity.as_str()) {
                return None;
            }
            if entity != "gpu" {
                // It is no row at all.
                cells.clear();
            }
        }
        let partition = self
            .partition_cell
            .and_then(|at| cells.get(at)?.parse::<u32>().ok());
        if partition.is_some_and(|number| number > 0) {
            return None;
        }
        drop_empty_tail(&mut cells, self.headings.len());
        Some(cells)
    }
}

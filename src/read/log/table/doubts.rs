//! Columns of a home-made table that are not what their names suggest.

use std::collections::BTreeSet;

use super::column::{Column, Heading, Source};
use super::meaning::Meaning;
use super::name::Name;
use super::specimen::{Specimen, nearly_all};
use crate::format::Metric;
use crate::read::log::digits::{number, split_unit};

/// A column with one of these in its name may tell hosts apart, or only the GPUs of one.
const WORDS_OF_WORKERS: [&str; 4] = ["rank", "worker", "pod", "instance"];

/// Those that may be the host's, that do not move as their kind does, or that something surer covers.
pub(super) fn drop_weak_guesses(columns: &mut Vec<Column>, names: &[Name], specimen: &Specimen) {
    let gpu_cell = cell_that_names_gpus(columns);
    let may_be_the_hosts = gpu_cell.is_none() && names.iter().any(|name| name.is_of_host);
    let mut sure = columns.clone();
    sure.retain(|column| column.source != Source::Guessed);
    let is_power = |it: &Column| it.meaning.metric() == Some(Metric::Power);
    let was_power_asked_for = sure
        .iter()
        .any(|it| is_power(it) && it.source == Source::Asked);

    columns.retain(|column| {
        if column.source != Source::Guessed {
            return true;
        }
        let steps = || specimen.steps(column.cell, gpu_cell, |it| number(split_unit(it).0));
        let rises = |steps: &[f64]| nearly_all(steps, |&step| step >= 0.0);
        let is_sound = match column.meaning {
            // A step's duration is called a time too.
            Meaning::Time if specimen.is_mostly_blank(column.cell) => false,
            Meaning::Time => rises(&steps()) || steps().iter().all(|&step| step <= 0.0),
            // So is each interval's energy. A counter would also overrule the power.
            Meaning::Reading(Metric::Energy, _) => {
                let steps = steps();
                let moves = steps.iter().any(|&step| step > 0.0);
                moves && steps.iter().all(|&step| step >= 0.0) && !was_power_asked_for
            }
            Meaning::Origin if is_of_worker(&names[column.cell]) => {
                specimen.varies_within(column.cell, gpu_cell)
            }
            _ => true,
        };
        let is_unqualified = column.meaning.is_reading() && !names[column.cell].is_of_gpu;
        // Origins add up.
        let is_covered = column.meaning != Meaning::Origin
            && sure.iter().any(|other| other.competes_with(column));
        is_sound && !is_covered && !(is_unqualified && may_be_the_hosts)
    });
}

fn is_of_worker(name: &Name) -> bool {
    WORDS_OF_WORKERS.iter().any(|word| name.has(word))
}

/// Of guesses at one meaning, the best stays. Of two that have an equal claim and differ, neither.
pub(super) fn drop_rivals(
    columns: &mut Vec<Column>,
    headings: &[Heading],
    specimen: &Specimen,
    notes: &mut Vec<String>,
) {
    let all = columns.clone();
    let mut twins = BTreeSet::new();
    columns.retain(|column| {
        if column.meaning == Meaning::Origin {
            return true;
        }
        let is_rival = |it: &&Column| {
            it.cell != column.cell && it.source == column.source && it.competes_with(column)
        };
        for rival in all.iter().filter(is_rival) {
            if column.source == Source::Guessed && rival.rank < column.rank {
                return false;
            }
            let heading = &headings[column.cell];
            let has_its_name = headings[rival.cell].is_like(heading);
            let has_equal_claim = match column.source {
                Source::Guessed => rival.rank == column.rank,
                Source::Known => has_its_name,
                Source::Asked => false,
            };
            let differs = || !specimen.are_alike(rival.cell, column.cell);
            if has_equal_claim && column.meaning.is_reading() && differs() {
                twins.extend(has_its_name.then(|| heading.shown()));
                return false;
            }
        }
        true
    });
    for name in twins {
        notes.push(format!(
            "two columns are called `{name}`, so neither is read; name each column in order with --columns"
        ));
    }
}

pub(super) fn cell_that_names_gpus(columns: &[Column]) -> Option<usize> {
    let naming = columns.iter().filter(|column| column.meaning.names_a_gpu());
    naming
        .min_by_key(|column| column.precedence())
        .map(|column| column.cell)
}

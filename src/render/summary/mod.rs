//! An analysis as a document: the benchmark's number, the verdict, the findings, then the figures.

mod detail;
pub(crate) mod ending;
mod gpus;
mod notes;
mod own_number;
mod phases;
mod reference;
mod run;
mod verdict;

pub(crate) use self::detail::Detail;
pub(super) use self::verdict::{so_far, verdict};
use super::document::Document;
use crate::analysis::Analysis;

pub(crate) fn document(analysis: &Analysis, detail: Detail) -> Document {
    let mut document = verdict(analysis, detail);
    document.append(figures(analysis, detail));
    document.append(appendix(analysis, detail));
    document
}

/// Of the GPUs, the run and the phases.
pub(super) fn figures(analysis: &Analysis, detail: Detail) -> Document {
    let mut document = gpus::section(analysis, detail);
    document.heading("Run");
    document.facts(run::facts(analysis));
    document.append(phases::section(analysis, detail));
    document
}

/// What follows the figures.
pub(super) fn appendix(analysis: &Analysis, detail: Detail) -> Document {
    let mut document = Document::default();
    if detail == Detail::Full {
        document.append(reference::sections(analysis));
    }
    document.items_under("Notes", notes::notes(analysis));
    if detail > Detail::Brief {
        document.items_under("Not checked", notes::not_checked(analysis));
    }
    document
}

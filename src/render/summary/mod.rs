//! An analysis as a document: the benchmark's number, the verdict, the findings, then the figures.

mod detail;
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
    document
}

/// All but the verdict and the findings.
pub(super) fn figures(analysis: &Analysis, detail: Detail) -> Document {
    let mut document = gpus::section(analysis, detail);
    document.heading("Run");
    document.facts(run::facts(analysis));
    document.append(phases::section(analysis, detail));
    if detail == Detail::Full {
        document.append(reference::sections(analysis));
    }
    document.items_under("Notes", notes::notes(analysis));
    if detail > Detail::Brief {
        document.items_under("Not checked", notes::not_checked(analysis));
    }
    document
}

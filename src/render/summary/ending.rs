//! What is said when a recording ends: a few lines if all went well, and else the summary.

use super::{notes, own_number, run, verdict};
use crate::analysis::{Analysis, Verdict};
use crate::render::document::Document;
use crate::text::listed;

pub(crate) fn has_gone_well(analysis: &Analysis) -> bool {
    analysis.verdict == Verdict::Clean && !analysis.has_failed()
}

/// Notes stay, since they qualify the numbers. Findings that did no harm are only named.
pub(crate) fn short(analysis: &Analysis) -> Document {
    let mut headline = verdict::headline(analysis);
    let mut rules = Vec::from_iter(analysis.findings.iter().map(|finding| &finding.rule));
    rules.dedup();
    if !rules.is_empty() {
        headline.text = format!(
            "Nothing distorted the result. `summary` has remarks on {}.{}",
            listed(&rules),
            verdict::qualifiers(analysis)
        );
    }

    let mut document = Document {
        is_compact: true,
        ..Document::default()
    };
    document.headline(headline);
    document.append(own_number::lead(analysis));
    document.facts(run::main_facts(analysis));
    document.items(notes::notes(analysis));
    document
}

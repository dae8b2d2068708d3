//! The top of a summary: the benchmark's number, the verdict, and the findings and doubts behind it.

use super::detail::Detail;
use super::own_number::lead;
use crate::analysis::{Analysis, Finding, Level, Verdict};
use crate::render::document::{Document, Headline, Item, Spot, Tone};
use crate::text::{clause, sentence};

/// In a line that stands for further findings.
const MOST_PLACES: usize = 8;

pub(in crate::render) fn verdict(analysis: &Analysis, detail: Detail) -> Document {
    let mut serious = Vec::new();
    let mut minor = Vec::new();
    let mut told = Vec::from_iter(&analysis.findings);
    told.retain(|finding| !finding.is_echo);
    for alike in told.chunk_by(|a, b| a.rule == b.rule && a.level == b.level) {
        let list = if alike[0].counts() {
            &mut serious
        } else {
            &mut minor
        };
        list.extend(items(alike, analysis, detail));
    }

    let mut items = serious;
    for reason in &analysis.unknown_reasons {
        items.push(Item::new(Verdict::Unknown, Tone::Plain, sentence(reason)));
    }
    items.extend(minor);

    let mut document = lead(analysis);
    document.headline(headline(analysis));
    document.items(items);
    document
}

pub(super) fn headline(analysis: &Analysis) -> Headline {
    let verdict = analysis.verdict;
    let text = match verdict {
        Verdict::Clean => "Nothing was found that would distort the result.",
        Verdict::Unknown => "Too little was seen to say whether the result can be trusted.",
        Verdict::Suspect => "Something may have distorted the result.",
        Verdict::Invalid => "The machine distorted the result. Do not use it.",
    };
    Headline {
        subject: "Verdict",
        answer: verdict.to_string(),
        tone: verdict.into(),
        text: format!("{text}{}", qualifiers(analysis)),
    }
}

/// What the verdict does not cover.
pub(super) fn qualifiers(analysis: &Analysis) -> String {
    let mut text = String::new();
    if let Some(part) = &analysis.part {
        text += &format!(" Judged: only {part}.");
    }
    if analysis.has_failed() && !analysis.was_aborted {
        text += " The command itself failed.";
    }
    text + so_far(analysis)
}

/// What to add to an answer.
pub(in crate::render) fn so_far(analysis: &Analysis) -> &'static str {
    if analysis.running {
        " It is still running, so this is the answer so far."
    } else {
        ""
    }
}

/// For findings of one rule and level. Past a few, the rest are folded into one item.
fn items(alike: &[&Finding], analysis: &Analysis, detail: Detail) -> Vec<Item> {
    let Finding { rule, level, .. } = alike[0];
    let most_in_full = match (level, detail) {
        (Level::Info, _) => 1,
        (_, Detail::Full) => 8,
        _ => 4,
    };
    // A line that stands for one finding saves nothing.
    if alike.len() <= most_in_full + 1 {
        return alike.iter().copied().map(item).collect();
    }
    let (in_full, rest) = alike.split_at(most_in_full);
    let advice = match detail {
        Detail::Full => "",
        _ => " Their figures are in `report` and --format json.",
    };
    let text = format!("Also found on {}.{advice} ({rule})", places(rest, analysis));

    let mut items = Vec::from_iter(in_full.iter().copied().map(item));
    items.push(Item {
        folded: rest.iter().copied().map(item).collect(),
        ..Item::new(level, Tone::from(*level), text)
    });
    items
}

fn item(finding: &Finding) -> Item {
    let text = format!("{} ({})", finding.message, finding.rule_names());
    let (stretch, gpu) = (finding.stretch(), finding.gpu);
    Item {
        spot: (stretch.is_some() || gpu.is_some()).then_some(Spot { stretch, gpu }),
        ..Item::new(finding.level, Tone::from(finding.level), text)
    }
}

fn places(findings: &[&Finding], analysis: &Analysis) -> String {
    let mut places = Vec::new();
    for finding in findings.iter().take(MOST_PLACES) {
        places.push(place(finding, analysis));
    }
    if findings.len() > MOST_PLACES {
        places.push(format!("and {} more", findings.len() - MOST_PLACES));
    }
    places.join(", ")
}

fn place(finding: &Finding, analysis: &Analysis) -> String {
    let Some(index) = finding.gpu_index else {
        return finding.host.clone().unwrap_or_default();
    };
    let on_host = clause(" on ", analysis.host_among_several(&finding.host));
    format!("GPU {index}{on_host}")
}

//! The top of a summary: the benchmark's number, the verdict, and the findings and doubts behind it.

use super::detail::Detail;
use super::own_number::lead;
use crate::analysis::{Analysis, Finding, Level, Verdict};
use crate::render::document::{Document, Headline, Item, Period, Tone};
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

fn headline(analysis: &Analysis) -> Headline {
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
        text: format!("{text}{}", so_far(analysis)),
    }
}

/// What to add to an answer.
pub(in crate::render) fn so_far(analysis: &Analysis) -> &'static str {
    if analysis.running {
        " It is still running, so this is the answer so far."
    } else {
        ""
    }
}

/// For findings of one rule and level. Past a few, only their places are named.
fn items(alike: &[&Finding], analysis: &Analysis, detail: Detail) -> Vec<Item> {
    let Finding { rule, level, .. } = alike[0];
    let most_in_full = match (level, detail) {
        (Level::Info, _) => 1,
        (_, Detail::Full) => 16,
        _ => 4,
    };
    let (in_full, rest) = alike.split_at(alike.len().min(most_in_full));
    let item =
        |text: &str, rules: &str| Item::new(level, Tone::from(*level), format!("{text} ({rules})"));

    let mut items = Vec::new();
    for finding in in_full {
        items.push(Item {
            period: period(finding),
            ..item(&finding.message, &finding.rule_names())
        });
    }
    if !rest.is_empty() {
        items.push(item(&format!("Likewise {}.", places(rest, analysis)), rule));
    }
    items
}

fn period(finding: &Finding) -> Option<Period> {
    Some(Period {
        from_s: finding.from_s?,
        to_s: finding.to_s?,
    })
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

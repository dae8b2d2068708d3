//! The answer of `check` as a document.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::document::{Document, Headline, Item, Tone};
use super::summary::so_far;
use crate::analysis::{Analysis, Answer, CheckCase, CheckOutcome, Verdict};
use crate::text::{listed, sentence};

const MOST_PER_CASE: usize = 8;

pub(crate) fn document(outcome: &CheckOutcome, analysis: &Analysis) -> Document {
    let mut document = Document::default();
    document.headline(headline(outcome, analysis));
    document.items(items(outcome, &BTreeSet::new()));
    document
}

/// To follow a summary, whose findings and doubts it does not repeat.
pub(crate) fn after_summary(outcome: &CheckOutcome, analysis: &Analysis) -> Document {
    let findings = analysis.findings.iter().filter(|finding| finding.counts());
    let mut told = BTreeSet::from_iter(findings.map(|finding| &finding.message));
    told.extend(&analysis.unknown_reasons);

    let mut headline = headline(outcome, analysis);
    let mut above = unmet(outcome);
    above.retain(|case| case.messages.iter().any(|message| told.contains(message)));
    if !above.is_empty() {
        let names = Vec::from_iter(above.iter().map(|case| &case.name));
        headline.text += &format!(" The reasons are above ({}).", listed(&names));
    }
    let mut document = Document::default();
    document.headline(headline);
    document.items(items(outcome, &told));
    document
}

fn headline(outcome: &CheckOutcome, analysis: &Analysis) -> Headline {
    let mut text = match (outcome.answer, analysis.verdict) {
        (Answer::Failed, Verdict::Clean | Verdict::Unknown) => {
            "Something that was asked for does not hold.".to_owned()
        }
        (Answer::CannotTell, Verdict::Clean) => {
            "Something that was asked for could not be checked.".to_owned()
        }
        (Answer::Passed, Verdict::Suspect | Verdict::Invalid) => format!(
            "The verdict is {}, but by no finding that this check fails on.",
            analysis.verdict
        ),
        (_, verdict) => format!("The verdict is {verdict}."),
    };
    text += so_far(analysis);
    if analysis.has_failed() && !analysis.was_aborted {
        text += " The command itself failed, which is not judged here.";
    }
    Headline {
        subject: "Check",
        answer: in_words(outcome.answer).to_owned(),
        tone: tone(outcome.answer),
        text,
    }
}

/// Worst first.
fn unmet(outcome: &CheckOutcome) -> Vec<&CheckCase> {
    let mut cases = Vec::from_iter(&outcome.cases);
    cases.retain(|case| case.answer > Answer::Skipped);
    cases.sort_by_key(|case| Reverse(case.answer));
    cases
}

/// Each message once, and none that has been `told`.
fn items<'a>(outcome: &'a CheckOutcome, told: &BTreeSet<&'a String>) -> Vec<Item> {
    let mut told = told.clone();
    let mut items = Vec::new();
    for case in unmet(outcome) {
        let item = |message: &str| {
            let text = format!("{message} ({})", case.name);
            Item::new(in_words(case.answer), tone(case.answer), text)
        };
        let news = Vec::from_iter(case.messages.iter().filter(|&message| told.insert(message)));
        for message in news.iter().take(MOST_PER_CASE) {
            items.push(item(&sentence(message)));
        }
        if news.len() > MOST_PER_CASE {
            items.push(item(&format!("And {} more.", news.len() - MOST_PER_CASE)));
        }
    }
    items
}

fn in_words(answer: Answer) -> &'static str {
    match answer {
        Answer::Failed => "failed",
        Answer::CannotTell => "cannot tell",
        Answer::Skipped => "not checked",
        Answer::Passed => "passed",
    }
}

fn tone(answer: Answer) -> Tone {
    match answer {
        Answer::Failed => Tone::Bad,
        Answer::CannotTell => Tone::Doubtful,
        Answer::Skipped => Tone::Plain,
        Answer::Passed => Tone::Good,
    }
}

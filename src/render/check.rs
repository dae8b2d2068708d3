//! The answer of `check` as a document.

use std::cmp::Reverse;

use super::document::{Document, Headline, Item, Tone};
use super::summary::so_far;
use crate::analysis::{Analysis, Answer, CheckCase, CheckOutcome};
use crate::text::sentence;

const MOST_PER_CASE: usize = 8;

pub(crate) fn document(outcome: &CheckOutcome, analysis: &Analysis) -> Document {
    let mut text = format!("The verdict is {}.{}", analysis.verdict, so_far(analysis));
    if analysis.has_failed() && !analysis.was_aborted {
        text += " The command itself failed, which is not judged here.";
    }
    let mut document = Document::default();
    document.headline(Headline {
        subject: "Check",
        answer: in_words(outcome.answer).to_owned(),
        tone: tone(outcome.answer),
        text,
    });

    let mut cases: Vec<&CheckCase> = outcome.cases.iter().collect();
    cases.retain(|case| case.answer > Answer::Skipped);
    cases.sort_by_key(|case| Reverse(case.answer));
    document.items(cases.into_iter().flat_map(items).collect());
    document
}

fn items(case: &CheckCase) -> Vec<Item> {
    let item = |message: &str| {
        let text = format!("{message} ({})", case.name);
        Item::new(in_words(case.answer), tone(case.answer), text)
    };
    let mut items = Vec::new();
    for message in case.messages.iter().take(MOST_PER_CASE) {
        items.push(item(&sentence(message)));
    }
    if case.messages.len() > MOST_PER_CASE {
        let more = case.messages.len() - MOST_PER_CASE;
        items.push(item(&format!("And {more} more.")));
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

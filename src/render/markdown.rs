//! A document as GitHub's Markdown, for a step summary.

use super::document::{Block, Document, Facts, Headline, Item, Tone};
use super::table::{Cell, Content, Table};
use crate::text::printable;

pub(crate) fn render(document: &Document) -> String {
    let blocks: Vec<String> = document.blocks.iter().map(block).collect();
    blocks.join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Result(text) => format!("**Result:** {}\n", escape(text)),
        Block::Headline(content) => headline(content),
        Block::Heading(text) => format!("### {}\n", escape(text)),
        Block::Paragraph(text) => format!("{}\n", escape(text)),
        Block::Items(items) => items.iter().map(item).collect(),
        Block::Facts(content) => facts(content),
        Block::Table(content) => table(content),
    }
}

fn headline(headline: &Headline) -> String {
    let symbol = match headline.tone {
        Tone::Good => "✅",
        Tone::Plain => "❔",
        Tone::Doubtful => "⚠️",
        Tone::Bad => "❌",
    };
    let text = escape(&headline.text);
    format!(
        "## {symbol} {}: {}\n\n{text}\n",
        headline.subject, headline.answer
    )
}

fn item(item: &Item) -> String {
    let text = escape(&item.text);
    if item.tag.is_empty() {
        format!("- {text}\n")
    } else {
        format!("- **{}** {text}\n", item.tag)
    }
}

fn facts(facts: &Facts) -> String {
    let mut list = String::new();
    for fact in &facts.entries {
        list += &format!("- **{}:** {}\n", fact.name, escape(&fact.text));
    }
    list
}

fn table(table: &Table) -> String {
    let header = table.header();
    let mut lines = row(&header, |cell| cell.text.to_owned());
    lines += &row(&header, alignment);
    for cells in table.rows() {
        lines += &row(&cells, |cell| escape(cell.text));
    }
    lines
}

fn row(cells: &[Cell], text_of: fn(&Cell) -> String) -> String {
    let texts: Vec<String> = cells.iter().map(text_of).collect();
    format!("| {} |\n", texts.join(" | "))
}

fn alignment(cell: &Cell) -> String {
    match cell.content {
        Content::Words => "---".to_owned(),
        Content::Figures => "--:".to_owned(),
    }
}

fn escape(text: &str) -> String {
    let text = printable(text);
    let mut characters = text.trim().chars().peekable();
    let mut escaped = String::new();
    let mut before = None;
    while let Some(character) = characters.next() {
        let after = characters.peek().copied();
        if is_markup(before, character, after) {
            escaped.push('\\');
        }
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            _ => escaped.push(character),
        }
        before = Some(character);
    }
    escaped
}

fn is_markup(before: Option<char>, character: char, after: Option<char>) -> bool {
    match character {
        '\\' | '`' | '*' | '[' | ']' | '|' | '#' | '~' | '$' | '@' => true,
        '_' => {
            let is_inside_a_word = before.is_some_and(char::is_alphanumeric)
                && after.is_some_and(char::is_alphanumeric);
            !is_inside_a_word
        }
        // It would start a list, unless it is a number's sign.
        '-' | '+' => before.is_none() && !after.is_some_and(|next| next.is_ascii_digit()),
        // It would make a link.
        ':' => after == Some('/'),
        _ => false,
    }
}

//! A document as HTML.

use crate::render::document::{Block, Document, Facts, Headline, Item, Period, Tone};
use crate::render::markup::escape;
use crate::render::table::{Cell, Content, Table};

pub(super) fn render(document: &Document) -> String {
    document.blocks.iter().map(block).collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Result(text) => format!("<p class=\"result\">Result: <b>{}</b></p>\n", escape(text)),
        Block::Headline(content) => headline(content),
        Block::Heading(text) => format!("<h2>{}</h2>\n", escape(text)),
        Block::Paragraph(text) => format!("<p>{}</p>\n", escape(text)),
        Block::Items(items) => format!("<ul>{}</ul>\n", String::from_iter(items.iter().map(item))),
        Block::Facts(content) => facts(content),
        Block::Table(content) => table(content),
    }
}

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "good",
        Tone::Plain => "plain",
        Tone::Doubtful => "doubtful",
        Tone::Bad => "bad",
    }
}

fn headline(headline: &Headline) -> String {
    let class = class(headline.tone);
    let title = format!("<h1>{}: <b>{}</b></h1>", headline.subject, headline.answer);
    let text = escape(&headline.text);
    format!("<div class=\"headline {class}\">{title}<p>{text}</p></div>\n")
}

fn item(item: &Item) -> String {
    let mut html = "<li".to_owned();
    if let Some(Period { from_s, to_s }) = item.period {
        html += r#" class="zooms" tabindex="0" title="Zoom to it""#;
        html += &format!(r#" data-from="{from_s}" data-to="{to_s}""#);
    }
    html += ">";
    if !item.tag.is_empty() {
        html += &format!(r#"<b class="tag {}">{}</b>"#, class(item.tone), item.tag);
    }
    html + &format!("<span>{}</span></li>", escape(&item.text))
}

fn facts(facts: &Facts) -> String {
    let mut entries = String::new();
    for fact in &facts.entries {
        entries += &format!("<dt>{}</dt><dd>{}</dd>", fact.name, escape(&fact.text));
    }
    format!("<dl>{entries}</dl>\n")
}

fn table(table: &Table) -> String {
    let header = row("th", &table.header());
    let body: String = table.rows().map(|cells| row("td", &cells)).collect();
    format!(
        "<div class=table tabindex=0><table><thead>{header}</thead><tbody>{body}</tbody></table></div>\n"
    )
}

fn row(element: &str, cells: &[Cell]) -> String {
    let mut html = String::new();
    for cell in cells {
        let class = match cell.content {
            Content::Words => "",
            Content::Figures => " class=n",
        };
        html += &format!("<{element}{class}>{}</{element}>", escape(cell.text));
    }
    format!("<tr>{html}</tr>\n")
}

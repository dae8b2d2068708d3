//! A document as HTML.

use crate::align::Stretch;
use crate::render::document::{Block, Document, Facts, Headline, Item, Spot};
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
        Block::Items(items) => list(items),
        Block::Facts(content) => facts(content),
        Block::Table(content) => table(content),
    }
}

fn headline(headline: &Headline) -> String {
    let class = headline.tone.class();
    let title = format!("<h1>{}: <b>{}</b></h1>", headline.subject, headline.answer);
    let text = escape(&headline.text);
    format!("<div class=\"headline {class}\">{title}<p>{text}</p></div>\n")
}

fn list(items: &[Item]) -> String {
    format!("<ul>{}</ul>\n", String::from_iter(items.iter().map(item)))
}

fn item(item: &Item) -> String {
    let mut tag = String::new();
    if !item.tag.is_empty() {
        tag = format!(r#"<b class="tag {}">{}</b>"#, item.tone.class(), item.tag);
    }
    let text = escape(&item.text);
    if !item.folded.is_empty() {
        let folded = list(&item.folded);
        return format!("<li>{tag}<details><summary>{text}</summary>{folded}</details></li>");
    }
    match &item.spot {
        Some(spot) => format!(
            "<li class=zooms{}>{tag}<span>{text} <button>Show in the charts</button></span></li>",
            attributes(spot)
        ),
        None => format!("<li>{tag}<span>{text}</span></li>"),
    }
}

fn attributes(spot: &Spot) -> String {
    let mut html = String::new();
    if let Some(Stretch { from, to }) = spot.stretch {
        html += &format!(r#" data-from="{from}" data-to="{to}""#);
    }
    if let Some(gpu) = spot.gpu {
        html += &format!(r#" data-gpu="{}""#, gpu.index());
    }
    html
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

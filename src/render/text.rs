//! A document for a terminal or a log, within 100 columns.

use anstyle::{AnsiColor, Style};
use textwrap::core::display_width;

use super::document::{Block, Document, Facts, Headline, Item, Tone};
use super::table::{Cell, Column, Content, Table};
use crate::text::{printable, without_ci_commands};

const WIDTH: usize = 100;
const INDENT: &str = "  ";
/// Words give way before figures, down to this width.
const NARROWEST_WORDS: usize = 8;
/// These stay on the line of their number.
const UNITS: [&str; 6] = ["%", "W", "MHz", "°C", "GiB", "tokens/s"];
const NO_BREAK_SPACE: char = '\u{a0}';

pub(crate) fn render(document: &Document, has_colour: bool) -> String {
    let mut screen = Screen {
        text: String::new(),
        has_colour,
    };
    let mut needs_blank_line = false;
    for block in &document.blocks {
        if needs_blank_line {
            screen.line("");
        }
        match block {
            Block::Result(text) => screen.result(text),
            Block::Headline(headline) => screen.headline(headline),
            Block::Heading(text) => screen.heading(text),
            Block::Paragraph(text) => screen.beside("", text),
            Block::Items(items) => screen.items(items),
            Block::Facts(facts) => screen.facts(facts),
            Block::Table(table) => screen.table(table),
        }
        needs_blank_line = !document.is_compact && !matches!(block, Block::Heading(_));
    }
    screen.text
}

struct Screen {
    text: String,
    has_colour: bool,
}

impl Screen {
    fn result(&mut self, text: &str) {
        self.beside(&self.paint("Result:", Style::new().bold()), text);
    }

    fn headline(&mut self, headline: &Headline) {
        let lead = format!("{}: {}", headline.subject, headline.answer.to_uppercase());
        self.beside(&self.paint(&lead, style(headline.tone)), &headline.text);
    }

    fn heading(&mut self, text: &str) {
        let text = cut(&printable(text), WIDTH);
        self.line(&self.paint(&text, Style::new().bold()));
    }

    fn items(&mut self, items: &[Item]) {
        let tag_width = items.iter().map(|item| item.tag.len()).max().unwrap_or(0);
        for item in items {
            if tag_width == 0 {
                // Without tags, a deeper indent shows where an item goes on.
                self.wrapped(INDENT, &INDENT.repeat(2), &wrap(&item.text, 0));
            } else {
                let tag = self.paint(&item.tag, style(item.tone));
                let padding = " ".repeat(tag_width - item.tag.len());
                self.beside(&format!("{INDENT}{tag}{padding}"), &item.text);
            }
        }
    }

    fn facts(&mut self, facts: &Facts) {
        let names = facts.entries.iter().map(|fact| fact.name.len());
        let name_width = names.max().unwrap_or(0);
        for fact in &facts.entries {
            self.beside(&format!("{INDENT}{:name_width$}", fact.name), &fact.text);
        }
    }

    fn table(&mut self, table: &Table) {
        let widths = column_widths(table.columns());
        let header = row(&table.header(), &widths);
        self.line(&self.paint(&header, Style::new().dimmed()));
        for cells in table.rows() {
            self.line(&row(&cells, &widths));
        }
    }

    /// `text` in a column to the right of `lead`.
    fn beside(&mut self, lead: &str, text: &str) {
        let lead_width = display_width(lead);
        let first = format!("{lead}{INDENT}");
        let later = format!("{}{INDENT}", " ".repeat(lead_width));
        self.wrapped(&first, &later, &wrap(text, lead_width));
    }

    fn wrapped(&mut self, first_prefix: &str, later_prefix: &str, lines: &[String]) {
        let mut prefix = first_prefix;
        for line in lines {
            self.line(format!("{prefix}{line}").trim_end());
            prefix = later_prefix;
        }
    }

    fn line(&mut self, line: &str) {
        self.text += &without_ci_commands(line);
        self.text.push('\n');
    }

    fn paint(&self, text: &str, style: Style) -> String {
        if self.has_colour && !text.is_empty() {
            format!("{style}{text}{style:#}")
        } else {
            text.to_owned()
        }
    }
}

fn style(tone: Tone) -> Style {
    let style = match tone {
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Plain => Style::new(),
        Tone::Doubtful => AnsiColor::Yellow.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
    };
    style.bold()
}

/// Into lines that leave room for a lead of `lead_width` columns and two indents.
fn wrap(text: &str, lead_width: usize) -> Vec<String> {
    let mut text = printable(text);
    for unit in UNITS {
        text = text.replace(&format!(" {unit}"), &format!("{NO_BREAK_SPACE}{unit}"));
    }
    text = text.replace(" = ", &format!("{NO_BREAK_SPACE}={NO_BREAK_SPACE}"));
    let room = WIDTH - lead_width - 2 * INDENT.len();
    let options = textwrap::Options::new(room).word_splitter(textwrap::WordSplitter::NoHyphenation);
    let lines = textwrap::wrap(&text, options);
    lines
        .iter()
        .map(|line| line.replace(NO_BREAK_SPACE, " "))
        .collect()
}

/// The widest columns are narrowed until all fit.
fn column_widths(columns: &[Column]) -> Vec<usize> {
    let mut widths: Vec<usize> = columns.iter().map(full_width).collect();
    let indents = columns.len() * INDENT.len();
    while indents + widths.iter().sum::<usize>() > WIDTH {
        // A cut figure would be a wrong one, so words give way first.
        let gives_way =
            |at: usize| columns[at].content == Content::Words && widths[at] > NARROWEST_WORDS;
        let Some(widest) = (0..widths.len()).max_by_key(|&at| (gives_way(at), widths[at])) else {
            break;
        };
        widths[widest] -= 1;
    }
    widths
}

fn full_width(column: &Column) -> usize {
    let mut width = display_width(column.name);
    for cell in &column.cells {
        width = width.max(display_width(&printable(cell)));
    }
    width.min(WIDTH)
}

fn row(cells: &[Cell], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, &width) in cells.iter().zip(widths) {
        let text = cut(&printable(cell.text), width);
        let padding = " ".repeat(width.saturating_sub(display_width(&text)));
        line += &match cell.content {
            Content::Words => format!("{INDENT}{text}{padding}"),
            Content::Figures => format!("{INDENT}{padding}{text}"),
        };
    }
    line.trim_end().to_owned()
}

/// To at most `width` columns, with an ellipsis where some were cut.
fn cut(text: &str, width: usize) -> String {
    if display_width(text) <= width {
        return text.to_owned();
    }
    let mut start = String::new();
    for character in text.chars() {
        start.push(character);
        if display_width(&start) >= width {
            start.pop();
            break;
        }
    }
    start + "…"
}

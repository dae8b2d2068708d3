//! What is to be said, apart from how it is marked up. Every string is plain, unescaped text.

use super::table::Table;
use crate::align::{GpuId, Stretch};
use crate::analysis::{Level, Verdict};

#[derive(Default)]
pub(crate) struct Document {
    pub(super) blocks: Vec<Block>,
    /// As text, it has no blank lines.
    pub(super) is_compact: bool,
}

pub(super) enum Block {
    /// The benchmark's own number.
    Result(String),
    Headline(Headline),
    Heading(String),
    Paragraph(String),
    Items(Vec<Item>),
    Facts(Facts),
    Table(Table),
}

pub(super) struct Headline {
    /// Such as `Verdict`.
    pub(super) subject: &'static str,
    /// Such as `clean`.
    pub(super) answer: String,
    pub(super) tone: Tone,
    pub(super) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Tone {
    Good,
    Plain,
    Doubtful,
    Bad,
}

pub(super) struct Item {
    /// One word, such as a level. May be empty.
    pub(super) tag: String,
    pub(super) tone: Tone,
    pub(super) text: String,
    /// Where the charts show it.
    pub(super) spot: Option<Spot>,
    /// Those that it stands for, which a page can unfold.
    pub(super) folded: Vec<Item>,
}

/// It has a stretch of the job, a GPU, or both.
pub(super) struct Spot {
    pub(super) stretch: Option<Stretch>,
    pub(super) gpu: Option<GpuId>,
}

/// Names with their values.
#[derive(Default)]
pub(super) struct Facts {
    pub(super) entries: Vec<Fact>,
}

pub(super) struct Fact {
    pub(super) name: &'static str,
    pub(super) text: String,
}

impl Document {
    pub(crate) fn append(&mut self, other: Document) {
        self.blocks.extend(other.blocks);
    }

    pub(super) fn result(&mut self, text: String) {
        self.blocks.push(Block::Result(text));
    }

    pub(super) fn headline(&mut self, headline: Headline) {
        self.blocks.push(Block::Headline(headline));
    }

    pub(super) fn heading(&mut self, text: impl Into<String>) {
        self.blocks.push(Block::Heading(text.into()));
    }

    pub(super) fn paragraph(&mut self, text: String) {
        self.blocks.push(Block::Paragraph(text));
    }

    pub(super) fn facts(&mut self, facts: Facts) {
        self.blocks.push(Block::Facts(facts));
    }

    /// An empty list is left out.
    pub(super) fn items(&mut self, items: Vec<Item>) {
        if !items.is_empty() {
            self.blocks.push(Block::Items(items));
        }
    }

    /// An empty table is left out.
    pub(super) fn table(&mut self, table: Table) {
        if !table.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    /// The heading is left out with an empty list.
    pub(super) fn items_under(&mut self, heading: &str, items: Vec<Item>) {
        if !items.is_empty() {
            self.heading(heading);
            self.items(items);
        }
    }

    /// The heading is left out with an empty table.
    pub(super) fn table_under(&mut self, heading: &str, table: Table) {
        if !table.is_empty() {
            self.heading(heading);
            self.table(table);
        }
    }
}

impl Facts {
    /// One that is not known, or is empty, is left out.
    pub(super) fn add(&mut self, name: &'static str, text: impl Into<Option<String>>) {
        if let Some(text) = text.into()
            && !text.is_empty()
        {
            self.entries.push(Fact { name, text });
        }
    }
}

impl Item {
    pub(super) fn new(tag: impl ToString, tone: Tone, text: String) -> Item {
        Item {
            tag: tag.to_string(),
            tone,
            text,
            spot: None,
            folded: Vec::new(),
        }
    }

    pub(super) fn plain(text: String) -> Item {
        Item::new("", Tone::Plain, text)
    }
}

impl Tone {
    /// In a page's style sheet.
    pub(super) fn class(self) -> &'static str {
        match self {
            Tone::Good => "good",
            Tone::Plain => "plain",
            Tone::Doubtful => "doubtful",
            Tone::Bad => "bad",
        }
    }
}

impl From<Level> for Tone {
    fn from(level: Level) -> Tone {
        match level {
            Level::Invalid => Tone::Bad,
            Level::Suspect => Tone::Doubtful,
            Level::Info => Tone::Plain,
        }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Tone {
        match verdict {
            Verdict::Clean => Tone::Good,
            Verdict::Unknown => Tone::Plain,
            Verdict::Suspect => Tone::Doubtful,
            Verdict::Invalid => Tone::Bad,
        }
    }
}

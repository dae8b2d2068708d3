//! Text around a pasted log. Before the first record and after the last, it took no record's place.

use crate::format::Condition;

/// A line with one of these may say why the records ended.
const WORDS_OF_TROUBLE: &[&str] = &[
    "error",
    "fail",
    "unable",
    "lost",
    "fault",
    "timed out",
    "xid",
    "fallen off",
    "killed",
    "abort",
];

/// How the row starts that people add under a table.
const WORDS_OF_TOTALS: [&str; 7] = ["total", "sum", "average", "avg", "mean", "max", "min"];

/// Of Markdown. It is no damage anywhere.
pub(super) fn is_fence(line: &[u8]) -> bool {
    line.starts_with(b"```") || line.starts_with(b"~~~")
}

/// Among lines of JSON.
pub(super) fn is_comment(line: &[u8]) -> bool {
    is_fence(line) || line.starts_with(b"#") || line.starts_with(b"//")
}

/// Whether it reads as words for people, such as a title or a shell's prompt.
pub(super) fn is_remark(line: &[u8]) -> bool {
    let Ok(text) = std::str::from_utf8(line) else {
        return false;
    };
    let small = text.to_lowercase();
    let is_numeric = |word: &&str| word.starts_with(|c: char| c.is_ascii_digit());
    let words = Vec::from_iter(
        text.split([' ', '\t', ',', ';'])
            .filter(|it| !it.is_empty()),
    );
    let is_total = WORDS_OF_TOTALS.iter().any(|word| small.starts_with(word));
    let is_mostly_words = words.iter().copied().filter(is_numeric).count() * 2 <= words.len();
    !text.contains(|c: char| c.is_control() && c != '\t')
        && !WORDS_OF_TROUBLE.iter().any(|word| small.contains(word))
        && !is_numeric(&text)
        && (is_total || is_mostly_words)
}

/// The remarks since the last record. They are damage only if they turn out to lie between two.
#[derive(Default)]
pub(super) struct Margin {
    lines: u64,
    first_line: u64,
    records_before: u64,
}

impl Margin {
    pub(super) fn add(&mut self, line: u64, records_before: u64, condition: &mut Condition) {
        self.follow(records_before, condition);
        if self.lines == 0 {
            self.first_line = line;
            self.records_before = records_before;
        }
        self.lines += 1;
    }

    /// The file has given this many `records` by now.
    pub(super) fn follow(&mut self, records: u64, condition: &mut Condition) {
        if self.lines == 0 || records == self.records_before {
            return;
        }
        if self.records_before > 0 {
            for _ in 0..self.lines {
                condition.skip(self.first_line, self.records_before);
            }
        }
        self.lines = 0;
    }

    /// Of the remarks that no record has followed yet.
    pub(super) fn first_line(&self) -> Option<u64> {
        (self.lines > 0).then_some(self.first_line)
    }
}

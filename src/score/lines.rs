//! From the pieces in which output arrives to whole lines without colour codes.

use std::sync::LazyLock;

use memchr::{memchr2, memchr2_iter, memrchr2};
use regex::bytes::Regex;

use super::pattern;

/// Of a line whose end has not come, no more is kept.
const LONGEST_LINE_BYTES: usize = 64 << 10;

/// A control sequence, as for a colour or the cursor.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-?]*[ -/]*[@-~]"));

/// A progress bar of tqdm's. Only its next state would end its line, which is too late to time it.
static BAR: LazyLock<Regex> = LazyLock::new(|| pattern(r"%\|.*\] *$"));
const LONGEST_BAR_BYTES: usize = 2048;

pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    /// When its end arrived, in seconds since 1970.
    pub(super) unix: f64,
}

/// Lines that ended at the same moment.
pub(super) struct Block {
    pub(super) bytes: Vec<u8>,
    pub(super) unix: f64,
}

/// One stream's unfinished line.
#[derive(Default)]
pub(super) struct Lines {
    open: Vec<u8>,
    last_heard: f64,
    /// The start of the open line was lost.
    is_torn: bool,
}

impl Lines {
    /// The lines that `piece` ends. A carriage return ends one too.
    pub(super) fn take(&mut self, mut piece: &[u8], unix: f64) -> Option<Block> {
        self.last_heard = unix;
        if self.is_torn {
            piece = &piece[memchr2(b'\n', b'\r', piece)?..];
            self.is_torn = false;
        }
        let whole_bytes = memrchr2(b'\n', b'\r', piece).map_or(0, |last| last + 1);
        let (ending, rest) = piece.split_at(whole_bytes);
        let mut bytes = Vec::new();
        if !ending.is_empty() {
            bytes.append(&mut self.open);
            bytes.extend_from_slice(ending);
        }
        let room = LONGEST_LINE_BYTES - self.open.len();
        self.open.extend_from_slice(&rest[..rest.len().min(room)]);
        if self.open.len() <= LONGEST_BAR_BYTES && BAR.is_match(&self.open) {
            bytes.append(&mut self.open);
        }
        (!bytes.is_empty()).then(|| Block::new(bytes, unix))
    }

    /// Bytes are missing here. The two halves of lines must not be read as one.
    pub(super) fn tear(&mut self) {
        self.open.clear();
        self.is_torn = true;
    }

    /// The last line needs no newline.
    pub(super) fn rest(&mut self) -> Option<Block> {
        let bytes = std::mem::take(&mut self.open);
        (!bytes.is_empty()).then(|| Block::new(bytes, self.last_heard))
    }
}

impl Block {
    pub(super) fn new(mut bytes: Vec<u8>, unix: f64) -> Block {
        if ESCAPE.is_match(&bytes) {
            bytes = ESCAPE.replace_all(&bytes, b"").into_owned();
        }
        Block { bytes, unix }
    }

    /// Empty lines are left out.
    pub(super) fn for_each_line(&self, mut take: impl FnMut(&Line)) {
        let mut from = 0;
        for to in memchr2_iter(b'\n', b'\r', &self.bytes).chain([self.bytes.len()]) {
            if to > from {
                take(&Line {
                    text: &String::from_utf8_lossy(&self.bytes[from..to]),
                    unix: self.unix,
                });
            }
            from = to + 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(blocks: impl IntoIterator<Item = Option<Block>>) -> Vec<String> {
        let mut texts = Vec::new();
        for block in blocks.into_iter().flatten() {
            block.for_each_line(|line| texts.push(line.text.to_owned()));
        }
        texts
    }

    #[test]
    fn lines_are_the_same_wherever_the_output_is_cut() {
        let output = b"one\r\n\x1b[1;32mtwo\x1b[0m 2\r 5%\r\xff\n\nlast";
        for cut in 0..output.len() {
            let mut lines = Lines::default();
            let (first, second) = output.split_at(cut);
            let blocks = [
                lines.take(first, 1.0),
                lines.take(second, 2.0),
                lines.rest(),
            ];
            assert_eq!(texts(blocks), ["one", "two 2", " 5%", "\u{fffd}", "last"]);
        }
    }

    #[test]
    fn an_endless_line_takes_no_more_room_and_spares_the_next() {
        let mut lines = Lines::default();
        for _ in 0..100 {
            assert!(lines.take(&[b'x'; 10_000], 1.0).is_none());
        }
        assert_eq!(lines.open.len(), LONGEST_LINE_BYTES);
        assert_eq!(texts([lines.take(b"\nnext\n", 2.0)])[1], "next");
    }

    #[test]
    fn a_progress_bar_is_a_line_as_soon_as_it_is_drawn() {
        let mut lines = Lines::default();
        let bar = " 0%|  | 0/8 [00:00<?, ?it/s]";
        assert_eq!(
            texts([lines.take(format!("\r{bar}").as_bytes(), 1.0)]),
            [bar]
        );
        assert!(texts([lines.take(b"\r[1]", 2.0)]).is_empty());
    }

    #[test]
    fn the_halves_around_a_loss_are_not_joined() {
        let mut lines = Lines::default();
        lines.take(b"tokens 12", 1.0);
        lines.tear();
        assert_eq!(texts([lines.take(b"34\nwhole\n", 2.0)]), ["whole"]);
    }
}

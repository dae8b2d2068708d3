//! From the pieces in which output arrives to whole lines without colour codes.

use std::sync::LazyLock;

use memchr::{memchr2_iter, memrchr2};
use regex::bytes::Regex;

use super::pattern;

/// Of a line whose end has not come, no more is kept.
const LONGEST_LINE_BYTES: usize = 64 << 10;

/// A control sequence, as for a colour or the cursor.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\x1b\[[0-?]*[ -/]*[@-~]"));

/// Times are seconds since 1970.
pub(super) struct Line<'a> {
    pub(super) text: &'a str,
    /// When its first byte arrived. A progress bar is ended only by its next state.
    pub(super) began: f64,
    pub(super) ended: f64,
}

/// Lines that ended at the same moment.
pub(super) struct Block {
    pub(super) bytes: Vec<u8>,
    /// Of the first.
    pub(super) began: f64,
    pub(super) ended: f64,
}

/// One stream's unfinished line.
#[derive(Default)]
pub(super) struct Lines {
    open: Vec<u8>,
    began: f64,
    last_heard: f64,
    /// The start of the open line was lost.
    is_torn: bool,
}

impl Lines {
    /// The lines that `piece` ends. A carriage return ends one too.
    pub(super) fn take(&mut self, piece: &[u8], unix: f64) -> Option<Block> {
        self.last_heard = unix;
        let Some(last_end) = memrchr2(b'\n', b'\r', piece) else {
            self.keep(piece, unix);
            return None;
        };
        let (mut ending, rest) = piece.split_at(last_end + 1);
        if std::mem::take(&mut self.is_torn) {
            let first_end = memchr::memchr2(b'\n', b'\r', ending).unwrap_or(last_end);
            ending = &ending[first_end..];
            self.open.clear();
        }
        let began = if self.open.is_empty() {
            unix
        } else {
            self.began
        };
        let mut bytes = std::mem::take(&mut self.open);
        bytes.extend_from_slice(ending);
        self.keep(rest, unix);
        Some(Block::new(bytes, began, unix))
    }

    fn keep(&mut self, piece: &[u8], unix: f64) {
        if self.open.is_empty() {
            self.began = unix;
        }
        let room = LONGEST_LINE_BYTES - self.open.len();
        self.open.extend_from_slice(&piece[..piece.len().min(room)]);
    }

    /// Bytes are missing here. The two halves of lines must not be read as one.
    pub(super) fn tear(&mut self) {
        self.is_torn = true;
    }

    /// The last line needs no newline.
    pub(super) fn rest(&mut self) -> Option<Block> {
        if self.is_torn || self.open.is_empty() {
            return None;
        }
        let bytes = std::mem::take(&mut self.open);
        Some(Block::new(bytes, self.began, self.last_heard))
    }
}

impl Block {
    pub(super) fn new(mut bytes: Vec<u8>, began: f64, ended: f64) -> Block {
        if ESCAPE.is_match(&bytes) {
            bytes = ESCAPE.replace_all(&bytes, b"").into_owned();
        }
        Block {
            bytes,
            began,
            ended,
        }
    }

    /// Empty lines are left out.
    pub(super) fn for_each_line(&self, mut take: impl FnMut(&Line)) {
        let mut from = 0;
        for to in memchr2_iter(b'\n', b'\r', &self.bytes).chain([self.bytes.len()]) {
            if to > from {
                take(&Line {
                    text: &String::from_utf8_lossy(&self.bytes[from..to]),
                    began: if from == 0 { self.began } else { self.ended },
                    ended: self.ended,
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
    fn the_halves_around_a_loss_are_not_joined() {
        let mut lines = Lines::default();
        lines.take(b"tokens 12", 1.0);
        lines.tear();
        assert_eq!(texts([lines.take(b"34\nwhole\n", 2.0)]), ["whole"]);
    }
}

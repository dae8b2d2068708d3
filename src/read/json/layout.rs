//! Recognises JSON, and puts one record on each line where jq or pandas laid them out otherwise.
//!
//! serde's stream reader would not do here: it holds a whole array at once, sets no bound on a
//! value's size, and cannot go on after a damaged record or Python's `NaN`.

use std::io::{self, Read};

use crate::read::margins::is_fence;
use crate::read::peeked::Stream;

/// A title, or the torn first line of a `tail`, may come before the first record.
const LINES_SEARCHED: usize = 20;

#[derive(PartialEq)]
pub(in crate::read) enum JsonLayout {
    Lines,
    /// Pretty-printed, or in one array.
    Free,
}

impl JsonLayout {
    /// `None` if `head` does not start a JSON file.
    pub(in crate::read) fn of(head: &[u8]) -> Option<JsonLayout> {
        let mut head = head.trim_ascii_start();
        if is_fence(head) {
            let length = head.iter().position(|&byte| byte == b'\n')?;
            head = head[length..].trim_ascii_start();
        }
        if let Some(elements) = head.strip_prefix(b"[")
            && starts_object(elements.trim_ascii_start())
        {
            return Some(JsonLayout::Free);
        }
        let lines = head.split(|&byte| byte == b'\n').take(LINES_SEARCHED);
        for (number, line) in lines.enumerate() {
            let line = line.trim_ascii();
            if line == b"{" {
                if number == 0 && starts_object(head) {
                    return Some(JsonLayout::Free);
                }
            } else if starts_object(line) {
                return Some(JsonLayout::Lines);
            }
        }
        None
    }

    pub(in crate::read) fn one_per_line(self, stream: Stream) -> Stream {
        match self {
            JsonLayout::Lines => stream,
            JsonLayout::Free => Box::new(Reflow {
                stream,
                open_braces: 0,
                is_in_string: false,
                is_escaped: false,
                owes_newline: false,
            }),
        }
    }
}

/// A brace, and then a key or the end of a file that was cut.
fn starts_object(text: &[u8]) -> bool {
    match text.strip_prefix(b"{") {
        Some(rest) => rest.is_empty() || rest.trim_ascii_start().starts_with(b"\""),
        None => false,
    }
}

/// Rewrites byte for byte, so that it can work in place.
struct Reflow {
    stream: Stream,
    open_braces: u64,
    is_in_string: bool,
    /// The last byte was a backslash that escapes the next.
    is_escaped: bool,
    /// A record has closed, and no newline has followed yet.
    owes_newline: bool,
}

impl Reflow {
    fn rewrite(&mut self, byte: u8) -> u8 {
        if self.is_in_string {
            self.follow_string(byte);
            byte
        } else if self.open_braces == 0 {
            self.rewrite_between_records(byte)
        } else {
            self.rewrite_in_record(byte)
        }
    }

    fn follow_string(&mut self, byte: u8) {
        if self.is_escaped {
            self.is_escaped = false;
        } else if byte == b'\\' {
            self.is_escaped = true;
        } else if byte == b'"' {
            self.is_in_string = false;
        }
    }

    fn rewrite_between_records(&mut self, byte: u8) -> u8 {
        if byte == b'{' {
            self.open_braces = 1;
        }
        let is_separator = matches!(byte, b'[' | b']' | b',' | b' ' | b'\t' | b'\r' | b'\n');
        if !is_separator {
            // A fence gets a line of its own.
            self.owes_newline |= byte == b'`';
            return byte;
        }
        if self.owes_newline {
            self.owes_newline = false;
            return b'\n';
        }
        b' '
    }

    fn rewrite_in_record(&mut self, byte: u8) -> u8 {
        match byte {
            b'\r' | b'\n' => return b' ',
            b'"' => self.is_in_string = true,
            b'{' => self.open_braces += 1,
            b'}' => {
                self.open_braces -= 1;
                self.owes_newline = self.open_braces == 0;
            }
            _ => {}
        }
        byte
    }
}

impl Read for Reflow {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.stream.read(buffer)?;
        for byte in &mut buffer[..length] {
            *byte = self.rewrite(*byte);
        }
        Ok(length)
    }
}

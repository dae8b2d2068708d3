//! Files that `export --format runs` wrote. What their lines hold is the analysis's business.

use serde::Deserialize;

use super::chunks::{Chunk, Chunks};
use super::decode;
use super::json::layout::JsonLayout;
use super::limits::HEAD_BYTES;
use super::margins::is_comment;
use super::peeked::Peeked;
use super::refusal::Refusal;
use super::source::{Meter, Source};
use crate::Error;
use crate::format::JOB_TYPE;

/// A first line may be torn, as by `tail -c`.
const LINES_SEARCHED: usize = 3;

#[derive(Clone)]
pub(crate) struct History {
    pub(crate) name: String,
    pub(super) source: Source,
}

/// `head` has one record on each line. A job of many GPUs can be longer than it.
pub(super) fn is_history(head: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Typed {
        r#type: String,
    }
    let start = format!("{{\"type\":\"{JOB_TYPE}\",");
    let mut lines = head
        .trim_ascii_start()
        .split(|&byte| byte == b'\n')
        .take(LINES_SEARCHED);
    lines.any(|line| {
        let line = without_comma(line.trim_ascii());
        let has_verdict = memchr::memmem::find(line, b"\"verdict\"").is_some();
        let is_job = serde_json::from_slice(line).is_ok_and(|it: Typed| it.r#type == JOB_TYPE);
        (is_job && has_verdict)
            || (line.starts_with(start.as_bytes()) && line.len() >= HEAD_BYTES / 2)
    })
}

/// As lines have that were taken from a list.
fn without_comma(line: &[u8]) -> &[u8] {
    line.strip_suffix(b",").unwrap_or(line)
}

impl History {
    /// Hands each line that is no blank or comment to `take`, with its number.
    pub(crate) fn read(
        &self,
        meter: &Meter,
        mut take: impl FnMut(u64, &[u8]) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let named = |refusal: Refusal| refusal.in_file(&self.name);
        let bytes = self
            .source
            .open(meter)
            .map_err(|error| named(Refusal::Io(error.to_string())))?;
        let mut text = decode::to_text(bytes).map_err(named)?;
        if let Some(layout) = JsonLayout::of(text.head()) {
            text = Peeked::new(layout.one_per_line(text.into_stream()), HEAD_BYTES);
        }
        let mut chunks = Chunks::new(text.into_stream());
        let mut chunk = Chunk::default();
        let mut number = 0;
        while !chunks.is_done() {
            chunks.load(&mut chunk).map_err(named)?;
            while let Some(line) = chunk.next_line() {
                number += 1;
                let text = without_comma(line.text);
                if !text.is_empty() && !is_comment(text) {
                    take(number, text)?;
                }
            }
        }
        Ok(())
    }
}

//! What a run printed. It is held in a file without a name, and only its end is ever shown.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::process::{Command, Stdio};

use crate::text::shorten;

const TAIL_BYTES: u64 = 16 << 10;
const MOST_LINES_SHOWN: usize = 20;
const LONGEST_LINE_SHOWN: usize = 300;
/// Of the recorder's own messages, which go on in indented lines.
const OUR_PREFIX: &str = "gpu-record: ";

pub(super) struct Output(File);

impl Output {
    /// Takes both streams, and gives the command no input.
    pub(super) fn of(command: &mut Command) -> io::Result<Output> {
        let file = tempfile::tempfile()?;
        command
            .stdin(Stdio::null())
            .stdout(file.try_clone()?)
            .stderr(file.try_clone()?);
        Ok(Output(file))
    }

    pub(super) fn tail(mut self) -> io::Result<Tail> {
        let length = self.0.metadata()?.len();
        self.0
            .seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)))?;
        let mut bytes = Vec::new();
        self.0.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        Ok(Tail(String::from_utf8_lossy(&bytes).into_owned()))
    }
}

pub(super) struct Tail(String);

impl Tail {
    /// To follow a sentence. Empty if nothing was printed.
    pub(super) fn last_lines(&self) -> String {
        let lines = Vec::from_iter(self.0.trim_end().lines());
        let mut text = String::new();
        for line in &lines[lines.len().saturating_sub(MOST_LINES_SHOWN)..] {
            text += &format!("\n  {}", shorten(line, LONGEST_LINE_SHOWN));
        }
        if text.is_empty() {
            return text;
        }
        format!(" It printed:{text}")
    }

    /// What the recorder said, such as that a setting may not be back.
    pub(super) fn our_messages(&self) -> Vec<String> {
        let mut messages = Vec::new();
        for rest in self.0.split(OUR_PREFIX).skip(1) {
            let mut lines = rest.lines();
            let mut message = Vec::from_iter(lines.next());
            message.extend(lines.take_while(|line| line.starts_with("  ")));
            messages.push(message.join("\n"));
        }
        messages
    }
}

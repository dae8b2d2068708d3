//! Findings as GitHub Actions workflow commands.

use crate::analysis::{Analysis, Level};
use crate::text::{printable, sentence};

/// GitHub shows no more than ten of each kind for a step.
const MOST: usize = 30;

pub(crate) fn render(analysis: &Analysis) -> String {
    let mut lines = Vec::new();
    for reason in &analysis.unknown_reasons {
        lines.push(line("warning", "unknown", &sentence(reason)));
    }
    for finding in analysis.findings.iter().filter(|finding| !finding.is_echo) {
        let command = match finding.level {
            Level::Invalid => "error",
            Level::Suspect => "warning",
            Level::Info => "notice",
        };
        lines.push(line(command, &finding.rule, &finding.message));
    }
    lines.truncate(MOST);
    lines.concat()
}

fn line(command: &str, title: &str, message: &str) -> String {
    // Without a line break, a message cannot start a command of its own.
    let message = printable(message).replace('%', "%25");
    format!("::{command} title=gpu-record {title}::{message}\n")
}

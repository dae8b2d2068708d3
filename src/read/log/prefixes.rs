//! The label that `srun -l`, pdsh or `mpirun --tag-output` puts before each line of each host.

use super::clock::Clock;
use super::format::LogFormat;
use super::observation::{Observation, Row};
use crate::read::refusal::Refusal;

const LONGEST_LABEL: usize = 64;

/// `0:` and the rest of `0: 97 %, 200 W`. `None` if the line has no label.
pub(super) fn split_label(line: &str) -> Option<(&str, &str)> {
    let colon = line
        .find(':')
        .filter(|&at| (1..=LONGEST_LABEL).contains(&at))?;
    let (label, rest) = line.split_at(colon + 1);
    let is_of_name = |c: char| c.is_ascii_alphanumeric() || "._-:".contains(c);
    let is_name = label.chars().all(is_of_name) && (rest.is_empty() || rest.starts_with(' '));
    let is_tag = label.starts_with('[') && label.ends_with("]<stdout>:");
    (is_name || is_tag).then(|| (label, rest.trim_start_matches(' ')))
}

pub(super) fn without_label(line: &str) -> &str {
    split_label(line).map_or(line, |(_, rest)| rest)
}

/// Reads a log whose lines have one label.
pub(super) struct Labelled {
    format: Box<dyn LogFormat>,
    /// That of the first line with a reading; empty if it had none.
    label: Option<String>,
}

impl Labelled {
    pub(super) fn new(format: Box<dyn LogFormat>) -> Labelled {
        Labelled {
            format,
            label: None,
        }
    }
}

impl LogFormat for Labelled {
    fn observe(
        &mut self,
        line: &str,
        has_newline: bool,
        clock: &mut Clock,
    ) -> Result<Observation, Refusal> {
        let (label, rest) = split_label(line).unwrap_or(("", line));
        let observed = self.format.observe(rest, has_newline, clock)?;
        if !observed.has_readings() {
            return Ok(observed);
        }
        let first = self.label.get_or_insert_with(|| label.to_owned());
        if first == label {
            return Ok(observed);
        }
        Err(Refusal::Content(format!(
            "its lines have the prefixes `{first}` and `{label}`, as from srun -l or pdsh, and the \
             GPUs of those hosts would be mixed up. Give each a file of its own, as with \
             awk -F: '{{ print > ($1 \".log\") }}', and name them all"
        )))
    }

    fn finish_row(&mut self) -> Option<Row> {
        self.format.finish_row()
    }

    fn late_note(&self) -> Option<String> {
        self.format.late_note()
    }

    fn for_trial(&self) -> Box<dyn LogFormat> {
        Box::new(Labelled::new(self.format.for_trial()))
    }

    fn no_row_fits(&self, first_damaged_line: u64) -> Refusal {
        self.format.no_row_fits(first_damaged_line)
    }
}

//! What to say of a file that no format recognises, which is often a table that needs `--columns`.

use super::cells::{Cell, Separator, Splitter, drop_empty_tail};
use super::column::Heading;
use super::headerless::{SKIP, names_of_columns};
use super::name::Name;
use super::objects::{Keys, are_objects};
use crate::text::{shell_word, shorten};

/// How many lines are searched for rows.
const ROW_LINES: usize = 50;
/// How many characters of a line are quoted.
const LINE_SHOWN: usize = 200;
/// A word that hints at a meaning, and how `--columns` says that.
const HINTS: [(&str, &str); 7] = [
    ("time", "timestamp"),
    ("power", "power.draw[W]"),
    ("temperature", "temperature.gpu"),
    ("utilization", "utilization.gpu"),
    ("usage", "utilization.gpu"),
    ("clock", "clocks.sm[MHz]"),
    ("energy", "gpu_energy_mj[J]"),
];
const EXAMPLE: &str = "power.draw[W]";

/// `head` has at least one line.
pub(in crate::read::log) fn why_unrecognised(head: &[String]) -> String {
    if are_objects(head) {
        return format!(
            "it is JSON, but no recording: no line has a time and a reading that gpu-record knows. \
             {}. From pandas, save with to_json(orient=\"records\", lines=True)",
            mapping(&Keys::of(head).headings())
        );
    }
    let mut splitter = Splitter::default();
    if !is_mostly_rows(head, &mut splitter) {
        return "it is no recording, and no log of nvidia-smi, dmon, dcgmi or amd-smi".into();
    }
    let mut lines = Vec::from_iter(head.iter().map(|line| Line::of(line, &mut splitter)));
    lines.retain(|line| line.cells.len() >= 2);
    let first_row = lines.iter().position(Line::is_row).unwrap_or(0);
    let Some(row) = lines.get(first_row) else {
        return "it is no recording, and no log".into();
    };
    let rows = Vec::from_iter(lines[first_row..].iter().map(|line| line.text.to_owned()));
    let names = names_of_columns(&rows).unwrap_or(vec![SKIP; row.cells.len()]);
    let Some(header) = lines[..first_row].last() else {
        return format!(
            "it has no header, and no units that show a reading: `{}`. {}",
            shorten(row.text, LINE_SHOWN),
            listing(names, row)
        );
    };
    let shown = shorten(header.text, LINE_SHOWN);
    if header.cells.len() != row.cells.len() {
        return format!(
            "its header has {} names and its rows have {} cells: `{shown}`. {}",
            header.cells.len(),
            row.cells.len(),
            listing(names, row)
        );
    }
    let headings = Vec::from_iter(header.cells.iter().map(|cell| Heading::parse(cell)));
    format!(
        "none of its columns is clearly a GPU's reading in a known unit: `{shown}`. {}",
        mapping(&headings)
    )
}

/// A `--columns` of pairs, from the headings that hint at something.
fn mapping(headings: &[Heading]) -> String {
    let mut pairs = Vec::new();
    let mut used = Vec::new();
    let mut unhinted = None;
    for heading in headings
        .iter()
        .filter(|it| !it.name.is_empty() && !it.text.contains([',', '=']))
    {
        let name = Name::of(heading);
        let hints_at = |word: &str| name.words.iter().any(|own| own.starts_with(word));
        let hint = HINTS
            .iter()
            .find(|(word, _)| hints_at(word) && !name.is_of_host);
        match hint {
            Some(&(_, target)) if target == heading.name => used.push((target, None)),
            Some(&(_, target)) if !used.contains(&(target, name.gpu)) => {
                used.push((target, name.gpu));
                // Its own unit is kept.
                let bare = target.split('[').next().filter(|_| name.unit.is_some());
                pairs.push(format!("{}={}", heading.shown(), bare.unwrap_or(target)));
            }
            Some(_) => {}
            None => unhinted = Some(heading),
        }
    }
    if used.iter().all(|&(target, _)| target == "timestamp") {
        let name = unhinted.map_or("watts".to_owned(), Heading::shown);
        pairs.push(format!("{name}={EXAMPLE}"));
    }
    pairs.truncate(ROW_LINES);
    format!(
        "Map them with --columns, as in --columns {} if that is what they are",
        shell_word(&pairs.join(","))
    )
}

/// A `--columns` with a name for each cell, of which the last number is an example.
fn listing(mut names: Vec<&'static str>, row: &Line) -> String {
    names.truncate(ROW_LINES);
    let is_free =
        |&at: &usize| names[at] == SKIP && row.cells.get(at).is_some_and(|it| is_numeric(it));
    let shares = (0..names.len())
        .filter(is_free)
        .find(|&at| row.cells[at].ends_with('%'));
    if let Some(at) = shares {
        names[at] = "utilization.gpu";
    } else if let Some(at) = (0..names.len()).rfind(is_free) {
        names[at] = "power.draw";
    }
    format!(
        "Name the columns in order, with - for one to skip, as in --columns {} if that is what they are",
        names.join(",")
    )
}

/// Whether half of the first lines are rows of numbers, leaving aside one for a header.
fn is_mostly_rows(head: &[String], splitter: &mut Splitter) -> bool {
    let lines = &head[..head.len().min(ROW_LINES)];
    let mut rows = 0;
    for line in lines {
        if is_text(line) && Line::of(line, splitter).is_row() {
            rows += 1;
        }
    }
    rows > 0 && rows * 2 >= lines.len() - 1
}

fn is_text(line: &str) -> bool {
    let is_binary = |c: char| c == char::REPLACEMENT_CHARACTER || (c.is_control() && c != '\t');
    !line.contains(is_binary)
}

fn is_numeric(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit())
}

struct Line<'a> {
    text: &'a str,
    cells: Vec<Cell<'a>>,
}

impl<'a> Line<'a> {
    fn of(text: &'a str, splitter: &mut Splitter) -> Line<'a> {
        let mut cells = splitter.split(text, Separator::delimiter_of(text));
        drop_empty_tail(&mut cells, 0);
        Line { text, cells }
    }

    fn is_row(&self) -> bool {
        let numeric = self.cells.iter().filter(|cell| is_numeric(cell)).count();
        self.cells.len() >= 2 && numeric * 2 >= self.cells.len()
    }
}

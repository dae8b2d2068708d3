//! `llama-bench`: a row for each test, in Markdown, CSV, JSON or JSON Lines.
//!
//! A row is printed as soon as its test is over. JSON states how long that took, and `--progress`
//! says when it began.

mod row;

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::bytes::Regex;

use self::row::{Row, measurements};
use super::{Heard, Known, Parser};
use crate::score::lines::Line;
use crate::score::measurement::Measurement;
use crate::score::names::number;
use crate::score::pattern;

pub(super) const KNOWN: Known = Known {
    names: &["llama-bench"],
    cue: r#"llama-bench: benchmark|build_commit|t/s \||±|","\d"#,
    start: || Box::new(LlamaBench::default()),
};

const CSV_ENDS: [&str; 2] = ["stddev_ts", "avg_ts"];
const MOST_ROWS: usize = 1000;
const MOST_FIELDS: usize = 200;

/// A JSON field that holds no object.
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#""(\w+)":\s*("(?:[^"\\]|\\.)*"|\[[^\]]*\]|[^,}\s]+)"#));
/// The first timed run of a test, and how many there are.
static FIRST_RUN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r": (?:prompt|generation) run 1/(\d+)"));

#[derive(Default)]
struct LlamaBench {
    /// Of the Markdown or CSV table.
    columns: Vec<String>,
    /// Of the JSON object that is being read.
    fields: Vec<(String, String)>,
    /// A row comes on another stream than the next test's progress, so it may be overtaken.
    starts: VecDeque<Start>,
    is_in_timed_runs: bool,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
struct Start {
    unix: f64,
    runs: f64,
}

impl Parser for LlamaBench {
    fn read(&mut self, line: &Line) -> Option<Heard> {
        let text = line.text;
        if text.contains("llama-bench: benchmark") {
            self.read_progress(line);
        } else if text.contains("\"build_commit\":") || !self.fields.is_empty() {
            self.read_json(line);
        } else if let Some(table) = text.find("| ").map(|at| &text[at..]) {
            self.read_cells(table.trim().trim_matches('|').split('|'), &["t/s"], line);
        } else if let Some(at) = text.find("build_commit,") {
            self.read_cells(text[at..].split(','), &CSV_ENDS, line);
        } else if let Some((_, quoted)) = text.split_once('"') {
            let cells = quoted.trim_end().trim_end_matches('"').split("\",\"");
            self.read_cells(cells, &CSV_ENDS, line);
        }
        None
    }

    fn is_busy(&self) -> bool {
        !self.fields.is_empty()
    }

    fn finish(&mut self) -> Vec<Measurement> {
        measurements(&self.rows)
    }
}

impl LlamaBench {
    fn read_progress(&mut self, line: &Line) {
        if line.text.trim_end().ends_with("starting") {
            self.is_in_timed_runs = false;
        }
        if !self.is_in_timed_runs
            && self.starts.len() < MOST_ROWS
            && let Some(found) = FIRST_RUN.captures(line.text.as_bytes())
            && let Some(runs) = number(&String::from_utf8_lossy(&found[1]))
        {
            self.is_in_timed_runs = true;
            let unix = line.unix;
            self.starts.push_back(Start { unix, runs });
        }
    }

    fn read_json(&mut self, line: &Line) {
        for found in FIELD.captures_iter(line.text.as_bytes()) {
            let [key, value] = found.extract().1.map(String::from_utf8_lossy);
            if key == "build_commit" || self.fields.len() == MOST_FIELDS {
                self.fields.clear();
            }
            if key == "build_commit" || !self.fields.is_empty() {
                let value = value.trim_matches('"').to_owned();
                self.fields.push((key.clone().into_owned(), value));
            }
            if key == "samples_ns" {
                let fields = std::mem::take(&mut self.fields);
                self.add_row(fields, line);
            }
        }
    }

    /// A line that ends in one of `last_columns` is a header.
    fn read_cells<'a>(
        &mut self,
        cells: impl Iterator<Item = &'a str>,
        last_columns: &[&str],
        line: &Line,
    ) {
        let cells = Vec::from_iter(cells.take(MOST_FIELDS).map(|cell| cell.trim().to_owned()));
        // Other tools' tables look alike, but go on after the rate.
        if cells
            .last()
            .is_some_and(|cell| last_columns.contains(&cell.as_str()))
        {
            self.columns = cells;
        } else if cells.len() == self.columns.len() {
            self.add_row(self.columns.iter().cloned().zip(cells).collect(), line);
        }
    }

    fn add_row(&mut self, fields: Vec<(String, String)>, line: &Line) {
        let Some(mut row) = Row::of(fields.into_iter().collect(), line.unix) else {
            return;
        };
        if let Some(start) = self.starts.pop_front() {
            row.began(start.unix, start.runs);
        }
        if self.rows.len() < MOST_ROWS {
            self.rows.push(row);
        }
    }
}

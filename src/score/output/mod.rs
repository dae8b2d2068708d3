//! The benchmarks whose output we know. Each has one file, and one entry in [`KNOWN`].
//!
//! A line may have any prefix, such as a rank or a time, so no parser counts on a line's start.

mod llama_bench;
mod nccl;
mod serving;
mod trtexec;

use std::str::FromStr;

use regex::bytes::Regex;

use super::lines::{Block, Line};
use super::measurement::Measurement;
use super::pattern;
use crate::text::{listed, unknown_name};

const KNOWN: [Known; 4] = [
    serving::KNOWN,
    llama_bench::KNOWN,
    nccl::KNOWN,
    trtexec::KNOWN,
];
const AUTO: &str = "auto";

struct Known {
    /// For `--parse`.
    names: &'static [&'static str],
    /// A pattern for the lines that a parser which is not busy must see. Most output has none.
    cue: &'static str,
    start: fn() -> Box<dyn Parser>,
}

trait Parser {
    fn read(&mut self, line: &Line) -> Option<Heard>;

    /// Whether it wants every line, and not only those with its cue.
    fn is_busy(&self) -> bool;

    /// What it has held back, once the output is over.
    fn finish(&mut self) -> Vec<Measurement>;
}

pub(super) enum Heard {
    /// The load begins now. Marked at once, it has the GPUs read at this moment.
    Start {
        phase: &'static str,
        unix: f64,
    },
    Measured(Measurement),
}

/// The value of `--parse`.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Benchmarks {
    Any,
    Only(&'static str),
}

impl Benchmarks {
    pub(crate) fn names() -> Vec<&'static str> {
        let mut names = vec![AUTO];
        for known in &KNOWN {
            names.extend(known.names);
        }
        names
    }

    fn include(self, known: &Known) -> bool {
        match self {
            Benchmarks::Any => true,
            Benchmarks::Only(name) => known.names.contains(&name),
        }
    }
}

impl FromStr for Benchmarks {
    type Err = String;

    fn from_str(text: &str) -> Result<Benchmarks, String> {
        let mut names = Benchmarks::names().into_iter();
        match names.find(|name| name.eq_ignore_ascii_case(text)) {
            Some(AUTO) => Ok(Benchmarks::Any),
            Some(name) => Ok(Benchmarks::Only(name)),
            None => Err(unknown_name("parser", text, Benchmarks::names())),
        }
    }
}

pub(super) struct Parsers {
    benchmarks: Benchmarks,
    cued: Vec<(Regex, Box<dyn Parser>)>,
    has_measured: bool,
}

impl Parsers {
    pub(super) fn new(benchmarks: Benchmarks) -> Parsers {
        let mut cued = Vec::new();
        for known in KNOWN.iter().filter(|known| benchmarks.include(known)) {
            cued.push((pattern(known.cue), (known.start)()));
        }
        Parsers {
            benchmarks,
            cued,
            has_measured: false,
        }
    }

    pub(super) fn read(&mut self, block: &Block) -> Vec<Heard> {
        let mut heard = Vec::new();
        for (cue, parser) in &mut self.cued {
            if parser.is_busy() || cue.is_match(&block.bytes) {
                block.for_each_line(|line| heard.extend(parser.read(line)));
            }
        }
        // A start that arrives along with its totals was held back, and marks nothing.
        let is_measured = |news: &Heard| matches!(news, Heard::Measured(_));
        if let Some(last) = heard.iter().rposition(is_measured) {
            self.has_measured = true;
            let later = heard.split_off(last);
            heard.retain(is_measured);
            heard.extend(later);
        }
        heard
    }

    pub(super) fn finish(&mut self) -> Vec<Heard> {
        let mut heard = Vec::new();
        for (_, parser) in &mut self.cued {
            heard.extend(parser.finish().into_iter().map(Heard::Measured));
        }
        self.has_measured |= !heard.is_empty();
        heard
    }

    /// Once it is finished: what to say if it has recognised nothing.
    pub(super) fn complaint(&self) -> Option<String> {
        if self.has_measured {
            return None;
        }
        let sought = match self.benchmarks {
            Benchmarks::Any => format!("It knows {}", listed(&Benchmarks::names()[1..])),
            Benchmarks::Only(name) => format!("It looked for that of {name}"),
        };
        Some(format!(
            "--parse found no result in the output. {sought}. For other programs, use --mark-on or \
             --results"
        ))
    }
}

//! One part of one run, or one log: a file, or the lines of a file that holds several.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::attempt::Attempt;
use super::hints::Hints;
use super::limits::LONGEST_NAME;
use super::peeked::Stream;
use super::reader::Reader;
use super::refusal::Refusal;
use super::source::{Meter, Source, unmetered};
use crate::Error;
use crate::format::{Condition, Invocation, Record, Run, variables};
use crate::text::shorten;

#[derive(Clone)]
pub(super) struct Piece {
    /// Its file's, for people.
    pub(super) name: String,
    pub(super) source: Source,
    pub(super) hints: Hints,
    pub(super) head: Head,
    /// In its file.
    pub(super) lines_before: u64,
    /// Its file's compressed stream breaks off in it.
    pub(super) is_cut: bool,
    /// In the live part, if closed ones were passed over for `--last`: their first sample's time.
    pub(super) passed_from_unix: Option<f64>,
}

/// What a piece shows up to its first sample.
#[derive(Clone, Default)]
pub(super) struct Head {
    pub(super) is_json: bool,
    pub(super) run_id: Option<String>,
    pub(super) part: u64,
    pub(super) host: Option<String>,
    pub(super) attempt: Option<Attempt>,
    /// The value of the label that tells benchmarks apart.
    pub(super) benchmark: Option<String>,
    /// A hash of its command and labels, if those tell jobs apart.
    pub(super) invocation: Option<u64>,
    pub(super) commit: Option<String>,
    pub(super) has_samples: bool,
    /// As [`Condition::is_incidental`].
    pub(super) is_incidental: bool,
    /// When its first sample's tick was.
    first_unix: Option<f64>,
}

impl Head {
    fn read(mut reader: Reader, hints: &Hints) -> Result<Head, Refusal> {
        let mut head = Head {
            is_json: reader.is_json(),
            ..Head::default()
        };
        let mut is_first = true;
        let mut records = Vec::new();
        while reader.fill(&mut records)? {
            head.is_incidental = reader.condition().is_incidental;
            for record in &records {
                match record {
                    Record::Run(run) if is_first => head.take_run_line(run, hints),
                    Record::Run(_) => return Ok(head),
                    Record::Sample(sample) => {
                        head.has_samples = true;
                        head.first_unix = sample.tick_unix();
                        return Ok(head);
                    }
                    _ => {}
                }
                is_first = false;
            }
        }
        Ok(head)
    }

    pub(super) fn has_run_line(&self) -> bool {
        self.attempt.is_some()
    }

    fn take_run_line(&mut self, run: &Run, hints: &Hints) {
        let bounded = |name: &String| shorten(name, LONGEST_NAME);
        self.run_id = run.run_id.as_ref().map(bounded);
        self.host = run.host.as_ref().map(bounded);
        self.part = run.part;
        self.commit = variables::commit(&run.labels, &run.env).map(bounded);
        if let Some(label) = &hints.benchmark_label {
            self.benchmark = run.labels.get(label).map(bounded);
        }
        self.invocation = hints.tells_commands_apart.then(|| hash_of_invocation(run));
        self.attempt = Some(Attempt::of(run));
    }
}

fn hash_of_invocation(run: &Run) -> u64 {
    let invocation = Invocation {
        command: &run.command,
        labels: &run.labels,
        host: run.host.as_ref(),
    };
    let mut hasher = DefaultHasher::new();
    invocation.shared_by_ranks().hash(&mut hasher);
    hasher.finish()
}

impl Piece {
    /// Reads up to the first sample.
    pub(super) fn peek(name: &str, source: Source, hints: &Hints) -> Result<Piece, Refusal> {
        let mut piece = Piece {
            name: name.to_owned(),
            source,
            hints: hints.clone(),
            head: Head::default(),
            lines_before: 0,
            is_cut: false,
            passed_from_unix: None,
        };
        piece.head = Head::read(piece.recognise(&unmetered())?, hints)?;
        Ok(piece)
    }

    pub(super) fn bytes(&self, meter: &Meter) -> Result<Stream, Refusal> {
        let opened = self.source.open(meter);
        opened.map_err(|error| Refusal::Io(error.to_string()))
    }

    fn recognise(&self, meter: &Meter) -> Result<Reader, Refusal> {
        Reader::recognise(&self.name, self.bytes(meter)?, &self.hints)
    }

    /// Every error of the reader names the file.
    pub(super) fn open(&self, meter: &Meter) -> Result<Reader, Error> {
        self.recognise(meter)
            .map_err(|refusal| refusal.in_file(&self.name))
    }

    /// What `reader` has shown, with lines counted as in the file.
    pub(super) fn condition(&self, reader: &Reader) -> Condition {
        let mut condition = reader.condition().clone();
        condition.is_cut |= self.is_cut;
        condition.follows_passed_parts = self.passed_from_unix.is_some();
        if let Some(line) = &mut condition.first_skipped_line {
            *line += self.lines_before;
        }
        condition
    }

    /// When its first sample's tick was.
    pub(super) fn first_unix(&self) -> Option<f64> {
        self.head.first_unix
    }

    /// A recorder held its file when it was first looked at.
    pub(super) fn is_live(&self) -> bool {
        matches!(&self.source, Source::File(file) if file.was_locked())
    }

    pub(super) fn is_of_same_run(&self, other: &Piece) -> bool {
        self.head.run_id.is_some() && self.head.run_id == other.head.run_id
    }
}

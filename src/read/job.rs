//! The records of one job: run after run, with a check that they belong together.

use std::ops::ControlFlow;

use super::growth::Ending;
use super::holdings::Holdings;
use super::piece::Piece;
use super::recent::newest_unix;
use super::runs::Parts;
use super::source::{Meter, Source};
use super::span::{Period, Span, overlapping_sets};
use super::survey::check_runs;
use crate::Error;
use crate::format::{Account, Item, Record};
use crate::text::duration;

/// How many runs an error lists.
const MOST_RUNS_NAMED: usize = 20;

type Sink<'a> = dyn FnMut(Item) -> Result<(), Error> + 'a;

pub(crate) struct Job {
    runs: Vec<Parts>,
    /// Runs that do not overlap in time are one job all the same.
    merge: bool,
    pub(crate) account: Account,
    /// They are read as if they ended the last file.
    pub(crate) attached: Vec<Record>,
}

/// What to do when a piece turns out to hold a second `run` line.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnSurprise {
    /// The job came from a glance, and a survey can still be made.
    Stop,
    /// Take the runs in the order in which they come.
    GoOn,
}

impl Job {
    pub(super) fn new(runs: Vec<Parts>, merge: bool, account: Account) -> Job {
        Job {
            runs,
            merge,
            account,
            attached: Vec::new(),
        }
    }

    /// Without what is to be said of files that it does not hold.
    pub(crate) fn without_remarks(&self) -> Job {
        let account = Account {
            earlier_attempts: self.account.earlier_attempts.clone(),
            ..Account::default()
        };
        Job::new(self.runs.clone(), self.merge, account)
    }

    /// When the job's first sample was taken.
    pub(crate) fn first_unix(&self) -> Option<f64> {
        let pieces = self.runs.iter().flatten();
        let starts = pieces.filter_map(|piece| piece.passed_from_unix.or(piece.first_unix()));
        starts.reduce(f64::min)
    }

    /// When its newest sample was taken. Only the ends of its runs are read.
    pub(crate) fn newest_unix(&self) -> Option<f64> {
        let of_run = |parts: &Parts| parts.iter().rev().find_map(newest_unix);
        self.runs.iter().filter_map(of_run).reduce(f64::max)
    }

    /// Every run of it was followed by another attempt.
    pub(crate) fn is_earlier_attempt(&self) -> bool {
        self.account.earlier_attempts.len() == self.runs.len()
    }

    /// Hands every record to `sink`. Runs that do not overlap are an error afterwards.
    pub(crate) fn read(
        &self,
        on_surprise: OnSurprise,
        meter: &Meter,
        sink: &mut Sink,
    ) -> Result<ControlFlow<()>, Error> {
        let mut pass = Pass {
            on_surprise,
            spans: Vec::new(),
            run_id: None,
            holdings: Holdings::default(),
        };
        let mut pieces = self.runs.iter().flatten().peekable();
        while let Some(piece) = pieces.next() {
            let attached = match pieces.peek() {
                Some(_) => &[],
                None => &self.attached[..],
            };
            if pass.read(piece, attached, meter, sink)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
        }
        let mut spans = pass.spans;
        spans.retain(|span| span.has_samples);
        if !self.merge && overlapping_sets(&spans).len() > 1 {
            return Err(not_one_job(&spans));
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// One reading of a job.
struct Pass {
    on_surprise: OnSurprise,
    /// One for each run so far.
    spans: Vec<Span>,
    /// Of the last of them.
    run_id: Option<String>,
    holdings: Holdings,
}

impl Pass {
    fn read(
        &mut self,
        piece: &Piece,
        attached: &[Record],
        meter: &Meter,
        sink: &mut Sink,
    ) -> Result<ControlFlow<()>, Error> {
        sink(Item::Open(&piece.name))?;
        if !piece.head.has_run_line() {
            self.begin_run(None, piece)?;
        }
        let mut reader = piece.open(meter)?;
        let mut records = Vec::new();
        let mut ending = Ending::default();
        while reader.next_few(&mut records)? {
            let is_surprise = !reader.condition().later_run_lines.is_empty();
            if is_surprise && self.on_surprise == OnSurprise::Stop {
                return Ok(ControlFlow::Break(()));
            }
            for record in &records {
                ending.follow(record);
                let taken = self.take(record, piece, sink);
                taken.map_err(|error| error.in_file(&piece.name))?;
            }
        }
        for record in attached {
            sink(Item::Record(record))?;
        }
        let mut condition = piece.condition(&reader);
        if let Source::File(file) = &piece.source
            && ending.is_growing(file)
        {
            condition.note_growth();
        }
        sink(Item::Close(&condition))?;
        Ok(ControlFlow::Continue(()))
    }

    fn take(&mut self, record: &Record, piece: &Piece, sink: &mut Sink) -> Result<(), Error> {
        match record {
            Record::Run(run) if run.run_id.is_none() || run.run_id != self.run_id => {
                self.begin_run(run.run_id.clone(), piece)?;
                self.holdings.add(record)?;
            }
            Record::Device(_) | Record::Summary(_) => self.holdings.add(record)?,
            _ => {}
        }
        if let Some(span) = self.spans.last_mut() {
            span.include(record);
        }
        sink(Item::Record(record))
    }

    fn begin_run(&mut self, run_id: Option<String>, piece: &Piece) -> Result<(), Error> {
        self.run_id = run_id;
        self.spans.push(Span::starting_in(&piece.name));
        check_runs(self.spans.len())
    }
}

fn not_one_job(spans: &[Span]) -> Error {
    let mut message = "these runs do not overlap in time, so they are not one job:".to_owned();
    for span in spans.iter().take(MOST_RUNS_NAMED) {
        let when = match span.period {
            Some(period) => in_words(period),
            None => "no dates".to_owned(),
        };
        message += &format!("\n  {}: {when}", span.file);
    }
    if spans.len() > MOST_RUNS_NAMED {
        message += &format!("\n  and {} more", spans.len() - MOST_RUNS_NAMED);
    }
    message += "\nName one, use `trend` or `compare`, or add --merge to take them together";
    Error::invalid_input(message)
}

fn in_words(period: Period) -> String {
    let start = match jiff::Timestamp::from_second(period.first_unix as i64) {
        Ok(start) => start.to_string(),
        Err(_) => String::new(),
    };
    let length = duration(period.last_unix - period.first_unix);
    format!("{start} for {length}")
}

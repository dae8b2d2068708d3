//! Follows a command's output, and gives the marks that it calls for.

use super::audit::Stays;
use super::lines::{Block, Lines};
use super::mark_rule::MarkRule;
use super::output::{Benchmarks, Heard, Parsers};
use super::remarks::Remarks;
use super::timeline::Timeline;
use crate::format::Mark;

/// A phase that begins this late in the run, as a share of it, can have been held back to the exit.
const AT_THE_EXIT_SHARE: f64 = 0.9;
/// Lines that were held back arrive within this time.
const BURST_S: f64 = 0.05;
const HELD_BACK: &str = "the lines that --mark-on matched came all at once, at the command's end. \
    If it buffers its output, run it under `stdbuf -oL`";

const NOT_ITS_OWN: &str = "`measure` holds more than the rounds that the benchmark finished. Leave \
    that phase and its counts to --parse alone";

/// What to listen for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listening {
    pub(crate) rules: Vec<MarkRule>,
    pub(crate) benchmarks: Option<Benchmarks>,
}

/// Times are seconds since 1970.
pub(crate) struct Listener {
    launch: f64,
    /// Standard output, and standard error.
    streams: [Lines; 2],
    rules: Vec<Watched>,
    parsers: Option<Parsers>,
    timeline: Timeline,
    /// As the marks file has them.
    stays: Stays,
    /// When a rule first began a phase, and when one last gave a count after that.
    first_phase: Option<f64>,
    last_count: Option<f64>,
}

struct Watched {
    rule: MarkRule,
    has_matched: bool,
}

impl Listening {
    pub(crate) fn is_empty(&self) -> bool {
        self.rules.is_empty() && self.benchmarks.is_none()
    }
}

impl Listener {
    pub(crate) fn new(listening: &Listening, launch: f64) -> Listener {
        let watch = |rule: &MarkRule| Watched {
            rule: rule.clone(),
            has_matched: false,
        };
        Listener {
            launch,
            streams: Default::default(),
            rules: listening.rules.iter().map(watch).collect(),
            parsers: listening.benchmarks.map(Parsers::new),
            timeline: Timeline::new(launch),
            stays: Stays::default(),
            first_phase: None,
            last_count: None,
        }
    }

    /// Takes what arrived on a stream, numbered 0 or 1. Returns lines for the marks file.
    pub(crate) fn hear(&mut self, stream: usize, piece: &[u8], unix: f64) -> String {
        match self.streams[stream].take(piece, unix) {
            Some(block) => self.read(&block),
            None => String::new(),
        }
    }

    /// Some of a stream went by unread.
    pub(crate) fn miss(&mut self, stream: usize) {
        self.streams[stream].tear();
    }

    /// Takes in a line of the marks file, which may be one of our own again.
    pub(crate) fn see_in_file(&mut self, mark: &Mark, now: f64) {
        self.stays.see(mark);
        if mark
            .unix
            .is_none_or(|stamp| self.timeline.is_past_phase_start(stamp))
        {
            self.timeline.see(mark, now);
        }
    }

    /// Returns the last lines for the marks file.
    pub(crate) fn finish(&mut self, unix: f64) -> String {
        let mut marks = String::new();
        for stream in 0..self.streams.len() {
            if let Some(block) = self.streams[stream].rest() {
                marks += &self.read(&block);
            }
        }
        if let Some(mut parsers) = self.parsers.take() {
            marks += &self.marks_of(parsers.finish());
            if let Some(complaint) = parsers.complaint() {
                self.timeline.remarks.add(complaint);
            }
        }
        if self.was_held_back(unix) {
            self.timeline.remarks.forbid_rates(HELD_BACK);
        }
        for watched in &self.rules {
            if !watched.has_matched {
                let sentence = format!("no line of the output matched {}", watched.rule.name());
                self.timeline.remarks.add(sentence);
            }
        }
        marks
    }

    /// Once those are in the file too, and have been seen there.
    pub(crate) fn into_remarks(mut self) -> Remarks {
        let placed = &self.timeline.placed;
        if placed.has_counts() && !placed.is_all_of(&self.stays) {
            self.timeline.remarks.forbid_rates(NOT_ITS_OWN);
        }
        self.timeline.remarks
    }

    fn read(&mut self, block: &Block) -> String {
        let mut marks = self.apply_rules(block);
        if let Some(parsers) = &mut self.parsers {
            let heard = parsers.read(block);
            marks += &self.marks_of(heard);
        }
        marks
    }

    fn apply_rules(&mut self, block: &Block) -> String {
        let mut rules = Vec::from_iter(&mut self.rules);
        rules.retain(|watched| watched.rule.may_match_in(&block.bytes));
        if rules.is_empty() {
            return String::new();
        }
        let mut texts = Vec::new();
        block.for_each_line(|line| {
            for watched in &mut rules {
                if let Some(text) = watched.rule.apply(line.text) {
                    watched.has_matched = true;
                    texts.push(text);
                }
            }
        });
        let mut marks = String::new();
        for text in texts {
            // The recorder reports a malformed one.
            let line = Mark::stamped_line(&text, block.unix);
            if let Ok(mark) = line.parse() {
                self.note_own(&mark, block.unix);
            }
            marks += &line;
        }
        marks
    }

    fn note_own(&mut self, mark: &Mark, unix: f64) {
        self.timeline.see(mark, unix);
        if mark.phase.is_some() && self.first_phase.is_none() {
            self.first_phase = mark.unix;
        }
        if !mark.counts.is_empty() && self.first_phase.is_some() {
            self.last_count = Some(unix);
        }
    }

    fn was_held_back(&self, end: f64) -> bool {
        let (Some(first_phase), Some(last_count)) = (self.first_phase, self.last_count) else {
            return false;
        };
        let before_s = first_phase - self.launch;
        let is_at_the_exit = before_s >= (end - self.launch) * AT_THE_EXIT_SHARE;
        is_at_the_exit && last_count - first_phase < BURST_S
    }

    fn marks_of(&mut self, heard: Vec<Heard>) -> String {
        let mut marks = String::new();
        for news in heard {
            match news {
                Heard::Start { phase, unix } => {
                    marks += &self.timeline.begin(phase, unix).to_lines()
                }
                Heard::Measured(measurement) => {
                    for mark in self.timeline.place(measurement) {
                        marks += &mark.to_lines();
                    }
                }
            }
        }
        marks
    }
}

//! Evidence that part of a recording is missing.

use super::calendar::{Calendar, date};
use crate::text::{clause, count, duration, offset, percent};

const MOST_LISTED: usize = 5;

/// Of the runs on one host.
#[derive(Clone, Debug, Default)]
pub(crate) struct Gaps {
    /// Those that are enough to doubt the run.
    pub(crate) serious: Vec<Flaw>,
    pub(crate) minor: Vec<Flaw>,
    /// Those that the window does not reach.
    pub(crate) outside: Vec<Flaw>,
}

/// A `run` is that run's file, if the job has several.
#[derive(Clone, Debug)]
pub(crate) enum Flaw {
    NoEnd {
        run: Option<String>,
        last_sample: Option<LastSample>,
        last_trouble: Option<Trouble>,
    },
    DamagedLines {
        lines: u64,
        first_line: u64,
        file: Option<String>,
    },
    CutOff {
        run: Option<String>,
    },
    ShortSweeps(u64),
    MissingTicks {
        run: Option<String>,
        missing: u64,
        counted: u64,
    },
    StartIsGone {
        run: Option<String>,
        missing_s: f64,
        left_s: f64,
        first_unix: Option<f64>,
    },
    SomePartsOnly {
        run: Option<String>,
    },
    /// Of the host's readings, without an index.
    Holes {
        gpu_index: Option<u32>,
        seconds: f64,
        share: f64,
        holes: u64,
        since: f64,
    },
    TimeRunsBack,
    DroppedTicks(u64),
    /// In the recorder's own words.
    Reported(String),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LastSample {
    pub(crate) time: f64,
    pub(crate) unix: Option<f64>,
}

/// An event that could explain a sudden end.
#[derive(Clone, Debug)]
pub(crate) struct Trouble {
    pub(crate) time: f64,
    pub(crate) message: String,
}

impl Gaps {
    pub(super) fn message(&self, host: Option<&str>, calendar: Calendar) -> String {
        let mut all = Vec::from_iter(self.serious.iter().chain(&self.minor));
        let is_window_whole = all.is_empty();
        if is_window_whole {
            all.extend(&self.outside);
        }
        let mut listed: Vec<String> = all
            .iter()
            .take(MOST_LISTED)
            .map(|flaw| flaw.in_words(calendar))
            .collect();
        let unlisted = all.len() - listed.len();
        if unlisted > 0 {
            listed.push(format!("and {unlisted} more"));
        }
        let mut message = format!(
            "The recording{} is incomplete: {}.",
            clause(" on ", host),
            listed.join("; ")
        );
        if is_window_whole {
            message += " That lies outside the window.";
        } else if !self.serious.is_empty() {
            message += " What is missing could hide anything; record again, or judge a whole \
                stretch with --from and --to.";
        }
        message
    }
}

impl Flaw {
    fn in_words(&self, calendar: Calendar) -> String {
        match self {
            Flaw::NoEnd {
                run,
                last_sample,
                last_trouble,
            } => {
                format!(
                    "{} ends {} without a summary line, {}",
                    it(run),
                    when(*last_sample),
                    why(last_trouble.as_ref(), calendar)
                )
            }
            Flaw::DamagedLines {
                lines,
                first_line,
                file,
            } => {
                let first = if *lines > 1 { "the first is " } else { "" };
                let file = clause(" of ", file.as_ref());
                format!(
                    "{} skipped ({first}line {first_line}{file})",
                    count(*lines, "damaged line")
                )
            }
            Flaw::CutOff { run } => format!("{} is cut off in the middle", it(run)),
            Flaw::ShortSweeps(sweeps) => {
                format!(
                    "a GPU is missing from {}, in which the rest may be misnumbered",
                    count(*sweeps, "sweep")
                )
            }
            Flaw::MissingTicks {
                run,
                missing,
                counted,
            } => {
                format!(
                    "{} lacks {missing} of the {counted} ticks that its summary line counts",
                    it(run)
                )
            }
            Flaw::StartIsGone {
                run,
                missing_s,
                left_s,
                first_unix,
            } => format!(
                "{} holds {} of a rotated run{}{}. The {} before that are in parts that were not \
                 given, or that --keep has deleted",
                it(run),
                duration(*left_s),
                clause(", from ", first_unix.and_then(date)),
                clause(" to ", first_unix.and_then(|unix| date(unix + left_s))),
                duration(*missing_s)
            ),
            Flaw::SomePartsOnly { run } => format!(
                "{} is only some parts of a rotated run; name its live file or their folder to read \
                 all that are kept",
                it(run)
            ),
            Flaw::Holes {
                gpu_index,
                seconds,
                share,
                holes,
                since,
            } => format!(
                "{} has no readings for {} ({}) in {} from {}",
                it(&gpu_index.map(|index| format!("GPU {index}"))),
                duration(*seconds),
                percent(*share),
                count(*holes, "gap"),
                calendar.at(*since)
            ),
            Flaw::TimeRunsBack => "its times run backwards".to_owned(),
            Flaw::DroppedTicks(ticks) => format!("{} could not be written", count(*ticks, "tick")),
            Flaw::Reported(message) => message.clone(),
        }
    }
}

/// Without a name, the recording as a whole.
fn it(name: &Option<String>) -> &str {
    name.as_deref().unwrap_or("it")
}

fn when(last_sample: Option<LastSample>) -> String {
    let Some(LastSample { time, unix }) = last_sample else {
        return "before its first sample".to_owned();
    };
    match unix.map(|unix| jiff::Timestamp::from_second(unix as i64)) {
        Some(Ok(date)) => format!("at {} ({date})", offset(time)),
        _ => format!("at {}", offset(time)),
    }
}

fn why(last_trouble: Option<&Trouble>, calendar: Calendar) -> String {
    match last_trouble {
        Some(Trouble { time, message }) => {
            format!("after this at {}: {message}", calendar.at(*time))
        }
        None => "so its recorder was killed or is stuck, or this is a copy".to_owned(),
    }
}

//! Evidence of who used a GPU and its memory, or that nobody did.

use super::calendar::Calendar;
use super::harm::Harm;
use crate::text::{bytes, duration, percent};

/// Somebody else's process.
#[derive(Clone, Debug)]
pub(crate) struct Stranger {
    /// `python (pid 4242)`.
    pub(crate) process: String,
    pub(crate) deed: Deed,
    pub(crate) contact: Contact,
    /// How many more there were, that did no worse.
    pub(crate) others: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Deed {
    Computed {
        seconds: f64,
        since: Option<f64>,
        busiest_pct: u32,
        harm: Harm,
    },
    Held {
        bytes: f64,
        share: f64,
    },
    /// The GPU was busy while it alone was there, before any of ours.
    WorkedAlone,
}

/// Whether a deed could reach the job.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Contact {
    BesideOurs,
    AtAnotherTime,
    InAnotherMigInstance,
}

impl Stranger {
    /// `None` if there were more, whose times may add up.
    pub(super) fn harm(&self) -> Option<Harm> {
        match self.deed {
            Deed::Computed { harm, .. } if self.others == 0 => Some(harm),
            _ => None,
        }
    }

    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let others = match self.others {
            0 => String::new(),
            others => format!(" (and {others} more)"),
        };
        let advice = match self.contact {
            Contact::BesideOurs => {
                "Run again alone, or adopt it with --own-pid or --own-container if it is yours."
            }
            Contact::AtAnotherTime => {
                "Nothing of ours ran beside it. If it is the server under test, adopt it with \
                 --own-pid or --own-container."
            }
            Contact::InAnotherMigInstance => "MIG keeps it apart, but its energy is counted.",
        };
        let harm = match self.deed {
            Deed::Computed { harm, .. } if self.contact == Contact::BesideOurs => {
                harm.sentence() + " "
            }
            _ => String::new(),
        };
        format!(
            "{gpu} was also used by {}{others}, which {}. {harm}{advice}",
            self.process,
            self.deed.in_words(calendar)
        )
    }
}

impl Deed {
    fn in_words(self, calendar: Calendar) -> String {
        match self {
            Deed::Computed {
                seconds,
                since,
                busiest_pct,
                ..
            } => {
                let since = calendar.clause(" from ", since);
                format!(
                    "computed for {}{since} at up to {busiest_pct} %",
                    duration(seconds)
                )
            }
            Deed::Held { bytes: held, share } => {
                format!("held {} ({} of the memory)", bytes(held), percent(share))
            }
            Deed::WorkedAlone => "kept it busy by itself".to_owned(),
        }
    }
}

/// Memory in use that no listed process explains.
#[derive(Clone, Debug)]
pub(crate) struct UnlistedMemory {
    pub(crate) bytes: f64,
    pub(crate) share: f64,
    /// The GPU was busy while nothing at all was listed.
    pub(crate) worked_alone: bool,
    /// It was in use before anything of ours was on the GPU.
    pub(crate) precedes_ours: bool,
    /// The driver hides the processes of other containers.
    pub(crate) is_contained: bool,
}

impl UnlistedMemory {
    pub(super) fn message(&self, gpu: &str) -> String {
        let work = if self.worked_alone {
            ", and was busy before the job came"
        } else {
            ""
        };
        format!(
            "{gpu} had {} ({} of the memory) in use that no listed process holds{work}. {}",
            bytes(self.bytes),
            percent(self.share),
            self.advice(),
        )
    }

    fn advice(&self) -> &'static str {
        match (self.is_contained, self.precedes_ours) {
            (true, true) => {
                "The driver hides processes outside this container, so a neighbour may be at work. \
                 Run again alone, or with the host's pid namespace to see who it is."
            }
            (true, false) => {
                "That is a neighbour outside this container, or the job's own managed memory. \
                 Run with the host's pid namespace to see which."
            }
            (false, true) => {
                "It was there before the job. Look for a process that has not let go of the GPU."
            }
            (false, false) => "That is usually the job's own managed memory.",
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct FullMemory {
    pub(crate) share: f64,
    pub(crate) time: f64,
}

impl FullMemory {
    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        format!(
            "{gpu} had {} of its memory in use at {}. Unless the job reserves that on purpose, \
             allocations may slow down or fail.",
            percent(self.share),
            calendar.at(self.time),
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Idle {
    pub(crate) seconds: f64,
}

impl Idle {
    pub(super) fn message(&self, gpu: &str) -> String {
        format!(
            "{gpu} did no work in {}, and its energy is counted. If that is meant, leave it out \
             with --gpu.",
            duration(self.seconds)
        )
    }
}

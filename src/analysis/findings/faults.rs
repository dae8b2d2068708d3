//! Evidence that a GPU failed or hung.

use super::calendar::Calendar;
use super::xid::{Gravity, catalog};
use crate::format::Recovery;
use crate::text::{count, duration, watts};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    Xid(i64),
    UncorrectedErrors(u64),
    Needs(Recovery),
    Lost,
}

impl Fault {
    fn gravity(self) -> Gravity {
        match self {
            Fault::Xid(code) => catalog(code).map_or(Gravity::Program, |entry| entry.gravity),
            Fault::Needs(Recovery::Reset | Recovery::Reboot) => Gravity::Hardware,
            // One that only asks to be drained lets running work go on.
            Fault::Needs(_) => Gravity::Doubtful,
            Fault::UncorrectedErrors(_) | Fault::Lost => Gravity::Hardware,
        }
    }

    fn in_words(self) -> String {
        match self {
            Fault::Xid(code) => match catalog(code) {
                Some(entry) => format!("reported Xid {code} ({})", entry.meaning),
                None => format!("reported Xid {code}"),
            },
            Fault::UncorrectedErrors(errors) => {
                format!("had {}", count(errors, "uncorrected memory error"))
            }
            Fault::Needs(recovery) => format!("needed {}", recovery.in_words()),
            Fault::Lost => "was lost".to_owned(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Faults {
    /// At least one.
    pub(crate) faults: Vec<Fault>,
    /// Of the first.
    pub(crate) time: f64,
}

impl Faults {
    /// The worst one's.
    pub(crate) fn gravity(&self) -> Gravity {
        let gravities = self.faults.iter().map(|fault| fault.gravity());
        gravities.max().unwrap_or(Gravity::Program)
    }

    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let faults: Vec<String> = self.faults.iter().map(|fault| fault.in_words()).collect();
        format!(
            "{gpu} {} at {}. {}",
            faults.join(" and "),
            calendar.at(self.time),
            self.gravity().advice()
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Stall {
    pub(crate) seconds: f64,
    pub(crate) since: Option<f64>,
    /// The highest in that time.
    pub(crate) power_mw: f64,
    /// Memory traffic was read, and there was none.
    pub(crate) is_memory_quiet: bool,
}

impl Stall {
    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let memory = if self.is_memory_quiet {
            ", with no memory traffic"
        } else {
            ""
        };
        format!(
            "{gpu} showed full utilization for {}{} at only {}{memory}. That is how a hung \
             collective looks; see whether the job made progress.",
            duration(self.seconds),
            calendar.clause(" from ", self.since),
            watts(self.power_mw),
        )
    }
}

//! Evidence from the clock itself, or the link, that a GPU ran slowly.

use super::calendar::Calendar;
use super::harm::Harm;
use crate::text::{clause, duration, join_known, percent, watts};

/// Means over a stretch of busy time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pace {
    pub(crate) clock_mhz: f64,
    pub(crate) power_mw: f64,
    pub(crate) temperature_c: Option<f64>,
}

#[derive(Clone, Debug)]
pub(crate) struct ClockDrift {
    pub(crate) before: Pace,
    pub(crate) after: Pace,
    /// The end of the stretch `before`.
    pub(crate) since: f64,
    pub(crate) harm: Harm,
}

impl ClockDrift {
    /// The share of the clock that was lost.
    pub(crate) fn loss(&self) -> f64 {
        1.0 - self.after.clock_mhz / self.before.clock_mhz
    }

    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let ending = self
            .after
            .temperature_c
            .map(|celsius| format!("{celsius:.0} °C"));
        format!(
            "{gpu} lost {} of its clock after {}, from {:.0} to {:.0} MHz, while its power fell \
             from {} to {}{}. {} Warm it up before measuring, or check its cooling.",
            percent(self.loss()),
            calendar.at(self.since),
            self.before.clock_mhz,
            self.after.clock_mhz,
            watts(self.before.power_mw),
            watts(self.after.power_mw),
            clause(", ending at ", ending),
            self.harm.sentence(),
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct LowClock {
    pub(crate) seconds: f64,
    pub(crate) since: f64,
    pub(crate) clock_mhz: f64,
    pub(crate) expected: Expected,
    pub(crate) harm: Harm,
}

/// What a low clock is held against, in MHz.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Expected {
    /// What it worked at otherwise.
    Own(f64),
    Top(f64),
    /// The least top clock, for a GPU whose own is not known.
    OfAnyGpu(f64),
}

impl Expected {
    pub(crate) fn mhz(self) -> f64 {
        match self {
            Expected::Own(mhz) | Expected::Top(mhz) | Expected::OfAnyGpu(mhz) => mhz,
        }
    }
}

impl LowClock {
    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let against = match self.expected {
            Expected::Own(own) => format!("against {own:.0} otherwise"),
            Expected::OfAnyGpu(_) => "far under what any GPU works at".to_owned(),
            Expected::Top(top) => {
                format!("only {} of its top {top:.0}", percent(self.clock_mhz / top))
            }
        };
        let harm = match self.expected {
            Expected::OfAnyGpu(_) => "That can have cost most of that time's work.".to_owned(),
            _ => self.harm.sentence(),
        };
        format!(
            "{gpu} worked for {} from {} at {:.0} MHz, {against}. {} Look for a leftover clock \
             lock, a weak power supply or a faulty card.",
            duration(self.seconds),
            calendar.at(self.since),
            self.clock_mhz,
            harm,
        )
    }
}

/// Hot and slow, with no throttle reason that says why.
#[derive(Clone, Debug)]
pub(crate) struct Hot {
    pub(crate) seconds: f64,
    pub(crate) since: f64,
    pub(crate) hottest_c: f64,
    pub(crate) clock_mhz: f64,
    pub(crate) top_mhz: f64,
    pub(crate) harm: Harm,
}

impl Hot {
    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        format!(
            "{gpu} was busy for {} from {} at up to {} °C and {:.0} MHz, only {} of its top {:.0}, \
             so heat may have slowed it. {} Check its cooling.",
            duration(self.seconds),
            calendar.at(self.since),
            self.hottest_c,
            self.clock_mhz,
            percent(self.clock_mhz / self.top_mhz),
            self.top_mhz,
            self.harm.sentence(),
        )
    }
}

/// A state of a PCIe link. A log may have only one of the two.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    pub(crate) generation: Option<f64>,
    pub(crate) lanes: Option<f64>,
}

impl Link {
    fn in_words(self) -> String {
        let generation = self.generation.map(|number| format!("generation {number}"));
        join_known(
            " ",
            [generation, self.lanes.map(|lanes| format!("x{lanes}"))],
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SlowLink {
    pub(crate) seconds: f64,
    pub(crate) since: f64,
    pub(crate) worst: Link,
    pub(crate) best: Link,
    /// It had been at `best`. Otherwise that is only what it could do.
    pub(crate) has_fallen: bool,
    pub(crate) harm: Harm,
}

impl SlowLink {
    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let against = if self.has_fallen {
            "down from"
        } else {
            "of a possible"
        };
        format!(
            "{gpu} was busy for {} from {} with its PCIe link at {}, {against} {}. If it waits \
             for transfers, that can have cost up to {} of its throughput. Check its slot and riser.",
            duration(self.seconds),
            calendar.at(self.since),
            self.worst.in_words(),
            self.best.in_words(),
            percent(self.harm.0),
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Straggler {
    /// In which it and some peer were both busy.
    pub(crate) seconds: f64,
    pub(crate) clock_mhz: f64,
    pub(crate) peers_mhz: f64,
    pub(crate) harm: Harm,
}

impl Straggler {
    /// The share by which it ran under its peers.
    pub(crate) fn loss(&self) -> f64 {
        1.0 - self.clock_mhz / self.peers_mhz
    }

    pub(super) fn message(&self, gpu: &str) -> String {
        format!(
            "{gpu} ran {} under its peers for {}: {:.0} MHz against {:.0}. {} A job in lockstep \
             runs at its pace; check that card, or leave it out.",
            percent(self.loss()),
            duration(self.seconds),
            self.clock_mhz,
            self.peers_mhz,
            self.harm.sentence(),
        )
    }
}

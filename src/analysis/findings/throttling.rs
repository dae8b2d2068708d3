//! Evidence that the driver held a GPU's clock down, and for what.

use super::calendar::Calendar;
use super::harm::{Harm, in_percent};
use crate::text::{clause, duration, percent, watts};

/// Time held back by one cause.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Throttling {
    pub(crate) seconds: f64,
    /// Of the GPU's time under load.
    pub(crate) share: f64,
    pub(crate) since: Option<f64>,
    /// No other sample was under load.
    pub(crate) is_only_sample: bool,
}

impl Throttling {
    /// `for 42s from 02:51 (12 % of its work)`.
    fn in_words(&self, calendar: Calendar) -> String {
        if self.is_only_sample {
            return "in its only sample under load".to_owned();
        }
        if self.seconds == 0.0 {
            return "in its first sample".to_owned();
        }
        let since = calendar.clause(" from ", self.since);
        format!(
            "for {}{since} ({} of its work)",
            duration(self.seconds),
            in_percent(self.share)
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Heat {
    pub(crate) throttling: Throttling,
    pub(crate) harm: Harm,
    pub(crate) kind: HeatKind,
    /// While it showed.
    pub(crate) clock_mhz: Option<f64>,
    pub(crate) usual_clock: Option<UsualClock>,
    pub(crate) hottest_c: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum HeatKind {
    Slowed,
    /// It kept its clock all the same.
    Harmless,
    /// The flag also shows at idle on a cool card, so it says little.
    Doubtful,
}

/// What a hot GPU's clock is held against, in MHz.
#[derive(Clone, Copy, Debug)]
pub(crate) enum UsualClock {
    OfPeers(f64),
    OwnWhenCool(f64),
    /// Few GPUs reach it under load, so it only bounds the loss.
    Top(f64),
}

impl UsualClock {
    pub(crate) fn mhz(self) -> f64 {
        match self {
            UsualClock::OfPeers(mhz) | UsualClock::OwnWhenCool(mhz) | UsualClock::Top(mhz) => mhz,
        }
    }
}

impl Heat {
    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let throttling = self.throttling.in_words(calendar);
        let clocks = clause(": ", self.clocks());
        let hottest = self.hottest_c.map(|celsius| format!("{celsius} °C"));
        let evidence = format!("{throttling}{clocks}{}", clause(", at up to ", hottest));
        match self.kind {
            HeatKind::Slowed => format!(
                "{gpu} was slowed by heat {evidence}. {} Check its cooling, or lower its power \
                 limit.",
                self.harm.sentence()
            ),
            HeatKind::Harmless => format!(
                "{gpu} was at its thermal limit {evidence}. No clock was seen to be lost, but \
                 check its cooling."
            ),
            HeatKind::Doubtful => format!(
                "{gpu} had its thermal flag set {evidence}. The flag also shows while it is idle \
                 and cool, as on many laptops, so it does not prove heat."
            ),
        }
    }

    fn clocks(&self) -> Option<String> {
        let against = match self.usual_clock {
            Some(UsualClock::OfPeers(peers)) => format!(" against its peers' {peers:.0}"),
            Some(UsualClock::OwnWhenCool(own)) => format!(" against {own:.0} otherwise"),
            Some(UsualClock::Top(top)) => format!(" of its top {top:.0}"),
            None => String::new(),
        };
        Some(format!("{:.0} MHz{against}", self.clock_mhz?))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct HardwareSlowdown {
    pub(crate) throttling: Throttling,
}

impl HardwareSlowdown {
    /// It halves the clock or worse, so all of that time may be lost.
    pub(super) fn harm(&self) -> Harm {
        Harm(self.throttling.share)
    }

    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        format!(
            "{gpu} was slowed by its hardware or a power brake {}, which halves its clock or \
             worse. Check its power supply and cables.",
            self.throttling.in_words(calendar)
        )
    }
}

/// The lowest and the highest of some power limits.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LimitRange {
    pub(crate) lowest_mw: f64,
    pub(crate) highest_mw: f64,
}

impl LimitRange {
    pub(crate) fn widen(range: &mut Option<LimitRange>, limit_mw: f64) {
        let range = range.get_or_insert(LimitRange {
            lowest_mw: limit_mw,
            highest_mw: limit_mw,
        });
        range.lowest_mw = range.lowest_mw.min(limit_mw);
        range.highest_mw = range.highest_mw.max(limit_mw);
    }

    fn in_words(self) -> String {
        let (lowest, highest) = (watts(self.lowest_mw), watts(self.highest_mw));
        if lowest == highest {
            return lowest;
        }
        format!("{lowest} to {highest}")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct PowerCap {
    /// The driver said so. Otherwise only its power was near the limit.
    pub(crate) is_flagged: bool,
    /// Those that were in force while it was capped.
    pub(crate) limits: Option<LimitRange>,
    pub(crate) seconds: f64,
    /// Of its time under load.
    pub(crate) share: f64,
}

impl PowerCap {
    pub(super) fn message(&self, gpu: &str) -> String {
        let verb = if self.is_flagged {
            "was held by"
        } else {
            "drew all of"
        };
        let limit = clause(" of ", self.limits.map(LimitRange::in_words));
        format!(
            "{gpu} {verb} its power limit{limit} for {} ({} of its work). That is normal under \
             heavy load; compare only with runs at the same limit.",
            duration(self.seconds),
            percent(self.share),
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct LimitMoved {
    /// The first move.
    pub(crate) from_mw: f64,
    pub(crate) to_mw: f64,
    pub(crate) time: f64,
    pub(crate) range: LimitRange,
    pub(crate) kind: MoveKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum MoveKind {
    /// The work ran under several limits, and one of them mattered.
    Felt,
    /// No limit was ever near what it drew.
    Unfelt,
    /// All the work ran under one of them.
    AtRest,
    /// The firmware moves it with the load.
    Dynamic,
}

impl LimitMoved {
    pub(super) fn message(&self, gpu: &str, calendar: Calendar) -> String {
        let first_move = format!(
            "{gpu} had its power limit moved from {} to {} at {}",
            watts(self.from_mw),
            watts(self.to_mw),
            calendar.at(self.time),
        );
        match self.kind {
            MoveKind::Felt => {
                format!(
                    "{first_move}. Find what changes it, or judge one side with --from or --to."
                )
            }
            MoveKind::Unfelt => format!("{first_move}, but never came near it under load."),
            MoveKind::AtRest => format!("{first_move}, but did all its work under one limit."),
            MoveKind::Dynamic => format!(
                "{gpu} had a power limit that varied from {}, as Dynamic Boost does on laptops. \
                 Expect results to vary with it.",
                self.range.in_words()
            ),
        }
    }
}

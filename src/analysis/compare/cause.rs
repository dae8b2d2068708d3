//! One way in which the machines differed, with bounds on what it can have done.

use super::sides::Side;

/// By what factor the machine slowed B against A, as its logarithm, so that causes add up.
/// Negative if it slowed A. An end is infinite where nothing bounds it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Slowdown {
    pub(super) low: f64,
    pub(super) high: f64,
}

impl Slowdown {
    pub(super) const NONE: Slowdown = Slowdown::either_way(0.0);
    pub(super) const UNKNOWN: Slowdown = Slowdown::either_way(f64::INFINITY);

    pub(super) const fn either_way(most: f64) -> Slowdown {
        Slowdown {
            low: -most,
            high: most,
        }
    }

    pub(super) fn of(side: Side, least: f64, most: f64) -> Slowdown {
        let of_b = Slowdown {
            low: least,
            high: most,
        };
        match side {
            Side::A => of_b.reversed(),
            Side::B => of_b,
        }
    }

    /// For what can have taken up to `share` of a side's time.
    pub(super) fn taking_up_to(side: Side, share: f64) -> Slowdown {
        Slowdown::of(side, 0.0, -(-share.min(1.0)).ln_1p())
    }

    pub(super) fn reversed(self) -> Slowdown {
        Slowdown {
            low: -self.high,
            high: -self.low,
        }
    }

    pub(super) fn plus(self, other: Slowdown) -> Slowdown {
        Slowdown {
            low: self.low + other.low,
            high: self.high + other.high,
        }
    }

    /// The narrowest that holds both.
    pub(super) fn or(self, other: Slowdown) -> Slowdown {
        Slowdown {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
        }
    }

    pub(super) fn largest(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// The end that is nearest to none.
    pub(super) fn surest(self) -> f64 {
        self.low.max(0.0) + self.high.min(0.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    /// B's clock against A's.
    LowerClock,
    HigherClock,
    /// Something else that was seen to slow one side.
    Trouble,
    /// Another model, or another number of them.
    OtherGpus,
    /// A setting of unknown effect.
    Setting,
    /// Something that was not watched.
    BlindSpot,
}

#[derive(Clone, Debug)]
pub(super) struct Cause {
    pub(super) origin: Origin,
    pub(super) slowdown: Slowdown,
    /// What was seen.
    pub(super) sentence: String,
}

impl Cause {
    pub(super) fn new(origin: Origin, slowdown: Slowdown, sentence: String) -> Cause {
        Cause {
            origin,
            slowdown,
            sentence,
        }
    }

    /// It is likely enough to matter that equal speeds beside it are no proof of equal code.
    pub(super) fn can_hide_a_loss(&self) -> bool {
        !matches!(self.origin, Origin::Setting | Origin::BlindSpot)
    }
}

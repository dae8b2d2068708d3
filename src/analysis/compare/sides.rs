//! The two sides of a comparison.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::analysis::result::Analysis;

/// The repeats of one side that count. There is at least one.
pub(crate) type Runs<'a> = &'a [&'a Analysis];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Side {
    /// The baseline.
    A,
    B,
}

impl Side {
    pub(crate) const BOTH: [Side; 2] = [Side::A, Side::B];

    pub(super) fn other(self) -> Side {
        match self {
            Side::A => Side::B,
            Side::B => Side::A,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Side::A => "A",
            Side::B => "B",
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

/// One thing of each side.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sides<T> {
    pub(crate) a: T,
    pub(crate) b: T,
}

impl<T> Sides<T> {
    pub(crate) fn of(&self, side: Side) -> &T {
        match side {
            Side::A => &self.a,
            Side::B => &self.b,
        }
    }

    pub(super) fn of_mut(&mut self, side: Side) -> &mut T {
        match side {
            Side::A => &mut self.a,
            Side::B => &mut self.b,
        }
    }

    pub(crate) fn map<'a, U>(&'a self, each: impl Fn(&'a T) -> U) -> Sides<U> {
        Sides {
            a: each(&self.a),
            b: each(&self.b),
        }
    }
}

impl<T> Sides<Option<T>> {
    pub(crate) fn both(self) -> Option<Sides<T>> {
        Some(Sides {
            a: self.a?,
            b: self.b?,
        })
    }
}

impl Sides<f64> {
    pub(super) fn higher(self) -> Side {
        if self.b > self.a { Side::B } else { Side::A }
    }

    pub(super) fn lower(self) -> Side {
        self.higher().other()
    }
}

/// As a list: A, then B.
impl<T: Serialize> Serialize for Sides<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [&self.a, &self.b].serialize(serializer)
    }
}

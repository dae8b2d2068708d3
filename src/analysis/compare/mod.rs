//! What changed between two sets of runs, and how much of it was the code.
//!
//! 1. `spoiled` sets aside the repeats that the machine spoiled.
//! 2. `measures` reads the numbers off the rest, and `changes` sets the sides' beside each other,
//!    with their `noise`.
//! 3. `machines` gathers how the machines differed, from `causes` and `clock`. Each cause bounds
//!    what it can have cost.
//! 4. `weighing` takes that from each change, which leaves the code's share and an answer.
//! 5. `outcomes` makes one conclusion of the `deciding` answers, and `reasons` puts it into words.

mod alike;
mod cause;
mod causes;
mod changes;
mod clock;
mod comparison;
mod conclusion;
mod deciding;
mod doubts;
mod machines;
mod meaning;
mod measure_id;
mod measures;
mod noise;
mod outcomes;
mod own_numbers;
mod phrases;
mod reasons;
pub(crate) mod rounds;
mod score;
mod settings;
mod sides;
mod spoiled;
mod step;
mod suite;
mod terms;
mod weighing;
mod work_done;

pub use self::changes::Change;
pub use self::comparison::Comparison;
pub use self::conclusion::Conclusion;
pub use self::meaning::Better;
pub use self::terms::Compare;

pub(crate) use self::comparison::Repeated;
pub(crate) use self::conclusion::FailOn;
pub(crate) use self::doubts::was_stopped;
pub(crate) use self::meaning::{Kind, Meaning};
pub(crate) use self::measure_id::MeasureId;
pub(crate) use self::noise::Interval;
pub(crate) use self::own_numbers::{Outcome, leading_outcomes, outcomes_named};
pub(crate) use self::score::{Figures, Listed, RunFigures, Score, listed_measures};
pub(crate) use self::settings::hardware_of;
pub(crate) use self::sides::{Side, Sides};
pub(crate) use self::spoiled::spoiler;
pub(crate) use self::step::Step;
pub(crate) use self::suite::{Benchmarks, Suite};
pub(crate) use self::terms::Direction;

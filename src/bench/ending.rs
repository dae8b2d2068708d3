//! Why a bench stopped.

/// Of one variant, before the bench gives up.
pub(crate) const MOST_SPOILED_IN_A_ROW: u32 = 5;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ending {
    /// More runs would not change the answer.
    Clear,
    /// It made the number of runs that was asked for.
    RunsDone,
    OutOfRuns,
    OutOfTime,
    Halted(Halt),
}

/// What ends a bench before its time.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Halt {
    /// A run could not be made or read, for this reason.
    Failed(String),
    /// With the last finding's message.
    Spoiled {
        variant: String,
        finding: String,
    },
    Interrupted {
        signal: i32,
    },
}

impl Ending {
    /// Frozen: scripts read it.
    pub(super) fn name(&self) -> &'static str {
        match self {
            Ending::Clear => "clear",
            Ending::RunsDone => "runs",
            Ending::OutOfRuns => "max-runs",
            Ending::OutOfTime => "max-time",
            Ending::Halted(Halt::Failed(_)) => "failed",
            Ending::Halted(Halt::Spoiled { .. }) => "spoiled",
            Ending::Halted(Halt::Interrupted { .. }) => "interrupted",
        }
    }
}

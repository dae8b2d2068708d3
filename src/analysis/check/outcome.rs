//! What a check comes to.

/// The answer of a check, or of one of its cases. From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Answer {
    /// Nothing stands against the run.
    Passed,
    /// A rule that lacked its readings, and was not named to fail on. It is never the answer of the whole check.
    Skipped,
    /// Too little was seen.
    CannotTell,
    /// Something that was asked for does not hold.
    Failed,
}

/// What a [`Check`](super::Check) comes to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckOutcome {
    /// The worst of the cases that were not skipped.
    pub answer: Answer,
    /// One for each rule and each requirement, as in `check --junit`.
    pub cases: Vec<CheckCase>,
}

/// One thing that was checked.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CheckCase {
    /// A rule's id, a requirement, `expect-gpus` or `evidence`.
    pub name: String,
    /// How it came out.
    pub answer: Answer,
    /// Why. Empty only if it passed.
    pub messages: Vec<String>,
}

impl CheckOutcome {
    pub(super) fn of(cases: Vec<CheckCase>) -> CheckOutcome {
        let mut answer = Answer::Passed;
        for case in &cases {
            if case.answer != Answer::Skipped {
                answer = answer.max(case.answer);
            }
        }
        CheckOutcome { answer, cases }
    }
}

impl CheckCase {
    /// It has passed if there is nothing to say.
    pub(super) fn passed_unless(name: &str, otherwise: Answer, messages: Vec<String>) -> CheckCase {
        let answer = if messages.is_empty() {
            Answer::Passed
        } else {
            otherwise
        };
        CheckCase {
            name: name.to_owned(),
            answer,
            messages,
        }
    }
}

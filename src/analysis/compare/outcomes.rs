//! Weighs every outcome, and finds the one that gives the conclusion.

use super::changes::Change;
use super::conclusion::Conclusion;
use super::machines::Machines;
use super::measure_id::MeasureId;
use super::weighing::{Answer, ROOM, Weighed, weigh};

pub(super) struct Outcome<'a> {
    pub(super) change: &'a Change,
    pub(super) weighed: Weighed,
    /// It is too noisy to call the same, and too slight to hold up the conclusion.
    pub(super) is_waived: bool,
}

/// Those that decide, the one that matters most first.
pub(super) struct Outcomes<'a> {
    pub(super) all: Vec<Outcome<'a>>,
}

impl Outcome<'_> {
    pub(super) fn conclusion(&self) -> Conclusion {
        match self.weighed.answer {
            _ if self.is_waived => Conclusion::Same,
            Answer::Same => Conclusion::Same,
            Answer::Machine => Conclusion::Machine,
            Answer::Workload => Conclusion::Workload,
            Answer::TooNoisy | Answer::CannotSplit | Answer::MayHideLoss => Conclusion::Unclear,
        }
    }

    pub(super) fn is_regression(&self) -> bool {
        self.conclusion() == Conclusion::Workload && !self.weighed.is_gain
    }

    /// Between the conclusions' own steps: a doubt that can be no loss gives way to a gain.
    fn urgency(&self) -> u8 {
        if self.conclusion() == Conclusion::Unclear && !self.weighed.may_be_loss {
            return 2 * Conclusion::Machine.urgency(false) + 1;
        }
        2 * self.conclusion().urgency(self.is_regression())
    }
}

impl<'a> Outcomes<'a> {
    pub(super) fn weigh(
        changes: &'a [Change],
        deciding: &[usize],
        machines: &Machines,
        tolerance: f64,
    ) -> Outcomes<'a> {
        let deciding = Vec::from_iter(deciding.iter().map(|&index| &changes[index]));
        let has_own_speed = deciding
            .iter()
            .any(|change| change.id != MeasureId::Duration && change.meaning.kind.is_speed());
        let run_s = changes
            .iter()
            .find(|change| change.id == MeasureId::Duration && change.phase.is_none())
            .map_or(0.0, |change| change.a_value);

        let mut all = Vec::new();
        for (rank, &change) in deciding.iter().enumerate() {
            // Where a job reports its own speed, a time that held is likely one that it chose.
            let is_fixed = change.id == MeasureId::Duration && !change.significant && has_own_speed;
            let weighed = weigh(change, machines, tolerance, is_fixed);
            let is_waived = rank > 0 && is_slight(change, weighed.answer, tolerance, run_s);
            all.push(Outcome {
                change,
                weighed,
                is_waived,
            });
        }
        Outcomes { all }
    }

    /// With its place among them. `None` if there is nothing to compare.
    pub(super) fn lead(&self) -> Option<(usize, &Outcome<'a>)> {
        let ranked = self.all.iter().enumerate();
        // Of equals, `max_by_key` takes the last.
        ranked.rev().max_by_key(|(_, outcome)| outcome.urgency())
    }
}

/// For an outcome other than the one that matters most.
fn is_slight(change: &Change, answer: Answer, tolerance: f64, run_s: f64) -> bool {
    if answer == Answer::Same {
        return false;
    }
    if change.id != MeasureId::Duration {
        // Such as a loss, whose spread is the curve itself.
        return answer == Answer::TooNoisy && !change.significant && change.better.is_none();
    }
    let most_s = (change.share.abs() + change.doubt) * change.a_value;
    let is_little = change.share.abs() <= tolerance || most_s < run_s * tolerance * ROOM;
    !change.is_past_resolution || (answer == Answer::TooNoisy && is_little)
}

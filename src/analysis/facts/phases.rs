//! The phases of the whole job: repeats, ranks and reported numbers, added up by name.

use std::collections::BTreeMap;

use super::observation::Observation;
use super::phase::{Phase, Repeat, Reported};
use super::work::WorkDone;
use crate::align::{Outline, PhaseId, PhaseNames};
use crate::analysis::result::{Pace, PhaseSummary};
use crate::format::Mark;

/// Counts and results, over all phases.
const MOST_NUMBERS: usize = 20_000;
/// In one phase. Past that, all are taken to be.
const MOST_SHORT_COUNTS: usize = 100;
const LONGEST_KEY_BYTES: usize = 1000;

#[derive(Clone, Default)]
pub(crate) struct Phases {
    /// By id.
    all: Vec<Phase>,
    numbers: NumberBudget,
    /// Of some run, and it is not known from which phase.
    has_lost_marks: bool,
}

#[derive(Clone, Default)]
struct NumberBudget {
    used: usize,
    has_refused: bool,
}

impl NumberBudget {
    /// Adds the key if it is new and there is room.
    fn entry<'a>(
        &mut self,
        numbers: &'a mut BTreeMap<String, Reported>,
        key: &str,
    ) -> Option<&'a mut Reported> {
        if !numbers.contains_key(key) {
            if self.used == MOST_NUMBERS || key.len() > LONGEST_KEY_BYTES {
                self.has_refused = true;
                return None;
            }
            self.used += 1;
            numbers.insert(key.to_owned(), Reported::default());
        }
        numbers.get_mut(key)
    }
}

/// Adds the phases up to `id` if they are new.
fn phase_mut(all: &mut Vec<Phase>, id: PhaseId) -> &mut Phase {
    if id.index() >= all.len() {
        all.resize_with(id.index() + 1, Phase::default);
    }
    &mut all[id.index()]
}

impl Phases {
    /// Says that some of its time is out of view.
    pub(crate) fn cut(&mut self, id: PhaseId) {
        phase_mut(&mut self.all, id).is_cut = true;
    }

    pub(crate) fn lose_marks(&mut self) {
        self.has_lost_marks = true;
    }

    pub(crate) fn has_lost_marks(&self) -> bool {
        self.has_lost_marks
    }

    /// Says that one count lacks a mark.
    pub(crate) fn shorten_count(&mut self, id: PhaseId, key: &str) {
        let short_counts = &mut phase_mut(&mut self.all, id).short_counts;
        if short_counts.len() < MOST_SHORT_COUNTS {
            short_counts.insert(key.to_owned());
        } else {
            self.has_lost_marks = true;
        }
    }

    pub(crate) fn add_numbers(&mut self, id: PhaseId, mark: &Mark) {
        let phase = phase_mut(&mut self.all, id);
        if !mark.counts.is_empty() {
            phase.count_marks += 1;
        }
        for (key, &amount) in &mark.counts {
            if let Some(count) = self.numbers.entry(&mut phase.counts, key) {
                count.value += amount;
                count.marks.add(amount);
            }
        }
        for (key, &value) in &mark.results {
            if let Some(result) = self.numbers.entry(&mut phase.results, key) {
                result.value = value;
                result.marks.add(value);
            }
        }
    }

    pub(crate) fn add_gauges(&mut self, observation: &Observation) {
        phase_mut(&mut self.all, observation.phase).add_gauges(observation);
    }

    pub(crate) fn add_repeat(&mut self, repeat: &Repeat) {
        phase_mut(&mut self.all, repeat.phase).add_repeat(repeat);
    }

    /// Closes the run before, if there was one.
    pub(crate) fn start_run(&mut self, is_beside_earlier: bool) {
        for phase in &mut self.all {
            phase.end_run(is_beside_earlier);
        }
    }

    /// Over all of them, which is the whole window.
    pub(crate) fn pace(&self) -> Option<Pace> {
        let mut work = WorkDone::default();
        for phase in &self.all {
            work.merge(&phase.work);
        }
        work.pace()
    }

    pub(crate) fn has_counts(&self) -> bool {
        self.all.iter().any(|phase| !phase.counts.is_empty())
    }

    pub(crate) fn has_dropped_numbers(&self) -> bool {
        self.numbers.has_refused
    }

    /// The names of those whose counts cannot be turned into rates.
    pub(crate) fn without_rates<'a>(&self, names: &'a PhaseNames) -> Vec<&'a str> {
        let mut lacking = Vec::new();
        for (id, phase) in names.ids().zip(&self.all) {
            if !phase.counts.is_empty() && !phase.has_rates() {
                lacking.push(names.name(id));
            }
        }
        lacking
    }

    /// `energy_j` is the window's total.
    pub(crate) fn summaries(
        mut self,
        outline: &Outline,
        energy_j: Option<f64>,
    ) -> Vec<PhaseSummary> {
        self.start_run(false);
        if outline.selected_phase.is_none() {
            self.give_unmarked_the_rest(energy_j.unwrap_or(0.0));
        }
        let has_marks = outline.phases.has_marks() || self.numbers.used > 0;
        let mut summaries = Vec::new();
        for id in outline.phases.ids() {
            let name = outline.phases.name(id);
            let phase = phase_mut(&mut self.all, id);
            let is_listed = match &outline.selected_phase {
                Some(selected) => selected == name,
                None => has_marks && phase.has_content(),
            };
            if is_listed {
                let mut summary = phase.summary(name, energy_j.is_some());
                summary.drop_rates(|_| self.has_lost_marks);
                summaries.push(summary);
            }
        }
        summaries
    }

    /// What no named phase used was used unmarked.
    fn give_unmarked_the_rest(&mut self, total_j: f64) {
        let named_j: f64 = self.all.iter().skip(1).map(|phase| phase.joules).sum();
        phase_mut(&mut self.all, PhaseId::UNMARKED).joules = (total_j - named_j).max(0.0);
    }
}

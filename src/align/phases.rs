//! The names of the job's phases.

use std::collections::HashMap;

use crate::format::UNMARKED_NAME;
use crate::text::shorten;

/// Names past the first `MOST_NAMES` all become this one.
const OVERFLOW_NAME: &str = "other";
const MOST_NAMES: usize = 1000;
const LONGEST_NAME: usize = 200;

/// Phases are numbered in the order in which they were first named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct PhaseId(usize);

impl PhaseId {
    /// The time before the first mark.
    pub(crate) const UNMARKED: PhaseId = PhaseId(0);

    pub(crate) fn index(self) -> usize {
        self.0
    }
}

#[derive(Clone)]
struct Entry {
    name: String,
    /// Some mark named it, in or out of the window. `--phase` alone does not.
    is_marked: bool,
}

#[derive(Clone)]
pub(crate) struct PhaseNames {
    entries: Vec<Entry>,
    ids: HashMap<String, PhaseId>,
}

impl PhaseNames {
    pub(super) fn new() -> PhaseNames {
        let mut names = PhaseNames {
            entries: Vec::new(),
            ids: HashMap::new(),
        };
        names.id(UNMARKED_NAME);
        names
    }

    pub(super) fn id(&mut self, name: &str) -> PhaseId {
        if let Some(&id) = self.ids.get(name) {
            return id;
        }
        let name = if self.entries.len() > MOST_NAMES {
            OVERFLOW_NAME.to_owned()
        } else {
            shorten(name, LONGEST_NAME)
        };
        if let Some(&id) = self.ids.get(&name) {
            return id;
        }
        let id = PhaseId(self.entries.len());
        self.ids.insert(name.clone(), id);
        self.entries.push(Entry {
            name,
            is_marked: false,
        });
        id
    }

    /// Notes that a mark began this phase.
    pub(super) fn mark(&mut self, name: &str) -> PhaseId {
        let id = self.id(name);
        self.entries[id.0].is_marked = true;
        id
    }

    /// The names that `--phase` can take.
    pub(super) fn choices(&self) -> Vec<&str> {
        let mut choices = vec![UNMARKED_NAME];
        for entry in &self.entries[1..] {
            if entry.is_marked {
                choices.push(&entry.name);
            }
        }
        choices
    }

    pub(crate) fn name(&self, id: PhaseId) -> &str {
        &self.entries[id.0].name
    }

    pub(crate) fn ids(&self) -> impl Iterator<Item = PhaseId> {
        (0..self.entries.len()).map(PhaseId)
    }

    pub(crate) fn has_marks(&self) -> bool {
        self.entries.iter().any(|entry| entry.is_marked)
    }
}

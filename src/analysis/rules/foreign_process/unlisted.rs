//! Memory in use that no listed process explains. In a container, that is how a neighbour looks.

use crate::align::Stretch;
use crate::analysis::facts::Seen;
use crate::analysis::findings::Level;
use crate::analysis::findings::usage::UnlistedMemory;
use crate::analysis::rules::rule::ProcessList;
use crate::format::{Metric, Owner};

/// The driver takes a moment to free the memory of a process that has ended.
const LASTING_S: f64 = 2.0;

/// Of one GPU.
#[derive(Clone, Default)]
pub(super) struct Unlisted {
    /// Any amount beyond the driver's own.
    some: Watch,
    /// The share that makes a listed process suspect.
    much: Watch,
}

#[derive(Clone, Default)]
struct Watch {
    lists_in_window: u64,
    current: Option<Spell>,
    /// Of those that lasted and have ended.
    worst: Option<Spell>,
}

/// What one list leaves unexplained.
#[derive(Clone, Copy)]
struct Sighting {
    bytes: f64,
    share: f64,
    /// Nothing of ours has been on the GPU yet.
    precedes_ours: bool,
}

/// Lists in a row that all left memory unexplained.
#[derive(Clone, Copy, Default)]
struct Spell {
    /// Nothing of ours had been on the GPU when it began, so the memory is not ours.
    precedes_ours: bool,
    // The rest are of the window alone.
    /// The GPU was busy while nothing at all was listed.
    worked_alone: bool,
    lists: u64,
    seen: Seen,
    meets_ours: bool,
    bytes: f64,
    share: f64,
}

/// What is known of the job around a GPU.
pub(super) struct Surroundings {
    /// The driver hides the processes of other containers.
    pub(super) is_contained: bool,
    /// A process of ours was listed on some GPU of this host.
    pub(super) shows_ours: bool,
}

pub(super) struct Holding {
    /// `None` if it is not worth a finding, though it makes the list doubtful.
    pub(super) level: Option<Level>,
    pub(super) seen: Seen,
    pub(super) evidence: UnlistedMemory,
}

impl Unlisted {
    /// `has_had_ours` includes this list.
    pub(super) fn follow(&mut self, list: &ProcessList, has_had_ours: bool, much_share: f64) {
        let sample = list.observation.sample;
        let sighting = sample.unlisted_memory_bytes().map(|bytes| {
            let share = match sample.get(Metric::MemoryTotal) {
                Some(total) if total > 0.0 => bytes / total,
                _ => 0.0,
            };
            Sighting {
                bytes,
                share,
                precedes_ours: !has_had_ours,
            }
        });
        self.some.follow(sighting, list);
        self.much.follow(
            sighting.filter(|sighting| sighting.share >= much_share),
            list,
        );
    }

    pub(super) fn judge(&self, around: &Surroundings) -> Option<Holding> {
        let much = self.much.worst_spell();
        let spell = much.or(self.some.worst_spell())?;
        let is_somebody_elses = around.is_contained || spell.precedes_ours;
        let hides_ours = around.is_contained && !around.shows_ours;
        let could_meet_ours = spell.meets_ours || hides_ours;
        let could_harm = much.is_some() || spell.worked_alone;
        let level = if is_somebody_elses && could_meet_ours && could_harm {
            Some(Level::Suspect)
        } else if around.is_contained || (spell.meets_ours && much.is_some()) {
            Some(Level::Info)
        } else {
            None
        };
        let evidence = UnlistedMemory {
            bytes: spell.bytes,
            share: spell.share,
            worked_alone: spell.worked_alone,
            precedes_ours: spell.precedes_ours,
            is_contained: around.is_contained,
        };
        Some(Holding {
            level,
            seen: spell.seen,
            evidence,
        })
    }
}

impl Watch {
    fn follow(&mut self, sighting: Option<Sighting>, list: &ProcessList) {
        if list.is_in_window {
            self.lists_in_window += 1;
        }
        let Some(sighting) = sighting else {
            if self.current.as_ref().is_some_and(Spell::has_lasted) {
                self.worst = worse(self.worst, self.current);
            }
            self.current = None;
            return;
        };
        let spell = self.current.get_or_insert(Spell {
            precedes_ours: sighting.precedes_ours,
            ..Spell::default()
        });
        if list.is_in_window {
            spell.add(sighting, list);
        }
    }

    /// A window too short for a spell to last is judged by all of its lists.
    fn worst_spell(&self) -> Option<Spell> {
        let fills_window = |spell: &Spell| spell.lists > 0 && spell.lists == self.lists_in_window;
        let current = self
            .current
            .filter(|spell| spell.has_lasted() || fills_window(spell));
        worse(self.worst, current)
    }
}

impl Spell {
    fn add(&mut self, sighting: Sighting, list: &ProcessList) {
        let processes = list.processes();
        self.worked_alone |=
            sighting.precedes_ours && processes.is_empty() && list.observation.is_busy();
        self.meets_ours |= processes
            .iter()
            .any(|process| process.owner != Owner::Foreign);
        self.lists += 1;
        self.seen.include(Stretch::instant(list.stretch().to));
        self.bytes = self.bytes.max(sighting.bytes);
        self.share = self.share.max(sighting.share);
    }

    fn has_lasted(&self) -> bool {
        self.seen
            .stretch()
            .is_some_and(|stretch| stretch.seconds() >= LASTING_S)
    }
}

/// One that met the job, then one that is surely not ours, then the larger.
fn worse(first: Option<Spell>, second: Option<Spell>) -> Option<Spell> {
    let spells = [first, second].into_iter().flatten();
    spells.max_by_key(|spell| (spell.meets_ours, spell.precedes_ours, spell.bytes as u64))
}

//! One process that some recorder did not own, and what it did on one GPU.

use crate::align::Stretch;
use crate::analysis::facts::Seen;
use crate::analysis::findings::usage::{Contact, Deed};
use crate::analysis::findings::{Harm, Level};
use crate::analysis::thresholds::Thresholds;
use crate::format::GpuProcess;
use crate::text::shorten;

const LONGEST_LABEL: usize = 80;

/// The rule's thresholds.
#[derive(Clone)]
pub(super) struct Limits {
    pub(super) computing_pct: f64,
    pub(super) memory_share: f64,
    /// Of the GPU's time under load.
    pub(super) brief_share: f64,
    pub(super) brief_s: f64,
    pub(super) thresholds: Thresholds,
}

/// What is known of the GPU that it was on.
pub(super) struct Scene {
    pub(super) ours_seen: Seen,
    /// By MIG.
    pub(super) is_partitioned: bool,
    /// The driver gives utilization by process.
    pub(super) has_utilization: bool,
    pub(super) loaded_s: f64,
}

pub(super) struct Charge {
    pub(super) deed: Deed,
    pub(super) contact: Contact,
    pub(super) level: Level,
}

impl Scene {
    /// `if_reached` is the level of a deed that reached the job.
    fn charge(&self, deed: Deed, seen: Seen, if_reached: Level) -> Charge {
        let contact = if self.is_partitioned {
            Contact::InAnotherMigInstance
        } else if seen.meets(self.ours_seen) {
            Contact::BesideOurs
        } else {
            Contact::AtAnotherTime
        };
        let level = if contact == Contact::BesideOurs {
            if_reached
        } else {
            Level::Info
        };
        Charge {
            deed,
            contact,
            level,
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Neighbour {
    pub(super) label: String,
    seen: Seen,
    /// The most that it held.
    memory_bytes: f64,
    memory_share: f64,
    computing: Seen,
    pub(super) computing_s: f64,
    busiest_pct: u32,
    /// The GPU was busy while it alone was there, before any of ours.
    pub(super) worked_alone: bool,
}

impl Neighbour {
    pub(super) fn new(process: &GpuProcess) -> Neighbour {
        Neighbour {
            label: shorten(&process.label(), LONGEST_LABEL),
            ..Neighbour::default()
        }
    }

    pub(super) fn watch(
        &mut self,
        process: &GpuProcess,
        stretch: Stretch,
        memory_total: Option<f64>,
        limits: &Limits,
    ) {
        // Several runs may have seen the same moment.
        let is_new_time = self
            .seen
            .last()
            .is_none_or(|last| stretch.from >= last - stretch.seconds() / 2.0);
        self.seen.include(stretch);
        if let Some(held) = process.memory_bytes {
            self.memory_bytes = self.memory_bytes.max(held as f64);
        }
        if let Some(total) = memory_total {
            self.memory_share = self.memory_bytes / total;
        }
        if is_new_time
            && let Some(percent) = process.utilization_pct
            && f64::from(percent) >= limits.computing_pct
        {
            self.computing.include(stretch);
            self.computing_s += stretch.seconds();
            self.busiest_pct = self.busiest_pct.max(percent);
        }
    }

    /// A second of computing weighs as much as all of the memory.
    pub(super) fn importance(&self) -> f64 {
        self.computing_s + self.memory_share
    }

    /// When it computed, or if it never did, when it was there.
    pub(super) fn when(&self) -> Seen {
        if self.computing.stretch().is_some() {
            self.computing
        } else {
            self.seen
        }
    }

    pub(super) fn worst_charge(&self, scene: &Scene, limits: &Limits) -> Option<Charge> {
        let mut charges = Vec::new();
        if self.worked_alone && !scene.has_utilization {
            charges.push(scene.charge(Deed::WorkedAlone, self.seen, Level::Suspect));
        }
        if self.memory_share >= limits.memory_share {
            let deed = Deed::Held {
                bytes: self.memory_bytes,
                share: self.memory_share,
            };
            charges.push(scene.charge(deed, self.seen, Level::Suspect));
        }
        if self.computing_s > 0.0 {
            // A desktop that redraws now and then is no benchmark's rival.
            let is_brief = self.computing_s < scene.loaded_s * limits.brief_share
                && self.computing_s < limits.brief_s;
            // While it computes, ours may get no turn at all.
            let harm = Harm::of(self.computing_s, scene.loaded_s);
            let level = if is_brief {
                harm.level_up_to_suspect(&limits.thresholds)
            } else {
                harm.level(&limits.thresholds)
            };
            let deed = Deed::Computed {
                seconds: self.computing_s,
                since: self.computing.first(),
                busiest_pct: self.busiest_pct,
                harm,
            };
            charges.push(scene.charge(deed, self.computing, level));
        }
        // Of equal levels this gives the last, which says most.
        charges.into_iter().max_by_key(|charge| charge.level)
    }
}

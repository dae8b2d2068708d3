//! Who was on one GPU.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::neighbour::{Limits, Neighbour, Scene};
use super::unlisted::Unlisted;
use crate::align::HostId;
use crate::analysis::facts::{Gpu, Seen};
use crate::analysis::findings::usage::Stranger;
use crate::analysis::findings::{GpuEvidence, Level};
use crate::analysis::rules::rule::ProcessList;
use crate::format::{GpuProcess, Owner, ProcessKind};

const MOST_NEIGHBOURS: usize = 32;
/// So that a week of short processes costs no memory. At this many, the older half is forgotten.
const MOST_OURS: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pid {
    pub(super) host: HostId,
    pid: u32,
}

#[derive(Clone, Default)]
pub(super) struct Users {
    pub(super) was_listed: bool,
    /// And not only before the command started.
    pub(super) was_listed_in_window: bool,
    /// Those that some run owned, or could not rule out. The newest last.
    pub(super) ours: Vec<Pid>,
    /// When any of those was here.
    ours_seen: Seen,
    /// Those whose owner is not known yet. A container is claimed a moment after it is first seen.
    unknown: BTreeSet<u32>,
    has_more_unknown: bool,
    /// The driver gives utilization by process, so one without any is idle.
    has_utilization: bool,
    /// By pid.
    neighbours: BTreeMap<u32, Neighbour>,
    pub(super) unlisted: Unlisted,
}

/// What a GPU's finding could be.
pub(super) struct Sharing {
    pub(super) level: Level,
    pub(super) seen: Seen,
    pub(super) evidence: GpuEvidence,
}

impl Users {
    pub(super) fn follow(&mut self, list: &ProcessList, limits: &Limits) {
        self.was_listed = true;
        self.was_listed_in_window |= list.is_in_window && list.stretch().seconds() > 0.0;
        for process in list.processes() {
            self.has_utilization |= process.utilization_pct.is_some();
            if process.owner != Owner::Foreign {
                self.follow_ours(process, list);
            }
        }
        self.unlisted
            .follow(list, !self.ours.is_empty(), limits.memory_share);
        for process in list.processes() {
            if process.owner == Owner::Foreign && list.is_in_window {
                self.follow_neighbour(process, list, limits);
            }
        }
    }

    pub(super) fn has_unknown(&self) -> bool {
        self.has_more_unknown || !self.unknown.is_empty()
    }

    fn follow_ours(&mut self, process: &GpuProcess, list: &ProcessList) {
        let pid = Pid {
            host: list.host,
            pid: process.pid,
        };
        // From the newest, which it nearly always is.
        if !self.ours.iter().rev().any(|&known| known == pid) {
            if self.ours.len() == MOST_OURS {
                self.ours.drain(..MOST_OURS / 2);
            }
            self.ours.push(pid);
        }
        if process.owner == Owner::Own {
            self.unknown.remove(&process.pid);
        } else if self.unknown.len() < MOST_OURS {
            self.unknown.insert(process.pid);
        } else {
            self.has_more_unknown = true;
        }
        if list.is_in_window {
            self.ours_seen.include(list.stretch());
        }
    }

    fn follow_neighbour(&mut self, process: &GpuProcess, list: &ProcessList, limits: &Limits) {
        let mut stretch = list.stretch();
        if !self.neighbours.contains_key(&process.pid) {
            self.make_room();
            // A newcomer is not known to have been there since the last list.
            stretch = list.observation.stretch;
        }
        let neighbour = self
            .neighbours
            .entry(process.pid)
            .or_insert_with(|| Neighbour::new(process));
        neighbour.watch(process, stretch, list.observation.memory_total(), limits);

        let is_alone = self.ours.is_empty() && list.processes().len() == 1;
        let could_be_at_work =
            process.kind != ProcessKind::Graphics && process.utilization_pct.is_none();
        neighbour.worked_alone |= is_alone && could_be_at_work && list.observation.is_busy();
    }

    /// Forgets the neighbour that matters least, if there are too many.
    fn make_room(&mut self) {
        if self.neighbours.len() < MOST_NEIGHBOURS {
            return;
        }
        let least = self
            .neighbours
            .iter()
            .min_by(|(_, a), (_, b)| a.importance().total_cmp(&b.importance()));
        if let Some((&pid, _)) = least {
            self.neighbours.remove(&pid);
        }
    }

    /// By level, then by the time that it computed. `ours` is of the whole job.
    pub(super) fn worst_stranger(
        &self,
        gpu: &Gpu,
        ours: &HashSet<Pid>,
        limits: &Limits,
    ) -> Option<Sharing> {
        let scene = Scene {
            ours_seen: self.ours_seen,
            is_partitioned: gpu.device.gpu_mig_mode == Some(true),
            has_utilization: self.has_utilization,
            loaded_s: gpu.loaded_s,
        };
        let mut strangers = Vec::new();
        for (&pid, neighbour) in &self.neighbours {
            let is_ours = ours.contains(&Pid {
                host: gpu.host,
                pid,
            });
            if !is_ours && let Some(charge) = neighbour.worst_charge(&scene, limits) {
                strangers.push((neighbour, charge));
            }
        }
        strangers.sort_by(|(a, _), (b, _)| b.computing_s.total_cmp(&a.computing_s));
        strangers.sort_by_key(|(_, charge)| Reverse(charge.level));
        let (neighbour, charge) = strangers.first()?;
        Some(Sharing {
            level: charge.level,
            seen: neighbour.when(),
            evidence: GpuEvidence::Stranger(Stranger {
                process: neighbour.label.clone(),
                deed: charge.deed,
                contact: charge.contact,
                others: strangers.len() - 1,
            }),
        })
    }
}

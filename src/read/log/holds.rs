//! Throttling that a log gives as a share of the time, or as a counter that a sample has no key
//! for. It becomes flags and throttled time, as the recorder would have written them.

use crate::format::{Metric, Reasons, Sample};

/// A few limited cycles are routine: the counters keep them, the flags do not.
const LEAST_SHARE_OF_A_FLAG: f64 = 0.05;

/// How a column says for how long one cause held the clock down.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum HoldKind {
    /// Of the time since the last row.
    Percent,
    /// A running count of the firmware's cycles.
    Cycles,
    /// A running time in ms.
    Time,
}

#[derive(Clone, Copy)]
pub(super) struct Hold {
    /// Its place in the row, by which the next row's is found.
    pub(super) cell: usize,
    pub(super) reason: Reasons,
    pub(super) kind: HoldKind,
    pub(super) value: f64,
}

/// Those of one GPU on one row.
#[derive(Default)]
pub(super) struct Holds {
    pub(super) causes: Vec<Hold>,
    /// The count of all cycles, limited or not.
    pub(super) cycles: Option<f64>,
    /// The row has the driver's own flags.
    pub(super) has_mask: bool,
    /// The row can show the software's thermal slowdown, without which heat is not ruled out.
    pub(super) shows_software_heat: bool,
}

#[derive(Default)]
pub(super) struct HoldHistory {
    last: Holds,
    last_seconds: Option<f64>,
    power: Total,
    thermal: Total,
}

/// One of a sample's counters of throttled time, in ms.
#[derive(Default)]
struct Total {
    sum_ms: f64,
    /// The log's own counter for it, on the last row that had one.
    last_logged_ms: Option<f64>,
}

impl Holds {
    /// Some firmware copies the count of all cycles into the causes' counts.
    fn are_copied(&self) -> bool {
        let is_copy = |hold: &&Hold| hold.value > 0.0 && Some(hold.value) == self.cycles;
        self.causes.iter().filter(is_copy).count() >= 3
    }

    fn reasons(&self) -> Reasons {
        self.causes.iter().map(|hold| hold.reason).collect()
    }
}

impl HoldHistory {
    /// Writes what `holds` say into the sample of their row, which is at `seconds`.
    pub(super) fn follow(&mut self, holds: Holds, seconds: Option<f64>, sample: &mut Sample) {
        if holds.are_copied() {
            sample.gpu_throttle_reasons = None;
            return;
        }
        if holds.causes.is_empty() {
            self.last = holds;
            if self.thermal.last_logged_ms.is_some() {
                self.thermal.add(0.0, Metric::ThermalThrottle, sample);
            }
            return;
        }
        let elapsed_ms = match (self.last_seconds, seconds) {
            (Some(last), Some(now)) => Some((now - last).max(0.0) * 1e3),
            _ => None,
        };
        let shares = self.shares(&holds, elapsed_ms);
        flag(&shares, holds.has_mask, sample);

        let shown = holds.reasons();
        let is_measured = !shares.is_empty() || self.last_seconds.is_none();
        if seconds.is_some() && is_measured {
            let held_ms = |causes| largest(&shares, causes) * elapsed_ms.unwrap_or(0.0);
            if shown.contains(Reasons::POWER_CAP) {
                let ms = held_ms(Reasons::POWER_CAP);
                self.power.add(ms, Metric::PowerThrottle, sample);
            }
            if shown.intersects(Reasons::THERMAL) && holds.shows_software_heat {
                let ms = held_ms(Reasons::THERMAL);
                self.thermal.add(ms, Metric::ThermalThrottle, sample);
            }
        }
        self.last = holds;
        self.last_seconds = seconds;
    }

    /// Of the time since the last row, for each cause that can be told.
    fn shares(&self, now: &Holds, elapsed_ms: Option<f64>) -> Vec<(Reasons, f64)> {
        let mut shares = Vec::new();
        for hold in &now.causes {
            let last = self.last.causes.iter().find(|last| last.cell == hold.cell);
            let own_rise = rise(last.map(|last| last.value), Some(hold.value));
            let (part, whole) = match hold.kind {
                HoldKind::Percent => (Some(hold.value), Some(100.0)),
                HoldKind::Cycles => (own_rise, rise(self.last.cycles, now.cycles)),
                // Rows without times are taken to be 1 s apart.
                HoldKind::Time => (own_rise, elapsed_ms.or(Some(1e3))),
            };
            if let (Some(part), Some(whole)) = (part, whole)
                && whole > 0.0
            {
                shares.push((hold.reason, (part / whole).clamp(0.0, 1.0)));
            }
        }
        shares
    }
}

impl Total {
    /// Causes of one kind overlap, so beside the log's own counter the larger rise counts.
    fn add(&mut self, held_ms: f64, metric: Metric, sample: &mut Sample) {
        let logged_ms = sample.get(metric);
        let logged_rise = rise(self.last_logged_ms, logged_ms).unwrap_or(0.0);
        self.sum_ms += held_ms.max(logged_rise);
        self.last_logged_ms = logged_ms.or(self.last_logged_ms);
        // The log's own counter has failed, so the sum is short.
        if logged_ms.is_some() || self.last_logged_ms.is_none() {
            sample.readings.set_rounded(metric, self.sum_ms);
        }
    }
}

/// `None` after a reset too.
fn rise(before: Option<f64>, after: Option<f64>) -> Option<f64> {
    Some(after? - before?).filter(|&rise| rise >= 0.0)
}

fn largest(shares: &[(Reasons, f64)], causes: Reasons) -> f64 {
    let meant = shares
        .iter()
        .filter(|(reason, _)| reason.intersects(causes));
    meant.map(|&(_, share)| share).fold(0.0, f64::max)
}

fn flag(shares: &[(Reasons, f64)], has_mask: bool, sample: &mut Sample) {
    for &(reason, _) in shares {
        let mask = sample.gpu_throttle_reasons.get_or_insert(0);
        let share = largest(shares, reason);
        if share >= LEAST_SHARE_OF_A_FLAG {
            *mask |= reason.bits();
        } else if share > 0.0 && !has_mask {
            // amd-smi calls a cause active for a single cycle.
            *mask &= !reason.bits();
        }
    }
}

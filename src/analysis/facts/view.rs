//! How the window lies in one run, which says whether a flaw of the run is one of the window.

use crate::align::{Damage, Tick};

#[derive(Clone, Copy, Default)]
pub(crate) struct View {
    /// It may begin before the first sample that was read.
    pub(crate) reaches_start: bool,
    /// It may go on after the last.
    pub(crate) reaches_end: bool,
    /// The last tick in it.
    pub(crate) last_time: Option<f64>,
    /// Inside it, by the ticks' numbers.
    pub(crate) missed_ticks: u64,
    pub(crate) last_seq: Option<u64>,
    /// Over all the run's files, but for the lines at the end, which are those of the last.
    pub(crate) damage: Damage,
    ticks: u64,
}

impl View {
    pub(crate) fn follow(&mut self, tick: &Tick) {
        self.ticks += 1;
        let last_seq = std::mem::replace(&mut self.last_seq, tick.seq);
        if !tick.touches_window {
            return;
        }
        self.reaches_start |= self.ticks == 2;
        self.last_time = Some(tick.time);
        if let (Some(last), Some(seq)) = (last_seq, tick.seq) {
            let missed = seq.saturating_sub(last).saturating_sub(1);
            self.missed_ticks = self.missed_ticks.saturating_add(missed);
        }
    }

    pub(crate) fn add_file(&mut self, damage: Damage) {
        self.damage.records_in_window += damage.records_in_window;
        self.damage.lines_in_window += damage.lines_in_window;
        self.damage.lines_at_end = damage.lines_at_end;
    }

    /// A run with no time in the window may have ended too early for it, or begun too late.
    pub(crate) fn close(&mut self, is_outlasted: bool) {
        let is_missed = self.last_time.is_none();
        self.reaches_start |= is_missed;
        self.reaches_end = is_outlasted || is_missed;
    }

    /// Any flaw of the run may lie in it.
    pub(crate) fn spans_run(&self) -> bool {
        self.reaches_start && self.reaches_end
    }
}

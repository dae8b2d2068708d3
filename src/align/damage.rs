//! Which of a file's damaged lines lie in the window. Places are numbers of records before them.

use std::ops::Range;

use crate::format::Condition;

#[derive(Clone, Default)]
pub(super) struct DamageLocator {
    records: u64,
    /// Where the open tick began, if this file has had one.
    tick_start: Option<u64>,
    /// From the tick before the window's first, to the end of its last.
    window: Option<Range<u64>>,
    is_tick_in_window: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Damage {
    pub(crate) records_in_window: u64,
    pub(crate) lines_in_window: u64,
    /// After the file's last record.
    pub(crate) lines_at_end: u64,
}

impl DamageLocator {
    pub(super) fn open_tick(&mut self, touches_window: bool) {
        if touches_window && self.window.is_none() {
            self.window = Some(self.tick_start.unwrap_or(0)..self.records);
        }
        self.is_tick_in_window = touches_window;
        self.tick_start = Some(if self.tick_start.is_some() {
            self.records
        } else {
            0
        });
    }

    pub(super) fn pass_record(&mut self) {
        self.records += 1;
        if self.is_tick_in_window
            && let Some(window) = &mut self.window
        {
            window.end = self.records;
        }
    }

    pub(super) fn locate(self, condition: &Condition) -> Damage {
        let window = self.window.unwrap_or_default();
        let places = &condition.damaged_places;
        let mut damage = Damage {
            records_in_window: window.end - window.start,
            ..Damage::default()
        };
        for place in places {
            if window.contains(place) {
                damage.lines_in_window += 1;
            } else if *place == self.records {
                damage.lines_at_end += 1;
            }
        }
        // Those whose places were not kept lie after the last that was.
        if places.last().is_none_or(|&last| last < window.end) {
            damage.lines_in_window += condition.skipped_lines - places.len() as u64;
        }
        damage
    }
}

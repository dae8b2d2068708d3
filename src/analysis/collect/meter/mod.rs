//! One GPU's energy: from its counter where that can be believed, else from sampled power.

mod account;
mod audit;
mod counter;
mod power;
mod reading;

use self::account::{Account, Bookings};
use self::audit::Audit;
use self::counter::{Count, Counter};
use self::power::Integrator;
use super::timeline::{self, Timeline};
use crate::align::{GpuStep, Stretch};
use crate::analysis::facts::{Energy, Gpu, Seen};

/// Intervals wait for the audit of their stretch, but not so long that their phases are closed.
const MOST_WAITING: usize = timeline::OPEN_TICKS / 2;

/// One interval.
#[derive(Clone, Copy)]
struct Entry {
    ticks: Stretch,
    count: Count,
    for_totals: Bookings,
    for_phases: Bookings,
}

/// Follows one GPU through one run.
#[derive(Clone, Default)]
pub(super) struct Meter {
    integrator: Integrator,
    counter: Counter,
    audit: Audit,
    for_totals: Account,
    for_phases: Account,
    waiting: Vec<Entry>,
    /// Inside the window, since the counter last moved.
    unmoved_s: f64,
    unmoved: Seen,
}

impl Meter {
    pub(super) fn reset(&mut self) {
        self.counter.reset();
    }

    pub(super) fn follow(
        &mut self,
        step: &GpuStep,
        is_timed: bool,
        gpu: &mut Gpu,
        timeline: &mut Timeline,
    ) {
        let sample = step.sample;
        let ticks = step.ticks.stretch;
        let draw = self
            .integrator
            .follow(sample, &step.ticks)
            .filter(|_| is_timed);
        let drawn_j = draw.map(|draw| draw.joules);
        let count = self
            .counter
            .follow(sample, ticks.to, ticks.seconds(), drawn_j);
        self.waiting.push(Entry {
            ticks,
            count,
            for_totals: self
                .for_totals
                .book(count, drawn_j, &step.ticks, &step.window),
            for_phases: self
                .for_phases
                .book(count, drawn_j, &step.ticks, &step.phases_window),
        });
        self.follow_standstill(count, step, &mut gpu.energy);

        self.audit.add_interval(draw);
        match count {
            Count::Rose { since, joules } if is_timed => {
                self.audit.add_rise(joules, ticks.to - since)
            }
            Count::Unread | Count::Unmoved => {}
            _ => self.audit.drop_open(),
        }
        if self.audit.is_due() {
            self.audit.judge(gpu.load.highest_limit_mw());
            self.settle(&mut gpu.energy, timeline);
        } else if self.waiting.len() == MOST_WAITING || !self.counter.was_read() {
            self.settle(&mut gpu.energy, timeline);
        }
    }

    pub(super) fn finish(&mut self, gpu: &mut Gpu, timeline: &mut Timeline) {
        if self.counter.stands_still() {
            gpu.energy.standstill.add(self.unmoved_s, self.unmoved);
        }
        self.audit.judge(gpu.load.highest_limit_mw());
        self.settle(&mut gpu.energy, timeline);
    }

    fn follow_standstill(&mut self, count: Count, step: &GpuStep, energy: &mut Energy) {
        if count == Count::Unmoved {
            let seconds = step.window.overlap(step.ticks.stretch);
            if seconds > 0.0 {
                self.unmoved_s += seconds;
                self.unmoved.include(step.ticks.stretch);
            }
        } else if count != Count::Unread {
            let seconds = std::mem::take(&mut self.unmoved_s);
            let seen = std::mem::take(&mut self.unmoved);
            if count == Count::Resumes {
                energy.standstill.add(seconds, seen);
            }
        }
    }

    /// Books the waiting intervals from the source that is believed.
    fn settle(&mut self, energy: &mut Energy, timeline: &mut Timeline) {
        let is_believed = self.audit.is_believed();
        for entry in self.waiting.drain(..) {
            if is_believed {
                entry.book_by_counter(energy);
                entry.spread_count(timeline);
            } else {
                entry.book_by_power(energy);
                timeline.add_joules(entry.for_phases.by_power.joules, entry.ticks);
            }
        }
    }
}

impl Entry {
    /// What a rise adds to the power's figures belongs to all the time since the last one.
    fn spread_count(&self, timeline: &mut Timeline) {
        let Bookings {
            by_counter,
            by_power,
        } = self.for_phases;
        match self.count {
            Count::Rose { since, .. } if since < self.ticks.from => {
                timeline.add_joules(by_power.joules, self.ticks);
                let counted = Stretch::new(since, self.ticks.to);
                timeline.add_joules(by_counter.joules - by_power.joules, counted);
            }
            _ => timeline.add_joules(by_counter.joules, self.ticks),
        }
    }

    fn book_by_counter(&self, energy: &mut Energy) {
        let Bookings {
            by_counter,
            by_power,
        } = self.for_totals;
        energy.joules += by_counter.joules;
        energy.covered_s += by_counter.seconds;
        if let Count::Rose { since, .. } = self.count
            && self.is_in_window()
        {
            energy.has_counter = true;
            if since == self.ticks.from && by_power.seconds > 0.0 {
                energy.counted_j += by_counter.joules;
                energy.integrated_j += by_power.joules;
            }
        }
    }

    fn book_by_power(&self, energy: &mut Energy) {
        let Bookings {
            by_counter,
            by_power,
        } = self.for_totals;
        energy.joules += by_power.joules;
        energy.covered_s += by_power.seconds;
        if self.is_in_window() {
            let miscount = &mut energy.miscount;
            miscount
                .time
                .add(by_counter.seconds, Seen::from(Some(self.ticks)));
            miscount.counted_j += by_counter.joules;
            miscount.integrated_j += by_power.joules;
            miscount.integrated_s += by_power.seconds;
        }
    }

    fn is_in_window(&self) -> bool {
        let booking = self.for_totals.by_counter;
        booking.joules != 0.0 || booking.seconds > 0.0
    }
}

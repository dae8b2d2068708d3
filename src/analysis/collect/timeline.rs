//! What one run spent between the starts of its phases.

use std::collections::VecDeque;

use crate::align::{PhaseId, Stretch};
use crate::analysis::facts::{ByCause, Repeat, Spent};

/// Past this many points, the older half of the history is thinned.
const MOST_POINTS: usize = 2048;
/// Energy is booked late, so a phase that has ended is closed only after this many more ticks.
pub(super) const OPEN_TICKS: usize = MOST_POINTS / 4;
/// Or sooner, if this many have ended since.
const MOST_OPEN_SWITCHES: usize = 4096;

/// The start of a phase, after the tick of this number.
#[derive(Clone, Copy)]
struct Switch {
    time: f64,
    next: PhaseId,
    tick: usize,
}

#[derive(Clone)]
pub(super) struct Timeline {
    /// `--from` and `--to`. Times outside are squeezed onto their edges.
    bounds: Stretch,
    /// So far, the open tick included.
    total: Spent,
    /// The totals at past ticks, from which those at a mark are interpolated.
    history: Vec<Spent>,
    /// Between the last two ticks that were closed.
    last_ticks: Stretch,
    ticks: usize,
    /// Those that the ticks have passed, and that come after `phase`.
    open_switches: VecDeque<Switch>,
    phase: PhaseId,
    /// The totals when `phase` began.
    began: Option<Spent>,
    /// It began before the bounds.
    began_early: bool,
}

impl Timeline {
    pub(super) fn new(bounds: Stretch) -> Timeline {
        Timeline {
            bounds,
            total: Spent::default(),
            history: Vec::new(),
            last_ticks: Stretch::default(),
            ticks: 0,
            open_switches: VecDeque::new(),
            phase: PhaseId::UNMARKED,
            began: None,
            began_early: false,
        }
    }

    /// How far a mark at `time` is from the nearer of the last two ticks.
    pub(super) fn blur_s(&self, time: f64) -> f64 {
        if !self.bounds.contains(time) {
            return 0.0;
        }
        (time - self.last_ticks.from)
            .min(self.last_ticks.to - time)
            .max(0.0)
    }

    /// Adds what a GPU used between two of its ticks. It may have missed the ticks between.
    pub(super) fn add_joules(&mut self, joules: f64, ticks: Stretch) {
        self.total.joules += joules;
        let stretch = ticks.within(self.bounds);
        if joules == 0.0 {
            return;
        }
        for point in self.history.iter_mut().rev() {
            if point.time <= stretch.from && point.time < stretch.to {
                break;
            }
            if point.time >= stretch.to {
                point.joules += joules;
            } else {
                point.joules += joules * (point.time - stretch.from) / stretch.seconds();
            }
        }
    }

    pub(super) fn add_throttling(&mut self, seconds: ByCause<f64>) {
        self.total.capped_s += seconds.power;
        self.total.slowed_s += seconds.thermal + seconds.hardware;
    }

    pub(super) fn close_tick(&mut self, time: f64) {
        self.last_ticks = Stretch::new(self.last_ticks.to, time);
        self.total.time = self.bounds.nearest(time);
        if let Some(last) = self.history.last() {
            self.total.time = self.total.time.max(last.time);
        }
        if self.history.len() == MOST_POINTS {
            self.thin_history();
        }
        self.history.push(self.total);
        self.ticks += 1;
        if self.began.is_none() {
            self.began = Some(self.total);
            self.began_early = time < self.bounds.from;
        }
    }

    fn thin_history(&mut self) {
        let newer = self.history.split_off(MOST_POINTS / 2);
        self.history = self.history.iter().step_by(2).copied().collect();
        self.history.extend(newer);
    }

    /// Starts `next` at a time that the ticks have passed.
    pub(super) fn switch_later(&mut self, time: f64, next: PhaseId) {
        let tick = self.ticks;
        self.open_switches.push_back(Switch { time, next, tick });
    }

    /// The next repeat that has ended and has all its energy, as all do once `is_final`.
    pub(super) fn next_closed(&mut self, is_final: bool) -> Option<Repeat> {
        loop {
            let Switch { time, next, tick } = *self.open_switches.front()?;
            let is_due =
                self.ticks - tick >= OPEN_TICKS || self.open_switches.len() > MOST_OPEN_SWITCHES;
            if !is_due && !is_final {
                return None;
            }
            self.open_switches.pop_front();
            if let Some(repeat) = self.switch_at(time, next) {
                return Some(repeat);
            }
        }
    }

    /// Returns the repeat that ends there.
    fn switch_at(&mut self, time: f64, next: PhaseId) -> Option<Repeat> {
        let totals = self.totals_at(self.bounds.nearest(time));
        let repeat = self.switch(totals, time, next);
        self.began_early = time < self.bounds.from;
        repeat
    }

    /// Likewise at the last tick, so that `next` has no length.
    pub(super) fn switch_at_end(&mut self, next: PhaseId) -> Option<Repeat> {
        self.switch(self.total, self.last_ticks.to, next)
    }

    fn switch(&mut self, mut totals: Spent, time: f64, next: PhaseId) -> Option<Repeat> {
        let began = self.began.unwrap_or(totals);
        if totals.time < began.time {
            totals = began;
        }
        let repeat = Repeat {
            phase: self.phase,
            from: began.time,
            spent: combine(began, totals, |start, end| end - start),
            is_cut: self.began_early || time > self.bounds.to,
        };
        self.phase = next;
        self.began = Some(totals);
        if self.is_void(&repeat) {
            None
        } else {
            Some(repeat)
        }
    }

    /// It lies outside the bounds, or is the moment before the first mark.
    fn is_void(&self, repeat: &Repeat) -> bool {
        let is_on_edge = repeat.from <= self.bounds.from || repeat.from >= self.bounds.to;
        repeat.spent.time == 0.0 && (is_on_edge || repeat.phase == PhaseId::UNMARKED)
    }

    fn totals_at(&self, time: f64) -> Spent {
        let passed = self.history.partition_point(|point| point.time <= time);
        let before = self.history[..passed].last();
        match (before, self.history.get(passed)) {
            (Some(&before), Some(&after)) => {
                let share = (time - before.time) / (after.time - before.time);
                combine(before, after, |start, end| start + (end - start) * share)
            }
            (Some(&only), None) | (None, Some(&only)) => only,
            (None, None) => Spent::default(),
        }
    }
}

/// Applies `by` to each pair of totals.
fn combine(start: Spent, end: Spent, by: impl Fn(f64, f64) -> f64) -> Spent {
    Spent {
        time: by(start.time, end.time),
        joules: by(start.joules, end.joules),
        slowed_s: by(start.slowed_s, end.slowed_s),
        capped_s: by(start.capped_s, end.capped_s),
    }
}

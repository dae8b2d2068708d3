//! Places measurements among the marks that a run has so far.
//!
//! Counts are divided by their phase's time and energy. So they are marked only along with a window
//! that is known to be theirs. Otherwise they are kept as results, which nothing is made of.

use super::audit::Stays;
use super::measurement::{Measurement, SLACK_S, slack_s};
use super::remarks::Remarks;
use crate::format::{MEASURED_PHASE, Mark, UNMARKED_NAME};
use crate::text::duration;

/// A duration without a start is placed if it fills this share of the time that it must lie in.
const LEAST_FILLED_SHARE: f64 = 0.9;
/// A stamp is written to the microsecond.
const STAMP_STEP_S: f64 = 2e-6;

/// Times are seconds since 1970.
pub(crate) struct Timeline {
    /// Of the current phase. No new one can start before it.
    phase_start: f64,
    has_phases: bool,
    is_measuring: bool,
    /// The last stay in `measure` that is over.
    measured: Option<Window>,
    has_counts: bool,
    /// The windows that were marked.
    pub(super) placed: Stays,
    pub(crate) remarks: Remarks,
}

#[derive(Clone, Copy)]
struct Window {
    from: f64,
    to: f64,
}

impl Timeline {
    pub(crate) fn new(launch: f64) -> Timeline {
        Timeline {
            phase_start: launch,
            has_phases: false,
            is_measuring: false,
            measured: None,
            has_counts: false,
            placed: Stays::default(),
            remarks: Remarks::default(),
        }
    }

    /// Takes in a mark of the run. One without a stamp is taken to be from `now`.
    pub(crate) fn see(&mut self, mark: &Mark, now: f64) {
        if let Some(name) = &mark.phase {
            let start = mark.unix.unwrap_or(now).max(self.phase_start);
            if self.is_measuring {
                self.measured = Some(Window {
                    from: self.phase_start,
                    to: start,
                });
            }
            self.has_phases = true;
            self.phase_start = start;
            self.is_measuring = name == MEASURED_PHASE;
        }
        self.has_counts |= !mark.counts.is_empty();
    }

    pub(super) fn is_past_phase_start(&self, stamp: f64) -> bool {
        stamp > self.phase_start + STAMP_STEP_S
    }

    pub(super) fn begin(&mut self, phase: &str, unix: f64) -> Mark {
        let mark = starting(phase, unix);
        self.see(&mark, unix);
        mark
    }

    pub(super) fn place(&mut self, mut measurement: Measurement) -> Vec<Mark> {
        // Such a value stands for "none", and would spoil its whole mark.
        measurement
            .results
            .retain(|_, value| value.abs() <= Mark::LARGEST_NUMBER);
        for remark in &measurement.remarks {
            self.remarks.add(remark.clone());
        }
        if let Some(reason) = &measurement.failure {
            self.remarks.forbid_rates(reason);
        }
        let marks = match self.window_of(&measurement) {
            Some(window) => self.marks_of_window(window, measurement),
            None => self.marks_without_window(measurement),
        };
        for mark in &marks {
            self.see(mark, self.phase_start);
        }
        marks
    }

    /// For a result file, which may tell of the same work as the marks before it.
    pub(super) fn place_afterwards(&mut self, mut measurement: Measurement) -> Vec<Mark> {
        if self.has_counts {
            measurement.keep_counts_as_results();
            measurement.duration_s = None;
        }
        self.place(measurement)
    }

    /// From now on a result file gives only results.
    pub(crate) fn forgo_windows(&mut self) {
        self.has_counts = true;
    }

    fn window_of(&self, measurement: &Measurement) -> Option<Window> {
        let duration_s = measurement.duration_s.filter(|&seconds| seconds > 0.0)?;
        let from = match measurement.start {
            Some(start) if start >= self.phase_start - SLACK_S => start.max(self.phase_start),
            Some(_) => return None,
            None => {
                let room = Window {
                    from: self.phase_start,
                    to: measurement.stated,
                };
                if !room.is_filled_by(duration_s) {
                    return None;
                }
                if self.is_measuring {
                    room.from
                } else {
                    (room.to - duration_s).max(room.from)
                }
            }
        };
        let to = from + duration_s;
        (to <= measurement.stated + slack_s(duration_s)).then_some(Window { from, to })
    }

    fn marks_of_window(&mut self, window: Window, measurement: Measurement) -> Vec<Mark> {
        let mut marks = Vec::new();
        let has_begun = self.is_measuring && window.from <= self.phase_start;
        if !has_begun {
            marks.push(starting(MEASURED_PHASE, window.from));
        }
        self.placed.add_window(&measurement.counts);
        marks.push(Mark {
            unix: Some(window.middle()),
            counts: measurement.counts,
            results: measurement.results,
            ..Mark::default()
        });
        marks.push(starting(UNMARKED_NAME, window.to));
        marks
    }

    fn marks_without_window(&mut self, mut measurement: Measurement) -> Vec<Mark> {
        // Numbers that are stamped within the last `measure` belong to it.
        let measured = self.measured.filter(|_| !self.is_measuring);
        let own_window = measured.filter(|window| {
            let seconds = measurement.duration_s.unwrap_or(0.0);
            !self.has_counts && window.is_filled_by(seconds)
        });
        if own_window.is_none() {
            self.give_up_window(&mut measurement);
        }
        if measurement.counts.is_empty() && measurement.results.is_empty() {
            return Vec::new();
        }
        vec![Mark {
            unix: Some(measured.map_or(measurement.stated, Window::middle)),
            counts: measurement.counts,
            results: measurement.results,
            ..Mark::default()
        }]
    }

    fn give_up_window(&mut self, measurement: &mut Measurement) {
        if measurement.counts.is_empty() {
            return;
        }
        if self.placed.has_counts() {
            self.remarks
                .forbid_rates("not all of the benchmark's rounds could be placed in time");
        }
        measurement.keep_counts_as_results();
        let Some(seconds) = measurement.duration_s else {
            return;
        };
        measurement.result("duration_s", seconds);
        let available_s = measurement.stated - measurement.start.unwrap_or(self.phase_start);
        let why = if measurement
            .start
            .is_some_and(|start| start < self.phase_start)
            && self.has_phases
        {
            "but another phase began before that could be marked"
        } else if seconds > available_s {
            "more than was seen of it. Its output was held back, or is of another run"
        } else {
            "but not when that was. Mark its start as `measure`"
        };
        self.remarks.add(format!(
            "there is no energy per count: the benchmark says that it measured for {}, {why}",
            duration(seconds.max(0.0))
        ));
    }
}

impl Window {
    fn middle(self) -> f64 {
        (self.from + self.to) / 2.0
    }

    fn is_filled_by(self, seconds: f64) -> bool {
        let length_s = self.to - self.from;
        let fitting_s = length_s * LEAST_FILLED_SHARE..=length_s + slack_s(seconds);
        seconds > 0.0 && fitting_s.contains(&seconds)
    }
}

fn starting(phase: &str, unix: f64) -> Mark {
    Mark {
        unix: Some(unix),
        phase: Some(phase.to_owned()),
        ..Mark::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 100 tokens, stated at `stated`, in a run that was launched at 0 and has these marks.
    fn placed(marks: &[&str], start: Option<f64>, duration_s: f64, stated: f64) -> String {
        let mut timeline = Timeline::new(0.0);
        for mark in marks {
            timeline.see(&mark.parse().unwrap(), stated);
        }
        let mut measurement = Measurement::stated_at(stated);
        measurement.start = start;
        measurement.duration_s = Some(duration_s);
        measurement.count("tokens", 100.0);
        let marks = timeline.place(measurement);
        let lines: String = marks.iter().map(Mark::to_lines).collect();
        lines.replace(".000000", "").trim().replace('\n', "; ")
    }

    #[test]
    fn the_stated_duration_ends_the_window() {
        assert_eq!(
            placed(&[], Some(10.0), 20.0, 45.0),
            "@10 measure; @20 tokens=100; @30 (unmarked)"
        );
        assert_eq!(
            placed(&["@10 measure"], Some(10.0), 20.0, 45.0),
            "@20 tokens=100; @30 (unmarked)"
        );
    }

    #[test]
    fn without_a_start_a_duration_must_fill_its_room() {
        assert_eq!(
            placed(&[], None, 20.0, 22.0),
            "@2 measure; @12 tokens=100; @22 (unmarked)"
        );
        assert_eq!(
            placed(&["@10 measure"], None, 20.0, 32.0),
            "@20 tokens=100; @30 (unmarked)"
        );
        let closed = ["@10 measure", "@32 saving"];
        assert_eq!(placed(&closed, None, 20.0, 99.0), "@21 tokens=100");
    }

    #[test]
    fn counts_without_a_window_of_their_own_are_only_results() {
        for (marks, start, stated) in [
            // The lines came all at once, or were replayed.
            (&[][..], Some(44.0), 45.0),
            (&[], None, 1.0),
            // It could have been at any time.
            (&[], None, 45.0),
            (&["@1 measure"], None, 45.0),
            (&["@1 measure", "@40 saving"], None, 45.0),
            // Another phase has begun since.
            (&["@15 other"], Some(10.0), 45.0),
        ] {
            let lines = placed(marks, start, 20.0, stated);
            let (_stamp, numbers) = lines.split_once(' ').unwrap();
            assert_eq!(numbers, "result.duration_s=20 result.tokens=100");
        }
    }
}

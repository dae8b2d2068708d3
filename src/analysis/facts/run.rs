//! One run, with all its parts.

use std::collections::BTreeMap;

use super::view::View;
use crate::align::{HostId, Stretch};
use crate::analysis::result::{Happening, RunOverview};
use crate::format::{Condition, Run, RunSummary, variables};

#[derive(Clone, Default)]
pub(crate) struct RunFacts {
    pub(crate) overview: RunOverview,
    pub(crate) host: HostId,
    pub(crate) interval_s: Option<f64>,
    pub(crate) is_timed: bool,
    /// From its first sample to its last, in or out of the window.
    pub(crate) span: Option<Stretch>,
    /// Over all its files.
    pub(crate) condition: Condition,
    /// The file with the first damaged line.
    pub(crate) damaged_file: String,
    /// It has a `run` line, and neither a `summary` nor a next part after it.
    pub(crate) lacks_end: bool,
    /// Its recorder still writes to its last file.
    pub(crate) is_running: bool,
    /// How long it had run by the first sample that was read.
    pub(crate) earlier_s: f64,
    /// The numbers of the first and the last part that were read.
    pub(crate) first_part: u64,
    pub(crate) last_part: u64,
    /// Some part between those was not.
    pub(crate) skips_parts: bool,
    /// It goes on in a part that was not read.
    pub(crate) continues: bool,
    /// In or out of the window.
    pub(crate) ticks_read: u64,
    /// As its `summary` line counts them.
    pub(crate) ticks_taken: u64,
    /// What happened last that could explain a sudden end.
    pub(crate) last_trouble: Option<Happening>,
    /// Why GPUs may be missing altogether: a driver never started, or `--gpu` matched nothing.
    pub(crate) missing_gpus: Option<String>,
    pub(crate) error: Option<String>,
    /// Counts by kind, as in a `summary` line.
    pub(crate) errors: BTreeMap<String, u64>,
    pub(crate) view: View,
    /// Summed over the marks: how far each is from its nearest tick. That time is split by a guess.
    pub(crate) blurred_s: f64,
}

impl RunFacts {
    /// From the run's first `run` line.
    pub(crate) fn introduce(&mut self, line: &Run) {
        self.overview.run_id.clone_from(&line.run_id);
        self.overview.host_info.clone_from(&line.host_info);
        self.overview.labels.clone_from(&line.labels);
        self.overview.commit = variables::commit(&line.labels, &line.env).cloned();
        self.overview.command.clone_from(&line.command);
        self.interval_s = line.declared_interval_s();
        self.first_part = line.part;
        self.last_part = line.part;
    }

    pub(crate) fn begin_part(&mut self, part: u64) {
        self.skips_parts |= part > self.last_part.saturating_add(1);
        self.last_part = part;
        // Before the first sample, the `run` line is held back until after the file's end.
        if self.is_running && self.span.is_none() {
            return;
        }
        self.lacks_end = true;
        self.continues = false;
        self.is_running = false;
    }

    pub(crate) fn end_part(&mut self) {
        self.lacks_end = false;
        self.continues = true;
    }

    /// Its errors replace those that were counted from events.
    pub(crate) fn take_summary(&mut self, line: &RunSummary) {
        self.lacks_end = false;
        self.ticks_taken = line.samples;
        self.error.clone_from(&line.error);
        self.errors.clone_from(&line.errors);
        self.overview.exit_code = line.exit_code;
        self.overview.signal = line.signal;
    }

    pub(crate) fn add_file(&mut self, name: &str, file: &Condition) {
        let all = &mut self.condition;
        if all.first_skipped_line.is_none() {
            all.first_skipped_line = file.first_skipped_line;
            name.clone_into(&mut self.damaged_file);
        }
        all.good_lines += file.good_lines;
        all.skipped_lines += file.skipped_lines;
        all.short_sweeps += file.short_sweeps;
        all.is_cut |= file.is_cut;
        all.follows_passed_parts |= file.follows_passed_parts;
        all.throttle_advice = all.throttle_advice.or(file.throttle_advice);
        all.notes.extend(file.notes.iter().cloned());
        if file.is_growing {
            // Its next part may have just begun.
            self.is_running = true;
            self.lacks_end = false;
            self.continues = false;
        }
    }

    /// How long it or its job had run by its last sample.
    pub(crate) fn age_s(&self) -> Option<f64> {
        let span = self.span?;
        let own_s = if self.is_ours() {
            self.earlier_s + span.seconds()
        } else {
            0.0
        };
        Some(span.to.max(own_s))
    }

    /// It was written by gpu-record, not by another tool.
    pub(crate) fn is_ours(&self) -> bool {
        self.overview.run_id.is_some()
    }

    /// A part that was not read may hold some of the window.
    pub(crate) fn lacks_parts_in_window(&self) -> bool {
        // Nothing of ours removes one from the middle, so that is always worth a doubt.
        self.skips_parts
            || (self.first_part > 0 && self.view.reaches_start)
            || (self.continues && self.view.reaches_end)
    }

    pub(crate) fn lacks_parts(&self) -> bool {
        self.lacks_start() || self.skips_parts || self.continues
    }

    /// Earlier parts were not given, or `--keep` has deleted them.
    pub(crate) fn lacks_start(&self) -> bool {
        self.first_part > 0 && (self.view.reaches_start || !self.condition.follows_passed_parts)
    }
}

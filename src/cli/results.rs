//! `--results` of the offline commands: a file's numbers become marks at the end of a job.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;

use super::console::complain;
use crate::format::{Item, Mark, Record};
use crate::read::{Job, Meter, OnSurprise, whole_text};
use crate::score::{LARGEST_FILE_BYTES, Timeline, marks_of_file};

/// The clocks of two machines may be this far apart.
const SKEW_S: f64 = 60.0;

/// What a first reading of the job shows. Times are seconds since 1970.
#[derive(Default)]
struct Course {
    /// `None` for a log without dates.
    timeline: Option<Timeline>,
    end: Option<f64>,
    run_ids: Vec<Option<String>>,
    files: usize,
}

/// A file that cannot be used is said, and is no error: the recording is still worth its answer.
pub(super) fn attach(job: &mut Job, paths: &[PathBuf], meter: &Meter) -> Result<()> {
    let course = Course::of(job, meter)?;
    let end = course.end.unwrap_or_default();
    let is_one_run = course.is_one_run();
    let mut timeline = course.timeline.unwrap_or_else(|| Timeline::new(end));
    if course.end.is_none() || !is_one_run {
        timeline.forgo_windows();
    }

    let mut marks = Vec::new();
    for path in paths {
        let name = path.display().to_string();
        match whole_text(path, 0, LARGEST_FILE_BYTES) {
            Ok(text) => marks.extend(marks_of_file(&name, &text, end, &mut timeline)),
            Err(why) => timeline
                .remarks
                .add(format!("{name} gave no results: {why}")),
        }
        if job.first_unix().is_some_and(|start| is_older(path, start)) {
            let doubt = format!("{name} is older than the recording, so it may be of another run");
            timeline.remarks.add(doubt);
        }
    }

    for mark in marks {
        let unix = course.end.and(mark.unix);
        job.attached.push(Record::Mark(Mark { unix, ..mark }));
    }
    for mut event in timeline.remarks.events() {
        complain(&event.message);
        event.unix = course.end;
        job.attached.push(Record::Event(event));
    }
    Ok(())
}

fn is_older(path: &Path, unix: f64) -> bool {
    let modified = path.metadata().and_then(|file| file.modified()).ok();
    let since_1970 = modified.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since_1970.is_some_and(|since| since.as_secs_f64() < unix - SKEW_S)
}

impl Course {
    fn of(job: &Job, meter: &Meter) -> Result<Course> {
        let mut course = Course {
            timeline: job.first_unix().map(Timeline::new),
            ..Course::default()
        };
        let _read_to_the_end = job.read(OnSurprise::GoOn, meter, &mut |item| {
            course.follow(item);
            Ok(())
        })?;
        Ok(course)
    }

    fn follow(&mut self, item: Item) {
        match item {
            Item::Open(_) => self.files += 1,
            Item::Record(Record::Run(run)) => self.run_ids.push(run.run_id.clone()),
            Item::Record(Record::Sample(sample)) => self.end = sample.unix.or(self.end),
            Item::Record(Record::Mark(mark)) => {
                if let Some(timeline) = &mut self.timeline {
                    timeline.see(mark, self.end.unwrap_or_default());
                }
            }
            _ => {}
        }
    }

    /// A window is marked in the last run alone, so of several it would miss the others' energy.
    fn is_one_run(&self) -> bool {
        let are_parts = self.run_ids.len() >= self.files
            && self
                .run_ids
                .iter()
                .all(|id| id.is_some() && *id == self.run_ids[0]);
        are_parts || (self.files == 1 && self.run_ids.len() <= 1)
    }
}

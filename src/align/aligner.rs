//! Tells the runs apart in the stream of a job's files.

use super::damage::DamageLocator;
use super::job::{JobState, Settings};
use super::late_marks::LateMarks;
use super::phases::PhaseNames;
use super::run::RunAligner;
use super::step::{Emit, Step};
use super::stretch::Stretch;
use crate::format::{Item, Record};

#[derive(Clone)]
pub(crate) struct Aligner {
    job: JobState,
    run: Option<RunAligner>,
    /// The one being read.
    file: String,
    /// It has not yet shown whether it continues `run`.
    is_file_new: bool,
    damage: DamageLocator,
}

/// What is known only once the whole job has been read.
pub(crate) struct Outline {
    pub(crate) phases: PhaseNames,
    /// The name that `--phase` gave.
    pub(crate) selected_phase: Option<String>,
    /// `--from` and `--to`.
    pub(crate) bounds: Stretch,
    /// How many `--gpu` left out.
    pub(crate) unselected_gpus: usize,
    /// Those that this reading did not foresee.
    pub(crate) late_marks: LateMarks,
}

impl Aligner {
    pub(crate) fn new(settings: Settings) -> Aligner {
        Aligner {
            job: JobState::new(settings),
            run: None,
            file: String::new(),
            is_file_new: false,
            damage: DamageLocator::default(),
        }
    }

    /// Before the first push: the late marks that an earlier reading of the job found.
    pub(crate) fn foresee(&mut self, late_marks: LateMarks) {
        self.job.foreseen_marks = late_marks;
    }

    /// An error if the job has too many GPUs.
    pub(crate) fn push(&mut self, item: Item, emit: Emit) -> Result<(), String> {
        match item {
            Item::Open(name) => {
                name.clone_into(&mut self.file);
                self.is_file_new = true;
            }
            Item::Record(record) => {
                self.find_run(Some(record), emit)?;
                if let Some(run) = &mut self.run {
                    run.push(record, &mut self.job, &mut |step| {
                        if let Step::TickOpens(tick) = &step {
                            self.damage.open_tick(tick.touches_window);
                        }
                        emit(step);
                    })?;
                }
                self.damage.pass_record();
            }
            Item::Close(condition) => {
                self.find_run(None, emit)?;
                emit(Step::FileEnds {
                    name: &self.file,
                    condition,
                    damage: std::mem::take(&mut self.damage).locate(condition),
                });
            }
        }
        Ok(())
    }

    /// Begins another run, unless `record` goes on with this one. A file without a `run` line, even
    /// an empty one, is a run of its own.
    fn find_run(&mut self, record: Option<&Record>, emit: Emit) -> Result<(), String> {
        let line = match record {
            Some(Record::Run(line)) => Some(&**line),
            _ => None,
        };
        let goes_on = match (&self.run, line) {
            (None, _) => false,
            (Some(run), Some(line)) => run.is_continued_by(line),
            (Some(_), None) => !self.is_file_new,
        };
        self.is_file_new = false;
        if !goes_on {
            self.end_run(emit)?;
            self.run = Some(RunAligner::begin(&self.file, line, &mut self.job, emit));
        }
        Ok(())
    }

    fn end_run(&mut self, emit: Emit) -> Result<(), String> {
        match self.run.take() {
            Some(run) => run.end(&mut self.job, emit),
            None => Ok(()),
        }
    }

    /// An error if the selection names something that the job does not have.
    pub(crate) fn finish(mut self, emit: Emit) -> Result<Outline, String> {
        self.end_run(emit)?;
        self.job.check_selection()?;
        Ok(Outline {
            bounds: self.job.bounds(),
            unselected_gpus: self.job.roster.unselected_gpus(),
            selected_phase: self.job.settings.selection.phase,
            phases: self.job.phases,
            late_marks: self.job.late_marks,
        })
    }
}

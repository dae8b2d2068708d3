//! One side of a comparison: its recordings, and the jobs of its histories.

use super::history::name_if_unfinished;
use super::query::Query;
use crate::Error;
use crate::analysis::Analysis;
use crate::analysis::compare::spoiler;
use crate::analysis::series::Charts;
use crate::read::{Catalogue, Job, Meter};

/// The repeats of one benchmark.
#[derive(Default)]
pub(crate) struct Repeats {
    /// At least one.
    pub(crate) analyses: Vec<Analysis>,
    /// If charts are wanted: the number of the first that the machine did not spoil, and its charts.
    pub(crate) charts: Option<(usize, Charts)>,
    /// Of files that were not used.
    pub(crate) remarks: Vec<String>,
}

impl Query {
    /// Runs that do not overlap in time are repeats, unless they are to be merged.
    pub(crate) fn repeats(&self, files: &Catalogue, meter: &Meter) -> Result<Repeats, Error> {
        let jobs = if self.merge && files.histories().is_empty() {
            vec![files.job(true, meter)?]
        } else {
            files.repeats(meter)?
        };
        let mut repeats = self.repeats_of(&jobs, meter)?;
        let damage = self.add_histories(&mut repeats.analyses, files, meter)?;
        if let Some(line) = damage.first() {
            return Err(Error::invalid_data(format!("{line}. Remove that line")));
        }
        if repeats.analyses.is_empty() {
            return Err(Error::invalid_data("a side holds no job"));
        }
        Ok(repeats)
    }

    fn repeats_of(&self, jobs: &[Job], meter: &Meter) -> Result<Repeats, Error> {
        let mut query = self.clone();
        let mut repeats = Repeats::default();
        for (number, job) in jobs.iter().enumerate() {
            let is_dispensable = job.is_earlier_attempt() && number + 1 < jobs.len();
            if is_dispensable && let Some(name) = name_if_unfinished(job, meter)? {
                repeats.remarks.push(format!(
                    "{name} is no repeat: it did not finish, and its job was run again"
                ));
                continue;
            }
            let analyzed = query.answer_for(job, meter)?;
            let is_sound = spoiler(&analyzed.analysis).is_none();
            query.wants_charts &= !is_sound;
            if let Some(charts) = analyzed.charts
                && (is_sound || repeats.charts.is_none())
            {
                repeats.charts = Some((repeats.analyses.len(), charts));
            }
            repeats.remarks.extend(job.account.doubts.iter().cloned());
            repeats.remarks.extend(job.account.notes.iter().cloned());
            repeats.analyses.push(analyzed.analysis);
        }
        Ok(repeats)
    }
}

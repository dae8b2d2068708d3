//! What is asked about a job, and the reading that answers it.

use std::ops::ControlFlow;
use std::time::Duration;

use crate::Error;
use crate::align::{Aligner, Bound, LateMarks, Selection, Settings};
use crate::analysis::series::Focus;
use crate::analysis::thresholds::Thresholds;
use crate::analysis::{Analyzed, Analyzer};
use crate::read::{Catalogue, Job, Meter, OnSurprise};

/// What is asked about a job.
#[derive(Clone, Debug, Default)]
pub(crate) struct Query {
    pub(crate) selection: Selection,
    /// Takes the place of the selection's `from`: so long before the job's newest sample.
    pub(crate) last: Option<Duration>,
    pub(crate) thresholds: Thresholds,
    /// Runs that do not overlap in time are one job all the same.
    pub(crate) merge: bool,
    pub(crate) wants_charts: bool,
}

impl Query {
    /// Of all the files as one job.
    pub(crate) fn answer(&self, files: &Catalogue, meter: &Meter) -> Result<Analyzed, Error> {
        if let Some(job) = files.job_at_a_glance(self.merge)
            && let Some(analyzed) = self.answer_at_a_glance(&job, meter)?
        {
            return Ok(analyzed);
        }
        self.answer_for(&files.job(self.merge, meter)?, meter)
    }

    /// `None` if a file holds more than its start showed, so that a survey is needed.
    pub(super) fn answer_at_a_glance(
        &self,
        job: &Job,
        meter: &Meter,
    ) -> Result<Option<Analyzed>, Error> {
        let query = self.fixed_for(job)?;
        let mut analyzer = query.analyzer(job, Focus::default());
        if feed(&mut analyzer, job, OnSurprise::Stop, meter)?.is_break() {
            return Ok(None);
        }
        query.conclude(analyzer, job, meter).map(Some)
    }

    /// Of a job that comes from a survey.
    pub(crate) fn answer_for(&self, job: &Job, meter: &Meter) -> Result<Analyzed, Error> {
        let query = self.fixed_for(job)?;
        let mut analyzer = query.analyzer(job, Focus::default());
        let _read_to_the_end = feed(&mut analyzer, job, OnSurprise::GoOn, meter)?;
        query.conclude(analyzer, job, meter)
    }

    /// Reads the job again if marks came too late for their samples, or if findings were thinned.
    fn conclude(&self, analyzer: Analyzer, job: &Job, meter: &Meter) -> Result<Analyzed, Error> {
        let analyzed = analyzer.finish().map_err(Error::invalid_input)?;
        let mut focus = Focus::default();
        if analyzed
            .charts
            .as_ref()
            .is_some_and(|it| it.thinned_to_s.is_some())
        {
            focus = Focus::on_findings(&analyzed.analysis);
        }
        if !analyzed.late_marks.matter() && focus.is_empty() {
            return Ok(analyzed);
        }
        let mut analyzer = self.analyzer(job, focus);
        if analyzed.late_marks.matter() {
            analyzer.foresee(analyzed.late_marks);
        }
        let _read_to_the_end = feed(&mut analyzer, job, OnSurprise::GoOn, meter)?;
        analyzer.finish().map_err(Error::invalid_input)
    }

    /// Reads the job only for its late marks. `None` if they do not matter.
    pub(crate) fn late_marks(&self, job: &Job, meter: &Meter) -> Result<Option<LateMarks>, Error> {
        let mut aligner = Aligner::new(Settings {
            selection: Selection::default(),
            gap_rule: self.thresholds.gap_rule(),
            first_unix: job.first_unix(),
            most_gpus: usize::MAX,
        });
        let _read_to_the_end = job.read(OnSurprise::GoOn, meter, &mut |item| {
            aligner.push(item, &mut |_| {}).map_err(Error::invalid_data)
        })?;
        let outline = aligner.finish(&mut |_| {}).map_err(Error::invalid_input)?;
        Ok(Some(outline.late_marks).filter(LateMarks::matter))
    }

    /// With `last` turned into a time.
    pub(crate) fn fixed_for(&self, job: &Job) -> Result<Query, Error> {
        let mut query = self.clone();
        if let Some(last) = query.last.take() {
            let newest = job.newest_unix().ok_or_else(|| {
                Error::invalid_input("--last needs samples with dates. Give --from instead")
            })?;
            query.selection.from = Some(Bound::Unix(newest - last.as_secs_f64()));
        }
        Ok(query)
    }

    fn analyzer(&self, job: &Job, focus: Focus) -> Analyzer {
        let selection = self.selection.clone();
        let mut analyzer = Analyzer::new(selection, self.thresholds.clone(), job.first_unix());
        analyzer.take_account(job.account.clone());
        if self.wants_charts {
            analyzer = analyzer.with_series(focus);
        }
        analyzer
    }
}

fn feed(
    analyzer: &mut Analyzer,
    job: &Job,
    on_surprise: OnSurprise,
    meter: &Meter,
) -> Result<ControlFlow<()>, Error> {
    job.read(on_surprise, meter, &mut |item| {
        analyzer.push(item).map_err(Error::invalid_data)
    })
}

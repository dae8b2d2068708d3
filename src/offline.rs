//! Reads a job's files through the analysis, for the library and the command line alike.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::Error;
use crate::align::{Aligner, Bound, LateMarks, Selection, Settings};
use crate::analysis::compare::spoiler;
use crate::analysis::series::{Charts, Focus};
use crate::analysis::thresholds::Thresholds;
use crate::analysis::tuning::Tuning;
use crate::analysis::{Analysis, Analyzed, Analyzer, Compare, Comparison};
use crate::read::{Catalogue, Hints, Job, Meter, OnSurprise, unmetered};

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
        let jobs = if self.merge {
            vec![files.job(true, meter)?]
        } else {
            files.repeats(meter)?
        };
        let mut query = self.clone();
        let mut repeats = Repeats::default();
        for (number, job) in jobs.iter().enumerate() {
            let is_dispensable = job.is_earlier_attempt() && number + 1 < jobs.len();
            if is_dispensable && let Some(name) = unfinished(job, meter)? {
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

    /// Of all the files as one job.
    pub(crate) fn answer(&self, files: &Catalogue, meter: &Meter) -> Result<Analyzed, Error> {
        if let Some(job) = files.job_at_a_glance(self.merge) {
            let query = self.fixed_for(&job)?;
            let mut analyzer = query.analyzer(&job, Focus::default());
            if feed(&mut analyzer, &job, OnSurprise::Stop, meter)?.is_continue() {
                return query.conclude(analyzer, &job, meter);
            }
        }
        self.answer_for(&files.job(self.merge, meter)?, meter)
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

/// The job's first file, if its command failed or its recording breaks off. All of it is looked at,
/// since it may not have reached the phase that is compared.
fn unfinished(job: &Job, meter: &Meter) -> Result<Option<String>, Error> {
    let whole = Query::default().answer_for(job, meter)?.analysis;
    if whole.has_failed() || !whole.complete {
        return Ok(Some(whole.path));
    }
    Ok(None)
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

/// Analyses the files and folders of one job, as `gpu-record summary` does.
///
/// For one phase, a window or other thresholds, see [`Analysis::builder`].
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("gpu.csv");
/// std::fs::write(&path, "timestamp, power.draw [W]\n2026/01/05 10:00:00, 100 W\n2026/01/05 10:00:02, 200 W\n")?;
/// let analysis = gpu_record::analyze([&path])?;
/// assert_eq!(analysis.energy_j, Some(300.0));
/// // The log has no throttle reasons.
/// assert_eq!(analysis.verdict, gpu_record::Verdict::Unknown);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn analyze(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Analysis, Error> {
    Analysis::builder().analyze(paths)
}

/// Compares two files, or two folders of repeats, as `gpu-record compare` does. `a` is the baseline.
///
/// For a phase, another tolerance or a score, see [`Compare`].
pub fn compare(a: impl AsRef<Path>, b: impl AsRef<Path>) -> Result<Comparison, Error> {
    let builder = Analysis::builder();
    let mut comparison = Compare::new().apply(&builder.repeats(&a)?, &builder.repeats(&b)?)?;
    comparison.sides.a.path = a.as_ref().display().to_string();
    comparison.sides.b.path = b.as_ref().display().to_string();
    Ok(comparison)
}

impl Analysis {
    /// To analyse a part of a job, or with other thresholds.
    ///
    /// ```
    /// use std::time::Duration;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("gpu.csv");
    /// std::fs::write(&path, "timestamp, power.draw [W]\n2026/01/05 10:00:00, 100 W\n2026/01/05 10:00:02, 100 W\n")?;
    /// let analysis = gpu_record::Analysis::builder()
    ///     .from(Duration::from_secs(1))
    ///     .threshold("straggler.suspect_pct", 15.0)
    ///     .analyze([&path])?;
    /// assert_eq!(analysis.energy_j, Some(100.0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn builder() -> AnalysisBuilder {
        AnalysisBuilder::default()
    }
}

/// What to look at in a job. Each method is as the option of `gpu-record summary` of its name.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct AnalysisBuilder {
    phase: Option<String>,
    from: Option<Bound>,
    to: Option<Bound>,
    gpus: Option<String>,
    thresholds: Vec<(String, f64)>,
    merge: bool,
}

impl AnalysisBuilder {
    /// Only this phase.
    pub fn phase(mut self, name: &str) -> Self {
        self.phase = Some(name.to_owned());
        self
    }

    /// Only from this long after the job's first sample.
    pub fn from(mut self, offset: Duration) -> Self {
        self.from = Some(Bound::After(offset.as_secs_f64()));
        self
    }

    /// Only up to this long after the job's first sample.
    pub fn to(mut self, offset: Duration) -> Self {
        self.to = Some(Bound::After(offset.as_secs_f64()));
        self
    }

    /// Only between these two moments. It takes the place of `from` and `to`.
    pub fn between(mut self, start: SystemTime, end: SystemTime) -> Self {
        self.from = Some(Bound::Unix(unix(start)));
        self.to = Some(Bound::Unix(unix(end)));
        self
    }

    /// Only these GPUs, as for `--gpu`.
    pub fn gpus(mut self, selector: &str) -> Self {
        self.gpus = Some(selector.to_owned());
        self
    }

    /// Changes a rule's threshold. The manual's page on rules lists the names.
    pub fn threshold(mut self, name: &str, value: f64) -> Self {
        self.thresholds.push((name.to_owned(), value));
        self
    }

    /// Whether to take runs that do not overlap in time as one job.
    pub fn merge(mut self, merge: bool) -> Self {
        self.merge = merge;
        self
    }

    /// Reads the files and folders of one job.
    pub fn analyze(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Analysis, Error> {
        let query = self.query().map_err(Error::invalid_input)?;
        let paths: Vec<_> = paths
            .into_iter()
            .map(|path| path.as_ref().to_owned())
            .collect();
        let files = Catalogue::open(&paths, &Hints::default())?;
        Ok(query.answer(&files, &unmetered())?.analysis)
    }

    /// Reads a file or a folder as the repeats of one benchmark, for [`Compare::apply`].
    pub fn repeats(&self, path: impl AsRef<Path>) -> Result<Vec<Analysis>, Error> {
        let query = self.query().map_err(Error::invalid_input)?;
        let files = Catalogue::open(&[path.as_ref().to_owned()], &Hints::default())?;
        Ok(query.repeats(&files, &unmetered())?.analyses)
    }

    fn query(&self) -> Result<Query, String> {
        let mut selection = Selection {
            phase: self.phase.clone(),
            from: self.from,
            to: self.to,
            ..Selection::default()
        };
        if let Some(selector) = &self.gpus {
            selection.gpus = selector.parse()?;
        }
        if selection.is_reversed() {
            return Err("the window ends before it begins".to_owned());
        }
        let mut tunings = Vec::new();
        for (name, value) in &self.thresholds {
            tunings.push(Tuning::new(name, *value)?);
        }
        Ok(Query {
            selection,
            last: None,
            thresholds: Thresholds::tuned(&tunings),
            merge: self.merge,
            wants_charts: false,
        })
    }
}

/// Seconds since 1970. No recording is older than that.
fn unix(moment: SystemTime) -> f64 {
    let since = moment.duration_since(SystemTime::UNIX_EPOCH);
    since.unwrap_or_default().as_secs_f64()
}

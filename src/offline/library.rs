//! The library's way to analyse and compare files.

use std::path::Path;
use std::time::{Duration, SystemTime};

use super::query::Query;
use crate::Error;
use crate::align::{Bound, Selection};
use crate::analysis::thresholds::Thresholds;
use crate::analysis::tuning::Tuning;
use crate::analysis::{Analysis, Compare, Comparison};
use crate::read::{Catalogue, Hints, unmetered};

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

    /// Reads a file, a folder or a history as the repeats of one benchmark, for [`Compare::apply`].
    pub fn repeats(&self, path: impl AsRef<Path>) -> Result<Vec<Analysis>, Error> {
        let query = self.query().map_err(Error::invalid_input)?;
        let hints = Hints {
            takes_histories: true,
            ..Hints::default()
        };
        let files = Catalogue::open(&[path.as_ref().to_owned()], &hints)?;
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

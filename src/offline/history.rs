//! Many jobs at once: recordings are read side by side, and histories add the jobs that they keep.

use std::collections::BTreeSet;

use rayon::prelude::*;

use super::query::Query;
use crate::Error;
use crate::analysis::Analysis;
use crate::analysis::digest::Digest;
use crate::format::{Account, GpuSelector};
use crate::read::limits::RUNS;
use crate::read::{Catalogue, Job, Meter};

/// Each holds a job's analysis, so this bounds the memory.
const MOST_THREADS: usize = 8;
/// Of a history's damaged lines.
const MOST_NAMED: usize = 5;

/// The jobs of some recordings, in the order of time.
pub(crate) struct Digests {
    pub(crate) jobs: Vec<Digest>,
    /// Of the files that were not used.
    pub(crate) account: Account,
}

/// What became of one job.
enum Read {
    Whole(Digest),
    /// It ended well but lacks the chosen phase, as the error says.
    WithoutPhase(Digest, Error),
    /// It failed, or its recording ends, before the chosen phase.
    BrokenOff(Digest),
    /// It did not finish, and was run again.
    Superseded(String),
    NeedsSurvey,
}

impl Query {
    pub(crate) fn digests(&self, files: &Catalogue, meter: &Meter) -> Result<Digests, Error> {
        if self.merge {
            return self
                .digests_of(&[files.job(true, meter)?], false, meter)?
                .ok_or_else(changed);
        }
        if let Some(jobs) = files.repeats_at_a_glance()
            && let Some(mut digests) = self.digests_of(&jobs, true, meter)?
        {
            if jobs.is_empty() {
                digests.account = files.account();
            }
            return Ok(digests);
        }
        self.digests_of(&files.repeats(meter)?, false, meter)?
            .ok_or_else(changed)
    }

    /// `None` if the jobs came from a glance, and that was wrong.
    fn digests_of(
        &self,
        jobs: &[Job],
        is_glance: bool,
        meter: &Meter,
    ) -> Result<Option<Digests>, Error> {
        let all = for_each_job(jobs, |job| self.digest(job, is_glance, meter))?;
        let mut digests = Digests {
            jobs: Vec::new(),
            account: jobs
                .last()
                .map(|job| job.account.clone())
                .unwrap_or_default(),
        };
        let mut lack_of_phase = None;
        let mut has_phase = false;
        for read in all {
            match read? {
                Read::Whole(digest) => {
                    digests.jobs.push(digest);
                    has_phase = true;
                }
                Read::BrokenOff(digest) => digests.jobs.push(digest),
                Read::WithoutPhase(digest, error) => {
                    digests.jobs.push(digest);
                    lack_of_phase = Some(error);
                }
                Read::Superseded(name) => digests.account.notes.push(format!(
                    "{name} is left out: it did not finish, and its job was run again"
                )),
                Read::NeedsSurvey => return Ok(None),
            }
        }
        // Then the name is more likely misspelt.
        if !has_phase && let Some(error) = lack_of_phase {
            return Err(error);
        }
        Ok(Some(digests))
    }

    fn digest(&self, job: &Job, is_glance: bool, meter: &Meter) -> Result<Read, Error> {
        if job.is_earlier_attempt()
            && let Some(name) = name_if_unfinished(job, meter)?
        {
            return Ok(Read::Superseded(name));
        }
        let phase = self.selection.phase.clone();
        let error = match self.analysis_alone(job, is_glance, meter) {
            Ok(Some(analysis)) => return Ok(Read::Whole(Digest::of(&analysis, phase))),
            Ok(None) => return Ok(Read::NeedsSurvey),
            Err(error) if phase.is_none() => return Err(error),
            Err(error) => error,
        };
        let mut whole = self.clone();
        whole.selection.phase = None;
        let Some(mut analysis) = whole.analysis_alone(job, is_glance, meter)? else {
            return Ok(Read::NeedsSurvey);
        };
        let has_broken_off = analysis.has_failed() || !analysis.complete;
        analysis.is_window_whole = false;
        analysis.duration_s = None;
        analysis.energy_j = None;
        analysis.phases.clear();
        let digest = Digest::of(&analysis, phase);
        if has_broken_off {
            return Ok(Read::BrokenOff(digest));
        }
        Ok(Read::WithoutPhase(digest, error))
    }

    /// What is said of the folder's other files is no part of this job's verdict.
    fn analysis_alone(
        &self,
        job: &Job,
        is_glance: bool,
        meter: &Meter,
    ) -> Result<Option<Analysis>, Error> {
        let job = job.without_remarks();
        let analyzed = if is_glance {
            self.answer_at_a_glance(&job, meter)?
        } else {
            Some(self.answer_for(&job, meter)?)
        };
        Ok(analyzed.map(|analyzed| analyzed.analysis))
    }

    /// Appends the jobs that `jobs` does not have yet. Returns what was wrong with any line.
    pub(crate) fn add_histories(
        &self,
        jobs: &mut Vec<Analysis>,
        files: &Catalogue,
        meter: &Meter,
    ) -> Result<Vec<String>, Error> {
        let mut known = BTreeSet::from_iter(jobs.iter().map(identity));
        let mut damage = Vec::new();
        for history in files.histories() {
            let name = &history.name;
            history.read(meter, |number, line| {
                match Digest::from_line(line) {
                    Ok(digest) => {
                        self.check_fits(&digest)
                            .map_err(|error| error.in_file(name))?;
                        let job = digest.into_analysis();
                        if known.insert(identity(&job)) {
                            jobs.push(job);
                        }
                    }
                    Err(why) if damage.len() < MOST_NAMED => {
                        damage.push(format!("line {number} of {name} cannot be read: {why}"));
                    }
                    Err(_) => {}
                }
                if jobs.len() > RUNS {
                    let reason =
                        format!("it has over {RUNS} jobs. Give its newer lines, as with tail");
                    return Err(Error::invalid_data(reason).in_file(name));
                }
                Ok(())
            })?;
        }
        Ok(damage)
    }

    /// A job in a history has been judged, and has no samples to be judged anew.
    fn check_fits(&self, digest: &Digest) -> Result<(), Error> {
        let selection = &self.selection;
        let has_window = selection.from.is_some() || selection.to.is_some() || self.last.is_some();
        if has_window
            || self.merge
            || selection.gpus != GpuSelector::All
            || !self.thresholds.are_usual()
        {
            return Err(Error::invalid_input(
                "a history has no samples, so --from, --to, --last, --gpu, --merge and --threshold \
                 cannot apply to it. Give them to `export --format runs`",
            ));
        }
        if selection.phase == digest.phase {
            return Ok(());
        }
        let how = |phase: &Option<String>| match phase {
            Some(name) => format!("with --phase {name}"),
            None => "without --phase".to_owned(),
        };
        let (exported, asked) = (how(&digest.phase), how(&selection.phase));
        Err(Error::invalid_input(format!(
            "a job in it was exported {exported}. Read it that way too, or export the recordings again {asked}"
        )))
    }
}

/// Side by side. A lone job is read here, so that its parser takes the other cores.
fn for_each_job<T: Send>(jobs: &[Job], read: impl Fn(&Job) -> T + Sync) -> Result<Vec<T>, Error> {
    if let [job] = jobs {
        return Ok(vec![read(job)]);
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(cores.min(MOST_THREADS))
        .build()
        .map_err(|error| Error::io(format!("cannot start threads: {error}")))?;
    Ok(pool.install(|| jobs.par_iter().map(&read).collect()))
}

fn changed() -> Error {
    Error::io("the files changed while they were read. Try again")
}

/// By its first run's id. Another tool's log has none.
fn identity(job: &Analysis) -> String {
    match job.runs.first().and_then(|run| run.run_id.as_ref()) {
        Some(run_id) => run_id.clone(),
        None => format!("{} {:?} {:?}", job.path, job.origin_unix, job.duration_s),
    }
}

/// The job's first file, if its command failed or its recording breaks off. All of it is looked at,
/// since it may not have reached the phase that is compared.
pub(super) fn name_if_unfinished(job: &Job, meter: &Meter) -> Result<Option<String>, Error> {
    let whole = Query::default()
        .answer_for(&job.without_remarks(), meter)?
        .analysis;
    if whole.has_failed() || !whole.complete {
        return Ok(Some(whole.path));
    }
    Ok(None)
}

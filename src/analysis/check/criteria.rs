//! What a check asks of a run.

use super::outcome::{Answer, CheckCase, CheckOutcome};
use super::pick::Pick;
use super::requirement::Requirement;
use crate::Error;
use crate::analysis::findings::{Finding, Level, RuleId};
use crate::analysis::result::Analysis;
use crate::analysis::rules::RULES;
use crate::text::count;

const USUAL_FAIL_ON: &[Pick] = &[Pick::Level(Level::Invalid)];

/// Passes or fails an [`Analysis`], as `gpu-record check` does.
///
/// ```
/// use gpu_record::{Answer, Check};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("gpu.csv");
/// std::fs::write(&path, "timestamp, temperature.gpu\n2026/01/05 10:00:00, 90\n")?;
/// let analysis = gpu_record::analyze([&path])?;
///
/// let check = Check::new().fail_on("suspect")?.require("gpu_temperature_c.max<85")?;
/// assert_eq!(check.apply(&analysis).answer, Answer::Failed);
/// // One reading is no evidence that the run was sound.
/// assert_eq!(Check::new().apply(&analysis).answer, Answer::CannotTell);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Check {
    /// Empty for the default.
    pub(crate) fail_on: Vec<Pick>,
    pub(crate) ignore: Vec<Pick>,
    pub(crate) requirements: Vec<Requirement>,
    pub(crate) expected_gpus: Option<u64>,
}

impl Check {
    /// One that fails on findings of the level `invalid`.
    pub fn new() -> Check {
        Check::default()
    }

    /// Adds a rule or a level that fails the check, as for `--fail-on`. A level includes the worse
    /// ones. Once any is named, only those that are named count.
    pub fn fail_on(mut self, rule_or_level: &str) -> Result<Check, Error> {
        self.fail_on
            .push(rule_or_level.parse().map_err(Error::invalid_input)?);
        Ok(self)
    }

    /// Adds a rule or a level that never fails it, as for `--ignore`.
    pub fn ignore(mut self, rule_or_level: &str) -> Result<Check, Error> {
        self.ignore
            .push(rule_or_level.parse().map_err(Error::invalid_input)?);
        Ok(self)
    }

    /// Adds a bound on a reading or on one of the job's own numbers, as for `--require`.
    pub fn require(mut self, bound: &str) -> Result<Check, Error> {
        self.requirements
            .push(bound.parse().map_err(Error::invalid_input)?);
        Ok(self)
    }

    /// Fails unless exactly this many GPUs were recorded.
    pub fn expect_gpus(mut self, gpus: u64) -> Check {
        self.expected_gpus = Some(gpus);
        self
    }

    /// The command's own exit status is not judged.
    #[must_use]
    pub fn apply(&self, analysis: &Analysis) -> CheckOutcome {
        let mut cases = Vec::new();
        for rule in RULES {
            cases.push(self.rule_case(rule.id, analysis));
        }
        for requirement in &self.requirements {
            cases.push(requirement.case(analysis));
        }
        if let Some(expected) = self.expected_gpus {
            cases.push(gpu_count_case(expected, analysis));
        }
        cases.push(evidence_case(analysis));
        CheckOutcome::of(cases)
    }

    /// Whether the machine made it fail, by a finding or by a reading.
    pub(crate) fn is_failed_by_machine(&self, analysis: &Analysis) -> bool {
        let mut failing = analysis.findings.iter().filter(|it| self.is_failed_by(it));
        let mut on_readings = self.requirements.iter().filter(|it| it.is_on_the_machine());
        failing.any(|finding| finding.evidence.is_machines_doing())
            || on_readings.any(|requirement| requirement.case(analysis).answer == Answer::Failed)
    }

    fn rule_case(&self, rule: RuleId, analysis: &Analysis) -> CheckCase {
        let mut failures = Vec::new();
        for finding in &analysis.findings {
            if finding.rule_id() == rule && self.is_failed_by(finding) {
                failures.push(finding.message.clone());
            }
        }
        let not_checked = analysis
            .not_checked
            .iter()
            .find(|entry| entry.rule_id == rule);
        if failures.is_empty()
            && let Some(not_checked) = not_checked
        {
            let is_asked_for = self.fail_on.contains(&Pick::Rule(rule))
                && !self.ignore.contains(&Pick::Rule(rule));
            let answer = if is_asked_for {
                Answer::CannotTell
            } else {
                Answer::Skipped
            };
            let reasons = vec![not_checked.reason.clone()];
            return CheckCase::passed_unless(rule.name(), answer, reasons);
        }
        CheckCase::passed_unless(rule.name(), Answer::Failed, failures)
    }

    fn is_failed_by(&self, finding: &Finding) -> bool {
        let fail_on = if self.fail_on.is_empty() {
            USUAL_FAIL_ON
        } else {
            &self.fail_on
        };
        let is_ignored = self.ignore.iter().any(|pick| pick.ignores(finding));
        !is_ignored && fail_on.iter().any(|pick| pick.fails(finding))
    }
}

fn gpu_count_case(expected: u64, analysis: &Analysis) -> CheckCase {
    // One that never gave a reading is not there.
    let answering = analysis.gpus.iter().filter(|gpu| !gpu.metrics.is_empty());
    let found = answering.count() as u64;
    let mut failures = Vec::new();
    if found != expected {
        failures.push(format!(
            "{} expected, and {found} recorded",
            count(expected, "GPU")
        ));
    }
    CheckCase::passed_unless("expect-gpus", Answer::Failed, failures)
}

/// Whether enough was seen for a pass to mean something.
fn evidence_case(analysis: &Analysis) -> CheckCase {
    let mut doubts = analysis.unknown_reasons.clone();
    for finding in &analysis.findings {
        if finding.rule_id() == RuleId::Incomplete && !analysis.is_window_whole {
            doubts.push(finding.message.clone());
        }
    }
    CheckCase::passed_unless("evidence", Answer::CannotTell, doubts)
}

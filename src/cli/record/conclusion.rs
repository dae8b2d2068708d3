//! From the live analyses to text. This runs in the recorder process, which writes none of it.

use serde::{Deserialize, Serialize};

use super::options::Args;
use crate::analysis::{Analysis, Answer, Check};
use crate::cli::console::has_colour;
use crate::render::summary::{Detail, ending};
use crate::render::{Document, check, junit, summary, text};
use crate::supervise::Analyses;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Conclusion {
    /// The summary and the check's answer, for stderr.
    pub(super) text: String,
    /// Why there is no analysis of what was asked for.
    pub(super) complaints: Vec<String>,
    /// False without a check.
    pub(super) has_passed: bool,
    /// The machine made the check fail.
    pub(super) is_spoiled: bool,
    /// At any time of the run.
    pub(super) has_hardware_fault: bool,
    /// The check's answer as JUnit XML.
    pub(super) junit: Option<String>,
}

/// What the options ask to be said of a run.
pub(super) struct Presentation {
    is_quiet: bool,
    is_verbose: bool,
    has_colour: bool,
    /// With `--check`.
    criteria: Option<Check>,
    wants_junit: bool,
}

impl Presentation {
    /// To be called in the wrapper, whose stderr the text is for.
    pub(super) fn new(args: &Args) -> Presentation {
        let criteria = if args.checks() {
            Some(args.gate.check())
        } else {
            None
        };
        Presentation {
            is_quiet: args.quiet,
            is_verbose: args.verbose,
            has_colour: has_colour(&std::io::stderr()),
            criteria,
            wants_junit: args.gate.junit.is_some(),
        }
    }

    /// If the phase never came, the whole run is summarized, but it is not checked in its place.
    pub(super) fn conclude(&self, analyses: Analyses) -> Conclusion {
        let mut conclusion = Conclusion::default();
        let mut shown = conclusion.unless_failed(analyses.whole_run);
        let mut findings = shown.iter().flat_map(|whole_run| &whole_run.findings);
        conclusion.has_hardware_fault = findings.any(|it| it.evidence.is_hardware_fault());
        let mut is_the_one_asked_for = true;
        if let Some(phase) = analyses.phase {
            match conclusion.unless_failed(phase) {
                Some(phase) => shown = Some(phase),
                None => is_the_one_asked_for = false,
            }
        }
        let Some(analysis) = shown else {
            return conclusion;
        };

        let mut document = self.summary(&analysis);
        if is_the_one_asked_for && let Some(criteria) = &self.criteria {
            document.append(self.check(criteria, &analysis, &mut conclusion));
        }
        conclusion.text = text::render(&document, self.has_colour);
        conclusion
    }

    fn summary(&self, analysis: &Analysis) -> Document {
        if self.is_quiet {
            Document::default()
        } else if self.is_verbose {
            summary::document(analysis, Detail::Usual)
        } else if ending::has_gone_well(analysis) {
            ending::short(analysis)
        } else {
            summary::document(analysis, Detail::Brief)
        }
    }

    fn check(
        &self,
        criteria: &Check,
        analysis: &Analysis,
        conclusion: &mut Conclusion,
    ) -> Document {
        let outcome = criteria.apply(analysis);
        conclusion.has_passed = outcome.answer == Answer::Passed;
        conclusion.is_spoiled = criteria.is_failed_by_machine(analysis);
        if self.wants_junit {
            conclusion.junit = Some(junit::render(&outcome, analysis));
        }
        if !self.is_quiet {
            return check::after_summary(&outcome, analysis);
        }
        // Even when quiet, exit status 75 needs its reason.
        if conclusion.has_passed {
            return Document::default();
        }
        check::document(&outcome, analysis)
    }
}

impl Conclusion {
    /// A failure becomes a complaint.
    fn unless_failed(&mut self, analysis: Result<Analysis, String>) -> Option<Analysis> {
        match analysis {
            Ok(analysis) => Some(analysis),
            Err(reason) => {
                self.complaints.push(reason);
                None
            }
        }
    }
}

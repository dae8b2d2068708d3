//! The options that choose a part of a job, and how it is judged.

use anyhow::{Result, anyhow, bail};
use jiff::tz::TimeZone;

use super::values;
use crate::align::{Bound, Selection};
use crate::analysis::thresholds::Thresholds;
use crate::analysis::tuning::Tuning;
use crate::offline::Query;

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "What to look at")]
pub(super) struct ViewArgs {
    /// Only this phase
    #[arg(long, value_name = "NAME")]
    phase: Option<String>,
    /// From this time: 30s after the job's first sample, @1790000000, or 2026-01-05T10:00:00Z
    #[arg(long, value_name = "TIME")]
    from: Option<String>,
    /// Up to this time
    #[arg(long, value_name = "TIME")]
    to: Option<String>,
    /// Change a rule's threshold, as in straggler.suspect_pct=15
    #[arg(long, value_name = "NAME=VALUE")]
    threshold: Vec<Tuning>,
}

impl ViewArgs {
    /// `zone` is that of a date which names none.
    pub(super) fn query(&self, zone: Option<&TimeZone>) -> Result<Query> {
        let selection = Selection {
            phase: self.phase.clone(),
            from: bound(self.from.as_deref(), zone)?,
            to: bound(self.to.as_deref(), zone)?,
            ..Selection::default()
        };
        if selection.is_reversed() {
            bail!("--from is after --to");
        }
        Ok(Query {
            selection,
            thresholds: Thresholds::tuned(&self.threshold),
            ..Query::default()
        })
    }
}

fn bound(text: Option<&str>, zone: Option<&TimeZone>) -> Result<Option<Bound>> {
    let Some(text) = text else {
        return Ok(None);
    };
    match values::bound(text, zone.cloned()) {
        Ok(bound) => Ok(Some(bound)),
        Err(reason) => Err(anyhow!(reason)),
    }
}

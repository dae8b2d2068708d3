//! `gpu-record export --format runs`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::console::complain;
use super::destination::{check_output, clean_up_on_interrupt, write_text};
use super::input::{InputArgs, answer};
use super::progress::Progress;
use crate::analysis::digest::Digest;
use crate::files::results::Written;
use crate::read::{Catalogue, Hints};

pub(super) fn export(paths: &[PathBuf], output: &Path, input: &InputArgs) -> Result<ExitCode> {
    let hints = Hints {
        tells_commands_apart: true,
        ..input.hints()
    };
    let files = Catalogue::open(paths, &hints)?;
    check_output(output, Written::Export, &files)?;
    let query = input.query()?;
    let jobs = if input.results.is_empty() {
        let digests = query.digests(&files, &Progress::of(&files).meter)?;
        for remark in digests.account.doubts.iter().chain(&digests.account.notes) {
            complain(remark);
        }
        digests.jobs
    } else {
        // One file of results is of one job.
        let analysis = answer(&query, &files, &input.results)?.analysis;
        vec![Digest::of(&analysis, query.selection.phase)]
    };
    clean_up_on_interrupt();
    write_text(output, &String::from_iter(jobs.iter().map(Digest::to_line)))?;
    Ok(ExitCode::SUCCESS)
}

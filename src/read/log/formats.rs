//! The list of formats, and which of them reads a file.

use super::format::{Recognised, Recogniser};
use super::prefixes::{Labelled, split_label, without_label};
use super::{foreign, query, screen, survey, table};
use crate::read::hints::Hints;
use crate::read::refusal::Refusal;

/// A job's output can hold several. The one with the most readings reads it, or else the first.
const FORMATS: &[Recogniser] = &[
    table::objects::recognise,
    table::recognise::with_header,
    table::recognise::without_header,
    query::recognise,
    screen::recognise,
];

pub(super) fn recognise(head: &[String], hints: &Hints) -> Result<Recognised, Refusal> {
    if let Some(log) = with_labels(head, hints) {
        return Ok(log);
    }
    if let Some(log) = best_format(head, hints)? {
        return Ok(log);
    }
    // It may well be a log, so it must not be passed over in a folder.
    if looks_like_utf16(head) {
        let reason =
            "it looks like UTF-16 without a byte order mark. Save it with one, or as UTF-8";
        return Err(Refusal::Content(reason.into()));
    }
    let reason = foreign::why_unread(head).unwrap_or_else(|| table::advice::why_unrecognised(head));
    Err(Refusal::NoLog(reason))
}

fn best_format(head: &[String], hints: &Hints) -> Result<Option<Recognised>, Refusal> {
    let mut best: Option<Recognised> = None;
    for recogniser in FORMATS {
        let log = match recogniser(head, hints) {
            Ok(Some(log)) => log,
            Err(refusal) if best.is_none() => return Err(refusal),
            _ => continue,
        };
        let samples = |log: &Recognised| survey::samples(head, &*log.format);
        // A guess never wins over a header.
        let is_better = |best: &Recognised| !log.is_headerless && samples(&log) > samples(best);
        if best.as_ref().is_none_or(is_better) {
            best = Some(log);
        }
    }
    Ok(best)
}

/// `None` unless the lines with readings have a label before them.
fn with_labels(head: &[String], hints: &Hints) -> Option<Recognised> {
    head.iter().find_map(|line| split_label(line))?;
    let bare = Vec::from_iter(head.iter().map(|line| without_label(line).to_owned()));
    let mut log = best_format(&bare, hints).ok()??;
    let lines = survey::lines_with_readings(&bare, &*log.format);
    let labelled = lines.iter().filter(|&&at| bare[at] != head[at]).count();
    if labelled * 2 <= lines.len() {
        return None;
    }
    log.format = Box::new(Labelled::new(log.format));
    Some(log)
}

/// Every other byte of its first line of some length is zero.
fn looks_like_utf16(head: &[String]) -> bool {
    const TELLING_BYTES: usize = 16;
    let Some(line) = head.iter().find(|line| line.len() >= TELLING_BYTES) else {
        return false;
    };
    let start = &line.as_bytes()[..TELLING_BYTES];
    start
        .windows(2)
        .all(|pair| (pair[0] == 0) != (pair[1] == 0))
}

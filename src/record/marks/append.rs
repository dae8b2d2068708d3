//! Writing to a marks file, as the job does.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use crate::format::Mark;

pub(crate) const VARIABLE: &str = "GPU_RECORD_MARKS";

/// `mark` as one whole line, dated now unless it has a stamp.
pub(crate) fn stamped(mark: &str) -> String {
    let unix = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    Mark::stamped_line(mark, unix)
}

/// Makes the file anew if it has been deleted. Once a recording is over, its folder is gone too.
pub(crate) fn append(path: &Path, lines: &str) -> io::Result<()> {
    let mut options = File::options();
    options.append(true).create(true).mode(0o600);
    // A pipe that nobody reads must not hold up the job.
    options.custom_flags(libc::O_NONBLOCK);
    options.open(path)?.write_all(lines.as_bytes())
}

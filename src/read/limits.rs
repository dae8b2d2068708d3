//! What a file may not exceed. Each is far above real use, and keeps memory bounded.

use super::refusal::Refusal;

pub(crate) const LINE_BYTES: usize = 4 << 20;
/// The start of a file, by which it is recognised: a header and several sweeps of any log.
pub(crate) const HEAD_BYTES: usize = 64 << 10;
pub(crate) const NESTING: usize = 64;
/// On one line of JSON. As a tree, a line of tiny values takes thirty times its length.
pub(crate) const JSON_VALUES: usize = 200_000;
pub(crate) const COLUMNS: usize = 16_384;
/// In characters. A log's longer name for a GPU or a driver is shortened.
pub(crate) const LONGEST_NAME: usize = 200;
pub(crate) const GPUS: usize = 16_384;
/// GPUs on one of nvidia-smi's screens, processes on one GPU, and columns of one name.
pub(crate) const LISTED: usize = 1_024;
pub(crate) const RUNS: usize = 16_384;
/// Files that are looked at, and likewise the parts that they hold.
pub(crate) const FILES: usize = 200_000;
/// Of the lines before a run's first sample, which are held until that gives them a time.
pub(crate) const BYTES_BEFORE_SAMPLES: u64 = 8 << 20;
/// `run`, `device` and `summary` lines are held to the end. One seldom has a fifth of this size.
pub(crate) const USUAL_HELD_LINE_BYTES: usize = 8 << 10;
/// By which all of a job's such lines together may exceed that.
pub(crate) const EXCESS_HELD_BYTES: usize = 32 << 20;
/// Lines in a row that hold nothing, before the first record.
pub(crate) const LINES_BEFORE_DATA: u64 = 1_000;
/// The same, after it.
pub(crate) const LINES_WITHOUT_DATA: u64 = 1_000_000;
/// In zstd's terms: 32 MiB, which is four times what `zstd -19` uses.
pub(crate) const ZSTD_WINDOW_LOG: u32 = 25;

/// Refuses a file that has too many `lines` in a row without a record.
pub(super) fn check_lines_without_data(lines: u64, has_data: bool) -> Result<(), Refusal> {
    let most = if has_data {
        LINES_WITHOUT_DATA
    } else {
        LINES_BEFORE_DATA
    };
    if lines > most {
        let reason = format!("over {most} lines in a row hold no readings");
        return Err(Refusal::Content(reason));
    }
    Ok(())
}

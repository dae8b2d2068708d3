//! A small file that is no log, read in one piece.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::decode::to_text;
use super::refusal::Refusal;
use crate::text::bytes;

/// The text from the offset `from` on, unpacked and decoded as a log is. An error is a reason.
pub(crate) fn whole_text(path: &Path, from: u64, most_bytes: u64) -> Result<Vec<u8>, String> {
    let mut file = File::open(path).map_err(|error| error.to_string())?;
    if from > 0 {
        let place = SeekFrom::Start(from);
        file.seek(place).map_err(|error| error.to_string())?;
    }
    let stream = to_text(Box::new(file)).map_err(Refusal::into_reason)?;
    let mut text = Vec::new();
    let mut limited = stream.into_stream().take(most_bytes + 1);
    let read = limited.read_to_end(&mut text);
    read.map_err(|error| error.to_string())?;
    if text.len() as u64 > most_bytes {
        return Err(format!("it is over {}", bytes(most_bytes as f64)));
    }
    Ok(text)
}

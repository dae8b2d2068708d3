//! A line of the marks file: `[@UNIX] [NAME] [KEY=NUMBER...]`.

use std::str::FromStr;

use super::printable::shorten;
use crate::format::Mark;

const RESULT_PREFIX: &str = "result.";
/// With room to spare.
const STAMP_BYTES: usize = 32;
const LONGEST_NAME: usize = 200;

impl Mark {
    pub(crate) const LONGEST_LINE: usize = 4096;
    /// Far above any real count, and low enough that sums stay finite.
    pub(crate) const LARGEST_NUMBER: f64 = 1e100;

    pub(crate) fn name_phase(&mut self, name: &str) -> Result<(), String> {
        self.phase = Some(word("name", name)?);
        Ok(())
    }

    /// `text` as one whole line, dated `unix` unless it has a stamp.
    pub(crate) fn stamped_line(text: &str, unix: f64) -> String {
        let text = text.trim().replace(['\n', '\r'], " ");
        if text.starts_with('@') {
            return text + "\n";
        }
        format!("@{unix:.6} {text}\n")
    }

    /// In more than one line if it is too long. It must have a time.
    pub(crate) fn to_lines(&self) -> String {
        let mut words = Vec::from_iter(self.phase.clone());
        for (key, count) in &self.counts {
            words.push(format!("{key}={count}"));
        }
        for (key, value) in &self.results {
            words.push(format!("{RESULT_PREFIX}{key}={value}"));
        }
        let unix = self.unix.unwrap_or_default();
        let mut lines = String::new();
        let mut text = String::new();
        for word in words {
            if text.len() + word.len() > Mark::LONGEST_LINE - STAMP_BYTES {
                lines += &Mark::stamped_line(&std::mem::take(&mut text), unix);
            }
            text = text + &word + " ";
        }
        lines + &Mark::stamped_line(&text, unix)
    }

    /// The keys of the counts in a line, however malformed the rest of it is.
    pub(crate) fn counts_named_in(line: &str) -> Vec<String> {
        let mut keys = Vec::new();
        for pair in line.split_whitespace() {
            if let Some((key, _)) = pair.split_once('=')
                && !key.starts_with(RESULT_PREFIX)
            {
                keys.extend(word("key", key));
            }
        }
        keys
    }

    pub(crate) fn add_number(&mut self, key: &str, number: f64) -> Result<(), String> {
        if number.is_nan() || number.abs() > Mark::LARGEST_NUMBER {
            return Err(format!(
                "the value of `{}` is not a finite number",
                shorten(key, 40)
            ));
        }
        if let Some(name) = key.strip_prefix(RESULT_PREFIX) {
            self.results.insert(word("key", name)?, number);
        } else {
            let count = self.counts.entry(word("key", key)?).or_default();
            *count += number;
        }
        Ok(())
    }
}

fn word(what: &str, text: &str) -> Result<String, String> {
    let breaks = |c: char| c.is_whitespace() || c.is_control() || c == '=';
    if text.is_empty()
        || text.starts_with('@')
        || text.contains(breaks)
        || text.chars().count() > LONGEST_NAME
    {
        let text = shorten(text, 40);
        return Err(format!(
            "`{text}` is no {what}: use one word of at most {LONGEST_NAME} characters, without `=`"
        ));
    }
    Ok(text.to_owned())
}

impl FromStr for Mark {
    type Err = String;

    fn from_str(line: &str) -> Result<Mark, String> {
        if line.len() > Mark::LONGEST_LINE {
            return Err(format!(
                "the line is over {} bytes long",
                Mark::LONGEST_LINE
            ));
        }
        let mut mark = Mark::default();
        let mut words = line.split_whitespace().peekable();
        if let Some(stamp) = words.next_if(|word| word.starts_with('@')) {
            mark.unix = Some(stamp_seconds(stamp)?);
        }
        if let Some(name) = words.next_if(|word| !word.contains('=')) {
            mark.name_phase(name)?;
        }
        for pair in words {
            let (key, number) = key_and_number(pair)?;
            mark.add_number(key, number)?;
        }
        Ok(mark)
    }
}

/// The number in `@1700000000.5`.
fn stamp_seconds(stamp: &str) -> Result<f64, String> {
    match stamp[1..].parse::<f64>() {
        Ok(unix) if unix.is_finite() && unix >= 0.0 => Ok(unix),
        _ => Err(format!(
            "`{}` is not @ and seconds since 1970",
            shorten(stamp, 40)
        )),
    }
}

fn key_and_number(pair: &str) -> Result<(&str, f64), String> {
    if let Some((key, digits)) = pair.split_once('=')
        && let Ok(number) = digits.parse()
    {
        return Ok((key, number));
    }
    Err(format!("`{}` is not KEY=NUMBER", shorten(pair, 40)))
}

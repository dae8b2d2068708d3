//! The files that were given and are not read, and what to say of them.

use std::path::Path;

use crate::format::Account;
use crate::text::count;

/// In one sentence.
const MOST_NAMED: usize = 20;
const COMPRESSED_ENDINGS: [&str; 5] = [".gz", ".zst", ".xz", ".bz2", ".zip"];

#[derive(Clone, Default)]
pub(super) struct Unused {
    /// Of a folder.
    pub(super) unreadable: Vec<Unreadable>,
    /// Of a folder that holds surer logs too.
    pub(super) incidental: Vec<String>,
    /// Each with the file that it repeats.
    copies: Vec<String>,
    pub(super) earlier_attempts: Vec<String>,
}

#[derive(Clone)]
pub(super) struct Unreadable {
    pub(super) name: String,
    pub(super) is_empty: bool,
    /// It may have been meant to hold a run.
    pub(super) is_missed: bool,
}

impl Unreadable {
    /// What it holds says nothing of what it was meant to, so its name has to. A report, or
    /// Slurm's empty `.err` file, must not stop a pass. `node3.csv` beside `node2.csv` must.
    pub(super) fn is_named_like(&self, used: &str) -> bool {
        let (ours, theirs) = (pattern(&self.name), pattern(used));
        let ending = |pattern: &str| Some(pattern.rsplit_once('.')?.1.to_owned());
        let shows_nothing = self.is_empty || without_compression(&self.name) != self.name;
        ours == theirs || (shows_nothing && ending(&ours) == ending(&theirs))
    }
}

pub(super) fn are_named_alike(one: &str, other: &str) -> bool {
    pattern(one) == pattern(other)
}

pub(super) fn without_compression(name: &str) -> &str {
    let mut endings = COMPRESSED_ENDINGS.iter();
    endings
        .find_map(|ending| name.strip_suffix(ending))
        .unwrap_or(name)
}

/// A file's own name without its numbers, and without what compression and rotation add.
fn pattern(path: &str) -> String {
    let name = Path::new(path).file_name().unwrap_or_default();
    let mut name = without_compression(&name.to_string_lossy()).to_lowercase();
    name.retain(|character| !character.is_ascii_digit());
    name.trim_end_matches('.').to_owned()
}

impl Unused {
    pub(super) fn add_copy(&mut self, copy: &str, original: &str) {
        let entry = if copy == original {
            format!("{copy} (within itself)")
        } else {
            format!("{copy} (as in {original})")
        };
        if self.copies.len() > MOST_NAMED || !self.copies.contains(&entry) {
            self.copies.push(entry);
        }
    }

    pub(super) fn account(&self) -> Account {
        let mut missed = Vec::new();
        let mut others = Vec::new();
        for file in &self.unreadable {
            if !file.is_missed {
                others.push(file.name.clone());
            } else if file.is_empty {
                missed.push(format!("{} is empty", file.name));
            } else {
                missed.push(format!("{} is no log", file.name));
            }
        }

        let mut account = Account::default();
        if !missed.is_empty() {
            account.doubts.push(format!(
                "a run may be missing: {}. Record it again, or move the file away",
                list(&missed)
            ));
        }
        if !others.is_empty() {
            account.notes.push(format!(
                "passed over {} that could not be read as a log: {}",
                count(others.len() as u64, "file"),
                list(&others)
            ));
        }
        if !self.incidental.is_empty() {
            account.notes.push(format!(
                "passed over what may not be meant as a log; name it to have it read: {}",
                list(&self.incidental)
            ));
        }
        if !self.copies.is_empty() {
            let note = format!("counted once what is repeated: {}", list(&self.copies));
            account.notes.push(note);
        }
        if !self.earlier_attempts.is_empty() {
            account.notes.push(format!(
                "only the job's last attempt is read; --merge adds the earlier ones: {}",
                list(&self.earlier_attempts)
            ));
        }
        account
    }
}

fn list(names: &[String]) -> String {
    if names.len() <= MOST_NAMED {
        return names.join(", ");
    }
    let more = names.len() - MOST_NAMED;
    format!("{} and {more} more", names[..MOST_NAMED].join(", "))
}

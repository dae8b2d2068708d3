//! From the paths that were given to files whose starts have been looked at.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::folder::{Numbered, files_in, numbered_beside};
use super::hints::Hints;
use super::history::History;
use super::on_disk::{as_it_is_now, is_named_as_closed};
use super::piece::Piece;
use super::recent::parts_before;
use super::refusal::Refusal;
use super::source::{Source, is_standard_input, name_of};
use super::unused::{Unreadable, Unused, are_named_alike, without_compression};
use crate::Error;

#[derive(Default)]
pub(super) struct Gathered {
    pub(super) files: Vec<Piece>,
    pub(super) histories: Vec<History>,
    /// Of each file and history.
    pub(super) paths: Vec<PathBuf>,
    pub(super) unused: Unused,
    /// Canonical paths, so that a file that is named twice is taken once.
    seen: BTreeSet<PathBuf>,
    /// Closed parts that `--last` does not reach, as they were listed.
    passed: BTreeSet<PathBuf>,
}

/// `-` is standard input.
pub(super) fn gather(paths: &[PathBuf], hints: &Hints) -> Result<Gathered, Error> {
    let mut gathered = Gathered::default();
    for path in paths {
        if path.is_dir() && !is_standard_input(path) {
            gathered.add_folder(path, hints)?;
        } else {
            gathered.add_named_file(path, hints)?;
        }
    }
    for unreadable in &mut gathered.unused.unreadable {
        let mut used = gathered.files.iter();
        unreadable.is_missed = used.any(|file| unreadable.is_named_like(&file.name));
    }
    Ok(gathered)
}

impl Gathered {
    fn add_named_file(&mut self, path: &Path, hints: &Hints) -> Result<(), Error> {
        let peeked = self.peek_if_new(path, hints);
        let Some(file) = peeked.map_err(|refusal| refusal.in_file(&name_of(path)))? else {
            return Ok(());
        };
        self.add(path, file.clone());
        if file.head.part > 0 {
            self.add_closed_parts(path, &file, hints);
        }
        Ok(())
    }

    /// The live file of a rotated run stands for all of it. A part that cannot be read shows as a
    /// gap in the parts' numbers.
    fn add_closed_parts(&mut self, path: &Path, live: &Piece, hints: &Hints) {
        for closed in named_like_parts(path) {
            if self.passed.contains(&closed.path) {
                continue;
            }
            // It can be compressed between the look and the opening, though only once.
            let peek = |_| {
                let path = as_it_is_now(&closed.path);
                let part = path.is_file().then(|| self.peek_if_new(&path, hints))?;
                Some((path, part.ok()??))
            };
            // What has been closed since the live file was opened lies past the end of our look.
            let is_later = |part: &Piece| live.is_live() && part.head.part >= live.head.part;
            if let Some((path, part)) = (0..2).find_map(peek)
                && part.is_of_same_run(live)
                && !is_later(&part)
            {
                self.add(&path, part);
            }
        }
    }

    /// `None` for a history too, which is taken here.
    fn peek_if_new(&mut self, path: &Path, hints: &Hints) -> Result<Option<Piece>, Refusal> {
        if self.seen.contains(&canonical(path)) {
            return Ok(None);
        }
        let source = Source::at(path).map_err(|error| Refusal::Io(error.to_string()))?;
        let name = name_of(path);
        match Piece::peek(&name, source.clone(), hints) {
            Err(Refusal::History) if hints.takes_histories => {
                self.seen.insert(canonical(path));
                self.paths.push(path.to_owned());
                self.histories.push(History { name, source });
                Ok(None)
            }
            peeked => peeked.map(Some),
        }
    }

    fn add(&mut self, path: &Path, mut file: Piece) {
        if let Some(window) = file.hints.last
            && file.head.part > 0
            && !is_named_as_closed(path)
        {
            let passed = parts_before(window, &file, named_like_parts(path));
            file.passed_from_unix = passed.first_unix;
            self.passed.extend(passed.paths);
        }
        self.seen.insert(canonical(path));
        self.paths.push(path.to_owned());
        self.files.push(file);
    }

    fn add_folder(&mut self, folder: &Path, hints: &Hints) -> Result<(), Error> {
        let folder_name = name_of(folder);
        let paths =
            files_in(folder).map_err(|error| Error::io(format!("{folder_name}: {error}")))?;
        let mut holds_a_log = false;
        let mut incidental = Vec::new();
        let mut example = None;
        for listed in &paths {
            if self.passed.contains(listed) {
                continue;
            }
            let path = &as_it_is_now(listed);
            let name = name_of(path);
            // Opening a pipe could block.
            let peeked = if path.is_file() {
                self.peek_if_new(path, hints)
            } else {
                Err(Refusal::NoLog("it is no plain file".into()))
            };
            match peeked {
                Ok(Some(file)) if file.head.is_incidental => incidental.push((path.clone(), file)),
                Ok(file) => {
                    holds_a_log = true;
                    if let Some(file) = file {
                        self.add(path, file.clone());
                        // It may have been rotated since the folder was listed.
                        if file.head.part > 0 && file.is_live() {
                            self.add_closed_parts(path, &file, hints);
                        }
                    }
                }
                Err(refusal @ (Refusal::NoLog(_) | Refusal::Empty | Refusal::History)) => {
                    self.unused.unreadable.push(Unreadable {
                        name: name.clone(),
                        is_empty: matches!(refusal, Refusal::Empty) || starts_with_zeros(path),
                        is_missed: false,
                    });
                    example.get_or_insert(refusal.in_file(&name));
                }
                Err(refusal) => return Err(refusal.in_file(&name)),
            }
        }
        if holds_a_log {
            // `node3.csv` beside `node2.csv` is meant as a log.
            let is_meant = |name: &str| self.files.iter().any(|it| are_named_alike(name, &it.name));
            let (meant, incidental): (Vec<_>, Vec<_>) = incidental
                .into_iter()
                .partition(|(_, file)| is_meant(&file.name));
            for (path, file) in meant {
                self.add(&path, file);
            }
            // Such as the job's own output, which starts with nvidia-smi's screen.
            let names = incidental.into_iter().map(|(_, file)| file.name);
            self.unused.incidental.extend(names);
            return Ok(());
        }
        if !incidental.is_empty() {
            for (path, file) in incidental {
                self.add(&path, file);
            }
            return Ok(());
        }
        let mut reason = format!("{folder_name}: the folder holds no recording or log");
        if let Some(example) = example {
            reason += &format!(" ({example})");
        }
        Err(Error::invalid_input(reason))
    }
}

/// The files that may be the closed parts of the live file at `path`.
fn named_like_parts(path: &Path) -> Vec<Numbered> {
    let target = match path.canonicalize() {
        Ok(target) if path.is_symlink() => target,
        _ => path.to_owned(),
    };
    let mut beside = numbered_beside(&target);
    if let Some(name) = target.to_str()
        && without_compression(name) != name
    {
        beside.extend(numbered_beside(Path::new(without_compression(name))));
    }
    beside
}

fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// As a file does whose host crashed before its blocks were written.
fn starts_with_zeros(path: &Path) -> bool {
    const ZEROS: [u8; 64] = [0; 64];
    let mut start = ZEROS;
    let mut read = || File::open(path)?.read_exact(&mut start);
    path.is_file() && read().is_ok() && start == ZEROS
}

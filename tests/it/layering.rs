//! Imports run as docs/architecture.md says.

use std::path::{Path, PathBuf};

/// Every folder of `src/`, with the others that it may import.
const MAY_IMPORT: &[(&str, &[&str])] = &[
    ("format", &[]),
    ("text", &["format"]),
    ("sources", &["format", "text"]),
    ("record", &["format", "text", "sources", "read", "files"]),
    ("wrap", &[]),
    ("score", &["format", "text"]),
    (
        "supervise",
        &[
            "format", "text", "wrap", "record", "read", "align", "analysis", "score",
        ],
    ),
    ("read", &["format", "text"]),
    ("files", &["format", "read"]),
    ("align", &["format", "text"]),
    ("analysis", &["format", "text", "align"]),
    ("bench", &["format", "analysis"]),
    ("render", &["format", "text", "align", "analysis", "bench"]),
    ("export", &["format", "text", "align"]),
    ("offline", &["format", "read", "align", "analysis"]),
    (
        "cli",
        &[
            "format",
            "text",
            "sources",
            "record",
            "wrap",
            "supervise",
            "read",
            "files",
            "align",
            "analysis",
            "bench",
            "score",
            "offline",
            "render",
            "export",
        ],
    ),
    ("python", &[]),
];

/// What `lib.rs` offers to every module.
const SHARED: [&str; 3] = ["Error", "ErrorKind", "seeded"];

fn src() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            files.push(path);
        }
    }
    files
}

#[test]
fn every_folder_has_its_place() {
    let mut folders = Vec::new();
    for entry in src().read_dir().unwrap() {
        let entry = entry.unwrap();
        if entry.path().is_dir() {
            folders.push(entry.file_name().into_string().unwrap());
        }
    }
    let mut known: Vec<_> = MAY_IMPORT.iter().map(|(folder, _)| *folder).collect();
    folders.sort();
    known.sort();
    assert_eq!(folders, known, "MAY_IMPORT must list every folder of src/");
}

/// The first name of each path that starts at `crate::`, also within braces.
fn names_used(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in text.split("crate::").skip(1) {
        let paths = match rest.strip_prefix('{') {
            Some(list) => list.split('}').next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        for path in paths {
            names.extend(path.trim().split(|c: char| !c.is_alphanumeric()).next());
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

#[test]
fn data_flows_one_way() {
    assert_eq!(names_used("crate::{a::b, C}; crate::d::e"), ["a", "C", "d"]);
    for &(module, allowed) in MAY_IMPORT {
        for file in rust_files(&src().join(module)) {
            let text = std::fs::read_to_string(&file).unwrap();
            for used in names_used(&text) {
                // The command line is a user of the library, so it may name the public items too.
                let is_public_item = module == "cli" && !used.starts_with(char::is_lowercase);
                assert!(
                    used == module
                        || SHARED.contains(&used)
                        || allowed.contains(&used)
                        || is_public_item,
                    "{} uses {used}",
                    file.display()
                );
            }
        }
    }
}

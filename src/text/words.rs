//! Small pieces of sentences.

use super::printable::shorten;

/// `1 GPU`, `2 GPUs`.
pub(crate) fn count(number: u64, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn listed(parts: &[impl AsRef<str>]) -> String {
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    match parts.split_last() {
        Some((last, earlier)) if !earlier.is_empty() => {
            format!("{} and {last}", earlier.join(", "))
        }
        _ => parts.concat(),
    }
}

/// The error for a misspelt name, which offers the valid ones.
pub(crate) fn unknown_name(
    what: &str,
    name: &str,
    valid: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
    let mut choices = Vec::new();
    for choice in valid {
        choices.push(choice.as_ref().to_owned());
    }
    if choices.is_empty() {
        return format!("there is no {what} `{name}`, nor any other");
    }
    let choices = choices.join(", ");
    format!("there is no {what} `{name}`. Choose from: {choices}")
}

/// The few of `valid` that are most like `name`, as a list in words.
pub(crate) fn nearest_names<'a>(name: &str, valid: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 4;
    const LONGEST: usize = 80;
    let typed = shorten(name, LONGEST).to_lowercase();
    let mut scored = Vec::new();
    for choice in valid {
        let likeness = strsim::sorensen_dice(&typed, &choice.to_lowercase());
        scored.push((likeness, choice));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest = scored.iter().take(MOST);
    listed(&Vec::from_iter(
        nearest.map(|(_, choice)| shorten(choice, LONGEST)),
    ))
}

/// `lead` and then `detail`, or nothing without one.
pub(crate) fn clause(lead: &str, detail: Option<impl AsRef<str>>) -> String {
    match detail {
        Some(detail) => format!("{lead}{}", detail.as_ref()),
        None => String::new(),
    }
}

/// `text` with a capital and a full stop.
pub(crate) fn sentence(text: &str) -> String {
    let first_word = text.split(' ').next().unwrap_or_default();
    // A key such as gpu_power_mw or result.ms keeps its case.
    let starts_with_key = first_word.trim_end_matches('.').contains(['_', '.']);

    let mut characters = text.chars();
    let mut sentence = String::new();
    if !starts_with_key && let Some(first) = characters.next() {
        sentence.extend(first.to_uppercase());
    }
    sentence.extend(characters);
    if !sentence.ends_with('.') {
        sentence.push('.');
    }
    sentence
}

/// The parts that are known, with `separator` between them.
pub(crate) fn join_known(
    separator: &str,
    parts: impl IntoIterator<Item = Option<String>>,
) -> String {
    let known: Vec<String> = parts.into_iter().flatten().collect();
    known.join(separator)
}

pub(crate) fn on_or_off(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}

/// A hash as git shortens it. Any other name stays whole.
pub(crate) fn short_commit(commit: &str) -> &str {
    const SHOWN: usize = 10;
    let is_hash = commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    commit.get(..SHOWN).filter(|_| is_hash).unwrap_or(commit)
}

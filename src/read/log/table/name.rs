//! Takes a home-made heading such as `GPU0_powerDraw_W` apart into words, a unit and a GPU.

use super::column::Heading;
use crate::read::log::units::LogUnit;

/// Their capitals would be taken for the starts of words.
const MIXED_CASE: [&str; 9] = [
    "MHz", "GHz", "KiB", "MiB", "GiB", "PCIe", "GPUs", "mW", "mJ",
];
/// A number after one of these, or at the end of a name that has one, is a GPU's.
const WORDS_FOR_A_GPU: [&str; 5] = ["gpu", "gpus", "card", "cuda", "device"];
/// These only show that a reading is a GPU's.
const WORDS_OF_SOURCES: [&str; 4] = ["nvidia", "nvml", "smi", "board"];
const WORDS_OF_GPU_PARTS: [&str; 6] = ["sm", "graphics", "gr", "gfx", "vram", "hbm"];
const WORDS_OF_HOSTS: [&str; 5] = ["cpu", "ram", "system", "swap", "disk"];
const FILLERS: [&str; 7] = ["current", "in", "deg", "value", "metrics", "stats", "data"];

/// The word that the table of names has, and its other spellings.
const SYNONYMS: &[(&str, &[&str])] = &[
    ("temperature", &["temp", "tmp"]),
    ("power", &["pwr"]),
    ("utilization", &["utilisation", "util"]),
    ("usage", &["use", "load", "busy"]),
    ("memory", &["mem", "vram", "hbm", "fb"]),
    ("clock", &["clocks", "clk", "freq", "frequency"]),
    ("graphics", &["gr", "gfx", "core"]),
    ("index", &["idx"]),
    ("reasons", &["reason"]),
    ("throttle", &["event"]),
    ("active", &["activity"]),
];

#[derive(Default)]
pub(super) struct Name {
    /// As written but in small letters, without the unit and the GPU's number.
    pub(super) spelling: Vec<String>,
    /// Those that carry its meaning, as the table has them.
    pub(super) words: Vec<String>,
    pub(super) unit: Option<LogUnit>,
    /// It has one that we do not know, or two.
    pub(super) has_strange_unit: bool,
    pub(super) gpu: Option<u32>,
    pub(super) is_of_gpu: bool,
    pub(super) is_of_host: bool,
}

impl Name {
    pub(super) fn of(heading: &Heading) -> Name {
        let mut name = Name::default();
        if let Some(spelling) = heading.unit.as_deref().filter(|it| !it.is_empty()) {
            name.unit = LogUnit::spelt(spelling);
            name.has_strange_unit = name.unit.is_none();
        }
        let mut tokens = tokens_of(&heading.without_unit);
        name.gpu = take_gpu_number(&mut tokens);
        for token in tokens {
            name.take(token);
        }
        name
    }

    fn take(&mut self, token: String) {
        if let Some(unit) = LogUnit::spelt(&token) {
            self.has_strange_unit |= self.unit.is_some_and(|earlier| earlier != unit);
            self.unit = Some(unit);
            return;
        }
        let is_among = |words: &[&str]| words.contains(&token.as_str());
        let is_gpu = is_among(&WORDS_FOR_A_GPU) || is_among(&WORDS_OF_SOURCES);
        self.is_of_gpu |= is_gpu || is_among(&WORDS_OF_GPU_PARTS);
        self.is_of_host |= is_among(&WORDS_OF_HOSTS);
        if !is_gpu && !is_among(&FILLERS) {
            let synonym = SYNONYMS.iter().find(|(_, others)| is_among(others));
            let word = synonym.map_or(token.as_str(), |(word, _)| word);
            if !self.has(word) {
                self.words.push(word.to_owned());
            }
        }
        self.spelling.push(token);
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}

fn take_gpu_number(tokens: &mut Vec<String>) -> Option<u32> {
    let word_at = tokens
        .iter()
        .position(|it| WORDS_FOR_A_GPU.contains(&it.as_str()))?;
    for at in [word_at + 1, tokens.len() - 1] {
        if let Some(number) = tokens.get(at).and_then(|token| token.parse().ok()) {
            tokens.remove(at);
            return Some(number);
        }
    }
    None
}

/// Its words, numbers and per cent signs, in small letters.
fn tokens_of(text: &str) -> Vec<String> {
    let mut text = text.replace('%', " pct ");
    for spelling in MIXED_CASE {
        text = text.replace(spelling, &format!(" {} ", spelling.to_lowercase()));
    }
    let characters = Vec::from_iter(text.chars());
    let mut spaced = String::new();
    for (at, &character) in characters.iter().enumerate() {
        if at > 0 && starts_word(characters[at - 1], character, characters.get(at + 1)) {
            spaced.push(' ');
        }
        spaced.push(if character.is_alphanumeric() {
            character
        } else {
            ' '
        });
    }
    spaced
        .to_lowercase()
        .split_whitespace()
        .map(str::to_owned)
        .collect()
}

/// In `gpuTemp`, `GPUTemp` and `gpu0`.
fn starts_word(before: char, character: char, after: Option<&char>) -> bool {
    let is_before_small = after.is_some_and(|after| after.is_lowercase());
    let is_capital = character.is_uppercase() && (before.is_lowercase() || is_before_small);
    is_capital || before.is_ascii_digit() != character.is_ascii_digit()
}

//! What a run was asked to do, as far as that tells one benchmark from another.

use std::collections::BTreeMap;
use std::path::Path;

/// The label that names a run's benchmark, unless the user names another.
pub(crate) const BENCHMARK_LABEL: &str = "benchmark";

/// Labels that say where or from what it ran, and not what.
const LABELS_OF_THE_RUN: [&str; 4] = ["commit", "host", "node", "runner"];
const SCRIPT_ENDINGS: [&str; 3] = [".py", ".sh", ".jl"];

pub(crate) struct Invocation<'a> {
    pub(crate) command: &'a [String],
    pub(crate) labels: &'a BTreeMap<String, String>,
    pub(crate) host: Option<&'a String>,
}

impl Invocation<'_> {
    /// Such as `python train.py`. Without folders, which may be each build's own.
    pub(crate) fn program(&self) -> String {
        let names = self.command.first().into_iter().chain(self.script());
        let names = names.filter_map(|path| Path::new(path).file_name()?.to_str());
        Vec::from_iter(names).join(" ")
    }

    /// Each with the option before it. A rank is left out, since it differs within one job.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let is_option = |word: &String| word.starts_with('-');
        let script = self.script();
        let rest = self.command.iter().skip(1);
        let mut rest = rest.filter(|&word| Some(word) != script).peekable();
        let mut arguments = Vec::new();
        while let Some(word) = rest.next() {
            let value = rest.next_if(|value| is_option(word) && !is_option(value));
            if is_option(word) && is_rank(word.split('=').next().unwrap_or_default()) {
                continue;
            }
            match value {
                Some(value) => arguments.push(format!("{word} {value}")),
                None => arguments.push(word.clone()),
            }
        }
        arguments
    }

    /// Each as `key=value`.
    pub(crate) fn labels(&self) -> Vec<String> {
        let mut labels = Vec::new();
        for (key, value) in self.labels {
            let is_of_the_run = LABELS_OF_THE_RUN.contains(&key.as_str())
                || key.starts_with("bench_")
                || is_rank(key)
                || Some(value) == self.host;
            if !is_of_the_run {
                labels.push(format!("{key}={value}"));
            }
        }
        labels
    }

    /// What all runs of one job have in common. The benchmark's name stands for its command.
    pub(crate) fn shared_by_ranks(&self) -> Vec<String> {
        let mut words = self.labels();
        if !self.labels.contains_key(BENCHMARK_LABEL) {
            words.push(self.program());
            words.extend(self.arguments());
        }
        words
    }

    fn script(&self) -> Option<&String> {
        let is_script = |word: &&String| {
            !word.contains([' ', '=']) && SCRIPT_ENDINGS.iter().any(|end| word.ends_with(end))
        };
        // A script's own arguments may be named after each night.
        let script = self.command.iter().find(is_script)?;
        (Some(script) != self.command.first()).then_some(script)
    }
}

/// Not the rank of a matrix, as in `--lora_rank`.
fn is_rank(name: &str) -> bool {
    let name = name.trim_start_matches('-').replace('-', "_");
    ["rank", "node_rank", "local_rank", "machine_rank"].contains(&name.as_str())
}

//! Better advice than clap's for the commonest mistake: a command without `--` before it.

use clap::error::{ContextKind, ErrorKind};

use crate::text::shell_line;

/// `words` are the arguments after the program's name. `None` if the mistake is another.
pub(super) fn forgotten_dashes(
    error: &clap::Error,
    words: &[String],
    program: &clap::Command,
) -> Option<String> {
    let command_at = stray_word(error, words)?;
    if command_at == 0
        && !words[0].contains('/')
        && let Some(meant) = misspelt_subcommand(&words[0], program)
    {
        let typed = &words[0];
        return Some(format!(
            "there is no subcommand `{typed}`. Did you mean `{meant}`?"
        ));
    }
    let mut mended = without_secrets(words);
    mended.insert(command_at, "--".to_owned());
    let mut advice = format!(
        "to record a command, put -- before it:\n  gpu-record {}",
        shell_line(&mended)
    );

    let may_be_misspelt = command_at == 0 && words[0].bytes().all(|byte| byte.is_ascii_lowercase());
    if may_be_misspelt {
        let names: Vec<&str> = program
            .get_subcommands()
            .map(clap::Command::get_name)
            .collect();
        advice += &format!("\nThe subcommands are: {}", names.join(", "));
    }
    Some(advice)
}

/// One slip of a finger is enough, but `make` is no slip for `mark`.
fn misspelt_subcommand<'a>(word: &str, program: &'a clap::Command) -> Option<&'a str> {
    let mut names = program.get_subcommands().map(clap::Command::get_name);
    names.find(|name| strsim::damerau_levenshtein(name, &word.to_lowercase()) <= 1)
}

/// Where the word is that clap had no use for, unless it looks like an option.
fn stray_word(error: &clap::Error, words: &[String]) -> Option<usize> {
    let is_about_a_stray = matches!(
        error.kind(),
        ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument | ErrorKind::ArgumentConflict
    );
    if !is_about_a_stray {
        return None;
    }
    let as_subcommand = error.get(ContextKind::InvalidSubcommand);
    let stray = as_subcommand
        .or(error.get(ContextKind::InvalidArg))?
        .to_string();
    if stray.starts_with('-') {
        return None;
    }
    words.iter().position(|word| *word == stray)
}

/// The advice may end up in a CI job's log.
#[cfg(target_os = "linux")]
fn without_secrets(words: &[String]) -> Vec<String> {
    use crate::record::secrets::{Arguments, stored_command};
    let words = Vec::from_iter(words.iter().map(Into::into));
    stored_command(&words, Arguments::Masked)
}

/// Nothing is recorded here, so the advice is never given.
#[cfg(not(target_os = "linux"))]
fn without_secrets(words: &[String]) -> Vec<String> {
    words.to_vec()
}

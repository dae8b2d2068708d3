//! The options of a recording that `bench` takes too, and passes on to each run as they were typed.

use std::ffi::OsString;

use clap::builder::Resettable;
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use crate::cli::record;
use crate::record::secrets::Arguments;
use crate::wrap::User;

/// By their ids in `record::Args`.
const IDS: [&str; 18] = [
    "interval",
    "gpu",
    "own_pid",
    "own_container",
    "own_cgroup",
    USER,
    "label",
    HIDE_ARGUMENTS,
    "metrics",
    MARK_ON,
    "parse",
    "results",
    "require_gpu",
    START_TIMEOUT,
    "wait_idle",
    "nvml_library",
    "sysfs",
    "procfs",
];
const HIDE_ARGUMENTS: &str = "hide_arguments";
const USER: &str = "user";
const MARK_ON: &str = "mark_on";
const START_TIMEOUT: &str = "start_timeout";
/// A run without its GPUs would be of no use.
const USUAL_START_TIMEOUT: &str = "60s";

pub(crate) struct PassedOn {
    pub(super) words: Vec<OsString>,
    pub(super) arguments: Arguments,
    /// Unless that is who we are.
    pub(super) user: Option<User>,
}

fn definitions() -> Vec<Arg> {
    let recording = record::Args::augment_args(Command::new("recording"));
    let mut definitions = Vec::new();
    for argument in recording.get_arguments() {
        let mut argument = argument.clone().help_heading("Recording each run");
        // Here the commands go by another name.
        argument = argument.requires(Resettable::Reset);
        if argument.get_id() == START_TIMEOUT {
            argument = argument
                .help("Wait at most this long for the driver")
                .default_value(USUAL_START_TIMEOUT);
        }
        if IDS.contains(&argument.get_id().as_str()) {
            definitions.push(argument);
        }
    }
    definitions
}

impl Args for PassedOn {
    fn augment_args(command: Command) -> Command {
        command.args(definitions())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for PassedOn {
    fn from_arg_matches(matches: &ArgMatches) -> Result<PassedOn, clap::Error> {
        let mark_on = matches.get_many::<String>(MARK_ON).unwrap_or_default();
        record::mark_rules(&Vec::from_iter(mark_on.cloned()))
            .map_err(|why| clap::Error::raw(ErrorKind::ValueValidation, why))?;
        let mut words = Vec::new();
        for argument in definitions() {
            let id = argument.get_id().as_str();
            let was_typed = matches.value_source(id) == Some(ValueSource::CommandLine);
            if was_typed || id == START_TIMEOUT {
                words.extend(as_typed(&argument, matches));
            }
        }
        let arguments = if matches.get_flag(HIDE_ARGUMENTS) {
            Arguments::Hidden
        } else {
            Arguments::Masked
        };
        let user = matches
            .get_one::<User>(USER)
            .filter(|user| !user.is_us())
            .cloned();
        Ok(PassedOn {
            words,
            arguments,
            user,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn as_typed(argument: &Arg, matches: &ArgMatches) -> Vec<OsString> {
    let flag = format!("--{}", argument.get_long().unwrap_or_default());
    if !argument.get_action().takes_values() {
        return vec![flag.into()];
    }
    let mut words = Vec::new();
    let occurrences = matches.get_raw_occurrences(argument.get_id().as_str());
    for values in occurrences.into_iter().flatten() {
        let values = Vec::from_iter(values);
        if let [value] = values[..] {
            // Joined, a value may start with a hyphen.
            let mut word = OsString::from(format!("{flag}="));
            word.push(value);
            words.push(word);
        } else {
            words.push(flag.clone().into());
            words.extend(values.into_iter().map(OsString::from));
        }
    }
    words
}

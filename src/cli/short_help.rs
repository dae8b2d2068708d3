//! `-h`, which fits one screen. `--help` has everything.

use clap::{Arg, Command};

/// The options that most users need, of a recording and of any subcommand that has them.
const MAIN_OPTIONS: &[&str] = &[
    "interval", "output", "parse", "check", "phase", "quiet", "verbose", "format", "fail_on",
    "require", "last", "score", "runs", "by",
];
/// Up to this many options are all shown.
const FEW_OPTIONS: usize = 8;
const TEMPLATE: &str = "{about}\n\n{usage-heading} {usage}\n\n{positionals}{options}{after-help}";

/// Of `program`, or of its subcommand called `name`.
pub(super) fn of(mut program: Command, name: &str) -> Command {
    program.build();
    if let Some(subcommand) = program.find_subcommand(name) {
        let ending = format!("gpu-record {name} --help has every option, and examples.");
        return shortened(subcommand.clone(), ending);
    }
    let mut names = Vec::from_iter(program.get_subcommands().map(Command::get_name));
    names.retain(|&name| name != "help");
    let ending = format!(
        "Subcommands: {}\ngpu-record --help has every option, and examples.",
        names.join(", ")
    );
    shortened(program, ending)
}

fn shortened(command: Command, ending: String) -> Command {
    let has_few = command.get_arguments().count() <= FEW_OPTIONS;
    let has_positionals = command.get_positionals().any(|it| !it.is_hide_set());
    let template = if has_positionals {
        TEMPLATE.replace("{positionals}", "{positionals}\n")
    } else {
        TEMPLATE.to_owned()
    };
    let hide_unless_main = |option: Arg| {
        let is_main = MAIN_OPTIONS.contains(&option.get_id().as_str());
        if has_few || is_main || option.is_positional() {
            return option;
        }
        option.hide(true)
    };
    command
        .mut_args(hide_unless_main)
        .help_template(template)
        .after_help(ending)
}

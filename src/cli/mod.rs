//! The command line: clap's definitions, and one thin file for each subcommand.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod address_space;
#[cfg(target_os = "linux")]
mod bench;
mod check;
mod compare;
mod console;
mod criteria;
mod destination;
#[cfg(target_os = "linux")]
mod devices;
#[cfg(not(target_os = "linux"))]
mod elsewhere;
mod exit;
mod export;
mod generate;
mod history;
mod input;
#[cfg(target_os = "linux")]
mod look;
#[cfg(target_os = "linux")]
mod mark;
mod progress;
#[cfg(target_os = "linux")]
mod record;
mod report;
mod results;
mod short_help;
#[cfg(target_os = "linux")]
mod sources;
#[cfg(target_os = "linux")]
mod status;
mod summary;
mod terms;
mod trend;
mod usage;
mod values;
mod view;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use self::console::complain;
#[cfg(not(target_os = "linux"))]
use self::elsewhere::{bench, devices, mark, record, status};
use self::exit::{ERROR, NOT_STARTED};

/// A flight recorder for GPU benchmarks
///
/// Records GPU and host readings as JSON Lines while a command runs, then says whether its result
/// can be trusted. Without a command, records until a signal, --duration or --until-pid.
#[derive(Parser)]
#[command(
    name = "gpu-record",
    version,
    max_term_width = 100,
    args_conflicts_with_subcommands = true,
    override_usage = "gpu-record [OPTIONS] -- COMMAND [ARG...]\n       gpu-record OPTIONS\n       gpu-record SUBCOMMAND ...",
    subcommand_help_heading = "Subcommands",
    after_help = record::AFTER_HELP
)]
struct Cli {
    #[command(subcommand)]
    subcommand: Option<Action>,
    #[command(flatten)]
    record: record::Args,
}

#[derive(Subcommand)]
enum Action {
    Status(status::Args),
    Devices(devices::Args),
    Mark(mark::Args),
    Summary(summary::Args),
    Check(check::Args),
    Compare(compare::Args),
    Bench(bench::Args),
    Trend(trend::Args),
    Report(report::Args),
    Export(export::Args),
    Generate(generate::Args),
}

/// Runs the program.
pub fn main() -> ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    address_space::share_one_heap_if_limited();
    let arguments: Vec<_> = std::env::args_os().collect();
    if arguments.len() <= 1 {
        let _ = short_help::of(Cli::command(), "").print_help();
        return ExitCode::SUCCESS;
    }
    let cli = match Cli::try_parse_from(&arguments) {
        Ok(cli) => cli,
        Err(error) => return explain(&error, &arguments),
    };
    let Some(action) = cli.subcommand else {
        let ends_in_dashes = arguments.last().is_some_and(|last| last == "--");
        return record::run(cli.record, ends_in_dashes);
    };
    match run(&action) {
        Ok(status) => status,
        Err(error) => {
            complain(&format!("{error:#}"));
            ExitCode::from(ERROR)
        }
    }
}

fn run(action: &Action) -> anyhow::Result<ExitCode> {
    match action {
        Action::Status(args) => status::run(args),
        Action::Devices(args) => devices::run(args),
        Action::Mark(args) => mark::run(args),
        Action::Summary(args) => summary::run(args),
        Action::Check(args) => check::run(args),
        Action::Compare(args) => compare::run(args),
        Action::Bench(args) => bench::run(args),
        Action::Trend(args) => trend::run(args),
        Action::Report(args) => report::run(args),
        Action::Export(args) => export::run(args),
        Action::Generate(args) => generate::run(args, Cli::command()),
    }
}

/// For `--help` and `--version` too, which clap reports as errors.
fn explain(error: &clap::Error, arguments: &[OsString]) -> ExitCode {
    let mut words = Vec::new();
    for argument in &arguments[1..] {
        words.push(argument.to_string_lossy().into_owned());
    }
    let program = Cli::command();
    let is_subcommand = words[0] == "help" || program.find_subcommand(&words[0]).is_some();

    let first_help = words.iter().find(|word| *word == "-h" || *word == "--help");
    if error.kind() == ErrorKind::DisplayHelp && first_help.is_some_and(|word| word == "-h") {
        let _ = short_help::of(program, &words[0]).print_help();
    } else if !is_subcommand && let Some(advice) = usage::forgotten_dashes(error, &words, &program)
    {
        complain(&advice);
    } else {
        let _ = error.print();
    }
    if !error.use_stderr() {
        ExitCode::SUCCESS
    } else if is_subcommand {
        ExitCode::from(ERROR)
    } else {
        ExitCode::from(NOT_STARTED)
    }
}

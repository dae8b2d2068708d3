//! Makes each run in a `gpu-record` of its own, which holds the settings and puts them back.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressStyle};

use super::options::Args;
use super::output::{Output, Tail};
use super::variants::{Planned, in_watts};
use crate::analysis::Analysis;
use crate::analysis::compare::rounds::Place;
use crate::bench::{Halt, Runner};
use crate::cli::console::complain;
use crate::cli::exit::NOT_STARTED;
use crate::files::owner;
use crate::offline::Query;
use crate::read::{Catalogue, Hints, unmetered};
use crate::text::printable;
use crate::wrap::{Finish, Group, Signals, Status, run_to_end};

const TEMPLATE: &str = "{elapsed:>3} {bar:30} {msg}";
const REDRAW: Duration = Duration::from_secs(1);
const SHELL: [&str; 2] = ["sh", "-c"];

pub(super) struct ProcessRunner<'a> {
    args: &'a Args,
    planned: &'a [Planned],
    query: Query,
    signals: Signals,
    program: PathBuf,
    started: Instant,
    /// It is drawn only on a terminal.
    bar: ProgressBar,
    leftovers_warning: Once,
}

impl<'a> ProcessRunner<'a> {
    pub(super) fn new(
        args: &'a Args,
        planned: &'a [Planned],
        query: Query,
        signals: Signals,
    ) -> Result<ProcessRunner<'a>> {
        if let Some(user) = &args.recording.user {
            owner::make_files_for(user.uid, user.gid);
        }
        for Planned { folder, .. } in planned {
            owner::make_folders(folder, &mut fs::DirBuilder::new())
                .with_context(|| format!("cannot make {}", folder.display()))?;
        }
        let budget = args.budget();
        let most_runs = u64::from(budget.warm_ups + budget.most_runs) * planned.len() as u64;
        let style = ProgressStyle::with_template(TEMPLATE)?;
        let bar = ProgressBar::new(most_runs).with_style(style);
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW);
        }
        Ok(ProcessRunner {
            args,
            planned,
            query,
            signals,
            program: std::env::current_exe().context("cannot find gpu-record's own file")?,
            started: Instant::now(),
            bar,
            leftovers_warning: Once::new(),
        })
    }

    fn say(&self, message: &str) {
        self.bar.suspend(|| complain(message));
    }

    fn show(&self, stage: &str, planned: &Planned) {
        let name = printable(&planned.variant.name);
        self.bar.set_message(format!("{stage}: variant {name}"));
    }

    fn prepare(&self) -> Result<(), Halt> {
        let Some(line) = &self.args.prepare else {
            return Ok(());
        };
        let mut command = Command::new(SHELL[0]);
        command.arg(SHELL[1]).arg(line);
        let (finish, tail) = self.finish(&mut command, Group::Ours)?;
        require_success(finish, "the command of --prepare", &tail)
    }

    /// Without a place it is a warm-up.
    fn record(&self, planned: &Planned, file: &Path, place: Option<Place>) -> Result<(), Halt> {
        self.prepare()?;
        let variant = &planned.variant;
        let mut command = Command::new(&self.program);
        command.arg("--quiet").args(&self.args.recording.words);
        // With a dot before it, no name is taken for an option.
        command.arg("--output").arg(Path::new(".").join(file));
        if let Some(limit_mw) = variant.gpu_power_limit_mw {
            command.arg(format!("--power-limit={}", in_watts(limit_mw)));
        }
        if let Some(clock_mhz) = variant.gpu_clock_locked_mhz {
            command.arg(format!("--lock-clocks={clock_mhz}"));
        }
        for (key, value) in place.iter().flat_map(Place::labels) {
            command.arg(format!("--label={key}={value}"));
        }
        command.arg("--").args(SHELL).arg(&planned.command);

        let (finish, tail) = self.finish(&mut command, Group::ItsOwn)?;
        let was_refused =
            finish == Finish::Ended(Status::Exited(NOT_STARTED.into())) && !file.exists();
        if was_refused && let Some(reason) = tail.our_messages().pop() {
            return Err(Halt::Failed(format!("variant {}: {reason}", variant.name)));
        }
        let subject = format!("variant {} ({})", variant.name, variant.command);
        if finish == Finish::LeftProcesses {
            let warning = format!("{subject} left processes running, which can slow later runs");
            self.leftovers_warning.call_once(|| self.say(&warning));
        }
        let outcome = require_success(finish, &subject, &tail);
        // A failure shows them among the last lines.
        if !matches!(outcome, Err(Halt::Failed(_))) {
            for message in tail.our_messages() {
                self.say(&message);
            }
        }
        outcome
    }

    fn finish(&self, command: &mut Command, group: Group) -> Result<(Finish, Tail), Halt> {
        let mut run = || {
            let output = Output::of(command)?;
            let finish = run_to_end(command, group, &self.signals)?;
            Ok((finish, output.tail()?))
        };
        run().map_err(|error: std::io::Error| Halt::Failed(format!("cannot start a run: {error}")))
    }

    fn analyze(&self, file: &Path) -> Result<Analysis, Halt> {
        let analyzed = Catalogue::open(&[file.to_owned()], &Hints::default())
            .and_then(|files| self.query.answer(&files, &unmetered()));
        match analyzed {
            Ok(analyzed) => Ok(analyzed.analysis),
            Err(error) => Err(Halt::Failed(format!("{}: {error}", file.display()))),
        }
    }

    /// Out of its variant's folder, where it would be taken for a repeat.
    fn set_apart(&self, planned: &Planned, file: &Path) {
        let name = format!("{}.unfinished.jsonl", planned.variant.name);
        let target = planned.folder.with_file_name(name);
        if !file.exists() {
            return;
        }
        let is_moved = !target.exists() && fs::rename(file, &target).is_ok();
        let place = if is_moved { &target } else { file };
        self.say(&format!(
            "the run that did not finish is in {}",
            place.display()
        ));
    }
}

impl Runner for ProcessRunner<'_> {
    fn warm_up(&mut self, variant: usize) -> Result<(), Halt> {
        let planned = &self.planned[variant];
        self.show("warming up", planned);
        let scratch = tempfile::tempdir()
            .map_err(|error| Halt::Failed(format!("cannot make a temporary folder: {error}")))?;
        self.record(planned, &scratch.path().join("warm-up.jsonl"), None)?;
        self.bar.inc(1);
        Ok(())
    }

    fn run(&mut self, variant: usize, place: Place) -> Result<Analysis, Halt> {
        let planned = &self.planned[variant];
        let bound = if place.stops_when_clear {
            "at most "
        } else {
            ""
        };
        let most_runs = self.args.budget().most_runs;
        self.show(
            &format!("round {} of {bound}{most_runs}", place.round),
            planned,
        );

        let file = planned.folder.join(format!("{:04}.jsonl", place.turn));
        let recorded = self.record(planned, &file, Some(place));
        let analysis = recorded.and_then(|()| self.analyze(&file));
        if analysis.is_err() {
            self.set_apart(planned, &file);
        }
        self.bar.inc(1);
        analysis
    }

    fn replace(&mut self, path: &str, finding: &str) {
        self.bar.inc_length(1);
        self.say(&format!("{path} is spoiled, and is run again: {finding}"));
    }

    fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }
}

impl Drop for ProcessRunner<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        // These fail, as they should, for a folder that holds anything.
        for planned in self.planned {
            let _ = fs::remove_dir(&planned.folder);
        }
        if self.args.output.is_none()
            && let Some(folder) = self.planned[0].folder.parent()
        {
            let _ = fs::remove_dir(folder);
        }
    }
}

fn require_success(finish: Finish, subject: &str, tail: &Tail) -> Result<(), Halt> {
    let what_happened = match finish {
        Finish::Ended(Status::Exited(0)) | Finish::LeftProcesses => return Ok(()),
        Finish::Interrupted { signal } => return Err(Halt::Interrupted { signal }),
        Finish::Ended(Status::Exited(code)) => format!("exited with status {code}"),
        Finish::Ended(Status::Killed { signal, .. }) => format!("was killed by signal {signal}"),
        Finish::WantedTerminal => "asked for the terminal, which no run of a bench has".to_owned(),
    };
    Err(Halt::Failed(format!(
        "{subject} {what_happened}.{}",
        tail.last_lines()
    )))
}

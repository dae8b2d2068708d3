//! The wrapper process: it starts the recorder and the command, forwards signals, and waits.

mod abort;
mod command;

use std::io;
use std::time::{Duration, Instant};

use super::outcome::{Aborted, Closing, CommandEnd, End, Outcome, Recorded};
use super::plan::{Attempt, Caller, Plan};
use super::processes::{Processes, Turn};
use super::protocol::{Conclusion, Report, ending_of};
use super::reading::{ResultFiles, Tap};
use super::recorder::{Assignment, serve};
use super::restorer::restore_settings;
use crate::format::{Event, EventKind, Run};
use crate::record::file::Output;
use crate::record::handover::Handover;
use crate::record::header::new_run;
use crate::record::marks::MarksFile;
use crate::record::messages::Ending;
use crate::record::resume::{Resume, Written};
use crate::record::secrets::stored_command;
use crate::record::{budgets, is_running};
use crate::score::Remarks;
use crate::wrap::{self, Signals, Status};

const MOST_REPLACEMENTS: u32 = 3;
/// For the end of `until_pid`, on a kernel that cannot tell us.
const PID_POLL: Duration = Duration::from_millis(100);

struct Wrapper<'a, T> {
    plan: &'a Plan<T>,
    /// Every recorder of the run gets the same.
    run: Run,
    output: Output,
    handover: &'static Handover,
    marks: Option<MarksFile>,
    processes: Processes<'a>,
    attempt: Attempt,
    aborted: Option<Aborted>,
    was_told_to_stop: bool,
    result_files: Option<ResultFiles>,
    /// Of recorders.
    deaths: u32,
    /// The deaths that were no SIGKILL.
    crashes: usize,
}

/// How the start went, if the recording goes ahead.
#[derive(PartialEq)]
enum Start {
    Ready,
    /// There is no command, and a signal has asked for the end already.
    Stopped,
}

/// Why it does not.
enum Halt {
    Refused(String),
    Interrupted { signal: i32 },
    NotStarted(io::Error),
}

/// It forks, so it must be called before any thread starts.
pub(crate) fn run<T: Conclusion>(
    plan: &Plan<T>,
    attempt: Attempt,
    signals: &Signals,
    caller: &mut impl Caller,
) -> Outcome<T> {
    // After an earlier attempt, our own helpers would count as the job's.
    wrap::adopt_orphans(false);
    let mut wrapper = match Wrapper::new(plan, attempt, signals) {
        Ok(wrapper) => wrapper,
        Err(reason) => {
            return Outcome {
                end: End::Refused(reason),
                undo_commands: Vec::new(),
            };
        }
    };
    let start = match wrapper.start(caller) {
        Ok(start) => start,
        Err(halt) => return wrapper.abandon(halt),
    };
    wrapper.note_result_files();
    caller.ready(&wrapper.output.name);
    // Held open, a part that --keep has deleted would go on filling the disk.
    wrapper.output.close_if_file();
    let mut command = None;
    if !plan.command.is_empty() {
        match wrapper.run_command(caller) {
            // A recording of nothing is no reason to lose an earlier one.
            CommandEnd::NotStarted(error) if wrapper.output.is_replacing() => {
                return wrapper.abandon(Halt::NotStarted(error));
            }
            end => command = Some(end),
        }
    } else {
        wrapper.output.confirm();
        if start == Start::Ready {
            wrapper.stand_by();
        }
    }
    wrapper.finish(command)
}

impl<'a, T: Conclusion> Wrapper<'a, T> {
    fn new(plan: &'a Plan<T>, attempt: Attempt, signals: &'a Signals) -> Result<Self, String> {
        let handover = Handover::shared().map_err(|error| format!("cannot get memory: {error}"))?;
        let rotates = plan.recording.rotation.is_some();
        let output =
            Output::create(&plan.destination, rotates).map_err(|error| error.to_string())?;
        if attempt.may_be_followed && output.path.is_none() {
            return Err("--retry needs a file for each attempt. Name one with --output".into());
        }
        let command = stored_command(&plan.command, plan.arguments);
        let mut run = new_run(command, &plan.labels, plan.recording.interval);
        // Commands that differ only in what is masked would be taken for attempts at the same.
        let is_stored_whole = plan
            .command
            .iter()
            .eq(run.command.iter().map(String::as_str));
        if is_stored_whole || attempt.number.is_some() {
            run.attempt = output.attempt.or(attempt.number);
        }
        Ok(Wrapper {
            plan,
            run,
            output,
            handover,
            marks: None,
            processes: Processes::new(signals),
            attempt,
            aborted: None,
            was_told_to_stop: false,
            result_files: None,
            deaths: 0,
            crashes: 0,
        })
    }

    fn next(&mut self, deadline: Option<Instant>) -> Turn<T> {
        self.processes.next(deadline)
    }

    fn start(&mut self, caller: &mut impl Caller) -> Result<Start, Halt> {
        caller.approve(&self.output).map_err(Halt::Refused)?;
        self.open_marks(caller)?;
        self.start_recorder(None)
            .map_err(|error| Halt::Refused(format!("cannot start the recorder: {error}")))?;
        let start = self.await_first_tick(caller)?;
        self.output
            .commit()
            .map_err(|error| Halt::Refused(error.to_string()))?;
        Ok(start)
    }

    fn open_marks(&mut self, caller: &mut impl Caller) -> Result<(), Halt> {
        if let Some(path) = &self.plan.marks {
            let marks = MarksFile::named(path, &self.handover.marks).map_err(|error| {
                Halt::Refused(format!(
                    "cannot read marks from {}: {error}",
                    path.display()
                ))
            })?;
            self.marks = Some(marks);
        } else if !self.plan.command.is_empty() || !self.plan.results.is_empty() {
            match MarksFile::private(&self.handover.marks) {
                Ok(marks) => self.marks = Some(marks),
                Err(error) => caller.say(&format!(
                    "marks and results are off, as no temporary file can be made: {error}"
                )),
            }
        }
        Ok(())
    }

    /// Unless the plan is strict, the command starts whatever becomes of the recorder.
    fn await_first_tick(&mut self, caller: &mut impl Caller) -> Result<Start, Halt> {
        let recording = &self.plan.recording;
        let mut deadline = Instant::now() + recording.start_timeout + budgets::START_SLACK;
        loop {
            match self.next(Some(deadline)) {
                Turn::Report(Report::Ready { .. }) => return Ok(Start::Ready),
                Turn::Report(Report::Refused(reason)) => return Err(Halt::Refused(reason)),
                Turn::Report(Report::Delayed(delay)) => {
                    deadline = Instant::now() + delay.at_most;
                    if let Some(reason) = &delay.reason {
                        caller.say(reason);
                    }
                }
                Turn::Signal(signal) => {
                    let signals = self.processes.signals;
                    if self.plan.command.is_empty() && signals.is_stop(signal) {
                        return Ok(Start::Stopped);
                    }
                    if signals.is_fatal(signal) {
                        let signal = signal.number;
                        return Err(Halt::Interrupted { signal });
                    }
                }
                Turn::HelperEnded(_) if recording.is_strict() => {
                    let reason = "the recorder crashed, most likely in the GPU's driver";
                    return Err(Halt::Refused(reason.into()));
                }
                Turn::HelperEnded(status) => {
                    self.replace_recorder(status);
                    if !self.processes.has_helper() {
                        return Ok(Start::Ready);
                    }
                }
                Turn::TimeUp if recording.is_strict() => {
                    return Err(Halt::Refused("the GPU's driver does not answer".into()));
                }
                Turn::TimeUp => return Ok(Start::Ready),
                Turn::Report(_)
                | Turn::CommandEnded(_)
                | Turn::CommandStopped { .. }
                | Turn::OutputNews => {}
            }
        }
    }

    /// Leaves everything as it was before we started.
    fn abandon(mut self, halt: Halt) -> Outcome<T> {
        self.processes.dismiss_helper::<T>(Duration::ZERO);
        let undo_commands = self.restore_settings(self.plan.recording.start_timeout);
        self.output.discard();
        self.remove_private_marks();
        let end = match halt {
            Halt::Refused(reason) => End::Refused(reason),
            Halt::Interrupted { signal } => End::Interrupted { signal },
            Halt::NotStarted(error) => End::NotStarted(error),
        };
        Outcome { end, undo_commands }
    }

    /// `death` is that of the recorder before it.
    fn start_recorder(&mut self, death: Option<Event>) -> io::Result<()> {
        let resume = Resume {
            origin: self.processes.origin,
            changes: self.processes.changes.clone(),
            death,
            // A driver that crashed once would crash again.
            vendors_skipped: self.crashes,
            written: Written::default(),
        };
        let mut keep = Vec::new();
        keep.extend(self.output.descriptor());
        keep.extend(self.marks.iter().flat_map(MarksFile::descriptors));
        // The closure runs in the new process alone, so this one keeps all that it takes.
        self.processes.start_helper(&keep, |socket| {
            let assignment = Assignment {
                run: self.run.clone(),
                outlet: self.output.hand_on(),
                handover: self.handover,
                marks: self.marks.take(),
                resume,
            };
            serve(self.plan, assignment, socket);
        })
    }

    /// There is no helper afterwards if too many have died, or none can be started.
    fn replace_recorder(&mut self, status: Status) {
        self.deaths += 1;
        if is_crash(status) {
            self.crashes += 1;
        }
        if self.deaths <= MOST_REPLACEMENTS {
            let _ = self.start_recorder(Some(death_event(status)));
        }
    }

    /// The run begins now, if no recorder has had a first tick.
    fn settle_origin(&mut self) -> Instant {
        *self.processes.origin.get_or_insert_with(Instant::now)
    }

    /// Records without a command, until told to stop.
    fn stand_by(&mut self) {
        let origin = self.settle_origin();
        let end = self.plan.duration.map(|duration| origin + duration);
        self.processes.awaited = self.plan.until_pid.and_then(wrap::end_of);
        while self.processes.has_helper() && !self.is_over(end) {
            match self.next(self.next_look(end)) {
                Turn::Signal(signal) if self.processes.signals.is_stop(signal) => break,
                Turn::Report(Report::PipeClosed) => break,
                Turn::HelperEnded(status) => self.replace_recorder(status),
                _ => {}
            }
        }
        self.processes.awaited = None;
    }

    fn is_over(&self, end: Option<Instant>) -> bool {
        let is_time_up = end.is_some_and(|end| Instant::now() >= end);
        is_time_up || self.plan.until_pid.is_some_and(|pid| !is_running(pid))
    }

    fn next_look(&self, end: Option<Instant>) -> Option<Instant> {
        let must_poll = self.plan.until_pid.is_some() && self.processes.awaited.is_none();
        if !must_poll {
            return end;
        }
        let poll = Instant::now() + PID_POLL;
        Some(poll.min(end.unwrap_or(poll)))
    }

    fn note_result_files(&mut self) {
        if let Some(marks) = &self.marks
            && !self.plan.results.is_empty()
        {
            self.result_files = Some(ResultFiles::note(&self.plan.results, marks.path()));
        }
    }

    /// Before the recorder hears of the end, since it then reads the marks for the last time.
    fn read_last_numbers(&mut self) -> Remarks {
        let mut remarks = self
            .processes
            .tap
            .take()
            .map(Tap::close)
            .unwrap_or_default();
        if let Some(files) = &self.result_files {
            remarks.append(files.read());
        }
        remarks
    }

    /// Ends the recording, within [`budgets::EXIT_BY`] whatever state the recorder is in. Only
    /// reading the command's numbers and putting settings back can take longer.
    fn finish(mut self, command: Option<CommandEnd>) -> Outcome<T> {
        let remarks = match command {
            Some(CommandEnd::NotStarted(_)) => Remarks::default(),
            _ => self.read_last_numbers(),
        };
        let mut ending = ending_of(command.as_ref().map(CommandEnd::status));
        ending.remarks = remarks.events();
        ending
            .remarks
            .extend(self.aborted.as_ref().map(Aborted::event));
        let closing = self.await_closing(&ending);
        let time_to_leave = match closing {
            Some(_) => budgets::REAPING,
            None => Duration::ZERO,
        };
        self.processes.dismiss_helper::<T>(time_to_leave);
        self.remove_private_marks();
        // If a sound recorder failed, the driver refuses or hangs. Without one it may just be cold.
        let has_been_tried = closing.is_some() && self.deaths == 0;
        let patience = if has_been_tried {
            budgets::RESTORING
        } else {
            self.plan.recording.start_timeout
        };
        let undo_commands = self.restore_settings(patience);
        let recorded = Recorded {
            name: self.output.name,
            command,
            aborted: self.aborted,
            was_told_to_stop: self.was_told_to_stop,
            remarks: remarks.events(),
            closing,
        };
        Outcome {
            end: End::Recorded(recorded),
            undo_commands,
        }
    }

    fn await_closing(&mut self, ending: &Ending) -> Option<Closing<T>> {
        let mut deadline = Instant::now() + budgets::EXIT_BY;
        let is_holding = !self.processes.changes.is_empty();
        self.processes.send_ending(ending);
        while self.processes.has_helper() {
            match self.next(Some(deadline)) {
                Turn::Report(Report::Closed(closing)) => return Some(closing),
                Turn::Report(Report::Holding(_)) if is_holding => {
                    deadline = Instant::now() + budgets::RESTORING + budgets::EXIT_BY;
                }
                Turn::HelperEnded(status) => {
                    self.replace_recorder(status);
                    self.processes.send_ending(ending);
                }
                Turn::Signal(signal) => {
                    self.was_told_to_stop |= self.processes.signals.is_stop(signal);
                }
                Turn::TimeUp => break,
                _ => {}
            }
        }
        None
    }

    fn restore_settings(&mut self, patience: Duration) -> Vec<String> {
        restore_settings(&mut self.processes, &self.plan.recording.sources, patience)
    }

    fn remove_private_marks(&self) {
        if let Some(marks) = &self.marks {
            marks.remove_if_private();
        }
    }
}

/// A SIGKILL comes from outside. Any other end is most likely a driver's doing.
fn is_crash(recorder: Status) -> bool {
    !matches!(recorder, Status::Killed { signal, .. } if signal == libc::SIGKILL)
}

fn death_event(recorder: Status) -> Event {
    let sequel = if is_crash(recorder) {
        "most likely in the GPU's driver; another went on without that driver"
    } else {
        "and another took over"
    };
    let event = |cause: &str| {
        let message = format!("the recorder {cause}, {sequel}");
        Event::new(EventKind::RecorderDied, None, message)
    };
    match recorder {
        Status::Killed { signal, .. } => {
            event(&format!("died of signal {signal}")).with_code(signal.into())
        }
        Status::Exited(_) => event("exited"),
    }
}

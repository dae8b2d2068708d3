//! The recorder process. Its main thread starts the others, and then passes on marks until the
//! wrapper ends the run, or dies.

use std::io;
use std::os::unix::net::UnixStream;
use std::time::Instant;

use super::link::{Link, send};
use super::live::Live;
use super::marks::Courier;
use super::outcome::Closing;
use super::plan::Plan;
use super::protocol::{Conclusion, Report};
use super::replay;
use crate::format::{Event, EventKind, Run, RunSummary};
use crate::record::budgets;
use crate::record::feed::Backlog;
use crate::record::file::Outlet;
use crate::record::handover::Handover;
use crate::record::journal::has_lost_data;
use crate::record::marks::MarksFile;
use crate::record::messages::{Ending, Finish, Notice, Setup};
use crate::record::resume::Resume;
use crate::record::session::Session;
use crate::wrap;

/// What the wrapper hands to a recorder, beside the plan.
pub(super) struct Assignment {
    pub(super) run: Run,
    pub(super) outlet: Outlet,
    pub(super) handover: &'static Handover,
    pub(super) marks: Option<MarksFile>,
    pub(super) resume: Resume,
}

struct Started {
    session: Session,
    /// Of the live analysis, if there is one.
    backlog: Option<Backlog>,
}

/// Turns the sampler's notices into reports to the wrapper.
struct Reporter<T> {
    socket: UnixStream,
    live: Option<Live<T>>,
    is_pipe_closed: bool,
}

pub(super) fn serve<T: Conclusion>(plan: &Plan<T>, mut assignment: Assignment, socket: UnixStream) {
    let mut marks = assignment.marks.take().map(Courier::new);
    if assignment.resume.death.is_some()
        && let Some(marks) = &mut marks
    {
        marks.file.take_over();
    }
    let started = match start_session(plan, assignment, &socket) {
        Ok(started) => started,
        Err(error) => {
            let reason = format!("cannot start a thread: {error}");
            send(&socket, &Report::<T>::Refused(reason));
            return;
        }
    };
    let mut link = Link::new(socket);
    let finish = Finish::now(await_ending(&mut link, marks.as_mut(), &started));
    let session = started.session;
    match marks {
        Some(marks) => marks.end(&session, finish),
        None => session.end(finish),
    }
    session.close(Instant::now() + budgets::UNATTENDED);
}

fn start_session<T: Conclusion>(
    plan: &Plan<T>,
    mut assignment: Assignment,
    socket: &UnixStream,
) -> io::Result<Started> {
    let mut reporter = Reporter {
        socket: socket.try_clone()?,
        live: None,
        is_pipe_closed: false,
    };
    let mut past = None;
    let mut present = None;
    let mut backlog = None;
    if let Some(live_plan) = &plan.live {
        let to_wrapper = socket.try_clone()?;
        let raise = move |alarm| send(&to_wrapper, &Report::<T>::Alarm(alarm));
        let (live, feeds) = Live::start(live_plan, &assignment.outlet.name, raise)?;
        reporter.live = Some(live);
        past = Some(feeds.past);
        present = Some(feeds.present);
        backlog = Some(feeds.backlog);
    }
    if assignment.resume.death.is_some()
        && let Ok(remains) = assignment.outlet.take_over(assignment.run.id())
    {
        assignment.resume.written = replay::written(&remains);
        if let Some(past) = past.take() {
            replay::feed_all(remains, past);
        }
    }
    if let Some(past) = past {
        past.close();
    }
    let session = Session::start(Setup {
        config: plan.recording.clone(),
        run: assignment.run,
        resume: assignment.resume,
        outlet: assignment.outlet,
        handover: assignment.handover,
        feed: present,
        notify: Box::new(move |notice| reporter.report(notice)),
    })?;
    Ok(Started { session, backlog })
}

fn await_ending(link: &mut Link, mut marks: Option<&mut Courier>, started: &Started) -> Ending {
    loop {
        sleep(link, marks.as_mut().map(|marks| &mut marks.file));
        if let Some(ending) = link.receive() {
            return ending;
        }
        if link.is_closed() {
            return wrapper_died();
        }
        if let Some(marks) = &mut marks {
            marks.pass_on(&started.session, started.backlog.as_ref());
        }
    }
}

/// Until the wrapper speaks, or there may be new marks.
fn sleep(link: &Link, marks: Option<&mut MarksFile>) {
    let wait = marks.map(MarksFile::next_wait).unwrap_or_default();
    let mut watched = Vec::new();
    watched.extend(link.descriptor());
    watched.extend(wait.descriptor);
    let deadline = wait.at_most.map(|time| Instant::now() + time);
    wrap::wait_readable(&watched, deadline);
}

fn wrapper_died() -> Ending {
    let message = "the wrapper was killed, so the recording ends here; the command may have run on";
    Ending {
        mishap: Some(Event::new(EventKind::WrapperDied, None, message)),
        ..Ending::default()
    }
}

impl<T: Conclusion> Reporter<T> {
    fn report(&mut self, notice: Notice) {
        match notice {
            Notice::Delayed(delay) => self.send(Report::Delayed(delay)),
            Notice::Holding(changes) => self.send(Report::Holding(changes)),
            Notice::Ready(origin) => self.send(Report::Ready {
                since_first_tick: origin.elapsed(),
            }),
            Notice::PipeClosed if self.is_pipe_closed => {}
            Notice::PipeClosed => {
                self.is_pipe_closed = true;
                self.send(Report::PipeClosed);
            }
            Notice::Refused(reason) => self.send_last(Report::Refused(reason.to_string())),
            Notice::Finished(summary) => {
                let closing = self.closing(*summary);
                self.send_last(Report::Closed(closing));
            }
        }
    }

    fn closing(&mut self, summary: RunSummary) -> Closing<T> {
        Closing {
            has_lost_data: has_lost_data(&summary) && !self.is_pipe_closed,
            has_lost_marks: summary.has_lost_marks(),
            first_error: summary.error,
            conclusion: self.live.take().and_then(Live::await_conclusion),
        }
    }

    fn send(&self, report: Report<T>) {
        send(&self.socket, &report);
    }

    /// The process ends here, without closing the drivers, which could take long or crash.
    fn send_last(&self, report: Report<T>) -> ! {
        self.send(report);
        wrap::leave()
    }
}

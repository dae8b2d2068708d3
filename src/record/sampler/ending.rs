//! From the last tick on: put the settings back, write the summary, close the file.

use std::time::{Duration, Instant};

use crossbeam_channel::RecvTimeoutError;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;

use super::parts::Sampler;
use super::ticking::Ticked;
use crate::Error;
use crate::format::{EventKind, Record, RunSummary, SCOPE};
use crate::record::budgets;
use crate::record::clock::Moment;
use crate::record::config::Config;
use crate::record::gpus::Round;
use crate::record::messages::Notice;

/// The unit of `ru_maxrss`.
const KIB: u64 = 1024;

pub(super) fn finish(mut sampler: Sampler, config: &Config, ticked: Ticked) {
    let command_ended = ticked.finish.at.instant;
    take_last_tick(&mut sampler, command_ended);
    write_last_marks(&mut sampler, command_ended);
    if let Some(mishap) = &ticked.finish.ending.mishap {
        sampler.journal.error(mishap.clone());
    }
    for remark in &ticked.finish.ending.remarks {
        if remark.kind() == Some(EventKind::MarksLost) {
            sampler.journal.error(remark.clone());
        } else {
            sampler.journal.note(remark.clone());
        }
    }
    let restoring = restore_settings(&mut sampler);
    let ended = command_ended + restoring;
    settle_ticks(&mut sampler, ended);
    let mut summary = summarize(&sampler, config, &ticked);
    close_file(&mut sampler, &summary, ended);

    // The last write can fail too, and then only our owner can hear of it.
    summary.error = sampler.journal.first_error();
    summary.errors = sampler.journal.error_counts();
    sampler.log.close_feed(&summary);
    leave(sampler, Notice::Finished(Box::new(summary)));
}

pub(super) fn refuse(mut sampler: Sampler, reason: Error) {
    restore_settings(&mut sampler);
    sampler.log.file.close(Instant::now() + budgets::CLOSING);
    leave(sampler, Notice::Refused(reason));
}

/// The owner hears first, because closing a driver can hang.
fn leave(mut sampler: Sampler, last_notice: Notice) {
    sampler.tell(last_notice);
    let deadline = Instant::now() + budgets::CLOSING;
    sampler.instruments.fleet.stop(deadline);
}

fn take_last_tick(sampler: &mut Sampler, ended: Instant) {
    let tick = sampler.open_tick(Round::End, ended);
    let deadline = ended + budgets::LAST_TICK_BY;
    while let Some(until) = sampler.fleet().awaited_until()
        && Instant::now() < deadline
    {
        sampler.fleet().wait_for_news(until.min(deadline));
    }
    sampler.close_tick(tick);
}

/// They come after the last tick, so that the time which they take is not the job's.
fn write_last_marks(sampler: &mut Sampler, ended: Instant) {
    let deadline = step_deadline(ended + budgets::LAST_MARKS_BY);
    loop {
        match sampler.inbox.next_of_last_marks(deadline) {
            Ok(batch) => sampler.log.write_marks(batch, &mut sampler.journal),
            Err(RecvTimeoutError::Disconnected) => return,
            Err(RecvTimeoutError::Timeout) => {
                let why = "the last ones came faster than they could be read";
                return sampler.journal.lose_marks(why);
            }
        }
    }
}

/// Returns how long it took.
fn restore_settings(sampler: &mut Sampler) -> Duration {
    let began = Instant::now();
    let fleet = &sampler.instruments.fleet;
    let notify = &mut sampler.notify;
    sampler.hold.restore(fleet, &mut sampler.journal, |left| {
        notify(Notice::Holding(left.to_vec()));
    });
    began.elapsed()
}

/// After this, each tick is written or counted as dropped.
fn settle_ticks(sampler: &mut Sampler, ended: Instant) {
    let file = &mut sampler.log.file;
    file.drain(step_deadline(ended + budgets::TICKS_WRITTEN_BY));
    file.report_finally(&mut sampler.journal);
    sampler.log.write_events(&mut sampler.journal);
}

fn close_file(sampler: &mut Sampler, summary: &RunSummary, ended: Instant) {
    let closed_by = ended + budgets::FILE_CLOSED_BY;
    let last_line = Record::Summary(Box::new(summary.clone()));
    let file = &mut sampler.log.file;
    file.note(&last_line, &mut sampler.journal);
    file.drain(step_deadline(closed_by));
    file.close(step_deadline(closed_by).min(Instant::now() + budgets::CLOSING));
    file.report_finally(&mut sampler.journal);
}

fn step_deadline(planned: Instant) -> Instant {
    planned.max(Instant::now() + budgets::LEAST_CLOSING_STEP)
}

fn summarize(sampler: &Sampler, config: &Config, ticked: &Ticked) -> RunSummary {
    let ending = &ticked.finish.ending;
    let mut summary = RunSummary {
        unix: Some(Moment::now().unix),
        path: Some(sampler.log.file.name().to_owned()),
        samples: sampler.log.ticks(),
        interval_s: Some(config.interval.as_secs_f64()),
        error: sampler.journal.first_error(),
        errors: sampler.journal.error_counts(),
        scope: Some(SCOPE.to_owned()),
        duration_s: sampler.log.duration_s(),
        exit_code: ending.exit_code,
        signal: ending.signal,
        core_dumped: ending.core_dumped,
        ticks_skipped: ticked.deadlines_skipped,
        recorder_cpu_ms: None,
        recorder_peak_rss_bytes: None,
        group_time_ms: sampler.journal.group_time_ms(),
    };
    // In a library, the process's figures would be the host program's.
    if config.job.under_wrapper
        && let Ok(usage) = getrusage(UsageWho::RUSAGE_SELF)
    {
        let cpu_time = usage.user_time() + usage.system_time();
        summary.recorder_cpu_ms = Some(cpu_time.num_microseconds() as f64 / 1e3);
        summary.recorder_peak_rss_bytes = Some(usage.max_rss() as u64 * KIB);
    }
    summary
}

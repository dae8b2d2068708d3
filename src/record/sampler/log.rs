//! Stamps what happens with its time, and sends it to the outlets.

use std::sync::Arc;
use std::time::Instant;

use super::instruments::Tick;
use crate::format::{Device, Event, EventKind, Mark, Record, RunSummary};
use crate::record::clock::{Moment, seconds, to_microseconds};
use crate::record::feed::Feed;
use crate::record::file::Queue;
use crate::record::journal::{Entry, Journal};
use crate::record::marks::{Arrival, Malformed};
use crate::record::messages::MarkBatch;
use crate::record::resume::Resume;

/// A stamp further outside the run is not another host's skew, but a wrong unit or a wrong clock.
const MOST_STAMP_STRAY_S: f64 = 3600.0;
/// Past this many counts that malformed marks have left short, all are taken to be.
const MOST_SHORT_COUNTS: usize = 64;

pub(super) struct Log {
    pub(super) file: Queue,
    feed: Option<Feed>,
    /// When the first tick was.
    origin: Option<Instant>,
    last_tick: Option<Moment>,
    /// The next tick's number.
    seq: u64,
    phase: Option<Arc<str>>,
    short_counts: Vec<ShortCount>,
}

#[derive(PartialEq)]
struct ShortCount {
    phase: Option<Arc<str>>,
    key: String,
}

impl Log {
    pub(super) fn new(file: Queue, feed: Option<Feed>, resume: &Resume) -> Log {
        Log {
            file,
            feed,
            origin: resume.origin,
            last_tick: None,
            seq: resume.written.next_seq,
            phase: resume.written.phase.clone(),
            short_counts: Vec::new(),
        }
    }

    /// When the first tick was, which is also when the job was let go.
    pub(super) fn origin(&self) -> Option<Instant> {
        self.origin
    }

    pub(super) fn ticks(&self) -> u64 {
        self.seq
    }

    pub(super) fn duration_s(&self) -> Option<f64> {
        Some(self.elapsed_s(self.last_tick?))
    }

    /// Adds a line that is no sample to the next write.
    pub(super) fn write(&mut self, record: Record, journal: &mut Journal) {
        self.file.note(&record, journal);
        self.offer(record);
    }

    fn offer(&mut self, record: Record) {
        if let Some(feed) = &mut self.feed {
            feed.offer(record);
        }
    }

    fn pause_feed(&mut self) {
        if let Some(feed) = &mut self.feed {
            feed.pause();
        }
    }

    /// After the last tick, when there is nothing left to delay.
    pub(super) fn close_feed(&mut self, summary: &RunSummary) {
        if let Some(mut feed) = self.feed.take() {
            feed.deliver(Record::Summary(Box::new(summary.clone())));
            feed.close();
        }
    }

    pub(super) fn write_device(&mut self, device: &Device, journal: &mut Journal) {
        let device = Device {
            unix: Some(Moment::now().unix),
            ..device.clone()
        };
        self.write(Record::Device(Box::new(device)), journal);
    }

    pub(super) fn write_events(&mut self, journal: &mut Journal) {
        for Entry { at, mut event } in std::mem::take(&mut journal.entries) {
            event.unix = Some(at.unix);
            event.elapsed_s = Some(self.elapsed_s(at));
            self.write(Record::Event(event), journal);
            self.pause_feed();
        }
    }

    /// Writes the events so far, and then the tick.
    pub(super) fn write_tick(&mut self, mut tick: Tick, journal: &mut Journal) {
        self.advance_to(tick.at, journal);
        self.file.report(journal);
        self.write_events(journal);

        let elapsed_s = self.elapsed_s(tick.at);
        for sample in &mut tick.samples {
            sample.unix = Some(to_microseconds(tick.at.unix + sample.late_s));
            sample.elapsed_s = Some(to_microseconds(elapsed_s + sample.late_s));
            sample.seq = Some(self.seq);
            sample.phase.clone_from(&self.phase);
            sample.readings.copy_host(&tick.host);
        }
        self.seq += 1;
        self.file.tick(&tick.samples, &tick.host);
        for sample in tick.samples {
            self.offer(Record::Sample(sample));
        }
        self.pause_feed();
    }

    fn advance_to(&mut self, tick: Moment, journal: &mut Journal) {
        if self.origin.is_none() {
            self.origin = Some(tick.instant);
        }
        if let Some(last) = self.last_tick
            && let Some(step) = tick.step_since(last)
        {
            let message = format!("the wall clock stepped by {step:+.1} s, or the machine slept");
            journal.note(Event::new(EventKind::ClockStep, None, message));
        }
        self.last_tick = Some(tick);
    }

    pub(super) fn write_marks(&mut self, batch: MarkBatch, journal: &mut Journal) {
        for arrival in batch.marks {
            match arrival {
                Arrival::Line { parsed, end } => {
                    match parsed.and_then(|mark| self.stamp(mark, batch.received)) {
                        Ok(mark) => self.write_mark(mark, journal),
                        Err(malformed) => self.skip_mark(malformed, journal),
                    }
                    self.file.reach_in_marks(end);
                }
                Arrival::Loss(why) => {
                    journal.lose_marks(why);
                    self.write_events(journal);
                }
            }
        }
    }

    fn write_mark(&mut self, mark: Mark, journal: &mut Journal) {
        if let Some(name) = &mark.phase {
            self.phase = Some(name.as_str().into());
        }
        self.write(Record::Mark(mark), journal);
    }

    /// Explains the first, and counts them all.
    fn skip_mark(&mut self, malformed: Malformed, journal: &mut Journal) {
        if !journal.has_counted(EventKind::BadMark) {
            let message = format!("a malformed mark was skipped: {}", malformed.why);
            journal.note(Event::new(EventKind::BadMark, None, message));
        }
        journal.count(EventKind::BadMark, 1);
        for key in malformed.counts {
            self.note_short_count(key, journal);
        }
        // At once, so that they stand in the phase that they are about.
        self.write_events(journal);
    }

    fn note_short_count(&mut self, key: String, journal: &mut Journal) {
        let phase = self.phase.clone();
        let count = ShortCount { phase, key };
        if self.short_counts.contains(&count) {
            return;
        }
        if self.short_counts.len() == MOST_SHORT_COUNTS {
            journal.lose_marks("many were malformed");
            return;
        }
        let key = &count.key;
        let message = format!("the count `{key}` lacks a malformed mark, so it gets no rates");
        journal.note(Event::new(EventKind::MarksLost, None, message).with_key(key));
        self.short_counts.push(count);
    }

    /// Dates a mark by its own stamp, within the run so far, or else by its arrival.
    fn stamp(&self, mark: Mark, received: Moment) -> Result<Mark, Malformed> {
        let run_s = self.elapsed_s(received);
        let age_s = received.unix - mark.unix.unwrap_or(received.unix);
        if age_s < -MOST_STAMP_STRAY_S || age_s > run_s + MOST_STAMP_STRAY_S {
            return Err(Malformed {
                why: "its time is far outside the run: give seconds since 1970".into(),
                counts: mark.counts.into_keys().collect(),
            });
        }
        let age_s = age_s.max(0.0);
        Ok(Mark {
            unix: Some(received.unix - age_s),
            elapsed_s: Some(to_microseconds((run_s - age_s).max(0.0))),
            ..mark
        })
    }

    /// 0 for what precedes the first tick.
    fn elapsed_s(&self, moment: Moment) -> f64 {
        match self.origin {
            Some(origin) => seconds(moment.instant.saturating_duration_since(origin)),
            None => 0.0,
        }
    }
}

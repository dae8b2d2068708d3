//! The outlet to another thread that follows the run: records in batches, behind a bounded queue.

use crossbeam_channel::{Receiver, Sender, bounded};

use crate::format::Record;

/// Waking a thread, with its caches cold, costs more than analysing this many records.
pub(crate) const BATCH_RECORDS: usize = 128;
const LONG_BACKLOG_BATCHES: usize = 64;

pub(crate) struct RecordBatch {
    /// Records that found the queue full, since the last batch that did not.
    pub(crate) missed: u64,
    pub(crate) records: Vec<Record>,
}

/// Shows how far the thread that is fed has fallen behind.
pub(crate) struct Backlog {
    batches: Receiver<RecordBatch>,
}

impl Backlog {
    pub(crate) fn of(batches: &Receiver<RecordBatch>) -> Backlog {
        Backlog {
            batches: batches.clone(),
        }
    }

    /// What can wait elsewhere should do so, and leave the queue to the ticks.
    pub(crate) fn is_long(&self) -> bool {
        self.batches.len() >= LONG_BACKLOG_BATCHES
    }
}

pub(crate) struct Feed {
    queue: Sender<RecordBatch>,
    pending: Vec<Record>,
    missed: u64,
    /// The other thread acts on what it gets, so it must not wait for a batch to fill.
    pub(crate) is_prompt: bool,
}

impl Feed {
    /// `capacity` is in batches. The receiver ends with the feed.
    pub(crate) fn new(capacity: usize) -> (Feed, Receiver<RecordBatch>) {
        let (queue, batches) = bounded(capacity);
        let feed = Feed {
            queue,
            pending: Vec::new(),
            missed: 0,
            is_prompt: false,
        };
        (feed, batches)
    }

    /// Never waits. A batch that finds the queue full is counted as missed.
    pub(crate) fn offer(&mut self, record: Record) {
        self.pending.push(record);
        if self.pending.len() >= BATCH_RECORDS {
            self.offer_batch();
        }
    }

    /// After a whole tick, or an event.
    pub(crate) fn pause(&mut self) {
        if self.is_prompt && !self.pending.is_empty() && self.queue.len() < LONG_BACKLOG_BATCHES {
            self.offer_batch();
        }
    }

    fn offer_batch(&mut self) {
        let batch = self.take_batch();
        if let Err(refusal) = self.queue.try_send(batch) {
            let batch = refusal.into_inner();
            self.missed = batch.missed + batch.records.len() as u64;
        }
    }

    /// Waits for room, so it is not for a thread that has ticks to take.
    pub(crate) fn deliver(&mut self, record: Record) {
        self.pending.push(record);
        if self.pending.len() >= BATCH_RECORDS {
            self.flush();
        }
    }

    /// Waits for room for what is left, and ends the feed.
    pub(crate) fn close(mut self) {
        self.flush();
    }

    fn flush(&mut self) {
        let batch = self.take_batch();
        let _ = self.queue.send(batch);
    }

    fn take_batch(&mut self) -> RecordBatch {
        RecordBatch {
            missed: std::mem::take(&mut self.missed),
            records: std::mem::replace(&mut self.pending, Vec::with_capacity(BATCH_RECORDS)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::Mark;

    #[test]
    fn a_full_queue_keeps_nobody_waiting_and_every_record_is_received_or_counted() {
        let (mut feed, batches) = Feed::new(2);
        for _ in 0..5 * BATCH_RECORDS + 7 {
            feed.offer(Record::Mark(Mark::default()));
        }
        let sizes = |batch: RecordBatch| (batch.missed as usize, batch.records.len());
        let queued: Vec<_> = batches.try_iter().map(sizes).collect();
        assert_eq!(queued, [(0, BATCH_RECORDS); 2]);

        feed.close();
        let rest: Vec<_> = batches.iter().map(sizes).collect();
        assert_eq!(rest, [(3 * BATCH_RECORDS, 7)]);
    }
}

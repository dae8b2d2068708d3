//! Parses blocks of lines on several threads, and hands them on in the order of the file.

use std::sync::{Arc, Mutex, MutexGuard};

use crossbeam_channel::{Receiver, Sender, bounded};

use super::batch::Batch;
use super::fast::FastParser;
use crate::read::chunks::Chunks;
use crate::read::source::lock;

/// More threads would outrun the analysis.
const MOST_THREADS: usize = 4;
/// Batches that may wait to be taken, beside one for each thread. They keep the analysis busy
/// while a thread wakes.
const BATCHES_AHEAD: usize = 6;

/// Where one block's batch will arrive.
type Ticket = Receiver<Batch>;

/// A file that threads take turns to read.
#[derive(Clone)]
pub(super) struct SharedChunks(Arc<Mutex<Chunks>>);

impl SharedChunks {
    pub(super) fn new(chunks: Chunks) -> SharedChunks {
        SharedChunks(Arc::new(Mutex::new(chunks)))
    }

    pub(super) fn lock(&self) -> MutexGuard<'_, Chunks> {
        lock(&self.0)
    }
}

pub(super) struct ParserThreads {
    /// In the order of the file.
    tickets: Receiver<Ticket>,
    used_batches: Sender<Batch>,
}

impl ParserThreads {
    /// `None` on a single core, where files are already read side by side, or if no thread can be
    /// started.
    pub(super) fn start(chunks: &SharedChunks) -> Option<ParserThreads> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if cores == 1 || rayon::current_thread_index().is_some() {
            return None;
        }
        // The analysis is the slowest stage, so no parser may take its core.
        let threads = (cores - 1).min(MOST_THREADS);
        let most_waiting = threads + BATCHES_AHEAD;
        let (ticket_sender, tickets) = bounded(most_waiting);
        let (used_batches, spare_batches) = bounded(2 * most_waiting);

        let mut has_started = false;
        for _ in 0..threads {
            let worker = Worker {
                chunks: chunks.clone(),
                tickets: ticket_sender.clone(),
                spare_batches: spare_batches.clone(),
            };
            let spawned = std::thread::Builder::new().spawn(move || worker.run());
            has_started |= spawned.is_ok();
        }
        if !has_started {
            return None;
        }
        Some(ParserThreads {
            tickets,
            used_batches,
        })
    }

    /// `None` at the end of the file.
    pub(super) fn next_batch(&self) -> Option<Batch> {
        let ticket = self.tickets.recv().ok()?;
        ticket.recv().ok()
    }

    /// Offers a batch's buffers for use again.
    pub(super) fn give_back(&self, batch: Batch) {
        // If there are spares enough, it is freed here.
        let _ = self.used_batches.try_send(batch);
    }
}

struct Worker {
    chunks: SharedChunks,
    tickets: Sender<Ticket>,
    spare_batches: Receiver<Batch>,
}

impl Worker {
    /// Ends with the file, or when nobody takes tickets any more.
    fn run(self) {
        let mut fast = FastParser::new();
        loop {
            let (delivery, ticket) = bounded(1);
            let Some(mut batch) = self.load_next(ticket) else {
                return;
            };
            batch.parse(&mut fast);
            if delivery.send(batch).is_err() {
                return;
            }
        }
    }

    /// The ticket is issued under the file's lock, which keeps the tickets in its order.
    fn load_next(&self, ticket: Ticket) -> Option<Batch> {
        let mut chunks = self.chunks.lock();
        if chunks.is_done() {
            return None;
        }
        self.tickets.send(ticket).ok()?;
        let mut batch = self.spare_batches.try_recv().unwrap_or_default();
        batch.load(&mut chunks);
        Some(batch)
    }
}

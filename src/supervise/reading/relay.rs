//! The relay process: it passes one stream on, for as long as anybody writes to it.

use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::frames::{Frame, Sender};
use super::now;
use crate::record::budgets;
use crate::supervise::link::Link;
use crate::wrap::{Awoken, Channel, PIECE_BYTES, Taken, Unwritten};

/// No pipe holds more, unless root has made it. A daemon's later output is not waited for.
const MOST_FLUSHED_BYTES: usize = 1 << 20;
/// For each byte that passes, the listener may be waited for this long: it is 500 MB/s.
const WAIT_NS_PER_BYTE: u64 = 2;
/// And for this share of the time.
const WAIT_SHARE: f64 = 0.02;

/// The wrapper's only message: the command has ended.
#[derive(Serialize, Deserialize)]
pub(super) struct Flush;

/// The answer to it, and the relay's last word.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Flushed {
    pub(super) is_last: bool,
    /// The listener did not get all of the output.
    pub(super) has_dropped: bool,
    pub(super) write_error: Option<String>,
}

struct Relay<'a> {
    channel: &'a Channel,
    stream: u8,
    listener: &'a Sender,
    /// How long the listener may still hold the output up.
    patience: Duration,
    last_offer: Instant,
    follows_gap: bool,
    state: Flushed,
}

/// `follows_gap` is for a relay that takes over from one that died.
pub(super) fn serve(
    channel: &Channel,
    stream: u8,
    listener: &Sender,
    follows_gap: bool,
    socket: UnixStream,
) {
    let mut wrapper = Link::new(socket);
    let mut buffer = vec![0; PIECE_BYTES];
    let mut relay = Relay {
        channel,
        stream,
        listener,
        patience: budgets::LISTENER_LAG,
        last_offer: Instant::now(),
        follows_gap,
        state: Flushed::default(),
    };
    while !relay.state.is_last {
        match channel.sleep(wrapper.descriptor()) {
            Awoken::ByOutput => {
                relay.pass_piece(&mut buffer);
            }
            Awoken::ByOther => {
                if let Some(Flush) = wrapper.receive() {
                    relay.flush(&mut buffer);
                    wrapper.send(&relay.state);
                }
            }
            Awoken::ReaderIsGone => relay.give_up(&mut buffer),
        }
    }
    wrapper.send(&relay.state);
}

impl Relay<'_> {
    /// Returns how many bytes there were.
    fn pass_piece(&mut self, buffer: &mut [u8]) -> usize {
        let piece = match self.channel.take(buffer) {
            Taken::Piece(piece) => piece,
            Taken::NothingYet => return 0,
            Taken::End => {
                self.state.is_last = true;
                return 0;
            }
        };
        let unix = now();
        match self.channel.pass_on(piece) {
            Ok(()) => {}
            Err(Unwritten::ReaderIsGone) => self.state.is_last = true,
            Err(Unwritten::Failed(error)) => self.state.write_error = Some(error.to_string()),
        }
        self.offer(piece, unix);
        piece.len()
    }

    fn flush(&mut self, buffer: &mut [u8]) {
        let mut passed = 0;
        while passed < MOST_FLUSHED_BYTES && !self.state.is_last {
            match self.pass_piece(buffer) {
                0 => return,
                bytes => passed += bytes,
            }
        }
    }

    /// What the command has written already is still worth hearing.
    fn give_up(&mut self, buffer: &mut [u8]) {
        if let Taken::Piece(piece) = self.channel.take(buffer) {
            self.offer(piece, now());
        }
        self.state.is_last = true;
    }

    fn offer(&mut self, piece: &[u8], unix: f64) {
        let began = Instant::now();
        self.patience += Duration::from_nanos(WAIT_NS_PER_BYTE * piece.len() as u64);
        self.patience += (began - self.last_offer).mul_f64(WAIT_SHARE);
        self.patience = self.patience.min(budgets::LISTENER_LAG);
        let frame = Frame {
            stream: self.stream,
            follows_gap: self.follows_gap,
            unix,
            piece,
        };
        // A wait is rounded up to this, so less cannot be spent.
        let usable = Duration::from_millis(self.patience.as_millis() as u64);
        self.follows_gap = !self.listener.send_by(&frame, began + usable);
        self.state.has_dropped |= self.follows_gap;
        self.last_offer = Instant::now();
        self.patience = self.patience.saturating_sub(self.last_offer - began);
    }
}

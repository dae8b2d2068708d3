//! The wrapper's side of reading the output: it starts the relays and the listener, and ends them.

use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Instant;

use super::frames::{self, Frame, Sender};
use super::marks_so_far::MarksSoFar;
use super::relay::{Flush, Flushed};
use super::{listener, now, relay};
use crate::record::budgets;
use crate::score::{Listening, Remarks};
use crate::supervise::errand::{Errand, fork_apart};
use crate::supervise::link::Link;
use crate::wrap::{self, Channel, Streams, Terminal};

/// Of a stream. Past that, somebody means to end it.
const MOST_REPLACEMENTS: u32 = 100;
const TOO_FAST: &str = "some of the command's output came faster than it could be read";

pub(in crate::supervise) struct Tap {
    /// Those that are still open.
    streams: Vec<Stream>,
    frames: Sender,
    listener: Errand<Remarks>,
    is_flushing: bool,
    remarks: Remarks,
}

struct Stream {
    number: u8,
    /// We hold it too, so that the command can write on while a relay is replaced.
    channel: Channel,
    relay: Link,
    deaths: u32,
    is_flushed: bool,
}

impl Tap {
    /// Just before the launch. Returns the streams for the command too.
    pub(in crate::supervise) fn open(
        listening: &Listening,
        marks: &Path,
    ) -> io::Result<(Tap, Streams)> {
        let (frames, receiver) = frames::pair()?;
        let marks = MarksSoFar::from_now(marks);
        let listener = Errand::start_apart(Terminal::Detached, &[receiver.descriptor()], || {
            listener::serve(listening, receiver, marks)
        })?;
        let (channels, for_command) = wrap::open_channels()?;
        let mut streams = Vec::new();
        for (number, channel) in (0..).zip(channels) {
            streams.push(Stream {
                relay: start_relay(&channel, number, &frames, false)?,
                number,
                channel,
                deaths: 0,
                is_flushed: false,
            });
        }
        let tap = Tap {
            streams,
            frames,
            listener,
            is_flushing: false,
            remarks: Remarks::default(),
        };
        Ok((tap, for_command))
    }

    /// What to wait on before [`Tap::tend`].
    pub(in crate::supervise) fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        let relays = self.streams.iter().map(|stream| &stream.relay);
        relays.filter_map(Link::descriptor)
    }

    /// Hears one relay, or replaces one that died. False if none had news.
    pub(in crate::supervise) fn tend(&mut self) -> bool {
        for index in 0..self.streams.len() {
            let stream = &mut self.streams[index];
            let stays_open = if let Some(flushed) = stream.relay.receive::<Flushed>() {
                stream.is_flushed = true;
                note(&flushed, &mut self.remarks);
                !flushed.is_last
            } else if stream.relay.is_closed() {
                self.remarks.forbid_rates(
                    "a process that passed the output on was killed, and may have held some",
                );
                stream.replace_relay(&self.frames, self.is_flushing)
            } else {
                continue;
            };
            if !stays_open {
                // Now each end of the stream sees that the other is closed.
                self.streams.remove(index);
            }
            return true;
        }
        false
    }

    /// Whether the command has a terminal of ours, which now has the size of the real one.
    pub(in crate::supervise) fn follow_size(&self) -> bool {
        let mut has_terminal = false;
        for stream in &self.streams {
            has_terminal |= stream.channel.follow_size();
        }
        has_terminal
    }

    /// Once the command has ended: asks for what it wrote to be passed on.
    pub(in crate::supervise) fn flush(&mut self) {
        self.is_flushing = true;
        for stream in &self.streams {
            stream.relay.send(&Flush);
        }
    }

    pub(in crate::supervise) fn is_flushed(&self) -> bool {
        self.streams.iter().all(|stream| stream.is_flushed)
    }

    /// Whether a process that outlives the command holds a stream that is not flushed yet.
    pub(in crate::supervise) fn is_kept_by_others(&self) -> bool {
        let mut waiting = self.streams.iter().filter(|stream| !stream.is_flushed);
        waiting.any(|stream| stream.channel.has_writers())
    }

    /// Ends the listening. A relay goes on for as long as anybody writes.
    pub(in crate::supervise) fn close(mut self) -> Remarks {
        if !self.is_flushed() {
            self.remarks
                .forbid_rates("the end of the command's output was not read, as nobody took it");
        }
        let deadline = Instant::now() + budgets::LISTENER_END;
        let end = Frame {
            stream: 0,
            follows_gap: false,
            unix: now(),
            piece: &[],
        };
        self.frames.send_by(&end, deadline);
        let mut remarks = self.listener.answer_by(deadline).unwrap_or_else(|| {
            let mut remarks = Remarks::default();
            remarks.forbid_rates("the process that read the command's output died or is stuck");
            remarks
        });
        remarks.append(self.remarks);
        remarks
    }
}

impl Stream {
    /// False if that cannot be done.
    fn replace_relay(&mut self, frames: &Sender, is_flushing: bool) -> bool {
        self.deaths += 1;
        if self.deaths > MOST_REPLACEMENTS {
            return false;
        }
        let Ok(relay) = start_relay(&self.channel, self.number, frames, true) else {
            return false;
        };
        self.relay = relay;
        if is_flushing {
            self.relay.send(&Flush);
        }
        true
    }
}

/// Detached, it is spared the terminal's signals, and may write to it from the background.
fn start_relay(
    channel: &Channel,
    number: u8,
    frames: &Sender,
    follows_gap: bool,
) -> io::Result<Link> {
    let mut keep = Vec::from(channel.descriptors());
    keep.push(frames.descriptor());
    let (_, socket) = fork_apart(Terminal::Detached, &keep, |socket| {
        relay::serve(channel, number, frames, follows_gap, socket);
    })?;
    Ok(Link::new(socket))
}

fn note(flushed: &Flushed, remarks: &mut Remarks) {
    if flushed.has_dropped {
        remarks.forbid_rates(TOO_FAST);
    }
    if let Some(error) = &flushed.write_error {
        remarks.add(format!(
            "some of the command's output could not be written, and the command was not told: {error}"
        ));
    }
}

//! The socket on which the listener gets the output, one message for each piece.

use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::time::Instant;

use nix::errno::Errno;
use nix::sys::socket::{self, AddressFamily, MsgFlags, SockFlag, SockType, sockopt};

use crate::wrap::{PIECE_BYTES, wait_writable};

/// The stream's number, whether a piece was dropped before this one, and the time.
const HEADER_BYTES: usize = 10;
/// The kernel may grant less.
const QUEUED_BYTES: usize = 1 << 20;

pub(super) struct Frame<'a> {
    pub(super) stream: u8,
    pub(super) follows_gap: bool,
    pub(super) unix: f64,
    /// Empty in the wrapper's frame, which ends the listening.
    pub(super) piece: &'a [u8],
}

/// The relays and the wrapper share it, so their frames stay in the order in which they were sent.
pub(super) struct Sender(OwnedFd);

pub(super) struct Receiver {
    socket: OwnedFd,
    buffer: Vec<u8>,
}

pub(super) fn pair() -> io::Result<(Sender, Receiver)> {
    let flags = SockFlag::SOCK_CLOEXEC;
    let (sender, socket) =
        socket::socketpair(AddressFamily::Unix, SockType::SeqPacket, None, flags)?;
    let _ = socket::setsockopt(&sender, sockopt::SndBuf, &QUEUED_BYTES);
    let buffer = vec![0; HEADER_BYTES + PIECE_BYTES];
    Ok((Sender(sender), Receiver { socket, buffer }))
}

impl Sender {
    pub(super) fn descriptor(&self) -> RawFd {
        self.0.as_raw_fd()
    }

    /// False if there was no room by `deadline`, or the listener is gone.
    pub(super) fn send_by(&self, frame: &Frame, deadline: Instant) -> bool {
        let mut message = vec![frame.stream, frame.follows_gap.into()];
        message.extend(frame.unix.to_ne_bytes());
        message.extend_from_slice(frame.piece);
        let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
        loop {
            match socket::send(self.descriptor(), &message, flags) {
                Ok(_) => return true,
                Err(Errno::EAGAIN) if Instant::now() < deadline => {
                    wait_writable(self.0.as_fd(), Some(deadline));
                }
                Err(_) => return false,
            }
        }
    }
}

impl Receiver {
    pub(super) fn descriptor(&self) -> RawFd {
        self.socket.as_raw_fd()
    }

    /// `None` at the end.
    pub(super) fn next(&mut self) -> Option<Frame<'_>> {
        let length = socket::recv(self.descriptor(), &mut self.buffer, MsgFlags::empty()).ok()?;
        let (header, piece) = self.buffer[..length].split_first_chunk::<HEADER_BYTES>()?;
        let [stream, follows_gap, unix @ ..] = *header;
        let frame = Frame {
            stream,
            follows_gap: follows_gap != 0,
            unix: f64::from_ne_bytes(unix),
            piece,
        };
        Some(frame).filter(|_| !piece.is_empty())
    }
}

//! Passing a channel's bytes on, unchanged and at once.

use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::channel::Channel;
use super::poll::wait_writable;

/// What a pipe holds, unless it has been made larger.
pub(crate) const PIECE_BYTES: usize = 64 << 10;

pub(crate) enum Awoken {
    ByOutput,
    ByOther,
    /// Nobody reads any more. Once the channel is closed, the command learns that too.
    ReaderIsGone,
}

pub(crate) enum Taken<'a> {
    Piece(&'a [u8]),
    NothingYet,
    /// Nobody can write any more.
    End,
}

pub(crate) enum Unwritten {
    ReaderIsGone,
    /// As on a full disk. Later pieces may fare better.
    Failed(io::Error),
}

impl Channel {
    /// Sleeps until there is output, or `other` can be read.
    pub(crate) fn sleep(&self, other: Option<BorrowedFd>) -> Awoken {
        let mut watched = vec![
            PollFd::new(self.destination.as_fd(), PollFlags::empty()),
            PollFd::new(self.source.as_fd(), PollFlags::POLLIN),
        ];
        watched.extend(other.map(|other| PollFd::new(other, PollFlags::POLLIN)));
        let _ = poll(&mut watched, PollTimeout::NONE);
        let has_news = |index: usize| watched.get(index).and_then(PollFd::any) == Some(true);
        if has_news(0) {
            Awoken::ReaderIsGone
        } else if has_news(2) {
            Awoken::ByOther
        } else {
            Awoken::ByOutput
        }
    }

    pub(crate) fn take<'a>(&self, buffer: &'a mut [u8]) -> Taken<'a> {
        match (&self.source).read(buffer) {
            Ok(0) => Taken::End,
            Ok(length) => Taken::Piece(&buffer[..length]),
            Err(error) if is_passing(&error) => Taken::NothingYet,
            // A terminal's end is an error.
            Err(_) => Taken::End,
        }
    }

    /// Waits for a slow reader, as the command would have.
    pub(crate) fn pass_on(&self, mut piece: &[u8]) -> Result<(), Unwritten> {
        while !piece.is_empty() {
            match (&self.destination).write(piece) {
                Ok(0) => return Err(Unwritten::Failed(ErrorKind::WriteZero.into())),
                Ok(written) => piece = &piece[written..],
                Err(error) if is_passing(&error) => {
                    wait_writable(self.destination.as_fd(), None);
                }
                Err(error) if self.shows_reader_is_gone(&error) => {
                    return Err(Unwritten::ReaderIsGone);
                }
                Err(error) => return Err(Unwritten::Failed(error)),
            }
        }
        Ok(())
    }

    fn shows_reader_is_gone(&self, error: &io::Error) -> bool {
        match error.kind() {
            ErrorKind::BrokenPipe | ErrorKind::ConnectionReset => true,
            // One that has hung up no longer says that it is a terminal.
            _ => self.source.is_terminal(),
        }
    }
}

fn is_passing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

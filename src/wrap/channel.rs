//! What stands between the command and a stream of ours: a pipe, or for a terminal another terminal.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::fs::MetadataExt;

use libc::{STDERR_FILENO, STDOUT_FILENO};
use nix::fcntl::{FcntlArg, FdFlag, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::pty::{Winsize, openpty};
use nix::sys::stat::{Mode, fchmod};
use nix::sys::termios::{OutputFlags, tcgetattr};

use super::child::Streams;
use super::descriptors::copy_inherited;
use super::inherited::was_closed;

pub(crate) struct Channel {
    /// Gives what the command writes. It never blocks.
    pub(super) source: File,
    /// Where the command would have written.
    pub(super) destination: File,
}

/// A channel for each of our output streams, and the command's ends of them.
///
/// Streams that lead to the same place share one, which keeps their bytes in order.
pub(crate) fn open_channels() -> io::Result<(Vec<Channel>, Streams)> {
    let mut channels: Vec<Channel> = Vec::new();
    let mut streams = Streams::default();
    if !was_closed(STDOUT_FILENO) {
        let (channel, inlet) = Channel::to(copy_inherited(STDOUT_FILENO)?)?;
        channels.push(channel);
        streams.stdout = Some(inlet);
    }
    if was_closed(STDERR_FILENO) {
        return Ok((channels, streams));
    }
    let stderr = copy_inherited(STDERR_FILENO)?;
    if let Some(inlet) = &streams.stdout
        && is_same_file(&channels[0].destination, &stderr)?
    {
        streams.stderr = Some(inlet.try_clone()?);
    } else {
        let (channel, inlet) = Channel::to(stderr)?;
        channels.push(channel);
        streams.stderr = Some(inlet);
    }
    Ok((channels, streams))
}

fn is_same_file(one: &File, other: &File) -> io::Result<bool> {
    let (one, other) = (one.metadata()?, other.metadata()?);
    Ok(one.dev() == other.dev() && one.ino() == other.ino())
}

impl Channel {
    fn to(destination: File) -> io::Result<(Channel, OwnedFd)> {
        let (source, inlet) = if destination.is_terminal() {
            terminal_like(&destination)?
        } else {
            nix::unistd::pipe()?
        };
        for end in [&source, &inlet] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC))?;
        }
        fcntl(&source, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        let channel = Channel {
            source: source.into(),
            destination,
        };
        Ok((channel, inlet))
    }

    pub(crate) fn descriptors(&self) -> [RawFd; 2] {
        [self.source.as_raw_fd(), self.destination.as_raw_fd()]
    }

    /// Whether any process may still write to it.
    pub(crate) fn has_writers(&self) -> bool {
        let mut watched = [PollFd::new(self.source.as_fd(), PollFlags::empty())];
        poll(&mut watched, PollTimeout::ZERO) != Ok(1)
    }

    /// Gives the command's terminal the size of ours. False if there is none.
    pub(crate) fn follow_size(&self) -> bool {
        let Some(size) = size_of(&self.destination) else {
            return false;
        };
        // SAFETY: the request only reads the one `Winsize`.
        unsafe { libc::ioctl(self.source.as_raw_fd(), libc::TIOCSWINSZ, &size) == 0 }
    }
}

fn terminal_like(ours: &File) -> io::Result<(OwnedFd, OwnedFd)> {
    let mut settings = tcgetattr(ours)?;
    // Our own terminal adds the carriage returns.
    settings.output_flags.remove(OutputFlags::OPOST);
    let pair = openpty(size_of(ours).as_ref(), &settings)?;
    // No keys ever come here. A pager that cannot open it by name for reading takes /dev/tty.
    let _ = fchmod(&pair.slave, Mode::S_IWUSR);
    Ok((pair.master, pair.slave))
}

fn size_of(terminal: &File) -> Option<Winsize> {
    let mut size = Winsize {
        ws_row: 0,
        ws_col: 0,
        ws_xpixel: 0,
        ws_ypixel: 0,
    };
    // SAFETY: the request only fills in the one `Winsize`.
    let status = unsafe { libc::ioctl(terminal.as_raw_fd(), libc::TIOCGWINSZ, &mut size) };
    (status == 0).then_some(size)
}

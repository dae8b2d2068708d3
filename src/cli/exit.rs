//! The exit statuses that are our own. Frozen: scripts test for them.

/// `check` failed, or `compare` or `bench` came to a conclusion in `--fail-on`.
pub(super) const FAILED: u8 = 1;
/// A recording without a command lost data.
pub(super) const DATA_LOST: u8 = 1;
/// Of a subcommand.
pub(super) const ERROR: u8 = 2;
/// Of `check`.
pub(super) const CANNOT_TELL: u8 = 3;
/// The command succeeded, but `--check` did not pass.
pub(super) const CHECK_NOT_PASSED: u8 = 75;
/// A recording failed before it started the command.
pub(super) const NOT_STARTED: u8 = 125;
/// As a shell reports a death by SIGINT.
pub(super) const INTERRUPTED: u8 = 130;

//! What stands in for recording, `bench`, `status`, `devices` and `mark` where there is no Linux.

use std::ffi::OsString;

const NEEDS_LINUX: &str = "needs Linux. On this system, gpu-record reads what was recorded there: \
    try summary, check, compare, trend, report or export";

/// Takes any arguments, so that the answer is about Linux and not about them.
#[derive(clap::Args)]
struct Ignored {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true, hide = true)]
    words: Vec<OsString>,
}

pub(super) mod record {
    use std::process::ExitCode;

    use super::{Ignored, NEEDS_LINUX};
    use crate::cli::console::complain;
    use crate::cli::exit::NOT_STARTED;

    pub(crate) const AFTER_HELP: &str =
        "Recording needs Linux. On this system, only its files can be read.";

    #[derive(clap::Args)]
    pub(crate) struct Args {
        #[command(flatten)]
        ignored: Ignored,
    }

    pub(crate) fn run(_: Args, _ends_in_dashes: bool) -> ExitCode {
        complain(&format!("recording {NEEDS_LINUX}"));
        ExitCode::from(NOT_STARTED)
    }
}

pub(super) mod status {
    use std::process::ExitCode;

    use super::{Ignored, NEEDS_LINUX};

    /// Needs Linux
    #[derive(clap::Args)]
    pub(crate) struct Args {
        #[command(flatten)]
        ignored: Ignored,
    }

    pub(crate) fn run(_: &Args) -> anyhow::Result<ExitCode> {
        anyhow::bail!("reading GPUs {NEEDS_LINUX}")
    }
}

pub(super) use status as bench;
pub(super) use status as devices;

pub(super) mod mark {
    use std::process::ExitCode;

    use super::Ignored;

    /// Does nothing here, as outside a recording on Linux
    #[derive(clap::Args)]
    pub(crate) struct Args {
        #[command(flatten)]
        ignored: Ignored,
    }

    /// A benchmark's script that marks its phases must still run.
    pub(crate) fn run(_: &Args) -> anyhow::Result<ExitCode> {
        Ok(ExitCode::SUCCESS)
    }
}

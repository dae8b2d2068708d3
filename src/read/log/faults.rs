//! The errors that nvidia-smi prints in cells and between rows.

use crate::format::{Device, Event, EventKind, Recovery};
use crate::text::shorten;

const LONGEST_QUOTE: usize = 200;
/// A line with one of these, in any case, says that a GPU could not be read.
const FAILURES: [&str; 6] = [
    "unable to determine the device handle",
    "unable to determine the number of gpus",
    "failed to initialize nvml",
    "nvidia-smi has failed",
    "no devices were found",
    "unable to determine the pci bus id",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Lost,
    Needs(Recovery),
    /// For a reason that says nothing of the hardware.
    Unreadable,
}

/// An error that stands in the place of a row.
#[derive(Clone, PartialEq)]
pub(super) struct ErrorLine {
    pub(super) fault: Fault,
    pub(super) gpu_index: Option<u32>,
    pub(super) pci_address: Option<String>,
    pub(super) text: String,
}

impl Fault {
    /// From a cell such as `[GPU is lost]`, or a line with such words.
    pub(super) fn named_in(text: &str) -> Option<Fault> {
        let text = plain(text);
        if text.contains("gpu is lost") {
            Some(Fault::Lost)
        } else if text.contains("gpu requires reset") {
            Some(Fault::Needs(Recovery::Reset))
        } else {
            None
        }
    }

    /// From a cell of `gpu_recovery_action` that is not blank. `None` if it asks for nothing.
    pub(super) fn of_recovery_action(cell: &str) -> Option<Fault> {
        let recovery = match plain(cell).as_str() {
            "reset" => Recovery::Reset,
            "reboot" => Recovery::Reboot,
            "drain p2p" => Recovery::DrainPeers,
            "drain and reset" => Recovery::DrainAndReset,
            other => match other.parse() {
                Ok(code) => Recovery::from_code(code)?,
                Err(_) => Recovery::Other,
            },
        };
        Some(Fault::Needs(recovery))
    }

    /// Without times.
    pub(super) fn event(self, gpu_index: Option<u32>, message: String) -> Event {
        match self {
            Fault::Lost => Event::new(EventKind::GpuLost, gpu_index, message),
            Fault::Needs(recovery) => Event::new(EventKind::GpuNeedsRecovery, gpu_index, message)
                .with_code(recovery as i64),
            Fault::Unreadable => Event::new(EventKind::GpuUnavailable, gpu_index, message),
        }
    }

    /// Follows a GPU's name.
    pub(super) fn in_words(self) -> String {
        match self {
            Fault::Lost => "fell off the bus".to_owned(),
            Fault::Needs(recovery) => format!("needs {}", recovery.in_words()),
            Fault::Unreadable => "cannot be read".to_owned(),
        }
    }
}

impl ErrorLine {
    /// `None` if the line is no error of nvidia-smi's.
    pub(super) fn parse(line: &str) -> Option<ErrorLine> {
        let small = plain(line);
        let fault = Fault::named_in(line);
        if fault.is_none() && !FAILURES.iter().any(|words| small.contains(words)) {
            return None;
        }
        let mut error = ErrorLine {
            fault: fault.unwrap_or(Fault::Unreadable),
            gpu_index: None,
            pci_address: None,
            text: shorten(line, LONGEST_QUOTE),
        };
        // By the driver's age: `GPU 0000:01:00.0:`, `GPU0000:01:00.0:` or `GPU1: 0000:01:00.0:`.
        if let Some((_, names)) = small.split_once("gpu") {
            for word in names.split_whitespace().take(2) {
                let name = word.trim_end_matches(':');
                error.gpu_index = error.gpu_index.or(name.parse().ok());
                error.pci_address = error.pci_address.or(Device::pci_address(name));
            }
        }
        Some(error)
    }
}

/// In small letters, with one ordinary space between words.
fn plain(text: &str) -> String {
    Vec::from_iter(text.split_whitespace())
        .join(" ")
        .to_ascii_lowercase()
}

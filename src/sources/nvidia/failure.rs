//! Why an NVML call gave no answer.

use std::fmt;

use nvml_wrapper::error::NvmlError;
use nvml_wrapper_sys::bindings::{nvmlReturn_enum_NVML_SUCCESS, nvmlReturn_t};

use crate::format::Recovery;
use crate::sources::reading::Alert;

/// An NVML return code other than success.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Failure(nvmlReturn_t);

/// nvml.h's `NVML_ERROR_*`.
impl Failure {
    pub(super) const INVALID_ARGUMENT: Failure = Failure(2);
    pub(super) const NOT_SUPPORTED: Failure = Failure(3);
    pub(super) const NO_PERMISSION: Failure = Failure(4);
    pub(super) const NOT_FOUND: Failure = Failure(6);
    pub(super) const INSUFFICIENT_SIZE: Failure = Failure(7);
    const TIMEOUT: Failure = Failure(10);
    pub(super) const FUNCTION_NOT_FOUND: Failure = Failure(13);
    const GPU_IS_LOST: Failure = Failure(15);
    const RESET_REQUIRED: Failure = Failure(16);
    const OPERATING_SYSTEM: Failure = Failure(17);
    const VGPU_ECC_NOT_SUPPORTED: Failure = Failure(22);
    const ARGUMENT_VERSION_MISMATCH: Failure = Failure(25);
    const DEPRECATED: Failure = Failure(26);
    const NOT_READY: Failure = Failure(27);
    const GPU_NOT_FOUND: Failure = Failure(28);
    const UNKNOWN: Failure = Failure(999);
}

/// Our own, for successes that we do not believe.
impl Failure {
    /// This driver is known to answer wrongly.
    pub(super) const DRIVER_BUG: Failure = Failure(u32::MAX);
    /// The answer holds only zeros.
    pub(super) const BLANK: Failure = Failure(u32::MAX - 1);
    /// A list of processes cannot be right.
    pub(super) const GARBLED_LIST: Failure = Failure(u32::MAX - 2);
}

impl Failure {
    pub(super) fn check(code: nvmlReturn_t) -> Result<(), Failure> {
        if code == nvmlReturn_enum_NVML_SUCCESS {
            Ok(())
        } else {
            Err(Failure(code))
        }
    }

    /// Drivers say "invalid argument" of a field id or sensor that they do not know.
    pub(super) fn is_unsupported(self) -> bool {
        matches!(
            self,
            Failure::INVALID_ARGUMENT
                | Failure::NOT_SUPPORTED
                | Failure::FUNCTION_NOT_FOUND
                | Failure::VGPU_ECC_NOT_SUPPORTED
                | Failure::ARGUMENT_VERSION_MISMATCH
                | Failure::DEPRECATED
                | Failure::DRIVER_BUG
                | Failure::BLANK
        )
    }

    /// Asking again soon would get the same answer.
    pub(super) fn is_refusal(self) -> bool {
        self.is_unsupported() || self == Failure::NO_PERMISSION
    }

    /// What it says of the GPU as a whole.
    pub(super) fn alert(self) -> Option<Alert> {
        match self {
            Failure::GPU_IS_LOST | Failure::GPU_NOT_FOUND => Some(Alert::Lost),
            Failure::RESET_REQUIRED => Some(Alert::NeedsRecovery(Recovery::Reset)),
            _ => None,
        }
    }
}

impl From<NvmlError> for Failure {
    fn from(error: NvmlError) -> Self {
        match error {
            NvmlError::FailedToLoadSymbol(_) => Failure::FUNCTION_NOT_FOUND,
            error => Failure(error.into()),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = match *self {
            Failure::INVALID_ARGUMENT => "the driver refuses the argument",
            Failure::NOT_SUPPORTED | Failure::VGPU_ECC_NOT_SUPPORTED => "not supported by this GPU",
            Failure::NO_PERMISSION => "no permission",
            Failure::TIMEOUT => "the driver timed out",
            Failure::FUNCTION_NOT_FOUND | Failure::ARGUMENT_VERSION_MISMATCH => {
                "not in this driver version"
            }
            Failure::GPU_IS_LOST | Failure::GPU_NOT_FOUND => "the GPU is lost",
            Failure::RESET_REQUIRED => "the GPU needs a reset",
            Failure::OPERATING_SYSTEM => "blocked by the operating system",
            Failure::DEPRECATED => "withdrawn from this driver version",
            Failure::NOT_READY => "not ready",
            Failure::UNKNOWN => "unknown NVML error",
            Failure::DRIVER_BUG => "drivers 535.43 to 535.85 garble this reading",
            Failure::BLANK => "the driver answers with blanks, as on Jetson",
            Failure::GARBLED_LIST => "the driver's list holds impossible processes",
            Failure(code) => return write!(f, "NVML error {code}"),
        };
        f.write_str(words)
    }
}

//! The tools whose tables are known, one in each file.

mod amd_smi;
mod amd_smi_monitor;
mod amd_smi_screen;
mod dcgmi;
mod dmon;
pub(super) mod nvidia_smi;

use super::dialect::Dialect;

/// The first that recognises a header reads it. The last takes any.
pub(super) const DIALECTS: &[Dialect] = &[
    dcgmi::DCGMI,
    dmon::DMON,
    amd_smi_monitor::AMD_SMI_MONITOR,
    amd_smi::AMD_SMI,
    amd_smi_screen::AMD_SMI_SCREEN,
    nvidia_smi::NVIDIA_SMI,
];

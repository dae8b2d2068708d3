//! amdgpu's throttle masks, in NVML's terms.

use crate::format::Reasons;

/// `TEMP_HOTSPOT` in `indep_throttle_status`.
pub(super) const HOTSPOT_BIT: u64 = 1 << 36;

/// A run of bits that all mean the same to us.
struct Bits {
    mask: u64,
    reasons: Reasons,
}

const fn bits(first: u32, last: u32, reasons: Reasons) -> Bits {
    let mask = (1 << (last + 1)) - (1 << first);
    Bits { mask, reasons }
}

/// `indep_throttle_status`. The names are the kernel's `SMU_THROTTLER_*_BIT`.
const INDEPENDENT: &[Bits] = &[
    bits(0, 7, Reasons::POWER_CAP),    // PPT0 to SPPT_APU: limits of power
    bits(16, 23, Reasons::POWER_CAP),  // TDC_GFX to APCC: limits of current
    bits(32, 43, Reasons::SW_THERMAL), // TEMP_GPU to TEMP_LIQUID1
    bits(44, 47, Reasons::HOT_SIGNAL), // VRHOT0 to PROCHOT_GFX
    bits(56, 56, Reasons::POWER_CAP),  // PPM
    bits(57, 57, Reasons::RELIABILITY), // FIT
];

/// The `throttle_status` of Rembrandt and Phoenix.
const APU: &[Bits] = &[
    bits(0, 3, Reasons::POWER_CAP),   // SPL, FPPT, SPPT and SPPT_APU
    bits(4, 6, Reasons::SW_THERMAL),  // The temperatures of core, graphics and SoC
    bits(7, 8, Reasons::POWER_CAP),   // TDC_VDD and TDC_SOC
    bits(9, 10, Reasons::HOT_SIGNAL), // PROCHOT_CPU and PROCHOT_GFX
    bits(11, 12, Reasons::POWER_CAP), // EDC_CPU and EDC_GFX
];

pub(super) fn from_independent(status: u64) -> Reasons {
    translate(status, INDEPENDENT)
}

pub(super) fn from_apu(status: u64) -> Reasons {
    translate(status, APU)
}

fn translate(status: u64, meanings: &[Bits]) -> Reasons {
    let mut reasons = Reasons::empty();
    for bits in meanings {
        if status & bits.mask != 0 {
            reasons |= bits.reasons;
        }
    }
    reasons
}

//! The bits of `gpu_throttle_reasons`. They are NVML's; AMD's causes map onto them.

use std::borrow::Cow;

bitflags::bitflags! {
    /// Why a GPU's clock is lowered. Bits that are newer than this release are kept.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Reasons: u64 {
        const IDLE = 0x1;
        const CLOCKS_SETTING = 0x2;
        const POWER_CAP = 0x4;
        const HW_SLOWDOWN = 0x8;
        const SYNC_BOOST = 0x10;
        const SW_THERMAL = 0x20;
        const HW_THERMAL = 0x40;
        const POWER_BRAKE = 0x80;
        const RELIABILITY = 0x400;
        const _ = !0;
    }
}

struct Bit {
    /// As in `gpu_throttle`.
    name: &'static str,
    words: &'static str,
}

const fn bit(name: &'static str, words: &'static str) -> Bit {
    Bit { name, words }
}

/// By bit number.
const BITS: [Bit; 11] = [
    bit("gpu_idle", "idle"),
    bit("applications_clocks_setting", "clocks set"),
    bit("sw_power_cap", "power cap"),
    bit("hw_slowdown", "hardware slowdown"),
    bit("sync_boost", "sync boost"),
    bit("sw_thermal_slowdown", "heat"),
    bit("hw_thermal_slowdown", "heat (hardware)"),
    bit("hw_power_brake_slowdown", "power brake"),
    bit("display_clock_setting", "display clock"),
    bit("board_limit", "board limit"),
    bit("reliability", "reliability"),
];

impl Reasons {
    pub(crate) const THERMAL: Reasons = Reasons::SW_THERMAL.union(Reasons::HW_THERMAL);
    /// AMD's signals from outside the chip that something is too hot: VRHOT and PROCHOT.
    pub(crate) const HOT_SIGNAL: Reasons = Reasons::HW_SLOWDOWN.union(Reasons::HW_THERMAL);

    /// The reason that has this name in `gpu_throttle`.
    pub(crate) fn named(name: &str) -> Option<Reasons> {
        let number = BITS.iter().position(|bit| bit.name == name)?;
        Some(Reasons::from_bits_retain(1 << number))
    }

    /// The name of every bit that is set. One that is newer than this release is `bit_N`.
    pub(crate) fn names(self) -> impl Iterator<Item = Cow<'static, str>> {
        self.bit_numbers().map(|number| match BITS.get(number) {
            Some(bit) => Cow::Borrowed(bit.name),
            None => Cow::Owned(format!("bit_{number}")),
        })
    }

    /// What holds the GPU back, for people. Being idle is not throttling.
    pub(crate) fn in_words(self) -> String {
        let mut causes = Vec::new();
        for number in self.difference(Reasons::IDLE).bit_numbers() {
            causes.push(BITS.get(number).map_or("other", |bit| bit.words));
        }
        if causes.is_empty() {
            return "none".into();
        }
        causes.join(", ")
    }

    /// `HW_SLOWDOWN` comes with every hardware cause; beside `HW_THERMAL` the cause is heat.
    pub(crate) fn is_hardware(self) -> bool {
        let is_unexplained =
            self.contains(Reasons::HW_SLOWDOWN) && !self.contains(Reasons::HW_THERMAL);
        self.contains(Reasons::POWER_BRAKE) || is_unexplained
    }

    fn bit_numbers(self) -> impl Iterator<Item = usize> {
        let mask = self.bits();
        let length = (u64::BITS - mask.leading_zeros()) as usize;
        (0..length).filter(move |number| mask & (1 << number) != 0)
    }
}

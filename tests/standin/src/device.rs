//! Calls that give or set one thing about a GPU.

use serde_json::json;

use crate::lists::processes;
use crate::scenario::Gpu;
use crate::world::{Board, Handle, World, with_gpu};
use crate::{Buffer, Code, INVALID_ARGUMENT, NO_PERMISSION, NOT_SUPPORTED, Out, put};

const MIB: u64 = 1 << 20;
/// In use with no process there.
const IDLE_MIB: u64 = 4;
const RESERVED_MIB: u64 = 550;
const INSTANCE_MIB: u64 = 9_984;
const LIMITS_MW: [u32; 2] = [200_000, 700_000];
pub(crate) const MEMORY_CLOCK_MHZ: u32 = 2619;
pub(crate) const TOP_CLOCK_MHZ: u32 = 1980;
const MEMORY_CLOCK: u32 = 2;

/// Calls whose last argument takes one answer. Sensors belong to the board, not to a MIG instance.
macro_rules! getters {
    ($($symbol:ident $call:literal ($($argument:ident),*) -> $answer:ty = |$board:pat_param| $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $symbol(handle: Handle, $($argument: u32,)* out: Out<$answer>) -> Code {
            with_gpu($call, handle, |world, index| {
                let $board: &Board = &world.boards[index];
                let value: Option<$answer> = $value;
                if handle.slot().is_some() {
                    return Err(NOT_SUPPORTED);
                }
                put(out, value.ok_or(NOT_SUPPORTED)?)
            })
        }
    )*};
}

getters! {
    nvmlDeviceGetTemperature "Temperature" (sensor) -> u32 = |b| (sensor == 0).then_some(b.gpu.temperature_c);
    nvmlDeviceGetTemperatureThreshold "TemperatureThreshold" (kind) -> u32 = |_| [95, 89].get(kind as usize).copied();
    nvmlDeviceGetPowerUsage "PowerUsage" () -> u32 = |b| Some(b.gpu.power_mw() as u32);
    nvmlDeviceGetTotalEnergyConsumption "TotalEnergyConsumption" () -> u64 = |b| Some(b.counted_mj() as u64);
    nvmlDeviceGetEnforcedPowerLimit "EnforcedPowerLimit" () -> u32 = |b| Some((b.gpu.limit_w * 1e3) as u32);
    nvmlDeviceGetPowerManagementLimit "PowerManagementLimit" () -> u32 = |b| Some((b.gpu.limit_w * 1e3) as u32);
    nvmlDeviceGetPowerManagementDefaultLimit "PowerManagementDefaultLimit" () -> u32 = |_| Some(LIMITS_MW[1]);
    nvmlDeviceGetClockInfo "ClockInfo" (kind) -> u32 = |b| Some(if kind == MEMORY_CLOCK { MEMORY_CLOCK_MHZ } else { b.gpu.sm_clock_mhz() });
    nvmlDeviceGetMaxClockInfo "MaxClockInfo" (kind) -> u32 = |_| Some(if kind == MEMORY_CLOCK { MEMORY_CLOCK_MHZ } else { TOP_CLOCK_MHZ });
    nvmlDeviceGetDefaultApplicationsClock "DefaultApplicationsClock" (kind) -> u32 = |_| Some(if kind == MEMORY_CLOCK { MEMORY_CLOCK_MHZ } else { TOP_CLOCK_MHZ });
    nvmlDeviceGetCurrentClocksEventReasons "Reasons" () -> u64 = |b| Some(b.gpu.mask());
    nvmlDeviceGetCurrentClocksThrottleReasons "Reasons" () -> u64 = |b| Some(b.gpu.mask());
    nvmlDeviceGetUtilizationRates "UtilizationRates" () -> [u32; 2] = |b| b.gpu.mig.is_none().then(|| [b.gpu.utilization, b.gpu.memory_utilization.unwrap_or(b.gpu.utilization / 2)]);
    nvmlDeviceGetFanSpeed "FanSpeed" () -> u32 = |b| b.gpu.fan_pct;
    nvmlDeviceGetPerformanceState "PerformanceState" () -> u32 = |_| Some(0);
    nvmlDeviceGetPersistenceMode "PersistenceMode" () -> u32 = |_| Some(1);
    nvmlDeviceGetCurrPcieLinkGeneration "CurrPcieLinkGeneration" () -> u32 = |_| Some(5);
    nvmlDeviceGetCurrPcieLinkWidth "CurrPcieLinkWidth" () -> u32 = |_| Some(16);
    nvmlDeviceGetMaxPcieLinkGeneration "MaxPcieLinkGeneration" () -> u32 = |_| Some(5);
    nvmlDeviceGetMaxPcieLinkWidth "MaxPcieLinkWidth" () -> u32 = |_| Some(16);
    nvmlDeviceGetPcieReplayCounter "PcieReplayCounter" () -> u32 = |_| Some(3);
    nvmlDeviceGetPcieThroughput "PcieThroughput" (direction) -> u32 = |_| Some(1000 * (direction + 1));
    nvmlDeviceGetTotalEccErrors "TotalEccErrors" (kind, _period) -> u64 = |b| Some(if kind == 1 { b.gpu.ecc_uncorrected } else { 12 });
    nvmlDeviceGetViolationStatus "ViolationStatus" (policy) -> [u64; 2] = |b| [2, 5].get(policy as usize).map(|&bit| [0, b.throttled_ns[bit] as u64]);
    nvmlDeviceGetMaxMigDeviceCount "MaxMigDeviceCount" () -> u32 = |_| Some(7);
}

/// As on an H200, a fan that is not there is an invalid argument.
#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetFanSpeed_v2(handle: Handle, fan: u32, out: Out<u32>) -> Code {
    with_gpu("FanSpeed", handle, |world, index| {
        match world.boards[index].gpu.fan_pct {
            Some(percent) if fan == 0 => put(out, percent),
            _ => Err(INVALID_ARGUMENT),
        }
    })
}

/// Calls that give two numbers.
macro_rules! pairs {
    ($($symbol:ident $call:literal = |$gpu:pat_param| $value:expr;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $symbol(handle: Handle, first: Out<u32>, second: Out<u32>) -> Code {
            with_gpu($call, handle, |world, index| {
                let $gpu: &Gpu = &world.boards[index].gpu;
                let values: [u32; 2] = Option::ok_or($value, NOT_SUPPORTED)?;
                put(first, values[0]).and(put(second, values[1]))
            })
        }
    )*};
}

pairs! {
    nvmlDeviceGetPowerManagementLimitConstraints "PowerManagementLimitConstraints" = |_| Some(LIMITS_MW);
    nvmlDeviceGetEccMode "EccMode" = |_| Some([1, 1]);
    nvmlDeviceGetMigMode "MigMode" = |gpu| Some([gpu.mig.is_some().into(); 2]);
    nvmlDeviceGetAutoBoostedClocksEnabled "AutoBoostedClocksEnabled" = |_| None;
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetName(handle: Handle, text: Buffer<u8>, length: u32) -> Code {
    with_gpu("Name", handle, |world, index| {
        let gpu = &world.boards[index].gpu;
        let prefix: &[u8] = if gpu.garbles_name { b"\xf8" } else { b"" };
        let suffix: &[u8] = if handle.slot().is_some() {
            b" MIG 1g.10gb"
        } else {
            b""
        };
        text.put_text(length, [prefix, gpu.name.as_bytes(), suffix].concat())
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetUUID(handle: Handle, text: Buffer<u8>, length: u32) -> Code {
    with_gpu("UUID", handle, |world, index| {
        let (kind, slot) = handle.slot().map_or(("GPU", 0), |slot| ("MIG", slot));
        text.put_text(
            length,
            format!(
                "{kind}-{:04x}{slot:04x}-0000-4000-8000-{:012x}",
                0xa000 + index,
                world.driver.seed
            ),
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetVbiosVersion(handle: Handle, text: Buffer<u8>, length: u32) -> Code {
    with_gpu("VbiosVersion", handle, |_, _| {
        text.put_text(length, "00.00.00.00.01")
    })
}

#[repr(C)]
struct PciInfo {
    legacy_bus_id: [u8; 16],
    /// Domain, bus, device, device id and subsystem id.
    numbers: [u32; 5],
    bus_id: [u8; 32],
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetPciInfo_v3(handle: Handle, out: Out<PciInfo>) -> Code {
    with_gpu("PciInfo", handle, |_, index| {
        let bus = 0x1a + index as u32;
        let mut info = PciInfo {
            legacy_bus_id: [0; 16],
            numbers: [0, bus, 0, 0x2330_10de, 0],
            bus_id: [0; 32],
        };
        let address = format!("00000000:{bus:02X}:00.0");
        info.bus_id[..address.len()].copy_from_slice(address.as_bytes());
        put(out, info)
    })
}

/// Total, reserved and used bytes. Under MIG the board's own need privileges.
fn memory(world: &World, handle: Handle) -> Result<[u64; 3], Code> {
    let gpu = &world.boards[handle.index()].gpu;
    let held = || {
        let sizes = processes(world, handle.index()).filter_map(|(_, process)| process.memory_mib);
        IDLE_MIB + sizes.sum::<u64>()
    };
    let mebibytes = match (&gpu.mig, handle.slot()) {
        (Some(slots), Some(slot)) => [
            INSTANCE_MIB,
            0,
            slots.get(slot).copied().flatten().ok_or(INVALID_ARGUMENT)?,
        ],
        (Some(_), None) => return Err(NO_PERMISSION),
        (None, _) => [
            gpu.memory_total_mib,
            RESERVED_MIB,
            gpu.memory_used_mib.unwrap_or_else(held),
        ],
    };
    Ok(mebibytes.map(|mebibytes| mebibytes.saturating_mul(MIB)))
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetMemoryInfo(handle: Handle, out: Out<[u64; 3]>) -> Code {
    with_gpu("MemoryInfo", handle, |world, _| {
        let [total, reserved, used] = memory(world, handle)?;
        put(
            out,
            [
                total,
                total.saturating_sub(reserved + used),
                reserved + used,
            ],
        )
    })
}

#[repr(C)]
struct MemoryV2 {
    version: u32,
    /// Total, reserved, free and used.
    bytes: [u64; 4],
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetMemoryInfo_v2(handle: Handle, out: Out<MemoryV2>) -> Code {
    const VERSION: u32 = size_of::<MemoryV2>() as u32 | 2 << 24;
    const VERSION_MISMATCH: Code = 25;
    with_gpu("MemoryInfo", handle, |world, _| {
        let [total, reserved, used] = memory(world, handle)?;
        let out = out
            .filter(|out| out.version == VERSION)
            .ok_or(VERSION_MISMATCH)?;
        put(
            Some(&mut out.bytes),
            [
                total,
                reserved,
                total.saturating_sub(reserved).saturating_sub(used),
                used,
            ],
        )
    })
}

fn set(call: &str, handle: Handle, key: &str, value: Result<serde_json::Value, Code>) -> Code {
    with_gpu(call, handle, |world, index| {
        if !world.boards[index].gpu.is_root {
            return Err(NO_PERMISSION);
        }
        let value = value?;
        world.persist(&json!({"gpu": index, key: value}));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceSetPowerManagementLimit(handle: Handle, limit_mw: u32) -> Code {
    let is_allowed = (LIMITS_MW[0]..=LIMITS_MW[1]).contains(&limit_mw);
    set(
        "SetPowerManagementLimit",
        handle,
        "limit_w",
        is_allowed
            .then(|| json!(f64::from(limit_mw) / 1e3))
            .ok_or(INVALID_ARGUMENT),
    )
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceSetGpuLockedClocks(handle: Handle, _least_mhz: u32, most_mhz: u32) -> Code {
    set(
        "SetGpuLockedClocks",
        handle,
        "locked_mhz",
        Ok(json!(most_mhz)),
    )
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceResetGpuLockedClocks(handle: Handle) -> Code {
    set(
        "ResetGpuLockedClocks",
        handle,
        "locked_mhz",
        Ok(json!(null)),
    )
}

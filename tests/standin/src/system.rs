//! Calls that are about no one GPU: starting, counting, events and GPM.

use std::time::Duration;

use crate::world::{
    Handle, RECOVERY_EVENT, UNAVAILABLE_EVENT, World, XID_EVENT, crash, with_gpu, with_world,
};
use crate::{Buffer, Code, INVALID_ARGUMENT, NOT_SUPPORTED, Out, TIMEOUT, put};

#[unsafe(no_mangle)]
extern "C" fn nvmlInit_v2() -> Code {
    let world = World::load();
    std::thread::sleep(Duration::from_secs_f64(world.driver.init_delay_s));
    if world.driver.init_prints {
        println!("WARNING: this simulated library prints a banner, as CUDA's stub does");
    }
    if world.driver.init_crashes {
        crash();
    }
    let code = world.driver.init_error;
    if code == 0 {
        world.install();
    }
    code
}

#[unsafe(no_mangle)]
extern "C" fn nvmlInitWithFlags(_flags: u32) -> Code {
    nvmlInit_v2()
}

#[unsafe(no_mangle)]
extern "C" fn nvmlShutdown() -> Code {
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlErrorString(_code: Code) -> *const std::ffi::c_char {
    c"simulated error".as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn nvmlSystemGetDriverVersion(text: Buffer<u8>, length: u32) -> Code {
    with_world("DriverVersion", |world| {
        text.put_text(length, &world.driver.driver)
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetCount_v2(count: Out<u32>) -> Code {
    with_world("Count", |world| put(count, world.boards.len() as u32))
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceGetHandleByIndex_v2(index: u32, out: Out<Handle>) -> Code {
    let handle = Handle::new(index as usize, None);
    with_gpu("HandleByIndex", handle, |_, _| put(out, handle))
}

#[repr(C)]
struct EventData {
    device: Handle,
    event_type: u64,
    data: u64,
    instances: [u32; 2],
}

#[unsafe(no_mangle)]
extern "C" fn nvmlEventSetCreate(set: Out<usize>) -> Code {
    with_world("EventSetCreate", |_| put(set, 1))
}

#[unsafe(no_mangle)]
extern "C" fn nvmlEventSetFree(_set: usize) -> Code {
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlDeviceRegisterEvents(handle: Handle, types: u64, _set: usize) -> Code {
    with_gpu("RegisterEvents", handle, |world, index| {
        let mut supported = XID_EVENT;
        if world.release() >= (565, 0) {
            supported |= UNAVAILABLE_EVENT | RECOVERY_EVENT;
        }
        let board = &mut world.boards[index];
        // One unsupported bit fails the whole registration.
        if types & !(supported & !board.gpu.refused_events) != 0 {
            return Err(NOT_SUPPORTED);
        }
        board.watched_events |= types;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlEventSetWait_v2(_set: usize, out: Out<EventData>, _timeout_ms: u32) -> Code {
    with_world("EventSetWait", |world| {
        let event = world.events.pop_front().ok_or(TIMEOUT)?;
        put(
            out,
            EventData {
                device: Handle::new(event.index, None),
                event_type: event.kind,
                data: event.data,
                instances: [u32::MAX; 2],
            },
        )
    })
}

const DRAM_ACTIVITY: u32 = 10;

#[derive(Default)]
struct GpmSample {
    taken_at: f64,
    utilization: f64,
    dram_activity_pct: Option<f64>,
}

#[repr(C)]
struct GpmMetric {
    id: u32,
    code: Code,
    value: f64,
    names: [usize; 3],
}

#[repr(C)]
struct GpmQuery<'a> {
    version: u32,
    count: u32,
    samples: [Option<&'a GpmSample>; 2],
    metrics: [GpmMetric; 210],
}

#[unsafe(no_mangle)]
extern "C" fn nvmlGpmQueryDeviceSupport(handle: Handle, support: Out<[u32; 2]>) -> Code {
    with_gpu("GpmSupport", handle, |world, index| {
        put(support, [1, world.boards[index].gpu.has_gpm.into()])
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlGpmSampleAlloc(sample: Out<*mut GpmSample>) -> Code {
    with_world("GpmSampleAlloc", |_| {
        put(sample, Box::into_raw(Box::default()))
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlGpmSampleFree(_sample: Option<Box<GpmSample>>) -> Code {
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlGpmSampleGet(handle: Handle, sample: Out<GpmSample>) -> Code {
    with_gpu("GpmSample", handle, |world, index| {
        let gpu = &world.boards[index].gpu;
        let utilization = if gpu.blanks_gpm {
            f64::NAN
        } else {
            gpu.utilization.into()
        };
        put(
            sample,
            GpmSample {
                taken_at: world.now,
                utilization,
                dram_activity_pct: gpu.dram_activity_pct,
            },
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn nvmlGpmMetricsGet(query: Out<GpmQuery>) -> Code {
    with_world("GpmMetrics", |_| {
        let query = query
            .filter(|query| query.version == 1)
            .ok_or(INVALID_ARGUMENT)?;
        let (older, newer) = query.samples[0]
            .zip(query.samples[1])
            .ok_or(INVALID_ARGUMENT)?;
        if newer.taken_at - older.taken_at <= 0.1 {
            return Err(INVALID_ARGUMENT);
        }
        for metric in query.metrics.iter_mut().take(query.count as usize) {
            // Of the utilization: percentages, then MiB/s. NVLink's ids come in the other order.
            let shares = [
                (2, 0.9),
                (5, 0.6),
                (DRAM_ACTIVITY, 0.4),
                (20, 2.0),
                (21, 3.0),
                (60, 50.0),
                (61, 40.0),
            ];
            match shares.iter().find(|(id, _)| *id == metric.id) {
                Some((_, share)) => {
                    metric.code = 0;
                    metric.value = match newer.dram_activity_pct {
                        Some(percent) if metric.id == DRAM_ACTIVITY => percent,
                        _ => share * newer.utilization,
                    };
                }
                None => {
                    metric.code = NOT_SUPPORTED;
                    metric.value = 0.0;
                }
            }
        }
        Ok(())
    })
}

//! The simulated machine as time passes. Counters integrate its state exactly.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::scenario::{Driver, Gpu};
use crate::{Code, INVALID_ARGUMENT, UNINITIALIZED};

const MOST_POWER_CHANGES: usize = 256;
/// The scenario is not looked at in every call, or the benchmarks would measure that.
const LOOK_EVERY_S: f64 = 0.002;

static WORLD: Mutex<Option<World>> = Mutex::new(None);

pub(crate) struct World {
    pub driver: Driver,
    pub boards: Vec<Board>,
    /// Seconds since the start, as of this call.
    pub now: f64,
    pub events: VecDeque<Event>,
    started: Instant,
    started_us: u64,
    scenario: Option<BufReader<File>>,
    partial_line: String,
    looked_at: f64,
    /// Changes still to come, in order.
    schedule: VecDeque<(f64, Map<String, Value>)>,
    call_log: Option<File>,
}

pub(crate) const XID_EVENT: u64 = 0x8;
pub(crate) const UNAVAILABLE_EVENT: u64 = 0x4000;
pub(crate) const RECOVERY_EVENT: u64 = 0x8000;

pub(crate) struct Event {
    pub index: usize,
    pub kind: u64,
    pub data: u64,
}

#[derive(Default)]
pub(crate) struct Board {
    pub gpu: Gpu,
    keys: Map<String, Value>,
    /// The counters are right up to this time.
    as_of: f64,
    pub energy_mj: f64,
    /// By bit of the mask.
    pub throttled_ns: [f64; 8],
    /// Recent changes of power: when, and to what.
    pub power_history: VecDeque<(f64, f64)>,
    /// The types of event that were registered, as a mask.
    pub watched_events: u64,
}

impl Board {
    fn advance(&mut self, now: f64) {
        let seconds = now - self.as_of;
        self.as_of = now;
        self.energy_mj += self.gpu.power_mw().min(1e7) * self.gpu.energy_scale * seconds;
        let mask = self.gpu.mask();
        for bit in 0..8 {
            if mask & (1 << bit) != 0 {
                self.throttled_ns[bit] += seconds * 1e9;
            }
        }
    }

    /// The energy counter, as of its last step.
    pub fn counted_mj(&self) -> f64 {
        match self.gpu.energy_step_s {
            Some(step_s) => self.energy_mj - self.gpu.power_mw() * (self.as_of % step_s),
            None => self.energy_mj,
        }
    }

    fn change(&mut self, at: f64, keys: &Map<String, Value>) {
        self.advance(at.max(self.as_of));
        self.keys.extend(keys.clone());
        self.gpu = Gpu::deserialize(Value::Object(self.keys.clone()))
            .expect("the scenario has a key of the wrong type");
        self.power_history.push_back((at, self.gpu.power_mw()));
        if self.power_history.len() > MOST_POWER_CHANGES {
            self.power_history.pop_front();
        }
        if keys.contains_key("resets_counters") {
            self.energy_mj = 0.0;
            self.throttled_ns = [0.0; 8];
        }
    }
}

impl World {
    pub fn load() -> World {
        let mut scenario = None;
        let mut first_line = String::new();
        if let Some(path) = std::env::var_os("GPU_RECORD_STANDIN") {
            let file = File::options().read(true).append(true).open(path);
            let mut lines = BufReader::new(file.expect("no scenario"));
            let _ = lines.read_line(&mut first_line);
            scenario = Some(lines);
        }
        let keys: Map<_, _> = if first_line.is_empty() {
            Map::new()
        } else {
            serde_json::from_str(&first_line).expect("the scenario is not JSON")
        };
        let driver = Driver::deserialize(Value::Object(keys.clone()))
            .expect("the scenario has a key of the wrong type");
        // Real counters run from when the driver was loaded, days ago.
        let board = || Board {
            energy_mj: 9.1e11,
            throttled_ns: [7e12; 8],
            ..Board::default()
        };
        World {
            boards: std::iter::repeat_with(board).take(driver.gpus).collect(),
            call_log: driver.call_log.as_ref().map(|path| {
                File::options()
                    .create(true)
                    .append(true)
                    .open(path)
                    .expect("no call log")
            }),
            driver,
            now: 0.0,
            events: VecDeque::new(),
            started: Instant::now(),
            started_us: UNIX_EPOCH.elapsed().unwrap_or_default().as_micros() as u64,
            scenario,
            partial_line: String::new(),
            looked_at: f64::MIN,
            schedule: [(0.0, keys)].into(),
        }
    }

    pub fn install(self) {
        lock().get_or_insert(self).catch_up();
    }

    /// Microseconds since 1970.
    pub fn stamp(&self, seconds: f64) -> u64 {
        self.started_us
            .saturating_add_signed((seconds * 1e6) as i64)
    }

    pub fn release(&self) -> (u32, u32) {
        let mut numbers = self
            .driver
            .driver
            .split('.')
            .map(|number| number.parse().unwrap_or(0));
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }

    /// Appends a change to the scenario, where it outlives this process as a real setting does.
    pub fn persist(&mut self, change: &Value) {
        let mut file = self
            .scenario
            .as_ref()
            .expect("settings need a scenario file")
            .get_ref();
        let position = std::io::Seek::stream_position(&mut file).expect("a plain file");
        file.write_all(format!("{change}\n").as_bytes())
            .expect("the scenario cannot be written");
        std::io::Seek::seek(&mut file, std::io::SeekFrom::Start(position)).expect("a plain file");
        self.looked_at = f64::MIN;
    }

    fn catch_up(&mut self) {
        self.now = self.started.elapsed().as_secs_f64();
        if self.now - self.looked_at > LOOK_EVERY_S {
            self.looked_at = self.now;
            while let Some(keys) = self.next_line() {
                self.plan(keys);
            }
        }
        while let Some((at, keys)) = self.next_due() {
            for index in 0..self.boards.len() {
                if keys.get("gpu").is_none_or(|gpu| *gpu == index) {
                    self.boards[index].change(at, &keys);
                    self.raise_events(index, &keys);
                }
            }
        }
    }

    /// `None` until the scenario has another whole line.
    fn next_line(&mut self) -> Option<Map<String, Value>> {
        self.scenario
            .as_mut()?
            .read_line(&mut self.partial_line)
            .ok()?;
        if !self.partial_line.ends_with('\n') {
            return None;
        }
        let line = std::mem::take(&mut self.partial_line);
        Some(serde_json::from_str(&line).expect("the scenario is not JSON"))
    }

    fn plan(&mut self, keys: Map<String, Value>) {
        let number = |key: &str| keys.get(key).and_then(Value::as_f64);
        let dated = number("unix").map(|unix| unix - self.started_us as f64 / 1e6);
        let at = number("at").or(dated).unwrap_or(self.now);
        let place = self.schedule.partition_point(|(earlier, _)| *earlier <= at);
        self.schedule.insert(place, (at, keys));
    }

    fn next_due(&mut self) -> Option<(f64, Map<String, Value>)> {
        let (at, _) = self.schedule.front()?;
        if *at > self.now {
            return None;
        }
        self.schedule.pop_front()
    }

    fn raise_events(&mut self, index: usize, keys: &Map<String, Value>) {
        let mut raised = Vec::new();
        match keys.get("xid").and_then(Value::as_u64) {
            Some(119) if self.release() >= (565, 0) => raised.push((UNAVAILABLE_EVENT, 0)),
            Some(code) => raised.push((XID_EVENT, code)),
            None => {}
        }
        if let Some(action) = keys.get("recovery_action").and_then(Value::as_u64) {
            raised.push((RECOVERY_EVENT, action));
        }
        for (kind, data) in raised {
            if self.boards[index].watched_events & kind != 0 {
                self.events.push_back(Event { index, kind, data });
            }
        }
    }
}

fn lock() -> MutexGuard<'static, Option<World>> {
    WORLD.lock().expect("an earlier call panicked")
}

pub(crate) fn with_world(call: &str, answer: impl FnOnce(&mut World) -> Result<(), Code>) -> Code {
    let mut guard = lock();
    let Some(world) = guard.as_mut() else {
        return UNINITIALIZED;
    };
    world.catch_up();
    if let Some(log) = &mut world.call_log {
        let _ = log.write_all(format!("{call}\n").as_bytes());
    }
    answer(world).err().unwrap_or(0)
}

/// A GPU's handle is its index plus one. A MIG instance's also has its slot plus one, shifted.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Handle(pub usize);

impl Handle {
    pub fn new(index: usize, slot: Option<usize>) -> Handle {
        Handle((index + 1) | slot.map_or(0, |slot| (slot + 1) << 16))
    }

    pub fn index(self) -> usize {
        (self.0 & 0xffff).wrapping_sub(1)
    }

    pub fn slot(self) -> Option<usize> {
        (self.0 >> 16).checked_sub(1)
    }
}

/// Answers a call about one GPU, after any fault that the scenario has for it.
pub(crate) fn with_gpu(
    call: &str,
    handle: Handle,
    answer: impl FnOnce(&mut World, usize) -> Result<(), Code>,
) -> Code {
    const HANGS: Code = Code::MAX;
    let index = handle.index();
    let mut answer = Some(answer);
    let is_named = |name: &Option<String>| {
        name.as_deref()
            .is_some_and(|name| name == call || name == "*")
    };
    take_time(call, index);
    loop {
        let code = with_world(call, |world| {
            let board = world.boards.get_mut(index).ok_or(INVALID_ARGUMENT)?;
            board.advance(world.now.max(board.as_of));
            if is_named(&board.gpu.crashes_in) {
                crash();
            }
            if is_named(&board.gpu.hangs_in) {
                return Err(HANGS);
            }
            let errors = &board.gpu.errors;
            if let Some(&code @ 1..) = errors.get(call).or(errors.get("*")) {
                return Err(code);
            }
            let answer = answer
                .take()
                .expect("only a call that hangs is tried again");
            answer(world, index)
        });
        if code != HANGS {
            return code;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// The answer comes at the end, as after a wait for the driver's lock.
fn take_time(call: &str, index: usize) {
    let world = lock();
    let Some(board) = world.as_ref().and_then(|world| world.boards.get(index)) else {
        return;
    };
    let times = &board.gpu.call_s;
    if let Some(&seconds) = times.get(call).or(times.get("*")) {
        drop(world);
        std::thread::sleep(Duration::from_secs_f64(seconds));
    }
}

pub(crate) fn crash() -> ! {
    // SAFETY: it is not sound, on purpose: the first page is never mapped, so this is a segfault.
    unsafe { std::ptr::without_provenance_mut::<u64>(8).write_volatile(0) };
    std::process::abort()
}

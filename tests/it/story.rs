//! Made-up recordings of any length, for the offline commands.

use crate::lab::*;

pub const START: f64 = 1_790_000_000.0;
pub const GIB: u64 = 1 << 30;

pub struct Story {
    pub lines: Vec<Value>,
    start: f64,
}

impl Story {
    /// Healthy GPUs at 500 W, sampled each second. `twist` gives the keys that differ, by second and GPU.
    pub fn new(gpus: u32, seconds: u32, twist: impl Fn(u32, u32) -> Value) -> Story {
        Story::on("alpha", START, gpus, seconds, twist)
    }

    pub fn healthy(gpus: u32, seconds: u32) -> Story {
        Story::new(gpus, seconds, |_, _| json!({}))
    }

    pub fn on(
        host: &str,
        start: f64,
        gpus: u32,
        seconds: u32,
        twist: impl Fn(u32, u32) -> Value,
    ) -> Story {
        let run = json!({"type": "run", "unix": start, "format": 1, "run_id": format!("{host}-{start}"), "host": host, "interval_s": 1.0, "command": ["./bench"], "host_info": {"cpu_count": 8}});
        let mut lines = vec![run];
        lines.extend((0..gpus).map(|gpu| {
            json!({"type": "device", "gpu_index": gpu, "gpu_uuid": format!("GPU-{host}-{gpu}"), "gpu_name": "Simulated H100", "gpu_driver_version": "580.95.05",
                "gpu_clock_sm_max_mhz": 1980, "gpu_power_limit_default_mw": 700_000})
        }));
        let mut energy = vec![0.0; gpus as usize];
        for (second, gpu) in
            (0..=seconds).flat_map(|second| (0..gpus).map(move |gpu| (second, gpu)))
        {
            let changes = twist(second, gpu);
            energy[gpu as usize] += if second == 0 {
                0.0
            } else {
                changes["gpu_power_mw"].as_f64().unwrap_or(500_000.0)
            };
            let sample = json!({"type": "sample", "unix": start + f64::from(second), "elapsed_s": second, "seq": second, "gpu_index": gpu,
                "gpu_temperature_c": 65, "gpu_power_mw": 500_000, "gpu_clock_sm_mhz": 1965, "gpu_utilization_pct": 98, "gpu_memory_utilization_pct": 50,
                "gpu_memory_used_bytes": 40 * GIB, "gpu_memory_total_bytes": 80 * GIB, "gpu_power_limit_mw": 700_000, "gpu_throttle_reasons": 0,
                "gpu_energy_mj": energy[gpu as usize], "host_available_bytes": 100 * GIB, "host_cpu_utilization_pct": 12.5});
            lines.push(merged(sample, changes));
        }
        lines.push(json!({"type": "summary", "unix": start + f64::from(seconds), "samples": seconds + 1, "exit_code": 0}));
        Story { lines, start }
    }

    /// Puts a line where the recorder would have: before the first tick at or after `second`.
    pub fn insert(mut self, second: f64, line: Value) -> Story {
        let is_later = |line: &Value| {
            line["type"] == "summary"
                || line["type"] == "sample" && line["elapsed_s"].as_f64() >= Some(second)
        };
        let at = self
            .lines
            .iter()
            .position(is_later)
            .unwrap_or(self.lines.len());
        self.lines.insert(
            at,
            merged(
                json!({"unix": self.start + second, "elapsed_s": second}),
                line,
            ),
        );
        self
    }

    pub fn phase(self, second: f64, name: &str) -> Story {
        self.insert(second, json!({"type": "mark", "phase": name}))
    }

    pub fn count(self, second: f64, counts: Value) -> Story {
        self.insert(second, json!({"type": "mark", "counts": counts}))
    }

    pub fn event(self, second: f64, kind: &str, keys: Value) -> Story {
        self.insert(
            second,
            merged(
                json!({"type": "event", "event": kind, "message": format!("there was {kind}")}),
                keys,
            ),
        )
    }

    pub fn without(mut self, is_dropped: impl Fn(&Value) -> bool) -> Story {
        self.lines.retain(|line| !is_dropped(line));
        self
    }

    /// Changes the keys of every line of one type.
    pub fn with(mut self, kind: &str, keys: Value) -> Story {
        for line in &mut self.lines {
            if line["type"] == kind {
                *line = merged(line.take(), keys.clone());
            }
        }
        self
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    /// A lab that has it as run.jsonl.
    pub fn lab(&self) -> Lab {
        let lab = Lab::bare();
        lab.write("run.jsonl", self.text());
        lab
    }

    pub fn summary(&self, options: &str) -> Value {
        self.lab()
            .run(&format!("summary run.jsonl --format json {options}"))
            .exits(0)
            .json()
    }
}

/// `keys` if `holds`, for a twist.
pub fn when(holds: bool, keys: Value) -> Value {
    if holds { keys } else { json!({}) }
}

#[track_caller]
pub fn assert_finds(story: Story, expected: &[&str]) {
    let summary = story.summary("");
    assert_eq!(findings(&summary), expected, "{:#}", summary["findings"]);
}

/// One GPU, which has `keys` during `seconds` of 200.
pub fn spell(seconds: std::ops::Range<u32>, keys: Value) -> Story {
    Story::new(1, 200, |second, _| {
        when(seconds.contains(&second), keys.clone())
    })
}

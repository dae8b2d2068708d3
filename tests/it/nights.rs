//! Made-up histories: a recording for each night.

use crate::lab::*;
use crate::story::*;

const FIRST_NIGHT: f64 = 1_790_000_000.0;

pub struct Night {
    pub host: String,
    pub tokens_per_s: f64,
    /// Keys of its samples, of its `run` line, of its devices and of its last line.
    pub gpu: Value,
    pub run: Value,
    pub device: Value,
    pub end: Value,
}

impl Night {
    /// One of `runners` in turn, which differ by 1.5 % each, with up to 0.6 % of noise.
    pub fn usual(number: u32, runners: u32) -> Night {
        let runner = number % runners;
        let noise = f64::from(number * 5 % 7) * 0.002 - 0.006;
        Night {
            host: format!("gpu{runner}"),
            tokens_per_s: 1000.0 * (1.0 + 0.015 * f64::from(runner) + noise),
            gpu: json!({}),
            run: json!({"labels": {"commit": format!("c{number}")}}),
            device: json!({}),
            end: json!({}),
        }
    }

    pub fn slower_if(mut self, holds: bool, share: f64) -> Night {
        if holds {
            self.tokens_per_s *= 1.0 - share;
        }
        self
    }

    /// It loses 13 % of its clock and of its speed.
    pub fn capped_if(mut self, holds: bool) -> Night {
        if holds {
            let keys = json!({"gpu_clock_sm_mhz": 1710, "gpu_power_limit_mw": 450_000, "gpu_power_mw": 450_000, "gpu_throttle_reasons": 4});
            self.gpu = merged(self.gpu, keys);
        }
        self.slower_if(holds, 0.13)
    }

    pub fn hot_if(mut self, holds: bool) -> Night {
        if holds {
            let keys = json!({"gpu_clock_sm_mhz": 1500, "gpu_temperature_c": 90, "gpu_throttle_reasons": 0x20});
            self.gpu = merged(self.gpu, keys);
        }
        self.slower_if(holds, 0.23)
    }

    pub fn text(&self, number: u32) -> String {
        self.text_at(f64::from(number))
    }

    /// So many days after the first night.
    pub fn text_at(&self, days: f64) -> String {
        let start = FIRST_NIGHT + 86_400.0 * days;
        let gpu = merged(self.gpu.clone(), json!({"phase": "measure"}));
        Story::on(&self.host, start, 1, 8, |_, _| gpu.clone())
            .phase(0.0, "measure")
            .count(8.0, json!({"tokens": (8.0 * self.tokens_per_s).round()}))
            .with("run", self.run.clone())
            .with("device", self.device.clone())
            .with("summary", self.end.clone())
            .text()
    }
}

/// In the folder `nights`.
pub fn nights(count: u32, night: impl Fn(u32) -> Night) -> Lab {
    let lab = Lab::bare();
    for number in 0..count {
        lab.write(
            &format!("nights/{number:03}.jsonl"),
            night(number).text(number),
        );
    }
    lab
}

#[track_caller]
pub fn trend(lab: &Lab, options: &str) -> Value {
    lab.run(&format!("trend nights --format json {options}"))
        .exits(0)
        .json()
}

/// Each as its cause and its commit.
pub fn changes(trend: &Value) -> Vec<String> {
    let in_words =
        |change: &Value| format!("{} {}", change["cause"], change["commit"]).replace('"', "");
    list(&trend["changes"]).iter().map(in_words).collect()
}

//! A scratch folder with a simulated machine in it.

use std::fs;
use std::io::Write;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
pub use serde_json::{Value, json};

pub const BINARY: &str = env!("CARGO_BIN_EXE_gpu-record");

/// For recorded scripts, which wait for what they need instead of sleeping. `writes` counts the
/// recorder's attempts, for when its ticks do not reach the file.
const SHELL_HELPERS: &str = r#"
await() { until grep -qs "$1" "${2:-run.jsonl}"; do sleep 0.01; done; }
seq_now() { grep -o '"seq":[0-9]*,' run.jsonl | tail -n 1 | tr -dc 0-9; }
ticks() { await "\"seq\":$(($(seq_now) + $1)),"; }
change() { echo "$1" >> scenario; sleep 0.005; }
writes_now() { for pid in $(cat /proc/$PPID/task/$PPID/children); do [ $pid = $$ ] || grep syscw /proc/$pid/io; done | tr -dc 0-9; }
writes() { enough=$(($(writes_now) + $1)); until [ "$(writes_now)" -ge $enough ]; do sleep 0.01; done; }
hold_on() { echo $$ > pid.new; mv pid.new pid; until [ -e go ] || [ ! -e pid ]; do sleep 0.01; done; }
"#;

pub struct Lab(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            code: output.status.code(),
            signal: output.status.signal(),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    /// On either stream, however the lines are wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Ran {
        let all = format!("{} {}", self.out, self.err)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        assert!(
            all.contains(words),
            "`{words}` is not in:\n{}{}",
            self.out,
            self.err
        );
        self
    }

    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

pub fn standin() -> PathBuf {
    std::env::current_exe()
        .unwrap()
        .with_file_name("libnvml_standin.so")
}

/// A GPU under a steady load.
pub fn working(gpus: u32) -> Value {
    json!({"gpus": gpus, "utilization": 98, "power_w": 500, "temperature_c": 60})
}

pub fn gzip(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

pub fn merged(mut base: Value, changes: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    base
}

/// For a script in [`Lab::stuck`]: after a tick without the GPU, lets the driver start.
pub const UNSTICK: &str = r#"await '"seq":0'; change '{"hangs_in": null}'"#;

impl Lab {
    /// With one GPU, whose driver hangs at its start.
    pub fn stuck() -> Lab {
        Lab::with([merged(working(1), json!({"hangs_in": "*"}))])
    }

    /// Without a driver.
    pub fn bare() -> Lab {
        Lab::with([json!({"init_error": 9})])
    }

    pub fn with(scenario: impl IntoIterator<Item = Value>) -> Lab {
        static LABS: AtomicU32 = AtomicU32::new(0);
        let lab = Lab(tempfile::tempdir().unwrap());
        // Settings are locked by UUID, across the whole machine.
        let seed =
            json!({"seed": std::process::id() * 1000 + LABS.fetch_add(1, Ordering::Relaxed)});
        let lines = scenario.into_iter().enumerate().map(|(at, line)| {
            if at == 0 {
                merged(seed.clone(), line)
            } else {
                line
            }
        });
        lab.write(
            "scenario",
            lines.map(|line| format!("{line}\n")).collect::<String>(),
        );
        for folder in ["lib", "sys", "tmp"] {
            fs::create_dir(lab.path(folder)).unwrap();
        }
        std::os::unix::fs::symlink(standin(), lab.path("lib/libnvidia-ml.so.1")).unwrap();
        lab
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn make_pipe(&self, name: &str) {
        nix::unistd::mkfifo(&self.path(name), nix::sys::stat::Mode::S_IRWXU).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into_owned()
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let mut names: Vec<_> = fs::read_dir(self.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }

    /// Any program, in a process group of its own and with a known environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let path = format!(
            "{}:{}",
            Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        command
            .current_dir(self.0.path())
            .env_clear()
            .env("PATH", path)
            .env("TMPDIR", self.path("tmp"));
        command
            .env("LD_LIBRARY_PATH", self.path("lib"))
            .env("GPU_RECORD_STANDIN", self.path("scenario"));
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        // SAFETY: the function makes only async-signal-safe calls.
        unsafe { command.pre_exec(heed_signals) };
        command
    }

    /// Runs a shell line.
    pub fn sh(&self, line: &str) -> Ran {
        finish(self.program("sh").args(["-c", line]).spawn().unwrap())
    }

    /// Runs gpu-record with arguments that have no spaces.
    pub fn run(&self, arguments: &str) -> Ran {
        finish(
            self.program(BINARY)
                .args(arguments.split_whitespace())
                .spawn()
                .unwrap(),
        )
    }

    /// Records `script` into run.jsonl. It sees no real AMD card, since `--sysfs` is the lab's.
    pub fn recorder(&self, options: &str, script: &str) -> Command {
        let mut command = self.program(BINARY);
        let defaults = [("-i ", "20ms"), ("-o ", "run.jsonl"), ("--sysfs ", "sys")]
            .into_iter()
            .filter(|(flag, _)| !options.contains(flag));
        command
            .args(defaults.flat_map(|(flag, value)| [flag.trim(), value]))
            .args(options.split_whitespace());
        // Other tests keep this machine busy, which is no finding of this one's.
        command.args(["--threshold", "host-contention.least_s=1e9"]);
        if !script.is_empty() {
            self.write("helpers", SHELL_HELPERS);
            // In a file, or `await` would find its own words in the `run` line.
            static SCRIPTS: AtomicU32 = AtomicU32::new(0);
            let name = format!("lib/script-{}", SCRIPTS.fetch_add(1, Ordering::Relaxed));
            self.write(&name, format!(". ./helpers; {script}"));
            command.args(["--", "sh", &name]);
        }
        command
    }

    pub fn record(&self, options: &str, script: &str) -> Ran {
        finish(self.recorder(options, script).spawn().unwrap())
    }

    /// Starts a recording whose script calls `hold_on`, and waits until it has.
    pub fn start(&self, options: &str, script: &str) -> Child {
        let child = self.recorder(options, script).spawn().unwrap();
        self.wait_for("pid", "\n");
        child
    }

    /// Lets `hold_on` return.
    pub fn release(&self) {
        self.write("go", "");
    }

    pub fn running_copies(&self) -> usize {
        let folder = self.0.path().canonicalize().unwrap();
        let mut copies = 0;
        for process in fs::read_dir("/proc").unwrap().flatten() {
            let is_here = fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == folder);
            let name = fs::read_to_string(process.path().join("comm")).unwrap_or_default();
            if is_here && name == "gpu-record\n" {
                copies += 1;
            }
        }
        copies
    }

    pub fn command_pid(&self) -> u32 {
        self.read("pid").trim().parse().unwrap()
    }

    /// The wrapper's child that is not the command.
    pub fn recorder_pid(&self, wrapper: &Child) -> u32 {
        *helpers_of(wrapper).first().expect("no recorder")
    }

    #[track_caller]
    pub fn wait_for(&self, name: &str, text: &str) {
        wait_until(text, || self.read(name).contains(text));
    }

    /// The lines of this type in run.jsonl, every line of which must be whole.
    #[track_caller]
    pub fn lines(&self, kind: &str) -> Vec<Value> {
        let text = self.read("run.jsonl");
        let parse = |line: &str| {
            serde_json::from_str::<Value>(line).unwrap_or_else(|error| panic!("{error}: {line}"))
        };
        text.lines()
            .map(parse)
            .filter(|line| line["type"] == kind)
            .collect()
    }

    #[track_caller]
    pub fn last(&self, kind: &str) -> Value {
        self.lines(kind)
            .pop()
            .unwrap_or_else(|| panic!("no {kind} line in {}", self.read("run.jsonl")))
    }

    /// One key of one GPU's samples.
    pub fn series(&self, gpu: u32, key: &str) -> Vec<Value> {
        self.lines("sample")
            .into_iter()
            .filter(|sample| sample["gpu_index"] == gpu)
            .map(|sample| sample[key].clone())
            .collect()
    }

    pub fn events(&self, kind: &str) -> Vec<Value> {
        self.lines("event")
            .into_iter()
            .filter(|event| event["event"] == kind)
            .collect()
    }

    #[track_caller]
    pub fn summary(&self, arguments: &str) -> Value {
        self.run(&format!(
            "summary --format json --threshold host-contention.least_s=1e9 {arguments}"
        ))
        .exits(0)
        .json()
    }
}

/// The wrapper's children that are gpu-record too.
fn helpers_of(wrapper: &Child) -> Vec<u32> {
    let mut helpers = Vec::new();
    for entry in fs::read_dir("/proc").unwrap().flatten() {
        let stat = fs::read_to_string(entry.path().join("stat")).unwrap_or_default();
        if let [pid, "(gpu-record)", _state, parent, ..] = Vec::from_iter(stat.split(' '))[..]
            && parent == wrapper.id().to_string()
        {
            helpers.push(pid.parse().unwrap());
        }
    }
    helpers
}

/// Whoever runs the tests may have left signals ignored, as `nohup` and `&` do.
pub fn heed_signals() -> std::io::Result<()> {
    for signal in 1..32 {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
    Ok(())
}

/// Waits for the process and for its pipes to close. A hang fails the test instead of stopping all.
#[track_caller]
pub fn finish(child: Child) -> Ran {
    let (group, (done, result)) = (
        Pid::from_raw(-(child.id() as i32)),
        std::sync::mpsc::channel(),
    );
    std::thread::spawn(move || done.send(child.wait_with_output().unwrap()));
    let output = result
        .recv_timeout(Duration::from_secs(60))
        .inspect_err(|_| _ = kill(group, Signal::SIGKILL));
    output.expect("it hangs").into()
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Only for processes that the test started.
pub fn signal(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

pub fn is_alive(pid: u32) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, share: f64) {
    let is_near = value
        .as_f64()
        .is_some_and(|value| (value - expected).abs() <= expected.abs() * share + 1e-6);
    assert!(is_near, "{value} is not within {share} of {expected}");
}

/// Every key of `expected` has that value in `value`.
#[track_caller]
pub fn assert_has(value: &Value, expected: Value) {
    for (key, expected) in expected.as_object().unwrap() {
        let is_equal = value.get(key).is_some_and(|found| {
            found == expected || found.as_f64().is_some() && found.as_f64() == expected.as_f64()
        });
        assert!(is_equal, "{key} is not {expected} in {value:#}");
    }
}

/// `rule:level`, with `@gpu` where there is one.
pub fn findings(summary: &Value) -> Vec<String> {
    let name = |finding: &Value| {
        let gpu = finding["gpu_index"]
            .as_u64()
            .map(|index| format!("@{index}"))
            .unwrap_or_default();
        format!(
            "{}:{}{gpu}",
            finding["rule"].as_str().unwrap(),
            finding["level"].as_str().unwrap()
        )
    };
    summary["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(name)
        .collect()
}

/// Why `rule` could not be checked; empty if it was.
pub fn not_checked<'a>(summary: &'a Value, rule: &str) -> &'a str {
    let mut skipped = summary["not_checked"].as_array().unwrap().iter();
    skipped
        .find(|entry| entry["rule"] == rule)
        .map_or("", |entry| entry["reason"].as_str().unwrap())
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

//! The events of a Chrome trace, and the processes and threads that they lie on.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use crate::align::Stretch;

/// Above Linux's highest pid, so that none meets a profiler's in a merged trace.
const FIRST_ID: u64 = 5_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Pid(u64);

pub(super) struct Slice<'a> {
    pub(super) pid: Pid,
    /// Slices of one track must not overlap.
    pub(super) track: &'a str,
    pub(super) category: &'static str,
    pub(super) name: &'a str,
    pub(super) stretch: Stretch,
    pub(super) message: Option<&'a str>,
}

pub(super) struct TraceFile<W> {
    out: W,
    has_events: bool,
    next_id: u64,
    threads: BTreeMap<(Pid, String), u64>,
}

impl<W: Write> TraceFile<W> {
    /// `origin_unix` is the time of `ts` 0.
    pub(super) fn begin(mut out: W, origin_unix: Option<f64>) -> io::Result<Self> {
        out.write_all(br#"{"displayTimeUnit":"ms","#)?;
        if let Some(unix) = origin_unix {
            let nanoseconds = microseconds(unix).saturating_mul(1000);
            write!(out, r#""baseTimeNanoseconds":{nanoseconds},"#)?;
        }
        out.write_all(br#""traceEvents":["#)?;
        Ok(TraceFile {
            out,
            has_events: false,
            next_id: FIRST_ID,
            threads: BTreeMap::new(),
        })
    }

    pub(super) fn add_process(&mut self, name: &str) -> io::Result<Pid> {
        let pid = self.new_id();
        self.emit(&json!({"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}))?;
        Ok(Pid(pid))
    }

    /// By hand, since these are nearly all of the file. Its process was named first, hence the comma.
    pub(super) fn counter(&mut self, pid: Pid, key: &str, time: f64, value: f64) -> io::Result<()> {
        let (Pid(pid), ts) = (pid, microseconds(time));
        writeln!(self.out, ",")?;
        write!(
            self.out,
            r#"{{"ph":"C","name":"{key}","pid":{pid},"ts":{ts},"args":{{"value":{value}}}}}"#
        )
    }

    pub(super) fn slice(&mut self, slice: &Slice) -> io::Result<()> {
        let tid = self.thread(slice.pid, slice.track)?;
        let ts = microseconds(slice.stretch.from);
        let length = microseconds(slice.stretch.to).saturating_sub(ts).max(0);
        let mut event = json!({
            "ph": "X", "cat": slice.category, "name": slice.name,
            "pid": slice.pid.0, "tid": tid, "ts": ts, "dur": length
        });
        if let Some(message) = slice.message {
            event["args"] = json!({"message": message});
        }
        self.emit(&event)
    }

    pub(super) fn instant(
        &mut self,
        pid: Pid,
        name: &str,
        time: f64,
        args: &Value,
    ) -> io::Result<()> {
        let tid = self.thread(pid, "Events")?;
        let ts = microseconds(time);
        self.emit(&json!({
            "ph": "i", "s": "t", "name": name, "pid": pid.0, "tid": tid, "ts": ts, "args": args
        }))
    }

    pub(super) fn end(&mut self) -> io::Result<()> {
        self.out.write_all(b"\n]}\n")?;
        self.out.flush()
    }

    /// Names it if it is new.
    fn thread(&mut self, pid: Pid, name: &str) -> io::Result<u64> {
        let key = (pid, name.to_owned());
        if let Some(&tid) = self.threads.get(&key) {
            return Ok(tid);
        }
        let tid = self.new_id();
        self.threads.insert(key, tid);
        self.emit(&json!({
            "ph": "M", "name": "thread_name", "pid": pid.0, "tid": tid, "args": {"name": name}
        }))?;
        Ok(tid)
    }

    fn new_id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    fn emit(&mut self, event: &Value) -> io::Result<()> {
        let separator = if self.has_events { "," } else { "" };
        self.has_events = true;
        write!(self.out, "{separator}\n{event}")
    }
}

fn microseconds(seconds: f64) -> i64 {
    (seconds * 1e6).round() as i64
}

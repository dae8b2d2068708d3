//! A sample through serde, with its keys in any order and its values as other programs write them.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, DeserializeOwned, IgnoredAny, MapAccess};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::tolerance::tidy;
use super::validity::{complete, store_reading};
use crate::format::{GpuProcess, List, Metric, Sample};

/// `None` if the line is of another type, or damaged.
pub(super) fn parse_sample(line: &str) -> Option<Sample> {
    let mut keys = SampleKeys::default();
    let mut deserializer = serde_json::Deserializer::from_str(line);
    deserializer.deserialize_map(&mut keys).ok()?;
    deserializer.end().ok()?;

    let mut sample = keys.sample;
    let is_sample = keys.has_type || !sample.readings.offered().is_empty();
    if !is_sample || !complete(&mut sample) {
        return None;
    }
    if keys.is_padded {
        forget_nulls(&mut sample);
    }
    Some(sample)
}

/// Where every missing key has become null, a null no longer says that a reading failed.
fn forget_nulls(sample: &mut Sample) {
    let readings = &mut sample.readings;
    readings.remove(readings.offered().without(readings.known()));
    if sample.processes().is_none() {
        sample.processes = List::Absent;
    }
}

/// The keys of one line, taken in as serde meets them, so that no tree of the line is built.
#[derive(Default)]
struct SampleKeys {
    sample: Sample,
    /// The line says that it is a sample.
    has_type: bool,
    /// It has been a row of a table, and has the other lines' keys as null.
    is_padded: bool,
}

/// Borrowed from the line, unless it has an escape.
#[derive(Deserialize)]
struct KeyName<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Clone, Copy)]
enum Key {
    Type,
    /// Only a `run` line has a value for it.
    Format,
    Unix,
    Elapsed,
    Late,
    Brief,
    Seq,
    Phase,
    GpuIndex,
    Reasons,
    AmdStatus,
    Processes,
    Mig,
    Reading(Metric),
}

impl Key {
    fn named(name: &str) -> Option<Key> {
        let key = match name {
            "type" => Key::Type,
            "format" => Key::Format,
            "unix" => Key::Unix,
            "elapsed_s" => Key::Elapsed,
            "late_s" => Key::Late,
            "brief" => Key::Brief,
            "seq" => Key::Seq,
            "phase" => Key::Phase,
            "gpu_index" => Key::GpuIndex,
            "gpu_throttle_reasons" => Key::Reasons,
            "gpu_amd_throttle_status" => Key::AmdStatus,
            "gpu_processes" => Key::Processes,
            "gpu_mig" => Key::Mig,
            _ => Key::Reading(Metric::from_key(name)?),
        };
        Some(key)
    }
}

impl<'de> de::Visitor<'de> for &mut SampleKeys {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a sample")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(KeyName(name)) = map.next_key()? {
            let Some(key) = Key::named(&name) else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            let value = map.next_value()?;
            self.store(key, value)
                .map_err(|Misfit| de::Error::custom("the value does not fit its key"))?;
        }
        Ok(())
    }
}

/// A value that its key cannot have in a sample.
struct Misfit;

impl SampleKeys {
    fn store(&mut self, key: Key, value: Value) -> Result<(), Misfit> {
        let sample = &mut self.sample;
        match key {
            Key::Type if value == "sample" => self.has_type = true,
            Key::Type if value.is_null() => {}
            Key::Type => return Err(Misfit),
            Key::Format => self.is_padded = value.is_null(),
            Key::Unix => sample.unix = number(&value)?,
            Key::Elapsed => sample.elapsed_s = number(&value)?,
            Key::Late => sample.late_s = number(&value)?.unwrap_or(0.0),
            // pandas turns a column of `true` and gaps into numbers.
            Key::Brief => sample.brief = value == true || value == 1.0,
            Key::Seq => sample.seq = unsigned(&value)?,
            Key::Phase => sample.phase = name(value)?.map(Arc::from),
            Key::GpuIndex => sample.gpu_index = index(&value)?,
            Key::Reasons => sample.gpu_throttle_reasons = unsigned(&value)?,
            Key::AmdStatus => sample.gpu_amd_throttle_status = unsigned(&value)?,
            Key::Processes => sample.processes = processes(value)?,
            Key::Mig => sample.mig = list(value)?,
            Key::Reading(metric) => store_reading(&mut sample.readings, metric, number(&value)?),
        }
        Ok(())
    }
}

/// A number, perhaps in quotes. Other text, such as "N/A", is taken as null.
fn number(value: &Value) -> Result<Option<f64>, Misfit> {
    match value {
        Value::Null => Ok(None),
        Value::Number(number) => Ok(number.as_f64()),
        Value::String(text) => match text.parse::<f64>() {
            Ok(number) if number.is_finite() => Ok(Some(number)),
            _ => Ok(None),
        },
        _ => Err(Misfit),
    }
}

/// Exact over all 64 bits, which a mask needs.
fn unsigned(value: &Value) -> Result<Option<u64>, Misfit> {
    let exact = match value {
        Value::String(text) => match text.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16).ok(),
            None => text.parse().ok(),
        },
        _ => value.as_u64(),
    };
    if exact.is_some() {
        return Ok(exact);
    }
    match number(value)? {
        Some(number) if number < 0.0 || number.fract() != 0.0 => Err(Misfit),
        Some(number) => Ok(Some(number as u64)),
        None => Ok(None),
    }
}

fn index(value: &Value) -> Result<Option<u32>, Misfit> {
    let Some(index) = unsigned(value)? else {
        return Ok(None);
    };
    u32::try_from(index).map(Some).map_err(|_| Misfit)
}

fn name(value: Value) -> Result<Option<String>, Misfit> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text)),
        // pandas turns a name such as "1" into a number.
        Value::Number(number) => Ok(number.as_f64().map(|number| number.to_string())),
        _ => Err(Misfit),
    }
}

/// A process's values may be written as loosely as the sample's own.
fn processes(mut value: Value) -> Result<List<GpuProcess>, Misfit> {
    if let Value::Array(processes) = &mut value {
        for process in processes {
            restore_process(process)?;
        }
    }
    list(value)
}

fn restore_process(process: &mut Value) -> Result<(), Misfit> {
    if let Some(pid) = process.get_mut("pid")
        && let Some(number) = unsigned(pid)?
    {
        *pid = number.into();
    }
    if let Some(entry) = process.get_mut("name") {
        *entry = name(entry.take())?.into();
    }
    for key in ["memory_bytes", "utilization_pct"] {
        if let Some(entry) = process.get_mut(key) {
            *entry = unsigned(entry)?.into();
        }
    }
    Ok(())
}

fn list<T: DeserializeOwned>(mut value: Value) -> Result<List<T>, Misfit> {
    if value.is_null() {
        return Ok(List::Failed);
    }
    tidy(&mut value);
    let items = serde_json::from_value(value).map_err(|_| Misfit)?;
    Ok(List::Of(items))
}

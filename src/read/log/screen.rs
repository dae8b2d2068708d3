//! The boxes that `nvidia-smi` prints with no options, once or in a loop.

use super::clock::Clock;
use super::faults::ErrorLine;
use super::format::{LogFormat, Recognised};
use super::observation::{GpuObservation, Observation, Row, Stamp};
use super::processes::{self, mebibytes};
use super::table::fields::Fields;
use crate::format::{List, MigInstance};
use crate::read::hints::Hints;
use crate::read::limits::LISTED;
use crate::read::refusal::Refusal;

const ADVICE: &str = "log nvidia-smi -q instead, or record with gpu-record";
/// What indents or quotes a pasted line.
const QUOTING: [char; 5] = [' ', '\t', '\u{a0}', '>', '#'];
/// What follows the model's name: the persistence mode, or on Windows the driver's model.
const MODES: [&str; 7] = ["On", "Off", "N/A", "ERR!", "WDDM", "TCC", "MCDM"];

pub(super) fn recognise(head: &[String], _: &Hints) -> Result<Option<Recognised>, Refusal> {
    let has_banner = head.iter().any(|line| is_banner(line));
    let has_gpu = head
        .iter()
        .any(|line| first_line_of_gpu(&cells_of(line)).is_some());
    if !has_banner || !has_gpu {
        return Ok(None);
    }
    Ok(Some(Recognised {
        throttle_advice: Some(ADVICE),
        is_incidental: true,
        ..Recognised::new(Box::<Screen>::default())
    }))
}

#[derive(Default)]
struct Screen {
    section: Section,
    /// The last line outside the boxes. Above a banner, it is the time.
    line_above: String,
    stamp: Option<Stamp>,
    driver: String,
    /// A GPU's first line, while its second is awaited.
    begun: Option<Fields>,
    gpus: Vec<GpuObservation>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    Outside,
    Gpus,
    MigDevices,
    Processes,
}

impl LogFormat for Screen {
    fn observe(&mut self, line: &str, _: bool, clock: &mut Clock) -> Result<Observation, Refusal> {
        let line = line.trim_start_matches(QUOTING).trim_end();
        if is_banner(line) {
            let earlier = self.finish_row();
            self.begin_screen(line, clock)?;
            return Ok(earlier.map_or(Observation::Nothing, Observation::Row));
        }
        if line.starts_with("+-") && self.section == Section::Processes {
            return Ok(self
                .finish_row()
                .map_or(Observation::Nothing, Observation::Row));
        }
        if line.starts_with('|') {
            return Ok(self.observe_in_box(line));
        }
        if let Some(error) = ErrorLine::parse(line) {
            return Ok(Observation::Error(error));
        }
        // Loops print other things between the screens.
        if !line.is_empty() && !line.starts_with('+') {
            line.clone_into(&mut self.line_above);
        }
        Ok(Observation::Nothing)
    }

    fn finish_row(&mut self) -> Option<Row> {
        if self.section != Section::Gpus {
            self.section = Section::Outside;
        }
        self.begun = None;
        Row::of(self.stamp, std::mem::take(&mut self.gpus))
    }

    fn for_trial(&self) -> Box<dyn LogFormat> {
        Box::<Screen>::default()
    }

    fn no_row_fits(&self, line: u64) -> Refusal {
        Refusal::Content(format!(
            "it is nvidia-smi's screen, but line {line} is not as that prints it. \
             Save it again, without wrapping its lines"
        ))
    }
}

impl Screen {
    fn begin_screen(&mut self, banner: &str, clock: &mut Clock) -> Result<(), Refusal> {
        let above = std::mem::take(&mut self.line_above);
        self.stamp = clock.read(above.trim_matches(['=', '-', '[', ']', ' ']), &above)?;
        let mut words = banner.split_whitespace();
        words.find(|&word| word == "Version:");
        words
            .next()
            .unwrap_or_default()
            .clone_into(&mut self.driver);
        self.section = Section::Gpus;
        Ok(())
    }

    fn observe_in_box(&mut self, line: &str) -> Observation {
        let cells = cells_of(line);
        match (self.section, cells.first().map(Vec::as_slice)) {
            (Section::Outside, _) => {}
            (_, Some(["MIG", "devices:"])) => self.section = Section::MigDevices,
            (_, Some(["Processes:", ..] | ["Compute", "processes:", ..])) => {
                self.section = Section::Processes;
            }
            (Section::Gpus, _) => return self.observe_gpu_line(&cells),
            (Section::MigDevices, _) => self.take_mig_device(&cells),
            (Section::Processes, _) => self.take_process(&cells.concat()),
        }
        Observation::Nothing
    }

    fn observe_gpu_line(&mut self, cells: &[Vec<&str>]) -> Observation {
        let begun = self.begun.take();
        if let Some(fields) = first_line_of_gpu(cells) {
            self.begun = Some(fields);
            return Observation::Part;
        }
        let Some(mut fields) = begun else {
            if let (Some(gpu), [_, _, mode]) = (self.gpus.last_mut(), cells)
                && let [mode @ ("Enabled" | "Disabled")] = mode[..]
            {
                gpu.device.gpu_mig_mode = Some(mode == "Enabled");
            }
            return Observation::Nothing;
        };
        fields.set("driver_version", &self.driver);
        match second_line_of_gpu(cells, fields) {
            Some(gpu) if self.gpus.len() < LISTED => {
                self.gpus.push(gpu);
                Observation::Part
            }
            _ => Observation::Stray,
        }
    }

    fn gpu_called(&mut self, index: &str) -> Option<&mut GpuObservation> {
        let index = Some(index.parse().ok()?);
        self.gpus
            .iter_mut()
            .find(|gpu| gpu.sample.gpu_index == index)
    }

    /// `|  0    2   0   0  |  11091MiB / 40448MiB  | ...`
    fn take_mig_device(&mut self, cells: &[Vec<&str>]) {
        if let [ids, memory, ..] = cells
            && let ([index, _, _, _], [used, "/", total]) = (&ids[..], &memory[..])
            && let Some(gpu) = self.gpu_called(index)
        {
            let instance = MigInstance {
                uuid: None,
                name: None,
                memory_used_bytes: mebibytes(used),
                memory_total_bytes: mebibytes(total),
            };
            processes::append(&mut gpu.sample.mig, instance);
        }
    }

    /// `0  N/A  N/A  851083  C  /usr/bin/python  1826MiB`. Old drivers have only one number before
    /// the pid, and older ones no type.
    fn take_process(&mut self, words: &[&str]) {
        // A rule of `=` ends the headings.
        if words.first().is_some_and(|word| word.starts_with('=')) {
            for gpu in &mut self.gpus {
                gpu.sample.processes = List::Of(Vec::new());
            }
        }
        let [index, rest @ .., memory] = words else {
            return;
        };
        let Some(gpu) = self.gpu_called(index) else {
            return;
        };
        let is_id = |word: &&&str| **word == "N/A" || word.parse::<u32>().is_ok();
        let (ids, described) = rest.split_at(rest.iter().take_while(is_id).count());
        let Some(pid) = ids.last().and_then(|pid| pid.parse().ok()) else {
            gpu.sample.processes = List::Failed;
            return;
        };
        let (kind, path) = match described {
            [kind, path @ ..] if kind.chars().all(|c| "CGM+".contains(c)) => (*kind, path),
            path => ("", path),
        };
        let mut process = processes::process(pid);
        processes::set_kind(&mut process, kind);
        processes::set_name(&mut process, &path.join(" "));
        process.memory_bytes = mebibytes(memory);
        processes::append(&mut gpu.sample.processes, process);
    }
}

fn is_banner(line: &str) -> bool {
    let inside = line.trim_start_matches(QUOTING).strip_prefix('|');
    inside.is_some_and(|text| text.trim_start().starts_with("NVIDIA-SMI"))
}

/// The words between each two bars.
fn cells_of(line: &str) -> Vec<Vec<&str>> {
    let inside = line
        .trim_start_matches(QUOTING)
        .trim_end()
        .strip_prefix('|');
    let Some(inside) = inside.and_then(|text| text.strip_suffix(['|', '+'])) else {
        return Vec::new();
    };
    let cells = inside.split('|').take(LISTED);
    cells
        .map(|cell| cell.split_whitespace().take(LISTED).collect())
        .collect()
}

/// `|  0  NVIDIA A40   On  | 00000000:31:00.0 Off |  0 |`
fn first_line_of_gpu(cells: &[Vec<&str>]) -> Option<Fields> {
    let [named, bus, ecc] = cells else {
        return None;
    };
    let (index, name) = named.split_first()?;
    index.parse::<u32>().ok()?;
    let address = bus.first().filter(|word| word.contains(':'))?;
    let name = match name {
        [name @ .., mode] if MODES.contains(mode) => name,
        name => name,
    };
    let mut fields = Fields::default();
    fields.set("index", index);
    fields.set("name", &name.join(" "));
    fields.set("pci.bus_id", address);
    if let [errors] = ecc[..]
        && errors.parse::<u64>().is_ok()
    {
        fields.set("ecc.errors.uncorrected.volatile.total", errors);
    }
    Some(fields)
}

/// `| 30%  32C  P2  58W / 230W | 11246MiB / 24564MiB |  0%  Default |`
fn second_line_of_gpu(cells: &[Vec<&str>], mut fields: Fields) -> Option<GpuObservation> {
    let [state, memory, load] = cells else {
        return None;
    };
    let [fan, temperature, pstate, power, "/", limit] = state[..] else {
        return None;
    };
    fields.set("fan.speed", fan);
    fields.set("temperature.gpu", temperature);
    fields.set("pstate", pstate);
    fields.set("power.draw", power);
    fields.set("power.limit", limit);
    // Otherwise it is "Not Supported".
    if let [.., used, "/", total] = memory[..] {
        fields.set("memory.used", used);
        fields.set("memory.total", total);
    }
    fields.set("utilization.gpu", load.first()?);
    fields.observe()
}

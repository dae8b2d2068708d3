//! From the commands and settings to variants, each with a name and a folder.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::options::Args;
use crate::bench::Variant;
use crate::record::secrets::{Arguments, stored_command};
use crate::text::count;

const MOST_VARIANTS: usize = 100;
const LONGEST_NAME_BYTES: usize = 200;
const MILLIWATTS_PER_WATT: f64 = 1e3;

pub(super) struct Planned {
    pub(super) variant: Variant,
    /// As typed, with any secrets.
    pub(super) command: OsString,
    pub(super) folder: PathBuf,
}

/// What a variant holds the GPUs at.
#[derive(Clone, Copy)]
struct Settings {
    limit_mw: Option<u64>,
    clock_mhz: Option<u32>,
}

/// Nothing is made yet.
pub(super) fn plan(args: &Args, folder: &Path) -> Result<Vec<Planned>> {
    if folder.to_string_lossy().contains('{') {
        bail!("bench expands no placeholders. Name a folder without {{");
    }
    if args
        .commands
        .iter()
        .any(|command| command.to_string_lossy().trim().is_empty())
    {
        bail!("a command is empty. Is a variable not set?");
    }
    let all_settings = all_settings(args)?;
    let is_sweep = all_settings.len() > 1;
    let variants = args.commands.len() * all_settings.len();
    if !args.name.is_empty() && args.name.len() != variants {
        let variants = count(variants as u64, "variant");
        bail!("give --name once for each of the {variants}, or not at all");
    }

    let mut planned = Vec::new();
    for command in &args.commands {
        for &settings in &all_settings {
            let name = match args.name.get(planned.len()) {
                Some(name) => name.clone(),
                None if is_sweep => settings.name(),
                None => (planned.len() + 1).to_string(),
            };
            let folder = folder.join(&name);
            planned.push(Planned {
                variant: Variant {
                    name,
                    command: shown(command, args.recording.arguments),
                    path: folder.to_string_lossy().into_owned(),
                    gpu_power_limit_mw: settings.limit_mw,
                    gpu_clock_locked_mhz: settings.clock_mhz,
                },
                command: command.clone(),
                folder,
            });
        }
    }
    check_folders(&planned)?;
    Ok(planned)
}

/// Every limit with every clock.
fn all_settings(args: &Args) -> Result<Vec<Settings>> {
    let (limits, clocks) = (or_none(&args.power_limit), or_none(&args.lock_clocks));
    let settings = limits.len().saturating_mul(clocks.len());
    if settings > 1 && args.commands.len() > 1 {
        bail!("a sweep is of one command. Give one, or one value for each setting");
    }
    if settings.max(args.commands.len()) > MOST_VARIANTS {
        bail!("a bench takes at most {MOST_VARIANTS} variants");
    }
    let mut all = Vec::new();
    for &limit_mw in &limits {
        for &clock_mhz in &clocks {
            all.push(Settings {
                limit_mw,
                clock_mhz,
            });
        }
    }
    Ok(all)
}

fn or_none<T: Copy>(values: &[T]) -> Vec<Option<T>> {
    if values.is_empty() {
        return vec![None];
    }
    values.iter().copied().map(Some).collect()
}

impl Settings {
    /// `300W`, `1410MHz` or `300W-1410MHz`.
    fn name(self) -> String {
        let mut parts = Vec::new();
        parts.extend(self.limit_mw.map(|limit| format!("{}W", in_watts(limit))));
        parts.extend(self.clock_mhz.map(|clock| format!("{clock}MHz")));
        parts.join("-")
    }
}

pub(super) fn in_watts(milliwatts: u64) -> f64 {
    milliwatts as f64 / MILLIWATTS_PER_WATT
}

pub(super) fn shown(command: &OsString, arguments: Arguments) -> String {
    stored_command(std::slice::from_ref(command), arguments).concat()
}

fn check_folders(planned: &[Planned]) -> Result<()> {
    let mut names = BTreeSet::new();
    for Planned {
        variant, folder, ..
    } in planned
    {
        let name = &variant.name;
        let is_odd = name.is_empty() || name.starts_with('.') || name.contains(['/', '{']);
        if is_odd || name.len() > LONGEST_NAME_BYTES {
            bail!(
                "`{name}` cannot name a folder. Give a short name with no / or {{, and no dot at its start"
            );
        }
        if !names.insert(name) {
            bail!("two variants are called {name}. Give each its own name or setting");
        }
        if folder
            .read_dir()
            .is_ok_and(|mut entries| entries.next().is_some())
        {
            bail!(
                "{} already holds files, which would be taken for runs. Name another folder with --output",
                variant.path
            );
        }
    }
    Ok(())
}

//! From the options to a plan.

use std::sync::Arc;

use super::conclusion::{Conclusion, Presentation};
use super::options::Args;
use super::second_look;
use crate::analysis::thresholds::Thresholds;
use crate::analysis::watch::Watching;
use crate::record::SourceOptions;
use crate::record::config::{Config, default_start_timeout, wrapped_job};
use crate::record::file::{Destination, Rotation};
use crate::record::settings::Targets;
use crate::sources::host::JobProcesses;
use crate::supervise::{LivePlan, Plan};

pub(super) fn plan(args: &Args) -> Result<Plan<Conclusion>, String> {
    Ok(Plan {
        command: args.command.clone(),
        arguments: args.arguments(),
        duration: args.duration,
        until_pid: args.until_pid,
        recording: recording(args),
        destination: Destination {
            template: args.output.clone(),
            force: args.force,
        },
        labels: args.label.iter().cloned().collect(),
        marks: args.marks.clone(),
        listening: args.listening()?,
        results: args.results.clone(),
        live: live(args),
        abort_grace: Thresholds::tuned(&args.threshold).abort_grace(),
        user: args.user().cloned(),
    })
}

fn recording(args: &Args) -> Config {
    let targets = Targets {
        power_limit_mw: args.power_limit,
        clock_mhz: args.lock_clocks,
    };
    let needs_gpus =
        args.require_gpu || args.checks() || args.wait_idle.is_some() || !targets.is_empty();
    let usual_start_timeout = default_start_timeout(needs_gpus);
    let mut adopted = args.own_pid.clone();
    adopted.extend(args.until_pid);
    Config {
        sources: SourceOptions {
            groups: args.metrics.unwrap_or_default(),
            ..args.sources.options()
        },
        gpus: args.gpu.clone(),
        job: JobProcesses {
            containers: args.own_container.clone(),
            cgroups: args.own_cgroup.clone(),
            ..wrapped_job(!args.command.is_empty(), adopted)
        },
        interval: args.interval,
        rotation: args.rotate.map(|part_bytes| Rotation {
            part_bytes,
            keep: args.keep,
        }),
        start_timeout: args.start_timeout.unwrap_or(usual_start_timeout),
        require_gpu: args.require_gpu,
        wait_idle: args.wait_idle,
        targets,
    }
}

fn live(args: &Args) -> Option<LivePlan<Conclusion>> {
    let watching = Watching {
        warns: args.warn,
        abort_on: args.abort_on.clone(),
    };
    if args.quiet && !args.checks() && watching.is_empty() {
        return None;
    }
    let presentation = Presentation::new(args);
    let phase = args.phase.clone();
    let thresholds = Thresholds::tuned(&args.threshold);
    Some(LivePlan {
        phase: phase.clone(),
        thresholds: thresholds.clone(),
        watching,
        conclude: Arc::new(move |mut analyses| {
            second_look::improve(&mut analyses, &phase, &thresholds);
            presentation.conclude(analyses)
        }),
    })
}

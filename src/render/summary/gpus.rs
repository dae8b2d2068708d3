//! The summary's table of GPUs.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::detail::Detail;
use crate::analysis::{Analysis, GpuSummary, Level};
use crate::format::{Metric, Unit};
use crate::render::document::Document;
use crate::render::table::Table;
use crate::text::{bytes, clause, duration, joules, quantity};

const MOST_GPUS: usize = 16;

pub(super) fn section(analysis: &Analysis, detail: Detail) -> Document {
    let mut document = Document::default();
    let Some(first) = analysis.gpus.first() else {
        return document;
    };
    let total = analysis.gpus.len();
    let models: BTreeSet<_> = analysis.gpus.iter().map(|gpu| &gpu.gpu_name).collect();
    let has_one_model = models.len() == 1;
    match &first.gpu_name {
        Some(model) if has_one_model => document.heading(format!("GPUs: {total} × {model}")),
        _ => document.heading("GPUs"),
    }

    let mut shown: Vec<&GpuSummary> = analysis.gpus.iter().collect();
    if total > MOST_GPUS {
        sort_worst_first(&mut shown, analysis);
    }
    if detail < Detail::Full {
        shown.truncate(MOST_GPUS);
    }
    document.table(table(&shown, analysis, has_one_model));
    if shown.len() < total {
        document.paragraph(format!(
            "These are the worst {MOST_GPUS} of {total}; --format json and `report` have all."
        ));
    }
    document
}

/// By the level of their findings, then the slowest first.
fn sort_worst_first(gpus: &mut [&GpuSummary], analysis: &Analysis) {
    gpus.sort_by_cached_key(|gpu| {
        let clock_mhz = gpu.busy_clock_mhz.map_or(u64::MAX, |clock| clock as u64);
        (Reverse(worst_level(gpu, analysis)), clock_mhz)
    });
}

fn worst_level(gpu: &GpuSummary, analysis: &Analysis) -> Option<Level> {
    // Findings come worst first.
    let mut findings = analysis.findings.iter();
    let worst = findings
        .find(|finding| finding.gpu_index == Some(gpu.gpu_index) && finding.host == gpu.host)?;
    Some(worst.level)
}

fn table(gpus: &[&GpuSummary], analysis: &Analysis, has_one_model: bool) -> Table {
    let mut table = Table::of(gpus)
        .words("Host", |gpu| {
            analysis.host_among_several(&gpu.host).map(str::to_owned)
        })
        .figures("GPU", |gpu| analysis.name_of(gpu));
    if !has_one_model {
        table = table.words("Model", |gpu| gpu.gpu_name.clone());
    }
    table
        .figures("Util", |gpu| {
            Some(quantity(
                Unit::Percent,
                gpu.statistics(Metric::Utilization).mean?,
            ))
        })
        .figures("Busy clock", |gpu| {
            Some(quantity(Unit::Megahertz, gpu.busy_clock_mhz?))
        })
        .figures("Mean/peak power", |gpu| power(gpu))
        .figures("Hottest", |gpu| {
            Some(quantity(
                Unit::Celsius,
                gpu.statistics(Metric::Temperature).max?,
            ))
        })
        .figures("Memory", |gpu| {
            gpu.statistics(Metric::MemoryUsed).max.map(bytes)
        })
        .figures("Energy", |gpu| gpu.energy_j.map(joules))
        .words("Throttled", |gpu| throttling(gpu))
        .build()
}

fn power(gpu: &GpuSummary) -> Option<String> {
    let sampled = gpu.statistics(Metric::Power);
    let mean_mw = sampled.mean?;
    let mut peak_mw = sampled.max?;
    if let Some(between_ticks) = gpu.statistics(Metric::PowerPeak).max {
        peak_mw = peak_mw.max(between_ticks);
    }
    Some(format!("{:.0}/{:.0} W", mean_mw / 1e3, peak_mw / 1e3))
}

fn throttling(gpu: &GpuSummary) -> String {
    let GpuSummary {
        throttled_s,
        holdback,
        ..
    } = gpu;
    let mut causes = Vec::new();
    for (cause, has_held, seconds) in [
        ("heat", holdback.by_heat, throttled_s.thermal),
        ("hardware", holdback.by_hardware, throttled_s.hardware),
        ("power", holdback.by_power, throttled_s.power),
    ] {
        if has_held {
            let time = seconds.filter(|&seconds| seconds > 0.0).map(duration);
            causes.push(format!("{cause}{}", clause(" ", time)));
        }
    }
    if !holdback.other_flags.is_empty() {
        causes.push(holdback.other_flags.in_words());
    }
    if !causes.is_empty() {
        return causes.join(", ");
    }
    let word = if !holdback.was_watched && !holdback.was_idle {
        "unknown"
    } else if holdback.showed_at_rest {
        "not under load"
    } else if holdback.was_watched {
        "no"
    } else {
        "idle"
    };
    word.to_owned()
}

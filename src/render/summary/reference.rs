//! The tables that only the page has room for: every setting, event and statistic.

use std::collections::BTreeMap;

use crate::analysis::{Analysis, GpuSummary, Statistics};
use crate::format::{Device, Metric, Unit};
use crate::render::document::Document;
use crate::render::table::Table;
use crate::text::{offset, on_or_off, quantity};

/// Past this many GPUs, a row for each metric of each would bury the page.
const MOST_GPUS: usize = 64;

pub(super) fn sections(analysis: &Analysis) -> Document {
    let gpus = &analysis.gpus[..analysis.gpus.len().min(MOST_GPUS)];
    let mut document = Document::default();
    if gpus.iter().any(|gpu| has_settings(&gpu.device)) {
        document.table_under("Settings", settings(gpus, analysis));
    }
    document.table_under("Events", events(analysis));
    document.table_under("Statistics", statistics(gpus, analysis));
    document
}

/// Beyond its model, which the table of GPUs has.
fn has_settings(device: &Device) -> bool {
    let amounts = [
        device.gpu_power_limit_mw,
        device.gpu_clock_sm_max_mhz,
        device.gpu_memory_total_bytes,
    ];
    amounts.iter().any(Option::is_some)
        || device.gpu_driver_version.is_some()
        || device.gpu_pci_address.is_some()
}

fn settings(gpus: &[GpuSummary], analysis: &Analysis) -> Table {
    let amount = |unit, value: Option<u64>| Some(quantity(unit, value? as f64));
    let mode = |is_on: Option<bool>| Some(on_or_off(is_on?).to_owned());
    Table::of(gpus)
        .words("Host", |gpu| host(&gpu.host, analysis))
        .figures("GPU", |gpu| analysis.name_of(gpu))
        .words("Model", |gpu| gpu.device.gpu_name.clone())
        .words("Driver", |gpu| gpu.device.gpu_driver_version.clone())
        .words("PCI", |gpu| gpu.device.gpu_pci_address.clone())
        .figures("Power limit", |gpu| {
            amount(Unit::Milliwatts, gpu.device.gpu_power_limit_mw)
        })
        .figures("Top clock", |gpu| {
            amount(Unit::Megahertz, gpu.device.gpu_clock_sm_max_mhz)
        })
        .figures("Locked", |gpu| {
            amount(Unit::Megahertz, gpu.gpu_clock_locked_mhz)
        })
        .figures("Memory", |gpu| {
            amount(Unit::Bytes, gpu.device.gpu_memory_total_bytes)
        })
        .words("Persistence", |gpu| mode(gpu.device.gpu_persistence_mode))
        .words("ECC", |gpu| mode(gpu.device.gpu_ecc_mode))
        .words("MIG", |gpu| mode(gpu.device.gpu_mig_mode))
        .build()
}

fn events(analysis: &Analysis) -> Table {
    Table::of(&analysis.events)
        .figures("Time", |happening| offset(happening.at_s))
        .words("Host", |happening| host(&happening.host, analysis))
        .words("Event", |happening| happening.event.event.clone())
        .words("Message", |happening| happening.event.message.clone())
        .build()
}

fn host(name: &Option<String>, analysis: &Analysis) -> Option<String> {
    analysis.host_among_several(name).map(str::to_owned)
}

struct MetricRow<'a> {
    /// `None` for the host.
    gpu: Option<&'a GpuSummary>,
    metric: Metric,
    statistics: Statistics,
}

impl MetricRow<'_> {
    fn in_units(&self, value: Option<f64>) -> Option<String> {
        Some(quantity(self.metric.unit(), value?))
    }
}

fn statistics(gpus: &[GpuSummary], analysis: &Analysis) -> Table {
    let mut rows = Vec::new();
    for gpu in gpus {
        rows.extend(metric_rows(Some(gpu), &gpu.metrics));
    }
    rows.extend(metric_rows(None, &analysis.host_metrics));
    Table::of(&rows)
        .words("Host", |row| host(&row.gpu?.host, analysis))
        .figures("GPU", |row| row.gpu.map(|gpu| analysis.name_of(gpu)))
        .words("Metric", |row| row.metric.key().to_owned())
        .figures("Min", |row| row.in_units(row.statistics.min))
        .figures("Mean", |row| row.in_units(row.statistics.mean))
        .figures("Median", |row| row.in_units(row.statistics.p50))
        .figures("95th", |row| row.in_units(row.statistics.p95))
        .figures("Max", |row| row.in_units(row.statistics.max))
        .figures("Total", |row| row.in_units(row.statistics.total))
        .build()
}

fn metric_rows<'a>(
    gpu: Option<&'a GpuSummary>,
    by_key: &BTreeMap<String, Statistics>,
) -> Vec<MetricRow<'a>> {
    let mut rows = Vec::new();
    for &metric in Metric::ALL {
        if let Some(&statistics) = by_key.get(metric.key()) {
            rows.push(MetricRow {
                gpu,
                metric,
                statistics,
            });
        }
    }
    rows
}

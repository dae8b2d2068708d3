//! From one GPU's cells on a row to an observation of it.

use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::cells::Cell;
use super::column::Column;
use super::meaning::{DeviceSetting, Meaning};
use crate::format::{List, Metric, Reasons};
use crate::read::log::faults::Fault;
use crate::read::log::holds::{Hold, HoldKind};
use crate::read::log::observation::GpuObservation;
use crate::read::log::units::AS_RECORDED;
use crate::read::log::values::{flag, gpu_index, is_blank, mask, quantity};

/// `None` if a cell is not what its column says. `columns` are in the order of their rank.
pub(super) fn observe_gpu(columns: &[Column], cells: &[Cell]) -> Option<GpuObservation> {
    let mut block = Block::default();
    for column in columns {
        let cell = &*cells[column.cell];
        // These start with a bracket, as blanks do.
        match column.meaning {
            Meaning::Processes => block.gpu.sample.processes = list_in(cell),
            Meaning::MigInstances => block.gpu.sample.mig = list_in(cell),
            _ => {}
        }
        if is_blank(cell) {
            block.take_blank(column, cell);
        } else {
            block.take_value(column, cell).ok()?;
        }
    }
    // An MI300, which has no edge sensor, says UNTHROTTLED whatever happens.
    if block.says_unthrottled && has_edge_sensor(columns, cells) {
        block.reasons.get_or_insert(Reasons::empty());
    }
    Some(block.finish())
}

fn list_in<T: DeserializeOwned>(cell: &str) -> List<T> {
    serde_json::from_str(cell).map_or(List::Absent, List::Of)
}

/// Our export puts a quote before what a spreadsheet would run.
fn without_guard(cell: &str) -> &str {
    let guarded = cell
        .strip_prefix('\'')
        .filter(|it| it.starts_with(['=', '+', '-', '@']));
    guarded.unwrap_or(cell)
}

/// On AMD the first column of temperature is the edge's.
fn has_edge_sensor(columns: &[Column], cells: &[Cell]) -> bool {
    for column in columns {
        if let Meaning::Reading(Metric::Temperature, _) = column.meaning {
            return !is_blank(&cells[column.cell]);
        }
    }
    false
}

/// A cell is not what its column says.
struct Misfit;

/// One GPU's cells, as far as they have been read.
#[derive(Default)]
struct Block {
    gpu: GpuObservation,
    /// `None` until some cell has spoken of them.
    reasons: Option<Reasons>,
    has_mask: bool,
    /// The single reasons whose cells have a value, active or not.
    observable_reasons: Reasons,
    is_thermal_reason_blank: bool,
    says_unthrottled: bool,
}

impl Block {
    fn take_blank(&mut self, column: &Column, cell: &str) {
        self.gpu.fault = Fault::named_in(cell).or(self.gpu.fault);
        let sample = &mut self.gpu.sample;
        match column.meaning {
            // Our export has a column for every key, also for those that the machine lacks.
            Meaning::Reading(_, AS_RECORDED) if cell.is_empty() => {}
            Meaning::Reading(metric, _) if sample.get(metric).is_none() => {
                sample.readings.fail(metric);
            }
            Meaning::Reason(Reasons::SW_THERMAL) => self.is_thermal_reason_blank = true,
            _ => {}
        }
    }

    fn take_value(&mut self, column: &Column, cell: &str) -> Result<(), Misfit> {
        let text = || Some(cell.to_owned());
        match column.meaning {
            Meaning::Reading(metric, _) => self.take_reading(metric, column, cell)?,
            Meaning::Setting(setting, _) => self.take_setting(setting, column, cell),
            Meaning::Mask => self.take_mask(cell)?,
            Meaning::ObservableReasons => {
                self.gpu.device.gpu_observable_throttle_reasons = Some(mask(cell).ok_or(Misfit)?);
            }
            Meaning::Reason(reason) => self.take_reason(reason, cell)?,
            Meaning::AmdStatus => self.says_unthrottled |= cell.eq_ignore_ascii_case("unthrottled"),
            Meaning::Held(reason, kind) => self.take_hold(reason, kind, column, cell)?,
            Meaning::AllCycles => {
                self.gpu.holds.cycles = Some(column.grouping.read(cell).ok_or(Misfit)?)
            }
            Meaning::RecoveryAction => {
                self.gpu.fault = self.gpu.fault.or(Fault::of_recovery_action(cell));
            }
            Meaning::AsksFor(recovery) => {
                if flag(cell).ok_or(Misfit)? {
                    self.gpu.fault.get_or_insert(Fault::Needs(recovery));
                }
            }
            Meaning::Index => self.take_index(cell)?,
            Meaning::Uuid => {
                self.gpu.device.gpu_uuid = text();
                self.take_identity(cell);
            }
            Meaning::PciAddress => {
                self.gpu.device.gpu_pci_address = text();
                self.take_identity(cell);
            }
            Meaning::Serial => self.take_identity(cell),
            Meaning::Name => self.gpu.device.gpu_name = text(),
            Meaning::Driver => self.gpu.device.gpu_driver_version = text(),
            Meaning::Phase => self.gpu.sample.phase = Some(Arc::from(without_guard(cell))),
            Meaning::Processes | Meaning::MigInstances => {}
            // These are of the whole row.
            Meaning::Time | Meaning::Date | Meaning::Elapsed | Meaning::Origin => {}
        }
        Ok(())
    }

    fn take_reading(&mut self, metric: Metric, column: &Column, cell: &str) -> Result<(), Misfit> {
        let readings = &mut self.gpu.sample.readings;
        if readings.get(metric).is_some() {
            return Ok(());
        }
        let value = quantity(cell, metric, column.unit, column.grouping).ok_or(Misfit)?;
        if metric.admits(value) {
            readings.set_rounded(metric, value);
        } else {
            readings.fail(metric);
        }
        Ok(())
    }

    /// One that cannot be read is left out, and does not cost the row.
    fn take_setting(&mut self, setting: DeviceSetting, column: &Column, cell: &str) {
        let metric = setting.metric();
        if let Some(value) = quantity(cell, metric, column.unit, column.grouping)
            && value > 0.0
            && metric.admits(value)
        {
            let field = setting.field_of(&mut self.gpu.device);
            field.get_or_insert(value.round() as u64);
        }
    }

    fn take_mask(&mut self, cell: &str) -> Result<(), Misfit> {
        let active = Reasons::from_bits_retain(mask(cell).ok_or(Misfit)?);
        self.reasons.get_or_insert_default().insert(active);
        self.has_mask = true;
        Ok(())
    }

    fn take_reason(&mut self, reason: Reasons, cell: &str) -> Result<(), Misfit> {
        let is_active = flag(cell).ok_or(Misfit)?;
        let reasons = self.reasons.get_or_insert_default();
        if is_active {
            reasons.insert(reason);
        }
        self.observable_reasons.insert(reason);
        Ok(())
    }

    fn take_hold(
        &mut self,
        reason: Reasons,
        kind: HoldKind,
        column: &Column,
        cell: &str,
    ) -> Result<(), Misfit> {
        let value = match kind {
            HoldKind::Time => quantity(cell, Metric::ThermalThrottle, column.unit, column.grouping),
            HoldKind::Percent => column.grouping.read(cell.trim_end_matches([' ', '%'])),
            HoldKind::Cycles => column.grouping.read(cell),
        };
        self.gpu.holds.causes.push(Hold {
            cell: column.cell,
            reason,
            kind,
            value: value.ok_or(Misfit)?,
        });
        self.observable_reasons.insert(reason);
        Ok(())
    }

    fn take_index(&mut self, cell: &str) -> Result<(), Misfit> {
        if self.gpu.sample.gpu_index.is_none() {
            self.gpu.sample.gpu_index = Some(gpu_index(cell).ok_or(Misfit)?);
        }
        Ok(())
    }

    fn take_identity(&mut self, cell: &str) {
        // Cards without a serial number give 0.
        if self.gpu.identity.is_none() && cell != "0" {
            self.gpu.identity = Some(cell.to_owned());
        }
    }

    fn finish(mut self) -> GpuObservation {
        self.gpu.holds.has_mask = self.has_mask;
        self.gpu.holds.shows_software_heat = self.has_mask
            || self.observable_reasons.contains(Reasons::SW_THERMAL)
            || self.gpu.sample.get(Metric::ThermalThrottle).is_some();
        if !self.has_mask {
            // Without the thermal column, "no other reason" must not read as "none".
            if self.is_thermal_reason_blank && self.reasons == Some(Reasons::empty()) {
                self.reasons = None;
            }
            if !self.observable_reasons.is_empty() {
                let observable = self.observable_reasons.bits();
                self.gpu.device.gpu_observable_throttle_reasons = Some(observable);
            }
        }
        self.gpu.sample.gpu_throttle_reasons = self.reasons.map(|reasons| reasons.bits());
        self.gpu
    }
}

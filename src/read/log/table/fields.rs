//! A GPU's values under the names of `--query-gpu`, for nvidia-smi's formats that are no table.

use super::block::observe_gpu;
use super::cells::Cell;
use super::column::Heading;
use super::dialects::nvidia_smi::NVIDIA_SMI;
use crate::read::log::observation::GpuObservation;

#[derive(Default)]
pub(in crate::read::log) struct Fields {
    names: Vec<&'static str>,
    values: Vec<Cell<'static>>,
}

impl Fields {
    /// A later value replaces an earlier one.
    pub(in crate::read::log) fn set(&mut self, name: &'static str, value: &str) {
        let value = Cell::Owned(value.to_owned());
        if let Some(at) = self.names.iter().position(|&known| known == name) {
            self.values[at] = value;
        } else {
            self.names.push(name);
            self.values.push(value);
        }
    }

    pub(in crate::read::log) fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// `None` if a value is not what its name says.
    pub(in crate::read::log) fn observe(&self) -> Option<GpuObservation> {
        let mut columns = Vec::new();
        for (cell, name) in self.names.iter().enumerate() {
            columns.extend(Heading::parse(name).columns(&NVIDIA_SMI, cell));
        }
        columns.sort_by_key(|column| column.rank);
        let mut gpu = observe_gpu(&columns, &self.values)?;
        gpu.device.gpu_vendor = Some("nvidia".into());
        Some(gpu)
    }
}

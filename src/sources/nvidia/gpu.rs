//! An opened GPU, and the readings of it that need nothing kept between ticks.

use nvml_wrapper::enum_wrappers::device::{Clock, PcieUtilCounter, TemperatureSensor};
use nvml_wrapper_sys::bindings::{
    NVML_DEVICE_MIG_ENABLE, nvmlPStates_enum_NVML_PSTATE_15, nvmlTemperature_t,
    nvmlTemperatureSensors_enum_NVML_TEMPERATURE_GPU,
};

use super::driver::{Driver, Release};
use super::failure::Failure;
use super::handle::Handle;
use super::raw::{call, struct_version};
use crate::format::{Metric, Readings, Reasons};

const BYTES_PER_KIB: f64 = 1024.0;

pub(super) struct Gpu {
    /// For the calls that nvml-wrapper gets right.
    pub(super) device: nvml_wrapper::Device<'static>,
    /// The same GPU, for the others.
    pub(super) handle: Handle,
    /// As of its opening. `None` where the driver does not say.
    pub(super) mig_mode: Option<bool>,
}

impl Gpu {
    pub(super) fn open(driver: &'static Driver, index: u32) -> Result<Gpu, Failure> {
        let device = driver.nvml.device_by_index(index)?;
        // SAFETY: the handle is only ever passed back to this NVML.
        let raw = unsafe { device.handle() };
        let mig_mode = device.mig_mode().ok();
        Ok(Gpu {
            device,
            handle: Handle { driver, raw },
            mig_mode: mig_mode.map(|mode| mode.current == NVML_DEVICE_MIG_ENABLE),
        })
    }

    pub(super) fn driver_release(&self) -> Release {
        self.handle.driver.release
    }

    pub(super) fn is_in_mig_mode(&self) -> bool {
        self.mig_mode == Some(true)
    }

    pub(super) fn clock_mhz(&self, clock: Clock) -> Result<f64, Failure> {
        Ok(self.device.clock_info(clock)?.into())
    }

    /// The usual call is deprecated since CUDA 13, so a later driver may have only the new one.
    pub(super) fn temperature_c(&self) -> Result<f64, Failure> {
        let failure = match self.device.temperature(TemperatureSensor::Gpu) {
            Ok(celsius) => return Ok(celsius.into()),
            Err(error) => Failure::from(error),
        };
        if failure.is_unsupported()
            && let Ok(celsius) = self.versioned_temperature_c()
        {
            return Ok(celsius);
        }
        Err(failure)
    }

    fn versioned_temperature_c(&self) -> Result<f64, Failure> {
        let Handle { driver, raw } = self.handle;
        let mut reply = nvmlTemperature_t {
            version: struct_version::<nvmlTemperature_t>(1),
            sensorType: nvmlTemperatureSensors_enum_NVML_TEMPERATURE_GPU,
            temperature: 0,
        };
        // SAFETY: the driver's own handle, and a struct of the version that it is tagged with.
        unsafe { call!(driver, nvmlDeviceGetTemperatureV(raw, &mut reply)) }?;
        Ok(reply.temperature.into())
    }

    pub(super) fn read_utilization(&self, readings: &mut Readings) -> Result<(), Failure> {
        let rates = self.device.utilization_rates()?;
        readings.set(Metric::Utilization, rates.gpu.into());
        readings.set(Metric::MemoryUtilization, rates.memory.into());
        Ok(())
    }

    pub(super) fn fan_pct(&self) -> Result<f64, Failure> {
        match self.device.fan_speed(0).map_err(Failure::from) {
            Ok(percent) => Ok(percent.into()),
            // A board without fans has no fan 0.
            Err(Failure::INVALID_ARGUMENT) => Err(Failure::NOT_SUPPORTED),
            Err(failure) => Err(failure),
        }
    }

    pub(super) fn pstate(&self) -> Result<f64, Failure> {
        let state = self.device.performance_state()?.as_c();
        if state > nvmlPStates_enum_NVML_PSTATE_15 {
            return Err(Failure::NOT_SUPPORTED);
        }
        Ok(state.into())
    }

    pub(super) fn pcie_bytes_per_s(&self, direction: PcieUtilCounter) -> Result<f64, Failure> {
        let kib_per_s = self.device.pcie_throughput(direction)?;
        Ok(f64::from(kib_per_s) * BYTES_PER_KIB)
    }

    /// Raw, because the wrapper drops the bits that it does not know.
    pub(super) fn throttle_reasons(&self) -> Result<Reasons, Failure> {
        let Handle { driver, raw } = self.handle;
        let library = driver.nvml.lib();
        let new_name = library.nvmlDeviceGetCurrentClocksEventReasons.as_ref();
        let old_name = library.nvmlDeviceGetCurrentClocksThrottleReasons.as_ref();
        let Ok(get_reasons) = new_name.or(old_name) else {
            return Err(Failure::FUNCTION_NOT_FOUND);
        };
        let mut mask = 0;
        // SAFETY: the driver's own handle, and room for the one u64 that it writes.
        Failure::check(unsafe { get_reasons(raw, &mut mask) })?;
        Ok(Reasons::from_bits_retain(mask))
    }
}

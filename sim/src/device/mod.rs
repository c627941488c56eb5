//! A device is data: one table of parameters, filled from TOML files.

mod attributes;
mod catalog;
mod file;
mod format_1;
mod image;
mod later_features;
mod occupancy;
mod parameters;
mod radeon;
mod shapes;
mod texture;
mod value;

pub use attributes::{ALIGNMENT, MOST_PITCH, attribute};
pub use image::{ChannelOrder, ImageFormat, Sampler};
pub use later_features::{TRY_WHAT_IF, WHAT_IF};
pub use occupancy::{BlockResources, Limiter, Occupancy, occupancy, registers_that_fit};
pub use parameters::{Broadcast, CacheIndex, Coalescing, DramMapping};
pub use shapes::CacheShape;
pub use texture::{AddressMode, ChannelType, Filter, Texture, TextureLayout, dimensions};

use crate::base::{Cycle, Error, LONGEST_QUANTUM, Result, TICKS_PER_CYCLE};
use fermisim_isa::ComputeCapability;
use fermisim_isa::vliw::BUNDLE_SLOTS;
use fermisim_warp::WARP_SIZE;
use format_1::Retired;
use parameters::{Core, Parameters};
use serde::ser::{Serialize, Serializer};
use std::ops::Deref;
use toml::Value;
use value::Setting;

/// A GPU board, real or imagined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Device(Parameters);

/// Parameters are read as fields, and changed only by [`Device::set`], which checks them.
#[doc(hidden)]
impl Deref for Device {
    type Target = Parameters;

    #[inline(always)]
    fn deref(&self) -> &Parameters {
        &self.0
    }
}

/// One parameter of a device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name in device files and for [`Device::set`].
    pub key: &'static str,
    /// Its value, as TOML.
    pub value: String,
    /// What it means.
    pub meaning: &'static str,
}

impl Device {
    /// The short name, such as `gtx480`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name as sold, such as `GeForce GTX 480`.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The compute capability.
    pub fn compute_capability(&self) -> ComputeCapability {
        self.cc
    }

    /// The value of a numeric parameter, such as `registers`.
    pub fn number(&self, key: &str) -> Option<f64> {
        if let Some(retired) = Retired::named(key) {
            return Some((retired.read)(self, &*self.generation().ok()?));
        }
        let (_, value, _) = self.values().into_iter().find(|(known, ..)| *known == key)?;
        f64::from_toml(&value).ok()
    }

    /// Every parameter, in the order of the documentation.
    pub fn parameters(&self) -> Vec<Parameter> {
        let describe = |(key, value, meaning): (_, Value, _)| Parameter {
            key,
            value: value.to_string(),
            meaning,
        };
        self.values().into_iter().map(describe).collect()
    }

    /// Changes one parameter. The value is TOML, and text needs no quotes.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let value = value.trim();
        let mut changed = self.clone();
        changed.assign(key.trim(), &value.parse().unwrap_or_else(|_| Value::from(value)))?;
        changed.check()?;
        self.check_change(key.trim(), &changed)?;
        *self = changed;
        Ok(())
    }

    fn assign(&mut self, key: &str, value: &Value) -> Result<()> {
        let Some(retired) = Retired::named(key) else { return self.0.assign(key, value) };
        let generation = self.generation()?;
        retired.assign(&mut self.0, value, &generation)
    }

    /// The architecture whose values stand in for those that it is not given.
    fn generation(&self) -> Result<Self> {
        Self::named(if self.cc.major() >= 2 { "fermi" } else { "gt200" })
    }

    /// The rules that a range cannot state.
    fn check(&self) -> Result<()> {
        let rules = [
            ("bus_bits", self.bus_bits.is_multiple_of(64), "a multiple of 64"),
            ("shared_banks", self.shared_banks.is_power_of_two(), "16 or 32"),
            ("partition_bytes", self.partition_bytes.is_power_of_two(), "a power of two"),
            ("dram_row_bytes", self.dram_row_bytes.is_power_of_two(), "a power of two"),
            ("tlb_page_bytes", self.tlb_page_bytes.is_power_of_two(), "a power of two"),
            ("managed_page_bytes", self.managed_page_bytes.is_power_of_two(), "a power of two"),
            ("dram_banks", self.dram_banks.is_power_of_two(), "a power of two"),
        ];
        match rules.iter().find(|(_, holds, _)| !holds) {
            Some((key, _, rule)) => {
                Err(Error::input(format!("`{key}` is invalid")).help(format!("it must be {rule}")))
            }
            None if self.is_radeon() => self.check_radeon(),
            None => self.check_later_features(),
        }
    }

    /// Bytes of device memory that programs can have. ECC takes an eighth for its check bits.
    pub fn usable_bytes(&self) -> u64 {
        let bytes = u64::from(self.memory_mib) << 20;
        if self.ecc { bytes - bytes / 8 } else { bytes }
    }

    /// How many groups of lanes a warp's access is served in: the fewest passes that it can take.
    pub(crate) fn bank_groups(&self) -> f64 {
        f64::from(WARP_SIZE as u32 / self.shared_banks)
    }

    /// The best that DRAM can do for a long stream of reads, in GB/s.
    pub(crate) fn streaming_gbs(&self) -> f64 {
        self.bandwidth_gbs * self.dram_efficiency * if self.ecc { 8.0 / 9.0 } else { 1.0 }
    }

    /// The same device with another split of L1 and shared memory.
    pub(crate) fn with_shared_bytes(&self, shared_bytes: u32) -> Self {
        Self(Parameters { shared_bytes, ..self.0.clone() })
    }

    /// The warp instructions that an SM can start in an issue slot's time, dual issue apart.
    #[doc(hidden)]
    pub fn issue_width(&self) -> u32 {
        if self.is_radeon() { BUNDLE_SLOTS.into() } else { self.schedulers }
    }

    pub(crate) fn partitions(&self) -> u32 {
        self.bus_bits / if self.core == Core::Evergreen { 32 } else { 64 }
    }

    pub(crate) fn clusters(&self) -> u32 {
        self.sms.div_ceil(self.cluster_sms)
    }

    /// Neighbouring SMs lie in different clusters, so that a few blocks are spread over them.
    pub(crate) fn cluster_of(&self, sm: u32) -> usize {
        (sm % self.clusters()) as usize
    }

    pub(crate) fn cycles(&self, microseconds: f64) -> Cycle {
        (microseconds * self.shader_mhz).round() as Cycle
    }

    pub(crate) fn microseconds(&self, cycles: Cycle) -> f64 {
        cycles as f64 / self.shader_mhz
    }

    /// Cycles to move `bytes` at `gbs` gigabytes a second.
    pub(crate) fn transfer_cycles(&self, bytes: u64, gbs: f64) -> Cycle {
        self.cycles(bytes as f64 / gbs / 1000.0)
    }

    /// Ticks for which a warp's instruction holds a unit of so many lanes.
    pub(crate) fn ticks_per_warp(lanes: u32) -> u64 {
        (WARP_SIZE as u64 * TICKS_PER_CYCLE).div_ceil(lanes.into())
    }

    /// The longest time for which SMs can run apart: nothing that one does reaches another, or
    /// comes back to itself from memory, any sooner.
    pub(crate) fn quantum(&self) -> Cycle {
        let to_l2 = if self.l2_partition_bytes > 0 { self.l2_latency } else { u32::MAX };
        let shortest = self.dram_latency.min(to_l2).min(self.block_launch_cycles);
        Cycle::from(shortest).min(LONGEST_QUANTUM) & !1
    }

    /// The quantum while a kernel fetches texels.
    pub(crate) fn texture_quantum(&self) -> Cycle {
        match self.texture_l2_partition_bytes {
            0 => self.quantum(),
            _ => self.quantum().min(Cycle::from(self.texture_l2_latency) & !1),
        }
    }
}

impl Serialize for Device {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map(self.values().into_iter().map(|(key, value, _)| (key, value)))
    }
}

//! Device memory, and timed copies between it and the host's own arrays.

use super::Session;
use crate::{Result, Stream};
use fermisim_sim::driver::{self, CopyKind, Extent, Rows};

impl Session {
    /// Device memory that counts as having no values yet. `name` stands for it in errors.
    pub fn allocate(&mut self, name: &str, bytes: u64) -> Result<u64> {
        if self.gpu.driver().free_bytes() < bytes {
            self.gpu.synchronize()?;
        }
        self.free_released()?;
        let address = self.gpu.driver().allocate(name, bytes)?;
        self.gpu.driver().mark_uninitialised(address);
        Ok(address)
    }

    /// Frees memory of either side once no work is left. Waiting for that would change the timing.
    pub fn release(&mut self, addresses: impl IntoIterator<Item = u64>) -> Result<()> {
        self.released.extend(addresses);
        self.free_released()
    }

    fn free_released(&mut self) -> Result<()> {
        while !self.gpu.driver().has_work()
            && let Some(address) = self.released.pop()
        {
            self.gpu.driver().free(address)?;
            self.released.extend(self.binder.forget(address));
        }
        Ok(())
    }

    /// Takes the time of a blocking copy with pageable memory. The caller then moves the bytes.
    pub fn wait_for_copy(
        &mut self,
        to_device: bool,
        address: u64,
        bytes: u64,
        stream: Stream,
    ) -> Result<()> {
        let kind = if to_device { CopyKind::ToDevice } else { CopyKind::ToHost };
        let (rows, extent) = (Rows::linear(address), Extent::linear(bytes));
        self.gpu.driver().time_pageable(kind, rows, extent, stream);
        let end = self.gpu.record_event(stream);
        self.gpu.synchronize_event(&end)?;
        if to_device {
            self.gpu.driver().mark_written(rows, extent);
        }
        Ok(())
    }

    /// Memory of either side as it is now, at no simulated cost.
    pub fn peek<R>(
        &mut self,
        address: u64,
        bytes: u64,
        use_bytes: impl FnOnce(&mut [u8]) -> R,
    ) -> Result<R> {
        self.gpu.driver().peek(address, bytes, use_bytes)
    }

    /// Queues a copy from or to pinned memory, or within the device.
    pub fn copy(&mut self, to: u64, from: u64, bytes: u64, stream: Stream) -> Result<()> {
        self.gpu.copy(driver::pointer(to), driver::pointer(from), bytes, stream)
    }
}

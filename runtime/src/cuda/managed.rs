//! Managed memory, which the host and kernels use through the same pointers.
//!
//! It lies in the shared [`Window`], so both always see the same bytes. The device keeps count of
//! where each page would be, and is told here which the host has touched.

use super::Call;
use super::calls::{Api, Queue};
use super::devices;
use super::resources::Resource;
use super::status::{Code, Status, require};
use crate::server::{PAGE_BYTES, PageTable, Window};
use fermisim_isa::Symbol;
use fermisim_sim::driver::{Advice, HostBacking, PINNED, plain_name};
use fermisim_sim::{Error, Gpu, Result};
use std::collections::BTreeMap;
use std::ops::{Range, RangeBounds};

/// `cudaCpuDeviceId`.
const HOST: i32 = -1;

#[derive(Clone, Copy)]
struct Block {
    bytes: u64,
    /// For a variable: where the host's code has it. The same pages are mapped there.
    alias: Option<u64>,
}

#[derive(Default)]
pub struct ManagedMemory {
    /// By their address in the window.
    blocks: BTreeMap<u64, Block>,
    by_alias: BTreeMap<u64, u64>,
    /// The blocks of `__managed__` variables, by module and name. They outlast a reset.
    variables: BTreeMap<(u64, String), u64>,
    page_table: Option<PageTable>,
}

pub fn register(api: &mut Api) {
    api.add("cudaMallocManaged cuMemAllocManaged", allocate);
    api.add("cudaMemPrefetchAsync cuMemPrefetchAsync", prefetch);
    api.add("cudaMemAdvise cuMemAdvise", advise);
    // The host may touch managed memory while kernels run, so there is no need to attach it.
    api.add("cudaStreamAttachMemAsync", |call: &mut Call<'_>, queue, address| {
        call.stream(queue).and_then(|_| call.managed_range(address, 1)).map(drop)
    });
}

/// The pages of the window from `start` on.
fn backing(window: &Window, start: u64) -> HostBacking {
    let (_, pages) = window.file().expect("the program has mapped it");
    HostBacking::Shared(pages.clone(), start - PINNED.start)
}

impl ManagedMemory {
    /// The address that the device prefers for a byte of managed memory, or for the end of some.
    pub fn on_device(&self, address: u64) -> Option<u64> {
        let aliased = self.by_alias.range(..=address).next_back().and_then(|(alias, start)| {
            (address - alias <= self.blocks[start].bytes).then(|| start + (address - alias))
        });
        let address = aliased.unwrap_or(address);
        let (start, block) = self.blocks.range(..=address).next_back()?;
        (address - start <= block.bytes).then_some(address)
    }

    fn add(&mut self, name: &str, bytes: u64, gpu: &mut Gpu, window: &mut Window) -> Result<u64> {
        let start =
            window.take(bytes, gpu.device().managed_page_bytes.into()).ok_or_else(|| {
                Error::input(format!(
                    "this machine has no room for {bytes} bytes of managed memory"
                ))
            })?;
        gpu.driver().manage(name, start..start + bytes, backing(window, start))?;
        self.blocks.insert(start, Block { bytes, alias: None });
        Ok(start)
    }

    /// The address of a `__managed__` variable of `module`, which is placed and given its
    /// first value when it is first asked for.
    pub fn variable(
        &mut self,
        module: u64,
        symbol: &Symbol,
        gpu: &mut Gpu,
        window: &mut Window,
    ) -> Result<u64> {
        let key = (module, symbol.name.clone());
        if !self.variables.contains_key(&key) {
            let (start, initial) =
                (self.add(&plain_name(&symbol.name), symbol.bytes, gpu, window)?, &symbol.initial);
            gpu.driver()
                .peek(start, initial.len() as u64, |bytes| bytes.copy_from_slice(initial))?;
            self.variables.insert(key.clone(), start);
        }
        Ok(self.variables[&key])
    }

    pub fn free(&mut self, start: u64, gpu: &mut Gpu, window: &mut Window) -> Status {
        let Block { bytes, alias } = self.blocks.remove(&start).ok_or(Code::InvalidValue)?;
        for start in alias.filter(|&alias| can_be_on_device(alias)).into_iter().chain([start]) {
            gpu.driver().free_managed(start)?;
        }
        window.give_back(start, bytes);
        Ok(())
    }

    /// For a process that has ended.
    pub fn free_variables(&mut self, gpu: &mut Gpu, window: &mut Window) -> Status {
        let starts = std::mem::take(&mut self.variables).into_values();
        starts.into_iter().try_for_each(|start| self.free(start, gpu, window))
    }
}

/// The variables of a program that is not position-independent lie among the device's addresses.
fn can_be_on_device(address: u64) -> bool {
    address >= PINNED.end
}

impl Call<'_> {
    /// Makes sure that the device has managed memory, and that the program can share it.
    pub fn prepare_managed_memory(&mut self) -> Status {
        self.require_feature("managed memory", |device| device.managed_memory)?;
        if !self.has_window()? {
            let error = Error::input("the program cannot map the addresses of managed memory");
            let help = "run it without a sanitiser, `ulimit -v` or `ulimit -f`";
            return Err(Code::MemoryAllocation.with(error.hint(help)));
        }
        if self.process.managed.page_table.is_none() {
            self.process.managed.page_table =
                self.client.id().and_then(|id| PageTable::of(id).ok());
        }
        Ok(())
    }

    /// Places a managed variable, and makes the host's `stand_in` for it the same bytes.
    pub fn share_variable(&mut self, module: u64, symbol: &Symbol, stand_in: u64) -> Status {
        if !self.gpu.device().managed_memory {
            let what = format!("the `__managed__` variable `{}`", plain_name(&symbol.name));
            return Err(Code::NotSupported.with(self.gpu.device().lacks(&what, "managed memory")));
        }
        self.prepare_managed_memory()?;
        require(stand_in.is_multiple_of(PAGE_BYTES), Code::InvalidValue)?;
        let (managed, bytes) = (&mut self.process.managed, symbol.bytes);
        let start =
            managed.variable(module, symbol, &mut self.gpu, &mut self.server.window.lock())?;
        managed.blocks.insert(start, Block { bytes, alias: Some(stand_in) });
        self.process.managed.by_alias.insert(stand_in, start);
        self.client.alias(start, bytes.next_multiple_of(PAGE_BYTES), stand_in)?;
        if can_be_on_device(stand_in) {
            // For the pointers to it that the host stores in memory.
            let backing = backing(&self.server.window.lock(), start);
            self.gpu.driver().alias("a managed variable", stand_in..stand_in + bytes, backing)?;
        }
        Ok(())
    }

    /// Migrates the pages that the host has touched since the last look.
    pub fn look_for_host_touches(&mut self) -> Status {
        self.look_at_blocks(..)
    }

    pub fn look_at_blocks(&mut self, starts: impl RangeBounds<u64>) -> Status {
        let ManagedMemory { blocks, page_table: Some(table), .. } = &self.process.managed else {
            return Ok(());
        };
        let mut touched = Vec::new();
        for (&start, block) in blocks.range(starts).filter(|_| !self.gpu.options().functional) {
            for view in block.alias.into_iter().chain([start]) {
                let runs = table.touched(view, block.bytes)?;
                if !runs.is_empty() {
                    self.client.forget(view, block.bytes)?;
                }
                touched.extend(runs.into_iter().map(|run| start + run.start..start + run.end));
            }
        }
        self.belatedly(|call| call.gpu.driver().note_host_touches(touched.into_iter()));
        Ok(())
    }

    fn managed_range(&mut self, address: u64, bytes: u64) -> Status<Range<u64>> {
        self.require_feature("managed memory", |device| device.managed_memory)?;
        let start = self.process.managed.on_device(address);
        let start =
            start.ok_or_else(|| Code::InvalidValue.because("that is not managed memory"))?;
        self.gpu.driver().peek(start, bytes, |_| ())?;
        Ok(start..start + bytes)
    }

    /// The device, or [`HOST`], that a call names. CUDA 13 passes a `cudaMemLocation`.
    fn location(&self, word: u64) -> Status<i32> {
        const ON_DEVICE: u32 = 1;
        let device = match self.takes_location() {
            true if word as u32 == ON_DEVICE => (word >> 32) as i32,
            true => HOST,
            false => word as i32,
        };
        if device == HOST { Ok(HOST) } else { devices::check(device).map(|()| device) }
    }

    fn takes_location(&self) -> bool {
        self.name.contains("_v2") || self.process.abi >= 13
    }
}

fn allocate(call: &mut Call<'_>, made: u64, bytes: u64, flags: u32) -> Status {
    call.client.write(made, 0_u64)?;
    call.prepare_managed_memory()?;
    require(matches!(flags, 1 | 2), Code::InvalidValue)?;
    if bytes == 0 {
        return Ok(());
    }
    let context = call.context()?;
    call.process.settings.allocated += 1;
    let name = format!("allocation {}", call.process.settings.allocated);
    let added =
        call.process.managed.add(&name, bytes, &mut call.gpu, &mut call.server.window.lock());
    let start = added.map_err(|error| Code::MemoryAllocation.with(error))?;
    call.hold(Resource::Managed(start), context, bytes);
    call.client.write(made, start)
}

/// The form with a location has flags before its stream.
fn prefetch(
    call: &mut Call<'_>,
    address: u64,
    bytes: u64,
    to: u64,
    fourth: Queue,
    fifth: Queue,
) -> Status {
    let (addresses, to) = (call.managed_range(address, bytes)?, call.location(to)?);
    let stream = call.stream(if call.takes_location() { fifth } else { fourth })?;
    call.refuse_in_capture(stream)?;
    call.gpu.driver().prefetch(addresses, to == HOST, stream);
    Ok(())
}

fn advise(call: &mut Call<'_>, address: u64, bytes: u64, advice: u32, place: u64) -> Status {
    let addresses = call.managed_range(address, bytes)?;
    // In the order of `cudaMemoryAdvise`, which has each to set and then to unset.
    let (advice, holds) = match advice {
        1 | 2 => (Advice::ReadMostly, advice == 1),
        3 => (Advice::StayOnHost, call.location(place)? == HOST),
        4 => (Advice::StayOnHost, false),
        5 | 6 => return call.location(place).map(drop),
        _ => return Err(Code::InvalidValue.into()),
    };
    call.look_for_host_touches()?;
    call.gpu.driver().advise(addresses, advice, holds);
    Ok(())
}

//! Page-locked host memory, which copies and kernels use while the program goes on.
//!
//! What the runtime allocates lies in the shared [`Window`]. What the program
//! registers stays in its own pages, and is reached there, access by access.

use super::Call;
use super::calls::Api;
use super::properties::ALIGNMENT;
use super::resources::Resource;
use super::status::{Code, Status, require};
use crate::server::{PAGE_BYTES, RemoteProcess, Window};
use fermisim_sim::Gpu;
use fermisim_sim::driver::{HostBacking, PINNED};
use std::collections::BTreeMap;
use std::sync::Arc;

const MAPPED: u32 = 2;
const NAME: &str = "pinned memory";

#[derive(Clone)]
pub struct PinnedBlock {
    pub bytes: u64,
    flags: u32,
    /// Whether the runtime allocated it. If not, it is the program's own memory, registered.
    is_ours: bool,
    backing: HostBacking,
    /// Padding before it, so that its address on the device is aligned as the host's is.
    lead: u64,
    /// Where the padded block starts in the window, and in a 32-bit device's own address space.
    in_window: u64,
    narrow: Option<u64>,
}

#[derive(Default)]
pub struct PinnedMemory {
    /// The pinned blocks, by their address on the host.
    blocks: BTreeMap<u64, PinnedBlock>,
    /// From a block's device address to its host address, where the two differ.
    by_device_address: BTreeMap<u64, u64>,
}

pub fn register(api: &mut Api) {
    api.add("cudaMallocHost cuMemAllocHost", |call: &mut Call<'_>, made, bytes| {
        allocate(call, made, bytes, 0)
    });
    api.add("cudaHostAlloc cuMemHostAlloc", allocate);
    api.add("cudaFreeHost cuMemFreeHost", free);
    api.add("cudaHostRegister cuMemHostRegister", pin);
    api.add("cudaHostUnregister cuMemHostUnregister", unpin);
    api.add("cudaHostGetDevicePointer cuMemHostGetDevicePointer", device_pointer);
    api.add("cudaHostGetFlags cuMemHostGetFlags", flags);
}

impl PinnedBlock {
    /// Where copies find its first byte.
    pub fn address(&self) -> u64 {
        self.in_window + self.lead
    }
}

impl PinnedMemory {
    /// The block that holds all these bytes, with its address.
    pub fn find(&self, address: u64, bytes: u64) -> Option<(u64, &PinnedBlock)> {
        let (&start, block) = self.blocks.range(..=address).next_back()?;
        ((address - start).saturating_add(bytes) <= block.bytes).then_some((start, block))
    }

    pub fn holds(&self, address: u64, bytes: u64) -> bool {
        self.find(address, bytes).is_some()
    }

    /// The host's pointer to the byte that a device pointer to mapped memory names.
    pub fn host_address(&self, on_device: u64) -> Option<u64> {
        let (&start, &on_host) = self.by_device_address.range(..=on_device).next_back()?;
        (on_device - start < self.blocks[&on_host].bytes).then_some(on_host + (on_device - start))
    }

    /// Returns the bytes that the program must now unmap, if any.
    pub fn remove(&mut self, address: u64, gpu: &mut Gpu, window: &mut Window) -> Status<u64> {
        let block = self.blocks.remove(&address).ok_or(Code::InvalidValue)?;
        for start in [block.in_window].into_iter().chain(block.narrow) {
            self.by_device_address.remove(&(start + block.lead));
            gpu.driver().free(start)?;
        }
        window.give_back(block.in_window, block.lead + block.bytes);
        let is_private = matches!(block.backing, HostBacking::Remote(..));
        Ok(if block.is_ours && is_private { block.bytes } else { 0 })
    }
}

impl Call<'_> {
    /// Where kernels find the pinned byte at `address`.
    pub fn device_pointer(&mut self, address: u64) -> Status<u64> {
        let (start, block) = self.process.pinned.find(address, 1).ok_or(Code::InvalidValue)?;
        let block = block.clone();
        if !self.gpu.device().features().mapped_memory {
            let device = self.gpu.device().title();
            return Err(Code::NotSupported.because(format!(
                "mapped host memory needs compute capability 1.2, which the {device} lacks"
            )));
        }
        self.server.unattended.lock().is_watched = true;
        let first = match block.narrow {
            _ if self.has_unified_addresses() => block.in_window,
            Some(narrow) => narrow,
            None => {
                let PinnedBlock { lead, bytes, backing, .. } = block.clone();
                let narrow = self.gpu.driver().pin(NAME, None, lead + bytes, backing);
                let narrow = narrow.map_err(|error| Code::MemoryAllocation.with(error))?;
                let pinned = &mut self.process.pinned;
                pinned.blocks.insert(start, PinnedBlock { narrow: Some(narrow), ..block });
                pinned.by_device_address.insert(narrow + lead, start);
                narrow
            }
        };
        Ok(first + block.lead + (address - start))
    }

    /// The program's own pages from `address` on.
    fn private_pages(&mut self, address: u64) -> Status<HostBacking> {
        let process = RemoteProcess::reaching(self.client.id(), address).ok_or_else(|| {
            Code::OperatingSystem.because(
                "this system does not let the simulator reach the program's memory (`process_vm_readv`)",
            )
        })?;
        Ok(HostBacking::Remote(Arc::new(process), address / ALIGNMENT * ALIGNMENT))
    }

    /// Pins `bytes` at the address `own`, or else new ones in the window. Returns their address.
    fn add_pinned(
        &mut self,
        own: Option<u64>,
        bytes: u64,
        flags: u32,
        is_ours: bool,
    ) -> Status<u64> {
        let (context, lead) = (self.context()?, own.map_or(0, |address| address % ALIGNMENT));
        let private = own.map(|address| self.private_pages(address)).transpose()?;
        let mut window = self.server.window.lock();
        let in_window = window.take(lead.saturating_add(bytes), PAGE_BYTES).ok_or_else(|| {
            Code::MemoryAllocation.because(format!("this machine cannot pin {bytes} bytes more"))
        })?;
        let backing = private.unwrap_or_else(|| {
            let (_, pages) = window.file().expect("the program has mapped it");
            HostBacking::Shared(pages.clone(), in_window - PINNED.start)
        });
        if let Err(error) =
            self.gpu.driver().pin(NAME, Some(in_window), lead + bytes, backing.clone())
        {
            window.give_back(in_window, lead + bytes);
            return Err(Code::MemoryAllocation.with(error));
        }
        drop(window);
        let (address, pinned) = (own.unwrap_or(in_window), &mut self.process.pinned);
        let block = PinnedBlock { bytes, flags, is_ours, backing, lead, in_window, narrow: None };
        if block.address() != address {
            pinned.by_device_address.insert(block.address(), address);
        }
        pinned.blocks.insert(address, block);
        self.hold(Resource::Pinned(address), context, bytes);
        self.server.unattended.lock().is_watched |= flags & MAPPED != 0;
        Ok(address)
    }

    fn remove_pinned(&mut self, address: u64, is_ours: bool) -> Status<bool> {
        self.synchronize()?;
        let block = self.process.pinned.blocks.get(&address);
        if block.is_none_or(|block| block.is_ours != is_ours) {
            return Ok(false);
        }
        self.release(Resource::Pinned(address)).map(|()| true)
    }
}

fn allocate(call: &mut Call<'_>, made: u64, bytes: u64, flags: u32) -> Status {
    require(made != 0 && flags < 8, Code::InvalidValue)?;
    if bytes == 0 {
        return call.client.write(made, 0_u64);
    }
    let own = if call.has_window()? { None } else { Some(call.client.map(bytes)?) };
    let address = call.add_pinned(own, bytes, flags, true);
    call.peer.to_unmap.extend(own.filter(|_| address.is_err()).map(|own| (own, bytes)));
    call.client.write(made, address?)
}

fn free(call: &mut Call<'_>, address: u64) -> Status {
    if address == 0 || call.remove_pinned(address, true)? {
        return Ok(());
    }
    Err(Code::InvalidValue.because("the pointer is not from `cudaMallocHost` or `cudaHostAlloc`"))
}

fn pin(call: &mut Call<'_>, address: u64, bytes: u64, flags: u32) -> Status {
    require(address != 0 && bytes != 0 && flags < 4, Code::InvalidValue)?;
    let end = address.checked_add(bytes).ok_or(Code::InvalidValue)?;
    let before_end = call.process.pinned.blocks.range(..end).next_back();
    let overlaps = before_end.is_some_and(|(start, block)| start + block.bytes > address);
    require(!overlaps, Code::HostMemoryAlreadyRegistered)?;
    call.client.read::<u8>(address)?;
    call.client.read::<u8>(end - 1)?;
    call.add_pinned(Some(address), bytes, flags, false).map(drop)
}

fn unpin(call: &mut Call<'_>, address: u64) -> Status {
    require(call.remove_pinned(address, false)?, Code::HostMemoryNotRegistered)
}

fn device_pointer(call: &mut Call<'_>, on_device: u64, on_host: u64, flags: u32) -> Status {
    require(flags == 0, Code::InvalidValue)?;
    let address = call.device_pointer(on_host)?;
    call.client.write(on_device, address)
}

fn flags(call: &mut Call<'_>, flags: u64, address: u64) -> Status {
    let (_, block) = call.process.pinned.find(address, 1).ok_or(Code::InvalidValue)?;
    call.client.write(flags, block.flags)
}

//! Linear device memory.

use super::Call;
use super::calls::{Api, Queue};
use super::properties::ALIGNMENT;
use super::resources::Resource;
use super::status::{Code, Status, require};

pub fn register(api: &mut Api) {
    api.add("cudaMalloc", linear);
    api.add("cuMemAlloc", |call: &mut Call<'_>, made, bytes: u64| {
        require(bytes > 0, Code::InvalidValue).and_then(|()| linear(call, made, bytes))
    });
    api.add("cudaMallocPitch", pitched);
    api.add("cuMemAllocPitch", |call: &mut Call<'_>, made, pitch, width, height, element: u32| {
        require(matches!(element, 4 | 8 | 16), Code::InvalidValue)?;
        pitched(call, made, pitch, width, height)
    });
    api.add("cudaMalloc3D", volume);
    api.add("cudaFree cuMemFree", free);
    api.add("cudaMallocAsync", in_stream);
    api.add("cudaFreeAsync", free_in_stream);
    api.add("cudaMemGetInfo cuMemGetInfo", free_and_total);
    api.add("cuMemGetAddressRange", address_range);
    api.add("cudaPointerGetAttributes", attributes);
}

impl Call<'_> {
    /// Like the real call, this waits for the device. `what` names the memory in errors.
    pub fn allocate(&mut self, what: &str, bytes: u64) -> Status<u64> {
        self.synchronize_implicitly()?;
        self.allocate_at_once(what, bytes)
    }

    pub fn allocate_at_once(&mut self, what: &str, bytes: u64) -> Status<u64> {
        self.process.settings.allocated += 1;
        let name = format!("{what} {}", self.process.settings.allocated);
        self.gpu.driver().allocate(&name, bytes).map_err(|error| Code::MemoryAllocation.with(error))
    }

    fn allocate_linear(&mut self, made: u64, bytes: u64) -> Status<u64> {
        require(made != 0, Code::InvalidValue)?;
        if bytes == 0 {
            return Ok(0);
        }
        self.context()?;
        let address = self.allocate("allocation", bytes)?;
        self.hand_out(address, bytes)
    }

    fn hand_out(&mut self, address: u64, bytes: u64) -> Status<u64> {
        let context = self.context()?;
        self.gpu.driver().mark_uninitialised(address);
        self.hold(Resource::Allocation(address), context, bytes);
        Ok(address)
    }
}

fn pitch_for(width: u64) -> Status<u64> {
    Ok(width.checked_next_multiple_of(ALIGNMENT).ok_or(Code::MemoryAllocation)?)
}

fn linear(call: &mut Call<'_>, made: u64, bytes: u64) -> Status {
    let address = call.allocate_linear(made, bytes)?;
    call.client.write(made, address)
}

fn in_stream(call: &mut Call<'_>, made: u64, bytes: u64, queue: Queue) -> Status {
    let stream = call.stream(queue)?;
    call.refuse_in_capture(stream)?;
    require(made != 0, Code::InvalidValue)?;
    let address = match bytes {
        0 => 0,
        _ => call
            .allocate_at_once("allocation", bytes)
            .and_then(|address| call.hand_out(address, bytes))?,
    };
    call.client.write(made, address)
}

/// The host waits here for the stream, where CUDA would free the memory later.
fn free_in_stream(call: &mut Call<'_>, address: u64, queue: Queue) -> Status {
    let stream = call.stream(queue)?;
    call.refuse_in_capture(stream)?;
    call.wait_for_stream(stream)?;
    if address == 0 { Ok(()) } else { release(call, address) }
}

fn pitched(call: &mut Call<'_>, made: u64, pitch: u64, width: u64, height: u64) -> Status {
    call.client.write(pitch, pitch_for(width)?)?;
    linear(call, made, pitch_for(width)?.saturating_mul(height))
}

fn volume(call: &mut Call<'_>, made: u64, width: u64, height: u64, depth: u64) -> Status {
    let pitch = pitch_for(width)?;
    let address = call.allocate_linear(made, pitch.saturating_mul(height).saturating_mul(depth))?;
    call.client.write(made, [address, pitch, width, height])
}

fn free(call: &mut Call<'_>, address: u64) -> Status {
    if address == 0 {
        return call.check_device();
    }
    call.look_at_blocks(address..=address)?;
    call.synchronize()?;
    release(call, address)
}

fn release(call: &mut Call<'_>, address: u64) -> Status {
    if call.process.resources.contains_key(&Resource::Managed(address)) {
        return call.release(Resource::Managed(address));
    } else if !call.process.resources.contains_key(&Resource::Allocation(address)) {
        // The code of this error changed in CUDA 10, so it depends on the program's version.
        let is_old = call.process.abi < 10;
        let code = if is_old { Code::InvalidDevicePointer } else { Code::InvalidValue };
        return Err(code.because(format!("no allocation starts at {address:#x}")));
    }
    call.release(Resource::Allocation(address))
}

fn free_and_total(call: &mut Call<'_>, free: u64, total: u64) -> Status {
    call.context()?;
    call.client.write_if_wanted(free, call.gpu.driver().free_bytes())?;
    let bytes = call.ask_memory("total");
    call.client.write_if_wanted(total, bytes)
}

fn address_range(call: &mut Call<'_>, start: u64, bytes: u64, address: u64) -> Status {
    let found = call.gpu.driver().allocation_at(address).ok_or(Code::SymbolNotFound)?;
    call.client.write_if_wanted(start, found.0)?;
    call.client.write_if_wanted(bytes, found.1)
}

fn attributes(call: &mut Call<'_>, structure: u64, address: u64) -> Status {
    const HOST: u32 = 1;
    const DEVICE: u32 = 2;
    const MANAGED: u32 = 3;
    let on_host = call.process.pinned.host_address(address).unwrap_or(address);
    let (kind, pointers) = if call.process.pinned.holds(on_host, 1) {
        (HOST, [call.device_pointer(on_host).unwrap_or(0), on_host])
    } else if call.process.managed.on_device(address).is_some() {
        (MANAGED, [address; 2])
    } else if call.gpu.driver().allocation_at(address).is_some() {
        (DEVICE, [address, 0])
    } else {
        // Before CUDA 11, asking about ordinary host memory was an error.
        require(call.process.abi >= 11 || call.gpu.device().managed_memory, Code::InvalidValue)?;
        (0, [0, address])
    };
    call.client.write(structure, [kind, 0])?;
    call.client.write(structure + 8, pointers)
}

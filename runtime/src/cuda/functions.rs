//! What a program can ask about a kernel: its attributes and its occupancy.

use super::Call;
use super::calls::Api;
use super::library::OWN_ABI;
use super::status::{Code, Status, require};
use fermisim_sim::{BlockResources, Device, Kernel, occupancy};
use fermisim_toolchain::fatbin;

pub fn register(api: &mut Api) {
    api.add("cudaFuncSetCacheConfig cuFuncSetCacheConfig", set_cache);
    api.add("cudaFuncGetAttributes", all_attributes);
    api.add("cudaFuncSetAttribute cuFuncSetAttribute", set_attribute);
    api.add("cuFuncGetAttribute", one_attribute);
    for api_prefix in ["cuda", "cu"] {
        let name = format!("{api_prefix}OccupancyMaxActiveBlocksPerMultiprocessor");
        api.add(&format!("{name} {name}WithFlags"), active_blocks);
    }
    api.add("cudaOccupancyMaxPotentialBlockSize", best_block);
}

fn blocks_per_sm(device: &Device, kernel: &Kernel, threads: u32, dynamic_shared: u64) -> u32 {
    let shared =
        kernel.shared_bytes().saturating_add(dynamic_shared.try_into().unwrap_or(u32::MAX));
    let is_in_bounds = kernel.compiled().max_threads.is_none_or(|most| threads <= most);
    occupancy(device, BlockResources::new(threads, kernel.registers(), shared)).blocks_per_sm
        * u32::from(is_in_bounds)
}

/// Whole warps, from the largest block that may be asked for downwards.
fn block_sizes(device: &Device, kernel: &Kernel, limit: u32) -> impl Iterator<Item = u32> + use<> {
    let on_device = device.max_block_threads;
    let most = on_device.min(kernel.compiled().max_threads.unwrap_or(u32::MAX)).min(limit);
    (1..=most.div_ceil(32)).rev().map(move |warps| most.min(32 * warps))
}

/// In the order of `CUfunction_attribute`.
fn attributes(device: &Device, kernel: &Kernel, ptx_version: Option<u32>) -> [u32; 9] {
    let mut sizes = block_sizes(device, kernel, u32::MAX);
    let most_threads = sizes.find(|&threads| blocks_per_sm(device, kernel, threads, 0) > 0);
    let cc = device.reported_capability();
    let version = u32::from(10 * cc.major() + cc.minor());
    [
        most_threads.unwrap_or(0),
        kernel.shared_bytes(),
        kernel.constant_bytes(),
        kernel.local_bytes(),
        kernel.registers(),
        ptx_version.unwrap_or(version),
        version,
        0,
        device.shared_bytes.saturating_sub(kernel.shared_bytes()),
    ]
}

impl Call<'_> {
    fn described_kernel(&mut self, function: u64) -> Status<Kernel> {
        self.function(function)?.is_count_known = true;
        self.kernel(function)
    }

    fn attributes(&mut self, function: u64) -> Status<[u32; 9]> {
        let kernel = self.described_kernel(function)?;
        let module = self.function(function)?.named.module;
        // By this a library's host code learns what `__CUDA_ARCH__` its kernels were given.
        let (image, device) = (self.process.registry.image(module), self.gpu.device());
        let version = |image| fatbin::architecture_for(image, device.reported_capability()).ok();
        Ok(attributes(device, &kernel, image.and_then(version)))
    }

    /// The device as this kernel finds it: one that prefers L1 has less shared memory.
    fn device_for(&mut self, function: u64) -> Status<Device> {
        let mut device = self.gpu.device().clone();
        let (shared, l1) = (device.shared_bytes, device.l1_bytes);
        if self.prefers_l1(function)? && l1 > 0 {
            device.set("shared_bytes", &shared.min(l1).to_string())?;
        }
        Ok(device)
    }

    /// A kernel that does not fit in the split that it prefers gets the other.
    fn active_blocks(&mut self, function: u64, threads: u32, shared: u64) -> Status<u32> {
        let kernel = self.described_kernel(function)?;
        Ok(match blocks_per_sm(&self.device_for(function)?, &kernel, threads, shared) {
            0 => blocks_per_sm(self.gpu.device(), &kernel, threads, shared),
            blocks => blocks,
        })
    }
}

fn set_cache(call: &mut Call<'_>, function: u64, preference: u32) -> Status {
    require(preference <= 3, Code::InvalidValue)?;
    call.function(function)?.cache_preference = preference;
    Ok(())
}

/// Later chips must be asked for much dynamic shared memory. Here a kernel may have all there is.
fn set_attribute(call: &mut Call<'_>, function: u64, attribute: u32, value: i32) -> Status {
    const MOST_DYNAMIC_SHARED: u32 = 8;
    const SHARED_CARVEOUT: u32 = 9;
    let kernel = call.kernel(function)?;
    let room = call.gpu.device().shared_bytes.saturating_sub(kernel.shared_bytes());
    match attribute {
        MOST_DYNAMIC_SHARED if value as u32 > room => Err(Code::InvalidValue.because(format!(
            "a block of this kernel has room for {room} dynamic bytes, not {value}"
        ))),
        MOST_DYNAMIC_SHARED => Ok(()),
        SHARED_CARVEOUT => require((-1..=100).contains(&value), Code::InvalidValue),
        _ => Err(Code::InvalidValue.into()),
    }
}

fn all_attributes(call: &mut Call<'_>, structure: u64, function: u64) -> Status {
    let [threads, shared, constant, local, rest @ ..] = call.attributes(function)?;
    call.client.write(structure, [shared, constant, local].map(u64::from))?;
    call.client.write(structure + 24, threads)?;
    call.client.write(structure + 28, rest)?;
    if call.process.abi == OWN_ABI { Ok(()) } else { call.client.write(structure + 48, -1_i32) }
}

fn one_attribute(call: &mut Call<'_>, value: u64, number: u32, function: u64) -> Status {
    let all = call.attributes(function)?;
    call.client.write(value, *all.get(number as usize).ok_or(Code::InvalidValue)?)
}

fn active_blocks(
    call: &mut Call<'_>,
    blocks: u64,
    function: u64,
    threads: i32,
    shared: u64,
) -> Status {
    require(threads > 0, Code::InvalidValue)?;
    let active = call.active_blocks(function, threads as u32, shared)?;
    call.client.write(blocks, active)
}

/// The largest block among those that keep most threads on an SM, and the grid that fills the chip.
fn best_block(
    call: &mut Call<'_>,
    grid: u64,
    block: u64,
    function: u64,
    shared: u64,
    limit: i32,
) -> Status {
    let (kernel, limit) =
        (call.described_kernel(function)?, if limit > 0 { limit as u32 } else { u32::MAX });
    let (mut best_threads, mut best_blocks) = (0, 0);
    for threads in block_sizes(call.gpu.device(), &kernel, limit) {
        let blocks = call.active_blocks(function, threads, shared)?;
        if threads * blocks > best_threads * best_blocks {
            (best_threads, best_blocks) = (threads, blocks);
        }
    }
    call.client.write(grid, best_blocks * call.gpu.device().sms)?;
    call.client.write(block, best_threads)
}

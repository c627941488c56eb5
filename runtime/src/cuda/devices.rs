//! Calls about the one device: its properties, settings and limits.

use super::Call;
use super::calls::{Api, is_driver_call};
use super::library::OWN_ABI;
use super::properties::{self, attribute};
use super::status::{Code, Status, require};
use fermisim_sim::driver::ServicesUsed;
use fermisim_sim::trace::Question;

const BUS_ID: &str = "0000:01:00.0";
const STACK: u32 = 0;
const PRINTF_FIFO: u32 = 1;
const HEAP: u32 = 2;

pub fn register(api: &mut Api) {
    api.add("cudaDriverGetVersion cudaRuntimeGetVersion cuDriverGetVersion", version);
    api.add("cuInit", |_: &mut Call<'_>, flags: u32| require(flags == 0, Code::InvalidValue));
    api.add("cudaGetDeviceCount cuDeviceGetCount", |call: &mut Call<'_>, count| {
        call.client.write(count, 1_i32)
    });
    api.add("cudaGetDevice", current);
    api.add("cudaChooseDevice", |call: &mut Call<'_>, device, wanted: u64| {
        require(wanted != 0, Code::InvalidValue).and_then(|()| current(call, device))
    });
    api.add("cudaDeviceGetByPCIBusId cuDeviceGetByPCIBusId", by_bus_id);
    api.add("cuDeviceGet", by_ordinal);
    api.add("cudaSetDevice cudaGLSetGLDevice", |_: &mut Call<'_>, device| check(device));
    api.add("cudaSetValidDevices", set_valid);
    api.add("cudaSetDeviceFlags", set_flags);
    api.add("cudaGetDeviceFlags", flags);
    api.add("cudaGetDeviceProperties", all_properties);
    api.add("cuDeviceGetProperties", driver_properties);
    api.add("cudaDeviceGetAttribute cuDeviceGetAttribute", one_attribute);
    api.add("cuDeviceGetName", name);
    api.add("cudaDeviceGetPCIBusId cuDeviceGetPCIBusId", bus_id);
    api.add("cuDeviceComputeCapability", capability);
    api.add("cuDeviceTotalMem", total_memory);
    api.add("cudaDeviceCanAccessPeer cuDeviceCanAccessPeer", can_access_peer);
    api.add("cudaDeviceEnablePeerAccess", |_: &mut Call<'_>| Err(Code::InvalidDevice.into()));
    api.add("cudaDeviceDisablePeerAccess", |_: &mut Call<'_>| {
        Err(Code::PeerAccessNotEnabled.into())
    });
    api.add("cudaDeviceSynchronize cudaThreadSynchronize", |call: &mut Call<'_>| {
        call.refuse_in_any_capture()?;
        call.look_for_host_touches()?;
        call.synchronize()
    });
    api.add("cudaDeviceReset cudaThreadExit", reset);
    api.add("cudaDeviceSetLimit cudaThreadSetLimit cuCtxSetLimit", set_limit);
    api.add("cudaDeviceGetLimit cudaThreadGetLimit cuCtxGetLimit", limit);
    api.add("cudaDeviceSetCacheConfig cudaThreadSetCacheConfig cuCtxSetCacheConfig", set_cache);
    api.add("cudaDeviceGetCacheConfig cudaThreadGetCacheConfig cuCtxGetCacheConfig", cache);
    // These chips' banks are four bytes wide whatever is asked, and every kernel is profiled.
    api.add("cudaDeviceGetSharedMemConfig", |call: &mut Call<'_>, banks| {
        call.client.write(banks, 1_i32)
    });
    api.add("cudaDeviceSetSharedMemConfig", |_: &mut Call<'_>, banks: u32| {
        require(banks <= 2, Code::InvalidValue)
    });
    api.add("cudaFuncSetSharedMemConfig", |call: &mut Call<'_>, function, banks: u32| {
        call.function(function).and_then(|_| require(banks <= 2, Code::InvalidValue))
    });
    api.add("cudaProfilerStart cudaProfilerStop", |_: &mut Call<'_>| Ok(()));
}

pub fn check(device: i32) -> Status {
    require(device == 0, Code::InvalidDevice)
}

fn version(call: &mut Call<'_>, version: u64) -> Status {
    let abi = call.process.abi;
    call.client.write(version, 1000 * abi + if abi == OWN_ABI { 20 } else { 0 })
}

fn current(call: &mut Call<'_>, device: u64) -> Status {
    call.client.write(device, 0_i32)
}

fn by_ordinal(call: &mut Call<'_>, device: u64, ordinal: i32) -> Status {
    check(ordinal)?;
    current(call, device)
}

fn by_bus_id(call: &mut Call<'_>, device: u64, text: u64) -> Status {
    require(call.client.read_text(text)?.contains("01:00"), Code::InvalidDevice)?;
    current(call, device)
}

fn set_valid(call: &mut Call<'_>, devices: u64, count: i32) -> Status {
    match count {
        0 => Ok(()),
        1 => check(call.client.read(devices)?),
        _ => Err(Code::InvalidValue.into()),
    }
}

/// At most one of the low three bits says how the host waits.
pub fn check_flags(flags: u32) -> Status {
    require(flags < 32 && (flags & 7).count_ones() <= 1, Code::InvalidValue)
}

fn set_flags(call: &mut Call<'_>, flags: u32) -> Status {
    check_flags(flags)?;
    call.process.settings.device_flags = flags;
    Ok(())
}

fn flags(call: &mut Call<'_>, flags: u64) -> Status {
    call.client.write(flags, call.process.settings.device_flags)
}

fn all_properties(call: &mut Call<'_>, structure: u64, device: i32) -> Status {
    check(device)?;
    properties::NAMES.iter().for_each(|&(number, name)| _ = call.ask_attribute(number, name));
    call.ask_memory("totalGlobalMem");
    call.client.write_bytes(structure, &properties::structure(call.gpu.device(), call.process.abi))
}

fn driver_properties(call: &mut Call<'_>, structure: u64, device: i32) -> Status {
    check(device)?;
    // `CUdevprop` is the first attributes in their order.
    let values: [u32; 14] =
        std::array::from_fn(|index| properties::value(call.gpu.device(), index as u32 + 1) as u32);
    let names = properties::NAMES.iter().filter(|&&(number, _)| number <= values.len() as u32);
    names.for_each(|&(number, name)| _ = call.ask_attribute(number, name));
    call.client.write(structure, values)
}

fn one_attribute(call: &mut Call<'_>, value: u64, number: u32, device: i32) -> Status {
    check(device)?;
    require((1..=attribute::LAST).contains(&number), Code::InvalidValue)?;
    let (answer, called) = (properties::value(call.gpu.device(), number), call.name);
    let name = || properties::attribute_name(number, is_driver_call(called));
    call.note_answer(name, Question::Attribute(number), answer);
    call.client.write(value, answer as u32)
}

fn name(call: &mut Call<'_>, text: u64, room: i32, device: i32) -> Status {
    check(device)?;
    call.client.write_text(text, call.gpu.device().title(), room.max(0) as usize)
}

fn bus_id(call: &mut Call<'_>, text: u64, room: i32, device: i32) -> Status {
    check(device)?;
    call.client.write_text(text, BUS_ID, room.max(0) as usize)
}

fn capability(call: &mut Call<'_>, major: u64, minor: u64, device: i32) -> Status {
    check(device)?;
    for (place, number, name) in
        [(major, attribute::MAJOR, "major"), (minor, attribute::MINOR, "minor")]
    {
        let answer = call.ask_attribute(number, name);
        call.client.write(place, answer as u32)?;
    }
    Ok(())
}

fn total_memory(call: &mut Call<'_>, bytes: u64, device: i32) -> Status {
    check(device)?;
    let answer = call.ask_memory("bytes");
    call.client.write(bytes, answer)
}

fn can_access_peer(call: &mut Call<'_>, can: u64, device: i32, peer: i32) -> Status {
    check(device | peer)?;
    call.client.write(can, 0_i32)
}

fn reset(call: &mut Call<'_>) -> Status {
    let status = call.release_contexts(|_| true);
    call.reset_settings().and(status)
}

fn check_limit(call: &Call<'_>, limit: u32) -> Status {
    require(call.gpu.device().features().calls && limit <= HEAP, Code::UnsupportedLimit)
}

/// The memory of `printf` and `malloc` cannot be resized once a kernel has used it.
fn require_unused(call: &mut Call<'_>, name: &str, is_used: fn(ServicesUsed) -> bool) -> Status {
    call.drain()?;
    match is_used(call.gpu.driver().services_used()) {
        true => Err(Code::InvalidValue.because(format!("a kernel has used `{name}` already"))),
        false => Ok(()),
    }
}

fn set_limit(call: &mut Call<'_>, limit: u32, bytes: u64) -> Status {
    check_limit(call, limit)?;
    let device = call.gpu.device();
    match limit {
        STACK => {
            require(bytes <= device.local_bytes.into(), Code::InvalidValue)?;
            call.gpu.driver().set_stack_bytes(bytes as u32);
        }
        PRINTF_FIFO => {
            require_unused(call, "printf", |used| used.printf)?;
            call.process.settings.printf_fifo_bytes = Some(bytes);
        }
        _ => {
            require(bytes <= properties::memory_bytes(device), Code::MemoryAllocation)?;
            require_unused(call, "malloc", |used| used.malloc)?;
            call.gpu.driver().renew_heap(bytes)?;
        }
    }
    Ok(())
}

fn limit(call: &mut Call<'_>, value: u64, limit: u32) -> Status {
    check_limit(call, limit)?;
    let bytes = match limit {
        STACK => call.gpu.driver().stack_bytes().into(),
        PRINTF_FIFO => call.process.settings.printf_fifo_bytes.unwrap_or(1 << 20),
        _ => call.gpu.driver().heap_limit(),
    };
    call.client.write(value, bytes)
}

fn set_cache(call: &mut Call<'_>, preference: u32) -> Status {
    require(preference <= 3, Code::InvalidValue)?;
    call.process.settings.cache_preference = preference;
    Ok(())
}

fn cache(call: &mut Call<'_>, preference: u64) -> Status {
    call.client.write(preference, call.process.settings.cache_preference)
}

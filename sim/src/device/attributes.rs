//! A device's attributes, by the numbers that CUDA gives them.

use super::Device;

/// What a pitch is rounded up to, and what textures are aligned to.
pub const ALIGNMENT: u64 = 256;

/// `memPitch`.
pub const MOST_PITCH: u64 = i32::MAX as u64;

/// An attribute's value. Limits that no parameter holds are from the Programming Guide's
/// appendix F, and the attributes of later chips are otherwise zero.
pub fn attribute(device: &Device, number: u32) -> u64 {
    let features = device.features();
    let limit_if = |has_feature: bool, limit: u64| if has_feature { limit } else { 0 };
    match number {
        1..=3 => device.max_block_threads.into(),
        4 => 64,
        5 | 6 => device.max_grid_extent.into(),
        7 if device.grid_dimensions == 3 => device.max_grid_extent.into(),
        7 => 1,
        8 | 81 | 97 => device.shared_bytes.into(),
        9 => 64 << 10,
        10 => 32,
        11 => MOST_PITCH,
        12 | 82 => device.registers.into(),
        13 => (device.shader_mhz * 1000.0) as u64,
        14 | 30 => ALIGNMENT,
        15 => (device.copy_engines > 0).into(),
        16 => device.sms.into(),
        19 => features.mapped_memory.into(),
        21 => device.texture_max_1d.into(),
        22 | 70 => device.texture_max_width.into(),
        23 | 71 => device.texture_max_height.into(),
        24..=26 => device.texture_max_3d.into(),
        27 | 28 | 42 => device.texture_max_layered.into(),
        29 | 43 => device.texture_max_layers.into(),
        31 => (device.concurrent_kernels > 1).into(),
        32 => device.ecc.into(),
        33 => 1,
        // Two transfers a clock, as CUDA counts for every kind of memory.
        36 => (device.bandwidth_gbs * 4e6 / f64::from(device.bus_bits)).round() as u64,
        37 => device.bus_bits.into(),
        38 => u64::from(device.l2_partition_bytes) * u64::from(device.partitions()),
        39 => u64::from(device.max_warps) * 32,
        40 => device.copy_engines.into(),
        41 => features.generic_addresses.into(),
        45 | 46 | 52 | 53 => limit_if(features.layered_textures, 16384),
        51 => 32,
        54 => limit_if(features.layered_textures, 2046),
        55..=57 => limit_if(features.surfaces, 8192),
        69 => device.texture_max_linear.into(),
        72 => 1 << 20,
        75 => device.reported_capability().major().into(),
        76 => device.reported_capability().minor().into(),
        78 => device.stream_priorities.into(),
        79 | 80 => (device.l1_bytes > 0).into(),
        83 | 89 => device.managed_memory.into(),
        87 => (device.sp_lanes / device.double_lanes).into(),
        95 => device.grid_barriers.into(),
        99 => 1,
        106 => device.max_blocks.into(),
        _ => 0,
    }
}

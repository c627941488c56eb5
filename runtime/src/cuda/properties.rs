//! The device's attributes, and `cudaDeviceProp`, which is those attributes laid out in a row.

use fermisim_sim::Device;

/// Numbers from the toolchain's `attributes.inc`.
pub mod attribute {
    pub const TEXTURE_1D: u32 = 21;
    pub const TEXTURE_2D: [u32; 2] = [22, 23];
    pub const TEXTURE_3D: [u32; 3] = [24, 25, 26];
    pub const LAYERED_1D: [u32; 2] = [42, 43];
    pub const LAYERED_2D: [u32; 3] = [27, 28, 29];
    pub const CUBEMAP: u32 = 52;
    pub const LAYERED_CUBEMAP: [u32; 2] = [53, 54];
    /// The last that CUDA 13 has.
    pub const LAST: u32 = 150;
}

/// What a pitch is rounded up to, and what textures are aligned to.
pub const ALIGNMENT: u64 = 256;

/// `memPitch`.
pub const MOST_PITCH: u64 = i32::MAX as u64;

pub fn memory_bytes(device: &Device) -> u64 {
    device.usable_bytes()
}

/// An attribute's value. Limits that no parameter holds are from the Programming Guide's
/// appendix F, and the attributes of later chips are otherwise zero.
pub fn value(device: &Device, attribute: u32) -> u64 {
    let features = device.features();
    let limit_if = |has_feature: bool, limit: u64| if has_feature { limit } else { 0 };
    match attribute {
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
        38 => u64::from(device.l2_partition_bytes) * u64::from(device.bus_bits) / 64,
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

enum Fields {
    Ints(&'static [u32]),
    Sizes(&'static [u32]),
    /// Fields of type `int` that CUDA 13 dropped.
    OldInts(&'static [u32]),
}

/// The fields after `totalGlobalMem`, as far as `clusterLaunch`.
const LAYOUT: &[Fields] = {
    use Fields::*;
    &[
        Sizes(&[8]),
        Ints(&[12, 10]),
        Sizes(&[11]),
        Ints(&[1, 2, 3, 4, 5, 6, 7]),
        OldInts(&[13]),
        Sizes(&[9]),
        Ints(&[75, 76]),
        Sizes(&[14, 51]),
        OldInts(&[15]),
        Ints(&[16]),
        OldInts(&[17]),
        Ints(&[18, 19]),
        OldInts(&[20]),
        Ints(&[21, 77]),
        OldInts(&[69]),
        Ints(&[22, 23, 73, 74, 70, 71, 72, 45, 46, 24, 25, 26, 47, 48, 49]),
        Ints(&[52, 42, 43, 27, 28, 29, 53, 54]),
        Ints(&[55, 56, 57, 58, 59, 60, 61, 62, 63, 64, 65, 66, 67, 68]),
        Sizes(&[30]),
        Ints(&[31, 32, 33, 34, 50, 35, 40, 41]),
        OldInts(&[36]),
        Ints(&[37, 38, 108, 39, 78, 79, 80]),
        Sizes(&[81]),
        Ints(&[82, 83, 84, 85, 86]),
        OldInts(&[87]),
        Ints(&[88, 89, 90, 91, 95]),
        OldInts(&[96]),
        Sizes(&[97]),
        Ints(&[100, 101, 106, 109]),
        Sizes(&[111]),
        Ints(&[99, 112, 113, 114, 115, 116, 117, 118, 119, 121, 125, 120]),
    ]
};

/// The bytes of `cudaDeviceProp` for a program that expects the structures of CUDA `abi`.
pub fn structure(device: &Device, abi: u32) -> Vec<u8> {
    const NAME_BYTES: usize = 256;
    const IDENTIFIER_BYTES: usize = 32;
    let mut bytes = device.title().as_bytes().to_vec();
    bytes.truncate(NAME_BYTES - 1);
    bytes.resize(NAME_BYTES + IDENTIFIER_BYTES, 0);
    bytes.extend(memory_bytes(device).to_ne_bytes());
    for fields in LAYOUT {
        match *fields {
            Fields::OldInts(_) if abi >= 13 => {}
            Fields::Ints(list) | Fields::OldInts(list) => {
                bytes.extend(
                    list.iter().flat_map(|&field| (value(device, field) as u32).to_ne_bytes()),
                );
            }
            Fields::Sizes(list) => {
                bytes.resize(bytes.len().next_multiple_of(8), 0);
                bytes.extend(list.iter().flat_map(|&field| value(device, field).to_ne_bytes()));
            }
        }
    }
    // NVIDIA's structure goes on with later chips' features.
    match abi {
        11 => bytes.resize(728, 0),
        12 => bytes.resize(1032, 0),
        13.. => bytes.resize(1008, 0),
        _ => {}
    }
    bytes
}

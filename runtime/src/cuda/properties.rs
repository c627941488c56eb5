//! The device's attributes, and `cudaDeviceProp`, which is those attributes laid out in a row.

pub use fermisim_sim::driver::{ALIGNMENT, MOST_PITCH, attribute as value};

use fermisim_sim::Device;
use fermisim_toolchain::compiler::header;

/// Numbers from the toolchain's `attributes.inc`.
pub mod attribute {
    pub const TEXTURE_1D: u32 = 21;
    pub const TEXTURE_2D: [u32; 2] = [22, 23];
    pub const TEXTURE_3D: [u32; 3] = [24, 25, 26];
    pub const LAYERED_1D: [u32; 2] = [42, 43];
    pub const LAYERED_2D: [u32; 3] = [27, 28, 29];
    pub const CUBEMAP: u32 = 52;
    pub const LAYERED_CUBEMAP: [u32; 2] = [53, 54];
    pub const MAJOR: u32 = 75;
    pub const MINOR: u32 = 76;
    /// The last that CUDA 13 has.
    pub const LAST: u32 = 150;
}

pub fn memory_bytes(device: &Device) -> u64 {
    device.usable_bytes()
}

/// The attributes that differ between boards and that programs shape their work by, each with its name in
/// `cudaDeviceProp`. The likeliest come first.
pub const NAMES: [(u32, &str); 30] = [
    (16, "multiProcessorCount"),
    (1, "maxThreadsPerBlock"),
    (39, "maxThreadsPerMultiProcessor"),
    (106, "maxBlocksPerMultiProcessor"),
    (8, "sharedMemPerBlock"),
    (12, "regsPerBlock"),
    (75, "major"),
    (76, "minor"),
    (2, "maxThreadsDim[0]"),
    (3, "maxThreadsDim[1]"),
    (5, "maxGridSize[0]"),
    (6, "maxGridSize[1]"),
    (7, "maxGridSize[2]"),
    (13, "clockRate"),
    (36, "memoryClockRate"),
    (37, "memoryBusWidth"),
    (38, "l2CacheSize"),
    (15, "deviceOverlap"),
    (40, "asyncEngineCount"),
    (31, "concurrentKernels"),
    (19, "canMapHostMemory"),
    (41, "unifiedAddressing"),
    (32, "ECCEnabled"),
    (83, "managedMemory"),
    (95, "cooperativeLaunch"),
    (78, "streamPrioritiesSupported"),
    (21, "maxTexture1D"),
    (69, "maxTexture1DLinear"),
    (22, "maxTexture2D[0]"),
    (23, "maxTexture2D[1]"),
];

/// What the driver API, or else the runtime API, calls an attribute.
pub fn attribute_name(number: u32, in_driver_api: bool) -> String {
    let entry = format!(", {number})");
    let mut lines = header("fermisim/attributes.inc").lines();
    let names =
        lines.find_map(|line| line.strip_suffix(&entry)?.split_once('(')?.1.split_once(", "));
    match names {
        Some((_, name)) if in_driver_api => format!("CU_DEVICE_ATTRIBUTE_{name}"),
        Some((name, _)) => format!("cudaDevAttr{name}"),
        None => format!("attribute {number}"),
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

//! What the device says of itself.

use super::Call;
use super::calls::Api;
use super::images;
use super::info::{Request, text, uint, unknown, word, words};
use super::platform::{self, DEVICE_TYPE_GPU};
use super::queues::QUEUE_PROPERTIES;
use super::status::Status;
use fermisim_isa::WARP_SIZE;
use fermisim_isa::limits::CONSTANT_BYTES;
use fermisim_isa::vliw::WAVEFRONT_SIZE;
use fermisim_sim::Device;
use fermisim_sim::driver::{ALIGNMENT, attribute};

const NVIDIA_EXTENSIONS: &str =
    "cl_nv_compiler_options cl_nv_device_attribute_query cl_nv_pragma_unroll";

/// Bits of `cl_device_fp_config`.
const DENORM: u64 = 1;
const INF_NAN_AND_ROUNDING: u64 = 2 | 4 | 8 | 16;
const FMA: u64 = 32;
const CORRECTLY_ROUNDED_DIVIDE_SQRT: u64 = 128;

/// The limits that programs shape their work by, each with its number among CUDA's attributes.
const LIMITS: [(u32, &str, u32); 6] = [
    (0x1002, "CL_DEVICE_MAX_COMPUTE_UNITS", 16),
    (0x1004, "CL_DEVICE_MAX_WORK_GROUP_SIZE", 1),
    (0x1023, "CL_DEVICE_LOCAL_MEM_SIZE", 8),
    (0x4000, "CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV", 75),
    (0x4001, "CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV", 76),
    (0x4002, "CL_DEVICE_REGISTERS_PER_BLOCK_NV", 12),
];

pub fn register(api: &mut Api) {
    api.add("clGetDeviceInfo", describe);
}

/// A quarter of the memory, which is the least that OpenCL allows and what NVIDIA's driver gave.
pub fn largest_allocation(device: &Device) -> u64 {
    (device.usable_bytes() / 4).max(128 << 20)
}

/// The most work-items in a group. ATI's driver allowed fewer than its chips could hold.
pub fn most_work_items(device: &Device) -> u32 {
    device.max_block_threads.min(if device.is_radeon() { 256 } else { u32::MAX })
}

pub fn largest_work_group(device: &Device) -> [u64; 3] {
    let most = most_work_items(device).into();
    if device.is_radeon() { [most; 3] } else { [2, 3, 4].map(|axis| attribute(device, axis)) }
}

/// The work-items that run in lockstep.
pub fn lockstep_size(device: &Device) -> u32 {
    if device.is_radeon() { WAVEFRONT_SIZE } else { WARP_SIZE as u32 }
}

/// The R700 could not write an image, so its driver offered none.
pub fn has_images(device: &Device) -> bool {
    !device.is_radeon() || device.features().surfaces
}

/// The toolchain's `prelude.h` defines the macros of the same ones.
fn extensions(device: &Device) -> String {
    let features = device.features();
    let atomics = |kind: &str| format!("cl_khr_{kind}_base_atomics cl_khr_{kind}_extended_atomics");
    let optional = [
        (true, platform::EXTENSIONS.into()),
        (features.byte_stores, "cl_khr_byte_addressable_store".into()),
        (!device.is_radeon(), NVIDIA_EXTENSIONS.into()),
        (has_images(device), "cl_khr_3d_image_writes".into()),
        (features.global_atomics, atomics("global_int32")),
        (features.shared_atomics, atomics("local_int32")),
        (features.wide_shared_atomics, atomics("int64")),
        (features.doubles, "cl_khr_fp64".into()),
        (features.doubles && device.is_radeon(), "cl_amd_fp64".into()),
    ];
    let present = optional.into_iter().filter_map(|(has, names)| has.then_some(names));
    present.collect::<Vec<_>>().join(" ")
}

fn describe(call: &mut Call<'_>, device: u64, request: Request) -> Status {
    call.check_device_id(device)?;
    if let Some(&(_, name, number)) = LIMITS.iter().find(|limit| limit.0 == request.name) {
        call.ask_attribute(number, name);
    }
    let value = match request.name {
        0x101f => word(call.ask_memory("CL_DEVICE_GLOBAL_MEM_SIZE")),
        0x1031 => word(call.platform()?),
        name => {
            let device = call.gpu.device();
            let topics = [identity, arithmetic, limits, image_limits, nvidia_attributes];
            topics.iter().find_map(|topic| topic(device, name)).map_or_else(unknown, Ok)?
        }
    };
    call.answer(request, &value)
}

fn identity(device: &Device, name: u32) -> Option<Vec<u8>> {
    Some(match name {
        0x1000 => word(DEVICE_TYPE_GPU),
        0x1001 => uint(if device.is_radeon() { 0x1002_u32 } else { 0x10de }), // VENDOR_ID
        0x102b => text(device.title()),
        0x102c => text(if device.is_radeon() {
            "Advanced Micro Devices, Inc."
        } else {
            "NVIDIA Corporation"
        }),
        0x102d => text(env!("CARGO_PKG_VERSION")), // DRIVER_VERSION
        0x102e => text("FULL_PROFILE"),
        0x102f => text(platform::VERSION),
        0x1030 => text(&extensions(device)),
        0x103d => text("OpenCL C 1.2 "),
        0x103f => text(""), // BUILT_IN_KERNELS
        // ENDIAN_LITTLE, AVAILABLE, COMPILER_AVAILABLE, LINKER_AVAILABLE, REFERENCE_COUNT
        0x1026..=0x1028 | 0x103e | 0x1047 => uint(true),
        // HOST_UNIFIED_MEMORY, PREFERRED_INTEROP_USER_SYNC
        0x1035 | 0x1048 => uint(false),
        0x1025 => word(1_u64), // PROFILING_TIMER_RESOLUTION
        0x1029 => word(1_u64), // EXECUTION_CAPABILITIES: no native kernels
        0x102a => word(QUEUE_PROPERTIES),
        0x1043 => uint(0_u32), // PARTITION_MAX_SUB_DEVICES
        // PARENT_DEVICE, PARTITION_PROPERTIES, PARTITION_AFFINITY_DOMAIN, PARTITION_TYPE
        0x1042 | 0x1044..=0x1046 => word(0_u64),
        _ => return None,
    })
}

fn arithmetic(device: &Device, name: u32) -> Option<Vec<u8>> {
    let features = device.features();
    let bits_if = |has: bool, bits: u64| if has { bits } else { 0 };
    let exact = bits_if(features.ieee_arithmetic, DENORM | FMA | CORRECTLY_ROUNDED_DIVIDE_SQRT);
    Some(match name {
        // PREFERRED_VECTOR_WIDTH_… and NATIVE_VECTOR_WIDTH_…: CHAR to FLOAT; DOUBLE; HALF
        0x1006..=0x100b | 0x1036..=0x103b if device.is_radeon() => {
            // A register holds sixteen bytes.
            uint([16_u32, 8, 4, 2, 4, 2][(name & 0xf) as usize - 6])
        }
        0x1006..=0x100a | 0x1036..=0x103a => uint(1_u32),
        0x100b | 0x103b => uint(features.doubles),
        0x1034 | 0x103c => uint(0_u32),
        0x100c => uint(device.shader_mhz.round() as u32),
        0x101b => word(INF_NAN_AND_ROUNDING | exact), // SINGLE_FP_CONFIG
        0x1032 => word(bits_if(features.doubles, INF_NAN_AND_ROUNDING | DENORM | FMA)),
        0x1033 => word(0_u64), // HALF_FP_CONFIG
        _ => return None,
    })
}

fn limits(device: &Device, name: u32) -> Option<Vec<u8>> {
    let has_cache = device.l1_bytes > 0;
    Some(match name {
        0x1002 => uint(device.sms),
        0x1003 => uint(3_u32), // MAX_WORK_ITEM_DIMENSIONS
        0x1004 => word(most_work_items(device)),
        0x1005 => words(&largest_work_group(device)),
        0x100d => uint(64_u32), // ADDRESS_BITS
        0x1010 => word(largest_allocation(device)),
        0x1017 => word(device.parameter_bytes),
        0x1019 => uint(8 * ALIGNMENT as u32), // MEM_BASE_ADDR_ALIGN
        0x101a => uint(128_u32),              // MIN_DATA_TYPE_ALIGN_SIZE
        // GLOBAL_MEM_CACHE_TYPE, CACHELINE_SIZE, CACHE_SIZE
        0x101c => uint(2 * u32::from(has_cache)),
        0x101d => uint(128 * u32::from(has_cache)),
        0x101e => word(u64::from(device.l1_bytes) * u64::from(device.sms)),
        0x1020 => word(CONSTANT_BYTES),
        0x1021 => uint(9_u32), // MAX_CONSTANT_ARGS
        0x1022 => uint(1_u32), // LOCAL_MEM_TYPE: of its own
        0x1023 => word(device.shared_bytes),
        0x1024 => uint(device.ecc),
        0x1049 => word(1_u64 << 20), // PRINTF_BUFFER_SIZE
        _ => return None,
    })
}

fn image_limits(device: &Device, name: u32) -> Option<Vec<u8>> {
    let largest = |shape: images::Shape| shape.largest(device);
    Some(match name {
        0x100e => uint(128_u32), // MAX_READ_IMAGE_ARGS
        0x100f => uint(8_u32),   // MAX_WRITE_IMAGE_ARGS
        0x1011 => word(largest(images::Shape::Plane)[0]),
        0x1012 => word(largest(images::Shape::Plane)[1]),
        0x1013..=0x1015 => word(largest(images::Shape::Volume)[0]),
        0x1016 => uint(has_images(device)), // IMAGE_SUPPORT
        0x1018 => uint(16_u32),             // MAX_SAMPLERS
        0x1040 => word(largest(images::Shape::Buffer)[0]),
        0x1041 => word(largest(images::Shape::Planes)[2]),
        _ => return None,
    })
}

/// Those of `cl_nv_device_attribute_query`, from CUDA's of the same meaning.
fn nvidia_attributes(device: &Device, name: u32) -> Option<Vec<u8>> {
    let number = match name {
        _ if device.is_radeon() => return None,
        0x4000 => 75, // COMPUTE_CAPABILITY_MAJOR
        0x4001 => 76, // COMPUTE_CAPABILITY_MINOR
        0x4002 => 12, // REGISTERS_PER_BLOCK
        0x4003 => 10, // WARP_SIZE
        0x4004 => 15, // GPU_OVERLAP
        0x4005 => 17, // KERNEL_EXEC_TIMEOUT
        0x4006 => 18, // INTEGRATED_MEMORY
        0x4007 => 40, // ATTRIBUTE_ASYNC_ENGINE_COUNT
        0x4008 => 33, // PCI_BUS_ID
        0x4009 => 34, // PCI_SLOT_ID
        0x400a => 50, // PCI_DOMAIN_ID
        _ => return None,
    };
    Some(uint(attribute(device, number) as u32))
}

//! How many blocks fit on an SM: the rules of NVIDIA's occupancy calculator.

use super::Device;
use super::parameters::Granularity;
use fermisim_warp::WARP_SIZE;
use serde::Serialize;

/// What a block asks of an SM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockResources {
    /// Threads in the block.
    pub threads: u32,
    /// Registers for each thread.
    pub registers: u32,
    /// All its shared memory: static, dynamic and, on cc 1.x, the kernel's parameters.
    pub shared_bytes: u32,
}

impl BlockResources {
    /// A block of `threads` threads that each use `registers` registers.
    pub fn new(threads: u32, registers: u32, shared_bytes: u32) -> Self {
        Self { threads, registers, shared_bytes }
    }
}

/// A resource of which an SM has too little for one more block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Limiter {
    /// Slots for warps.
    Warps,
    /// Slots for blocks.
    Blocks,
    /// The register file.
    Registers,
    /// Shared memory.
    Shared,
}

/// How full a launch keeps an SM.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Occupancy {
    /// Zero if the block cannot launch.
    pub blocks_per_sm: u32,
    /// The warps of those blocks.
    pub warps_per_sm: u32,
    /// Those warps as a share of the most that an SM holds, from 0 to 1.
    pub occupancy: f64,
    /// Every resource that rules out one more block.
    pub limited_by: Vec<Limiter>,
    /// Registers that a block takes, after rounding.
    pub registers_per_block: u64,
    /// Shared bytes that a block takes, after rounding.
    pub shared_bytes_per_block: u64,
    /// Why the block cannot launch, if it cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// How many of these blocks an SM of `device` holds at once, and why no more.
pub fn occupancy(device: &Device, block: BlockResources) -> Occupancy {
    let BlockResources { threads, registers, shared_bytes } = block;
    let warps = u64::from(threads.div_ceil(WARP_SIZE as u32));
    // A Radeon hands out whole wavefronts, and registers of four words.
    let (warps, taken_registers) = match device.is_radeon() {
        true => (warps.next_multiple_of(2), u64::from(registers).next_multiple_of(4)),
        false => (warps, registers.into()),
    };
    let (register_file, warp_registers) =
        (u64::from(device.registers), WARP_SIZE as u64 * taken_registers);
    let unit = u64::from(device.register_unit)
        << u32::from(device.coarse_register_counts.contains(&registers));
    let (registers_per_block, by_registers) = match device.register_granularity {
        Granularity::Block => {
            let taken = warps
                .next_multiple_of(2)
                .saturating_mul(warp_registers)
                .div_ceil(unit)
                .saturating_mul(unit);
            (taken, register_file.checked_div(taken))
        }
        Granularity::Warp => {
            let taken = warp_registers.next_multiple_of(unit);
            (
                taken.saturating_mul(warps),
                register_file.checked_div(taken).and_then(|held| (held & !1).checked_div(warps)),
            )
        }
    };
    let shared_bytes_per_block =
        u64::from(shared_bytes).next_multiple_of(device.shared_unit.into());

    let by_warps = match threads {
        1.. if threads <= device.max_block_threads => u64::from(device.max_warps) / warps,
        _ => 0,
    };
    let limits = [
        (Limiter::Warps, Some(by_warps)),
        (Limiter::Blocks, Some(device.max_blocks.into())),
        (
            Limiter::Registers,
            if registers > device.max_thread_registers { Some(0) } else { by_registers },
        ),
        (Limiter::Shared, u64::from(device.shared_bytes).checked_div(shared_bytes_per_block)),
    ];
    let blocks = limits.iter().filter_map(|(_, limit)| *limit).min().unwrap_or(0);
    let limited_by: Vec<Limiter> =
        limits.iter().filter(|(_, limit)| *limit == Some(blocks)).map(|limit| limit.0).collect();

    let reason = (blocks == 0).then(|| match limited_by[0] {
        Limiter::Warps => {
            format!("a block has 1 to {} threads, not {threads}", device.max_block_threads.min(WARP_SIZE as u32 * device.max_warps))
        }
        Limiter::Registers if registers > device.max_thread_registers => {
            format!("a thread has at most {} registers, not {registers}", device.max_thread_registers)
        }
        Limiter::Registers => format!(
            "{threads} threads of {registers} registers, allocated for an even number of warps, do not fit an SM's {register_file}"
        ),
        _ => format!("a block needs {shared_bytes_per_block} bytes of shared memory, and an SM has {}", device.shared_bytes),
    });
    Occupancy {
        blocks_per_sm: blocks as u32,
        warps_per_sm: (blocks * warps) as u32,
        occupancy: (blocks * warps) as f64 / f64::from(device.max_warps),
        limited_by,
        registers_per_block,
        shared_bytes_per_block,
        reason,
    }
}

/// The most registers a thread, up to `wanted`, with which a block of `threads` fits in an SM.
pub fn registers_that_fit(device: &Device, threads: u32, wanted: u32) -> Option<u32> {
    let fit = |registers: u32| occupancy(device, BlockResources::new(threads, registers, 0));
    (1..=wanted).rev().find(|&registers| fit(registers).blocks_per_sm > 0)
}

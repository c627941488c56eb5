//! The table of a device's parameters: name, type, range and meaning.

use super::value::{Setting, named_choices};
use crate::base::{Error, Result};
use crate::policy::{DramScheduler, Policy, Replacement, WarpScheduler};
use fermisim_isa::{ComputeCapability, did_you_mean};
use toml::Value;

named_choices! {
    /// What runs the threads: NVIDIA's SM, or the SIMD engine of a generation of Radeons.
    Core { Sm = "sm", R700 = "r700", Evergreen = "evergreen" }
    /// What registers are handed out to.
    Granularity { Block = "block", Warp = "warp" }
    /// How many words one pass of shared memory can hand to several lanes.
    Broadcast { OneWord = "one-word", AnyWords = "any-words" }
    /// How a warp's addresses become memory transactions.
    Coalescing { InOrder = "in-order", Segments = "segments", Lines = "lines" }
    /// How a line's number within a partition gives its bank of DRAM.
    DramMapping { Rows = "rows", HashedRows = "hashed-rows", Lines = "lines" }
    /// How a line's number gives its set in a cache.
    CacheIndex { Linear = "linear", Xor = "xor", Fermi = "fermi", Hash = "hash" }
}

macro_rules! parameters {
    ($(#[doc = $meaning:literal] $key:ident: $ty:ty $(= $range:expr)?,)*) => {
        /// Every parameter as a typed field.
        #[derive(Clone, Debug, Default, PartialEq)]
        pub struct Parameters {
            $(#[doc = $meaning] pub $key: $ty,)*
        }

        impl Parameters {
            pub(super) const KEYS: &[&str] = &[$(stringify!($key)),*];

            pub(super) fn values(&self) -> Vec<(&'static str, Value, &'static str)> {
                vec![$((stringify!($key), self.$key.to_toml(), $meaning.trim())),*]
            }

            pub(super) fn assign(&mut self, key: &str, value: &Value) -> Result<()> {
                let invalid = |expected: String| {
                    Error::input(format!("`{key}` cannot be {value}")).help(format!("it must be {expected}"))
                };
                match key {
                    $(stringify!($key) => {
                        let parsed = <$ty>::from_toml(value).map_err(invalid)?;
                        $(if !$range.contains(&parsed) {
                            return Err(invalid(format!("from {} to {}", $range.start(), $range.end())));
                        })?
                        self.$key = parsed;
                    })*
                    _ => {
                        return Err(Error::input(format!("devices have no parameter `{key}`"))
                            .help(did_you_mean(key.rsplit('.').next().unwrap_or(key), Self::KEYS))
                            .hint("`fermisim devices gtx480` lists them all"));
                    }
                }
                Ok(())
            }
        }
    };
}

parameters! {
    /// Short name
    name: String,
    /// Name as sold
    title: String,
    /// Chip
    chip: String,
    /// Compute capability: decides features and arithmetic
    cc: ComputeCapability,
    /// NVIDIA's "sm", or a Radeon's SIMD engine: "r700" or "evergreen"
    core: Core,
    /// Streaming multiprocessors, or SIMD engines
    sms: u32 = 1..=256,
    /// Shader clock
    shader_mhz: f64 = 1.0..=100_000.0,
    /// Memory bus width; each 64 bits are a partition, or on Evergreen each 32
    bus_bits: u32 = 64..=8192,
    /// Peak DRAM bandwidth
    bandwidth_gbs: f64 = 0.1..=100_000.0,
    /// Device memory
    memory_mib: u32 = 1..=1_048_576,
    /// 32-bit registers in an SM
    registers: u32 = 256..=1_048_576,
    /// Warps that an SM holds
    max_warps: u32 = 1..=64,
    /// Blocks that an SM holds
    max_blocks: u32 = 1..=64,
    /// Threads in a block
    max_block_threads: u32 = 32..=2048,
    /// Registers for a thread
    max_thread_registers: u32 = 8..=255,
    /// Whether registers are handed to a "block" or a "warp"
    register_granularity: Granularity,
    /// Registers are handed out in multiples of this
    register_unit: u32 = 1..=4096,
    /// Register counts at which that unit doubles
    coarse_register_counts: Vec<u32>,
    /// Shared memory in an SM
    shared_bytes: u32 = 0..=1_048_576,
    /// Shared bytes are handed out in multiples of this
    shared_unit: u32 = 1..=4096,
    /// Blocks in each dimension of a grid
    max_grid_extent: u32 = 1..=2_147_483_647,
    /// Dimensions of a grid
    grid_dimensions: u32 = 1..=3,
    /// Local memory for a thread
    local_bytes: u32 = 0..=524_288,
    /// Bytes of kernel parameters
    parameter_bytes: u32 = 0..=65_536,
    /// Stack for a thread's recursive and indirect calls
    stack_bytes: u32 = 0..=524_288,
    /// Warp schedulers in an SM
    schedulers: u32 = 1..=4,
    /// Which ready warp a scheduler picks: "round-robin", "greedy-then-oldest", "two-level" or "ccws"
    scheduler: Policy<dyn WarpScheduler>,
    /// Warps of an SM that may issue, the oldest first; 0 for no limit
    warp_limit: u32 = 0..=64,
    /// With "two-level": a scheduler's warps in each fetch group
    two_level_warps: u32 = 1..=64,
    /// With "ccws": evicted lines that are remembered for each warp
    ccws_victim_tags: u32 = 1..=1024,
    /// With "ccws": the score of a warp that has lost no locality
    ccws_base_score: u32 = 1..=100_000,
    /// With "ccws": how strongly lost locality throttles other warps' loads
    ccws_throttle: f64 = 0.0..=1000.0,
    /// Whether a scheduler issues two independent instructions of a warp at once
    dual_issue: bool,
    /// Whether branches, barriers and memory instructions take the SPs' time too
    sp_issues_all: bool,
    /// Fewest cycles between a warp's issues
    warp_issue_cycles: u32 = 2..=1000,
    /// Float and simple integer operations a cycle in an SM
    sp_lanes: u32 = 1..=256,
    /// Integer multiplies, shifts, comparisons and conversions a cycle
    integer_lanes: u32 = 1..=256,
    /// Special functions a cycle
    sfu_lanes: u32 = 1..=256,
    /// Float multiplies a cycle that the SFUs can add
    sfu_multiply_lanes: u32 = 0..=256,
    /// Double operations a cycle
    double_lanes: u32 = 1..=256,
    /// Whether a double operation takes every scheduler's slot
    double_blocks_issue: bool,
    /// Cycles until an SP's result can be used
    sp_latency: u32 = 1..=100_000,
    /// Cycles until an SFU's result can be used
    sfu_latency: u32 = 1..=100_000,
    /// Cycles until a double result can be used
    double_latency: u32 = 1..=100_000,
    /// Cycles from a taken branch to the warp's next instruction
    branch_latency: u32 = 1..=100_000,
    /// On a Radeon: cycles from the end of a wavefront's clause to the start of its next
    clause_switch_cycles: u32 = 0..=100_000,
    /// On a Radeon: cycles that a SIMD takes to export a wavefront's store, however wide
    export_cycles: u32 = 0..=100_000,
    /// Cycles from a barrier's last arrival to its release
    barrier_latency: u32 = 1..=100_000,
    /// Cycles from a block's end to its successor's start
    block_launch_cycles: u32 = 2..=100_000,
    /// Shared-memory banks: 16 serve half a warp at a time, 32 a whole one
    shared_banks: u32 = 16..=32,
    /// Whether a pass broadcasts "one-word" or "any-words"
    shared_broadcast: Broadcast,
    /// Cycles for a shared load with no conflict
    shared_latency: u32 = 1..=100_000,
    /// Cycles that each further pass of a bank conflict costs its warp
    shared_replay_cycles: u32 = 0..=100_000,
    /// Cycles for each round of a shared atomic's lock and retry
    shared_atomic_cycles: u32 = 1..=100_000,
    /// First level of the constant cache
    constant_l1_bytes: u32 = 0..=65_536,
    /// Second level of the constant cache
    constant_l2_bytes: u32 = 0..=65_536,
    /// Third level of the constant cache
    constant_l3_bytes: u32 = 0..=65_536,
    /// Cycles that a first-level hit adds to an SP's latency
    constant_l1_latency: u32 = 0..=100_000,
    /// Cycles that a second-level hit adds
    constant_l2_latency: u32 = 0..=100_000,
    /// Cycles that a third-level hit adds
    constant_l3_latency: u32 = 0..=100_000,
    /// Cycles that a constant from DRAM adds
    constant_miss_latency: u32 = 0..=100_000,
    /// Coalescing rule: "in-order" (1.0, 1.1), "segments" (1.2, 1.3) or "lines" (2.x)
    coalescing: Coalescing,
    /// L1 cache in an SM; a launch that prefers L1 swaps this with `shared_bytes`
    l1_bytes: u32 = 0..=1_048_576,
    /// Lines in a set of an L1 of `l1_bytes`; all its lines, or more, make it fully associative
    l1_ways: u32 = 1..=131_072,
    /// How an address gives its set in L1: "linear", "xor", "fermi" or "hash"
    l1_index: CacheIndex,
    /// Which line leaves a set of L1: "lru", "fifo", "random" or "srrip"
    l1_replacement: Policy<dyn Replacement>,
    /// Reads and atomics that an SM can have under way, with or without an L1
    l1_mshrs: u32 = 1..=4096,
    /// Cycles for an L1 hit
    l1_latency: u32 = 1..=100_000,
    /// L2 cache in each memory partition
    l2_partition_bytes: u32 = 0..=16_777_216,
    /// Lines in a set of L2; all of a partition's, or more, make it fully associative
    l2_ways: u32 = 1..=131_072,
    /// How an address gives its set in L2: "linear", "xor", "fermi" or "hash"
    l2_index: CacheIndex,
    /// Which line leaves a set of L2: "lru", "fifo", "random" or "srrip"
    l2_replacement: Policy<dyn Replacement>,
    /// Reads of DRAM that a partition can have under way, with or without an L2
    l2_mshrs: u32 = 1..=4096,
    /// Cycles for an L2 hit
    l2_latency: u32 = 2..=100_000,
    /// Bytes a cycle that a partition's L2 serves
    l2_bytes_per_cycle: u32 = 1..=4096,
    /// Share of L2's lines that may be dirty; beyond it the oldest is written back
    l2_dirty_share: f64 = 0.0..=1.0,
    /// Writes that an SM can have under way
    write_buffers: u32 = 1..=4096,
    /// Cycles that the crossbar adds each way, beyond the latencies of L2 and DRAM
    crossbar_latency: u32 = 0..=100_000,
    /// The crossbar's width at an SM: bytes a cycle each way
    sm_bytes_per_cycle: u32 = 1..=4096,
    /// Bytes that one entry of a TLB maps
    tlb_page_bytes: u32 = 128..=1_073_741_824,
    /// Entries in the first-level TLB
    tlb_l1_pages: u32 = 2..=4096,
    /// Entries in the second-level TLB
    tlb_l2_pages: u32 = 2..=4096,
    /// Cycles that a miss in the first-level TLB adds
    tlb_l1_miss_cycles: u32 = 0..=100_000,
    /// Cycles that a miss in both adds
    tlb_l2_miss_cycles: u32 = 0..=100_000,
    /// The crossbar's width into a partition: bytes of writes a cycle
    write_bytes_per_cycle: f64 = 0.01..=4096.0,
    /// Bytes that each write takes there beside its sectors
    write_header_bytes: u32 = 0..=4096,
    /// Cycles' worth of writes that can wait there without holding up their cluster
    write_queue_cycles: u32 = 0..=1_000_000,
    /// Cycles' worth of any work that can wait in a partition without holding up a cluster
    partition_queue_cycles: u32 = 0..=1_000_000,
    /// SMs in a cluster, which share a texture unit and a queue to the crossbar
    cluster_sms: u32 = 1..=256,
    /// Cycles for a load from an open row of idle DRAM
    dram_latency: u32 = 2..=100_000,
    /// Share of the peak bandwidth that is left after refresh and training
    dram_efficiency: f64 = 0.01..=1.0,
    /// Whether DRAM has check bits, which correct flipped bits and take bandwidth and capacity
    ecc: bool,
    /// Bursts of check bits that a DRAM channel keeps, for neighbouring lines to share
    ecc_buffers: u32 = 1..=1024,
    /// Requests that can wait at a DRAM channel
    dram_queue: u32 = 1..=120,
    /// Which request a DRAM channel serves next: "fr-fcfs" or "fifo"
    dram_scheduler: Policy<dyn DramScheduler>,
    /// DRAM banks in a partition
    dram_banks: u32 = 1..=256,
    /// Bytes in a DRAM row
    dram_row_bytes: u32 = 128..=65_536,
    /// What moves on to the next bank: "rows", "hashed-rows" or "lines"
    dram_mapping: DramMapping,
    /// Nanoseconds between the rows that one bank opens (tRC)
    dram_row_ns: f64 = 0.0..=10_000.0,
    /// Nanoseconds between the rows that any two banks open (tRRD)
    dram_row_to_row_ns: f64 = 0.0..=10_000.0,
    /// Nanoseconds to open a row (tRCD)
    dram_activate_ns: f64 = 0.0..=10_000.0,
    /// Nanoseconds to close a row (tRP)
    dram_precharge_ns: f64 = 0.0..=10_000.0,
    /// Nanoseconds from the end of a write until its row may close (tWR)
    dram_write_recovery_ns: f64 = 0.0..=10_000.0,
    /// Nanoseconds for which the bus is idle between a read and a write, either way round
    dram_turnaround_ns: f64 = 0.0..=10_000.0,
    /// Nanoseconds after which a row that nothing uses is closed
    dram_idle_row_ns: f64 = 0.0..=1_000_000_000.0,
    /// Consecutive bytes that lie in one partition
    partition_bytes: u32 = 128..=65_536,
    /// Whether addresses are hashed across partitions
    partition_hash: bool,
    /// Cycles that a partition spends on each lane of a global atomic
    atomic_cycles: u32 = 0..=100_000,
    /// Cycles between global atomics on one word
    atomic_conflict_cycles: u32 = 0..=100_000,
    /// Point or bilinear samples a cycle for each SM of a cluster; a trilinear one counts twice
    texture_rate: f64 = 0.01..=256.0,
    /// Texture cache in an SM
    texture_cache_bytes: u32 = 0..=1_048_576,
    /// Bytes a cycle that the texture cache serves, for each SM of a cluster
    texture_bytes_per_cycle: u32 = 1..=4096,
    /// Bytes a cycle, likewise, at which misses fill it; it serves nothing meanwhile
    texture_fill_bytes_per_cycle: u32 = 1..=4096,
    /// Cycles for a fetch that hits in it
    texture_latency: u32 = 1..=100_000,
    /// Reads that an SM's fetches can have under way
    texture_mshrs: u32 = 1..=4096,
    /// Second texture cache in each partition; with none, fetches go the way of loads
    texture_l2_partition_bytes: u32 = 0..=16_777_216,
    /// Cycles for a fetch that hits in the second texture cache
    texture_l2_latency: u32 = 2..=100_000,
    /// Cycles that a fetch from L2 or DRAM takes longer than a load
    texture_miss_cycles: u32 = 0..=100_000,
    /// Texels in a 1D texture in linear memory
    texture_max_linear: u32 = 1..=2_147_483_647,
    /// Texels in a 1D texture in an array
    texture_max_1d: u32 = 1..=16_777_216,
    /// Width of a 2D texture
    texture_max_width: u32 = 1..=16_777_216,
    /// Height of a 2D texture
    texture_max_height: u32 = 1..=16_777_216,
    /// Each extent of a 3D texture
    texture_max_3d: u32 = 1..=65_536,
    /// Width and height of a layered texture or a cubemap
    texture_max_layered: u32 = 1..=65_536,
    /// Layers in a layered texture
    texture_max_layers: u32 = 1..=65_536,
    /// Copy engines; with none, copies and kernels take turns
    copy_engines: u32 = 0..=2,
    /// Kernels that can run at once
    concurrent_kernels: u32 = 1..=64,
    /// Copy rate to and from pinned host memory
    pcie_gbs: f64 = 0.001..=100_000.0,
    /// Copy rate to and from pageable host memory
    pageable_gbs: f64 = 0.001..=100_000.0,
    /// Share of its rate that a copy keeps while another runs the other way
    pcie_duplex: f64 = 0.01..=1.0,
    /// Fixed cost of a copy
    pcie_latency_us: f64 = 0.0..=1_000_000.0,
    /// From a launch call to the kernel's start on an idle device
    launch_latency_us: f64 = 0.0..=1_000_000.0,
    /// From the end of what a kernel waits for to its start
    kernel_gap_us: f64 = 0.0..=1_000_000.0,
    /// Host time to issue a copy or a launch
    host_call_us: f64 = 0.0..=1_000_000.0,
    /// Whether lanes can shuffle, as from cc 3.0. No real board has this, or any that follow
    shuffles: bool,
    /// Whether CUDA source has `__ldg`, as from cc 3.5
    read_only_loads: bool,
    /// Whether 64-bit atomics do logic, minimum and maximum, as from cc 3.5
    wide_atomic_logic: bool,
    /// Whether it computes in half precision, as from cc 5.3
    half_precision: bool,
    /// Whether atomics add doubles, as from cc 6.0
    double_atomics: bool,
    /// Whether a cooperative launch can have a barrier of its whole grid, as from cc 6.0
    grid_barriers: bool,
    /// Whether lanes can find those with the same value, as from cc 7.0
    warp_match: bool,
    /// Whether a block that lacks registers spills until it fits; later chips have twice as many
    spills_to_fit: bool,
    /// Whether kernels in streams of higher priority go first, as from cc 3.5
    stream_priorities: bool,
    /// Whether a stream can call a function of the host
    stream_callbacks: bool,
    /// Whether work can be captured in a graph, and launched as one
    graphs: bool,
    /// What `kernel_gap_us` is within a graph
    graph_gap_us: f64 = 0.0..=1_000_000.0,
    /// Whether there is managed memory, whose pages migrate on demand, as from cc 6.0
    managed_memory: bool,
    /// Bytes of managed memory that migrate together
    managed_page_bytes: u32 = 65_536..=1_073_741_824,
    /// Time to handle the fault on such a page, before it crosses the bus
    managed_fault_us: f64 = 0.0..=1_000_000.0,
}

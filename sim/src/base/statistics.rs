//! What is counted while a kernel runs.

use fermisim_warp::LaneMask;
use std::ops::{Index, IndexMut};

macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$meaning])* $variant,)+
        }

        impl $name {
            pub const NAMES: &[&str] = &[$($text),+];
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }
    };
}

named! {
    /// Why a scheduler issued nothing: what the warp that it issued next was waiting for.
    Stall {
        Dependency = "dependency",
        Branch = "branch",
        Barrier = "barrier",
        SharedMemory = "shared_memory",
        ConstantMemory = "constant_memory",
        LocalMemory = "local_memory",
        GlobalMemory = "global_memory",
        Atomic = "atomic",
        ArithmeticBusy = "arithmetic_busy",
        LoadStoreBusy = "load_store_busy",
        MemoryQueueFull = "memory_queue_full",
        BlockLaunch = "block_launch",
        Texture = "texture",
        Throttled = "throttled",
        /// This and the next are a Radeon's.
        EmptySlots = "empty_slots",
        ClauseSwitch = "clause_switch",
    }
}

impl Stall {
    /// The waits for loads and stores beyond the SM.
    pub const OFF_CHIP: [Self; 4] =
        [Self::MemoryQueueFull, Self::GlobalMemory, Self::LocalMemory, Self::Texture];
}

named! {
    Counter {
        Blocks = "blocks",
        WarpInstructions = "warp_instructions",
        ThreadInstructions = "thread_instructions",
        /// Instructions whose guard says nothing of how full a warp is, and their lanes that passed it.
        Choices = "choices",
        ChoiceLanes = "choice_lanes",
        Branches = "branches",
        DivergentBranches = "divergent_branches",
        Barriers = "barriers",
        /// This and all that follow are counted only in timed runs.
        DualIssued = "dual_issued",
        SharedLoads = "shared_loads",
        SharedStores = "shared_stores",
        SharedAtomics = "shared_atomics",
        SharedBankConflicts = "shared_bank_conflicts",
        SharedAtomicRetries = "shared_atomic_retries",
        ConstantLoads = "constant_loads",
        ConstantMisses = "constant_misses",
        LocalLoads = "local_loads",
        LocalStores = "local_stores",
        GlobalLoads = "global_loads",
        GlobalStores = "global_stores",
        GlobalAtomics = "global_atomics",
        GlobalLoadTransactions = "global_load_transactions",
        GlobalStoreTransactions = "global_store_transactions",
        GlobalAtomicTransactions = "global_atomic_transactions",
        GlobalBytesRequested = "global_bytes_requested",
        GlobalBytesMoved = "global_bytes_moved",
        L1Hits = "l1_hits",
        L1Misses = "l1_misses",
        L2Hits = "l2_hits",
        L2Misses = "l2_misses",
        TextureFetches = "texture_fetches",
        TextureHits = "texture_hits",
        TextureMisses = "texture_misses",
        TextureL2Hits = "texture_l2_hits",
        TextureL2Misses = "texture_l2_misses",
        DramReadBytes = "dram_read_bytes",
        DramWriteBytes = "dram_write_bytes",
        DramRowHits = "dram_row_hits",
        DramRowMisses = "dram_row_misses",
        MemoryRequests = "memory_requests",
        MemoryRequestCycles = "memory_request_cycles",
        AtomicQueueCycles = "atomic_queue_cycles",
        /// These are a Radeon's, and count for whole wavefronts.
        Bundles = "bundles",
        AluClauses = "alu_clauses",
        FetchClauses = "fetch_clauses",
    }
}

#[derive(Clone)]
pub struct Counters(pub [u64; Counter::NAMES.len()]);

impl Default for Counters {
    fn default() -> Self {
        Self([0; Counter::NAMES.len()])
    }
}

impl Index<Counter> for Counters {
    type Output = u64;

    fn index(&self, counter: Counter) -> &u64 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Counters {
    #[inline(always)]
    fn index_mut(&mut self, counter: Counter) -> &mut u64 {
        &mut self.0[counter as usize]
    }
}

/// The number of reasons, rounded up so that an index needs no check.
pub const STALL_COLUMNS: usize = Stall::NAMES.len().next_power_of_two();
pub type StallSlots = [u64; STALL_COLUMNS];

/// How often something ran, and on how many lanes in all.
#[derive(Clone, Copy, Default)]
pub struct Count {
    pub warps: u64,
    pub lanes: u64,
}

impl Count {
    #[inline(always)]
    pub fn note(&mut self, lanes: LaneMask) {
        self.add(Self { warps: 1, lanes: lanes.lanes().into() });
    }

    pub(crate) fn take_back(&mut self, lanes: LaneMask) {
        self.warps -= 1;
        self.lanes -= u64::from(lanes.lanes());
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, other: Self) {
        self.warps += other.warps;
        self.lanes += other.lanes;
    }
}

/// What is counted for one operation.
#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub issued: Count,
    /// The private runs that followed it, and the shared runs that began with it. A run is counted
    /// once, here, and passed on to its operations when the launch ends.
    pub(crate) private_runs: Count,
    pub(crate) shared_runs: u64,
    pub(crate) untimed_shared_runs: u64,
    /// Its turns in the load/store unit: passes of the banks, transactions or constants.
    pub passes: u64,
    /// The passes that bank conflicts added. For a branch or an exit, the times that it split a warp.
    pub conflicts: u64,
    /// Further rounds of a shared atomic.
    pub retries: u64,
    /// Bytes that its lanes named, and that it moved between the SM and memory.
    pub bytes_named: u64,
    pub bytes_sent: u64,
}

impl Tally {
    /// Counts the shared run that begins with this operation.
    #[inline(always)]
    pub(crate) fn note_shared_run(&mut self, is_timed: bool) {
        if is_timed {
            self.shared_runs += 1;
        } else {
            self.untimed_shared_runs += 1;
        }
    }

    /// What only timing counts of an access.
    pub(crate) fn costs(&mut self) -> [&mut u64; 5] {
        [
            &mut self.passes,
            &mut self.conflicts,
            &mut self.retries,
            &mut self.bytes_named,
            &mut self.bytes_sent,
        ]
    }

    fn absorb(&mut self, other: &Self) {
        self.issued.add(other.issued);
        self.private_runs.add(other.private_runs);
        self.shared_runs += other.shared_runs;
        self.untimed_shared_runs += other.untimed_shared_runs;
        self.passes += other.passes;
        self.conflicts += other.conflicts;
        self.retries += other.retries;
        self.bytes_named += other.bytes_named;
        self.bytes_sent += other.bytes_sent;
    }
}

/// What has been seen of an operation's accesses by looking at a few, while they were not timed.
#[derive(Clone, Copy, Default)]
pub struct Probe {
    pub lanes: u64,
    pub passes: u64,
}

impl Probe {
    pub fn note(&mut self, lanes: LaneMask, passes: u32) {
        self.lanes += u64::from(lanes.lanes());
        self.passes += u64::from(passes);
    }
}

/// The counts of a launch on one SM, or a sum of those.
#[derive(Clone, Default)]
pub struct Statistics {
    pub counters: Counters,
    /// The counts of each operation.
    pub tallies: Vec<Tally>,
    /// Lost issue slots, by operation and reason.
    pub stalls: Vec<StallSlots>,
    pub peak_blocks: u32,
    /// For each operation, if the run is sampled.
    pub(crate) probes: Vec<Probe>,
}

impl Statistics {
    pub(crate) fn new(operations: usize) -> Self {
        Self {
            tallies: vec![Tally::default(); operations],
            stalls: vec![StallSlots::default(); operations],
            ..Self::default()
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        add_each(&mut self.counters.0, &other.counters.0);
        self.tallies.iter_mut().zip(&other.tallies).for_each(|(sum, part)| sum.absorb(part));
        self.stalls.iter_mut().zip(&other.stalls).for_each(|(sum, part)| add_each(sum, part));
        self.peak_blocks = self.peak_blocks.max(other.peak_blocks);
        self.probes.resize(self.probes.len().max(other.probes.len()), Probe::default());
        for (sum, part) in self.probes.iter_mut().zip(&other.probes) {
            (sum.lanes, sum.passes) = (sum.lanes + part.lanes, sum.passes + part.passes);
        }
    }

    /// What has been counted since the `earlier` counts of the same launch.
    pub(crate) fn since(&self, earlier: &Self) -> Self {
        let (mut new, take) =
            (self.clone(), |all: &mut u64, old: u64| *all = all.saturating_sub(old));
        new.counters.0.iter_mut().zip(earlier.counters.0).for_each(|(all, old)| take(all, old));
        for (all, mut old) in new.tallies.iter_mut().zip(earlier.tallies.iter().copied()) {
            take(&mut all.issued.warps, old.issued.warps);
            take(&mut all.issued.lanes, old.issued.lanes);
            all.costs().into_iter().zip(old.costs()).for_each(|(all, old)| take(all, *old));
        }
        let old_stalls = earlier.stalls.iter().flatten();
        new.stalls.iter_mut().flatten().zip(old_stalls).for_each(|(all, &old)| take(all, old));
        for (all, old) in new.probes.iter_mut().zip(&earlier.probes) {
            take(&mut all.lanes, old.lanes);
            take(&mut all.passes, old.passes);
        }
        new
    }

    /// The slots lost to each reason, over all operations.
    pub fn lost_slots(&self) -> StallSlots {
        let mut lost = StallSlots::default();
        self.stalls.iter().for_each(|at_operation| add_each(&mut lost, at_operation));
        lost
    }
}

/// Adds each of `parts` to the sum at its index.
pub fn add_each(sums: &mut [u64], parts: &[u64]) {
    sums.iter_mut().zip(parts).for_each(|(sum, part)| *sum += part);
}

//! What a memory instruction costs the SM. This takes a [`Footprint`] through the units that it
//! passes, and computes no value.

mod off_chip;
mod on_chip;
mod radeon;
mod requests;
mod texture;

pub use requests::Requester;

use super::execute::LaneGroup;
use crate::base::{Counters, Cycle, LaunchSlot, Ready, Tally, Transfer, WarpSlot};
use crate::device::{Coalescing, Device};
use crate::kernel::{Grid, MemoryOp};
use crate::memory::{Mailbox, Transaction};
use crate::units::{Banks, ConstantCache, L1Cache, TextureUnit, coalesce};
use fermisim_isa::machine::Space;
use fermisim_warp::Level;
use std::sync::Arc;

/// Cycles for which a transaction, or a read of the constant cache, holds the load/store unit.
pub const TRANSACTION_CYCLES: Cycle = 2;

/// The cost of an instruction, summed over its groups of lanes.
#[derive(Default)]
pub struct Cost {
    /// Cycles for which it holds the load/store unit.
    pub busy: Cycle,
    /// Those of them that are passes of shared memory.
    pub passing: Cycle,
    /// When its results are ready, unless it also waits for requests to memory.
    pub results: Ready,
    /// Until when its warp can issue nothing else.
    pub held: Ready,
}

/// The instruction being timed, where it is counted, and what it has cost so far.
pub struct Charge<'a> {
    pub now: Cycle,
    pub warp: WarpSlot,
    pub launch: LaunchSlot,
    pub counters: &'a mut Counters,
    pub tally: &'a mut Tally,
    pub mailbox: &'a mut Mailbox,
    pub cost: Cost,
}

/// The units behind the load/store instructions.
pub struct MemoryPipeline {
    sm: u32,
    device: Arc<Device>,
    level: Level,
    pub banks: Banks,
    constant_cache: ConstantCache,
    pub l1: L1Cache,
    pub texture_unit: TextureUnit,
    pub requester: Requester,
    /// What the coalescer has made of the group being timed.
    pub transactions: Vec<Transaction>,
}

impl MemoryPipeline {
    pub fn new(sm: u32, device: &Arc<Device>, level: Level) -> Self {
        Self {
            sm,
            device: Arc::clone(device),
            level,
            banks: Banks::new(device),
            constant_cache: ConstantCache::new(device),
            l1: L1Cache::new(device, 0),
            texture_unit: TextureUnit::new(device),
            requester: Requester::new(sm, device),
            transactions: Vec::new(),
        }
    }

    /// None of the caches is coherent. So a launch finds them empty unless others are running, and
    /// one that fetches texels always finds the texture cache empty.
    pub fn begin_launch(&mut self, grid: &Grid, sm_is_empty: bool) {
        if sm_is_empty {
            self.l1 = L1Cache::new(&self.device, grid.l1_bytes);
            self.constant_cache.clear();
        }
        if grid.code.reads_texels {
            self.texture_unit.cache.clear();
        }
    }

    /// The passes of the banks, with an atomic's retries, or the transactions that `group` would
    /// take. Nothing is timed.
    pub fn passes(&mut self, op: &MemoryOp, group: &LaneGroup) -> u32 {
        let pattern = &group.pattern;
        match (group.space, op.transfer) {
            (Space::Shared, Transfer::Atomic(_)) => {
                let (passes, most_on_a_word) = self.banks.atomic_passes(pattern);
                passes.needed + most_on_a_word - 1
            }
            (Space::Shared, transfer) => {
                self.banks.passes(pattern, transfer == Transfer::Load).needed
            }
            (Space::Global, transfer) => {
                let is_atomic = matches!(transfer, Transfer::Atomic(_));
                let rule = if is_atomic { Coalescing::Lines } else { self.device.coalescing };
                coalesce(rule, pattern, group.page, &mut self.transactions);
                self.transactions.len() as u32
            }
            _ => 1,
        }
    }

    /// Times a load, store or atomic that has touched `groups`.
    #[inline(always)]
    pub fn time_access(
        &mut self,
        charge: &mut Charge<'_>,
        grid: &Grid,
        op: &MemoryOp,
        groups: &[LaneGroup],
    ) {
        for &LaneGroup { space, page, ref pattern } in groups {
            let level = self.level;
            match (space, op.transfer) {
                (Space::Shared, _) => level.run(
                    #[inline(always)]
                    || self.time_shared(charge, op, pattern),
                ),
                (Space::Const | Space::Param, _) => self.time_constant(charge, space, pattern),
                (Space::Global, Transfer::Atomic(_)) => level.run(
                    #[inline(always)]
                    || self.time_global_atomic(charge, op, page, pattern),
                ),
                (Space::Global, _) => level.run(
                    #[inline(always)]
                    || self.time_global(charge, op, page, pattern),
                ),
                _ => level.run(
                    #[inline(always)]
                    || self.time_local(charge, grid, op, pattern),
                ),
            }
        }
    }
}

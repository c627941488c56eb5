//! The blocks and warps that live on an SM, with all their values.

use super::fault::{Fault, Problem, Whereabouts};
use crate::base::{BlockSlot, LaunchSlot, PerWarp, Tally, WarpSet, WarpSlot};
use crate::device::Device;
use crate::kernel::Grid;
use crate::memory::DeferredAccesses;
use crate::trace::Tracing;
use crate::units::BarrierState;
use fermisim_isa::machine::{BARRIERS, Barrier, Branch, Reg};
use fermisim_warp::{LaneMask, LocalMemory, ReconvergenceStack, Registers};

#[derive(Default)]
#[repr(C, align(64))]
pub struct Warp {
    pub stack: ReconvergenceStack,
    /// The lanes that passed the guard of the operation that it ran last.
    pub ran: LaneMask,
    /// Whether a deferred load or atomic has yet to bring its value.
    pub awaits_value: bool,
    pub launch: LaunchSlot,
    pub block: BlockSlot,
    /// Its number in its block.
    pub number: u8,
    /// The instructions that it has run, and its `credit`.
    pub progress: u64,
    /// Without timing: the instructions left in its turn, which are below zero if it ran on past the
    /// end, and the allocations that it has written in that.
    pub credit: i64,
    pub written: u64,
    pub registers: Registers,
    pub barrier: Option<BarrierWait>,
    pub local: LocalMemory,
}

/// The barrier instruction at which a warp waits. The warp itself has moved past it.
#[derive(Clone, Copy)]
pub struct BarrierWait {
    pub pc: u32,
    pub kind: Barrier,
    pub lanes: LaneMask,
    pub result: Option<Reg>,
}

impl Warp {
    #[inline(always)]
    pub fn pc(&self) -> u32 {
        self.stack.running.pc
    }

    /// The instructions that it has run.
    pub fn instructions(&self) -> u64 {
        self.progress.wrapping_sub(self.credit as u64)
    }

    #[inline(always)]
    pub fn branch(&mut self, branch: Branch, taken: LaneMask, tally: &mut Tally) {
        tally.conflicts += u64::from(!taken.is_empty() && taken != self.stack.running.lanes);
        self.stack.branch(branch, taken);
    }
}

#[derive(Default)]
pub struct Block {
    /// Its number in the grid, and the same as `%ctaid`.
    pub number: u64,
    pub index: [u32; 3],
    /// All its warps, and those that have not exited. A free slot has none.
    pub warps: WarpSet,
    pub running: WarpSet,
    pub shared: Vec<u8>,
    /// The bytes that rounding adds to `shared`, once a forgiven access has strayed there.
    pub shared_padding: Vec<u8>,
    /// Whether no warp can write to `shared` until all have met at a barrier.
    pub is_read_only: bool,
    pub barriers: [BarrierState; BARRIERS],
}

impl Block {
    /// Makes it block `number` of `grid`, with fresh shared memory.
    #[inline(always)]
    pub fn begin(&mut self, grid: &Grid, number: u64) {
        (self.number, self.index, self.is_read_only) = (number, grid.grid.position(number), false);
        // A trace holds no values.
        if !matches!(grid.tracing, Tracing::Replay(_)) {
            self.shared.clear();
            self.shared.resize(grid.shared_bytes as usize, 0);
            self.shared_padding.clear();
        }
    }
}

pub struct Residents {
    /// The SM's number.
    pub sm: u32,
    pub warps: PerWarp<Warp>,
    pub blocks: Vec<Block>,
    /// The warp slots that blocks hold, and the warps there that have not exited.
    pub occupied: WarpSet,
    pub running: WarpSet,
    pub at_barrier: WarpSet,
    /// The warps that a barrier has let go, until whoever runs them has taken note.
    pub released: WarpSet,
}

impl Residents {
    pub fn new(sm: u32, device: &Device) -> Self {
        Self {
            sm,
            warps: PerWarp::default(),
            blocks: (0..device.max_blocks).map(|_| Block::default()).collect(),
            occupied: WarpSet::NONE,
            running: WarpSet::NONE,
            at_barrier: WarpSet::NONE,
            released: WarpSet::NONE,
        }
    }

    #[inline(always)]
    pub fn block_of(&self, warp: WarpSlot) -> &Block {
        &self.blocks[self.warps[warp].block.index()]
    }

    /// Gives block `number` of `grid` the first slots that are free, and returns its own.
    pub fn start_block(&mut self, grid: &Grid, launch: LaunchSlot, number: u64) -> BlockSlot {
        let free = self.blocks.iter().position(|block| block.warps.is_empty());
        let slot = BlockSlot(free.expect("the distributor counts blocks") as u8);
        let (block, mut warps) = (&mut self.blocks[slot.index()], WarpSet::NONE);
        block.begin(grid, number);
        for (number, free) in (0..grid.warps_per_block() as u8).zip(!self.occupied) {
            let warp = &mut self.warps[free];
            (warp.launch, warp.block, warp.number) = (launch, slot, number);
            (warp.progress, warp.credit) = (0, 0);
            warp.stack.reset(grid.lanes_of(number));
            if !grid.code.compiled.is_listing {
                warp.registers.reserve(grid.code.compiled.registers as usize + 1);
            }
            warp.registers.block_index = block.index;
            warp.registers.thread_indices = grid.thread_indices(number.into());
            warp.local.clear();
            warps.insert(free);
        }
        self.occupied |= warps;
        self.running |= warps;
        (block.warps, block.running) = (warps, warps);
        block.barriers = Default::default();
        slot
    }

    /// Frees the slots of a block whose warps have all ended.
    #[inline(always)]
    pub fn end_block(&mut self, slot: BlockSlot) {
        let block = &mut self.blocks[slot.index()];
        self.running &= !std::mem::take(&mut block.running);
        self.occupied &= !std::mem::take(&mut block.warps);
    }

    /// Writes the values that deferred loads and atomics have brought back to their registers.
    pub fn receive_values(&mut self, deferred: &DeferredAccesses) {
        for &index in &deferred.with_results {
            let access = &deferred.general[index as usize];
            let warp = &mut self.warps[access.warp];
            let registers = &access.into[..access.results.into()];
            for (&number, words) in registers.iter().zip(&deferred.data[access.data as usize..]) {
                warp.registers.word_mut(Reg(number.into())).assign(*words, access.pattern.lanes);
            }
            warp.awaits_value = false;
        }
    }

    #[cold]
    pub fn fault(&self, warp: WarpSlot, lane: usize, problem: Problem) -> Box<Fault> {
        Box::new(Fault { warp, whereabouts: self.whereabouts(warp), lane, problem })
    }

    pub fn whereabouts_of_all(&self, warps: WarpSet) -> Vec<Whereabouts> {
        warps.into_iter().map(|warp| self.whereabouts(warp)).collect()
    }

    pub fn whereabouts(&self, slot: WarpSlot) -> Whereabouts {
        let (warp, block) = (&self.warps[slot], self.block_of(slot));
        let barrier = block.barriers.iter().position(|barrier| barrier.waiting.contains(slot));
        Whereabouts {
            launch: warp.launch,
            block: block.index,
            warp: warp.number,
            pc: warp.barrier.map_or(warp.pc(), |wait| wait.pc),
            barrier: barrier.map(|number| {
                let state = &block.barriers[number];
                (number, state.arrivals, state.warps_needed(block.running))
            }),
        }
    }
}

//! The plain path for running a block for its values alone.
//!
//! Each warp has a turn of so many instructions, which it spends whenever no barrier holds it. So
//! results are the same on every run, and a warp that spins cannot starve the one that it waits for.
//!
//! Stores and atomics reach global memory between an SM's turns. A warp that needs one to have done
//! so ends its own turn early.

use super::core::{Core, Subject};
use super::execute::{Effect, Outcome};
use super::port::Arrival;
use super::probe::probe_if_due;
use crate::base::{BlockSlot, Cycle, Transfer, WarpSet, WarpSlot};
use crate::kernel::{Grid, MemoryOp};
use crate::memory::GlobalMemory;
use fermisim_isa::machine::Caching;
use fermisim_native::Writes;
use fermisim_warp::LaneMask;

/// A block's turn. The clock counts instructions.
pub struct BlockTurn<'a> {
    pub block: BlockSlot,
    pub grid: &'a Grid,
    pub memory: &'a GlobalMemory,
    pub now: Cycle,
    /// New blocks that wait for their first turn, with the same credits as this one. A shortcut may run
    /// some in its slots, and leaves the others here.
    pub successors: &'a [Arrival],
}

/// A warp's part in that.
pub struct WarpTurn<'a> {
    pub subject: Subject<'a>,
    /// It ends at the first jump after this, so that a straight line can be run in one piece.
    pub end: Cycle,
    pub writes: Writes,
}

/// Why a warp has stopped running.
#[derive(PartialEq, Eq)]
pub enum Pause {
    /// It has finished, or waits at a barrier.
    Blocked,
    /// It has had its turn, or must first hear from memory.
    EndOfTurn,
}

/// How far the warps of a block have got with their turns.
#[derive(Default)]
pub struct Round {
    pub done: WarpSet,
    pub writes: Writes,
}

impl Round {
    /// The warps that can go on now.
    #[inline(always)]
    pub fn runnable(&self, core: &Core, block: &BlockTurn<'_>) -> WarpSet {
        core.residents.blocks[block.block.index()].running & !core.residents.at_barrier & !self.done
    }

    /// Runs those of `warps` that have credit left, one after another.
    #[inline(always)]
    pub fn run_each(
        &mut self,
        core: &mut Core,
        block: &mut BlockTurn<'_>,
        warps: WarpSet,
        run_warp: &mut impl FnMut(&mut Core, &mut WarpTurn<'_>) -> Outcome<Pause>,
    ) -> Outcome<()> {
        for slot in warps {
            if core.residents.warps[slot].credit > 0 {
                self.run(core, block, slot, &mut *run_warp)?;
            } else {
                self.done.insert(slot);
            }
        }
        Ok(())
    }

    /// Runs the warp in `slot` until it pauses.
    #[inline(always)]
    pub fn run(
        &mut self,
        core: &mut Core,
        block: &mut BlockTurn<'_>,
        slot: WarpSlot,
        run_warp: impl FnOnce(&mut Core, &mut WarpTurn<'_>) -> Outcome<Pause>,
    ) -> Outcome<()> {
        let warp = &core.residents.warps[slot];
        let subject = Subject { slot, grid: block.grid, memory: block.memory, now: block.now };
        let (end, own) = (block.now.wrapping_add_signed(warp.credit), warp.written);
        let mut turn = WarpTurn { subject, end, writes: Writes { own, ..self.writes } };
        let pause = run_warp(core, &mut turn);
        block.now = turn.subject.now;
        if pause? == Pause::EndOfTurn {
            self.done.insert(slot);
        }
        let warp = &mut core.residents.warps[slot];
        (warp.credit, warp.written) = (end.wrapping_sub(block.now) as i64, turn.writes.own);
        // After a barrier every load must see what the block has written.
        self.writes.volatile |= warp.written;
        if !std::mem::take(&mut core.residents.released).is_empty() {
            self.writes.visible = self.writes.volatile;
        }
        Ok(())
    }
}

/// Runs the block's warps with `run_warp`, each for its credit.
#[inline(always)]
pub fn run_block(
    core: &mut Core,
    block: &mut BlockTurn<'_>,
    mut run_warp: impl FnMut(&mut Core, &mut WarpTurn<'_>) -> Outcome<Pause>,
) -> Outcome<()> {
    let mut round = Round::default();
    loop {
        let runnable = round.runnable(core, block);
        if runnable.is_empty() {
            return Ok(());
        }
        round.run_each(core, block, runnable, &mut run_warp)?;
    }
}

/// Gives a warp its turn, one operation after another.
pub fn run_warp_plainly(core: &mut Core, turn: &mut WarpTurn<'_>) -> Outcome<Pause> {
    loop {
        if let Some(pause) = run_operation(core, turn)? {
            return Ok(pause);
        }
    }
}

/// Runs the warp's next operation, and says whether that makes it pause.
#[inline(always)]
pub fn run_operation(core: &mut Core, turn: &mut WarpTurn<'_>) -> Outcome<Option<Pause>> {
    if !may_go_on(core, turn) {
        return Ok(Some(Pause::EndOfTurn));
    }
    let effect = core.run_next(turn.subject)?;
    pass_operation(core, turn, effect)
}

/// Whether the warp can run its next operation in this turn. If that is an access, it may be probed.
#[inline(always)]
pub fn may_go_on(core: &mut Core, turn: &WarpTurn<'_>) -> bool {
    if awaits_store(core, turn) {
        return false;
    }
    if let Some(op) = next_access(core, turn.subject) {
        probe_if_due(core, turn.subject, op);
    }
    true
}

#[inline(always)]
fn next_access<'a>(core: &Core, subject: Subject<'a>) -> Option<&'a MemoryOp> {
    subject.grid.code.ops[core.residents.warps[subject.slot].pc() as usize].action.access()
}

/// Whether the warp's next operation is a load that might miss a store of this turn.
#[inline(always)]
pub fn awaits_store(core: &mut Core, turn: &WarpTurn<'_>) -> bool {
    let Some(op) = next_access(core, turn.subject) else { return false };
    let Writes { own, visible, volatile } = turn.writes;
    let awaited = own | if op.access.caching == Caching::Volatile { volatile } else { visible };
    awaited != 0
        && op.transfer == Transfer::Load
        && op.may_be_global()
        && names_any(core, turn.subject, op, awaited)
}

/// Whether the warp's next access is to one of these `allocations`.
#[inline(always)]
fn names_any(core: &mut Core, subject: Subject<'_>, op: &MemoryOp, allocations: u64) -> bool {
    let (executor, _) = core.executor(subject);
    let (mut lanes, low) = (executor.next_lanes(), executor.addresses(op));
    let high = executor.pages(op, &low);
    while !lanes.is_empty() {
        let first = lanes.first();
        lanes = lanes & !LaneMask(1 << first);
        let address = u64::from(high[first]) << 32 | u64::from(low[first]);
        let Some(region) = subject.memory.padded_region(address, 1) else { continue };
        if allocations & 1 << (region.allocation % 64) != 0 {
            return true;
        }
        let is_there = |lane: usize| {
            (high[lane] == high[first])
                & (low[lane].wrapping_sub(region.origin()) <= region.last_start)
        };
        lanes = lanes & !LaneMask::from_fn(is_there);
    }
    false
}

/// Moves the clock past an operation that had `effect`, and says whether that makes the warp pause.
#[inline(always)]
pub fn pass_operation(
    core: &mut Core,
    turn: &mut WarpTurn<'_>,
    effect: Effect,
) -> Outcome<Option<Pause>> {
    let slot = turn.subject.slot;
    if effect == Effect::Accessed {
        turn.writes.own |= core.port.mailbox.own_writes.take();
    }
    turn.subject.now += 1;
    if !core.residents.running.contains(slot) {
        return core.retire(turn.subject).map(|()| Some(Pause::Blocked));
    }
    let ends_turn = match effect {
        Effect::Blocked | Effect::Finished => return Ok(Some(Pause::Blocked)),
        Effect::Jumped => turn.subject.now >= turn.end,
        Effect::DeviceFence => true,
        Effect::BlockFence => turn.writes.own != 0,
        Effect::Computed | Effect::Accessed | Effect::Fetched => {
            core.residents.warps[slot].awaits_value
        }
    };
    Ok(ends_turn.then_some(Pause::EndOfTurn))
}

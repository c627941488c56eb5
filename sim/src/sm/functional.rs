//! The plain path for running blocks for their values alone.
//!
//! In an SM's turn each of its blocks has one. The warps of a block that stand at the same operation
//! are a *group*, and run it together. The group that is furthest back in the code goes first, so
//! warps that have parted meet again.
//!
//! A turn ends when the block must hear from memory, or at the first jump after a set number of
//! instructions. Its group then rests until the block's other warps have had a turn, so a warp that
//! spins cannot starve the one that it waits for.

use super::core::{Core, Subject};
use super::execute::{Effect, Outcome, Residents};
use super::probe::probe_if_due;
use crate::base::{BlockSlot, Cycle, LaunchSlot, Transfer, WarpSet, WarpSlot};
use crate::kernel::Grid;
use crate::memory::GlobalMemory;
use fermisim_isa::machine::Space;
use std::ops::ControlFlow;

/// A block's turn. The clock counts instructions.
pub struct BlockTurn<'a> {
    pub block: BlockSlot,
    pub launch: LaunchSlot,
    pub grid: &'a Grid,
    pub memory: &'a GlobalMemory,
    pub now: Cycle,
    /// The first jump after this ends the turn.
    pub end: Cycle,
}

impl<'a> BlockTurn<'a> {
    #[inline(always)]
    pub fn of_warp(&self, slot: WarpSlot) -> Subject<'a> {
        Subject { slot, grid: self.grid, memory: self.memory, now: self.now }
    }
}

pub fn run_block_plainly(core: &mut Core, turn: &mut BlockTurn<'_>) -> Outcome<()> {
    while let Some((group, pc)) = next_group(&mut core.residents, turn.block) {
        if run_group(core, turn, group, pc)?.is_break() {
            core.residents.blocks[turn.block.index()].resting |= group;
            break;
        }
    }
    Ok(())
}

/// The warps that run next, and their operation. Resting warps go along if they stand there too.
fn next_group(residents: &mut Residents, block: BlockSlot) -> Option<(WarpSet, u32)> {
    let Residents { warps, blocks, at_barrier, .. } = residents;
    let block = &mut blocks[block.index()];
    let runnable = block.running & !*at_barrier;
    if (runnable & !block.resting).is_empty() {
        block.resting = WarpSet::NONE;
    }
    let pc = (runnable & !block.resting).into_iter().map(|slot| warps[slot].pc()).min()?;
    Some((runnable.into_iter().filter(|&slot| warps[slot].pc() == pc).collect(), pc))
}

/// Runs operation `pc` for each warp of `group`, and says whether the turn goes on.
pub fn run_group(
    core: &mut Core,
    turn: &mut BlockTurn<'_>,
    group: WarpSet,
    pc: u32,
) -> Outcome<ControlFlow<()>> {
    probe_if_due(core, turn, group, pc);
    if !core.port.mailbox.own_writes.is_empty()
        && group.into_iter().any(|slot| would_miss_own_store(core, turn.of_warp(slot)))
    {
        return Ok(ControlFlow::Break(()));
    }
    let (mut has_jumped, mut awaits_memory) = (false, false);
    for slot in group {
        let effect = core.run_next(turn.of_warp(slot))?;
        if !core.residents.running.contains(slot) {
            core.retire(turn.of_warp(slot))?;
        }
        turn.now += 1;
        has_jumped |= effect == Effect::Jumped;
        awaits_memory |= effect == Effect::DeviceFence || core.residents.warps[slot].awaits_value;
    }
    core.residents.released = WarpSet::NONE;
    let is_over = awaits_memory || (has_jumped && turn.now >= turn.end);
    Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}

/// Whether the warp is about to load from an allocation that its block has written in this turn.
/// Stores reach memory between turns, so the load must wait for the next.
fn would_miss_own_store(core: &mut Core, subject: Subject<'_>) -> bool {
    let (mut executor, _) = core.executor(subject);
    let Some(op) = subject.grid.code.ops[executor.warp().pc() as usize].action.access() else {
        return false;
    };
    if op.transfer != Transfer::Load || !matches!(op.access.space, Space::Global | Space::Generic) {
        return false;
    }
    let low = executor.addresses(op);
    let high = executor.pages(op, &low);
    executor.next_lanes().into_iter().any(|lane| {
        let allocation =
            subject.memory.slot_before(u64::from(high[lane]) << 32 | u64::from(low[lane]));
        allocation.is_some_and(|slot| executor.mailbox.own_writes.touch(slot))
    })
}

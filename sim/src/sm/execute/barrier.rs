//! Warps arriving at a barrier, and being let go.

use super::fault::{Fault, Outcome, Problem};
use super::residents::{BarrierWait, Block, Residents};
use super::{Effect, Executor};
use crate::base::{BlockSlot, Counter, WarpSet};
use crate::kernel::Code;
use crate::units::BarrierState;
use fermisim_isa::machine::{BARRIERS, Barrier, Reg};
use fermisim_warp::{LaneMask, WARP_SIZE};

/// A warp's arrival at a barrier.
pub struct BarrierArrival {
    pub kind: Barrier,
    pub number: u32,
    /// The threads that the barrier waits for; zero for the whole block.
    pub threads: u32,
    pub lanes: LaneMask,
    pub votes: LaneMask,
    pub result: Option<Reg>,
}

impl BarrierArrival {
    /// An arrival at a barrier that waits for the whole block, and counts no votes.
    #[inline(always)]
    pub fn of_block(number: u8, lanes: LaneMask) -> Self {
        Self {
            kind: Barrier::Sync,
            number: number.into(),
            threads: 0,
            lanes,
            votes: LaneMask::NONE,
            result: None,
        }
    }
}

impl Executor<'_> {
    /// Counts the warp in, and moves it past the instruction.
    #[inline(always)]
    pub fn arrive(&mut self, arrival: BarrierArrival) -> Outcome<Effect> {
        if let Some((monitor, scene)) = self.monitor() {
            monitor.barrier_arrival(scene, &arrival);
        }
        let BarrierArrival { kind, number, threads, lanes, votes, result } = arrival;
        if number as usize >= BARRIERS || !threads.is_multiple_of(WARP_SIZE as u32) {
            return Err(self.fault(lanes.first(), Problem::BarrierOperands));
        }
        self.statistics.counters[Counter::Barriers] += 1;
        let Residents { warps, blocks, at_barrier, .. } = &mut *self.residents;
        let warp = &mut warps[self.slot];
        let barrier = &mut blocks[warp.block.index()].barriers[number as usize];
        barrier.arrivals += 1;
        barrier.expected = threads / WARP_SIZE as u32;
        barrier.threads += lanes.lanes();
        barrier.votes += votes.lanes();
        let waits = kind != Barrier::Arrive;
        if waits {
            barrier.waiting.insert(self.slot);
            at_barrier.insert(self.slot);
            warp.barrier = Some(BarrierWait { pc: warp.pc(), kind, lanes, result });
        }
        warp.stack.advance(1);
        self.release_if_complete(number as usize);
        self.check_for_deadlock()?;
        Ok(if waits { Effect::Blocked } else { Effect::Computed })
    }

    /// Barriers do not wait for a warp that has exited, so any of them may be complete after that.
    #[inline(never)]
    pub(super) fn release_complete_barriers(&mut self) -> Outcome<()> {
        for number in 0..BARRIERS {
            self.release_if_complete(number);
        }
        self.check_for_deadlock()
    }

    #[inline(always)]
    fn release_if_complete(&mut self, number: usize) {
        let slot = self.warp().block;
        let Block { running, barriers, .. } = &mut self.residents.blocks[slot.index()];
        if let Some(complete) = barriers[number].release(*running) {
            if let Some((monitor, scene)) = self.monitor() {
                monitor.barrier_release(scene, number, &complete);
            }
            release(self.residents, &self.grid.code, slot, complete);
        }
    }

    #[inline(always)]
    fn check_for_deadlock(&self) -> Outcome<()> {
        let running = self.residents.block_of(self.slot).running;
        if (running & !self.residents.at_barrier).is_empty() {
            Err(deadlock(self.residents, running))
        } else {
            Ok(())
        }
    }
}

/// Lets the warps go that waited at a barrier of `block`, and gives them the result of its vote.
#[inline(never)]
fn release(residents: &mut Residents, code: &Code, block: BlockSlot, complete: BarrierState) {
    residents.released |= complete.waiting;
    residents.at_barrier &= !complete.waiting;
    let block = &mut residents.blocks[block.index()];
    block.is_read_only = complete.waiting == block.running;
    for slot in complete.waiting {
        let warp = &mut residents.warps[slot];
        let mut paths = warp.stack.waiting().iter().chain([&warp.stack.running]);
        if block.is_read_only && paths.any(|path| code.writes_before_barrier[path.pc as usize]) {
            block.is_read_only = false;
        }
        if let Some(BarrierWait { kind, result: Some(result), lanes, .. }) = warp.barrier.take() {
            let all_voted = complete.votes == complete.threads;
            let value = if kind == Barrier::All { all_voted.into() } else { complete.votes };
            warp.registers.broadcast(result, value, lanes);
        }
    }
}

#[cold]
fn deadlock(residents: &Residents, warps: WarpSet) -> Box<Fault> {
    residents.fault(warps.first(), 0, Problem::Deadlock(residents.whereabouts_of_all(warps)))
}

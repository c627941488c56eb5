//! What the lanes of a warp do together: calls, returns, exits and votes.

use super::barrier::BarrierArrival;
use super::fault::{Outcome, Problem};
use super::{Effect, Executor};
use crate::kernel::{BarrierOp, Callee, Control};
use fermisim_isa::machine::Vote;
use fermisim_warp::{LaneMask, Lanes, distinct_words};
use smallvec::SmallVec;

impl Executor<'_> {
    /// Runs an operation whose guard at least one lane has passed, and moves the warp on.
    #[inline(never)]
    pub fn control(&mut self, control: &Control, lanes: LaneMask) -> Outcome<Effect> {
        let (constants, warp) = (&self.grid.constants, &mut self.residents.warps[self.slot]);
        match *control {
            Control::Call { callee: Callee::Direct(entry), caller_frame } => {
                let frame = self.next_frame(caller_frame, lanes)?;
                self.warp().stack.call(&[(entry, lanes)], frame);
                Ok(Effect::Jumped)
            }
            Control::Call { callee: Callee::Indirect(pointers), caller_frame } => {
                let pointers = *warp.registers.read(pointers, constants);
                self.call_through(&pointers, caller_frame, lanes)
            }
            Control::Return => {
                warp.stack.leave_function(lanes);
                Ok(Effect::Jumped)
            }
            Control::Exit => self.exit(lanes),
            Control::Barrier(BarrierOp { kind, number, threads, predicate, result, .. }) => {
                let [number, threads] = [number, threads]
                    .map(|source| warp.registers.read(source, constants)[lanes.first()]);
                let votes = lanes & warp.registers.test(predicate);
                self.arrive(BarrierArrival { kind, number, threads, lanes, votes, result })
            }
            Control::Vote { kind, predicate, members, result } => {
                let (members, set) =
                    (*warp.registers.read(members, constants), warp.registers.test(predicate));
                for (members, group) in distinct_words(&members, lanes) {
                    warp.registers.broadcast(
                        result,
                        vote(kind, LaneMask(members) & lanes, set),
                        group,
                    );
                }
                warp.stack.advance(1);
                Ok(Effect::Computed)
            }
            Control::Exchange(ref op) => self.exchange(op, lanes),
            Control::Fence { device_wide } => {
                if let Some((monitor, scene)) = self.monitor() {
                    monitor.fence(scene, device_wide);
                }
                self.warp().stack.advance(1);
                Ok(Effect::of_fence(device_wide))
            }
            Control::Trap => Err(self.fault(lanes.first(), Problem::Trap)),
        }
    }

    /// Sends each lane to the function that its pointer names.
    pub fn call_through(
        &mut self,
        pointers: &Lanes,
        caller_frame: u32,
        lanes: LaneMask,
    ) -> Outcome<Effect> {
        let (frame, callees) =
            (self.next_frame(caller_frame, lanes)?, &self.grid.code.compiled.callees);
        let mut entries: SmallVec<[(u32, LaneMask); 4]> = SmallVec::new();
        for (pointer, lanes) in distinct_words(pointers, lanes) {
            let Some(callee) = callees.iter().find(|callee| callee.address == pointer) else {
                return Err(self.fault(lanes.first(), Problem::FunctionPointer(pointer)));
            };
            entries.push((callee.entry, lanes));
        }
        self.warp().stack.call(&entries, frame);
        Ok(Effect::Jumped)
    }

    /// Where a callee's frame starts, if the stack has room for it.
    fn next_frame(&self, caller_frame: u32, lanes: LaneMask) -> Outcome<u32> {
        let (grid, stack) = (self.grid, &self.residents.warps[self.slot].stack);
        let frame = stack.running.frame + caller_frame;
        // A call takes a return address's worth of stack even when its frame is empty.
        if frame + grid.code.compiled.callee_frame_bytes > grid.local_bytes
            || 4 * stack.depth() > grid.local_bytes as usize
        {
            return Err(self.fault(lanes.first(), Problem::StackOverflow));
        }
        Ok(frame)
    }

    #[inline(always)]
    pub fn exit(&mut self, lanes: LaneMask) -> Outcome<Effect> {
        let warp = &mut self.residents.warps[self.slot];
        if lanes != warp.stack.running.lanes {
            self.statistics.tallies[warp.pc() as usize].conflicts += 1;
        }
        warp.stack.exit(lanes);
        if warp.stack.running.lanes.is_empty() { self.finish() } else { Ok(Effect::Computed) }
    }

    /// Ends the warp. Its block frees its slots if this was the last; otherwise a barrier may now
    /// have all the warps that it waits for.
    #[inline(always)]
    pub fn finish(&mut self) -> Outcome<Effect> {
        let residents = &mut *self.residents;
        let block_slot = residents.warps[self.slot].block;
        let block = &mut residents.blocks[block_slot.index()];
        block.running.remove(self.slot);
        residents.running.remove(self.slot);
        if block.running.is_empty() {
            residents.end_block(block_slot);
        } else if !(block.running & residents.at_barrier).is_empty() {
            self.release_complete_barriers()?;
        }
        Ok(Effect::Finished)
    }
}

/// The result of a vote among `voters`, of which those in `set` say yes.
fn vote(kind: Vote, voters: LaneMask, set: LaneMask) -> u32 {
    let (all, any) = ((voters & !set).is_empty(), !(voters & set).is_empty());
    match kind {
        Vote::All => all.into(),
        Vote::Any => any.into(),
        Vote::Uniform => (all || !any).into(),
        Vote::Ballot => (voters & set).0,
    }
}

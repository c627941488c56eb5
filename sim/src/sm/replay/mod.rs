//! Finds out what an operation did by reading a trace, where `execute` finds out by computing. Both
//! give the same [`Effect`] and [`Footprint`], so one timing model serves both.

mod listing;
mod playback;

use super::execute::{BarrierArrival, Effect, Executor, Outcome, Problem};
use crate::base::{PerWarp, Result, WarpSlot};
use crate::kernel::{Action, BarrierOp, Control, MemoryOp};
use crate::trace::{Group, MemorySpace, Replay, WarpReader, WarpTrace};
use fermisim_warp::{LaneMask, Lanes, Path, Pattern};
use playback::Playback;

#[derive(Default)]
pub struct Player {
    pub warps: PerWarp<Playback>,
    /// The operands that were read last.
    pub groups: Vec<Group>,
}

impl Executor<'_> {
    /// Makes a problem with the trace a fault of this warp.
    #[inline(always)]
    pub fn or_fault<T>(&self, read: Result<T>) -> Outcome<T> {
        read.map_err(|error| self.fault(0, Problem::Trace(error)))
    }
}

impl Player {
    /// Gives a new warp its trace. One that has no instruction is finished at once.
    pub fn start(
        &mut self,
        executor: &mut Executor<'_>,
        replay: &Replay,
        trace: WarpTrace,
    ) -> Outcome<()> {
        let playback = &mut self.warps[executor.slot];
        playback.reader = WarpReader::new(trace);
        if replay.sites.is_some() {
            playback.guards.resize(executor.grid.code.sites().slots as usize, LaneMask::NONE);
        } else if self.has_more(executor, replay)? {
            self.read_next_instruction(executor)?;
        } else {
            executor.finish()?;
        }
        Ok(())
    }

    /// Replays the warp's next operation.
    #[inline(never)]
    pub fn step(&mut self, executor: &mut Executor<'_>, replay: &Replay) -> Outcome<Effect> {
        match replay.sites {
            Some(_) => self.follow_code(executor, replay),
            None => self.follow_listing(executor, replay),
        }
    }

    /// Follows the kernel's own control flow, with the trace's guards and operands.
    fn follow_code(&mut self, executor: &mut Executor<'_>, replay: &Replay) -> Outcome<Effect> {
        let (code, Path { pc, lanes: active, .. }) =
            (&executor.grid.code, executor.warp().stack.running);
        let (op, sites) = (&code.ops[pc as usize], code.sites().by_op[pc as usize]);
        let playback = &mut self.warps[executor.slot];
        let lanes = executor.or_fault(playback.passing(
            replay,
            sites.guard,
            op.guard,
            active,
            &mut self.groups,
        ))?;
        executor.count(lanes);

        let effect = match &op.action {
            &Action::Branch(branch) => return Ok(executor.branch(branch, lanes)),
            _ if lanes.is_empty() => Effect::Computed,
            Action::Compute(_) | Action::Special(..) => Effect::Computed,
            Action::Memory(access) => self.access(executor, replay, access, lanes)?,
            Action::Texture(_) if self.read_operands(executor, replay)? => self.fetch(executor),
            Action::Texture(_) => Effect::Computed,
            Action::Control(control) => return self.control(executor, replay, control, lanes),
        };
        executor.warp().stack.advance(1);
        Ok(effect)
    }

    /// Reads the operands of the warp's next operation, and says whether a trace holds them. It
    /// leaves out those that the code itself gives.
    #[inline(always)]
    fn read_operands(&mut self, executor: &mut Executor<'_>, replay: &Replay) -> Outcome<bool> {
        let pc = executor.warp().pc() as usize;
        let Some(site) = executor.grid.code.sites().by_op[pc].operands else { return Ok(false) };
        executor.or_fault(self.warps[executor.slot].next(replay, site, &mut self.groups))?;
        Ok(true)
    }

    /// Leaves the footprint of an access by `lanes`.
    #[inline(never)]
    pub fn access(
        &mut self,
        executor: &mut Executor<'_>,
        replay: &Replay,
        op: &MemoryOp,
        lanes: LaneMask,
    ) -> Outcome<Effect> {
        executor.level.run(
            #[inline(always)]
            || {
                if !self.read_operands(executor, replay)? {
                    let (space, addresses) =
                        (MemorySpace::of(op.access.space), executor.addresses(op));
                    self.groups.clear();
                    self.groups.push(Group { space, page: 0, lanes, addresses });
                }
                self.touch(executor, op)
            },
        )
    }

    /// Makes the groups that were read last the footprint of an access.
    #[inline(always)]
    fn touch(&self, executor: &mut Executor<'_>, op: &MemoryOp) -> Outcome<Effect> {
        let (bytes, has_shapes) = (u32::from(op.access.bytes), !executor.level.is_scalar());
        executor.footprint.groups.clear();
        for &Group { space, page, lanes, ref addresses } in &self.groups {
            if space != MemorySpace::Global {
                executor.check_atomic_space(op, space.in_machine(), lanes.first())?;
            }
            // Addresses from a trace may be anything.
            let aligned = Lanes::from_fn(|lane| addresses[lane] & !(bytes - 1));
            let pattern = Pattern::new(aligned, lanes, bytes, has_shapes);
            executor.footprint.add(space.in_machine(), u64::from(page) << 32, &pattern);
        }
        Ok(Effect::Accessed)
    }

    /// Makes the groups that were read last the taps of a fetch.
    fn fetch(&mut self, executor: &mut Executor<'_>) -> Effect {
        std::mem::swap(&mut executor.footprint.taps, &mut self.groups);
        Effect::Fetched
    }

    /// Only a barrier or a call can have operands that matter for timing.
    fn control(
        &mut self,
        executor: &mut Executor<'_>,
        replay: &Replay,
        control: &Control,
        lanes: LaneMask,
    ) -> Outcome<Effect> {
        let is_traced = self.read_operands(executor, replay)?;
        match *control {
            Control::Barrier(BarrierOp { kind, .. }) if is_traced => {
                let [number, threads, ..] = self.groups[0].addresses.0;
                executor.arrive(BarrierArrival {
                    kind,
                    number,
                    threads,
                    lanes,
                    votes: lanes,
                    result: None,
                })
            }
            Control::Call { caller_frame, .. } if is_traced => {
                executor.call_through(&self.groups[0].addresses, caller_frame, lanes)
            }
            Control::Exchange(_) if executor.gather_lanes() => Ok(Effect::Jumped),
            // Registers hold nothing in a replay, so there is nothing to exchange.
            Control::Exchange(_) => {
                executor.warp().stack.advance(1);
                Ok(Effect::Computed)
            }
            _ => executor.control(control, lanes),
        }
    }

    /// Checks that a warp that has exited has used all of its trace.
    pub fn finish(&mut self, warp: WarpSlot, replay: &Replay) -> Result<()> {
        self.warps[warp].finish(replay, &mut self.groups)
    }
}

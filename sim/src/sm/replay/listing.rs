//! Replays a *listing*: a trace that has no code to follow, and names every instruction instead.

use super::Player;
use crate::kernel::{Action, Control};
use crate::sm::execute::{BarrierArrival, Effect, Executor, Outcome};
use crate::trace::Replay;
use fermisim_warp::Path;

impl Player {
    pub(super) fn follow_listing(
        &mut self,
        executor: &mut Executor<'_>,
        replay: &Replay,
    ) -> Outcome<Effect> {
        let (code, Path { pc, lanes, .. }) = (&executor.grid.code, executor.warp().stack.running);
        executor.count(lanes);
        let mut effect = match &code.ops[pc as usize].action {
            _ if lanes.is_empty() => Effect::Computed,
            Action::Compute(_) | Action::Special(..) => Effect::Computed,
            Action::Branch(_) => Effect::Jumped,
            Action::Memory(access) => executor.level.run(
                #[inline(always)]
                || {
                    self.read_groups(executor)?;
                    self.touch(executor, access)
                },
            )?,
            Action::Texture(_) => {
                self.read_groups(executor)?;
                self.fetch(executor)
            }
            Action::Control(control) => match *control {
                Control::Fence { device_wide } => Effect::of_fence(device_wide),
                Control::Barrier(_) => Effect::Blocked,
                Control::Call { .. }
                | Control::Return
                | Control::Exit
                | Control::Vote { .. }
                | Control::Exchange(_)
                | Control::Trap => Effect::Computed,
            },
        };
        if !self.has_more(executor, replay)? {
            executor.finish()?;
            // An access is sent to memory even if it is the warp's last instruction.
            return Ok(if matches!(effect, Effect::Accessed | Effect::Fetched) {
                effect
            } else {
                Effect::Finished
            });
        }
        if effect == Effect::Blocked {
            effect = executor.arrive(BarrierArrival::of_block(0, lanes))?;
        }
        self.read_next_instruction(executor)?;
        Ok(effect)
    }

    #[inline(always)]
    fn read_groups(&mut self, executor: &Executor<'_>) -> Outcome<()> {
        executor.or_fault(self.warps[executor.slot].reader.groups(&mut self.groups))
    }

    #[inline(always)]
    pub(super) fn has_more(&mut self, executor: &Executor<'_>, replay: &Replay) -> Outcome<bool> {
        executor.or_fault(self.warps[executor.slot].reader.has_more(&*replay.source))
    }

    /// Moves the warp to the instruction that the listing names next.
    #[inline(always)]
    pub(super) fn read_next_instruction(&mut self, executor: &mut Executor<'_>) -> Outcome<()> {
        let read = self.warps[executor.slot].reader.instruction(executor.grid.code.ops.len());
        let (pc, lanes) = executor.or_fault(read)?;
        let path = &mut executor.warp().stack.running;
        (path.pc, path.lanes) = (pc as u32, lanes);
        Ok(())
    }
}

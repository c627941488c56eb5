//! Runs all warps of a block in one call of the generated code, as a *crew*.

use super::{Callable, GeneratedLaunch, finish};
use crate::base::{Counter, Cycle, WarpSet};
use crate::kernel::Grid;
use crate::sm::core::Core;
use crate::sm::execute::{Outcome, Residents, Warp};
use crate::sm::functional::{BlockTurn, Round};
use crate::sm::observe::Actor;
use crate::sm::port::Departure;
use arrayvec::ArrayVec;
use fermisim_native::{Ending, Halt, Member, NativeKernel, Writes};

const MOST_WARPS: usize = 32;

/// Whether `warps` are all that their block has left, and can run as a crew.
#[inline(always)]
pub fn is_crew(residents: &Residents, grid: &Grid, kernel: &NativeKernel, warps: WarpSet) -> bool {
    let (block, pc) = (residents.block_of(warps.first()), residents.warps[warps.first()].pc());
    let can_join = |warp: &Warp| warp.credit > 0 && kernel.can_join_crew(&warp.stack, pc);
    let is_whole = |warp: &Warp| warp.stack.running.lanes == grid.lanes_of(warp.number);
    // The checker must see a barrier that some threads have left before.
    let are_all_there =
        || warps == block.warps && warps.into_iter().all(|slot| is_whole(&residents.warps[slot]));
    warps == block.running
        && (!grid.watch.checks.races || are_all_there())
        && warps.warps() as usize <= MOST_WARPS
        && warps.into_iter().all(|slot| can_join(&residents.warps[slot]))
        && block.barriers.iter().all(|barrier| barrier.arrivals == 0)
}

impl GeneratedLaunch {
    /// Runs the block's warps for as long as they are a crew. Returns those that have yet to run after
    /// the last barrier. It `is_new` if nothing of this turn has run.
    #[inline(always)]
    pub(super) fn run_crew(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        block: &mut BlockTurn<'_>,
        round: &mut Round,
        is_new: bool,
    ) -> Outcome<WarpSet> {
        let Some(ending) = self.call_for_crew(core, code, block, &mut round.writes, is_new) else {
            core.residents.end_block(block.block);
            return Ok(WarpSet::NONE);
        };
        let mut crew = core.residents.blocks[block.block.index()].running;
        for (member, slot) in (0..=ending.member).zip(crew) {
            crew.remove(slot);
            let halt = match member == ending.member {
                true => ending.halt,
                false if core.residents.warps[slot].stack.running.lanes.is_empty() => {
                    Halt::Finished
                }
                false => Halt::Stopped,
            };
            round.run(core, block, slot, |core, turn| match halt {
                Halt::Finished => finish(core, turn.subject),
                _ => self.run_warp(core, code, turn, Some(halt)),
            })?;
        }
        Ok(crew)
    }

    /// Returns `None` if the block has ended. Many blocks are so short that preparing their warps takes
    /// as long as running them. So if a new one ends at once, its successor has the same members.
    #[inline(always)]
    fn call_for_crew(
        &mut self,
        core: &mut Core,
        code: &mut Callable<'_>,
        turn: &mut BlockTurn<'_>,
        writes: &mut Writes,
        is_new: bool,
    ) -> Option<Ending> {
        let Core { residents: Residents { warps, blocks, .. }, launches, port, observers, .. } =
            core;
        let (grid, block) = (turn.grid, &mut blocks[turn.block.index()]);
        let launch_slot = warps[block.running.first()].launch;
        let (launch, deferred) = (&mut launches[launch_slot.index()], &mut port.mailbox.deferred);
        let (mut members, mut credits) =
            (ArrayVec::<_, MOST_WARPS>::new(), ArrayVec::<_, MOST_WARPS>::new());
        for Warp { registers, local, stack, credit, written, .. } in warps.each_mut(block.running) {
            members.push(Member::new(
                (registers, local, stack),
                &grid.constants,
                *credit,
                *written,
            ));
            credits.push(*credit);
        }
        let all_credit: i64 = credits.iter().sum();
        let ending = loop {
            let logged = deferred.log.end();
            let around = self.surroundings(
                grid,
                block,
                writes,
                &mut launch.countdowns,
                deferred,
                code.access_log,
            );
            let ending = code.kernel.run(code.frame, &mut members, true, around);
            deferred.note_logged(logged);
            if let Some(checker) = &mut observers.checker {
                let (slot, block_index) = (block.running.first(), block.index);
                let first = Actor { grid, slot, block: turn.block, block_index, warp: 0, pc: 0 };
                checker.check_logged(first, code.access_log, ending.barriers);
            }
            if !ending.have_all_finished {
                ending.settle(code.frame, &mut members, &mut self.sites);
            }
            turn.now += (all_credit - members.iter().map(Member::credit).sum::<i64>()) as Cycle;
            launch.statistics.counters[Counter::Barriers] +=
                u64::from(ending.barriers) * members.len() as u64;
            if !ending.have_all_finished {
                break ending;
            }
            launch.blocks -= 1;
            port.departed.push(Departure { time: turn.now, launch: launch_slot });

            let may_follow = is_new && grid.local_bytes == 0;
            let (next, others) = turn.successors.split_first()?;
            if !may_follow || next.launch != launch_slot {
                return None;
            }
            (turn.successors, *writes) = (others, Writes::default());
            block.begin(grid, next.number);
            if let Some(checker) = &mut observers.checker {
                checker.start_block(grid, turn.block, next.number, block.warps);
            }
            members.iter_mut().zip(&credits).for_each(|(member, &credit)| member.restart(credit));
        };
        block.is_read_only &= ending.barriers == 0;
        let accounts: ArrayVec<_, MOST_WARPS> =
            members.into_iter().map(|member| (member.credit(), member.written)).collect();
        for (warp, account) in warps.each_mut(block.running).zip(accounts) {
            ((warp.credit, warp.written), warp.registers.block_index) = (account, block.index);
        }
        Some(ending)
    }
}

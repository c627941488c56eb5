//! A block's turn on a Radeon, when only values are wanted. Programs for it leave out the barriers
//! within a wavefront, so its halves must keep in step here too.

use super::wavefront::{next_halves, wavefronts};
use crate::base::{Cycle, WarpSet};
use crate::sm::core::Core;
use crate::sm::execute::Outcome;
use crate::sm::functional::{BlockTurn, Pause, Round, WarpTurn, run_operation};
use crate::sm::shortcuts::run_private;

pub fn run_block_in_lockstep(
    core: &mut Core,
    block: &mut BlockTurn<'_>,
    takes_shortcuts: bool,
) -> Outcome<()> {
    let (all, mut round) = (core.residents.blocks[block.block.index()].warps, Round::default());
    let step = |core: &mut Core, turn: &mut WarpTurn<'_>| {
        let (subject, warp) = (turn.subject, &core.residents.warps[turn.subject.slot]);
        let (pc, is_watched) = (warp.pc(), core.observers.watch_issues(subject.grid, warp.launch));
        let pause = core.level.run(
            #[inline(always)]
            || run_operation(core, turn),
        )?;
        if pause.is_none() && takes_shortcuts && !is_watched {
            turn.subject.now += Cycle::from(run_private(core, subject, pc));
        }
        Ok(pause.unwrap_or(Pause::Blocked))
    };
    let has_credit = |core: &Core, both: WarpSet| {
        (both & core.residents.running)
            .into_iter()
            .any(|half| core.residents.warps[half].credit > 0)
    };
    let mut has_run = true;
    'block: while std::mem::take(&mut has_run) {
        for both in wavefronts(all) {
            let may_start = has_credit(core, both);
            while may_start && (both & round.done).is_empty() {
                let halves = next_halves(&core.residents, both);
                if halves.is_empty() {
                    break;
                }
                let waiting = all & core.residents.at_barrier;
                for half in halves {
                    round.run(core, block, half, step)?;
                }
                // Each half must see what the other has written.
                let written =
                    both.into_iter().fold(0, |all, half| all | core.residents.warps[half].written);
                core.residents.warps.each_mut(both).for_each(|half| half.written = written);
                has_run = true;
                // The oldest wavefront is the first to leave a barrier.
                if !(waiting & !core.residents.at_barrier).is_empty() {
                    continue 'block;
                }
            }
        }
    }
    Ok(())
}

//! A block's untimed turn in a replay. It has no values, so this only reads on in its warps' traces,
//! and counts what they did.

use super::Lookahead;
use super::replay_ahead::replay_ahead;
use super::stop::Stop;
use crate::base::{Cycle, PerWarp, WarpSet, WarpSlot};
use crate::sm::core::Core;
use crate::sm::execute::{Effect, Outcome, Problem};
use crate::sm::functional::BlockTurn;
use crate::sm::probe::probe_footprint;
use crate::trace::Replay;

#[inline(always)]
pub fn skim_block(
    core: &mut Core,
    ahead: &mut PerWarp<Lookahead>,
    turn: &mut BlockTurn<'_>,
    replay: &Replay,
) -> Outcome<()> {
    while turn.now < turn.end {
        let runnable =
            core.residents.blocks[turn.block.index()].running & !core.residents.at_barrier;
        if runnable.is_empty() {
            break;
        }
        for slot in runnable {
            skim_warp(core, &mut ahead[slot], slot, turn, replay)?;
        }
    }
    core.residents.released = WarpSet::NONE;
    Ok(())
}

/// Gets a warp past its stop, and on to the next.
#[inline(always)]
fn skim_warp(
    core: &mut Core,
    Lookahead { stop, plan, .. }: &mut Lookahead,
    slot: WarpSlot,
    turn: &mut BlockTurn<'_>,
    replay: &Replay,
) -> Outcome<()> {
    let (subject, runs_ahead) = (turn.of_warp(slot), turn.grid.runs_ahead);
    if !(runs_ahead && matches!(stop, Stop::Open)) {
        let pc = core.residents.warps[slot].pc();
        let effect = std::mem::take(stop).run(core, subject)?;
        turn.now += 1;
        if effect == Effect::Accessed {
            probe_footprint(core, turn, pc);
        }
        if !core.residents.running.contains(slot) {
            return core.retire(subject);
        } else if !runs_ahead || effect == Effect::Blocked {
            return Ok(());
        }
    }
    plan.clear();
    let read = replay_ahead(core, plan, subject, replay);
    let (count, next) =
        read.map_err(|error| core.residents.fault(slot, 0, Problem::Trace(error)))?;
    (turn.now, *stop) = (turn.now + Cycle::from(count), next);
    Ok(())
}

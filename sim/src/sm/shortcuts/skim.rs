//! A warp's untimed turn in a replay. It has no values, so this only reads on in its trace, and counts
//! what it did.

use super::Lookahead;
use super::replay_ahead::replay_ahead;
use super::stop::Stop;
use crate::base::Cycle;
use crate::sm::core::Core;
use crate::sm::execute::{Effect, Outcome, Problem};
use crate::sm::functional::{Pause, WarpTurn, pass_operation};
use crate::sm::probe::probe_footprint;
use crate::trace::Replay;

/// The warp keeps its stop from turn to turn, since the guard of that has been read.
#[inline(always)]
pub fn skim_warp(
    core: &mut Core,
    Lookahead { stop, plan, .. }: &mut Lookahead,
    turn: &mut WarpTurn<'_>,
    replay: &Replay,
) -> Outcome<Pause> {
    let slot = turn.subject.slot;
    while turn.subject.now < turn.end {
        let subject = turn.subject;
        if subject.grid.runs_ahead && matches!(stop, Stop::Open) {
            plan.clear();
            let read = replay_ahead::<false>(core, plan, subject, replay);
            let (count, next) =
                read.map_err(|error| core.residents.fault(slot, 0, Problem::Trace(error)))?;
            (turn.subject.now, *stop) = (subject.now + Cycle::from(count), next);
            continue;
        }
        let pc = core.residents.warps[slot].pc();
        let effect = std::mem::take(stop).run(core, subject)?;
        if effect == Effect::Accessed {
            probe_footprint(core, subject, pc as usize);
        }
        if let Some(pause) = pass_operation(core, turn, effect)? {
            return Ok(pause);
        }
    }
    Ok(Pause::EndOfTurn)
}

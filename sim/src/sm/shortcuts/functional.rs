//! A warp's turn in a functional run, with running ahead.

use super::Lookahead;
use super::rows::move_rows;
use super::run_ahead::{run_ahead, run_private};
use super::stop::Stop;
use crate::base::Cycle;
use crate::sm::core::Core;
use crate::sm::execute::{Effect, Outcome};
use crate::sm::functional::{Pause, WarpTurn, may_go_on, pass_operation};

/// Gives the same results as [`run_warp_plainly`](crate::sm::functional::run_warp_plainly).
#[inline(always)]
pub fn run_warp_ahead(
    core: &mut Core,
    ahead: &mut Lookahead,
    turn: &mut WarpTurn<'_>,
) -> Outcome<Pause> {
    let grid = turn.subject.grid;
    loop {
        let mut stop = Stop::Other;
        if grid.runs_ahead {
            let enough = turn.end.saturating_sub(turn.subject.now) as u32;
            let (ran, found) = run_ahead::<false>(core, ahead, turn.subject, true, enough);
            (turn.subject.now, stop) = (turn.subject.now + Cycle::from(ran), found);
        }
        let (subject, pc) = (turn.subject, core.residents.warps[turn.subject.slot].pc());
        if matches!(stop, Stop::Open) || !may_go_on(core, turn) {
            stop.take_back(core, subject.slot);
            return Ok(Pause::EndOfTurn);
        }
        let effect = match stop {
            Stop::Rows
                if move_rows(core, subject, grid.code.access_at(pc as usize), ahead.rows) =>
            {
                Effect::Accessed
            }
            _ => stop.run(core, subject)?,
        };
        if !grid.runs_ahead {
            turn.subject.now += Cycle::from(run_private(core, subject, pc));
        }
        if let Some(pause) = pass_operation(core, turn, effect)? {
            return Ok(pause);
        }
    }
}

//! Issues any step of a plan, for which the issue loop itself has no code: it runs an operation that
//! could not run ahead, plans what follows that, and pairs instructions.

use super::Lookahead;
use super::plan::LONG_PLAN;
use super::replay_ahead::{replay_ahead, replay_rows};
use super::rows::{move_rows, time_rows};
use super::run_ahead::{run_ahead, run_private};
use super::stop::Stop;
use crate::base::{PerWarp, Ready};
use crate::kernel::{Course, Effort, Timing};
use crate::memory::RowPair;
use crate::sm::core::{Context, Core, Subject};
use crate::sm::execute::{Effect, Outcome, Problem};
use crate::sm::issue::{NextInstruction, Turn};
use crate::trace::Tracing;
use fermisim_warp::LaneMask;

/// A scheduler's turn, as far as it has come.
pub struct OpenTurn {
    pub turn: Turn,
    pub may_pair: bool,
}

pub enum TurnState {
    Over,
    /// The step has yet to issue, and now can.
    Prepared,
    /// It has issued, and the warp's next step goes along with it.
    Paired,
    /// The fault is in the port.
    Faulted,
}

/// It leaves looping to its caller: with a loop, the optimiser prepares for every path on each call.
#[inline(always)]
pub fn issue_step(
    core: &mut Core,
    ahead: &mut PerWarp<Lookahead>,
    context: &Context<'_>,
    open: &mut OpenTurn,
) -> TurnState {
    let turn = open.turn;
    let NextInstruction { timing: Timing { queue, effort, .. }, launch, .. } =
        core.issue.next[turn.warp];
    let grid = context.grid(launch);
    let timings = &grid.code.timings[..];

    // When the warp may go on, once its operation has been timed.
    let mut resume = None;
    if effort == Effort::NotRun {
        let subject = Subject { slot: turn.warp, grid, memory: context.memory, now: turn.cycle() };
        let progress = run_and_plan(core, &mut ahead[turn.warp], subject, turn);
        if !core.residents.released.is_empty() {
            let (core, ahead) = (&mut *core, &*ahead);
            core.level.run(
                #[inline(always)]
                move || wake_released(core, ahead, timings, turn),
            );
        }
        match progress {
            Ok(Ran::AndTimed(ready)) => resume = Some(ready),
            Ok(Ran::Ahead) => {}
            Ok(Ran::Nothing) => return TurnState::Prepared,
            Ok(Ran::AndStopped) => return TurnState::Over,
            Err(fault) => {
                core.port.fault = Some((turn.cycle(), fault));
                return TurnState::Faulted;
            }
        }
    }
    let plan = &mut ahead[turn.warp].plan;
    let resume = match resume {
        Some(resume) => resume,
        None => {
            let timing = plan.first().timing(timings);
            plan.advance();
            core.issue.start(turn, timing)
        }
    };
    let operands = core.issue.line_up(turn.warp, plan.first().timing(timings));
    if open.may_pair && core.try_to_pair(turn, queue, resume, operands) {
        open.may_pair = false;
        return TurnState::Paired;
    }
    core.issue.sleep(turn.warp, resume, operands);
    TurnState::Over
}

/// What became of the operation that was due.
enum Ran {
    /// It could not run ahead. The warp's stop now says how to run it.
    Nothing,
    /// It ran ahead, and is the first step of the plan.
    Ahead,
    /// It has run and been timed, and its warp may go on at this time.
    AndTimed(Ready),
    /// It has run and been timed, and its warp is blocked or finished.
    AndStopped,
}

/// Runs the operation that is due, and as many more as can run ahead, which make a new plan.
#[inline(always)]
fn run_and_plan(
    core: &mut Core,
    ahead: &mut Lookahead,
    subject: Subject<'_>,
    turn: Turn,
) -> Outcome<Ran> {
    let (Subject { slot, grid, .. }, stop) = (subject, ahead.stop);
    ahead.plan.clear();
    let is_watched = core.observers.watch_issues(grid, core.issue.next[slot].launch);
    let mut runs_ahead = grid.runs_ahead && !is_watched;
    let is_open = runs_ahead && matches!(stop, Stop::Open);
    let mut ran = Ran::Ahead;
    if !is_open {
        let pc = core.residents.warps[slot].pc();
        core.port.mailbox.slot = core.issue.slot_of(turn.now);
        if let Some(rows) = take_rows(core, ahead, subject, pc)? {
            ran = Ran::AndTimed(time_rows(core, turn, pc, grid.code.access_at(pc as usize), rows));
        } else {
            let effect = stop.run(core, subject)?;
            ran = Ran::AndTimed(core.time(grid, turn, pc, effect));
            if !core.residents.running.contains(slot) {
                return core.retire(subject).map(|()| Ran::AndStopped);
            }
            if effect == Effect::Blocked {
                // Any barrier but `__syncthreads` may bring a result, which the warp must wait for.
                (ran, runs_ahead) =
                    (Ran::AndStopped, runs_ahead && matches!(stop, Stop::Barrier(..)));
            }
            if matches!(grid.tracing, Tracing::Record(_))
                && !is_watched
                && let length @ 1.. = run_private(core, subject, pc)
            {
                ahead.plan.push_run(&grid.code, pc + 1, length);
            }
        }
    }
    let planned;
    (planned, ahead.stop) = match &grid.tracing {
        _ if !runs_ahead => (0, Stop::Open),
        Tracing::Off | Tracing::Record(_) => {
            run_ahead::<true>(core, ahead, subject, is_open, LONG_PLAN)
        }
        Tracing::Replay(replay) => {
            let (core, plan) = (&mut *core, &mut ahead.plan);
            core.level.run(
                #[inline(always)]
                move || {
                    let planned = replay_ahead::<true>(core, plan, subject, replay);
                    planned.map_err(|error| core.residents.fault(slot, 0, Problem::Trace(error)))
                },
            )?
        }
    };
    core.residents.warps[slot].progress += u64::from(planned + u32::from(!is_open));
    ahead.plan.push(core.residents.warps[slot].pc(), Course::NotRun);
    Ok(if is_open && planned == 0 { Ran::Nothing } else { ran })
}

/// Runs operation `pc` if it is an access to a pair of rows, and returns those.
#[inline(always)]
fn take_rows(
    core: &mut Core,
    ahead: &Lookahead,
    subject: Subject<'_>,
    pc: u32,
) -> Outcome<Option<RowPair>> {
    let op = || subject.grid.code.access_at(pc as usize);
    match (ahead.stop, &subject.grid.tracing) {
        (Stop::Rows, _) => Ok(move_rows(core, subject, op(), ahead.rows).then_some(ahead.rows)),
        (Stop::Access(LaneMask::ALL), Tracing::Replay(replay)) => core.level.run(
            #[inline(always)]
            || replay_rows(core, subject, op(), replay),
        ),
        _ => Ok(None),
    }
}

/// The warps that a barrier lets go are of one block, so one table of `timings` serves them all.
#[inline(always)]
fn wake_released(core: &mut Core, ahead: &PerWarp<Lookahead>, timings: &[Timing], turn: Turn) {
    let (released, after_barrier) = core.take_released(turn);
    for warp in released {
        let operands = core.issue.line_up(warp, ahead[warp].plan.first().timing(timings));
        core.issue.sleep(warp, after_barrier, operands);
    }
}

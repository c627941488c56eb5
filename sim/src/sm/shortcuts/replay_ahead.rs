//! What `run_ahead` does by computing, this does by reading a trace. No data moves, so an access to
//! shared memory need wait for its issue slot only if it has a conflict.

use super::plan::{LONG_PLAN, Plan};
use super::stop::Stop;
use crate::base::{Result, Statistics};
use crate::kernel::{Action, Course};
use crate::sm::core::{Core, Subject};
use crate::trace::Replay;
use crate::units::Banks;
use fermisim_warp::Shape;

/// Adds steps to `plan`, and returns how many and what stopped the warp. Unless it is `TIMED`, it
/// counts nothing but instructions.
#[inline(always)]
pub fn replay_ahead<const TIMED: bool>(
    core: &mut Core,
    plan: &mut Plan,
    subject: Subject<'_>,
    replay: &Replay,
) -> Result<(u32, Stop)> {
    let (warp, playback) =
        (&mut core.residents.warps[subject.slot], &mut core.player.warps[subject.slot]);
    let Statistics { tallies, counters, .. } = &mut core.launches[warp.launch.index()].statistics;
    let (code, groups, banks) =
        (&*subject.grid.code, &mut core.player.groups, core.memory_pipeline.banks);
    let (sites, mut count) = (&code.sites().by_op, 0);
    while count < LONG_PLAN {
        let (pc, active) = (warp.pc(), warp.stack.running.lanes);
        let (op, sites, tally) =
            (&code.ops[pc as usize], sites[pc as usize], &mut tallies[pc as usize]);
        // The plain path reads an operation's guard itself, so that must be left in the trace.
        let is_for_plain_path = match &op.action {
            Action::Compute(_) | Action::Special(..) | Action::Branch(_) | Action::Memory(_) => {
                false
            }
            Action::Control(control) => matches!(Stop::before(control, active), Stop::Other),
            Action::Texture(_) => true,
        };
        if is_for_plain_path {
            return Ok((count, Stop::Other));
        }
        let lanes = playback.passing(replay, sites.guard, op.guard, active, groups)?;
        tally.issued.note(lanes);
        let course = match &op.action {
            &Action::Branch(branch) => {
                warp.branch(branch, lanes, tally);
                plan.push(pc, if lanes.is_empty() { Course::Straight } else { Course::Taken });
                count += 1;
                continue;
            }
            _ if lanes.is_empty() => Course::Straight,
            Action::Compute(_) | Action::Special(..) | Action::Texture(_) => Course::Straight,
            Action::Control(control) => return Ok((count, Stop::before(control, lanes))),
            Action::Memory(access) => {
                let (Some(regular), Some(site)) = (&access.regular, sites.operands) else {
                    return Ok((count, Stop::Access(lanes)));
                };
                let bytes = access.access.bytes.into();
                if !playback.pass_if(
                    replay,
                    site,
                    #[inline(always)]
                    |starts, stride| is_free(banks, starts, stride, bytes),
                )? {
                    return Ok((count, Stop::Access(lanes)));
                }
                if TIMED {
                    regular.count(tally, counters);
                }
                Course::Taken
            }
        };
        plan.push(pc, course);
        if op.private_run > 0 {
            tally.private_runs.note(active);
            plan.push_run(code, pc + 1, op.private_run);
        }
        warp.stack.advance(1 + op.private_run);
        count += 1 + op.private_run;
    }
    Ok((count, Stop::Open))
}

/// Whether half-warps that step by `stride` from these addresses plainly have no bank conflict.
#[inline(always)]
fn is_free(banks: Banks, [low, high]: [u32; 2], stride: u32, bytes: u32) -> bool {
    let shape = |start: u32| match stride {
        0 => Shape::Same(start),
        _ if stride == bytes && start < 1 << 31 => Shape::Run(start),
        _ => Shape::Other,
    };
    banks.are_plainly_free([shape(low), shape(high)], bytes)
}

//! What `run_ahead` does by computing, this does by reading a trace. No data moves, so an access to
//! shared memory need wait for its issue slot only if it has a conflict.

use super::plan::{LONG_PLAN, Plan};
use super::stop::Stop;
use crate::base::{ROW_BYTES, Result, Statistics};
use crate::kernel::{Action, Code, Course, MemoryOp};
use crate::memory::RowPair;
use crate::sm::core::{Core, ResidentLaunch, Subject};
use crate::sm::execute::{Outcome, Problem};
use crate::trace::{MemorySpace, Replay};
use crate::units::Banks;
use fermisim_warp::{LaneMask, Shape};
use std::ops::Range;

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
    let ResidentLaunch { statistics: Statistics { tallies, counters, .. }, passages, .. } =
        &mut core.launches[warp.launch.index()];
    playback.reader.prefetch();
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
                let passed = playback.pass_if(
                    replay,
                    (site, MemorySpace::Shared),
                    #[inline(always)]
                    |starts, stride| is_free(banks, starts, stride, bytes).then_some(()),
                )?;
                if passed.is_none() {
                    return Ok((count, Stop::Access(lanes)));
                }
                if let Some(run) = access.shared_run.as_ref().filter(|_| lanes == LaneMask::ALL)
                    && playback.pass_run(
                        replay,
                        passages.entry((pc, warp.number)).or_default(),
                        accesses_among(code, pc + 1..pc + run.length),
                        |starts, stride, bytes| is_free(banks, starts, stride, bytes),
                    )?
                {
                    tally.issued.take_back(lanes);
                    tally.note_shared_run(TIMED);
                    plan.push_run(code, pc, run.length);
                    warp.stack.advance(run.length);
                    count += run.length;
                    continue;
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

/// The site and the width of each access among `operations`.
#[inline(always)]
fn accesses_among(code: &Code, operations: Range<u32>) -> impl Iterator<Item = (Option<u32>, u32)> {
    operations.filter_map(|pc| {
        let op = code.ops[pc as usize].action.access()?;
        Some((code.sites().by_op[pc as usize].operands, op.access.bytes.into()))
    })
}

/// Whether half-warps that step by `stride` from these addresses plainly have no bank conflict. The
/// answer holds wherever both are moved to.
#[inline(always)]
fn is_free(banks: Banks, starts: [u64; 2], stride: u32, bytes: u32) -> bool {
    let shape = |start: u32| match stride {
        0 => Shape::Same(start),
        _ if stride == bytes && start < 1 << 31 => Shape::Run(start),
        _ => Shape::Other,
    };
    let [low, high] = starts.map(|start| start as u32);
    (low ^ high) % 4 == 0 && banks.are_plainly_free([shape(low), shape(high)], bytes)
}

/// If the warp's next operation `op` names a pair of rows, reads them and moves the warp past it.
#[inline(always)]
pub fn replay_rows(
    core: &mut Core,
    Subject { slot, grid, .. }: Subject<'_>,
    op: &MemoryOp,
    replay: &Replay,
) -> Outcome<Option<RowPair>> {
    let pc = core.residents.warps[slot].pc() as usize;
    let Some(site) = grid.code.sites().by_op[pc].operands.filter(|_| op.may_be_rows) else {
        return Ok(None);
    };
    let is_row =
        |start: u64| start.is_multiple_of(4) && start as u32 <= u32::MAX - ROW_BYTES as u32;
    let rows = core.player.warps[slot].pass_if(
        replay,
        (site, MemorySpace::Global),
        #[inline(always)]
        |starts, stride| {
            (stride == 4 && starts.into_iter().all(is_row))
                .then_some(RowPair { allocation: 0, starts })
        },
    );
    let rows = rows.map_err(|error| core.residents.fault(slot, 0, Problem::Trace(error)))?;
    core.residents.warps[slot].stack.advance(rows.is_some().into());
    Ok(rows)
}

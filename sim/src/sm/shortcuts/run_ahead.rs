//! Runs a warp for as long as nothing outside it can tell: through arithmetic and branches, and
//! through loads of shared memory while no warp of its block can write there.

use super::Lookahead;
use super::rows::find_rows;
use super::stop::Stop;
use crate::base::Statistics;
use crate::kernel::{Action, Course};
use crate::sm::core::{Core, Subject};
use crate::sm::execute::Residents;
use fermisim_warp::LaneMask;

/// Runs ahead, and returns how many operations ran and what stopped the warp.
///
/// If `TIMED`, they go into its plan, and the warp stops once `enough` have run. Otherwise it stops at
/// the first jump after that. If the first operation `is_due` to issue now, it is not early, and so
/// may use shared memory freely.
#[inline(always)]
pub fn run_ahead<const TIMED: bool>(
    core: &mut Core,
    Lookahead { plan, rows, .. }: &mut Lookahead,
    subject: Subject<'_>,
    is_due: bool,
    enough: u32,
) -> (u32, Stop) {
    let Subject { slot, grid, memory, .. } = subject;
    let Residents { warps, blocks, at_barrier, .. } = &mut core.residents;
    let warp = &mut warps[slot];
    if warp.awaits_value {
        return (0, Stop::Other);
    }
    let Statistics { tallies, counters, .. } = &mut core.launches[warp.launch.index()].statistics;
    let (code, constants, mut count) = (&*grid.code, &grid.constants[..], 0);
    while !TIMED || count < enough {
        let (pc, active) = (warp.pc(), warp.stack.running.lanes);
        let (op, tally) = (&code.ops[pc as usize], &mut tallies[pc as usize]);
        let (lanes, mut course) = (active & warp.registers.test(op.guard), Course::Straight);
        let mut stop_before = |stop: Stop| {
            if !matches!(stop, Stop::Other) {
                tally.issued.note(lanes);
            }
            (count, stop)
        };
        match &op.action {
            Action::Compute(None) => {}
            &Action::Compute(Some(index)) => {
                code.computes[index as usize](&mut warp.registers, constants, lanes)
            }
            &Action::Branch(branch) => {
                tally.issued.note(lanes);
                warp.branch(branch, lanes, tally);
                if TIMED {
                    plan.push(pc, if lanes.is_empty() { Course::Straight } else { Course::Taken });
                }
                count += 1;
                if !TIMED && count >= enough && !lanes.is_empty() {
                    break;
                }
                continue;
            }
            _ if lanes.is_empty() => {}
            Action::Special(..) | Action::Texture(_) => return (count, Stop::Other),
            Action::Control(control) => return stop_before(Stop::before(control, lanes)),
            Action::Memory(access) => {
                // A checker must see each access, but for the loads of a run from what is written.
                let is_checked = grid.watch.checks.any();
                if lanes != LaneMask::ALL || (is_checked && access.shared_run.is_none()) {
                    return stop_before(Stop::Access(lanes));
                }
                let Some(regular) = &access.regular else {
                    let Some(found) = find_rows(access, &warp.registers, constants, memory) else {
                        return stop_before(Stop::Access(lanes));
                    };
                    *rows = found;
                    return stop_before(Stop::Rows);
                };
                let (block_slot, block) = (warp.block, &mut blocks[warp.block.index()]);
                let may_read_early =
                    !(TIMED || is_checked) || (block.is_read_only && !at_barrier.contains(slot));
                let are_written =
                    core.observers.checker.as_deref().filter(|_| is_checked).map(|checker| {
                        #[inline(always)]
                        move |start, bytes| checker.has_written(block_slot, start, bytes)
                    });
                if may_read_early
                    && let Some(run) = &access.shared_run
                    && run.attempt(
                        code,
                        &mut warp.registers,
                        constants,
                        &block.shared,
                        TIMED,
                        are_written,
                    )
                {
                    tally.note_shared_run(TIMED);
                    if TIMED {
                        plan.push_run(code, pc, run.length);
                    }
                    warp.stack.advance(run.length);
                    count += run.length;
                    continue;
                }
                if is_checked {
                    return stop_before(Stop::Access(lanes));
                }
                if TIMED && !(regular.is_load && may_read_early) && !(is_due && count == 0) {
                    break;
                }
                if !(regular.attempt)(&mut warp.registers, constants, &mut block.shared, TIMED) {
                    return stop_before(Stop::Access(lanes));
                }
                code.compute(access.then.clone(), &mut warp.registers, constants, lanes);
                if TIMED {
                    regular.count(tally, counters);
                    course = Course::Taken;
                }
            }
        }
        tally.issued.note(lanes);
        if TIMED {
            plan.push(pc, course);
        }
        if op.private_run > 0 {
            tally.private_runs.note(active);
            code.compute(op.run_computes.clone(), &mut warp.registers, constants, active);
            if TIMED {
                plan.push_run(code, pc + 1, op.private_run);
            }
        }
        warp.stack.advance(1 + op.private_run);
        count += 1 + op.private_run;
    }
    (count, Stop::Open)
}

/// A launch that is recorded cannot run ahead, but a trace holds nothing of private runs. So this
/// computes the one after operation `pc`, which has just run, and returns its length.
#[inline(always)]
pub fn run_private(core: &mut Core, Subject { slot, grid, .. }: Subject<'_>, pc: u32) -> u32 {
    let (op, warp) = (&grid.code.ops[pc as usize], &mut core.residents.warps[slot]);
    let has_gone_straight = match op.action {
        Action::Compute(_) | Action::Special(..) | Action::Memory(_) | Action::Texture(_) => true,
        Action::Control(_) => warp.ran.is_empty(),
        Action::Branch(_) => false,
    };
    if op.private_run == 0 || !has_gone_straight || warp.awaits_value {
        return 0;
    }
    let active = warp.stack.running.lanes;
    core.launches[warp.launch.index()].statistics.tallies[pc as usize].private_runs.note(active);
    grid.code.compute(op.run_computes.clone(), &mut warp.registers, &grid.constants, active);
    warp.stack.advance(op.private_run);
    op.private_run
}

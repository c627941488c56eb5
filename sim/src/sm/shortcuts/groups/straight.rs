//! Runs a group for as long as it stays together.

use super::access::{Memories, Served, load_shared};
use super::paths::count_lanes;
use super::{GroupRunner, REMEMBERED_STARTS};
use crate::base::Counter;
use crate::kernel::{BlockAction, BlockCode, Grid};
use crate::sm::core::Core;
use crate::sm::execute::Residents;
use crate::sm::functional::BlockTurn;
use crate::trace::Tracing;
use fermisim_isa::machine::{Branch, Reg};
use fermisim_warp::{Affine, BlockFile, LaneMask, Lanes, RegisterSet, Slope, Writers};

/// Why a group has halted.
pub enum Halt {
    /// It has come to other warps, or to lanes of its own.
    Meeting,
    /// Its operation has been counted, and some lanes have passed the guard.
    Branch(Branch),
    Exit,
    EndOfTurn,
    /// Its operation has yet to run.
    Probe,
    Lend,
}

impl GroupRunner {
    #[inline(always)]
    pub(super) fn run_straight(
        &mut self,
        core: &mut Core,
        turn: &mut BlockTurn<'_>,
        code: &BlockCode,
    ) -> Halt {
        let Self { file, paths, group, guarded, passed, last_starts, .. } = self;
        file.forget_bounds();
        let Residents { warps, blocks, .. } = &mut core.residents;
        let (grid, block) = (turn.grid, &mut blocks[turn.block.index()]);
        let statistics = &mut core.launches[turn.launch.index()].statistics;
        let is_recorded = matches!(grid.tracing, Tracing::Record(_));
        let is_watched = is_recorded || grid.watch.checks.any();
        let (mut pc, mut now) = (group.pc, turn.now);
        let halt = loop {
            let op = &code.ops[pc as usize];
            let (mut writers, mut count) = (&group.writers, group.count);
            if let Some(guard) = op.guard {
                if is_recorded {
                    break Halt::Lend;
                }
                let lanes = file.test(guard, &writers.lanes);
                if lanes.is_zero() {
                    (guarded.warps, count.lanes) = (LaneMask::NONE, 0);
                    writers = guarded;
                } else if lanes != writers.lanes {
                    (*guarded, count.lanes) = (narrowed(writers, lanes), count_lanes(&lanes));
                    writers = guarded;
                }
            }
            let (is_by_all, mut next, mut halt) = (count.lanes == group.count.lanes, pc + 1, None);
            match &op.action {
                BlockAction::Access(_) if statistics.is_due_for_probe(pc) => break Halt::Probe,
                _ if count.lanes == 0 => {}
                BlockAction::Idle => {}
                BlockAction::Compute(alu) => file.compute(alu, writers),
                &BlockAction::ThreadIndex(axis, to) => {
                    read_thread_index(file, grid, axis, to, writers)
                }
                &BlockAction::BlockIndex(axis, to) => {
                    let index =
                        Affine { bases: Lanes::splat(block.index[axis]), slope: Slope::FLAT };
                    file.write_affine(to, &index, true, writers);
                }
                BlockAction::Access(access) if !is_watched => {
                    let (level, members, shared) =
                        (core.level, (writers, group.writers.warps), &mut block.shared[..]);
                    if !load_shared(access, shared, file, members, level) {
                        let (memory, mailbox) = (turn.memory, &mut core.port.mailbox);
                        let mut memories =
                            Memories { grid, memory, mailbox, shared, warps, paths, level };
                        let served = level.run(
                            #[inline(always)]
                            || {
                                memories.serve(
                                    access,
                                    file,
                                    members,
                                    &mut last_starts[pc as usize % REMEMBERED_STARTS],
                                )
                            },
                        );
                        match served {
                            Served::Done => {}
                            Served::NextTurn => break Halt::EndOfTurn,
                            Served::NotHere => break Halt::Lend,
                        }
                    }
                    if let Some(alu) = &access.then {
                        level.run(
                            #[inline(always)]
                            || file.compute(alu, writers),
                        );
                    }
                }
                BlockAction::Branch(branch) if is_by_all && group.has_all_lanes => {
                    next = branch.target;
                    halt = (now + count.warps >= turn.end).then_some(Halt::EndOfTurn);
                }
                &BlockAction::Branch(branch) => {
                    (*passed, next, halt) = (writers.lanes, pc, Some(Halt::Branch(branch)));
                }
                BlockAction::Exit if !is_recorded && !paths.has_blocked() => {
                    (*passed, next, halt) = (writers.lanes, pc, Some(Halt::Exit));
                }
                &BlockAction::Barrier(number)
                    if !is_watched
                        && group.has_all_warps
                        && writers.warps == group.writers.warps
                        && block.barriers[number].arrivals == 0 =>
                {
                    statistics.counters[Counter::Barriers] += count.warps;
                    block.is_read_only = false;
                }
                _ => break Halt::Lend,
            }
            statistics.tallies[pc as usize].issued.add(count);
            (pc, now) = (next, now + count.warps);
            match halt {
                Some(halt) => break halt,
                None if pc == group.meeting => break Halt::Meeting,
                None => {}
            }
        };
        (group.pc, turn.now) = (pc, now);
        halt
    }
}

/// Those of `all` that have passed a guard, which are these `lanes`.
#[inline(always)]
fn narrowed(all: &Writers, lanes: Lanes) -> Writers {
    let are_whole_warps = lanes.all_nonzero(|warp| lanes[warp] == all.lanes[warp]);
    Writers {
        warps: lanes.nonzero(),
        lanes,
        live_in_warps: if are_whole_warps { all.live_in_warps } else { RegisterSet::ALL },
        live_in_block: RegisterSet::ALL,
    }
}

#[inline(always)]
fn read_thread_index(file: &mut BlockFile, grid: &Grid, axis: usize, to: Reg, writers: &Writers) {
    if let Some(index) = grid.affine_index(axis) {
        return file.write_affine(to, index, grid.block.0[axis] == 1, writers);
    }
    let lanes = file.prepare_to_write([to].into_iter().collect(), writers);
    for warp in writers.warps {
        file.row_mut(to, warp).assign(*grid.indices_of(warp, axis), LaneMask(lanes[warp]));
    }
}

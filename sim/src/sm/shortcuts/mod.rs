//! Faster ways to the results of `timed.rs` and `functional.rs`. No value, cycle or count depends on
//! anything here: `--no-shortcuts` turns it all off, and `tests/determinism/` compares the two.
//!
//! - **Running ahead.** Most instructions touch only their warp's registers, so nothing can tell
//!   when they run. A warp runs many at once, which leaves a *plan* for the schedulers to time.
//! - **Rows, regular accesses and shared runs** move the data of the commonest accesses with no
//!   work lane by lane.
//! - **The issue loop** skips idle slots, and is compiled a second time for compute capability 2.0.
//! - **Groups.** When only values are wanted, one call runs an operation for many warps.

mod groups;
mod issue_loop;
mod issue_step;
mod plan;
mod replay_ahead;
mod rows;
mod run_ahead;
mod skim;
mod sleeper;
mod stop;

use super::core::{Context, Core};
use super::execute::{Outcome, Residents};
use super::functional::{BlockTurn, run_block_plainly};
use crate::base::{BlockSlot, Cycle, PerWarp, TICKS_PER_CYCLE, WarpSet};
use crate::device::Device;
use crate::kernel::{Course, Grid};
use crate::memory::RowPair;
use crate::trace::Tracing;
use fermisim_warp::WARP_SIZE;
use groups::GroupRunner;
use issue_loop::{fits_cc20_loop, run_slots};
use plan::Plan;
use skim::skim_block;
use std::ops::Range;
use stop::Stop;

/// How far one warp has run ahead of its schedulers.
#[derive(Default)]
#[repr(C, align(64))]
pub struct Lookahead {
    pub stop: Stop,
    /// The rows of a [`Stop::Rows`].
    pub rows: RowPair,
    /// It always ends with the step that has yet to run.
    pub plan: Plan,
}

pub struct Shortcuts {
    warps: PerWarp<Lookahead>,
    is_cc20: bool,
    /// By block slot. Timed runs have none.
    runners: Vec<GroupRunner>,
}

impl Shortcuts {
    pub fn new(device: &Device) -> Self {
        Self { warps: PerWarp::default(), is_cc20: fits_cc20_loop(device), runners: Vec::new() }
    }

    /// A block with these `warps` has taken the slot `block`.
    pub fn start_block(&mut self, block: BlockSlot, warps: WarpSet, is_untimed: bool) {
        warps.into_iter().for_each(|slot| self.warps[slot].stop = Stop::Open);
        if is_untimed || block.index() < self.runners.len() {
            self.runner(block).start_block(is_untimed);
        }
    }

    fn runner(&mut self, block: BlockSlot) -> &mut GroupRunner {
        if block.index() >= self.runners.len() {
            self.runners.resize_with(block.index() + 1, GroupRunner::default);
        }
        &mut self.runners[block.index()]
    }

    /// Gives `warps` plans that hold only their next operation.
    pub fn start_plans(&mut self, warps: WarpSet, residents: &Residents) {
        for slot in warps {
            let plan = &mut self.warps[slot].plan;
            plan.clear();
            plan.push(residents.warps[slot].pc(), Course::NotRun);
        }
    }

    /// Gives up timing what has run ahead. An operation that was counted before it ran will be
    /// counted again, except in a replay, which has read its guard and so must keep its stop.
    pub fn drop_plans(&mut self, core: &mut Core, context: Context<'_>) {
        for slot in core.residents.running {
            let warp = &core.residents.warps[slot];
            if !matches!(context.grid(warp.launch).tracing, Tracing::Replay(_))
                && let Some(lanes) = std::mem::take(&mut self.warps[slot].stop).counted_lanes()
            {
                let tallies = &mut core.launches[warp.launch.index()].statistics.tallies;
                tallies[warp.pc() as usize].issued.take_back(lanes);
            }
        }
    }

    /// Leaves the values of a block of `grid` in its warps' registers.
    pub fn hand_back(&mut self, block: BlockSlot, residents: &mut Residents, grid: &Grid) {
        self.runner(block).hand_back(residents, grid);
    }

    pub fn run_cycles(&mut self, core: &mut Core, context: Context<'_>, cycles: Range<Cycle>) {
        let ticks = cycles.start * TICKS_PER_CYCLE..cycles.end * TICKS_PER_CYCLE;
        let (level, ahead) = (core.level, &mut self.warps);
        if self.is_cc20 {
            level.run(
                #[inline(always)]
                || run_slots::<true>(core, ahead, &context, ticks),
            );
        } else {
            level.run(
                #[inline(always)]
                || run_slots::<false>(core, ahead, &context, ticks),
            );
        }
    }

    pub fn run_block(&mut self, core: &mut Core, turn: &mut BlockTurn<'_>) -> Outcome<()> {
        let (grid, level) = (turn.grid, core.level);
        if let Tracing::Replay(replay) = &grid.tracing {
            return level.run(
                #[inline(always)]
                || skim_block(core, &mut self.warps, turn, replay),
            );
        }
        let runner = self.runner(turn.block);
        let may_group = !level.is_scalar()
            && grid.warps_per_block() as usize <= WARP_SIZE
            && !core.observers.watch_issues(grid, turn.launch);
        if may_group {
            let code = grid.code.for_blocks(level);
            return level.run(
                #[inline(always)]
                || runner.run(core, turn, code),
            );
        }
        runner.hand_back(&mut core.residents, grid);
        run_block_plainly(core, turn)
    }
}

//! Faster ways to the results of `timed.rs` and `functional.rs`. No value, cycle or count depends on
//! anything here: `--no-shortcuts` turns it all off, and `tests/determinism/` compares the two.
//!
//! - **Running ahead.** Most instructions touch only their warp's registers, so nothing can tell
//!   when they run. A warp runs many at once, which leaves a *plan* for the schedulers to time.
//! - **Rows, regular accesses and shared runs** move the data of the commonest accesses with no
//!   work lane by lane.
//! - **The issue loop** skips idle slots, and is compiled a second time for compute capability 2.0.
//! - **Generated code** runs warps when only their values are wanted, if the host has AVX-512.

mod functional;
mod generated;
mod issue_loop;
mod issue_step;
mod plan;
mod replay_ahead;
mod rows;
mod run_ahead;
mod skim;
mod sleeper;
mod stop;

pub use run_ahead::run_private;

use super::core::{Context, Core};
use super::execute::{Outcome, Residents};
use super::functional::{BlockTurn, run_block};
use crate::base::{Cycle, LaunchSlot, PerWarp, TICKS_PER_CYCLE, WarpSet, WarpSlot};
use crate::device::Device;
use crate::kernel::{Course, Grid};
use crate::memory::RowPair;
use crate::trace::Tracing;
use fermisim_native::{AccessLog, Frame, Observed};
use functional::run_warp_ahead;
use generated::{Callable, GeneratedLaunch};
use issue_loop::{fits_cc20_loop, run_slots};
use plan::Plan;
use skim::skim_warp;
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
    /// Boxed, since it is most of an SM, and moving that about would slow the start.
    warps: Box<PerWarp<Lookahead>>,
    is_cc20: bool,
    frame: Box<Frame>,
    access_log: AccessLog,
    /// By launch slot.
    generated: Vec<Option<GeneratedLaunch>>,
}

impl Shortcuts {
    pub fn new(device: &Device) -> Self {
        Self {
            warps: Box::default(),
            is_cc20: fits_cc20_loop(device),
            frame: Box::default(),
            access_log: AccessLog::default(),
            generated: (0..device.concurrent_kernels).map(|_| None).collect(),
        }
    }

    /// New warps have taken these slots.
    pub fn start_warps(&mut self, warps: WarpSet) {
        warps.into_iter().for_each(|slot| self.warps[slot].stop = Stop::Open);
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
            if !matches!(
                context.grid(core.residents.warps[slot].launch).tracing,
                Tracing::Replay(_)
            ) {
                std::mem::take(&mut self.warps[slot].stop).take_back(core, slot);
            }
        }
    }

    /// The operations of the warp in `slot` that have been counted, and have yet to issue.
    pub fn unissued(&self, slot: WarpSlot) -> impl Iterator<Item = usize> {
        let Lookahead { stop, plan, .. } = &self.warps[slot];
        let (steps, is_open) = (plan.rest(), matches!(stop, Stop::Open | Stop::Other));
        steps[..steps.len().saturating_sub(is_open.into())].iter().map(|step| step.pc())
    }

    /// Brings the statistics of a launch of `grid` up to date. If it `has_ended`, forgets it.
    pub fn hand_over(&mut self, core: &mut Core, launch: LaunchSlot, grid: &Grid, has_ended: bool) {
        let generated = &mut self.generated[launch.index()];
        if let Some(generated) = generated {
            generated.hand_over(grid, &mut core.launches[launch.index()].statistics);
        }
        generated.take_if(|_| has_ended);
    }

    pub fn run_cycles(&mut self, core: &mut Core, context: Context<'_>, cycles: Range<Cycle>) {
        let ticks = cycles.start * TICKS_PER_CYCLE..cycles.end * TICKS_PER_CYCLE;
        let (level, ahead) = (core.level, &mut *self.warps);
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

    /// Runs the untimed turn of a block of `launch`.
    pub fn run_block(
        &mut self,
        core: &mut Core,
        launch: LaunchSlot,
        block: &mut BlockTurn<'_>,
    ) -> Outcome<()> {
        let (grid, level, ahead) = (block.grid, core.level, &mut self.warps);
        let is_watched = grid.watch.checks.memory || core.observers.watch_issues(grid, launch);
        let observed =
            Observed { counts_down: core.port.is_probed, is_checked: grid.watch.checks.races };
        match &grid.tracing {
            Tracing::Off if !is_watched && let Some(kernel) = grid.code.native(observed, level) => {
                let generated = self.generated[launch.index()]
                    .get_or_insert_with(|| GeneratedLaunch::new(grid));
                let (frame, access_log) = (&mut self.frame, &mut self.access_log);
                if observed.is_checked {
                    access_log.make_room();
                }
                let mut code = Callable { kernel, frame, access_log };
                level.run(
                    #[inline(always)]
                    || generated.run_block(core, &mut code, block),
                )
            }
            Tracing::Off | Tracing::Record(_) => level.run(
                #[inline(always)]
                || {
                    run_block(
                        core,
                        block,
                        #[inline(always)]
                        |core, turn| run_warp_ahead(core, &mut ahead[turn.subject.slot], turn),
                    )
                },
            ),
            Tracing::Replay(replay) => level.run(
                #[inline(always)]
                || {
                    run_block(
                        core,
                        block,
                        #[inline(always)]
                        |core, turn| skim_warp(core, &mut ahead[turn.subject.slot], turn, replay),
                    )
                },
            ),
        }
    }
}

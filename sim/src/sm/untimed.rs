//! An SM's turn when it runs for values alone, and the changes to and from that in a sampled run.

use super::Sm;
use super::core::{Context, Core};
use super::execute::{Block, Outcome, Residents};
use super::functional::{BlockTurn, run_block_plainly};
use super::port::Arrival;
use super::shortcuts::Shortcuts;
use crate::base::{BlockSlot, Cycle, LaunchSlot, Ready, Statistics};
use crate::kernel::Grid;
use crate::memory::GlobalMemory;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// How fast a block runs, for a mean of 1. The paces of all are as good as random, with this `spread`.
fn pace_of(block: u64, spread: f64) -> f64 {
    let even = (FxBuildHasher.hash_one((block, block.wrapping_mul(block))) >> 40) as f64
        / f64::from(1 << 24);
    1.0 + spread * 12_f64.sqrt() * (even - 0.5)
}

/// Gives blocks their turns.
struct Turns<'a> {
    core: &'a mut Core,
    shortcuts: Option<&'a mut Shortcuts>,
    context: Context<'a>,
    /// It counts instructions.
    now: Cycle,
}

impl Turns<'_> {
    /// A new block starts only when its turn comes. If it ends within that, the next one takes the
    /// same slots, which are still in the host's cache.
    fn run_all(&mut self, arrivals: &[Arrival]) -> Outcome<()> {
        for index in 0..self.core.residents.blocks.len() {
            self.run(BlockSlot(index as u8))?;
        }
        for arrival in arrivals {
            let grid = self.context.grid(arrival.launch);
            let block = self.core.start_block(grid, self.context.memory, arrival)?;
            if let Some(shortcuts) = &mut self.shortcuts {
                shortcuts.start_block(
                    block,
                    self.core.residents.blocks[block.index()].running,
                    true,
                );
            }
            self.run(block)?;
        }
        Ok(())
    }

    fn run(&mut self, block: BlockSlot) -> Outcome<()> {
        let Self { core, context, now, .. } = self;
        let running = core.residents.blocks[block.index()].running;
        if running.is_empty() {
            return Ok(());
        }
        let (launch, memory) = (core.residents.warps[running.first()].launch, context.memory);
        let Block { number, credit, .. } = &mut core.residents.blocks[block.index()];
        let share = core.port.turn_length * u64::from(running.warps());
        let share = (share as f64 * pace_of(*number, core.port.pace_spread)) as i64;
        *credit = (*credit).min(0) + share;
        if *credit <= 0 {
            return Ok(());
        }
        let (end, grid) = (*now + *credit as u64, context.grid(launch));
        let mut turn = BlockTurn { block, launch, grid, memory, now: *now, end };
        core.port.mailbox.own_writes.forget();
        let ran = match &mut self.shortcuts {
            Some(shortcuts) => shortcuts.run_block(core, &mut turn),
            None => run_block_plainly(core, &mut turn),
        };
        core.residents.blocks[block.index()].credit = end as i64 - turn.now as i64;
        *now = turn.now;
        ran
    }
}

impl Sm {
    pub(super) fn take_turn(&mut self, start: Cycle, memory: &GlobalMemory) {
        self.receive_values();
        let mut arrivals = std::mem::take(&mut self.core.port.arriving);
        arrivals.iter().for_each(|arrival| self.count_block(arrival));
        let (shortcuts, context) =
            (self.shortcuts.as_mut(), Context { grids: &self.grids, memory });
        let mut turns = Turns { core: &mut self.core, shortcuts, context, now: start };
        let (ran, now) = (turns.run_all(&arrivals), turns.now);
        arrivals.clear();
        self.end_samples();

        let Core { port, residents, .. } = &mut self.core;
        (port.arriving, port.elapsed) = (arrivals, now - start);
        port.fault = ran.err().map(|fault| (now, fault));
        port.next_work = if residents.running.is_empty() { Ready::UNKNOWN } else { 0 };
    }

    /// The report's sample of a launch shows time that has no gaps.
    fn end_samples(&mut self) {
        let Core { observers, launches, .. } = &mut self.core;
        for (sample, launch) in observers.samples.iter_mut().zip(launches) {
            if sample.is_some() {
                launch.sample = sample.take();
            }
        }
    }

    /// Makes the schedulers forget all warps, so that those can run untimed.
    pub fn stop_issuing(&mut self, now: Cycle, memory: &GlobalMemory) {
        self.end_samples();
        self.core.issue.drop_warps(now);
        self.core.port.mailbox.slot = 0;
        if let Some(shortcuts) = &mut self.shortcuts {
            shortcuts.drop_plans(&mut self.core, Context { grids: &self.grids, memory });
        }
    }

    /// Lets them issue again from `now` on, from wherever the warps have got to.
    pub fn resume_issuing(&mut self, now: Cycle, memory: &GlobalMemory) {
        self.receive_values();
        let (core, context) = (&mut self.core, Context { grids: &self.grids, memory });
        core.port.arriving.iter_mut().for_each(|arrival| arrival.time = arrival.time.max(now));
        // Some schedulers go by age.
        let mut blocks: Vec<usize> = (0..core.residents.blocks.len()).collect();
        blocks.sort_by_key(|&index| core.residents.blocks[index].number);
        for index in blocks {
            let warps = core.residents.blocks[index].running;
            let Some(first) = warps.into_iter().next() else { continue };
            let grid = context.grid(core.residents.warps[first].launch);
            core.start_issuing(warps, grid, now);
            if let Some(shortcuts) = &mut self.shortcuts {
                shortcuts.hand_back(BlockSlot(index as u8), &mut core.residents, grid);
                shortcuts.start_plans(warps, &core.residents);
            }
        }
        core.issue.resume(core.residents.running, core.residents.at_barrier, now);
    }

    /// What a launch has counted here so far.
    pub fn statistics(&self, launch: LaunchSlot) -> Option<&Statistics> {
        self.grids[launch.index()].as_ref().map(|_| &self.core.launches[launch.index()].statistics)
    }

    /// The number of each block that is here, and the instructions that its average warp has run with timing.
    pub fn progress(&self) -> Vec<(u64, u64)> {
        let Residents { blocks, warps, .. } = &self.core.residents;
        let progress = |block: &Block| {
            let all: u64 = block.warps.into_iter().map(|slot| warps[slot].progress).sum();
            (block.number, all / u64::from(block.warps.warps()))
        };
        blocks.iter().filter(|block| !block.warps.is_empty()).map(progress).collect()
    }

    /// The warps that are running or about to start, if all blocks here are of `grid`.
    pub fn warps(&self, grid: &Grid) -> u64 {
        let arriving = self.core.port.arriving.len() as u64 * u64::from(grid.warps_per_block());
        u64::from(self.core.residents.running.warps()) + arriving
    }
}

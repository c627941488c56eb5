//! An SM's turn when it runs for values alone, and the changes to and from that in a sampled run.

use super::Sm;
use super::core::{Context, Core};
use super::execute::{Block, Outcome, Residents};
use super::functional::{BlockTurn, run_block, run_warp_plainly};
use super::port::Arrival;
use super::radeon::run_block_in_lockstep;
use super::shortcuts::Shortcuts;
use crate::base::{BlockSlot, Cycle, LaunchSlot, Ready, Statistics};
use crate::kernel::Grid;
use crate::memory::GlobalMemory;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

/// A speed with a mean of 1 and this standard deviation, which for different `names` is as good as random.
#[inline(always)]
fn pace(name: impl Hash, spread: f64) -> f64 {
    if spread == 0.0 {
        return 1.0;
    }
    // Hashed twice, since once leaves a pattern in numbers that count up.
    let hash = FxBuildHasher.hash_one(name);
    let even = (FxBuildHasher.hash_one(hash ^ hash >> 32) >> 40) as f64 / f64::from(1 << 24);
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
    fn run_all(&mut self, mut arrivals: &[Arrival]) -> Outcome<()> {
        for index in 0..self.core.residents.blocks.len() {
            self.run(BlockSlot(index as u8), &[])?;
        }
        let are_alike = self.core.port.pace_spreads == [0.0; 2];
        while let Some(arrival) = arrivals.split_off_first() {
            let grid = self.context.grid(arrival.launch);
            let block = self.core.start_block(grid, self.context.memory, arrival)?;
            if let Some(shortcuts) = &mut self.shortcuts {
                shortcuts.start_warps(self.core.residents.blocks[block.index()].running);
            }
            let started = self.run(block, if are_alike { arrivals } else { &[] })?;
            arrivals = &arrivals[started..];
        }
        Ok(())
    }

    /// Returns how many of its `successors` have started too.
    fn run(&mut self, block: BlockSlot, successors: &[Arrival]) -> Outcome<usize> {
        let Self { core, context, now, .. } = self;
        let running = core.residents.blocks[block.index()].running;
        if running.is_empty() {
            return Ok(0);
        }
        let (launch, memory) = (core.residents.warps[running.first()].launch, context.memory);
        let (number, [of_blocks, of_warps]) =
            (core.residents.blocks[block.index()].number, core.port.pace_spreads);
        let length = core.port.turn_length as f64 * pace(number, of_blocks);
        for slot in running {
            let warp = &mut core.residents.warps[slot];
            let own = (length * pace((number, warp.number), of_warps) + core.port.rounding) as i64;
            let credit = warp.credit.min(0) + own.max(1);
            warp.progress = warp.progress.wrapping_add_signed(credit - warp.credit);
            (warp.credit, warp.written) = (credit, 0);
        }
        let mut turn =
            BlockTurn { block, grid: context.grid(launch), memory, now: *now, successors };
        let ran = match &mut self.shortcuts {
            shortcuts if core.device.is_radeon() && turn.grid.code.may_rely_on_lockstep => {
                run_block_in_lockstep(core, &mut turn, shortcuts.is_some())
            }
            Some(shortcuts) => shortcuts.run_block(core, launch, &mut turn),
            None => run_block(core, &mut turn, run_warp_plainly),
        };
        *now = turn.now;
        ran.map(|()| successors.len() - turn.successors.len())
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
        self.end_samples(false);

        let Core { port, residents, .. } = &mut self.core;
        (port.arriving, port.elapsed) = (arrivals, now - start);
        port.fault = ran.err().map(|fault| (now, fault));
        port.next_work = if residents.running.is_empty() { Ready::UNKNOWN } else { 0 };
    }

    /// The report's sample of a launch shows time that has no gaps.
    fn end_samples(&mut self, were_timed: bool) {
        let Core { observers, launches, .. } = &mut self.core;
        for (sample, launch) in observers.samples.iter_mut().zip(launches) {
            if let Some(mut sample) = sample.take() {
                sample.is_timed = were_timed;
                launch.sample = Some(sample);
            }
        }
    }

    /// Makes the schedulers forget all warps, so that those can run untimed.
    pub fn stop_issuing(&mut self, now: Cycle, memory: &GlobalMemory) {
        self.end_samples(true);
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
        if let Some(engine) = &mut self.simd_engine {
            engine.restart(now);
            core.residents.blocks.iter().for_each(|block| engine.start_block(block.warps, now));
            return;
        }
        // Some schedulers go by age.
        let mut blocks: Vec<usize> = (0..core.residents.blocks.len()).collect();
        blocks.sort_by_key(|&index| core.residents.blocks[index].number);
        for index in blocks {
            let warps = core.residents.blocks[index].running;
            let Some(first) = warps.into_iter().next() else { continue };
            let grid = context.grid(core.residents.warps[first].launch);
            core.start_issuing(warps, grid, now);
            if let Some(shortcuts) = &mut self.shortcuts {
                shortcuts.start_plans(warps, &core.residents);
            }
        }
        core.issue.resume(core.residents.running, core.residents.at_barrier, now);
    }

    /// What a launch has counted here so far.
    pub fn statistics(&mut self, launch: LaunchSlot) -> Option<&Statistics> {
        let grid = self.grids[launch.index()].as_ref()?;
        if let Some(shortcuts) = &mut self.shortcuts {
            shortcuts.hand_over(&mut self.core, launch, grid, false);
        }
        Some(&self.core.launches[launch.index()].statistics)
    }

    /// The number of each block that is here, and the instructions that each of its warps has run.
    pub fn progress(&self) -> Vec<(u64, Vec<f64>)> {
        let Residents { blocks, warps, .. } = &self.core.residents;
        let progress = |block: &Block| {
            (
                block.number,
                block.warps.into_iter().map(|slot| warps[slot].instructions() as f64).collect(),
            )
        };
        blocks
            .iter()
            .filter(|block| !block.warps.is_empty() && block.running == block.warps)
            .map(progress)
            .collect()
    }

    /// The warps that are running or about to start, if all blocks here are of `grid`.
    pub fn warps(&self, grid: &Grid) -> u64 {
        let arriving = self.core.port.arriving.len() as u64 * u64::from(grid.warps_per_block());
        u64::from(self.core.residents.running.warps()) + arriving
    }
}

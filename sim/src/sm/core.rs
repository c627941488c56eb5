//! The parts of an SM, and the steps that involve several of them: a block arrives, a warp runs an
//! operation, a warp leaves. `timed.rs` and `functional.rs` decide when each step is taken.

use super::cost::MemoryPipeline;
use super::execute::{
    Effect, Executor, Footprint, Monitor, Outcome, Problem, Residents, Scene, Warp,
};
use super::issue::IssueStage;
use super::observe::Observers;
use super::port::{Arrival, Departure, Port};
use super::replay::Player;
use crate::base::{
    BlockSlot, Counter, Cycle, LaunchSlot, Probe, Sample, Statistics, WarpSet, WarpSlot,
};
use crate::device::Device;
use crate::kernel::{Course, Grid};
use crate::memory::GlobalMemory;
use crate::trace::{Passage, Tracing};
use fermisim_warp::Level;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// What an SM keeps for a launch that has had blocks on it.
#[derive(Default)]
pub struct ResidentLaunch {
    pub statistics: Statistics,
    /// Its blocks that are here now.
    pub blocks: u32,
    /// In a replay, by the first operation of a shared run and a warp's number in its block: the events
    /// that followed last.
    pub passages: FxHashMap<(u32, u8), Passage>,
    /// When its first block started here.
    pub start: Cycle,
    /// Its sample for the report, once that has ended.
    pub sample: Option<Box<Sample>>,
    /// In a sampled run: for each operation, the accesses that it makes before the next is probed.
    pub countdowns: Vec<u32>,
}

pub struct Core {
    pub device: Arc<Device>,
    pub level: Level,
    /// By launch slot.
    pub launches: Vec<ResidentLaunch>,
    /// The values: registers, reconvergence stacks, shared memory and barriers.
    pub residents: Residents,
    /// What stands in for values when a trace is replayed.
    pub player: Player,
    /// What the last memory instruction touched.
    pub footprint: Footprint,
    /// The timing: schedulers, scoreboard and execution units, then the units behind loads and stores.
    pub issue: IssueStage,
    pub memory_pipeline: MemoryPipeline,
    pub observers: Observers,
    pub port: Port,
}

/// What an SM may read of the rest of the device.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The running launches, by launch slot.
    pub grids: &'a [Option<Arc<Grid>>],
    pub memory: &'a GlobalMemory,
}

impl<'a> Context<'a> {
    #[inline(always)]
    pub fn grid(self, launch: LaunchSlot) -> &'a Grid {
        self.grids[launch.index()].as_ref().expect("a resident block's launch is running")
    }
}

/// The warp that a step is about, with its launch and the time.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub slot: WarpSlot,
    pub grid: &'a Grid,
    pub memory: &'a GlobalMemory,
    pub now: Cycle,
}

impl<'a> Subject<'a> {
    #[inline(always)]
    pub fn among(self, residents: &'a Residents) -> Scene<'a> {
        Scene { slot: self.slot, grid: self.grid, memory: self.memory, residents }
    }
}

impl Core {
    pub fn new(number: u32, device: &Arc<Device>, level: Level) -> Self {
        Self {
            device: Arc::clone(device),
            level,
            launches: (0..device.concurrent_kernels).map(|_| ResidentLaunch::default()).collect(),
            residents: Residents::new(number, device),
            player: Player::default(),
            footprint: Footprint::default(),
            issue: IssueStage::new(device),
            memory_pipeline: MemoryPipeline::new(number, device, level),
            observers: Observers::new(device),
            port: Port::new(device),
        }
    }

    /// Prepares for a launch's first block on this SM.
    pub fn admit(&mut self, grid: &Grid, arrival: &Arrival) {
        let (operations, slot) = (grid.code.ops.len(), arrival.launch.index());
        let probed = if self.port.is_probed { operations } else { 0 };
        self.launches[slot] = ResidentLaunch {
            statistics: Statistics {
                probes: vec![Probe::default(); probed],
                ..Statistics::new(operations)
            },
            countdowns: vec![0; probed],
            start: arrival.time,
            ..ResidentLaunch::default()
        };
        if grid.watch.samples && arrival.number == 0 {
            let sample = Sample::new(self.residents.sm, arrival.time, grid.grid.0, grid.l1_bytes);
            self.observers.samples[slot] = Some(Box::new(sample));
        }
        self.memory_pipeline.begin_launch(grid, self.residents.occupied.is_empty());
    }

    /// Counts a block that has come.
    pub fn count_block(&mut self, launch: LaunchSlot) {
        let launch = &mut self.launches[launch.index()];
        launch.blocks += 1;
        launch.statistics.peak_blocks = launch.statistics.peak_blocks.max(launch.blocks);
        launch.statistics.counters[Counter::Blocks] += 1;
    }

    /// Gives a block its slots.
    pub fn start_block(
        &mut self,
        grid: &Grid,
        memory: &GlobalMemory,
        arrival: &Arrival,
    ) -> Outcome<BlockSlot> {
        let block = self.residents.start_block(grid, arrival.launch, arrival.number);
        let warps = self.residents.blocks[block.index()].warps;
        self.observers.start_block(grid, block, arrival.number, warps, self.level);
        if let Tracing::Replay(replay) = &grid.tracing {
            let traces = replay.source.block(grid.number, arrival.number);
            let mut traces = traces
                .map_err(|error| self.residents.fault(warps.first(), 0, Problem::Trace(error)))?
                .into_iter();
            for slot in warps {
                let subject = Subject { slot, grid, memory, now: arrival.time };
                let (mut executor, player) = self.executor(subject);
                player.start(&mut executor, replay, traces.next().unwrap_or_default())?;
                if !self.residents.running.contains(slot) {
                    self.retire(subject)?;
                }
            }
        }
        Ok(block)
    }

    /// Lets the schedulers issue from `warps`, which are of a launch of `grid`, from `start` on.
    pub fn start_issuing(&mut self, warps: WarpSet, grid: &Grid, start: Cycle) {
        for slot in warps {
            let warp = &self.residents.warps[slot];
            let first = grid.code.timing(warp.pc(), Course::NotRun);
            self.issue.scoreboard.clear(slot, grid.code.compiled.registers);
            self.memory_pipeline.requester.mshrs.forget(slot);
            self.issue.add_warp(slot, warp.launch, start, first);
        }
    }

    /// Runs a warp's next operation, or reads it from the trace, and shows it to the observers.
    #[inline(always)]
    pub fn run_next(&mut self, subject: Subject<'_>) -> Outcome<Effect> {
        self.level.run(
            #[inline(always)]
            move || self.run_and_observe(subject),
        )
    }

    #[inline(always)]
    fn run_and_observe(&mut self, subject: Subject<'_>) -> Outcome<Effect> {
        let Subject { slot, grid, now, .. } = subject;
        let Warp { stack, launch, .. } = &self.residents.warps[slot];
        let (path, launch) = (stack.running, *launch);
        if let Tracing::Record(_) = grid.tracing {
            self.observers.recorder.note_decisions(&subject.among(&self.residents));
        }

        let (mut executor, player) = self.executor(subject);
        let effect = match &grid.tracing {
            Tracing::Off | Tracing::Record(_) => executor.step()?,
            Tracing::Replay(replay) => player.step(&mut executor, replay)?,
        };

        let scene = &subject.among(&self.residents);
        if grid.watch.accesses && matches!(effect, Effect::Accessed | Effect::Fetched) {
            self.observers.note_footprint(scene, path.pc, &self.footprint);
        }
        if self.observers.watch_issues(grid, launch) {
            self.observers.note_issue(scene, path, &self.issue, now);
        }
        Ok(effect)
    }

    /// The two ways to find out what a warp does. Neither can reach the timing.
    #[inline(always)]
    pub fn executor<'a>(
        &'a mut self,
        Subject { slot, grid, memory, now }: Subject<'a>,
    ) -> (Executor<'a>, &'a mut Player) {
        let launch = self.residents.warps[slot].launch;
        let executor = Executor {
            slot,
            grid,
            device: &self.device,
            memory,
            residents: &mut self.residents,
            mailbox: &mut self.port.mailbox,
            footprint: &mut self.footprint,
            statistics: &mut self.launches[launch.index()].statistics,
            monitor: self
                .observers
                .checker
                .as_deref_mut()
                .map(|checker| checker as &mut dyn Monitor),
            clock: now,
            level: self.level,
        };
        (executor, &mut self.player)
    }

    /// Takes leave of a warp that has finished, and of its block if it was the last.
    #[inline(always)]
    pub fn retire(&mut self, subject: Subject<'_>) -> Outcome<()> {
        let scene = &subject.among(&self.residents);
        match &subject.grid.tracing {
            Tracing::Off => {}
            Tracing::Record(_) => self.observers.recorder.finish_warp(scene),
            Tracing::Replay(replay) => {
                let finished = self.player.finish(subject.slot, replay);
                finished.map_err(|error| {
                    self.residents.fault(subject.slot, 0, Problem::Trace(error))
                })?;
            }
        }
        if scene.block().running.is_empty() {
            let launch = scene.warp().launch;
            self.launches[launch.index()].blocks -= 1;
            self.port.departed.push(Departure { time: subject.now, launch });
        }
        Ok(())
    }
}

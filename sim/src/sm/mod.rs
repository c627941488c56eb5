//! A streaming multiprocessor. During a quantum it touches nothing but its own state and reads
//! global memory, so that SMs can run in parallel.
//!
//! Four things are kept apart:
//!
//! - **meaning**: `execute/` computes what an operation does, and `replay/` reads it from a trace;
//! - **timing**: `issue/` says when it issues, and `cost/` what its way through memory takes;
//! - **observers**: `observe/` watches, and changes nothing;
//! - **shortcuts**: `shortcuts/` reaches the same results faster.
//!
//! Start with `timed.rs`, which follows an instruction through the first three. On a Radeon,
//! `radeon/` takes the place of that file and of `issue/`.

mod core;
mod cost;
mod execute;
mod functional;
mod issue;
mod observe;
mod port;
mod probe;
mod radeon;
mod replay;
mod shortcuts;
mod timed;
mod untimed;

pub use execute::{count_by_line, list_warps};
pub use observe::{GlobalRaces, StreamName, StreamOrder, VectorClock};
pub use observe::{PathView, Trouble, Waiting, WarpId, WarpView, little_endian};
pub use port::{Arrival, Departure, Mode, Port};

use crate::base::{Cycle, Defect, LaunchSlot, SLOT_CYCLES, Sample, Statistics, WarpSet, WarpSlot};
use crate::device::Device;
use crate::kernel::Grid;
use crate::memory::{Crossbar, DeferredAccesses, GlobalMemory};
use core::{Context, Core, ResidentLaunch};
use execute::{Outcome, Problem, Scene, Whereabouts};
use fermisim_warp::Level;
use observe::Observers;
use radeon::SimdEngine;
use shortcuts::Shortcuts;
use std::ops::Range;
use std::sync::Arc;
use timed::run_cycles;

pub struct Sm {
    /// The running launches, by launch slot. They are kept apart from the core, so that they can be
    /// read while that changes.
    grids: Vec<Option<Arc<Grid>>>,
    core: Core,
    shortcuts: Option<Shortcuts>,
    /// On a Radeon, this times the core's warps.
    simd_engine: Option<Box<SimdEngine>>,
}

impl Sm {
    pub fn new(number: u32, device: &Arc<Device>, level: Level, takes_shortcuts: bool) -> Self {
        Self {
            grids: vec![None; device.concurrent_kernels as usize],
            core: Core::new(number, device, level),
            shortcuts: takes_shortcuts.then(|| Shortcuts::new(device)),
            simd_engine: device.is_radeon().then(|| Box::new(SimdEngine::new(takes_shortcuts))),
        }
    }

    pub fn port(&mut self) -> &mut Port {
        &mut self.core.port
    }

    pub fn observers(&mut self) -> &mut Observers {
        &mut self.core.observers
    }

    /// Runs the quantum or the turn that starts at `now`.
    pub fn run(&mut self, now: Cycle, mode: Mode, memory: &GlobalMemory, crossbar: &Crossbar) {
        match mode {
            Mode::Timed => {
                self.begin(now, memory, crossbar);
                self.advance(now..now + self.core.port.quantum, memory);
            }
            Mode::Draining => {
                self.receive_answers(now, crossbar);
                self.core.port.mailbox.route(memory);
            }
            Mode::Untimed => self.take_turn(now, memory),
        }
    }

    /// Takes in the values that deferred accesses have brought back.
    fn receive_values(&mut self) {
        self.core.residents.receive_values(&self.core.port.mailbox.deferred);
        self.core.port.mailbox.clear();
    }

    /// Takes in all that has come from memory, for the quantum that starts at `now`.
    fn receive_answers(&mut self, now: Cycle, crossbar: &Crossbar) {
        self.receive_values();
        let Core { device, issue, memory_pipeline, port, .. } = &mut self.core;
        let (requester, quantum) = (&mut memory_pipeline.requester, now..now + port.quantum);
        if let Some(engine) = &mut self.simd_engine {
            requester.receive(crossbar, &quantum, &mut port.mailbox, |load| {
                engine.complete_fetches(load.warp, load.ready, device.clause_switch_cycles);
            });
        } else {
            let mut answered = WarpSet::NONE;
            requester.receive(crossbar, &quantum, &mut port.mailbox, |load| {
                issue.scoreboard.set_results(load.warp, load.written, load.ready);
                answered.insert(load.warp);
            });
            issue.complete_loads(answered);
        }
        memory_pipeline.texture_unit.wait_until(port.texture_free);
    }

    /// Takes in what has come from outside, for the quantum that starts at `now`.
    pub fn begin(&mut self, now: Cycle, memory: &GlobalMemory, crossbar: &Crossbar) {
        self.receive_answers(now, crossbar);
        let mut arrivals = std::mem::take(&mut self.core.port.arriving);
        for arrival in arrivals.drain(..) {
            self.count_block(&arrival);
            if let Err(fault) = self.start_timed_block(&arrival, memory) {
                self.core.port.fault = Some((arrival.time, fault));
                break;
            }
        }
        let Core { issue, memory_pipeline, port, .. } = &mut self.core;
        port.arriving = arrivals;
        issue.open_quantum(now..now + port.quantum, memory_pipeline.requester.queue.room_at());
    }

    fn count_block(&mut self, arrival: &Arrival) {
        self.grids[arrival.launch.index()].get_or_insert_with(|| {
            let grid =
                arrival.grid.clone().expect("a launch's first block on an SM brings the launch");
            self.core.admit(&grid, arrival);
            grid
        });
        self.core.count_block(arrival.launch);
    }

    fn start_timed_block(&mut self, arrival: &Arrival, memory: &GlobalMemory) -> Outcome<()> {
        let grid = Context { grids: &self.grids, memory }.grid(arrival.launch);
        let block = self.core.start_block(grid, memory, arrival)?;
        let warps = self.core.residents.blocks[block.index()].running;
        if let Some(engine) = &mut self.simd_engine {
            engine.start_block(warps, arrival.time);
            return Ok(());
        }
        self.core.start_issuing(warps, grid, arrival.time);
        if let Some(shortcuts) = &mut self.shortcuts {
            shortcuts.start_warps(warps);
            shortcuts.start_plans(warps, &self.core.residents);
        }
        Ok(())
    }

    /// Runs the next `cycles` of the quantum.
    pub fn advance(&mut self, cycles: Range<Cycle>, memory: &GlobalMemory) {
        let (core, context) = (&mut self.core, Context { grids: &self.grids, memory });
        let soon = cycles.end + SLOT_CYCLES;
        match (&mut self.simd_engine, &mut self.shortcuts) {
            _ if core.port.fault.is_some() => return,
            (Some(engine), _) => engine.run(core, context, cycles),
            (None, Some(shortcuts)) => shortcuts.run_cycles(core, context, cycles),
            (None, None) => run_cycles(core, context, cycles),
        }
        if let Some((warp, error)) = core.memory_pipeline.l1.policy_failure() {
            let fault = core.residents.fault(warp, 0, Problem::Policy(error));
            core.port.fault.get_or_insert((soon, fault));
        }
        core.port.mailbox.route(memory);
        core.port.texture_work += core.memory_pipeline.texture_unit.take_work();
        core.port.next_work = match &self.simd_engine {
            _ if core.port.mailbox.has_mail() => 0,
            Some(engine) => engine.next_work(),
            None => core.issue.next_work(soon),
        };
    }

    /// Forgets a launch that has ended, and returns what it counted here.
    pub fn retire(&mut self, launch: LaunchSlot) -> Option<(Statistics, Option<Box<Sample>>)> {
        let grid = self.grids[launch.index()].take()?;
        if let Some(shortcuts) = &mut self.shortcuts {
            shortcuts.hand_over(&mut self.core, launch, &grid, true);
        }
        self.core.port.mailbox.issued[launch.index()] = 0;
        let ResidentLaunch { statistics, sample, .. } =
            std::mem::take(&mut self.core.launches[launch.index()]);
        Some((statistics, self.core.observers.samples[launch.index()].take().or(sample)))
    }

    /// Says where each running warp is, for an error.
    pub fn whereabouts(&self) -> Vec<Whereabouts> {
        self.core.residents.whereabouts_of_all(self.core.residents.running)
    }
}

/// What a debugger asks of an SM.
impl Sm {
    pub fn deferred(&self) -> &DeferredAccesses {
        &self.core.port.mailbox.deferred
    }

    fn scene<'a>(&'a self, slot: WarpSlot, memory: &'a GlobalMemory) -> Option<Scene<'a>> {
        let residents = &self.core.residents;
        let grid = self.grids[residents.warps[slot].launch.index()].as_deref()?;
        Some(Scene { slot, grid, memory, residents })
    }

    /// The warp in `slot`, if one is running there.
    pub fn warp_view<'a>(
        &'a self,
        slot: WarpSlot,
        memory: &'a GlobalMemory,
    ) -> Option<WarpView<'a>> {
        let scene =
            self.scene(slot, memory).filter(|_| self.core.residents.running.contains(slot))?;
        Some(WarpView::new(scene, &self.core.issue, &self.core.observers.trail))
    }

    pub fn warp_views<'a>(
        &'a self,
        memory: &'a GlobalMemory,
    ) -> impl Iterator<Item = WarpView<'a>> {
        self.core.residents.running.into_iter().filter_map(|slot| self.warp_view(slot, memory))
    }

    /// Adds its fault to `found`, and the defects of this quantum from the `known` one on.
    pub fn find_troubles(
        &self,
        memory: &GlobalMemory,
        known: &mut usize,
        found: &mut Vec<Trouble>,
    ) {
        let defects =
            self.core.observers.checker.as_ref().map_or(&[][..], |checker| &checker.found);
        for Defect { culprit: (slot, lane), error, .. } in &defects[*known..] {
            if let Some(warp) = self.scene(*slot, memory).map(WarpId::of) {
                found.push(Trouble { error: error.clone(), is_fatal: false, warp, lane: *lane });
            }
        }
        *known = defects.len();
        if let Some((_, fault)) = &self.core.port.fault
            && let Some(scene) = self.scene(fault.warp, memory)
        {
            let (error, warp) = (fault.explain(scene.grid, memory), WarpId::of(scene));
            found.push(Trouble { error, is_fatal: true, warp, lane: fault.lane });
        }
    }
}

/// What the chip's limits and its meter ask of an SM, between two timed quanta.
impl Sm {
    /// The operations that have run ahead, and so have been counted, but have yet to issue.
    pub fn unissued(&self) -> impl Iterator<Item = (LaunchSlot, usize)> {
        let residents = &self.core.residents;
        self.shortcuts.iter().flat_map(move |shortcuts| {
            residents.running.into_iter().flat_map(move |slot| {
                shortcuts.unissued(slot).map(move |pc| (residents.warps[slot].launch, pc))
            })
        })
    }

    pub fn resident_warps(&self) -> u64 {
        self.core.residents.running.warps().into()
    }

    /// Its requests to memory that are under way, and those that cannot leave yet.
    pub fn requests(&self) -> (u64, u64) {
        self.core.memory_pipeline.requester.queue.lengths()
    }
}

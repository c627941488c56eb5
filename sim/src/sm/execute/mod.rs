//! What an operation does to values. Nothing here knows how long anything takes, so timed and
//! functional runs share all of it. [`Executor::step`] is the way in.

mod barrier;
mod control;
mod exchange;
mod fault;
mod footprint;
mod memory;
mod monitor;
mod rendezvous;
mod residents;
mod strays;
mod texture;

pub use barrier::BarrierArrival;
pub use exchange::Absence;
pub use fault::{Fault, Outcome, Problem, Whereabouts, count_by_line, list_warps};
pub use footprint::{Footprint, LaneGroup};
pub use monitor::{Monitor, Scene};
pub use residents::{BarrierWait, Block, Residents, Warp};

use crate::base::{Statistics, WarpSlot};
use crate::device::Device;
use crate::kernel::{Action, Grid};
use crate::memory::{GlobalMemory, Mailbox};
use fermisim_isa::machine::{Branch, Reg, Special};
use fermisim_warp::{LaneMask, Lanes, Level};

/// What has come of an operation, as far as whoever runs the warp must know.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// The warp goes on with the next operation.
    Computed,
    /// It has touched memory, as [`Footprint::groups`] says.
    Accessed,
    /// It has read texels, as [`Footprint::taps`] says.
    Fetched,
    /// The warp has left the straight line.
    Jumped,
    /// Its stores must be visible to its block, or to the whole device, before it goes on.
    BlockFence,
    DeviceFence,
    /// The warp waits until a barrier releases it.
    Blocked,
    /// The warp's last lane has exited.
    Finished,
}

impl Effect {
    pub fn of_fence(device_wide: bool) -> Self {
        if device_wide { Self::DeviceFence } else { Self::BlockFence }
    }
}

/// One warp, and all that its next operation can read or change.
pub struct Executor<'a> {
    pub slot: WarpSlot,
    pub grid: &'a Grid,
    pub device: &'a Device,
    pub memory: &'a GlobalMemory,
    pub residents: &'a mut Residents,
    pub mailbox: &'a mut Mailbox,
    pub footprint: &'a mut Footprint,
    pub statistics: &'a mut Statistics,
    pub monitor: Option<&'a mut dyn Monitor>,
    /// What `%clock` reads. Here it is a number like any other.
    pub clock: u64,
    pub level: Level,
}

impl Executor<'_> {
    /// Runs the warp's next operation.
    #[inline(always)]
    pub fn step(&mut self) -> Outcome<Effect> {
        let (grid, warp) = (self.grid, self.warp());
        let op = &grid.code.ops[warp.pc() as usize];
        let lanes = warp.stack.running.lanes & warp.registers.test(op.guard);
        self.count(lanes);

        let effect = match &op.action {
            &Action::Branch(branch) => return Ok(self.branch(branch, lanes)),
            _ if lanes.is_empty() => Effect::Computed,
            Action::Compute(None) => Effect::Computed,
            &Action::Compute(Some(index)) => {
                grid.code.computes[index as usize](
                    &mut self.warp().registers,
                    &grid.constants,
                    lanes,
                );
                Effect::Computed
            }
            Action::Special(special, results) => self.read_special(*special, results, lanes),
            Action::Memory(access) => self.access(access, lanes)?,
            Action::Texture(fetch) => self.use_texture(fetch, lanes)?,
            Action::Control(control) => return self.control(control, lanes),
        };
        self.warp().stack.advance(1);
        Ok(effect)
    }

    #[inline(always)]
    pub fn warp(&mut self) -> &mut Warp {
        &mut self.residents.warps[self.slot]
    }

    /// The lanes that will pass the guard of the warp's next operation.
    #[inline(always)]
    pub fn next_lanes(&self) -> LaneMask {
        let warp = &self.residents.warps[self.slot];
        warp.stack.running.lanes & warp.registers.test(self.grid.code.ops[warp.pc() as usize].guard)
    }

    /// Counts the warp's next operation as run on `lanes`.
    #[inline(always)]
    pub fn count(&mut self, lanes: LaneMask) {
        let warp = &mut self.residents.warps[self.slot];
        self.statistics.tallies[warp.pc() as usize].issued.note(lanes);
        warp.ran = lanes;
    }

    #[inline(always)]
    pub fn branch(&mut self, branch: Branch, taken: LaneMask) -> Effect {
        let warp = &mut self.residents.warps[self.slot];
        warp.branch(branch, taken, &mut self.statistics.tallies[warp.pc() as usize]);
        if taken.is_empty() { Effect::Computed } else { Effect::Jumped }
    }

    #[inline(always)]
    fn read_special(&mut self, special: Special, results: &[Reg], lanes: LaneMask) -> Effect {
        let warp = &mut self.residents.warps[self.slot];
        let words = match special {
            Special::Thread(_) | Special::Block(_) => {
                unreachable!("indices are decoded as arithmetic")
            }
            Special::Lane => *Lanes::numbers(),
            Special::Warp => Lanes::splat(self.slot.0 as u32),
            Special::Sm => Lanes::splat(self.residents.sm),
            Special::Clock => Lanes::splat(self.clock as u32),
            Special::Frame => Lanes::splat(warp.stack.running.frame),
        };
        warp.registers.word_mut(results[0]).assign(words, lanes);
        if let Some(&clock_high) = results.get(1) {
            warp.registers.broadcast(clock_high, (self.clock >> 32) as u32, lanes);
        }
        Effect::Computed
    }

    #[inline(always)]
    pub fn fault(&self, lane: usize, problem: Problem) -> Box<Fault> {
        self.residents.fault(self.slot, lane, problem)
    }

    /// The monitor, if there is one, and what it may see.
    #[inline(always)]
    fn monitor(&mut self) -> Option<(&mut dyn Monitor, Scene<'_>)> {
        let scene = Scene {
            slot: self.slot,
            grid: self.grid,
            memory: self.memory,
            residents: self.residents,
        };
        Some((self.monitor.as_deref_mut()?, scene))
    }
}

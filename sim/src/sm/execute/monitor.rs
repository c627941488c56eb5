//! How a checker watches execution. It is shown each event before that takes effect, and can change
//! no value.

use super::barrier::BarrierArrival;
use super::exchange::Absence;
use super::residents::{Block, Residents, Warp};
use crate::base::WarpSlot;
use crate::kernel::{Grid, MemoryOp, Stray};
use crate::memory::{GlobalMemory, Region};
use crate::units::BarrierState;
use fermisim_isa::machine::Space;
use fermisim_warp::Pattern;

/// What a monitor sees: the warp that acts, and all that is around it.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub slot: WarpSlot,
    pub grid: &'a Grid,
    pub memory: &'a GlobalMemory,
    pub residents: &'a Residents,
}

impl<'a> Scene<'a> {
    #[inline(always)]
    pub fn warp(self) -> &'a Warp {
        &self.residents.warps[self.slot]
    }

    #[inline(always)]
    pub fn block(self) -> &'a Block {
        self.residents.block_of(self.slot)
    }
}

pub trait Monitor {
    /// An access to shared, local or constant memory, or to the parameters.
    fn on_chip_access(&mut self, scene: Scene<'_>, op: &MemoryOp, space: Space, pattern: &Pattern);

    fn global_access(&mut self, scene: Scene<'_>, op: &MemoryOp, region: Region, pattern: &Pattern);

    fn fence(&mut self, scene: Scene<'_>, device_wide: bool);

    /// A lane has named a bad address. Returns whether the kernel may go on.
    fn bad_address(&mut self, scene: Scene<'_>, op: &MemoryOp, lane: usize, stray: Stray) -> bool;

    fn undefined_exchange(&mut self, scene: Scene<'_>, absence: Absence);

    fn barrier_arrival(&mut self, scene: Scene<'_>, arrival: &BarrierArrival);

    /// The barrier with this number, in the warp's block, is complete.
    fn barrier_release(&mut self, scene: Scene<'_>, number: usize, state: &BarrierState);
}

//! A block's sixteen barriers. They count warps, not threads, and don't wait for warps that
//! have exited.

use crate::base::WarpSet;

#[derive(Clone, Copy, Default)]
pub struct BarrierState {
    pub waiting: WarpSet,
    pub arrivals: u32,
    /// The warps that must arrive; zero for all that are still running.
    pub expected: u32,
    /// For `bar.red`: the threads that arrived, and those with their predicate set.
    pub threads: u32,
    pub votes: u32,
}

impl BarrierState {
    /// How many warps must arrive, given those of the block that are still running.
    #[inline(always)]
    pub fn warps_needed(&self, running: WarpSet) -> u32 {
        if self.expected == 0 { running.warps() } else { self.expected }
    }

    /// If the barrier is complete, resets it and returns its last state.
    #[inline(always)]
    pub fn release(&mut self, running: WarpSet) -> Option<Self> {
        let expected = self.warps_needed(running);
        (self.arrivals > 0 && self.arrivals >= expected).then(|| std::mem::take(self))
    }
}

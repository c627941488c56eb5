//! The warps that become ready in each of a quantum's issue slots. Times are in ticks.

use crate::base::{LONGEST_QUANTUM, SLOT_CYCLES, SLOT_TICKS, TICKS_PER_CYCLE, WarpSet, WarpSlot};
use std::ops::Range;

/// A quantum's slots and one more, rounded up so that an index needs no check.
const ENTRIES: usize = ((LONGEST_QUANTUM / SLOT_CYCLES) as usize + 1).next_power_of_two();

pub struct Calendar {
    pub quantum: Range<u64>,
    /// A ring. The slot after the quantum's last has the *parked* warps: those that will not be
    /// ready within it, as far as is known.
    entries: [WarpSet; ENTRIES],
}

impl Default for Calendar {
    fn default() -> Self {
        Self { quantum: 0..0, entries: [WarpSet::NONE; ENTRIES] }
    }
}

#[inline(always)]
fn entry(tick: u64) -> usize {
    (tick / SLOT_TICKS) as usize % ENTRIES
}

impl Calendar {
    /// Starts a quantum. Returns the warps that were parked, for the caller to enter again.
    pub fn open(&mut self, quantum: Range<u64>) -> WarpSet {
        let last = std::mem::replace(&mut self.quantum, quantum);
        self.wake_up(last.end)
    }

    pub fn parked(&self) -> WarpSet {
        self.entries[entry(self.quantum.end)]
    }

    pub fn park(&mut self, warps: WarpSet) {
        self.entries[entry(self.quantum.end)] |= warps;
    }

    pub fn unpark(&mut self, warps: WarpSet) {
        self.entries[entry(self.quantum.end)] &= !warps;
    }

    /// The warps that wake in the slot at `now`.
    #[inline(always)]
    pub fn wake_up(&mut self, now: u64) -> WarpSet {
        std::mem::take(&mut self.entries[entry(now)])
    }

    /// The first slot from `now` on in which a warp wakes, or else the one at `last`.
    #[inline(always)]
    pub fn next_waking(&self, mut now: u64, last: u64) -> u64 {
        while now < last && self.entries[entry(now)].is_empty() {
            now += SLOT_TICKS;
        }
        now
    }

    /// Enters a warp in the first slot that starts no sooner than the cycle of the tick `until`.
    #[inline(always)]
    pub fn sleep(&mut self, warp: WarpSlot, until: u64) {
        self.sleep_all(WarpSet::only(warp), until);
    }

    #[inline(always)]
    pub fn sleep_all(&mut self, warps: WarpSet, until: u64) {
        let slot = (until + (SLOT_TICKS - TICKS_PER_CYCLE)).min(self.quantum.end);
        self.entries[entry(slot)] |= warps;
    }
}

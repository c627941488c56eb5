//! Which accesses of a block's warps are known to come before which.
//!
//! The block has a clock that ticks at each synchronisation, and each access is stamped with it.
//! A barrier of all warps settles every earlier stamp. Anything less, a barrier of some warps or a
//! lock, passes on what one warp knows to another, as with vector clocks. The lanes of a warp run
//! in lockstep on these chips, so a warp's own accesses are always in order.

use crate::base::MAX_WARPS;
use rustc_hash::FxHashMap;

/// For each warp, the stamps below which its accesses are known to have happened.
type Knowledge = [u32; MAX_WARPS];

/// A barrier's number, or the address of a lock or flag.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Channel {
    Barrier(usize),
    Word(u32),
}

#[derive(Default)]
pub struct Ordering {
    pub clock: u32,
    pub settled: u32,
    /// By the warp's number in the block. Empty until something is passed on.
    warps: Vec<Knowledge>,
    channels: FxHashMap<Channel, Knowledge>,
}

fn join(known: &mut Knowledge, news: &Knowledge) {
    known.iter_mut().zip(news).for_each(|(known, &news)| *known = news.max(*known));
}

impl Ordering {
    pub fn reset(&mut self) {
        (self.clock, self.settled) = (1, 1);
        self.warps.clear();
        self.channels.clear();
    }

    pub fn settle(&mut self) {
        self.clock = self.clock.saturating_add(1);
        self.settled = self.clock;
    }

    #[inline(always)]
    pub fn precedes(&self, stamp: u32, earlier_warp: usize, warp: usize) -> bool {
        stamp < self.settled
            || earlier_warp == warp
            || self.warps.get(warp).is_some_and(|known| stamp < known[earlier_warp])
    }

    pub fn is_channel(&self, address: u32) -> bool {
        !self.channels.is_empty() && self.channels.contains_key(&Channel::Word(address))
    }

    /// Leaves all that `warp` has done and knows in `channel`.
    pub fn release(&mut self, warp: usize, channel: Channel) {
        self.clock = self.clock.saturating_add(1);
        let left = self.channels.entry(channel).or_insert([0; MAX_WARPS]);
        self.warps.get(warp).into_iter().for_each(|known| join(left, known));
        left[warp] = self.clock;
    }

    pub fn acquire(&mut self, warp: usize, channel: Channel) {
        if let Some(left) = self.channels.get(&channel) {
            self.warps.resize(self.warps.len().max(warp + 1), [0; MAX_WARPS]);
            join(&mut self.warps[warp], left);
        }
    }

    pub fn forget(&mut self, channel: Channel) {
        self.channels.remove(&channel);
    }
}

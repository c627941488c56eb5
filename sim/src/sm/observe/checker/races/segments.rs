//! Which accesses of kernels come before which.
//!
//! A *segment* is what one warp does between two of its barriers or fences. A barrier orders the
//! segments of a block. Beyond that, a warp that acts on an atomic or a flag is taken to know of every
//! segment that a fence has released by then, as with Lamport's clocks. Not following which flag it has
//! read hides a race now and then, but makes up none, and takes a constant time for any number of blocks.

use super::journal::Scope;
use super::sites::Sites;
use super::streams::{Command, StreamOrder};
use crate::base::Dim3;
use crate::kernel::Kernel;
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The time of a release that has not happened.
const NEVER: u32 = u32::MAX;

pub struct Launch {
    pub number: u32,
    pub command: Command,
    pub kernel: Kernel,
    pub grid: Dim3,
    pub block: Dim3,
    pub sites: Arc<Sites>,
}

#[derive(Clone, Copy, Default)]
pub struct Segment {
    pub launch: u32,
    pub block: u32,
    pub warp: u8,
    /// How many barriers its block had passed.
    barriers: u32,
    /// The quanta in which it began, and in which it was released to the device.
    pub opened: u32,
    pub released: u32,
    /// Which of its block's releases was its own.
    released_to_block: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Warp {
    /// Zero until it makes an access.
    pub segment: u32,
    /// It knows of the releases up to this quantum, and of this many in its block.
    pub horizon: u32,
    block_horizon: u32,
    /// The address of the last flag that it has watched.
    pub flag: u64,
}

pub struct Block {
    pub launch: Arc<Launch>,
    number: u32,
    pub warps: Vec<Warp>,
    barriers: u32,
    releases: u32,
    /// The horizon that its warps have passed on to each other.
    horizon: u32,
    /// The segments that the next fence of any of its warps releases to the device.
    unreleased: Vec<u32>,
    pub has_locked: bool,
}

impl Block {
    pub fn new(launch: Arc<Launch>, number: u64) -> Self {
        let warps = launch.block.count().div_ceil(fermisim_warp::WARP_SIZE as u64);
        Self {
            launch,
            number: number as u32,
            warps: vec![Warp::default(); warps as usize],
            barriers: 0,
            releases: 0,
            horizon: 0,
            unreleased: Vec::new(),
            has_locked: false,
        }
    }

    /// Ends a warp's segment, and hands it and all that the warp knows to the block.
    fn close(&mut self, warp: usize) -> u32 {
        let Warp { segment, horizon, .. } = &mut self.warps[warp];
        self.horizon = self.horizon.max(*horizon);
        self.unreleased.extend((*segment != 0).then_some(*segment));
        std::mem::take(segment)
    }

    pub fn pass_barrier(&mut self) {
        (0..self.warps.len()).for_each(|warp| _ = self.close(warp));
        self.warps.iter_mut().for_each(|warp| warp.horizon = self.horizon);
        self.barriers = self.barriers.saturating_add(1);
    }

    pub fn acquire(&mut self, warp: u8, scope: Scope, quantum: u32) {
        let warp = &mut self.warps[usize::from(warp)];
        warp.block_horizon = self.releases;
        warp.horizon = match scope {
            Scope::Block => warp.horizon.max(self.horizon),
            Scope::Device => quantum,
        };
    }

    pub fn forget_segments(&mut self) {
        self.warps.iter_mut().for_each(|warp| warp.segment = 0);
        self.unreleased.clear();
    }
}

/// The segments of this era, by number, and their launches.
pub struct Segments {
    list: Vec<Segment>,
    pub launches: FxHashMap<u32, Arc<Launch>>,
}

impl Default for Segments {
    fn default() -> Self {
        Self { list: vec![Segment::default()], launches: FxHashMap::default() }
    }
}

impl Segments {
    pub fn count(&self) -> usize {
        self.list.len()
    }

    #[inline(always)]
    pub fn get(&self, number: u32) -> &Segment {
        &self.list[number as usize]
    }

    pub fn forget_all_but(&mut self, running: &[u32]) {
        self.list.truncate(1);
        self.launches.retain(|number, _| running.contains(number));
    }

    /// Gives a warp a segment, unless it has one.
    #[inline(always)]
    pub fn open(&mut self, block: &mut Block, warp: u8, quantum: u32) {
        let segment = &mut block.warps[usize::from(warp)].segment;
        if *segment == 0 {
            *segment = self.list.len() as u32;
            self.list.push(Segment {
                launch: block.launch.number,
                block: block.number,
                warp,
                barriers: block.barriers,
                opened: quantum,
                released: NEVER,
                released_to_block: NEVER,
            });
        }
    }

    pub fn release(&mut self, block: &mut Block, warp: u8, scope: Scope, quantum: u32) {
        block.releases = (block.releases + 1).min(NEVER - 1);
        self.list[block.close(warp.into()) as usize].released_to_block = block.releases;
        if let Scope::Device = scope {
            block.unreleased.drain(..).for_each(|each| self.list[each as usize].released = quantum);
        }
    }
}

/// What one warp knows.
#[derive(Clone, Copy)]
pub struct Viewpoint<'a> {
    pub segments: &'a Segments,
    pub order: &'a StreamOrder,
    pub block: &'a Block,
    pub warp: &'a Warp,
}

impl Viewpoint<'_> {
    #[inline(always)]
    pub fn is_in_block(&self, segment: u32) -> bool {
        let Segment { launch, block, .. } = *self.segments.get(segment);
        (launch, block) == (self.block.launch.number, self.block.number)
    }

    /// Whether the warp's next access comes after those of `segment`, or after those of them that
    /// `need_no_fence`.
    #[inline(always)]
    pub fn follows(&self, segment: u32, need_no_fence: bool) -> bool {
        let (Self { block, warp, .. }, other) = (self, self.segments.get(segment));
        let released = if need_no_fence { other.opened } else { other.released };
        if segment == warp.segment || released <= warp.horizon {
            true
        } else if other.launch != block.launch.number {
            self.follows_launch(other.launch)
        } else {
            other.block == block.number
                && (other.barriers < block.barriers
                    || other.warp == self.segments.get(warp.segment).warp
                    || other.released_to_block <= warp.block_horizon)
        }
    }

    fn follows_launch(&self, number: u32) -> bool {
        let (earlier, own) = (&self.segments.launches[&number].command, &self.block.launch.command);
        earlier.stream == own.stream || self.order.precedes(earlier.number, own)
    }
}

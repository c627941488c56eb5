//! The shadow of a block's shared memory: who has touched each cell, and when.
//!
//! Each cell remembers its last write, and its last reads by two different warps: if any other
//! warp has read it since the last barrier, one of those two is such a read. Between two barriers
//! with no write between them nothing can race, so there a load need only find its cells written.

use super::ordering::Ordering;
use super::races::may_lock;
use crate::base::Transfer;
use crate::kernel::{Grid, MemoryOp};
use fermisim_isa::alu::AtomicOp;
use fermisim_isa::machine::{Caching, Opcode, Space};
use fermisim_warp::{HALF_WARP, LaneMask, Pattern, Shape, WARP_SIZE};

/// An access to one cell. A stamp of zero is none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Touch {
    stamp: u32,
    /// The operation, whether it is atomic, and the thread's number in the block.
    who: u32,
}

const THREAD_BITS: u32 = 11;
const ATOMIC: u32 = 1 << THREAD_BITS;
const WARP_BITS: u32 = ATOMIC - WARP_SIZE as u32;

impl Touch {
    /// An access by the first lane of the warp that has this number in its block.
    #[inline(always)]
    pub fn new(stamp: u32, warp: u8, pc: u32, is_atomic: bool) -> Self {
        let thread = WARP_SIZE as u32 * u32::from(warp);
        Self { stamp, who: pc << (THREAD_BITS + 1) | (ATOMIC * u32::from(is_atomic)) | thread }
    }

    pub fn thread(self) -> u32 {
        self.who % ATOMIC
    }

    pub fn pc(self) -> u32 {
        self.who >> (THREAD_BITS + 1)
    }
}

/// `N` numbers from `first`, each `step` after the one before.
#[inline(always)]
fn numbers<const N: usize>(first: u32, step: u32) -> [u32; N] {
    let mut numbers = [first; N];
    for (index, number) in numbers.iter_mut().enumerate() {
        *number += step * index as u32;
    }
    numbers
}

/// A touch for each cell, laid out so that neighbours can be handled as a vector.
#[derive(Default)]
struct Touches {
    stamps: Vec<u32>,
    whos: Vec<u32>,
}

impl Touches {
    fn reset(&mut self, cells: usize) {
        self.stamps.clear();
        self.stamps.resize(cells, 0);
        self.whos.resize(cells, 0);
    }

    #[inline(always)]
    fn get(&self, cell: usize) -> Touch {
        Touch { stamp: self.stamps[cell], who: self.whos[cell] }
    }

    #[inline(always)]
    fn set(&mut self, cell: usize, touch: Touch) {
        (self.stamps[cell], self.whos[cell]) = (touch.stamp, touch.who);
    }

    #[inline(always)]
    fn run<const N: usize>(&mut self, first: usize) -> Option<(&mut [u32; N], &mut [u32; N])> {
        Some((
            self.stamps.get_mut(first..)?.first_chunk_mut()?,
            self.whos.get_mut(first..)?.first_chunk_mut()?,
        ))
    }

    /// Whether each of `N` cells was last touched before `settled`, or by the warp of `touch`.
    #[inline(always)]
    fn are_settled<const N: usize>(&mut self, first: usize, settled: u32, touch: Touch) -> bool {
        let Some((stamps, whos)) = self.run::<N>(first) else { return false };
        let mut others = 0;
        for index in 0..N {
            let is_recent = u32::from(stamps[index] >= settled).wrapping_neg();
            others |= (whos[index] ^ touch.who) & WARP_BITS & is_recent;
        }
        others == 0
    }
}

#[derive(Default)]
pub struct BlockShadow {
    pub ordering: Ordering,
    /// A cell is as large as the kernel's narrowest access, up to a word.
    cell_bits: u32,
    /// Whether the kernel has a fence, or an atomic with which to build a lock.
    has_fence: bool,
    has_locks: bool,
    /// The launch that those were worked out for.
    launch: Option<u32>,
    writes: Touches,
    reads: Touches,
    older_reads: Touches,
    /// What stores have left there. Generated code is checked after the memory itself has moved on.
    pub stored: Vec<u8>,
}

#[derive(Default)]
pub struct Suspicions {
    /// A lane that reads what was never written.
    pub unwritten: Option<usize>,
    /// A lane, the access that it races with, and whether that is a write.
    pub race: Option<(usize, Touch, bool)>,
}

impl BlockShadow {
    pub fn reset(&mut self, grid: &Grid) {
        if self.launch.replace(grid.number) != Some(grid.number) {
            self.study(grid);
        }
        let cells = grid.shared_bytes.div_ceil(1 << self.cell_bits) as usize;
        for touches in [&mut self.writes, &mut self.reads, &mut self.older_reads] {
            touches.reset(cells);
        }
        self.stored.resize(grid.shared_bytes.next_multiple_of(4) as usize, 0);
        self.ordering.reset();
    }

    fn study(&mut self, grid: &Grid) {
        (self.cell_bits, self.has_fence, self.has_locks) = (2, false, false);
        for op in &grid.code.compiled.ops {
            self.has_fence |= matches!(op.opcode, Opcode::Fence { .. });
            let may_be_shared = |space: Space| matches!(space, Space::Shared | Space::Generic);
            if let Some(access) = op.opcode.access().filter(|access| may_be_shared(access.space)) {
                self.cell_bits = self.cell_bits.min(access.bytes.ilog2());
                self.has_locks |=
                    matches!(op.opcode, Opcode::Atomic(_, atomic) if may_lock(atomic));
            }
        }
    }

    /// Whether all of these bytes have been written. They lie in shared memory.
    #[inline(always)]
    pub fn has_written(&self, start: u32, bytes: u32) -> bool {
        let first = (start >> self.cell_bits) as usize;
        let stamps = &self.writes.stamps[first..first + (bytes >> self.cell_bits) as usize];
        match stamps.first_chunk::<HALF_WARP>() {
            Some(row) if stamps.len() == HALF_WARP => {
                row.iter().fold(true, |all, &stamp| all & (stamp != 0))
            }
            _ => !stamps.contains(&0),
        }
    }

    /// Whether an access is one by which warps tell each other that data is ready.
    pub fn synchronises(&self, op: &MemoryOp, pattern: &Pattern) -> bool {
        match op.transfer {
            _ if !self.has_fence && !self.has_locks => false,
            Transfer::Atomic(_) => true,
            _ if self.has_fence && op.access.caching == Caching::Volatile => true,
            _ => self.ordering.is_channel(pattern.addresses[pattern.lanes.first()]),
        }
    }

    /// Notes reads of `N` cells in a row, if that is plainly all there is to do. `step` is the
    /// number of lanes from one cell to the next.
    #[inline(always)]
    fn read_settled<const N: usize>(
        &mut self,
        first: usize,
        touch: Touch,
        step: u32,
    ) -> Option<()> {
        let (stamps, whos) = self.writes.run::<N>(first)?;
        let (settled, mut is_fine) = (self.ordering.settled, true);
        for index in 0..N {
            let is_own = (whos[index] ^ touch.who) & WARP_BITS == 0;
            is_fine &= (stamps[index] != 0) & ((stamps[index] < settled) | is_own);
        }
        let (last, older) =
            (self.reads.run::<N>(first).filter(|_| is_fine)?, self.older_reads.run::<N>(first)?);
        let (stamps, whos, mut older_stamps, mut older_whos) =
            (*last.0, *last.1, *older.0, *older.1);
        for index in 0..N {
            let moves = u32::from((whos[index] ^ touch.who) & WARP_BITS != 0).wrapping_neg();
            older_stamps[index] = stamps[index] & moves | older_stamps[index] & !moves;
            older_whos[index] = whos[index] & moves | older_whos[index] & !moves;
        }
        (*older.0, *older.1) = (older_stamps, older_whos);
        (*last.0, *last.1) = ([touch.stamp; N], numbers(touch.who, step));
        Some(())
    }

    /// [`Self::read_settled`] for a half-warp whose active lanes, if any, all name one cell.
    #[inline(always)]
    fn read_alike(&mut self, pattern: &Pattern, half: usize, touch: Touch) -> Option<()> {
        let lanes = pattern.lanes & LaneMask::HALVES[half];
        let Some(last) = lanes.0.checked_ilog2() else { return Some(()) };
        let address = pattern.addresses[last as usize];
        if lanes & LaneMask::from_fn(|lane| pattern.addresses[lane] == address) != lanes {
            return None;
        }
        let touch = Touch { who: touch.who + last % HALF_WARP as u32, ..touch };
        self.read_settled::<1>((address >> self.cell_bits) as usize, touch, 0)
    }

    /// The lanes of a load that are left after the half-warps that need only [`Self::read_settled`].
    /// Cells end up as they would lane by lane, so that a report names the same thread.
    #[inline(always)]
    fn read_halves(&mut self, pattern: &Pattern, touch: Touch) -> LaneMask {
        let (mut left, cells) = (pattern.lanes, pattern.bytes >> self.cell_bits);
        for (half, shape) in pattern.halves.into_iter().enumerate() {
            let touch = Touch { who: touch.who + (half * HALF_WARP) as u32, ..touch };
            let last = Touch { who: touch.who + HALF_WARP as u32 - 1, ..touch };
            let cell = |address: u32| (address >> self.cell_bits) as usize;
            let done = match (shape, cells) {
                (Shape::Same(address), 1) => self.read_settled::<1>(cell(address), last, 0),
                (Shape::Same(address), 4) => self.read_settled::<4>(cell(address), last, 0),
                (Shape::Run(start), 1) => self.read_settled::<HALF_WARP>(cell(start), touch, 1),
                (Shape::Other, 1) => self.read_alike(pattern, half, touch),
                _ => None,
            };
            if done.is_none() {
                break;
            }
            left = left & !LaneMask::HALVES[half];
        }
        left
    }

    /// [`Self::read_halves`] for a store, whose rows need only be noted if no other warp has touched
    /// them since the last barrier.
    #[inline(always)]
    fn write_halves(&mut self, pattern: &Pattern, touch: Touch) -> LaneMask {
        let (mut left, settled) = (pattern.lanes, self.ordering.settled);
        for (half, shape) in pattern.halves.into_iter().enumerate() {
            let (Shape::Run(start), 1) = (shape, pattern.bytes >> self.cell_bits) else { break };
            let first = (start >> self.cell_bits) as usize;
            let is_fine = self.writes.are_settled::<HALF_WARP>(first, settled, touch)
                & self.reads.are_settled::<HALF_WARP>(first, settled, touch)
                & self.older_reads.are_settled::<HALF_WARP>(first, settled, touch);
            let Some((stamps, whos)) = self.writes.run(first).filter(|_| is_fine) else { break };
            let who = touch.who + (half * HALF_WARP) as u32;
            (*stamps, *whos) = ([touch.stamp; HALF_WARP], numbers(who, 1));
            left = left & !LaneMask::HALVES[half];
        }
        left
    }

    #[inline(always)]
    fn races(&self, earlier: Touch, touch: Touch) -> bool {
        let warp = |touch: Touch| touch.thread() as usize / WARP_SIZE;
        earlier.stamp >= self.ordering.settled
            && earlier.who & touch.who & ATOMIC == 0
            && !self.ordering.precedes(earlier.stamp, warp(earlier), warp(touch))
    }

    /// Notes an access, and says what is wrong with it. `value` gives what a lane stores.
    #[inline(always)]
    pub fn touch(
        &mut self,
        pattern: &Pattern,
        transfer: Transfer,
        warp: Touch,
        value: impl Fn(usize) -> u128,
    ) -> Suspicions {
        let lanes = match transfer {
            Transfer::Load => self.read_halves(pattern, warp),
            Transfer::Store => self.write_halves(pattern, warp),
            Transfer::Atomic(_) => pattern.lanes,
        };
        let (mut found, cells) =
            (Suspicions::default(), (pattern.bytes >> self.cell_bits) as usize);
        let needs_value = !matches!(transfer, Transfer::Store | Transfer::Atomic(AtomicOp::Exch));
        for lane in lanes {
            let touch = Touch { who: warp.who + lane as u32, ..warp };
            let (first, mut is_written) =
                ((pattern.addresses[lane] >> self.cell_bits) as usize, false);
            for cell in first..first + cells {
                let (write, read) = (self.writes.get(cell), self.reads.get(cell));
                is_written |= write.stamp != 0;
                let is_unchanged = || {
                    let (start, bytes) = (pattern.addresses[lane] as usize, pattern.bytes as usize);
                    (transfer == Transfer::Store && write.who & ATOMIC == 0)
                        && self.stored[start..][..bytes] == value(lane).to_le_bytes()[..bytes]
                };
                if self.races(write, touch) && !is_unchanged() {
                    found.race.get_or_insert((lane, write, true));
                }
                if transfer == Transfer::Load {
                    if (read.who ^ touch.who) & WARP_BITS != 0 {
                        self.older_reads.set(cell, read);
                    }
                    self.reads.set(cell, touch);
                    continue;
                }
                for read in [read, self.older_reads.get(cell)] {
                    if self.races(read, touch) {
                        found.race.get_or_insert((lane, read, false));
                    }
                }
                self.writes.set(cell, touch);
            }
            if needs_value && !is_written {
                found.unwritten.get_or_insert(lane);
            }
        }
        found
    }

    /// After a store has been noted: a lane whose value a higher lane has replaced with another.
    #[inline(always)]
    pub fn overwritten(
        &self,
        pattern: &Pattern,
        value: impl Fn(usize) -> u128,
    ) -> Option<(usize, Touch, bool)> {
        if let [Shape::Run(low), Shape::Run(high)] = pattern.halves
            && low.abs_diff(high) >= HALF_WARP as u32 * pattern.bytes
        {
            return None;
        }
        pattern.lanes.into_iter().find_map(|lane| {
            let winner = self.writes.get((pattern.addresses[lane] >> self.cell_bits) as usize);
            let other = winner.thread() as usize % WARP_SIZE;
            (other != lane && value(other) != value(lane)).then_some((lane, winner, true))
        })
    }
}

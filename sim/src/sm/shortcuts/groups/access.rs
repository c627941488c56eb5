//! A group's loads, stores and atomics, if all its lanes name good addresses in one memory.

use super::paths::Paths;
use crate::base::{PerWarp, Transfer};
use crate::kernel::{BlockAccess, Grid};
use crate::memory::{BlockStore, GlobalMemory, Mailbox, Region};
use crate::sm::execute::Warp;
use fermisim_isa::address_map::{space_of, window_base};
use fermisim_isa::machine::Space;
use fermisim_warp::{Affine, BlockFile, LaneMask, Lanes, Level, Slope, Source, Strided, Writers};

pub enum Served {
    Done,
    /// It would miss a store of its own block, which has yet to reach memory.
    NextTurn,
    /// Nothing has been done, and the plain path must.
    NotHere,
}

/// All that a group can reach.
pub struct Memories<'a> {
    pub grid: &'a Grid,
    pub memory: &'a GlobalMemory,
    pub mailbox: &'a mut Mailbox,
    pub shared: &'a mut [u8],
    pub warps: &'a mut PerWarp<Warp>,
    pub paths: &'a Paths,
    pub level: Level,
}

/// The memory that an access is to.
#[derive(Clone, Copy)]
pub struct Target {
    pub space: Space,
    pub region: Option<Region>,
    /// What the low word of the address register holds for its first byte.
    pub origin: u32,
    /// The last offset at which the access fits.
    pub last: u32,
}

/// What `source` holds in the first lane of `writers`.
#[inline(always)]
fn first_word(file: &BlockFile, source: Source, writers: &Writers) -> u32 {
    let warp = writers.warps.first();
    let lane = LaneMask(writers.lanes[warp]).first();
    if !file.is_affine(source) {
        return file.read(source)(warp)[lane];
    }
    let (bases, slope) = file.affine(source);
    bases[warp].wrapping_add(slope.at(lane))
}

/// The word that `source` has in all lanes of `writers`, if they agree.
#[inline(always)]
fn common_word(file: &BlockFile, source: Source, writers: &Writers) -> Option<u32> {
    let (word, lanes) = (first_word(file, source, writers), &writers.lanes);
    if file.is_affine(source) {
        let (bases, slope) = file.affine(source);
        return (slope == Slope::FLAT && lanes.all_nonzero(|warp| bases[warp] == word))
            .then_some(word);
    }
    let words = file.read(source);
    for warp in writers.warps {
        if !(LaneMask(lanes[warp]) & LaneMask::from_fn(|lane| words(warp)[lane] != word)).is_empty()
        {
            return None;
        }
    }
    Some(word)
}

/// The commonest access, in a form that is quick: a load of shared memory at affine addresses. Says
/// whether it was one. The `writers` are among the warps of `group`.
#[inline(always)]
pub fn load_shared(
    op: &BlockAccess,
    shared: &[u8],
    file: &mut BlockFile,
    (writers, group): (&Writers, LaneMask),
    level: Level,
) -> bool {
    let (source, bytes) = (op.address[0], u32::from(op.access.bytes));
    let origin = op.access.offset.wrapping_neg() as u32;
    let is_one = (op.access.space, op.transfer) == (Space::Shared, Transfer::Load)
        && file.is_affine(source)
        && (shared.len() as u32)
            .checked_sub(bytes)
            .is_some_and(|last| file.bounds(source, group).fit(bytes, origin, last));
    if is_one {
        load_strided(
            op,
            &Strided::new(file.affine(source), bytes, origin),
            shared,
            file,
            writers,
            level,
        );
    }
    is_one
}

impl Memories<'_> {
    /// The `writers` are among the warps of `group`. `last_start` is where the operation's first lane
    /// started when it last ran.
    #[inline(always)]
    pub fn serve(
        &mut self,
        op: &BlockAccess,
        file: &mut BlockFile,
        (writers, group): (&Writers, LaneMask),
        last_start: &mut u32,
    ) -> Served {
        let (source, bytes) = (op.address[0], u32::from(op.access.bytes));
        let Some(target) = self.locate(op, first_word(file, source, writers), file, writers) else {
            return Served::NotHere;
        };
        let Target { space, region, origin, last } = target;
        if op.transfer == Transfer::Load
            && region.is_some_and(|region| self.mailbox.own_writes.touch(region.allocation))
        {
            return Served::NextTurn;
        }
        file.prepare_to_read(op.reads);
        let is_strided = file.is_affine(source)
            && !matches!(space, Space::Local | Space::Frame)
            && !matches!(op.transfer, Transfer::Atomic(_))
            && file.bounds(source, group).fit(bytes, origin, last);
        if !is_strided {
            return self.level.run(
                #[inline(always)]
                || self.serve_lanes(op, target, file, writers),
            );
        }
        let strided = Strided::new(file.affine(source), bytes, origin);
        if region.is_some() {
            // The next block, or the next round of a loop, is likely to go on by as much again.
            let start = strided.starts[writers.warps.first()];
            let stride = start.wrapping_sub(std::mem::replace(last_start, start));
            if stride.wrapping_add(64) > 128 {
                strided.prefetch(self.bytes(target), writers.warps, stride);
            }
        }
        match op.transfer {
            Transfer::Load => {
                load_strided(op, &strided, self.bytes(target), file, writers, self.level)
            }
            _ => self.store_strided(op, strided, target, file, writers),
        }
        Served::Done
    }

    /// The memory in which the first lane's address lies, given the `low` word of its register.
    #[inline(always)]
    fn locate(
        &self,
        op: &BlockAccess,
        low: u32,
        file: &BlockFile,
        writers: &Writers,
    ) -> Option<Target> {
        let (bytes, offset) = (u32::from(op.access.bytes), op.access.offset);
        let mut space = op.access.space;
        let (mut start, mut region, mut page) = (0, None, None);
        if let Space::Global | Space::Generic = space {
            let mut address = u64::from(low.wrapping_add_signed(offset));
            if op.access.wide_address {
                let high = *page.insert(common_word(file, op.address[1], writers)?);
                address =
                    (u64::from(high) << 32 | u64::from(low)).wrapping_add_signed(offset.into());
            }
            if space == Space::Generic {
                space = space_of(address);
                start = window_base(space).into();
            }
            if space == Space::Global {
                let found = *region.insert(self.memory.region(address, bytes.into())?);
                start = found.page() | u64::from(found.origin());
            }
        }
        let last = match (region, space, op.transfer) {
            (Some(region), ..) if self.memory.is_remote(region) => return None,
            (Some(_), _, Transfer::Atomic(_)) if !op.results.is_empty() => return None,
            (Some(region), ..) => region.last_start,
            (_, _, Transfer::Atomic(_)) if op.access.space != Space::Shared => return None,
            (_, Space::Shared, _) => self.grid.shared_bytes.checked_sub(bytes)?,
            (_, Space::Const | Space::Param, Transfer::Load) => {
                (self.grid.read_only(space).len() as u32).checked_sub(bytes)?
            }
            (_, Space::Local | Space::Frame, _) => self.grid.local_bytes.checked_sub(bytes)?,
            _ => return None,
        };
        // With a high word, no address in the memory may have needed a carry into it.
        let origin = start.wrapping_sub(offset as u64);
        let pages = [origin, origin.wrapping_add(last.into())].map(|end| (end >> 32) as u32);
        let is_in_page = page.is_none_or(|page| pages == [page; 2]);
        is_in_page.then_some(Target { space, region, origin: origin as u32, last })
    }

    /// The bytes of any memory but local.
    #[inline(always)]
    pub(super) fn bytes(&self, target: Target) -> &[u8] {
        match (target.region, target.space) {
            (Some(region), _) => self.memory.bytes(region),
            (_, Space::Shared) => self.shared,
            (_, space) => self.grid.read_only(space),
        }
    }

    #[inline(always)]
    fn store_strided(
        &mut self,
        op: &BlockAccess,
        access: Strided,
        target: Target,
        file: &BlockFile,
        writers: &Writers,
    ) {
        let &Writers { lanes, warps, .. } = writers;
        if let Some(region) = target.region {
            let data = self.mailbox.deferred.data.len();
            self.mailbox.defer_block(BlockStore { access, lanes, warps, region, data });
            for warp in warps {
                for &source in &op.data {
                    self.mailbox.deferred.data.push(*file.read(source)(warp));
                }
            }
            return;
        }
        for (word, &source) in op.data.iter().enumerate() {
            let from = file.read(source);
            for warp in warps {
                access.store(self.shared, warp, LaneMask(lanes[warp]), word, from(warp));
            }
        }
    }
}

#[inline(always)]
fn load_strided(
    op: &BlockAccess,
    strided: &Strided,
    memory: &[u8],
    file: &mut BlockFile,
    writers: &Writers,
    level: Level,
) {
    let (warps, signed) = (writers.warps, op.access.signed);
    if strided.slope != Slope::FLAT {
        let lanes = file.prepare_to_write(op.writes, writers);
        if let [result] = op.results[..] {
            return strided.load(memory, (warps, lanes), (0, signed), file.rows_mut(result), level);
        }
        return level.run(
            #[inline(always)]
            || {
                for (word, &result) in op.results.iter().enumerate() {
                    strided.load(
                        memory,
                        (warps, lanes),
                        (word, signed),
                        file.rows_mut(result),
                        level,
                    );
                }
            },
        );
    }
    let is_uniform = file.uniform(op.address[0]).is_some();
    for (word, &result) in op.results.iter().enumerate() {
        let mut bases = Lanes::splat(strided.load_one(memory, warps.first(), word, signed));
        if !is_uniform {
            for warp in warps {
                bases[warp] = strided.load_one(memory, warp, word, signed);
            }
        }
        file.write_affine(result, &Affine { bases, slope: Slope::FLAT }, is_uniform, writers);
    }
}

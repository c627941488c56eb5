//! A group's loads, stores and atomics, if all its lanes name good addresses in one memory.

use super::paths::Paths;
use crate::base::{PerWarp, Transfer};
use crate::kernel::{BlockAccess, Grid, MemoryOp};
use crate::memory::{BlockStore, Deferred, GlobalMemory, Mailbox, Region};
use crate::sm::execute::Warp;
use fermisim_isa::address_map::{space_of, window_base};
use fermisim_isa::machine::Space;
use fermisim_warp::{
    Affine, BlockFile, LaneMask, Lanes, Level, Pattern, Slope, Source, Strided, Writers,
};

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
}

/// The memory that an access is to.
#[derive(Clone, Copy)]
struct Target {
    space: Space,
    region: Option<Region>,
    /// What the low word of the address register holds for its first byte.
    origin: u32,
    /// The last offset at which the access fits.
    last: u32,
}

/// The low words of an access's address registers.
#[derive(Clone, Copy)]
struct Addresses {
    source: Source,
    affine: Option<Affine>,
}

impl Addresses {
    #[inline(always)]
    fn of_warp(&self, file: &BlockFile, warp: usize) -> Lanes {
        match &self.affine {
            Some(affine) => affine.of_warp(warp),
            None => *file.read(self.source)(warp),
        }
    }
}

/// The word that `source` has in all lanes of `writers`, if they agree.
#[inline(always)]
fn common_word(file: &mut BlockFile, source: Source, writers: &Writers) -> Option<u32> {
    let (first, lanes) = (writers.warps.first(), &writers.lanes);
    if let Some(word) = file.uniform(source) {
        return Some(word);
    } else if let Some(Affine { bases, slope }) = file.affine(source) {
        let is_common = slope == Slope::FLAT && lanes.all_nonzero(|warp| bases[warp] == bases[first]);
        return is_common.then_some(bases[first]);
    }
    let words = file.read(source);
    let word = words(first)[LaneMask(lanes[first]).first()];
    for warp in writers.warps {
        if !LaneMask(lanes[warp]).spread().all_nonzero(|lane| words(warp)[lane] == word) {
            return None;
        }
    }
    Some(word)
}

impl Memories<'_> {
    #[inline(always)]
    pub fn serve(
        &mut self,
        op: &MemoryOp,
        access: &BlockAccess,
        file: &mut BlockFile,
        writers: &Writers,
        level: Level,
    ) -> Served {
        let (source, first) = (op.address[0], writers.warps.first());
        let (affine, lane) = (file.affine(source), LaneMask(writers.lanes[first]).first());
        let low = match &affine {
            Some(affine) => affine.at(first, lane),
            None => file.read(source)(first)[lane],
        };
        let Some(target) = self.locate(op, low, file, writers) else { return Served::NotHere };
        if let Some(region) = target.region
            && op.transfer == Transfer::Load
            && self.mailbox.own_writes.touch(region.allocation)
        {
            return Served::NextTurn;
        }
        file.prepare_to_read(access.reads);
        let Target { space, origin, last, .. } = target;
        if let Some(affine) = &affine
            && !matches!(space, Space::Local | Space::Frame)
            && !matches!(op.transfer, Transfer::Atomic(_))
            && let Some(strided) = Strided::new(affine, &writers.lanes, op.access.bytes.into(), origin, last)
        {
            match op.transfer {
                Transfer::Load => load_strided(op, access, &strided, self.bytes(target), file, writers),
                _ => self.store_strided(op, strided, target, file, writers),
            }
            return Served::Done;
        }
        level.run(
            #[inline(always)]
            || self.serve_lanes(op, access, (Addresses { source, affine }, target), file, writers),
        )
    }

    /// The memory in which the first lane's address lies, given the `low` word of its register.
    #[inline(always)]
    fn locate(&self, op: &MemoryOp, low: u32, file: &mut BlockFile, writers: &Writers) -> Option<Target> {
        let (bytes, offset) = (u32::from(op.access.bytes), op.access.offset);
        let mut space = op.access.space;
        let (mut start, mut region, mut page) = (0, None, None);
        if let Space::Global | Space::Generic = space {
            let mut address = u64::from(low.wrapping_add_signed(offset));
            if op.access.wide_address {
                let high = *page.insert(common_word(file, op.address[1], writers)?);
                address = (u64::from(high) << 32 | u64::from(low)).wrapping_add_signed(offset.into());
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
    fn bytes(&self, target: Target) -> &[u8] {
        match (target.region, target.space) {
            (Some(region), _) => self.memory.bytes(region),
            (_, Space::Shared) => self.shared,
            (_, space) => self.grid.read_only(space),
        }
    }

    #[inline(always)]
    fn store_strided(&mut self, op: &MemoryOp, access: Strided, target: Target, file: &BlockFile, writers: &Writers) {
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

    /// Where each lane of a warp starts in the memory.
    #[inline(always)]
    fn offsets(&self, (addresses, target): &(Addresses, Target), file: &BlockFile, warp: usize) -> Lanes {
        let (words, mut origin) = (addresses.of_warp(file, warp), target.origin);
        if target.space == Space::Frame {
            origin = origin.wrapping_sub(self.warps[self.paths.slot(warp)].stack.running.frame);
        }
        Lanes::from_fn(|lane| words[lane].wrapping_sub(origin))
    }

    /// Serves an access whose addresses must be looked at lane by lane.
    #[inline(always)]
    fn serve_lanes(
        &mut self,
        op: &MemoryOp,
        access: &BlockAccess,
        place: (Addresses, Target),
        file: &mut BlockFile,
        writers: &Writers,
    ) -> Served {
        let (bytes, target) = (u32::from(op.access.bytes), place.1);
        for warp in writers.warps {
            let offsets = self.offsets(&place, file, warp);
            let fits = |lane: usize| (offsets[lane] <= target.last) & (offsets[lane] & (bytes - 1) == 0);
            if !LaneMask(writers.lanes[warp]).spread().all_nonzero(fits) {
                return Served::NotHere;
            }
        }
        // An atomic's result may take the place of an operand, which must last until it is read.
        let live_in_block = writers.live_in_block | access.reads;
        file.prepare_to_write(access.writes, &Writers { live_in_block, ..*writers });
        for warp in writers.warps {
            let (offsets, lanes) = (self.offsets(&place, file, warp), LaneMask(writers.lanes[warp]));
            match target.region.filter(|_| op.transfer != Transfer::Load) {
                Some(region) => {
                    let addresses = Lanes::from_fn(|lane| offsets[lane].wrapping_add(region.origin()));
                    self.defer(op, region, Pattern::new(addresses, lanes, bytes, true), file, warp);
                }
                None => self.move_lanes(op, target, &Pattern::new(offsets, lanes, bytes, true), file, warp),
            }
        }
        Served::Done
    }

    #[inline(always)]
    fn defer(&mut self, op: &MemoryOp, region: Region, pattern: Pattern, file: &BlockFile, warp: usize) {
        let data = &mut self.mailbox.deferred.data;
        let start = data.len() as u32;
        for &source in &op.data {
            data.push(*file.read(source)(warp));
        }
        self.mailbox.defer(Deferred {
            warp: self.paths.slot(warp),
            transfer: op.transfer,
            signed: false,
            region,
            pattern,
            data: start,
            results: 0,
            into: [0; 4],
        });
    }

    #[inline(always)]
    fn move_lanes(&mut self, op: &MemoryOp, target: Target, pattern: &Pattern, file: &mut BlockFile, warp: usize) {
        let (slot, signed) = (self.paths.slot(warp), op.access.signed);
        let is_local = matches!(target.space, Space::Local | Space::Frame);
        match op.transfer {
            Transfer::Load => {
                for (word, &result) in op.results.iter().enumerate() {
                    let into = file.row_mut(result, warp);
                    if is_local {
                        self.warps[slot].local.load(pattern, word, signed, into);
                    } else {
                        pattern.load(self.bytes(target), 0, word, signed, into);
                    }
                }
            }
            Transfer::Store => {
                for (word, &source) in op.data.iter().enumerate() {
                    if is_local {
                        self.warps[slot].local.store(pattern, word, file.read(source)(warp));
                    } else {
                        pattern.store(self.shared, 0, word, file.read(source)(warp));
                    }
                }
            }
            Transfer::Atomic(atomic) => {
                let data = &mut [Lanes::default(); 4];
                for (words, &source) in data.iter_mut().zip(&op.data) {
                    *words = *file.read(source)(warp);
                }
                pattern.update(self.shared, 0, atomic.in_shared_memory(), data);
                for (&result, old) in op.results.iter().zip(data) {
                    file.row_mut(result, warp).assign(*old, pattern.lanes);
                }
            }
        }
    }
}

#[inline(always)]
fn load_strided(
    op: &MemoryOp,
    access: &BlockAccess,
    strided: &Strided,
    memory: &[u8],
    file: &mut BlockFile,
    writers: &Writers,
) {
    let (warps, signed) = (writers.warps, op.access.signed);
    if strided.slope != Slope::FLAT {
        let lanes = file.prepare_to_write(access.writes, writers);
        for (word, &result) in op.results.iter().enumerate() {
            let mut into = file.rows_mut(result);
            strided.load(
                memory,
                warps,
                word,
                signed,
                #[inline(always)]
                |warp, words| into.of(warp).assign(words, LaneMask(lanes[warp])),
            );
        }
        return;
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

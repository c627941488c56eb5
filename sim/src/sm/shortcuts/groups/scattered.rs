//! A group's access whose addresses must be looked at lane by lane.

use super::access::{Memories, Served, Target};
use crate::base::Transfer;
use crate::kernel::BlockAccess;
use crate::memory::{Deferred, Region};
use fermisim_isa::machine::Space;
use fermisim_warp::{Affine, BlockFile, LaneMask, Lanes, Pattern, Source, Writers};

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

impl Memories<'_> {
    /// Where each lane of a warp starts in the memory.
    #[inline(always)]
    fn offsets(
        &self,
        (addresses, target): &(Addresses, Target),
        file: &BlockFile,
        warp: usize,
    ) -> Lanes {
        let (words, mut origin) = (addresses.of_warp(file, warp), target.origin);
        if target.space == Space::Frame {
            origin = origin.wrapping_sub(self.warps[self.paths.slot(warp)].stack.running.frame);
        }
        Lanes::from_fn(|lane| words[lane].wrapping_sub(origin))
    }

    #[inline(always)]
    pub(super) fn serve_lanes(
        &mut self,
        op: &BlockAccess,
        target: Target,
        file: &mut BlockFile,
        writers: &Writers,
    ) -> Served {
        let (bytes, source) = (u32::from(op.access.bytes), op.address[0]);
        let affine = file.is_affine(source).then(|| file.affine(source));
        let affine = affine.map(|(&bases, slope)| Affine { bases, slope });
        let place = (Addresses { source, affine }, target);
        for warp in writers.warps {
            let offsets = self.offsets(&place, file, warp);
            let fits =
                |lane: usize| (offsets[lane] <= target.last) & (offsets[lane] & (bytes - 1) == 0);
            if !LaneMask(writers.lanes[warp]).spread().all_nonzero(fits) {
                return Served::NotHere;
            }
        }
        // An atomic's result may take the place of an operand, which must last until it is read.
        let live_in_block = writers.live_in_block | op.reads;
        file.prepare_to_write(op.writes, &Writers { live_in_block, ..*writers });
        for warp in writers.warps {
            let (offsets, lanes) =
                (self.offsets(&place, file, warp), LaneMask(writers.lanes[warp]));
            match target.region.filter(|_| op.transfer != Transfer::Load) {
                Some(region) => {
                    let addresses =
                        Lanes::from_fn(|lane| offsets[lane].wrapping_add(region.origin()));
                    self.defer(op, region, Pattern::new(addresses, lanes, bytes, true), file, warp);
                }
                None => self.move_lanes(
                    op,
                    target,
                    &Pattern::new(offsets, lanes, bytes, true),
                    file,
                    warp,
                ),
            }
        }
        Served::Done
    }

    #[inline(always)]
    fn defer(
        &mut self,
        op: &BlockAccess,
        region: Region,
        pattern: Pattern,
        file: &BlockFile,
        warp: usize,
    ) {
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
    fn move_lanes(
        &mut self,
        op: &BlockAccess,
        target: Target,
        pattern: &Pattern,
        file: &mut BlockFile,
        warp: usize,
    ) {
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

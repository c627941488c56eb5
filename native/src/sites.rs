//! What the code keeps for each operation of a launch: its counts, and the memory that it reaches.
#![allow(unsafe_code)]

use fermisim_isa::machine::{Op, Opcode, Space};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Site {
    /// Warps and lanes that have come to this operation other than from the one before, less those
    /// that have left that one for elsewhere. Summing these counts each operation.
    pub arrived: [u64; 2],
    /// The same for the times that all active lanes took this branch.
    pub jumped: [u64; 2],
    /// The other lanes that passed its guard, and the times that those split their warp.
    pub passed: u64,
    pub splits: u64,
    /// What the address register holds for the memory's first byte: the high word and the low.
    pub page: u32,
    pub origin: u32,
    /// The offsets below which an access fits, and below which 64 bytes of such accesses do.
    pub starts: u32,
    pub row_starts: u32,
    /// For global memory: where its bytes are, its number, and its bit in [`Writes`](crate::Writes).
    pub bytes: usize,
    pub allocation: u64,
    pub bit: u64,
    /// Whether its accesses go into the [`AccessLog`](crate::AccessLog).
    pub is_watched: u32,
}

impl Site {
    fn fit(&mut self, length: usize, bytes: u8) {
        let below = |needed: usize| (length + 1).saturating_sub(needed).min(1 << 31) as u32;
        let bytes = usize::from(bytes);
        (self.starts, self.row_starts) = (below(bytes), below(60 + bytes.max(4)));
    }
}

/// An allocation, as an access names it.
pub struct Window<'a> {
    pub allocation: u32,
    /// The address of its first byte.
    pub start: u64,
    pub bytes: &'a [u8],
}

/// How often generated code has run an operation.
pub struct Counts {
    pub warps: u64,
    pub lanes: u64,
    /// The times that a branch or an exit split a warp.
    pub splits: u64,
}

/// The sites of one launch on one SM.
pub struct Sites {
    pub(crate) each: Vec<Site>,
    /// The bytes of shared memory, of constant memory and of the parameters.
    pub(crate) lengths: [usize; 3],
}

impl Sites {
    /// `lengths` are the bytes of shared memory, of constant memory and of the parameters.
    pub fn new(ops: &[Op], lengths: [usize; 3], local_bytes: usize) -> Self {
        let mut each = vec![Site::default(); ops.len() + 1];
        for (site, op) in each.iter_mut().zip(ops) {
            let Some(access) = op.opcode.access() else { continue };
            let length = match access.space {
                Space::Shared => lengths[0],
                Space::Const => lengths[1],
                Space::Param => lengths[2],
                Space::Local | Space::Frame => local_bytes,
                Space::Global | Space::Generic | Space::Outgoing => 0,
            };
            site.origin = access.offset.wrapping_neg() as u32;
            site.fit(length, access.bytes);
        }
        Self { each, lengths }
    }

    /// Says for each operation whether code that is checked must log it.
    pub fn watch(&mut self, watched: &[bool]) {
        self.each.iter_mut().zip(watched).for_each(|(site, &is)| site.is_watched = is.into());
    }

    /// Lets operation `pc` of `ops`, an access to global memory, reach `window`. Says whether that is news.
    ///
    /// # Safety
    /// The window's bytes must stay where they are until [`Self::close_windows`], and not be written
    /// by this process while code runs with these sites.
    pub unsafe fn open_window(&mut self, ops: &[Op], pc: usize, window: &Window<'_>) -> bool {
        let (Some(access), site) = (ops[pc].opcode.access(), &mut self.each[pc]) else {
            return false;
        };
        let origin = window.start.wrapping_sub(access.offset as u64);
        let (page, last) = ((origin >> 32) as u32, origin.wrapping_add(window.bytes.len() as u64));
        let is_open = site.starts > 0 && site.allocation == window.allocation.into();
        // The code compares high words, and so could not follow a carry into them.
        if is_open || (access.wide_address && (last >> 32) as u32 != page) {
            return false;
        }
        (site.page, site.origin, site.bytes) =
            (page, origin as u32, window.bytes.as_ptr().expose_provenance());
        (site.allocation, site.bit) = (window.allocation.into(), 1 << (window.allocation % 64));
        site.fit(window.bytes.len(), access.bytes);
        site.starts > 0
    }

    pub fn close_windows(&mut self) {
        for site in self.each.iter_mut().filter(|site| site.bytes != 0) {
            (site.bytes, site.starts, site.row_starts) = (0, 0, 0);
        }
    }

    /// So many `warps` and `lanes` start to run at operation `pc`, or if they are negative stop there.
    #[inline(always)]
    pub(crate) fn arrive(&mut self, pc: u32, warps: i64, lanes: i64) {
        for (count, change) in self.each[pc as usize].arrived.iter_mut().zip([warps, lanes]) {
            *count = count.wrapping_add_signed(change);
        }
    }

    /// Calls `add` with the counts of each of `ops` since the last call.
    pub fn take_counts(&mut self, ops: &[Op], mut add: impl FnMut(usize, Counts)) {
        for (pc, op) in ops.iter().enumerate() {
            if let Opcode::Branch(branch) = op.opcode {
                for (column, jumped) in self.each[pc].jumped.into_iter().enumerate() {
                    for (to, change) in
                        [(pc + 1, jumped.wrapping_neg()), (branch.target as usize, jumped)]
                    {
                        self.each[to].arrived[column] =
                            self.each[to].arrived[column].wrapping_add(change);
                    }
                }
            }
        }
        let (mut warps, mut active) = (0_u64, 0_u64);
        for (pc, (site, op)) in self.each.iter_mut().zip(ops).enumerate() {
            (warps, active) =
                (warps.wrapping_add(site.arrived[0]), active.wrapping_add(site.arrived[1]));
            let lanes = if op.guard.is_some() { site.passed + site.jumped[1] } else { active };
            add(pc, Counts { warps, lanes, splits: site.splits });
            (site.arrived, site.jumped, site.passed, site.splits) = Default::default();
        }
    }
}

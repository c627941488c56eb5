//! The lines of global memory that this SM has written in this quantum.
//!
//! Those writes are still deferred, so a load of such a line is deferred behind them. That costs
//! it no time: the write put the line out of L1, so the load goes to memory anyway.

use super::deferred::{DeferredAccesses, Move, MoveKind, RowPair};
use super::global::Region;
use crate::base::{LINE_BYTES, ROW_BYTES, Transfer};
use fermisim_warp::{LaneMask, Pattern};
use rustc_hash::FxHashSet;

const FILTER_WORDS: usize = 64;

pub struct OwnWrites {
    /// A bit for each allocation that has been written, by its number modulo 64. Most loads are of
    /// other allocations, and need look no further.
    allocations: u64,
    /// The same for writes that were not to rows.
    scattered: u64,
    /// A filter of the lines written in rows.
    rows: [u64; FILTER_WORDS],
    lines: FxHashSet<u64>,
    /// How many of the deferred moves are in `lines`.
    indexed: usize,
}

impl Default for OwnWrites {
    fn default() -> Self {
        Self { allocations: 0, scattered: 0, rows: [0; _], lines: FxHashSet::default(), indexed: 0 }
    }
}

#[inline(always)]
fn lines_of(RowPair { starts: [low, high], .. }: RowPair) -> [u64; 4] {
    let last = ROW_BYTES as u64 - 1;
    [low / LINE_BYTES, (low + last) / LINE_BYTES, high / LINE_BYTES, (high + last) / LINE_BYTES]
}

#[inline(always)]
fn for_each_line(region: Region, pattern: &Pattern, mut visit: impl FnMut(u64)) {
    let mut previous = u64::MAX;
    pattern.for_each_span(LaneMask::ALL, |address, bytes| {
        let start = region.page() + u64::from(address);
        for line in start / LINE_BYTES..(start + u64::from(bytes)).div_ceil(LINE_BYTES) {
            if std::mem::replace(&mut previous, line) != line {
                visit(line);
            }
        }
    });
}

impl OwnWrites {
    pub fn clear(&mut self) {
        if self.allocations != 0 {
            (self.allocations, self.scattered, self.rows, self.indexed) = (0, 0, [0; _], 0);
            self.lines.clear();
        }
    }

    /// Returns the bits of the allocations that have been written, and forgets those writes. An untimed
    /// warp keeps track of them itself, and has no load deferred.
    #[inline(always)]
    pub fn take(&mut self) -> u64 {
        self.scattered = 0;
        std::mem::take(&mut self.allocations)
    }

    #[inline(always)]
    pub fn note(&mut self, region: Region) {
        self.allocations |= 1 << (region.allocation % 64);
        self.scattered |= 1 << (region.allocation % 64);
    }

    #[inline(always)]
    pub fn note_rows(&mut self, rows: RowPair) {
        self.allocations |= 1 << (rows.allocation % 64);
        for line in lines_of(rows) {
            self.rows[(line / 64) as usize % FILTER_WORDS] |= 1 << (line % 64);
        }
    }

    #[inline(always)]
    pub fn may_overlap_rows(&self, rows: RowPair) -> bool {
        let is_marked =
            |line: u64| self.rows[(line / 64) as usize % FILTER_WORDS] >> (line % 64) & 1 != 0;
        let allocation = 1 << (rows.allocation % 64);
        self.allocations & allocation != 0
            && (self.scattered & allocation != 0 || lines_of(rows).into_iter().any(is_marked))
    }

    #[inline(always)]
    pub fn overlap(
        &mut self,
        deferred: &DeferredAccesses,
        region: Region,
        pattern: &Pattern,
    ) -> bool {
        self.allocations & 1 << (region.allocation % 64) != 0
            && self.search(deferred, region, pattern)
    }

    fn search(&mut self, deferred: &DeferredAccesses, region: Region, pattern: &Pattern) -> bool {
        for &Move { kind, index, .. } in &deferred.moves[self.indexed..] {
            if kind == MoveKind::Rows {
                self.lines.extend(lines_of(deferred.row_stores[index as usize].rows));
            } else if let access = &deferred.general[index as usize]
                && access.transfer != Transfer::Load
            {
                for_each_line(access.region, &access.pattern, |line| _ = self.lines.insert(line));
            }
        }
        self.indexed = deferred.moves.len();
        let mut found = false;
        for_each_line(region, pattern, |line| found |= self.lines.contains(&line));
        found
    }
}

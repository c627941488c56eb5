//! What the memory checker knows of global memory: the bytes that were never written, and the
//! blocks of the kernels' heap.

use super::global::GlobalMemory;
use crate::base::LINE_BYTES;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

/// A bit for each byte of a line.
pub type LineBytes = u128;

/// A line of a kernel that calls `malloc`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct MallocSite {
    pub file: String,
    pub line: u32,
    pub kernel: String,
}

#[derive(Clone)]
pub struct HeapBlock {
    pub start: u64,
    pub bytes: u64,
    pub is_free: bool,
    pub site: Arc<MallocSite>,
}

#[derive(Default)]
pub struct Shadow {
    /// By the first line of an allocation, for each of its lines. One that is not here is all written.
    unwritten: BTreeMap<u64, Vec<LineBytes>>,
    pub heap: Range<u64>,
    heap_blocks: BTreeMap<u64, HeapBlock>,
    /// The blocks of earlier heaps that were never freed.
    lost: Vec<HeapBlock>,
}

/// Each line that `bytes` at `address` touch, with the bytes there.
#[inline(always)]
pub fn bytes_in_lines(address: u64, bytes: u64) -> impl Iterator<Item = (u64, LineBytes)> {
    let end = address + bytes;
    (address / LINE_BYTES..end.div_ceil(LINE_BYTES)).map(move |line| {
        let from = |edge: u64| {
            LineBytes::MAX
                .unbounded_shl(edge.saturating_sub(line * LINE_BYTES).min(LINE_BYTES) as u32)
        };
        (line, from(address) & !from(end))
    })
}

impl Shadow {
    pub(super) fn note_free(&mut self, start: u64) {
        self.unwritten.remove(&(start / LINE_BYTES));
    }

    /// The first line of the allocation that holds `line`, and the unwritten bytes of each.
    #[inline(always)]
    pub fn unwritten_around(&self, line: u64) -> Option<(u64, &[LineBytes])> {
        let (&first, lines) = self.unwritten.range(..=line).next_back()?;
        (line - first < lines.len() as u64).then_some((first, lines))
    }

    fn unwritten_mut(&mut self, line: u64) -> Option<&mut LineBytes> {
        let (&first, lines) = self.unwritten.range_mut(..=line).next_back()?;
        lines.get_mut((line - first) as usize)
    }

    pub fn mark_written(&mut self, line: u64, bytes: LineBytes) {
        self.unwritten_mut(line).into_iter().for_each(|unwritten| *unwritten &= !bytes);
    }

    pub fn place_heap(&mut self, heap: Range<u64>) {
        self.unwritten.insert(heap.start / LINE_BYTES, Vec::new());
        self.heap = heap;
        let old = std::mem::take(&mut self.heap_blocks).into_values();
        self.lost.extend(old.filter(|block| !block.is_free));
    }

    /// For each site, how many of its blocks have not been freed, and their bytes.
    pub fn unfreed(&self) -> BTreeMap<&MallocSite, (u64, u64)> {
        let mut sums = BTreeMap::<_, (u64, u64)>::new();
        for block in self.heap_blocks.values().chain(&self.lost).filter(|block| !block.is_free) {
            let sum = sums.entry(&*block.site).or_default();
            *sum = (sum.0 + 1, sum.1 + block.bytes);
        }
        sums
    }

    /// The last block of the heap that starts at or before `address`.
    pub fn heap_block(&self, address: u64) -> Option<&HeapBlock> {
        self.heap_blocks.range(..=address).next_back().map(|(_, block)| block)
    }

    pub fn note_heap_block(&mut self, block: HeapBlock) {
        let first = self.heap.start / LINE_BYTES;
        let lines = self.unwritten.entry(first).or_default();
        for (line, bytes) in bytes_in_lines(block.start, block.bytes).filter(|_| !block.is_free) {
            let index = (line - first) as usize;
            lines.resize(lines.len().max(index + 1), 0);
            lines[index] |= bytes;
        }
        self.heap_blocks.insert(block.start, block);
    }
}

impl GlobalMemory {
    pub fn keep_shadow(&mut self) {
        self.shadow.get_or_insert_default();
        // Addresses that are never used again show every use after `free`.
        self.space.most_quarantined_bytes = u64::MAX;
    }

    /// Notes that the allocation at `address` holds no values yet.
    pub fn mark_uninitialised(&mut self, address: u64) {
        if let (Some((start, bytes)), Some(shadow)) =
            (self.allocation_at(address), &mut self.shadow)
        {
            let lines = vec![LineBytes::MAX; bytes.div_ceil(LINE_BYTES) as usize];
            shadow.unwritten.insert(start / LINE_BYTES, lines);
        }
    }

    pub fn mark_written(&mut self, address: u64, bytes: u64) {
        if let Some(shadow) = &mut self.shadow {
            bytes_in_lines(address, bytes)
                .for_each(|(line, bytes)| shadow.mark_written(line, bytes));
        }
    }

    /// Passes the shadow on with a copy: a copy of bytes that were never written is unwritten too.
    pub fn copy_shadow(&mut self, to: u64, from: u64, bytes: u64) {
        let Some(shadow) = &mut self.shadow else { return };
        let mut gaps: Vec<Range<u64>> = Vec::new();
        if let Some((first, lines)) = shadow.unwritten_around(from / LINE_BYTES) {
            for (line, copied) in bytes_in_lines(from, bytes) {
                let mut unwritten = lines.get((line - first) as usize).unwrap_or(&0) & copied;
                while unwritten != 0 {
                    let skipped = unwritten.trailing_zeros();
                    let length = (unwritten >> skipped).trailing_ones();
                    let start = to + (line * LINE_BYTES + u64::from(skipped) - from);
                    unwritten &= LineBytes::MAX.unbounded_shl(skipped + length);
                    match gaps.last_mut() {
                        Some(gap) if gap.end == start => gap.end += u64::from(length),
                        _ => gaps.push(start..start + u64::from(length)),
                    }
                }
            }
        }
        bytes_in_lines(to, bytes).for_each(|(line, bytes)| shadow.mark_written(line, bytes));
        for (line, bytes) in
            gaps.iter().flat_map(|gap| bytes_in_lines(gap.start, gap.end - gap.start))
        {
            shadow.unwritten_mut(line).into_iter().for_each(|unwritten| *unwritten |= bytes);
        }
    }
}

//! The stores to global memory that generated code has made, for the simulator to carry out later.
//!
//! A record is a header, and then vectors with a word for each lane. If each half-warp names words in
//! a row, there is one vector, of data. Otherwise there is one of offsets, and one for each word.

use fermisim_warp::{HALF_WARP, HalfWarp, LaneMask, WARP_SIZE};
use std::ops::Range;

/// The words of a header. The starts of the rows are offsets into the allocation.
pub(crate) const ALLOCATION: usize = 0;
pub(crate) const LANES: usize = 1;
pub(crate) const STARTS: usize = 2;
/// The bytes that each lane writes, or zero for rows.
pub(crate) const BYTES: usize = 4;

/// The lines in the longest record.
const LONGEST: usize = 11;

/// What fills a line of the host's cache.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct Line(HalfWarp);

#[derive(Default)]
pub struct StoreLog {
    lines: Vec<Line>,
    used: usize,
}

impl StoreLog {
    /// Where the next record will start.
    #[inline(always)]
    pub fn end(&self) -> usize {
        self.used
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }

    /// The addresses at which records may begin. There is room for many.
    #[inline(always)]
    pub(crate) fn room(&mut self) -> Range<usize> {
        if self.lines.len() < self.used + 16 * LONGEST {
            self.lines.resize(2 * self.used + 32 * LONGEST, Line::default());
        }
        let start = self.lines.as_mut_ptr().expose_provenance();
        start + self.used * size_of::<Line>()
            ..start + (self.lines.len() - LONGEST) * size_of::<Line>()
    }

    /// Takes in the `bytes` of records that have been written there.
    #[inline(always)]
    pub(crate) fn extend(&mut self, bytes: usize) {
        self.used += bytes / size_of::<Line>();
    }

    /// The allocation that the record at `start` writes.
    #[inline(always)]
    pub fn allocation(&self, start: usize) -> u32 {
        self.lines[start].0[ALLOCATION]
    }

    /// Carries out that record on the `memory` of that allocation, and returns where the next starts.
    #[inline(always)]
    pub fn perform(&self, start: usize, memory: &mut [u8]) -> usize {
        let Line(header) = &self.lines[start];
        let (lanes, bytes) = (LaneMask(header[LANES]), header[BYTES]);
        if bytes == 0 {
            for half in 0..2 {
                let row = &mut memory[header[STARTS + half] as usize..][..size_of::<HalfWarp>()];
                let (words, lanes) =
                    (&self.lines[start + 1 + half].0, (lanes.0 >> (HALF_WARP * half)) as u16);
                if lanes == u16::MAX {
                    row.copy_from_slice(bytemuck::bytes_of(words));
                } else {
                    for lane in LaneMask(lanes.into()) {
                        row.as_chunks_mut().0[lane] = words[lane].to_le_bytes();
                    }
                }
            }
            return start + 3;
        }
        let words = bytes.div_ceil(4) as usize;
        let vectors = self.lines[start + 1..][..2 + 2 * words].as_chunks::<2>().0;
        let of_lane =
            |vector: &[Line; 2], lane: usize| vector[lane / HALF_WARP % 2].0[lane % HALF_WARP];
        for (word, data) in vectors[1..].iter().enumerate() {
            let mut store = |lane: usize, length: usize| {
                memory[of_lane(&vectors[0], lane) as usize + 4 * word..][..length]
                    .copy_from_slice(&of_lane(data, lane).to_le_bytes()[..length]);
            };
            match bytes {
                1 => lanes.into_iter().for_each(|lane| store(lane, 1)),
                2 => lanes.into_iter().for_each(|lane| store(lane, 2)),
                _ if lanes == LaneMask::ALL => (0..WARP_SIZE).for_each(|lane| store(lane, 4)),
                _ => lanes.into_iter().for_each(|lane| store(lane, 4)),
            }
        }
        start + 3 + 2 * words
    }
}
